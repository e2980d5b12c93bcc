"""CO2 sensors that have drifted: empty rooms of one building all come to rest at the same outdoor level."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_agent.context.ventilation import FRESH, OUTDOOR_CO2, Trace
from edge_agent.core.durations import DAY, HOUR
from edge_agent.core.quantities import LOWEST_CO2
from edge_agent.history.analysis.timeline import Timeline
from edge_agent.periods.seconds import latest

_LEAST = 100
"""ppm. Sound sensors differ by tens."""


class Rest(NamedTuple):
    levels: dict[int, float]
    """By day, where CO2 came to rest in the empty room."""
    stuffy: float
    """The share of the occupied time over the limit, judged from the sensor's own resting level."""
    climb: float = 0
    """How far CO2 climbs, beyond its noise, when nobody is due."""
    shut: bool = True
    """Nobody stays overnight: it is a school, or senses people, or then gets too little air for anyone."""


class Drift(NamedTuple):
    ppm: float
    first_day: int
    floored: bool
    """It reads too low to be believed, so it may be out by more."""
    certain: bool
    """Else it always read so, and people who never stir from the room would look the same."""


def rest(timeline: Timeline) -> Rest:
    trace = timeline.trace
    if trace is None or len(trace.times) <= (width := trace.steps(4 * HOUR)):
        return Rest({}, 0)
    used = trace.in_use.cumsum()
    level, days = trace.smooth[width:], (timeline.clocks_of(trace.times[width:]) // DAY).astype(int)
    still = (used[width:] == used[:-width]) & (np.abs(level - trace.smooth[:-width]) < 12)
    still &= trace.times[width:] - trace.times[:-width] < 5 * HOUR
    still &= trace.empty[width:]
    counts, sums = (np.bincount(days[still] - days.min(), each) for each in (None, level[still]))
    rested = np.flatnonzero(counts >= trace.steps(HOUR))
    over = (trace.excess > timeline.space.limit - OUTDOOR_CO2)[latest(trace.times, timeline.instants)]
    levels = dict(zip((rested + days.min()).tolist(), (sums[rested] / counts[rested]).tolist(), strict=True))
    return Rest(
        dict(sorted((levels | _floored(timeline)).items())),
        timeline.time_of(over) / (timeline.total or 1),
        _climb(trace),
        timeline.profile.zone == "school" or "occupied" in timeline.measured or _seeps(trace),
    )


def _seeps(trace: Trace) -> bool:
    """Whether CO2 sinks all evening, as it does once the air is shut off."""
    ends = np.flatnonzero(trace.in_use[:-1] & ~trace.in_use[1:])
    later = np.add.outer(ends, [trace.steps(hours * HOUR) for hours in (2, 4, 6)])
    evenings = trace.smooth.take(later, mode="clip")
    return bool((np.diff(evenings) < -10).all(1).sum() > max(2, len(ends) / 2))


def _climb(trace: Trace) -> float:
    """Within four hours, lately. The hours near use are left out, for cleaners and early comers."""
    before, width, after = (trace.steps(hours * HOUR) for hours in (8, 4, 2))
    last = trace.times > trace.times[-1] - 21 * DAY
    level, used = np.pad(trace.smooth[last], (width, 0), "edge"), np.pad(trace.in_use[last], (before, after))
    idle = ~sliding_window_view(used, before + after + 1).any(1)
    climbs = level[width:] - sliding_window_view(level, width + 1).min(1)
    noise = 3 * trace.noise / np.sqrt(trace.steps(HOUR / 2))
    return float(np.quantile(climbs[idle], 0.9) - noise) if (idle := idle & np.isfinite(climbs)).any() else 0


def _floored(timeline: Timeline) -> dict[int, float]:
    """The days on which CO2 sank through the lowest value that is believed, and was blank from there."""
    co2 = timeline.values("co2_ppm")
    sank = timeline.day[1:][(co2[:-1] < LOWEST_CO2 + 40) & np.isnan(co2[1:])]
    return dict.fromkeys((np.unique(sank) + timeline.first_day).tolist(), LOWEST_CO2)


def _staffed(room: Rest, outdoor_climb: float) -> bool:
    """Whether people may be what holds its nights up. A sensor's error is steady, and people are not."""
    levels = [*room.levels.values()] or [0]
    slack = outdoor_climb + max(12, 0.05 * (levels[-1] - OUTDOOR_CO2))
    return bool(
        room.climb > slack  # In an empty room, CO2 only falls.
        or (np.diff(levels[-10:]) < -_LEAST).any()  # Someone had the night off.
    )


def _emptied(rooms: Sequence[Rest]) -> Iterator[Rest]:
    """Without the levels that a night shift may have made."""
    fresh = [room.climb for room in rooms if room.levels and median(room.levels.values()) < FRESH]
    outdoor_climb = max(median(fresh or [0]), 0)
    for room in rooms:
        highest = FRESH if _staffed(room, outdoor_climb) else np.inf
        yield room._replace(levels={day: level for day, level in room.levels.items() if level < highest})


def drifts(rooms: Sequence[Rest]) -> Iterator[Drift | None]:
    """For each room, by its last five days of rest beside at least two other rooms."""
    rooms = [*_emptied(rooms)]
    by_day = defaultdict(list)
    for room in rooms:
        for day, level in room.levels.items():
            by_day[day].append(level)
    usual = {day: median(levels) for day, levels in by_day.items() if len(levels) > 2}
    offsets = [
        {day: level - usual[day] for day, level in room.levels.items() if day in usual} for room in rooms
    ]
    lately = [_lately(each) if len(each) > 1 else 0 for each in offsets]
    least = max(_LEAST, 4 * median([abs(each) for each in lately if each] or [0]) if len(rooms) > 5 else 0)
    for room, each, ppm in zip(rooms, offsets, lately, strict=True):
        floored = ppm < 0 and _lately(room.levels) <= LOWEST_CO2
        bound = min(least, -ppm) if floored else least
        sound = max((day for day, offset in each.items() if abs(offset) < bound / 2), default=-np.inf)
        first = min((day for day in each if day > sound), default=None)
        # One that reads as outdoor air is sound, however high its neighbours are.
        drifted = floored or (abs(ppm) > least and not OUTDOOR_CO2 - 50 < _lately(room.levels) < FRESH)
        if not drifted or first is None:
            yield None
        else:
            grew = median([*each.values()][:3]) < ppm / 2
            yield Drift(round(ppm, -1), first, floored, ppm < 0 or grew or room.shut)


def _lately(by_day: dict[int, float]) -> float:
    return median([*by_day.values()][-5:])

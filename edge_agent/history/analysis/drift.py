"""CO2 sensors that have drifted: empty rooms of one building all come to rest at the same outdoor level."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from edge_agent.context.ventilation import OUTDOOR_CO2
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


class Drift(NamedTuple):
    ppm: float
    first_day: int
    floored: bool
    """It reads too low to be believed, so it may be out by more."""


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
        dict(sorted((levels | _floored(timeline)).items())), timeline.time_of(over) / (timeline.total or 1)
    )


def _floored(timeline: Timeline) -> dict[int, float]:
    """The days on which CO2 sank through the lowest value that is believed, and was blank from there."""
    co2 = timeline.values("co2_ppm")
    sank = timeline.day[1:][(co2[:-1] < LOWEST_CO2 + 40) & np.isnan(co2[1:])]
    return dict.fromkeys((np.unique(sank) + timeline.first_day).tolist(), LOWEST_CO2)


def drifts(rooms: Sequence[Rest]) -> Iterator[Drift | None]:
    """For each room, by its last five days of rest beside at least two other rooms."""
    by_day = defaultdict(list)
    for room in rooms:
        for day, level in room.levels.items():
            by_day[day].append(level)
    usual = {day: median(levels) for day, levels in by_day.items() if len(levels) > 2}
    offsets = [
        {day: level - usual[day] for day, level in room.levels.items() if day in usual} for room in rooms
    ]
    lately = [median([*each.values()][-5:]) if len(each) > 1 else 0 for each in offsets]
    least = max(_LEAST, 4 * median([abs(each) for each in lately if each] or [0]) if len(rooms) > 5 else 0)
    for room, each, ppm in zip(rooms, offsets, lately, strict=True):
        floored = ppm < 0 and median([*room.levels.values()][-5:]) <= LOWEST_CO2
        bound = min(least, -ppm) if floored else least
        sound = max((day for day, offset in each.items() if abs(offset) < bound / 2), default=-np.inf)
        first = min((day for day in each if day > sound), default=None)
        drifted = floored or abs(ppm) > least
        yield Drift(round(ppm, -1), first, floored) if drifted and first is not None else None

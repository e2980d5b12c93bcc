"""Why a room was stuffy, warm or cool, where its readings tell."""

import numpy as np

from edge_agent.comfort import Array
from edge_agent.context.ventilation import OUTDOOR_CO2, Trace, estimate
from edge_agent.core.durations import DAY, HOUR, MINUTE
from edge_agent.history.analysis.figures import Cause, Finding, Room
from edge_agent.history.analysis.timeline import Timeline
from edge_agent.periods.seconds import exact, latest, moment
from edge_agent.periods.verdict import WORST_SHARE
from edge_agent.periods.windows import HEATING_BELOW

_SLOT = 15 * MINUTE


def explain(timeline: Timeline, finding: Finding, rows: Array, room: Room) -> None:
    """Give a finding its cause. `rows` are those outside the limit."""
    if finding.factor == "co2_ppm":
        air = room.ventilation
        # Seldom stuffy, with enough air for its usual people: it was crowded, and its ventilation is sound.
        enough = air and (air["litres_s_person"] or 0) >= timeline.space.litres_needed
        finding.cause = "outside_limit" if enough and finding.share < WORST_SHARE else "too_little_air"
        if timeline.trace:
            _timing(timeline, timeline.trace, finding, room)
    elif finding.factor == "pmv" and _driven(timeline, rows, 1 if finding.side == "high" else -1):
        finding.cause = "overheated" if finding.side == "high" else "overcooled"


def _driven(timeline: Timeline, rows: Array, sign: int) -> bool:
    """Whether the room went against the weather or, with none known, got so before people came."""
    outdoors, seconds = timeline.values("outdoor_mean_c"), timeline.time_of(rows)
    if timeline.time_of(rows & ~np.isnan(outdoors)) > seconds / 2:
        against = outdoors < HEATING_BELOW if sign > 0 else outdoors > 22
        return timeline.time_of(rows & against) > seconds / 2
    used = np.flatnonzero(timeline.occupied)
    arrivals = used[np.diff(timeline.instants[used], prepend=-np.inf) > 6 * HOUR]
    temperatures = timeline.values("temperature_c")
    moved = sign * (
        temperatures[arrivals]
        - temperatures[latest(timeline.instants, timeline.instants[arrivals] - 4 * HOUR)]
    )
    # The morning sun could do the same in summer, but only to a room that was warm all night.
    driven = rows[arrivals] & (moved > 3) & (sign * (temperatures[arrivals] - 22) < moved)
    days = np.count_nonzero(np.bincount(timeline.day, timeline.counted * rows))
    return bool(driven.sum() > max(2, days / 2))


def _timing(timeline: Timeline, trace: Trace, finding: Finding, room: Room) -> None:
    """Ventilation that starts late or stops early makes one peak in the usual day, with little air before.

    A fuller room makes a peak too, but at the same rate of air change.
    """
    stretches = trace.stretches()
    if len(stretches) < 3:
        return
    clocks = timeline.clocks_of(trace.times)
    midnight = 12 * HOUR * timeline.profile.slept_in  # A bedroom's day starts at noon.
    within, width = (clocks - midnight) % DAY, max(_SLOT, trace.step)
    rows = np.concatenate([np.arange(each.start, each.stop) for each in stretches])
    slots = (within[rows] // width).astype(int)
    usual = np.flatnonzero(np.bincount(slots) * trace.step / width >= len(stretches) / 2)
    if len(usual) < 8:
        return
    times, excess = (
        usual * width,
        np.array([np.quantile(trace.excess[rows[slots == each]], 0.7) for each in usual]),
    )
    peak, top = times[excess.argmax()] + width / 2, excess.max()
    if top < timeline.space.limit - OUTDOOR_CO2:
        return
    arrival = times[(excess > min(0.15 * top, 150)).argmax()]
    later, earlier = (
        excess[times > peak + 1.25 * HOUR],
        excess[times < max(peak - 3 * HOUR, arrival + 1.5 * HOUR)],
    )
    cause: Cause
    if peak < arrival + 4 * HOUR and len(later) * width > 2 * HOUR and later.max() < 0.75 * top:
        cause, start, starved = "late_start", arrival, within <= peak + width
    elif earlier.max() < 0.75 * top:
        start = times[(times < peak) & (excess <= earlier.max())][-1]
        cause, starved = "early_stop", within >= start
    else:
        return
    then, otherwise = (trace.rate(trace.stretches(each)) for each in (starved, ~starved))
    if then and otherwise and then.value < otherwise.interval[0] / 2:
        first, last = (f"{moment(round(each / _SLOT) * _SLOT + midnight):%H:%M}" for each in (start, peak))
        finding.cause, finding.between = cause, (first, last)
        finding.air_changes_h = exact(round(then.value, 1)), exact(round(otherwise.value, 1))
        # No one rate fits its whole day. It gets that of its running fans, and an interval that holds both.
        if running := estimate(trace, timeline.space, ~starved):
            running = running._replace(interval=(round(then.value, 2), running.interval[1]))
        room.ventilation = running.as_record() if running else None

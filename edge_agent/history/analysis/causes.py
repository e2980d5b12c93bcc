"""Why a room was stuffy, warm or cool, where its readings tell."""

from dataclasses import replace

import numpy as np

from edge_agent.comfort import Array
from edge_agent.context.fan_timer import SLOT
from edge_agent.context.ventilation import Timer, Ventilation, estimate
from edge_agent.core.durations import DAY, HOUR
from edge_agent.history.analysis.figures import Finding, Room
from edge_agent.history.analysis.timeline import Timeline
from edge_agent.periods.seconds import exact, latest, moment
from edge_agent.periods.verdict import WORST_SHARE
from edge_agent.periods.windows import HEATING_BELOW


def usual_ventilation(timeline: Timeline) -> Ventilation | None:
    """The few days of a stopped fan would pass for a crowd, and so for air that is missing every day."""
    trace, space = timeline.trace, timeline.space
    air = estimate(trace, space)
    if trace and air and air.litres_s_person < space.litres_needed and not trace.timer:
        stuffy, used = _days(timeline)
        if 0 < stuffy.sum() <= used / 3:
            odd = stuffy[timeline.day[latest(timeline.instants, trace.times)]]
            usual = estimate(replace(trace, co2=np.where(odd, np.nan, trace.co2)), space)
            if usual and usual.litres_s_person > 1.5 * air.litres_s_person:
                return usual
    return air


def _days(timeline: Timeline) -> tuple[Array, int]:
    """Whether each day was stuffy, and how many were in use."""
    stuffy, used = (
        np.bincount(timeline.day, timeline.counted * rows) > 0
        for rows in (timeline.levels("co2_ppm") > 2, True)
    )
    return stuffy, int(used.sum())


def explain(timeline: Timeline, finding: Finding, rows: Array, room: Room) -> None:
    """Give a finding its cause. `rows` are those outside the limit."""
    if finding.factor == "co2_ppm":
        air = room.ventilation
        # Seldom stuffy, with enough air for its usual people: it was crowded, and its ventilation is sound.
        enough = air and (air["litres_s_person"] or 0) >= timeline.space.litres_needed
        finding.cause = "outside_limit" if enough and finding.share < WORST_SHARE else "too_little_air"
        timer = timeline.trace.timer if timeline.trace else None
        if timer and timer.off.value < timer.on.interval[0] / 2:
            _blame_timer(timer, finding)
        elif enough and finding.cause == "too_little_air":
            stuffy, used = _days(timeline)
            finding.days = (int(stuffy.sum()), used) if stuffy.sum() <= used / 2 else None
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


def _blame_timer(timer: Timer, finding: Finding) -> None:
    finding.cause = timer.peak.cause
    first, last = (f"{moment(round(each / SLOT) * SLOT % DAY):%H:%M}" for each in timer.peak.between)
    finding.between = first, last
    finding.air_changes_h = exact(round(timer.off.value, 1)), exact(round(timer.on.value, 1))

"""A limit's statistic in each of its windows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from edge_agent.comfort import Array, adaptive
from edge_agent.comfort.hours import WEEK_MINUTES, parse_hours
from edge_agent.context.ventilation import OUTDOOR_CO2
from edge_agent.core.durations import DAY, HOUR, MINUTE
from edge_agent.periods.checks import Check, Checks, Limit
from edge_agent.periods.period import MONDAY, Period
from edge_agent.periods.seconds import quantile

HEATING_BELOW = 12
"""°C, of the outdoor running mean."""

_COVERAGE = 0.75
"""A window counts if readings cover this much of it."""
STEP = 5 * MINUTE
"""Between the starts of a running mean's windows."""


class Windows(NamedTuple):
    """Those that readings cover."""

    starts: Array
    ends: Array
    figures: Array
    over: Array
    """Whether each is past the limit."""
    past: Array
    known: Array
    """These two are flags for the period's rows: whether the row itself is past it, and whether it counts."""


def applies(check: Check, period: Period) -> bool:
    profile = period.profile
    return (
        check.read in period.measured
        and profile.name in (check.profiles or [profile.name])
        and profile.cooling in (check.cooling or [profile.cooling])
    )


def series(period: Period, check: Check) -> tuple[Array, Array]:
    """Each row's value, and its seconds within the check's hours and season."""
    values, outdoors = period.values(check.quantity), period.values("outdoor_mean_c")
    if check.quantity == "co2_above_outdoors":
        values = period.values("co2_ppm") - np.nan_to_num(period.values("outdoor_co2_ppm"), nan=OUTDOOR_CO2)
    elif check.quantity == "above_adaptive_comfort":
        air, radiant = period.values("temperature_c"), period.values("radiant_c")
        values = np.where(np.isnan(radiant), air, (air + radiant) / 2) - adaptive.comfort(outdoors)
    elif check.quantity == "pmv":  # It may rest on a held temperature.
        values = np.where(np.isnan(period.values("temperature_c")), np.nan, values)
    seconds = period.counted if check.hours == "occupied" else period.seconds
    if check.hours not in ("all", "occupied"):
        hours = parse_hours(check.hours, False)
        due = period.by_clock(lambda clocks: hours[((clocks - MONDAY) // MINUTE % WEEK_MINUTES).astype(int)])
        if calendar := period.setting.calendar:
            due &= ~period.by_clock(lambda clocks: calendar.closed(clocks.astype("datetime64[s]")))
        seconds = seconds * due
    if check.quantity == "above_adaptive_comfort":
        seconds = seconds * (
            (outdoors >= adaptive.RUNNING_MEANS[0]) & (outdoors <= adaptive.RUNNING_MEANS[1])
        )
    if check.season == "unknown":
        seconds = seconds * np.isnan(outdoors).all()
    elif check.season:
        seconds = seconds * (
            outdoors < HEATING_BELOW if check.season == "heating" else outdoors >= HEATING_BELOW
        )
    return values, seconds


def measure(period: Period, limit: Limit) -> Windows | None:
    values, wanted = series(period, limit)
    seconds = wanted * ~np.isnan(values) * period.known(limit.read)
    if not seconds.any():
        return None
    starts, ends = _edges(period, limit)
    integral = period.integrator(np.array([ends, starts]))
    covered, total, due = (np.subtract(*integral(*each)) for each in ([seconds], [seconds, values], [wanted]))
    if limit.hours == "all" or limit.seconds or limit.window == "year":
        due = (ends - starts) * (due / (period.seconds.sum(dtype=float)) if limit.window == "year" else 1)
    valid = covered >= np.maximum(_COVERAGE * due * (limit.window != "all"), 1e-3)
    if limit.health and limit.max and limit.statistic == "mean":
        # Part of a window is proof enough, if it would be over even with nothing in the rest.
        proven = ~valid & (total > np.maximum(limit.max * due, 1e-3))
        covered, valid = np.where(proven & bool(limit.seconds), due, covered), valid | proven
    if not valid.any():
        return None
    starts, ends, found = starts[valid], ends[valid], total[valid] / covered[valid]
    if limit.statistic != "mean":
        share = {"min": 0, "median": 0.5, "max": 1}.get(limit.statistic)
        share = int(limit.statistic[1:]) / 100 if share is None else share
        firsts = np.maximum(np.searchsorted(period.instants, starts, "right") - 1, 0)
        rows = map(slice, firsts, np.searchsorted(period.instants, ends))
        found = np.array([quantile(values[each], seconds[each], share) for each in rows], float)
    found, known = found.round(4).astype(np.float32), seconds > 0
    past, bound = np.less if limit.max is None else np.greater, np.float32(limit.max or limit.min or 0)
    return Windows(starts, ends, found, past(found, bound), known & past(values, bound), known)


def health_limits(period: Period, checks: Checks) -> list[Limit]:
    return [each for each in checks.limits if each.health and applies(each, period)]


def exceeded(period: Period, checks: Checks) -> Iterator[str]:
    """The quantity of each health limit that was."""
    return (limit.quantity for limit in health_limits(period, checks) if is_over(period, limit))


def is_over(period: Period, limit: Limit) -> bool:
    found = measure(period, limit)
    return bool(found and found.over.any())


def _edges(period: Period, limit: Limit) -> tuple[Array, Array]:
    """Their first and last instants. A mean runs, and other statistics take one window after another."""
    if limit.window in ("all", "year"):
        start, end = np.array(period.span)[:, None]
        return start, end if limit.window == "all" else np.maximum(end, start + 365 * DAY)
    days = np.flatnonzero(period.days_with(np.ones(len(period.seconds), bool))) + period.first_day
    starts, ends = (period.instants_of((days + later) * float(DAY)) for later in (0, 1))
    if limit.seconds:
        # A day has 25 hours when the clocks go back.
        grid = starts[:, None] + np.arange(
            0, DAY + HOUR, STEP if limit.statistic == "mean" else limit.seconds
        )
        starts = grid[grid < ends[:, None]]
        ends = starts + limit.seconds
    return starts, ends

"""Before and after a change, on like days: the same weekdays, in use, and within eight weeks of it."""

import math
from collections.abc import Sequence

import numpy as np

from edge_agent.comfort import Array
from edge_agent.context.ventilation import Trace, is_telling
from edge_agent.core.durations import DAY, HOUR
from edge_agent.core.quantities import FACTORS
from edge_agent.history.analysis.figures import Change, Effect, grade_of
from edge_agent.history.analysis.timeline import Timeline
from edge_agent.periods.checks import Checks
from edge_agent.periods.seconds import exact, latest, mean
from edge_agent.periods.verdict import WORST_SHARE, verdict
from edge_agent.periods.windows import exceeded

_NEAR = 56 * DAY
_LEAST_DAYS = 3
_SLIGHT = 0.08
"""A reading must surely have moved by this share of itself."""
_WEATHER_K, _INDOOR_K = 3, 2
_INDOORS = ("co2_ppm", "sound_dba", "cri", "cct_k", "co_ppm")
"""What the weather does not move by itself."""


def compare(timeline: Timeline, clock: float, checks: Checks) -> Change:
    """The day of the change itself is left out, since nobody knows at what hour it was made."""

    def since(start: float) -> Array:
        return timeline.by_clock(lambda clocks: (clocks >= start) & (clocks < start + _NEAR))

    starts = clock - _NEAR, clock + DAY
    sides = [*map(since, starts)]
    before, after = (timeline.counted * side for side in sides)

    def means(name: str) -> tuple[float, float] | None:
        first, second = (mean(timeline.values(name), each) for each in (before, after))
        return None if first is None or second is None else (first, second)

    # Windows are opened in mild weather. Where that is unknown, a room that got warmer hints at it.
    outdoors = means("outdoor_c")
    cold, warm = outdoors or means("temperature_c") or (0, 0)
    milder = (warm - cold) / (_WEATHER_K if outdoors else _INDOOR_K)
    parts = (timeline.between(start, start + _NEAR) for start in starts)
    was, now = (grade_of(verdict(each, exceeded(each, checks))) if each else None for each in parts)
    change = Change((was, now), (None, None), outdoors, [])
    for factor in FACTORS:
        name, bad = "temperature_c" if factor == "pmv" else factor, timeline.levels(factor) > 2
        shares = [mean(bad.astype(float), each) or 0 for each in (before, after)]
        if name not in timeline.measured or not (name == "co2_ppm" or max(shares) >= WORST_SHARE):
            continue
        values, trace = timeline.values(name), timeline.trace if name == "co2_ppm" else None
        if trace:  # Above the sensor's own resting level, so that its drift is no effect.
            values = values - (trace.co2 - trace.excess)[latest(trace.times, timeline.instants)]
        change.effects.append(effect := _effect(timeline, name, values, before, after))
        if effect.interval is None or effect.outcome == "chance":
            continue
        gain = -min(effect.interval, key=abs) / max(abs(effect.before or 0), 1) / _SLIGHT
        if name != "co2_ppm":
            # If it is outside its limit for as long as before, it may still be less far outside.
            side = _side(timeline, factor, before + after) if min(shares) >= WORST_SHARE else 0
            shorter = (shares[0] - shares[1]) / WORST_SHARE
            gain = shorter if abs(shorter) >= 1 else gain * side
        effect.outcome = "better" if gain >= 1 else "worse" if gain <= -1 else "slight"
        if trace and not _air_explains(timeline, trace, sides, change, effect) and effect.real:
            effect.doubts.append("people")
        follows = name not in _INDOORS and not (outdoors and abs(warm - cold) < 1)
        if effect.real and (follows or (name == "co2_ppm" and milder * np.sign(gain) > 1)):
            effect.doubts.append("weather")
    return change


def _side(timeline: Timeline, factor: str, seconds: Array) -> int:
    """1 if its faults were nearly all too high, -1 if too low, or else 0."""
    low = timeline.flags(f"{factor}_low") | ("high" not in FACTORS[factor].problems)
    share = mean(low.astype(float), seconds * (timeline.levels(factor) > 2)) or 0
    return (share < 0.1) - (share > 0.9)


def _effect(timeline: Timeline, name: str, values: Array, before: Array, after: Array) -> Effect:
    """A least-squares step in the daily means, with a level for each weekday."""
    seconds = (before + after) * ~np.isnan(values)
    known, total = (np.bincount(timeline.day, each) for each in (seconds, seconds * np.nan_to_num(values)))
    later = np.bincount(timeline.day, after) > 0
    # By each side's own usual day, since a stuffy room seems to be in use for longer.
    usual = [np.median(each[each > 0]) if each.any() else 0 for each in (known[~later], known[later])]
    days = np.flatnonzero(known >= np.maximum(HOUR, np.take(usual, later) / 2))
    later = later[days]
    alike = np.isin(days % 7, np.intersect1d(days[later] % 7, days[~later] % 7))
    days, later = days[alike], later[alike]
    counts = int((~later).sum()), int(later.sum())
    design = np.column_stack([later, days[:, None] % 7 == np.unique(days % 7)]).astype(float)
    if min(counts) < _LEAST_DAYS:
        return Effect(name, counts, "too_few_days")
    means, freedom = total[days] / known[days], len(days) - design.shape[1]
    fitted = np.linalg.lstsq(design, means)[0]
    errors, step = means - design @ fitted, float(fitted[0])
    # One day is much like the last, so days tell less than their number. A short record understates that.
    likeness = np.clip(errors[1:] @ errors[:-1] / (errors @ errors + 1e-12) + 3 / len(days), 0, 0.8)
    # Each side has its own scatter: a stuffy room varies more than a fresh one.
    variance = sum(errors[side].var() / side.sum() for side in (later, ~later)) * len(days) / freedom
    half = _student_99(freedom) * math.sqrt(variance * (1 + likeness) / (1 - likeness))
    was = float(means[~later].mean())
    interval = exact(step - half), exact(step + half)
    return Effect(
        name,
        counts,
        "slight" if abs(step) > half + 1e-6 else "chance",
        exact(was),
        exact(was + step),
        interval,
    )


def _student_99(freedom: int) -> float:
    """Student's t for a two-sided 99 % interval, by the Cornish-Fisher series."""
    return 2.576 + 4.917 / freedom + 8.84 / freedom**2 + 12.1 / freedom**3 + 12 / freedom**4


def _air_explains(
    timeline: Timeline, trace: Trace, sides: list[Array], change: Change, effect: Effect
) -> bool:
    """Whether the air change rate moved, beyond chance, and by at least half of what CO2 did."""
    rows = latest(timeline.instants, trace.times)
    was, now = (trace.rate(trace.stretches(side[rows])) for side in sides)
    before, after = (
        round(each.value, 2) if each and is_telling(each, trace.step) else None for each in (was, now)
    )
    change.air_changes_h = before, after
    if not (was and now):
        return False
    gain, fall = (
        math.log(now.value / was.value),
        math.log(max(effect.before or 0, 1) / max(effect.after or 0, 1)),
    )
    return gain * fall > 0 and abs(gain) > max(abs(fall) / 2, 1.5 * math.hypot(was.chance, now.chance))


def weigh_against_neighbours(changes: Sequence[Change]) -> None:
    """The weather is the same for all. So it does not explain what happened in only a few rooms of many."""
    effects = [effect for change in changes for effect in change.effects]
    for effect in effects:
        others = [each for each in effects if each.quantity == effect.quantity and each.interval]
        if "weather" in effect.doubts and len(others) >= 5:
            usual, own = np.median([_step(each) for each in others]), _step(effect)
            alike = sum(each.real and _step(each) * own > 0 for each in others)
            if alike <= max(1, len(others) / 3) and (abs(usual) < abs(own) / 4 or usual * own < 0):
                effect.doubts.remove("weather")


def _step(effect: Effect) -> float:
    return (effect.after or 0) - (effect.before or 0)

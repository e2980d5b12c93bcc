"""What was outside its limit, for how long, and the worst episodes of it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from edge_agent.comfort import Array
from edge_agent.core.durations import HOUR
from edge_agent.core.quantities import FACTORS, GRADES
from edge_agent.history.analysis.figures import Cause, Episode, Finding, Side
from edge_agent.history.analysis.timeline import Timeline
from edge_agent.periods.seconds import PAUSE, exact, moment, quantile
from edge_agent.periods.verdict import period_level

_BRIEF = 0.005
"""Less than this share of the time is not worth fixing, unless the air was poor."""
_MOST_EPISODES = 8


class Lapse(NamedTuple):
    """One factor, outside its usual limit on one side."""

    factor: str
    side: Side
    rows: Array
    """Flags, whether or not the room was in use."""
    slack: int = 1
    """Light and estimates weigh so many times less."""

    def weights(self, levels: Array) -> Array:
        """1 for a fair row and 3 for a poor one."""
        found: Array = (np.array([0, 0, 0, 1, 3], np.float32) / self.slack)[levels]
        return found

    @property
    def shown(self) -> str:
        """Few people know what a PMV is."""
        return "temperature_c" if self.factor == "pmv" else self.factor


def lapses(timeline: Timeline) -> Iterator[Lapse]:
    for factor, about in FACTORS.items():
        if not (bad := timeline.levels(factor) > 2).any():
            continue
        slack = (3 if about.domain == "light" else 1) * (2 if factor in timeline.estimates else 1)
        low = timeline.flags(f"{factor}_low") | ("high" not in about.problems)
        sides = Lapse(factor, "low", bad & low, slack), Lapse(factor, "high", bad & ~low, slack)
        yield from (each for each in sides if each.rows.any())


def finding(timeline: Timeline, lapse: Lapse) -> Finding | None:
    """None if it is too brief to matter."""
    factor, side, rows, _ = lapse
    seconds, graded = timeline.counted * rows, timeline.time_of(timeline.levels() > 0)
    total, levels = float(seconds.sum(dtype=float)), timeline.levels(factor)
    if not total or (
        total < _BRIEF * graded and not (FACTORS[factor].domain == "air" and seconds[levels == 4].any())
    ):
        return None
    found = _measured(timeline, "outside_limit", lapse, seconds, max(graded, total))
    found.burden, found.between = (
        exact(round((seconds * lapse.weights(levels)).sum(dtype=float) / HOUR, 2)),
        _time_of_day(timeline, seconds),
    )
    if factor != "pmv":
        edges = (getattr(period.bands[factor], side) for period in timeline.profile.periods)
        found.limits = [*dict.fromkeys(each[1] for each in edges if each)]
    return found


def _measured(timeline: Timeline, cause: Cause, lapse: Lapse, seconds: Array, whole: float) -> Finding:
    total, values = float(seconds.sum(dtype=float)), timeline.values(lapse.shown)
    found = Finding(
        cause, lapse.factor, lapse.side, exact(total / HOUR), exact(total / whole), exact(total / HOUR)
    )
    found.typical, found.worst = quantile(values, seconds, 0.5), _extreme(values[seconds > 0], lapse.side)
    found.since = moment(timeline.clock(int((seconds > 0).argmax())))
    return found


def _extreme(values: Array, side: Side) -> float | None:
    worst = (np.fmin if side == "low" else np.fmax).reduce(values)
    return None if np.isnan(worst) else exact(worst)


def hazards(timeline: Timeline) -> Iterator[Finding]:
    """What counts at any hour: acute levels, frost, and days of damp in an empty room."""
    empty, cold = timeline.counted == 0, timeline.flags("pmv_low") | (timeline.values("temperature_c") < 20)
    whole = float(timeline.seconds.sum(dtype=float))
    spells: list[tuple[Cause, Lapse]] = []
    for name, rows in timeline.acute.items():
        low = rows & cold & (name == "temperature_c")
        spells += [
            ("danger", Lapse(name, "high", rows & ~low)),
            ("danger", Lapse(name, "low", low & ~empty)),
            ("frost", Lapse(name, "low", low & empty)),
        ]
    spells.append(("damp", Lapse("humidity_pct", "high", timeline.damp)))
    for cause, lapse in spells:
        if lapse.rows.any():
            yield _measured(timeline, cause, lapse, timeline.seconds * lapse.rows, whole)


def _time_of_day(timeline: Timeline, seconds: Array) -> tuple[str, str] | None:
    """The shortest run of hours that holds nearly all of the problem, if it tells something."""
    rows = timeline.counted > 0
    hours = (timeline.clocks(rows) / HOUR).astype(int) % 24
    bad, used = (np.bincount(hours, each[rows], 24) for each in (seconds, timeline.counted))
    for length in range(1, 13):
        held, of_use = (
            np.convolve(np.tile(each, 2), np.ones(length), "valid")[:24] / each.sum() for each in (bad, used)
        )
        if held[start := int(held.argmax())] >= 0.85:
            end = (start + length - 1) % 24 + 1
            return (f"{start:02}:00", f"{end:02}:00") if of_use[start] < 0.75 * held[start] else None
    return None


def episodes(timeline: Timeline, found: list[Lapse]) -> list[Episode]:
    """The worst unbroken spells. Each problem gets its turn, so that a constant one hides no other."""
    turns = [
        (turn // 2, burden, episode)
        for lapse in found
        for turn, (burden, episode) in enumerate(_spells(timeline, lapse))
        if not turn or burden >= PAUSE
    ]
    chosen = sorted(turns, key=lambda each: (each[0], -each[1]))[:_MOST_EPISODES]
    return [episode for *_, episode in sorted(chosen, key=lambda each: -each[1])]


def _spells(timeline: Timeline, lapse: Lapse) -> Iterator[tuple[float, Episode]]:
    """The worst first: the longest, and the furthest outside the limit."""
    factor, side, flags, _ = lapse
    rows = np.flatnonzero(flags & (timeline.counted > 0))
    starts, seconds = timeline.instants[rows], timeline.counted[rows]
    firsts = np.flatnonzero(starts - np.append(-np.inf, (starts + timeline.seconds[rows])[:-1]) > PAUSE)
    values, levels = timeline.values(lapse.shown)[rows], timeline.levels(factor)[rows]
    edges = getattr(timeline.profile.bands[factor], side)
    width = 2 if factor == "pmv" else abs(edges[2] - edges[1]) if edges else math.inf
    # Depth is counted from the mildest row, in widths of the fair band.
    signed = values if side == "high" else -values
    depth = np.nan_to_num(signed - np.fmin.reduce(signed)).clip(0, 1e6) / width
    burdens = np.add.reduceat(seconds * lapse.weights(levels) * (1 + depth), firsts, dtype=float)
    for spell in np.argsort(-burdens, kind="stable")[:_MOST_EPISODES]:
        part = slice(firsts[spell], firsts[spell + 1] if spell + 1 < len(firsts) else None)
        grade = GRADES[period_level(np.bincount(levels[part], seconds[part], 5)[1:].tolist()) - 1]
        start, hours = moment(timeline.clock(rows[part][0])), exact(seconds[part].sum(dtype=float) / HOUR)
        yield burdens[spell], Episode(factor, side, grade, start, hours, _extreme(values[part], side))

"""What a room's hourly roll-ups say of a week."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from edge_agent.core.quantities import DOMAINS, FACTORS, QUANTITIES
from edge_agent.journal import Hour, JournalReader
from edge_agent.periods.recorded import Recorded
from edge_agent.periods.steps import of_hour, spacing_of
from edge_agent.periods.verdict import verdict
from edge_agent.records.live import Room

GOOD, FAIR, POOR = 2, 3, 4


class Week(NamedTuple):
    level: int
    """`GOOD`, which takes in excellent, `FAIR` or `POOR`. 0 if too little is known."""
    seconds: list[float]
    """Of its use: with no grade, and then at each level."""
    recorded: bool
    cause: str
    danger: str


def fortnight(
    journal: JournalReader, room: Room, end: date, interval: float, missing: Collection[str]
) -> tuple[Week, Week]:
    """The two weeks before the day `end`, by the room's clock."""
    first, middle, last = (
        datetime.combine(end - timedelta(days), time(), room.zone).timestamp() for days in (14, 7, 0)
    )
    hours = [hour for hour in journal.hours(room.id, first, last) if hour.start >= first and hour.count > 0]
    before, after = (
        _week([hour for hour in hours if start <= hour.start < end], (start, end), room, interval, missing)
        for start, end in ((first, middle), (middle, last))
    )
    return before, after


def _week(
    hours: Sequence[Hour], span: tuple[float, float], room: Room, interval: float, missing: Collection[str]
) -> Week:
    if not hours:
        return Week(0, [0.0] * 5, False, "", "")
    steps = [*map(of_hour, hours)]
    period = Recorded.of(room, steps, span, spacing_of(steps, interval), missing)
    level = verdict(period, ())  # Health limits only tell excellent from good.
    weights = (period.at_levels[:, FAIR] + 3 * period.at_levels[:, POOR]).tolist()
    cause = (
        _cause([each for each in zip(hours, weights, strict=True) if each[1]], room) if level >= FAIR else ""
    )
    return Week(
        level and max(level, GOOD), period.at_levels.sum(0).tolist(), True, cause, _hazards(hours, period)
    )


def _amount(name: str, value: float) -> str:
    return f"{round(value, QUANTITIES[name].decimals):g} {QUANTITIES[name].unit}".strip()


def _hazards(hours: Sequence[Hour], period: Recorded) -> str:
    """These count, however short their share of the week."""
    found = []
    for name in sorted(period.acute):
        extremes = [each for hour in hours if name in hour.dangers for each in hour.tallies[name][2:]]
        worst = max(extremes, key=lambda each: abs(each - 20 * (name == "temperature_c")))
        found.append(f"{QUANTITIES[name].label} reached {_amount(name, worst)}")
    danger = [f"Danger: {'. '.join(found)}."] if found else []
    return " ".join(danger + ["Damp for days while empty."] * bool(period.damp.any()))


def _cause(bad: Sequence[tuple[Hour, float]], room: Room) -> str:
    """What was most often to blame for the hours that were not good, each of which has a weight."""
    blame, means = Counter[tuple[str, str]](), dict[tuple[str, str], list[float]]()
    for hour, weight in bad:
        fields = hour.fields()
        if key := _culprit(fields, room, hour):
            blame[key] += round(weight)
            if (shown := "temperature_c" if key[0] == "pmv" else key[0]) in fields:
                means.setdefault(key, []).append(fields[shown][1])
    if not blame:
        return ""
    factor, side = key = blame.most_common(1)[0][0]
    if not side:
        return f"Mostly its {factor} grade."
    title, shown = FACTORS[factor].problems[side].title, "temperature_c" if factor == "pmv" else factor
    if key not in means:
        return f"{title}."
    return f"{title}: {_amount(shown, (max if side == 'high' else min)(means[key]))} in its worst hour."


def _culprit(fields: dict[str, tuple[float, float, float]], room: Room, hour: Hour) -> tuple[str, str] | None:
    """The factor and its side, in the domain that scored least. With none past its limit, the domain."""
    scores = {domain: fields[name][1] for domain in DOMAINS if (name := f"{domain}_score") in fields}
    if not scores:
        return None
    domain = min(scores, key=scores.__getitem__)
    bands = room.grader.profile.at(datetime.fromtimestamp(hour.start, room.zone)).bands
    depths = {}
    for name in fields.keys() & bands.keys():
        least, mean, most = fields[name]
        for side, edges, sign in (("low", bands[name].low, -1), ("high", bands[name].high, 1)):
            if (
                FACTORS[name].domain == domain
                and edges
                and sign * ((most if sign > 0 else least) - edges[1]) > 0
            ):
                depths[name, side] = sign * (mean - edges[1]) / (abs(edges[2] - edges[1]) or 1)
    return max(sorted(depths), key=depths.__getitem__, default=(domain, ""))

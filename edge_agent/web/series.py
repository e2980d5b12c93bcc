"""A room's past as the chart's columns, with their extremes and the span's grade."""

from collections.abc import Collection, Iterator
from datetime import datetime, tzinfo
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.profiles import Profile
from edge_agent.core.durations import DAY, HOUR
from edge_agent.core.quantities import GRADES, QUANTITIES
from edge_agent.core.record import Record
from edge_agent.journal import JournalReader
from edge_agent.periods.recorded import Recorded
from edge_agent.periods.steps import FIELDS, STATISTICS, Step, spacing_of, steps
from edge_agent.periods.verdict import incomplete, verdict
from edge_agent.records.live import Room
from edge_agent.web.rooms import bands


class Span(NamedTuple):
    seconds: int
    step: int
    """Seconds to a point of the chart."""


SPANS = {
    "hour": Span(HOUR, 10),
    "day": Span(DAY, 180),
    "week": Span(7 * DAY, HOUR),
    "month": Span(31 * DAY, HOUR),
}
_DECIMALS = {"score": 1, "pmv": 2} | {name: each.decimals for name, each in QUANTITIES.items()}


def series(
    reader: JournalReader, room: Room, name: str, end: float, interval: float, newest: Record | None
) -> dict[str, Any]:
    """Each field's least, mean and most at each step that has records, and null where there is a gap."""
    span = SPANS[name]
    start = end - span.seconds
    found = list(steps(reader, room.id, start, end, span.step))
    spacing = spacing_of(found, interval)
    points = list(_points(found, interval, spacing))
    times, gap = [time for time, _ in points], np.full((len(STATISTICS), len(FIELDS)), np.nan)
    figures = np.array([gap, *(step.figures if step else gap for _, step in points)])[1:]
    missing = newest["missing"] if newest else ()
    misleading = _judged_otherwise(newest, room.grader.profile) if newest else []
    return {
        "span": name,
        "start": start,
        "end": end,
        "step": span.step,
        "times": times,
        "series": {
            field: _columns(dict(zip(STATISTICS, own, strict=True)), times, _DECIMALS[field])
            for field, own in zip(FIELDS, figures.T, strict=True)
            if field != "occupied" and not np.isnan(own[0]).all()
        },
        "summary": _summary(Recorded.of(room, found, (start, end), spacing, missing), reader)
        if found
        else None,
        "periods": _periods(room.grader.profile, room.zone, start, end, span.step, misleading),
    }


def _summary(period: Recorded, reader: JournalReader) -> dict[str, Any] | None:
    """None if nobody was in, and nothing was amiss."""
    exceeded = [*dict.fromkeys(period.exceeded(reader))]
    level = verdict(period, exceeded)
    if not (level or period.total or exceeded):
        return None
    return {
        "grade": GRADES[level - 1] if level else None,
        "seconds": period.time_at_levels().tolist(),
        "coverage": min((period.coverage[name] for name in incomplete(period)), default=1),
        "whole": not incomplete(period),
        "exceeded": exceeded,
        "dangers": sorted(period.acute),
        "damp": bool(period.damp.any()),
    }


def _points(found: list[Step], interval: float, spacing: float) -> Iterator[tuple[float, Step | None]]:
    """The time of each step, with a point of no step at the start of each gap."""
    for index, step in enumerate(found):
        before = found[index - 1]
        if index and step.start - before.end > max(2 * interval, spacing):
            yield before.end, None
        yield step.start, step


def _columns(figures: dict[str, Array], times: list[float], decimals: int) -> dict[str, Any]:
    """NaN becomes JSON's null."""

    def extreme(side: str, index: np.intp) -> dict[str, Any]:
        """A roll-up may know only the hour."""
        value, time = figures[side][index].item(), figures[f"{side}_at"][index].item()
        exact = time == time
        return {"value": round(value, decimals), "time": time if exact else times[index], "exact": exact}

    return {
        **{key: [round(each, decimals) for each in figures[key].tolist()] for key in STATISTICS[:3]},
        "lowest": extreme("low", np.nanargmin(figures["low"])),
        "highest": extreme("high", np.nanargmax(figures["high"])),
    }


def _judged_otherwise(record: Record, profile: Profile) -> list[str]:
    """The factors whose own bands would mislead, as the room is graded by something else in their place."""
    thermal, sound = record["domains"]["thermal"], record["domains"]["sound"]
    by_other_basis = thermal.get("basis", "pmv") != "pmv"
    by_background = "background_dba" in sound and not profile.night
    return ["pmv"] * by_other_basis + ["sound_dba"] * by_background


def _periods(
    profile: Profile, zone: tzinfo | None, start: float, end: float, step: int, without: Collection[str]
) -> list[dict[str, Any]]:
    """The bands from each time on. A bedroom's differ between day and night."""
    times = [start, *range((int(start) // step + 1) * step, int(end), step)]
    runs = groupby(times, lambda time: profile.at(datetime.fromtimestamp(time, zone)))
    return [{"start": next(run), "bands": bands(period, without)} for period, run in runs]

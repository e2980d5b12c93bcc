"""The table that `roomgrade grade` prints: how the days went, and the share of time in each grade."""

import math
from collections.abc import Iterator
from typing import IO

import numpy as np
import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from edge_agent.comfort import Array
from edge_agent.comfort.advice import Language
from edge_agent.core.durations import DAY
from edge_agent.core.quantities import GRADES, QUANTITIES, Grade
from edge_agent.history.analysis.figures import Domain, Room, grade_of
from edge_agent.history.analysis.timeline import Timeline
from edge_agent.history.log import LOCAL, Log
from edge_agent.history.output import Advance
from edge_agent.history.reading.zones import SECOND_US
from edge_agent.history.report import compile_report
from edge_agent.history.report.sentences import Sentences
from edge_agent.history.report.subjects import Scope, of_log
from edge_agent.history.report.words import Words, good_or_better, percent, percents, rate
from edge_agent.periods.checks import Checks
from edge_agent.periods.verdict import WORST_SHARE, period_level
from edge_agent.periods.windows import health_limits, measure

_STYLES = {None: "dim", "excellent": "green", "good": "cyan", "fair": "yellow", "poor": "bold red"}
_MOST_LINES, _MOST_ROOMS = 50, 4
_PERIODS = (
    ("1h", 1 / 24, "line_hour", "%Y-%m-%d %H:00"),
    ("1d", 1, "line_day", "%Y-%m-%d"),
    ("1w", 7, "line_week", "%Y-%m-%d"),
    ("1mo", math.inf, "line_month", "%Y-%m"),
)


def write_table(log: Log, scope: Scope, file: IO[bytes], advance: Advance, language: Language = "en") -> None:
    """Each room in full or, if there are many, a line for each. The worst come first."""
    console = Console(force_terminal=file.isatty(), width=None if file.isatty() else 120)
    many, say = len(log.rooms) > _MOST_ROOMS, Words(language)
    report, tables = compile_report(
        of_log(log, scope),
        scope,
        lambda timeline, room: None if many else _periods(timeline, room, scope.checks, say),
        advance=lambda room: advance(room.rows),
    )
    with console.capture() as printed:
        if many:
            console.print(_overview(report.rooms, say), say("one_room"))
        else:
            for room, periods in zip(report.rooms, tables, strict=True):
                _show(Sentences(room, language), periods, console)
    file.write(printed.get().encode())


def _table(*headers: str) -> Table:
    return Table(*headers, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)


def _printable(text: str) -> str:
    return "".join(each for each in text if each.isprintable() or each == "\xa0")


def _grade(grade: Grade | None, say: Words) -> Text:
    return Text(say(grade) if grade else "-", _STYLES[grade])


def _overview(rooms: list[Room], say: Words) -> Table:
    keys = "row_count", "overall", "good_or_better", "air_changes", "problem"
    table = _table(say("room"), *(say(key).lower() for key in keys))
    for room in rooms:
        table.add_row(
            Text(_printable(room.room)),
            f"{room.rows:,}",
            _grade(room.grade, say),
            good_or_better(room.shares) if room.grade else "",
            rate(room.ventilation["air_changes_h"]) if room.ventilation else "",
            Sentences(room, say.language).remarks(),
        )
    return table


def _show(tell: Sentences, periods: Table | None, console: Console) -> None:
    room, say = tell.room, tell.say
    console.print(
        Text(f"{_printable(room.room)}: " * bool(room.room) + say("rows_graded", room.rows), "bold")
    )
    if periods:
        console.print(periods)
    table = _table(tell.basis.capitalize() if room.start else say("row_count").capitalize())
    for header in (*GRADES, "graded_share"):
        table.add_column(say(header), justify="right")
    for name, figures in {"overall": Domain(room.grade, room.shares, room.graded), **room.domains}.items():
        texts = percents(figures.shares)
        cells = (Text(texts.get(grade, ""), _STYLES[grade]) for grade in GRADES)
        caveat = f" ({say('incomplete')})" * (name == "overall" and room.too_incomplete)
        table.add_row(_heading(name, say) + caveat, *cells, percent(figures.graded))
    console.print(table)
    if room.start or not room.rows:
        verdict = Text(_printable(say.joined(tell.verdict())))
        console.print(
            Text(tell.grade.capitalize() + say("stop") + say("space"), _STYLES[room.grade]) + verdict
        )
    if room.start:
        console.print(Text(say.joined([tell.ventilation(), *tell.time_counted()])), end="\n\n")


def _heading(name: str, say: Words) -> str:
    """In English, as in the records."""
    return name if say.language == "en" else say(name)


def _at_any_hour(timeline: Timeline, room: Room, checks: Checks) -> Iterator[tuple[str, int, Array]]:
    """What keeps a line from a better level, as in the verdict: the quantity, that level, and the rows."""
    yield from ((name, 3, rows) for name, rows in timeline.acute.items())
    for limit in health_limits(timeline, checks) if room.exceeded else ():
        if limit.window not in ("year", "all") and (found := measure(timeline, limit)):
            begun, ended = (
                np.searchsorted(each[found.over], timeline.instants, "right") for each in found[:2]
            )
            yield limit.read, 2, found.past & (begun > ended)


def _periods(timeline: Timeline, room: Room, checks: Checks, say: Words) -> Table | None:
    """A line for each row of a short log, and else for each hour, day, week or month."""
    count, timed = len(timeline.frame), timeline.timed
    title, layout, line = (
        ("line_time", "%Y-%m-%d %H:%M:%S", LOCAL) if timed else ("line_row", "", pl.row_index() + 1)
    )
    if count > _MOST_LINES:
        if not timed:
            return None
        days = np.ptp(timeline.instants) / DAY
        every, _, title, layout = next(each for each in _PERIODS if days < each[1] * _MOST_LINES)
        line = LOCAL.dt.truncate(every)
    lengths, starts = (
        timeline.frame.select("offset", time=(pl.col("instant") * SECOND_US).round().cast(pl.Datetime("us")))
        .select(line.rle())
        .to_series()
        .struct.unnest()
    )
    levels = [timeline.levels(name) for name in ("", *room.domains)]
    partial, lapses = timeline.flags("partial"), [*_at_any_hour(timeline, room, checks)]
    table = _table(
        say(title), *(_heading(name, say) for name in ("overall", *room.domains)), say("held_back")
    )
    for start, length, end in zip(starts, lengths, lengths.cum_sum(), strict=True):
        rows = slice(end - length, end)
        # A period is judged by the time in which the room was in use, if there was any.
        seconds = (
            timeline.occupied[rows] if (used := timeline.occupied[rows].any()) else timeline.seconds[rows]
        )
        whole = seconds[partial[rows]].sum() < WORST_SHARE * seconds.sum()
        found = [period_level(np.bincount(each[rows], seconds, 5)[1:].tolist()) for each in levels]
        floors = [(name, floor) for name, floor, flags in lapses if flags[rows].any()]
        for name, floor in floors:
            for place in (0, 1 + [*room.domains].index(str(QUANTITIES[name].domain))):
                found[place] = max(found[place], floor)
        found[0] += found[0] == 1 and not whole
        causes = (
            timeline.frame["cause"][rows]
            .to_frame()
            .with_columns(weight=seconds * (levels[0][rows] >= found[0]))
        )
        main = causes.drop_nulls().group_by("cause").sum().sort("weight", "cause")["cause"].last()
        # Where only a missing sensor keeps it from excellent, no factor is to blame.
        remarks = [say.label(str(main))] if main and found[0] > 1 and max(found[1:], default=0) > 1 else []
        remarks = remarks or [say.label(name) for name, _ in floors[:1]]
        remarks += [say("empty")] * (not used) + [f"({say('incomplete')})"] * (not whole)
        weekday = f"{say.weekday(start.weekday())} " if title in ("line_hour", "line_day") else ""
        table.add_row(
            weekday + format(start, layout),
            *(_grade(grade_of(each), say) for each in found),
            " ".join(remarks),
        )
    return table

"""What a report covers, and the rooms of a log as its subjects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import accumulate, groupby, starmap
from pathlib import Path
from statistics import median_high, median_low
from typing import Any, NamedTuple

import polars as pl

from edge_agent.comfort.grader import Grader
from edge_agent.context.calendar import Calendar
from edge_agent.core.durations import DAY
from edge_agent.errors import InputError
from edge_agent.history.analysis.figures import Room
from edge_agent.history.analysis.timeline import Timeline, timelines
from edge_agent.history.grading import graded
from edge_agent.history.log import LOCAL, VOTE, VOTER, Log
from edge_agent.periods.checks import Checks, load_checks
from edge_agent.periods.period import Setting
from edge_agent.periods.seconds import clock_of
from edge_agent.votes.vote import Moment, Vote

_ROWS = 100_000


class Subject(NamedTuple):
    blank: Room
    """Which room it is, with no figures yet."""
    timeline: Timeline | None
    """None if it has no readings in the period."""
    votes: Sequence[Vote] = ()
    notes: Sequence[str] = ()


@dataclass
class Scope:
    """Local times from `start` to before `end`, and what was given for every room."""

    start: datetime | None = None
    end: datetime | None = None
    grading: dict[str, Any] = field(default_factory=dict)
    """Arguments of the `Grader`."""
    closed: Sequence[str] = ()
    volume_m3: float | None = None
    change: datetime | None = None
    checks: Checks = field(default_factory=load_checks)

    def __post_init__(self) -> None:
        if self.start and self.end and self.end <= self.start:
            raise InputError("--until is before --since. Give the first day to --since.")
        if self.volume_m3 is not None and not 1 <= self.volume_m3 <= 1e6:
            raise InputError(f"--volume is {self.volume_m3:g}. Give it in m³, from 1 to a million.")
        self.setting = Setting(Grader(**self.grading), Calendar(self.closed), self.volume_m3)

    @cached_property
    def asked(self) -> tuple[float | None, float | None]:
        """Nothing is missing from the future."""
        end = clock_of(min(self.end, datetime.now())) if self.end else None
        return clock_of(self.start) if self.start else None, end

    def cut(self, log: Log) -> Log:
        if not (self.start or self.end):
            return log
        if not log.timed:
            raise InputError("--since and --until need times. Name their column: --column 'HEADER=time'.")
        wanted = LOCAL.is_between(self.start or datetime.min, self.end or datetime.max, closed="left")
        return replace(log, frame=log.frame.lazy().filter(wanted).collect(engine="streaming"))


def require_grades(log: Log, setting: Setting) -> None:
    """The first rows nearly always settle it."""
    for rows in (replace(log, frame=log.frame.head(1000)), log):
        if any(
            part["level"].count() for part in graded(rows, setting.grader, False, setting.calendar, False)
        ):
            return
    raise InputError(
        f"No row could be graded from {', '.join(log.quantities)}. Light is graded only while the room is "
        "lit and in use: check --hours and --profile. If a column was left out, name it with --column."
    )


def of_log(log: Log, scope: Scope, name: str = "") -> Iterator[Subject]:
    """In the order of their names. `name` is for a room that has none."""
    profile, asked = Path(scope.grading.get("profile", "office")).stem, _asked(log, scope)
    fahrenheit, notes = log.fahrenheit, log.notes

    def grade(rooms: list[str], part: Log) -> tuple[list[str], dict[str, Timeline]]:
        return rooms, timelines(scope.cut(part), scope.setting)

    whole = len(log.rooms) == 1 or len(log) <= _ROWS or VOTE in log.frame  # Votes teach other rooms too.
    batches = [grade(log.rooms, log)] if whole else starmap(grade, _batches(log))
    del log  # Else the columns that a timeline has no use for stay in memory beside it.
    for rooms, found in batches:
        for room in rooms:
            shown = (room or name).replace("_", " ")
            blank = Room(room=room or name, name=shown, profile=profile, fahrenheit=room in fahrenheit)
            if timeline := found.pop(room, None):
                timeline.compact()
                timeline = replace(timeline, asked=asked.get(room, scope.asked))
            yield Subject(blank, timeline, [*_votes(timeline)] if timeline else [], notes)
            notes = []  # Once is enough: there may be as many as rooms.


def _asked(log: Log, scope: Scope) -> dict[str, tuple[float | None, float | None]]:
    """A room that fell silent, or started late, lacks readings while at least half of the others had some."""
    if not (log.timed and log.rooms[1:]):
        return {}
    clock, (start, end) = LOCAL.dt.epoch("s"), scope.asked
    spans = log.frame.lazy().group_by("room").agg(first=clock.min(), last=clock.max())
    rooms, firsts, lasts = spans.collect(engine="streaming")
    since, until = median_low(firsts), median_high(lasts)
    return {
        room: (
            since if start is None and first > since + DAY else start,
            until if end is None and last < until - DAY else end,
        )
        for room, first, last in zip(rooms, firsts, lasts, strict=True)
        if first < until and since < last
    }


def _batches(log: Log) -> Iterator[tuple[list[str], Log]]:
    """Some rooms at a time, so that no second copy of a large log is made."""
    rooms = log.rooms
    names, indices = log.frame.select("room").with_row_index().group_by("room").agg("index")
    rows = dict(zip(names, indices, strict=True))
    passed = dict(zip(rooms, accumulate(len(rows[room]) for room in rooms), strict=True))
    for _, batch in groupby(rooms, lambda room: passed[room] // _ROWS):
        measured = {room: log.measured.get(room, frozenset()) for room in batch}
        frame = log.frame[pl.concat(rows.pop(room) for room in measured).sort()]
        yield [*measured], replace(log, frame=frame, measured=measured)


def _votes(timeline: Timeline) -> Iterator[Vote]:
    if VOTE not in timeline.frame:
        return
    cast = timeline.frame.with_row_index().filter(timeline.frame[VOTE].is_not_null())
    for row in cast.iter_rows(named=True):
        air, level = row.get("temperature_c"), row.get("pmv_level")
        moment = Moment(
            {} if air is None else {"temperature_c": air},
            levels={"pmv": level} if level else {},
            warmth=-1 if row.get("pmv_low") else 1,
        )
        yield Vote(
            "",
            timeline.instants[row["index"]],
            row.get(VOTER) or f"\0{row['index']}",
            row[VOTE],
            None,
            moment,
        )

"""Reads logs: from files, by way of their headers, times and units, to one table of readings."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from edge_agent.core.quantities import OUTDOORS, QUANTITIES
from edge_agent.core.settings import user_path
from edge_agent.errors import InputError, unknown
from edge_agent.history.log import Log
from edge_agent.history.reading import columns, files, frames, guesses, outdoors, probes, rooms, sparse
from edge_agent.history.reading.combining import Named, combine, in_order, measured_in, plain, room_meant
from edge_agent.history.reading.dates import Hints
from edge_agent.history.reading.instants import with_instants
from edge_agent.history.reading.notes import Notes, NothingToRead
from edge_agent.history.reading.options import ORDERS, SIDES, Options, key, keys
from edge_agent.history.reading.questions import Answer, Question, Questions, column
from edge_agent.history.reading.table import MAX_SERIES, Table
from edge_agent.history.reading.times import CLOCK, OFFSET
from edge_agent.history.reading.vocabulary import GRADED_ALONE

Progress = Callable[[float], object]


def read_log(paths: Any, options: Options | None = None, progress: Progress = lambda share: None) -> Log:
    """Read a file, a pandas or polars DataFrame, or a list of them.

    Where they name no rooms, each file or sheet is a room of its own.
    """
    if not isinstance(options := Options() if options is None else options, Options):
        raise InputError(f"options must be an Options, not {options!r:.80}.")
    if not callable(progress):
        raise InputError(f"progress must be a function, not {progress!r:.80}.")
    sources, weather = _sources(paths), [] if options.outdoor is None else _sources(options.outdoor)
    reader = _Reader(options, alone=len(sources) + len(weather) == 1)
    logs = reader.read(sources, progress)
    fahrenheit = any(log.fahrenheit for _, log in logs)
    outside = reader.read(weather, lambda share: None, fahrenheit, outside=True)
    sides = reader.sides(logs, outside)
    reader.finish()
    return combine(logs, outside, sides, options, reader.ours and not outside)


def _sources(given: Any) -> list[Any]:
    """Paths and DataFrames."""
    found = list(given) if isinstance(given, list | tuple | Iterator) else [given]
    if not found:
        raise InputError("There is no log to read. Give a file, a DataFrame or a list of them.")
    for each in found:
        if not (frames.is_frame(each) or (isinstance(each, str | os.PathLike) and "\0" not in str(each))):
            raise InputError(f"Cannot read {each!r:.80} as a log. Give a file's path or a DataFrame.")
    return [each if frames.is_frame(each) else user_path(os.fsdecode(each)) for each in found]


@dataclass
class _Reader:
    """Reads every file before it asks, so that all questions come at once."""

    options: Options
    alone: bool
    headers: dict[str, set[str]] = field(default_factory=dict)
    """By file, the names by which `--column` can address its columns."""
    questions: dict[str, list[Question]] = field(default_factory=dict)
    date_orders: dict[str, set[str]] = field(default_factory=dict)
    """By file, if it has settled its dates."""
    ours: bool = True
    """Whether Roomgrade wrote every log."""

    def read(
        self, sources: list[Any], progress: Progress, fahrenheit: bool = False, outside: bool = False
    ) -> list[tuple[str, Log]]:
        """Each table's log, with the name that it has among the others."""
        wanted, read = {*map(plain, self.options.rooms)}, []
        stems = Counter(each.stem for each in sources if isinstance(each, Path))
        for done, source in enumerate(sources):
            file = name = "Outdoor " * outside + "DataFrame" + f" {done + 1}" * bool(sources[1:])
            if isinstance(source, Path):
                file, name = str(source), source.stem if stems[source.stem] == 1 else str(source)
            advanced = partial(lambda done, share: progress((done + share) / len(sources)), done)
            # Among several, `garden.csv` is the outdoors, unless it is asked for as a room.
            garden = bool(sources[1:]) and outdoors.is_outdoors(name) and plain(name) not in wanted
            reading = partial(self._file, source, file, advanced, fahrenheit, outside or garden)
            read.append((source, file, name, reading, reading()))
        logs = []
        for source, file, name, reading, sheets in read:
            if (order := self._order_of_others(file)) and (frames.is_frame(source) or source.is_file()):
                sheets = reading(order)
            logs += [(sheet if len(sheets) > 1 else name, log) for sheet, log in sheets.items()]
        return logs

    def _order_of_others(self, file: str) -> str | None:
        """For a file that leaves it open: the dates' order in the other exports of its kind."""
        if not any(each.answers[0].option == "--date-order" for each in self.questions[file]):
            return None
        alike = (its for other, its in self.date_orders.items() if self.headers[other] == self.headers[file])
        orders = {*ORDERS}.intersection(*alike)
        return orders.pop() if len(orders) == 1 else None

    def _file(
        self,
        source: Any,
        file: str,
        advanced: Progress,
        fahrenheit: bool,
        outside: bool,
        order: str | None = None,
    ) -> dict[str, Log]:
        try:
            return self._sheets(source, Hints(file, self.alone, order), advanced, fahrenheit, outside)
        except InputError as error:
            raise InputError(f"{file}: {error}") from None

    def _sheets(
        self, source: Any, hints: Hints, advanced: Progress, fahrenheit: bool, outside: bool
    ) -> dict[str, Log]:
        options = self.options.of_file(file := hints.file)
        logs, passed, asked = {}, {}, {}
        for sheet, texts in files.tables(source, advanced) if isinstance(source, Path) else [("", None)]:
            notes = Notes()
            table = Table(options, notes, outside)
            try:
                for block in frames.blocks(source) if texts is None else files.blocks(texts, options, notes):
                    table.add(block)
                self.headers.setdefault(file, set()).update(*map(keys, table.headers))
                logs[sheet] = _understand(table, hints, options, notes, fahrenheit)
                self.ours &= table.ours
            except NothingToRead as refusal:  # A workbook may have a cover sheet.
                passed[sheet] = refusal
            asked[sheet] = notes.questions
            self.date_orders |= {file: notes.date_orders} if notes.date_orders else {}
        kept = {sheet: log for sheet, log in logs.items() if log.timed} or logs
        questions = self.questions[file] = [question for sheet in kept or asked for question in asked[sheet]]
        if not kept:
            if any(each.answers[0].value != "ignore" and each.answers[0].header for each in questions):
                return {}
            raise next(iter(passed.values()), InputError("The workbook has no sheet. Export it again."))
        reasons = dict.fromkeys(passed, "no readings") | {
            sheet: "no times" for sheet in logs if sheet not in kept
        }
        [*kept.values()][-1].notes.extend(
            f"Left out the sheet {sheet!r}: {why}." for sheet, why in reasons.items()
        )
        return kept

    def sides(self, logs: Named, outside: Named) -> dict[str, bool]:
        """By room, whether it is outdoors, for those of which `--column` or their temperature tells."""
        rooms = [room or name for name, log in logs for room in log.measured]
        found, doubted = ({}, []) if self.ours else probes.outside(logs, outside)
        sides = dict.fromkeys(found, True)
        for asked, side in self.options.specs.items():
            if side in SIDES:
                sides[room_meant(asked[1:], rooms, "--column")] = side == "outdoors"
        for room, question in doubted:
            if room not in sides and plain(room) not in map(plain, self.options.rooms):
                self.questions.setdefault(f"The room {room!r}", []).append(question)
        return sides

    def finish(self) -> None:
        known = {name for names in self.headers.values() for name in names}
        scoped = {key(f"{file}:{name}") for file, names in self.headers.items() for name in names}
        headers = {header for header, spec in self.options.specs.items() if spec not in SIDES}
        for asked in headers - known - scoped:
            raise InputError("--column: " + unknown("header", asked, sorted(known)[:100]))
        if any(self.questions.values()):
            raise Questions(dict(self._scoped()))

    def _scoped(self) -> Iterator[tuple[Question, list[str]]]:
        """An answer about a header is for one file alone, where another file's column needs another."""
        asked: defaultdict[Question, list[str]] = defaultdict(list)
        alike: defaultdict[tuple[Answer, Answer], set[str]] = defaultdict(set)
        for file, questions in self.questions.items():
            for question in dict.fromkeys(questions):
                asked[question].append(file)
                alike[question.answers[0], question.offered[0]].add(file)
        for question, where in asked.items():
            header, agreed = question.header, alike[question.answers[0], question.offered[0]]
            if header and any(key(header) in self.headers[file] for file in self.headers.keys() - agreed):
                for file in where:
                    answers = (each.of_file(file) for each in question.answers)
                    yield Question(question.text, tuple(answers)), [file]
            else:
                yield question, where


def _understand(table: Table, hints: Hints, options: Options, notes: Notes, fahrenheit: bool) -> Log:
    parts = table.take()
    notes.require_most(sum(map(len, parts)))
    known = {table.meaning(each.header).quantity for each in table.columns}
    known |= {table.meaning(header).unreadable for header in table.headers if options.spec(header)} - {None}
    if not table.ours and (known or not table.long):
        guesses.ask(table, known, notes)
    if not (table.columns or notes.questions):
        raise _no_readings(table, notes)
    parts = rooms.name_rows(parts, table.room_headers, notes)
    if timed := bool(table.time_headers):
        parts = [*with_instants(parts, table, hints, options, notes)]
    elif table.long:
        raise InputError("A table with one value a row needs a date and a time in each. Export it with them.")
    else:
        notes.say("Found no times: every row is graded as daytime, with nobody known to be there.")
        parts = [each.with_columns(time=pl.col(CLOCK), offset=pl.col(OFFSET).fill_null(0)) for each in parts]

    ours = table.ours
    choice = columns.choose(parts, table, options, notes, fahrenheit)
    if not (readings := choice.readings):
        raise _no_readings(table, notes)
    places = {room for part in parts for room in part["room"].unique()}
    if len(places) * (1 if table.long else len(readings)) > MAX_SERIES:
        raise InputError(f"The file has over {MAX_SERIES:,} rooms, the limit. Export fewer.")
    frame = in_order(columns.convert(parts, readings, ours, options, notes))
    frame.replace_column(frame.get_column_index("time"), frame["time"].cast(pl.Datetime("us")))
    wanted = OUTDOORS.values() if table.outside else ()
    if not any(frame[name].is_finite().any() for name in (*GRADED_ALONE, *wanted) if name in frame):
        raise _no_readings(table, notes)
    samples = outdoors.merged(outdoors.of_columns(frame))
    measured = {
        room: its | choice.lacking(room) | table.missing[room]
        for room, its in measured_in(frame).items()
        if its
    }
    if timed and measured and (table.long or (not ours and sparse.is_sparse(frame))):
        on_change = "last_changed" in table.headers or "entity_id" in table.headers
        frame, note = sparse.join(frame, 0 if ours else options.carry_minutes, on_change)
        notes.say(note)
    frame = pl.DataFrame([_without_nan(frame.drop_in_place(name)) for name in frame.columns])
    scaled = any(each.conversion.scale == 5 / 9 for its in readings.values() for each in its)
    return Log(frame, notes.sentences(), frozenset(measured if scaled else ()), measured, samples)


def _without_nan(cells: pl.Series) -> pl.Series:
    return cells.fill_nan(None) if cells.name in QUANTITIES and cells.is_nan().any() else cells


def _no_readings(table: Table, notes: Notes) -> NothingToRead:
    cause, fix = "There are no rows of data.", "Export the log again."
    if table.headers:
        cause = "Found no reading to grade."
        fix = f"Name any that is one: {column(next(iter(table.unknown), 'HEADER'), 'QUANTITY:UNIT')}."
        if not "".join(table.unknown).isascii():
            fix += " If the letters look wrong, save the file as UTF-8."
        if {*OUTDOORS.values()} & {table.meaning(each.header).quantity for each in table.columns}:
            fix += " For a log of the air outside, use --outdoor beside a room's log."
    return NothingToRead(" ".join([cause, *notes.omissions(), fix]))

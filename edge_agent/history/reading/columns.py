"""Chooses the columns to read, and puts each room's readings in their own units."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from edge_agent.comfort import Array
from edge_agent.context.screen import fault_codes
from edge_agent.core.quantities import DOMAINS, OUTDOORS, QUANTITIES
from edge_agent.history.log import VOTE, VOTER
from edge_agent.history.reading import doubts, rivals, rooms, units
from edge_agent.history.reading import vocabulary as v
from edge_agent.history.reading.headers import last_word
from edge_agent.history.reading.notes import LINE, Notes
from edge_agent.history.reading.options import Options, keys
from edge_agent.history.reading.questions import ignore, ungraded
from edge_agent.history.reading.table import ESTIMATED, Column, Table, label
from edge_agent.history.reading.units import Interpretation

_OUR_LEVELS = {f"{domain}_level" for domain in DOMAINS}
_PAIR = {"temperature_c", "humidity_pct"}
_ENOUGH = 100
"""Questions, past which the columns that they are about are not converted."""
_UNPLUGGED = 100
"""Rows in which a logger's external probe is exactly 0."""


class Choice(NamedTuple):
    readings: dict[str, list[Interpretation]]
    """By the room that their headers name."""
    unreadable: set[tuple[str, str]]
    """Each quantity that the file has in a form that cannot be graded, and its room or else ""."""

    def lacking(self, room: str) -> set[str]:
        return {name for name, its in self.unreadable if its in _endings(room)}


def _endings(room: str) -> set[str]:
    """The labels that may stand for a room, since a column of rooms puts its name before a header's."""
    words = room.lower().split()
    return {" ".join(words[at:]) for at in range(len(words) + 1)}


def choose(
    frames: list[pl.DataFrame], table: Table, options: Options, notes: Notes, fahrenheit: bool
) -> Choice:
    """`fahrenheit` is the scale of an outdoor temperature that states none."""
    values = {each.name: each for frame in frames for each in frame}
    meanings = {column: table.meaning(column.header) for column in table.columns}
    bare = {each.quantity: values[column.name] for column, each in meanings.items() if not column.unit}
    settle = units.Settler(units.maker_of(table.headers), notes, units.are_indexes(bare), fahrenheit)
    ours, unreadable, found = table.ours, table.unreadable | {(name, "") for name in table.undisclosed}, []
    for header, each in {} if ours else table.empty.items():
        notes.leave_out(header, "empty, like a sensor that is missing")
        unreadable.add((str(each.quantity), each.label))
    for column in sorted(meanings, key=lambda each: meanings[each].quantity in OUTDOORS.values()):
        if not (quantity := meanings[column].quantity):
            continue
        if reason := _unfit(column, quantity, values[column.name], options, ours):
            notes.leave_out(column.header, reason)
            failed = values[column.name].is_nan().any() or (
                quantity == "co_ppm" and values[column.name].count()
            )
            unreadable |= {(quantity, meanings[column].label)} if failed else set()
        elif reading := settle(column, meanings[column], values[column.name]):
            found.append(reading)
        else:
            unreadable.add((quantity, meanings[column].label))
    doubtful = [column for column, each in meanings.items() if each.perhaps]
    doubts.ask_about(doubtful, found, values, table, notes)

    sort = rooms.Sorter(lambda each: each.convert(values[each.column.name]), table.long, notes)
    _tell(readings := sort(found), notes)
    _leave_something(found, table, notes)
    if unknown := {each.header for each in notes.questions if each.offered[0].unknown}:
        sort([each for each in found if each.header not in unknown])  # Leaving them out may raise questions.
    read = {each.quantity for each in found}
    read |= {name for name, index in v.INDEXES.items() if index in read}
    named = {word for room in readings for word in _endings(room)}
    graded = {
        (name, room.lower() if table.long or (len(readings) > 1 and room.lower() in named) else "")
        for name, room in unreadable
        if (QUANTITIES[name].problems or name == "temperature_c") and not ours and (room or name not in read)
    }
    # The file will be refused, and only a temperature can still raise a question.
    if spared := {each.header for each in [*notes.questions][_ENOUGH:]}:
        readings = {
            room: [each for each in its if each.header not in spared or each.quantity == "temperature_c"]
            for room, its in readings.items()
        }
    return Choice({room: its for room, its in readings.items() if its}, graded)


def _leave_something(found: list[Interpretation], table: Table, notes: Notes) -> None:
    """See that the offered answers leave a grade.

    Heat has none while a sensor of its pair is missing. An estimate, or light in the dark, may have none.
    """
    asked = {each.header for each in notes.questions}
    sure = {each.quantity for each in found if each.header not in asked and not each.meaning.estimate}
    empty = [header for header, each in table.empty.items() if each.quantity in _PAIR - sure]
    open_ = {each.offered[0].value for each in notes.questions}
    blocked = empty or any(ungraded("", name).value in open_ for name in _PAIR - sure)
    if not (
        sure if table.outside else (sure - _PAIR - {"illuminance_lx"} if blocked else sure) & v.GRADED_ALONE
    ):
        notes.insist()
        for header in empty if found and not table.ours else ():
            notes.ask(
                f"{header!r} is empty. While that sensor is missing, nothing is graded.", ignore(header)
            )


def _unfit(column: Column, quantity: str, values: pl.Series, options: Options, ours: bool) -> str | None:
    if not np.isfinite(values.to_numpy()).any():
        return "no numbers"
    if options.spec(column.header):
        return None
    if ours and not _OUR_LEVELS.isdisjoint(map(last_word, keys(column.header))):
        return "derived from other readings"
    socket = quantity == "outdoor_c" and re.search("(?i)ext", column.header)
    if socket and values.count() >= _UNPLUGGED and (values == 0).all():
        return "always 0, like a socket with no probe"
    is_light = quantity == "illuminance_lx"
    if (is_light or (quantity == "co_ppm" and (values == 1).any())) and not column.unit:
        return "only 0 and 1, like a switch" if values.is_in([0.0, 1.0, math.nan]).all() else None
    return None


def _tell(readings: dict[str, list[Interpretation]], notes: Notes) -> None:
    places: defaultdict[str, list[str]] = defaultdict(list)
    joined = []
    for room, its in readings.items():
        probes: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for each in its:
            places[str(each)].append("" if each.quantity in OUTDOORS.values() else room)
            probes[each.quantity][repr(each.header)] = None
        joined += [(name, headers) for name, headers in probes.items() if len(headers) > 1]
    for reading, (room, *more) in places.items():
        notes.say(f"Read {reading}{', for every room' if more else f', for the room {room!r}' * bool(room)}.")
    for name, headers in joined:
        how = "highest" if rivals.takes_highest(name) else "mean"
        notes.say(f"Took the {how} of {', '.join(headers)} as {name}.")


def convert(
    frames: list[pl.DataFrame],
    readings: dict[str, list[Interpretation]],
    ours: bool,
    options: Options,
    notes: Notes,
) -> Iterator[pl.DataFrame]:
    """A part of the log for each frame and room. Each column is taken out of `frames` as it is done."""
    users: defaultdict[str, list[tuple[str, Interpretation]]] = defaultdict(list)
    for room, its in readings.items():
        for each in its:
            users[each.column.name].append((room, each))
    while frames:
        frame = frames.pop(0)
        read = {name: users[name][0][1] for name in frame.columns if name in users}
        values = {name: each.convert(frame.drop_in_place(name)) for name, each in read.items()}
        _screen(values, read, frame, notes, ours)
        by_room: defaultdict[str, defaultdict[str, list[pl.Series]]] = defaultdict(lambda: defaultdict(list))
        for name, cells in values.items():
            for room, each in users[name]:
                by_room[room][each.quantity].append(cells)
        one = frame["room"][0] if frame["room"].n_unique() == 1 else None
        kept = {name: frame[label(name)].cast(pl.String) for name in options.keep if label(name) in frame}
        kept |= {name: frame[f"\0{name}"] for name in (VOTE, VOTER) if f"\0{name}" in frame}
        for room, probes in by_room.items():
            estimated = rooms.repeated(_estimates(readings[room]), len(frame))
            if ours and ESTIMATED in frame:
                estimated = frame[ESTIMATED].fill_null("")
            names = frame["room"]
            if room and one is not None:
                names = rooms.repeated(f"{one} {room}".strip(), len(frame))
            elif room:
                longer = {name: f"{name} {room}".strip() for name in names.unique()}
                names = names.replace_strict(longer, return_dtype=pl.Categorical)
            about = {"room": names, "time": frame["time"], "offset": frame["offset"], "estimated": estimated}
            yield pl.DataFrame(
                about | kept | {name: rivals.combine(name, its) for name, its in probes.items()}
            )


def _estimates(readings: list[Interpretation]) -> str:
    """A head count beside a motion detector is not one."""
    counted = {"occupied" for each in readings if each.quantity == "occupied" and not each.meaning.estimate}
    return " ".join(sorted({each.quantity for each in readings if each.conversion.estimated} - counted))


def _screen(
    values: dict[str, pl.Series],
    read: dict[str, Interpretation],
    frame: pl.DataFrame,
    notes: Notes,
    ours: bool,
) -> None:
    """Put NaN in each cell that holds no measurement. Our own records have been screened already."""
    # A column at a time, to save memory. But a temperature is judged with the humidity beside it.
    sensors: defaultdict[object, dict[str, str]] = defaultdict(dict)
    for name, each in read.items():
        pair = (each.meaning.label, each.meaning.chip, each.quantity in OUTDOORS.values())
        paired = each.conversion.quantity.unit in ("°C", "%") and each.quantity not in sensors[pair]
        sensors[pair if paired else name][each.quantity] = name
    room = frame["room"].to_physical()
    rows: list[Array | slice] = [slice(None)]
    if room.min() != room.max():
        order = room.to_numpy().argsort(kind="stable")
        rows = [*np.split(order, np.flatnonzero(np.diff(room.to_numpy()[order])) + 1)]
    for names in sensors.values():
        arrays = {quantity: values[name].to_numpy() for quantity, name in names.items()}
        doubted: defaultdict[str, list[Array]] = defaultdict(lambda: [np.zeros(0, np.int64)])
        for its in [] if ours else rows:
            for quantity, mask in fault_codes({name: each[its] for name, each in arrays.items()}).items():
                doubted[quantity].append(np.flatnonzero(mask) if isinstance(its, slice) else its[mask])
        for quantity, name in names.items():
            known, cells = QUANTITIES[quantity], arrays.pop(quantity)  # A copy, so it is let go soon.
            low, high = known.readable
            beyond = np.flatnonzero((cells < np.float32(low)) | (cells > min(high, 1e31)))
            unread = values[name].is_nan().arg_true().to_numpy() if np.isnan(cells).any() else beyond[:0]
            del cells
            codes = np.setdiff1d(np.concatenate(doubted[quantity]), beyond)
            for places, reason in (
                (unread, "not a number"),
                (codes, "a sensor's fault code, so check the sensor"),
                (beyond, "not a possible value"),
            ):
                if len(places):
                    notes.count(repr(read[name].header), reason, frame[LINE].gather(places))
                    values[name] = values[name].scatter(places, math.nan)
            if (low, high) != (known.low, known.high):
                values[name] = values[name].clip(known.low, min(known.high, 1e31))

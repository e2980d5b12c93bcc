"""Makes one log of several: names their rooms, keeps those asked for, and gives them the outdoors."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import polars as pl

from edge_agent.core.quantities import QUANTITIES
from edge_agent.errors import InputError, unknown
from edge_agent.history.log import Log
from edge_agent.history.reading import outdoors, sparse
from edge_agent.history.reading.notes import some
from edge_agent.history.reading.options import Options

Named = list[tuple[str, Log]]


def combine(logs: Named, outside: Named, sides: dict[str, bool], options: Options, ours: bool) -> Log:
    """`logs` is emptied, to free its memory. In rows that are `ours` the outdoors is carried already.

    `sides` tells whether a room is outdoors, where its name does not.
    """
    everything = [*logs, *outside]
    if len({log.timed for _, log in everything}) > 1 or not all(log.timed for _, log in outside):
        untimed = next(name for name, log in everything if not log.timed)
        raise InputError(f"{untimed} has no times, so it cannot be matched with others. Grade it by itself.")
    notes = _notes(everything)
    samples = [log.outdoors for _, log in (*outside, *logs) if log.outdoors is not None]
    del everything
    logs[:] = [(name, log) for name, log in logs if log.measured]
    if not logs:
        raise InputError("These logs are all of the outdoors. Give a room's log too.")
    several = len(logs) > 1
    given = _given_name(logs, options)
    notes += [f"Took the logs to be of one room, {given!r}."] * bool(given and several)
    rooms_apart = sum(len(log.measured) for _, log in logs)
    fahrenheit: set[str] = set()
    measured: defaultdict[str, frozenset[str]] = defaultdict(frozenset)

    def named() -> Iterator[pl.DataFrame]:
        while logs:
            name, log = logs.pop(0)
            name = given if given and log.rooms == [""] else name if several else ""
            fahrenheit.update(room or name for room in log.fahrenheit)
            for room, its in log.measured.items():
                measured[room or name] |= its
            yield log.frame.with_columns(pl.col("room").replace("", name)) if name else log.frame

    frame = in_order(named())
    if len(measured) < rooms_apart and frame["time"].count() and sparse.is_sparse(frame):
        frame, note = sparse.join(frame.with_columns(estimated=_all_estimates(frame)), options.carry_minutes)
        notes.append(note)

    known = Log(frame).rooms
    kept = {room_meant(asked, known, "--room") for asked in options.rooms}
    gardens = [room for room in known if sides.get(room, outdoors.is_outdoors(room)) and room not in kept]
    if gardens and len(gardens) < len(known):
        samples += outdoors.of_rooms(frame.filter(pl.col("room").is_in(gardens)))
        notes += [f"Took {room!r} to be the outdoors, and not a room." for room in gardens]
        kept = kept or {*known} - {*gardens}
    if kept and {*known} - kept:
        frame = frame.filter(pl.col("room").is_in(kept))
        frame = frame.drop(name for name in QUANTITIES if name in frame and not frame[name].count())
    if (weather := outdoors.merged(samples)) is not None and not ours:
        frame = outdoors.given_to(frame, weather)
        if outside and not any(frame[name].count() for name in outdoors.NAMES if name in frame):
            notes.append("The outdoor log is of another period than the rooms'. Check its dates.")
    rooms = kept or {*known}
    return Log(frame, notes, frozenset(fahrenheit & rooms), {room: measured[room] for room in rooms}, weather)


def _notes(logs: Named) -> list[str]:
    """What holds for several logs is said once, and what holds for all names none."""
    names: defaultdict[str, list[str]] = defaultdict(list)
    for name, log in logs:
        for note in log.notes:
            names[note].append(name)
    return [
        note if len(its) == len(logs) else f"{some(its, len(its))}: {note}" for note, its in names.items()
    ]


def measured_in(frame: pl.DataFrame) -> dict[str, frozenset[str]]:
    """By room, the quantities for which it has any cell, even one that was skipped."""
    names = [name for name in QUANTITIES if name in frame and not name.startswith("outdoor_")]
    rooms = frame["room"]
    found: dict[str, set[str]] = {room: set() for part in rooms.get_chunks() for room in part.unique()}
    for name in names:
        several = len(found) > 1 and frame[name].has_nulls()
        for room in rooms.filter(frame[name].is_not_null()).unique() if several else found:
            found[room] |= {name} if frame[name].count() else set()
    return {room: frozenset(its) for room, its in found.items()}


def plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name.casefold()).strip()


def room_meant(asked: str, known: list[str], option: str) -> str:
    """`Classroom 1` is `Classroom_1`, and `classroom-1`."""
    alike = [asked] if asked in known else [room for room in known if plain(room) == plain(asked)]
    if len(alike) != 1:
        raise InputError(f"{option}: " + unknown("room", asked, alike or known[:1000]))
    return alike[0]


def _given_name(logs: Named, options: Options) -> str:
    """A single name chooses among the rooms if it can. Else it joins the logs that could be of one room."""
    names = [room or name * (len(logs) > 1) for name, log in logs for room in log.measured]
    if len(options.rooms) != 1 or plain(options.rooms[0]) in map(plain, names):
        return ""
    nameless = [(name, log) for name, log in logs if log.timed and [*log.measured] == [""]]
    spans = [(name, log.measured[""], log.frame["time"][0], log.frame["time"][-1]) for name, log in nameless]
    logs_by_name = dict(nameless)
    for (one, ours, start, end), (other, theirs, *span) in combinations(spans, 2):
        start, end = max(start, span[0]), min(end, span[1])
        if start <= end and ours == theirs and _differ(logs_by_name[one], logs_by_name[other], start, end):
            raise InputError(
                f"--room: {unknown('room', options.rooms[0], names[:1000])} It cannot be a new name for "
                f"them all: {one} and {other} give different readings of the same things at the same time."
            )
    return options.rooms[0]


def _differ(one: Log, other: Log, start: object, end: object) -> bool:
    """Two exports of one monitor may overlap, and then hold the same rows."""
    names = [name for name in one.quantities if name in other.quantities]
    during = pl.col("time").is_between(pl.lit(start), pl.lit(end))
    ours, theirs = (log.frame.filter(during).select("time", *names) for log in (one, other))
    return len(ours.join(theirs, on=ours.columns, how="semi", nulls_equal=True)) < 0.9 * len(ours)


def _all_estimates(frame: pl.DataFrame) -> pl.Expr:
    """A joined row may hold the estimates of any of its room's monitors."""
    by_room = frame.group_by("room").agg(pl.col("estimated").unique()).rows()
    joined = {room: " ".join(sorted({*" ".join(each).split()})) for room, each in by_room}
    return pl.col("room").replace_strict(joined, return_dtype=pl.Categorical)


def in_order(parts: Iterator[pl.DataFrame]) -> pl.DataFrame:
    """Oldest first, a column at a time: sorting the whole frame would double its memory."""
    frame = pl.concat(parts, how="diagonal", rechunk=False)
    if frame["time"].is_sorted():
        return frame
    order = pl.Series(frame["time"].to_physical().to_numpy().argsort(kind="stable"), dtype=pl.UInt32)
    return pl.DataFrame([frame.drop_in_place(name).gather(order) for name in frame.columns])

"""Takes a log through the `context` stage, and adds what only the whole log can tell."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from edge_agent.comfort import Array
from edge_agent.comfort.grader import Grader
from edge_agent.comfort.learning import LESSON, THERMAL
from edge_agent.context.calendar import Calendar
from edge_agent.context.hold import CONSTANT
from edge_agent.context.memory import Memory
from edge_agent.context.outdoors import MEAN, MEAN_STALE, RunningMean
from edge_agent.context.presence import EMPTY_BELOW, WATCHED, Presence
from edge_agent.context.screen import frozen
from edge_agent.context.stage import Rows, in_context
from edge_agent.core.context import BITS, CONTEXT, missing_bits, missing_names
from edge_agent.core.quantities import QUANTITIES
from edge_agent.history.log import LOCAL, VOTE, VOTER, Log
from edge_agent.votes.logs import lesson_columns

_NOISIEST = 40
"""ppm, of a CO2 sensor."""
_ROWS = 50_000
_LOGGED = CONSTANT | {"air_speed_ms"}
"""Those for which a blank cell means a missing sensor."""
_SECONDS = pl.col("time").dt.epoch("us") / 1e6
_DAY = LOCAL.dt.epoch("d").alias("day")


class Slice(NamedTuple):
    """Some rows of a log, from the row `start` on, in context."""

    start: int
    part: pl.DataFrame
    local: Array
    columns: dict[str, Array]
    estimated: Array
    closed: Array
    presence: Presence | None


def prepared(log: Log, grader: Grader) -> pl.DataFrame:
    """The log's rows with `missing_bits` and, where it can tell, the outdoor mean and what votes taught."""
    if log.timed and len(log) and "missing_bits" not in log.frame:
        log = replace(log, frame=_thawed(log.frame))
    frame = log.frame
    if log.timed and "outdoor_c" in frame and MEAN not in frame:
        frame = frame.with_columns(_running_mean(frame, frame if log.outdoors is None else log.outdoors))
    if log.timed and VOTE in frame and set(LESSON).isdisjoint(frame.columns):
        frame = frame.with_columns(_lessons(frame, grader))
    if "missing_bits" in frame:
        return frame.with_columns(pl.col("missing_bits").fill_null(0).cast(pl.Int64))
    return frame.with_columns(_missing(log))


def _thawed(frame: pl.DataFrame) -> pl.DataFrame:
    """Without the readings of a sensor that is stuck."""
    whole = frame.lazy().select(_SECONDS.cast(pl.UInt32)).collect(engine="streaming")  # Half the memory.
    rooms, seconds = frame["room"].to_physical(), whole.to_series().to_numpy()
    del whole
    groups: list[Any] = [np.s_[:]]
    if rooms.min() != rooms.max():
        groups = [
            each.to_numpy()
            for each in frame.select("room").with_row_index().group_by("room").agg("index")["index"]
        ]
    for name in (name for name in _LOGGED if name in frame and QUANTITIES[name].must_move):
        values, stuck = frame[name].to_numpy(), np.zeros(len(frame), bool)
        for rows in groups:
            stuck[rows] = frozen(name, values[rows], seconds[rows])
        if stuck.any():
            frame = frame.with_columns(pl.when(pl.Series(~stuck)).then(name).alias(name))
    return frame


def _missing(log: Log) -> pl.Series:
    """A blank cell is a missing sensor, in a room that has a column for it."""
    frame, whole = log.frame, {each.name for each in log.frame if not each.has_nulls()}
    blank = [name for name in _LOGGED if name in frame and name not in whole]
    measured = {room: _LOGGED & log.expected(room) for room in log.measured}
    unread = {name for names in measured.values() for name in names if name not in frame}
    if not (blank or unread):
        return pl.repeat(0, len(frame), dtype=pl.Int64, eager=True).alias("missing_bits")
    given = frame.lazy().group_by("room").agg(pl.col(blank).is_not_null().any()).collect(engine="streaming")
    expected = {
        room: missing_bits(measured.get(room, compress(blank, flags))) for room, *flags in given.rows()
    }
    nulls = (pl.col(name).is_null().cast(pl.Int64) * BITS[name] for name in blank)
    bits = pl.sum_horizontal(pl.lit(missing_bits(unread), pl.Int64), *nulls)
    bits &= pl.col("room").replace_strict(expected, return_dtype=pl.Int64)
    return frame.lazy().select(missing_bits=bits).collect(engine="streaming").to_series()


def _running_mean(frame: pl.DataFrame, outdoors: pl.DataFrame) -> pl.Series:
    samples = outdoors.select(_SECONDS, _DAY, "outdoor_c").drop_nulls()
    if samples.is_empty():
        return pl.Series(MEAN, [None], pl.Float32).new_from_index(0, len(frame))
    times, days, degrees = (column.to_numpy() for column in samples)
    means = RunningMean().follow(times, np.maximum.accumulate(days), degrees.astype(np.float64))
    now = frame.select(_SECONDS).to_series().to_numpy()
    last = np.searchsorted(times, now, "right") - 1
    known = (last >= 0) & (now - times[last] <= MEAN_STALE)
    return pl.Series(MEAN, np.where(known, means[last], np.nan), pl.Float32, nan_to_null=True)


def _lessons(frame: pl.DataFrame, grader: Grader) -> list[pl.Series]:
    """What each row's room had learnt from the votes before it: its own, and the other rooms'."""
    thermal = exact(frame.select(pl.selectors.by_name(THERMAL, require_all=False)))
    given = {each.name: each.to_numpy() for each in thermal}
    rooms = pl.col("room").to_physical().rank("dense") - 1
    seconds, local, numbers = (frame.select(each).to_series().to_numpy() for each in (_SECONDS, LOCAL, rooms))
    voters = frame[VOTER].to_list() if VOTER in frame else None
    found = lesson_columns(grader, given, seconds, frame[VOTE].to_numpy(), voters, local, numbers)
    return [pl.Series(name, column, nan_to_null=True) for name, column in found.items()]


def _numbers(part: pl.DataFrame) -> pl.DataFrame:
    return part.select(name for name in (*QUANTITIES, *CONTEXT) if name in part and name != "missing_bits")


def exact(part: pl.DataFrame) -> pl.DataFrame:
    """By way of text, so that 23.18 comes back as 23.18 and not as 23.180000305."""
    return _numbers(part).with_columns(pl.col(pl.Float32).cast(pl.String)).cast(pl.Float64)


def slices(
    frame: pl.DataFrame, grader: Grader, calendar: Calendar | None, exactly: bool = False
) -> Iterator[Slice]:
    """Of a frame that is `prepared`. Rows without times have no past."""
    memory, timed = Memory(), not frame["time"].has_nulls()
    for done, part in enumerate(frame.iter_slices(_ROWS)):
        columns = {each.name: each.to_numpy() for each in (exact(part) if exactly else _numbers(part))}
        local, missing = part.select(LOCAL).to_series().to_numpy(), part["missing_bits"].to_numpy()
        bits = {text: missing_bits(BITS.keys() & text.split()) for text in part["estimated"].unique()}
        estimated = part["estimated"].replace_strict(bits, return_dtype=pl.Int64).to_numpy()
        nothing = np.zeros(len(part), np.int64)
        if not timed:
            people = columns.get("occupied", np.full(len(part), np.nan))
            columns |= {"missing_bits": missing, "in_use": grader.in_use(people, local)}
            yield Slice(done * _ROWS, part, local, columns, estimated, nothing != 0, None)
            continue
        rooms = part["room"].unique().to_list()
        slots, order, back = nothing + memory.slots(rooms)[0], np.s_[:], np.s_[:]
        if len(rooms) > 1:
            by_name = dict(zip(rooms, memory.slots(rooms).tolist(), strict=True))
            slots = part["room"].replace_strict(by_name, return_dtype=pl.Int32).to_numpy()
            order, back = _by_room(slots)
        now = part.select(_SECONDS).to_series().to_numpy()
        sorted_columns = {name: column[order] for name, column in columns.items()}
        rows = Rows(
            slots[order], now[order], local[order], sorted_columns, missing[order], estimated[order], nothing
        )
        found = in_context(memory, rows, grader, calendar)
        if "unchanged_bits" in found.columns:
            part = _without(part, found.columns["unchanged_bits"][back])
        yield Slice(
            done * _ROWS,
            part,
            local,
            {name: column[back] for name, column in found.columns.items()},
            found.estimated[back],
            nothing != 0 if found.closed is None else found.closed[back],
            Presence(*(each[back] for each in found.presence)),
        )


def _without(part: pl.DataFrame, bits: Array) -> pl.DataFrame:
    """With those readings missing."""
    names = (name for name in missing_names(int(np.bitwise_or.reduce(bits))) if name in part)
    blanked = (pl.when(pl.Series(bits & BITS[name] == 0)).then(name).alias(name) for name in names)
    return part.with_columns(*blanked, pl.col("missing_bits") | pl.Series(bits))


def _by_room(slots: Array) -> tuple[Any, Any]:
    """The order that puts each room's rows together, and the one that undoes it."""
    order = np.argsort(slots, kind="stable")
    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    return order, back


def vacant(frame: pl.DataFrame, grader: Grader, calendar: Calendar | None) -> Array:
    """The timetabled rows of each day on which CO2 shows nobody, in rooms where it can tell."""
    found = np.zeros(len(frame), bool)
    if calendar or "co2_ppm" not in frame or frame["time"].has_nulls():
        return found
    needed = ("room", "time", "offset", "estimated", "missing_bits", "co2_ppm", "occupied", "temperature_c")
    days, parts = [], []
    for each in slices(frame.select(name for name in needed if name in frame), grader, None):
        assert each.presence
        rows = each.part.select("room", "co2_ppm", _SECONDS, _DAY).with_columns(**each.presence._asdict())
        seen = (pl.col("in_use") & ~pl.col("timetabled")).alias("seen")
        days.append(rows.group_by("room", "day").agg(pl.col("sign", "stirring").any(), seen.any()))
        due = rows.with_row_index("row", each.start).filter("timetabled")
        parts.append(due.select("row", "room", "day", "co2_ppm", "time", "deserted", "set_back"))
    co2, watched = pl.col("co2_ppm"), pl.col("time").filter("deserted")
    # A noisy sensor stirs by itself. Its day is as empty if CO2 varied little more than from row to row.
    noise = (co2.diff() ** 2).mean() / 2
    timetabled = (
        pl.concat(parts)
        .group_by("room", "day")
        .agg(
            "row",
            only_noise=(co2.var() < 2 * noise) & (noise < _NOISIEST**2) & (co2.mean() < EMPTY_BELOW),
            watched=watched.max() - watched.min() >= WATCHED,
            set_back=pl.col("set_back").mean() > 0.5,
        )
    )
    whole = pl.concat(days).group_by("room", "day").agg(pl.all().any())
    signless = ~pl.col("sign") | (pl.col("only_noise") & ~pl.col("seen"))
    ever_stirred = (pl.col("stirring") & ~pl.col("only_noise").fill_null(False)).any().over("room")
    empty = whole.join(timetabled, ["room", "day"]).filter(
        signless, "watched", pl.col("set_back") | ever_stirred
    )
    found[empty["row"].explode().drop_nulls().to_numpy()] = True
    return found

"""From observations to records: puts them in context, grades them in batches, and says where and when."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, tzinfo
from functools import cache, lru_cache, partial
from itertools import chain
from math import nan
from typing import NamedTuple

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.advice import EXPLAINED, advise
from edge_agent.context.memory import Memory
from edge_agent.context.outdoors import note_stale
from edge_agent.context.stage import Rows, assessed
from edge_agent.core.context import BITS, missing_bits
from edge_agent.core.quantities import QUANTITIES
from edge_agent.core.reading import Reading
from edge_agent.core.record import SCHEMA, Assessment, Record, row_of, timestamp
from edge_agent.records.live import Room

Lesson = Callable[[str, float], Mapping[str, float]]
"""The columns that a room's votes have taught, for its id and its temperature."""


class Observation(NamedTuple):
    """One room's reading, at its time."""

    room: Room
    reading: Reading
    time: float
    """Seconds since the epoch."""
    local: datetime
    elapsed: float
    """Seconds on a clock that never steps."""
    repeat: bool = False
    """Whether the room may already have a record at this time."""


class Surroundings(NamedTuple):
    """What a batch is graded in."""

    memory: Memory
    offset: float = 0.0
    """From `Observation.elapsed` to the memory's clock."""
    outdoors: Mapping[str, float] | None = None
    lesson: Lesson | None = None


def rounded(values: dict[str, float]) -> dict[str, float]:
    """Measurements are graded as they are published, so that a record can be graded again to the same."""
    return {name: round(value, QUANTITIES[name].decimals) + 0.0 for name, value in values.items()}


def build_records(
    observations: Sequence[Observation],
    node: str,
    first_seq: int,
    trusted: bool,
    around: Surroundings | None = None,
) -> list[Record]:
    """Rooms that share a `Grader` and a calendar are graded in one batch. `trusted` is said of the clock."""
    around = around or Surroundings(Memory())
    slots = around.memory.slots(each.room.id for each in observations)
    groups: defaultdict[object, list[int]] = defaultdict(list)
    for index in np.argsort(slots, kind="stable").tolist():
        room = observations[index].room
        groups[room.grader, room.calendar].append(index)
    stamp, records = cache(timestamp), dict[int, Record]()
    for indices in groups.values():
        group = [observations[index] for index in indices]
        for index, each, assessment in zip(
            indices, group, _graded(group, slots[indices], around), strict=True
        ):
            if assessment["partial"]:
                _explain(assessment, each)
            # The head comes first in the JSON. mypy cannot tell that an assessment has no further keys.
            record = records[index] = {
                "schema": SCHEMA,
                "room": each.room.id,
                "seq": first_seq + index,
                "time": stamp(each.time),
                **assessment,  # type: ignore[typeddict-item]
                "in_use": bool(assessment["context"]["in_use"]),
                "time_trusted": trusted,
                "node": node,
            }
            if each.reading.ages:
                record["ages"] = {name: round(age, 1) for name, age in each.reading.ages.items()}
            if each.room.tags:
                record["tags"] = each.room.tags
    return [records[index] for index in range(len(observations))]


def _graded(group: list[Observation], slots: Array, around: Surroundings) -> list[Assessment]:
    readings, room = [each.reading for each in group], group[0].room
    local = np.array([_wall(each.local, each.local.tzinfo) for each in group]).view("datetime64[s]")
    rows = Rows(
        slots,
        np.array([each.elapsed for each in group]) + around.offset,
        local,
        _columns([each.values for each in readings], around.outdoors or {}),
        np.array([_missing(each) if each.partial else 0 for each in readings]),
        np.array([missing_bits(each.estimated) if each.estimated else 0 for each in readings]),
        np.array([each.room.expected for each in group]),
    )
    taught = around.lesson and partial(_lessons, around.lesson, [each.room.id for each in group])
    return assessed(around.memory, rows, room.grader, room.calendar, taught)


@lru_cache(64)
def _wall(local: datetime, _: tzinfo | None) -> int:
    """Seconds on the wall clock. The zone is for the cache, to which one instant is the same everywhere."""
    return int(local.replace(tzinfo=UTC).timestamp())


def _columns(rows: Sequence[Mapping[str, float]], shared: Mapping[str, float]) -> dict[str, Array]:
    """`shared` holds for each row that has no value of its own."""
    names = [*dict.fromkeys(chain(*rows, shared))]
    blanks = [(name, shared.get(name, nan)) for name in names]
    table = np.array([[row.get(name, blank) for row in rows] for name, blank in blanks], np.float64)
    return dict(zip(names, table, strict=True))


def _missing(reading: Reading) -> int:
    return missing_bits(names := reading.missing.keys() & BITS, unheard=not names)


def _lessons(lesson: Lesson, rooms: list[str], columns: Mapping[str, Array]) -> dict[str, Array]:
    if "temperature_c" not in columns:
        return {}
    return _columns([*map(lesson, rooms, columns["temperature_c"].tolist())], {})


def _explain(assessment: Assessment, observation: Observation) -> None:
    """Say why each quantity is missing. One that no sensor speaks for was last heard before a restart."""
    reading = observation.reading
    reasons = {name: why if why in EXPLAINED else "silent" for name, why in assessment["missing"].items()}
    assessment["missing"] = reasons | reading.missing
    if any(why in EXPLAINED for why in reading.missing.values()):
        assessment["advice"] = advise(assessment, observation.room.grader.profile.at(observation.local))
    assessment["advice"] = " ".join([assessment["advice"], *dict.fromkeys(reading.fixes.values())])


def retimed(old: Record, room: Room, time: float) -> Record:
    """A record at its true time. Night and working hours move with it, so it is graded again."""
    row, local = row_of(old), datetime.fromtimestamp(time, room.zone)
    if "in_use" in row and "occupied" not in row:
        was = datetime.fromisoformat(old["time"]).astimezone(room.zone)
        row["in_use"] = _expects_people(room, local) or (row["in_use"] and not _expects_people(room, was))
    assessment = room.grader.grade(row, local, old["estimated"]).to_dict()
    note_stale(assessment)
    if old["partial"]:
        _explain(assessment, Observation(room, Reading({}, [], old["missing"], {}, True), time, local, 0))
    record = old.copy()
    record.update(assessment)  # type: ignore[typeddict-item]
    record["time"], record["time_trusted"] = timestamp(time), True
    record["in_use"] = bool(row.get("in_use", old.get("in_use")))
    record["steady_grade"] = record["grade"] and (old.get("steady_grade") or record["grade"])
    return record


def _expects_people(room: Room, local: datetime) -> bool:
    wall = np.array([local.replace(tzinfo=None)], "datetime64[s]")
    return bool(room.grader.in_hours(wall)[0]) and not (room.calendar and room.calendar.closed(wall)[0])

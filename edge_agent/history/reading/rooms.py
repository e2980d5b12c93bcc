"""Decides which columns belong to which room, and what to do with two that measure the same thing."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

import polars as pl

from edge_agent.core.quantities import OUTDOORS, QUANTITIES
from edge_agent.history.reading import rivals
from edge_agent.history.reading import vocabulary as v
from edge_agent.history.reading.headers import PLAIN, PREFERRED, Meaning
from edge_agent.history.reading.notes import Notes
from edge_agent.history.reading.questions import column, ignore
from edge_agent.history.reading.table import label
from edge_agent.history.reading.units import Interpretation

Readings = list[Interpretation]

_NONE = pl.Series([])


def name_rows(frames: list[pl.DataFrame], headers: dict[str, str | None], notes: Notes) -> list[pl.DataFrame]:
    """Add `room`, from the columns that are called so or else from the first that has several values."""
    counts = {
        header: len(
            {name for each in frames for name in each.get_column(label(header), default=_NONE).unique()}
            - {None}
        )
        for header in headers
    }
    varied = [header for header in headers if counts[header] > 1]
    called = [header for header in headers if headers[header] == "room" and counts[header]]
    chosen = [header for header in varied if header in called] or varied[:1] or called[-1:]
    for header in headers:
        if header in chosen:
            notes.say(f"Read {header!r} as the room.")
        elif counts[header]:
            notes.leave_out(header, "not needed")
    named, labels = [], {*map(label, headers)}
    for frame in frames:
        room = repeated("", len(frame))
        if parts := [pl.col(label(header)) for header in chosen if label(header) in frame]:
            joined = pl.concat_str(parts, separator=" ", ignore_nulls=True) if parts[1:] else parts[0]
            room = frame.select(joined.cast(pl.Categorical).fill_null("")).to_series()
        named.append(pl.DataFrame([*(each for each in frame if each.name not in labels), room.alias("room")]))
    return named


def repeated(text: str, rows: int) -> pl.Series:
    """With no query, which would cost more than a short series' rows do."""
    return _category(text).new_from_index(0, rows)


@lru_cache(maxsize=100)
def _category(text: str) -> pl.Series:
    return pl.Series([text], dtype=pl.Categorical)


@dataclass
class Sorter:
    """Sorts a table's readings into rooms. A single room has the name ""."""

    values: Callable[[Interpretation], pl.Series]
    """In the quantity's own unit."""
    long: bool
    notes: Notes

    def __call__(self, readings: Readings) -> dict[str, Readings]:
        """A reading may be in several rooms, and a room may have several probes of a quantity."""
        outside = [each for each in readings if each.quantity in OUTDOORS.values()]
        inside = [each for each in readings if each.quantity not in OUTDOORS.values()]
        self._lacking = {*OUTDOORS.values()} - {each.quantity for each in outside} if outside else set()
        rooms = {room: self._best(its) for room, its in self._rooms(inside).items()}
        # The rows of a long table's outdoor series are in no room, so they need only be read once.
        for room in [*rooms][: 1 if self.long else None]:
            rooms[room] += outside
        return rooms

    def _rooms(self, readings: Readings) -> dict[str, Readings]:
        by_label = _group(readings, lambda each: each.label.lower())
        by_place = _group(readings, lambda each: each.place)
        places = len(by_place.keys() - {""}) > 1
        asked = any(each.meaning.place.startswith("@") for each in readings)
        if places and not asked and all(map(_one_of_each, by_place.values())):
            rooms = {_shared_label(group) or place: group for place, group in by_place.items()}
        elif places or asked or (not _one_of_each(readings) and self._are_rooms(by_label)):
            rooms = {_shared_label(group): group for group in by_label.values()}
        else:
            return {"": readings}
        return rooms if self.long or len(rooms) == 1 else _share(rooms)

    def _are_rooms(self, by_label: dict[str, Readings]) -> bool:
        """Whether labels that have a quantity in common are graded apart, which hides nothing."""
        if self.long:
            return True
        labelled = [group for name, group in by_label.items() if name]
        sets = sum(len(_quantities(group)) > 1 for group in by_label.values()) > 1
        everyone = [each for group in by_label.values() for each in group]
        contested = [its for its in _group(everyone, _quantity).values() if not _one_of_each(its)]
        if any(each.meaning.place for its in contested for each in its):
            return True
        if _one_monitor(everyone, map(self._in_one_case, contested)):
            return False
        if all(_is_probe(each) for its in contested for each in its if each.meaning.label):
            # A probe of a kind of its own shows that the probes make up one room between them.
            mixed = any(map(_is_chip, by_label)) or any(_alone(name, by_label) for name in by_label if name)
            uneven = ("illuminance_lx", "sound_dba") if mixed else ()
            if (mixed or not sets) and all(
                its[0].quantity in uneven or self._agree(_of_best_rank(its)) for its in contested
            ):
                return False
        if "" in by_label and any(each in by_label[""] for its in contested for each in its):
            return sets and any(len(_quantities(group)) > 1 for group in labelled) and _even(contested)
        return True

    def _agree(self, readings: Readings) -> bool:
        first = self.values(readings[0])
        return all(rivals.agree(each.quantity, first, self.values(each)) for each in readings[1:])

    def _in_one_case(self, readings: Readings) -> bool:
        return rivals.in_one_case(readings[0].quantity, [*map(self.values, readings)])

    def _best(self, readings: Readings) -> Readings:
        kept = []
        for group in _group(readings, _quantity).values():
            if group[1:]:
                group = self._without_running_means(group)
            best, *others = sorted(group, key=_rank)
            kept.append(best)
            for other in others:
                if self._joins(best, other):
                    kept.append(other)
        return kept

    def _without_running_means(self, group: Readings) -> Readings:
        if self.long or len(group) > 2:
            return group
        for level, mean in (group, group[::-1]):
            if rivals.is_running_mean(level.quantity, self.values(mean), self.values(level)):
                self.notes.leave_out(mean.header, f"a running mean of {level.header!r}")
                return [level]
        return group

    def _joins(self, best: Interpretation, other: Interpretation) -> bool:
        """Whether `other` is read as well. If not, it is accounted for."""
        ours, theirs = self.values(best), self.values(other)
        same = best.meaning.label.lower() == other.meaning.label.lower()
        together = self.long or (ours.is_not_null() & theirs.is_not_null()).any()
        if best.header == other.header or (same and not together) or best.quantity == "occupied":
            return True
        outranked = other.meaning.rank > best.meaning.rank
        if (same and (outranked or best.column.unit != other.column.unit)) or (
            outranked and (other.meaning.rank > PLAIN or not other.meaning.label)
        ):
            self.notes.leave_out(other.header, f"{best.header!r} is used")
            return False
        chips = best.meaning.chip != other.meaning.chip if same else _is_chip(other.meaning.label)
        twins = same and not self.long and "b" in (best.meaning.chip, other.meaning.chip)
        if twins or (chips and self._in_one_case([best, other])):
            if self.long:  # Its series have no row in common.
                self.notes.leave_out(other.header, f"{best.header!r} is used")
            return not self.long
        probes = not same and all(_is_probe(each) for each in (best, other)) and best.meaning.label
        if not self.long and (probes or rivals.agree(best.quantity, ours, theirs)):
            return True
        if other.meaning.label and not rivals.could_be_a_room(other.quantity, theirs):
            self.notes.leave_out(other.header, f"{best.header!r} is used")
            return False
        header, room = other.header, ("" if same else other.meaning.label) or other.header.replace("=", " ")
        answers = [column(header, f"{other.spec}@{room}", f"is of another room, {room!r}")]
        if OUTDOORS.get(other.quantity) in self._lacking:
            spec = f"{OUTDOORS[other.quantity]}:{other.spec.partition(':')[2]}"
            answers.append(column(header, spec, "is of the outdoors"))
        self.notes.ask(
            f"Both {best.header!r} and {header!r} could be the room's {best.quantity}, and they differ.",
            *answers,
            ignore(header),
            ignore(best.header),
        )
        return False


def _share(rooms: dict[str, Readings]) -> dict[str, Readings]:
    """A column with no label, or a lone probe's, counts in every room, if no room has one of its own."""
    owners = _group([each for its in rooms.values() for each in its], _quantity)
    common = [
        name
        for name, its in rooms.items()
        if not name or all(map(_is_probe, its))
        if all(each.quantity == "occupied" or _one_of_each(owners[each.quantity]) for each in its)
    ]
    shared = [each for name in common for each in rooms[name]]
    others = {name: its for name, its in rooms.items() if name not in common}
    if not others:
        return rooms
    return {
        name: its + [each for each in shared if each.quantity not in _quantities(its)]
        for name, its in others.items()
    }


def _rank(reading: Interpretation) -> tuple[float, bool, bool, bool]:
    """A CO2 sensor warms its own thermometer."""
    meaning = reading.meaning
    return meaning.rank, bool(meaning.label), not reading.column.unit, meaning.chip.startswith("scd")


def _of_best_rank(readings: Readings) -> Readings:
    return [each for each in readings if each.meaning.rank <= PLAIN] or readings


def _even(contested: list[Readings]) -> bool:
    """Beside `Indoor temperature`, a plain `Temperature` is not another room's."""
    return not any(
        each.meaning.rank == PREFERRED and not each.meaning.label for its in contested for each in its
    )


def _is_chip(name: str) -> bool:
    return bool(re.fullmatch(v.MODEL, name) or re.fullmatch(v.CHIP, name.lower()))


def _is_probe(reading: Interpretation) -> bool:
    """`P1`, `Temp 2` and `SCD41` may be probes. `Room 2` and `WingB` are not."""
    name = reading.meaning.label.lower()
    return _is_chip(name) or (bool(re.fullmatch(v.PROBE, name)) and not re.search(v.ROOM, reading.header))


def _one_monitor(readings: Readings, close: Iterable[bool]) -> bool:
    """Chips that each measure other pollutants share a case, however their own warmth parts them.

    A mere thermometer beside them must be `close` to theirs.
    """
    chips = _group(
        [each for each in readings if each.quantity != "occupied"], lambda each: each.label.lower()
    )
    air = [[name for name in _quantities(its) if QUANTITIES[name].domain == "air"] for its in chips.values()]
    return (
        all(map(_is_chip, chips))
        and (all(air) or all(close))
        and len(set().union(*air)) == sum(map(len, air)) > 0
    )


def _alone(name: str, by_label: dict[str, Readings]) -> bool:
    others = {each.quantity for other, its in by_label.items() if other != name for each in its}
    return others.isdisjoint(_quantities(by_label[name]))


def _quantity(meaning: Meaning) -> str:
    return str(meaning.quantity)


def _quantities(readings: Readings) -> set[str]:
    return {each.quantity for each in readings}


def _shared_label(readings: Readings) -> str:
    labels = {each.meaning.label.lower(): each.meaning.label for each in readings}
    return labels.popitem()[1] if len(labels) == 1 else ""


def _group(readings: Readings, by: Callable[[Meaning], str]) -> dict[str, Readings]:
    groups: defaultdict[str, Readings] = defaultdict(list)
    for each in readings:
        groups[by(each.meaning)].append(each)
    return dict(groups)


def _one_of_each(readings: Readings) -> bool:
    """Whether no quantity comes under two labels, as "Guest bedroom CO2" and "Main bedroom CO2" do."""
    return len({(each.quantity, each.meaning.label.lower()) for each in readings}) == len(
        _quantities(readings)
    )

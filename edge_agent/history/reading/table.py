"""Gathers a file's blocks of text as times, labels and numbers, which take a fraction of the memory."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from edge_agent.core.quantities import OUTDOORS, QUANTITIES
from edge_agent.errors import InputError
from edge_agent.history.log import VOTE, VOTER
from edge_agent.history.reading import cells, layout, times, zones
from edge_agent.history.reading.delimited import MAX_COLUMNS, check_filled
from edge_agent.history.reading.headers import Meaning, fits, last_word, meaning, role, unit_named
from edge_agent.history.reading.layout import Layout
from edge_agent.history.reading.notes import LINE, Notes
from edge_agent.history.reading.options import Options, key, keys
from edge_agent.history.reading.questions import UNKNOWN
from edge_agent.history.reading.times import CLOCK, OFFSET
from edge_agent.history.reading.vocabulary import A_LEVEL, COMMON, NOT_A, RARE

MAX_SERIES = 20_000
ZONE, ESTIMATED = "\0zone", "\0estimated"

_LABELS = {"zone": ZONE, "estimated": ESTIMATED, VOTER: f"\0{VOTER}"}
_ONLY_OURS = {"belief", "thermal_level", "air_level"}


class Column(NamedTuple):
    """The cells under one header, or of one series, that are in one unit."""

    header: str
    unit: str | None

    @property
    def name(self) -> str:
        return f"{self.header}\0{self.unit}"


def label(header: str) -> str:
    """The name under which a column of text is kept."""
    return f"\0label {key(header)}"


class Table:
    def __init__(self, options: Options, notes: Notes, outside: bool = False) -> None:
        """`outside` is for a log of the outdoors, whatever its columns are called."""
        self._options, self._notes, self.outside = options, notes, outside
        self._layouts: dict[tuple[str, ...], Layout] = {}
        self._parts: defaultdict[str | None, list[pl.DataFrame]] = defaultdict(list)
        self._mark, self._apart = options.decimal, False
        self.columns: dict[Column, None] = {}
        self.headers: dict[str, None] = {}
        """And the names of a long table's series."""
        self._filled: set[str] = set()
        self._meanings: dict[str, Meaning] = {}
        self.unreadable: set[tuple[str, str]] = set()
        """Each quantity, with its label, that is given in a form that cannot be graded."""
        self.unknown: dict[str, pl.Series] = {}
        """Some cells of each column or series whose name says nothing."""
        self.missing: defaultdict[str, set[str]] = defaultdict(set)
        """By room, the quantities that our own records call missing."""
        self.abbreviations: set[str] = set()
        """Of time zones, in the times."""

    def meaning(self, header: str) -> Meaning:
        found = self._meanings.get(header) or self._options.meaning(header)
        if not self.outside or found.quantity in OUTDOORS.values():
            return found
        if found.quantity in OUTDOORS and not re.search("(?i)indoor|inside", header):
            return Meaning(OUTDOORS[found.quantity], found.unit, rank=found.rank)
        return found if found == Meaning() else Meaning(reason="not needed of the outdoors")

    @property
    def long(self) -> bool:
        """Whether its series have rows of their own."""
        return self._apart or any(each.value for each in self._layouts.values())

    @property
    def ours(self) -> bool:
        """Whether Roomgrade wrote these records. They are complete, and their `light_level` is a grade."""
        written = self.headers.keys() >= {"estimated", "timezone"}
        return written or any(
            last_word(name) in _ONLY_OURS for header in self.headers for name in keys(header)
        )

    @property
    def time_headers(self) -> list[str]:
        return [*dict.fromkeys(name for each in self._layouts.values() for name in each.having("when"))]

    @property
    def room_headers(self) -> dict[str, str | None]:
        """With their roles."""
        return {name: each.roles[name] for each in self._layouts.values() for name in each.rooms}

    @property
    def empty(self) -> dict[str, Meaning]:
        """The columns that name a reading, and have no cell."""
        names = (name for each in self._layouts.values() if not each.value for name in each.having(None))
        return {
            name: self.meaning(name)
            for name in names
            if name not in self._filled and self.meaning(name).quantity
        }

    @property
    def undisclosed(self) -> set[str]:
        """The quantities that a column which is `unknown`, as asked, may hold."""
        if UNKNOWN not in map(self._options.spec, self.headers):
            return set()
        given = {self.meaning(each.header).quantity for each in self.columns}
        return COMMON - given or RARE - given

    def take(self) -> list[pl.DataFrame]:
        """One frame for a wide table, and one for each series of a long one. The table lets go of them."""
        wide = self._parts.get(None, [])  # Where the header changes, each row gets every column.
        check_filled(sum(map(len, wide)), len(self.columns), 5 * sum(len(each) * each.width for each in wide))
        return [pl.concat(self._parts.pop(name), how="diagonal", rechunk=False) for name in [*self._parts]]

    def add(self, block: pl.DataFrame) -> None:
        # Polars would take a header such as ^a$ or * for a pattern.
        block = block.rename(lambda name: re.sub(r"^(?=\*$|\^)", " ", name))
        parts = layout.side_by_side(block, self._options)
        self._apart |= bool(parts[1:])
        for part in parts:
            self._add(part, part.columns[1] if parts[1:] else None)

    def _add(self, block: pl.DataFrame, series: str | None) -> None:
        if (block := block.filter(pl.any_horizontal(False, pl.exclude(LINE).is_not_null()))).is_empty():
            return
        headers = tuple(block.drop(LINE).columns)
        if headers not in self._layouts:
            if len(set(headers).union(*self._layouts)) > MAX_COLUMNS:
                raise InputError(f"The headers name over {MAX_COLUMNS:,} columns, the limit. Split the file.")
            self._layouts[headers] = layout.find(block.drop(LINE), self._options, self._notes)
            self._meanings |= self._layouts[headers].meanings
            self.headers |= dict.fromkeys(headers)
        found = self._layouts[headers]
        labels = {label(name): name for name in (*found.rooms, *found.having("keep"))}
        labels |= {_LABELS[role]: name for role in _LABELS for name in found.having(role)}
        block = self._with_times(block, found).with_columns(
            pl.col(header).str.strip_chars().cast(pl.Categorical).alias(name)
            for name, header in labels.items()
        )
        for name in found.having(VOTE)[:1]:
            votes = cells.votes(block[name])
            self._notes.say(f"Read {name!r} as votes on how warm it feels.")
            self._notes.count(repr(name), "not a vote from -3 to 3", block[LINE].filter(votes.is_nan()))
            block = block.with_columns(votes.fill_nan(None).alias(f"\0{VOTE}"))
        if found.value is None:
            self._add_wide(block, found, series)
        else:
            self._add_long(block, found, found.value)

    def _with_times(self, block: pl.DataFrame, found: Layout) -> pl.DataFrame:
        if found.time is None:
            return block.with_columns(
                pl.lit(None, pl.Int64).alias(CLOCK), pl.lit(None, pl.Int16).alias(OFFSET)
            )
        texts = block.select(found.time.text).to_series()
        some = (*texts.gather_every(len(texts) // 20 + 1), texts[-1])
        self.abbreviations |= {zones.abbreviation_in(text or "") for text in some} - {""}
        block = block.hstack(times.parse(texts))
        if not block[CLOCK].has_nulls():
            return block
        unread = block.filter(pl.col(CLOCK).is_null()).select(LINE, *found.roles)
        for line, *row in unread.head(100).rows():
            given = [cell for cell in row if cell]
            if "time" in map(role, given) and any(meaning(cell).quantity for cell in given):
                raise InputError(f"Another table starts in line {line}. Save it as a file of its own.")
        filled = pl.any_horizontal(pl.exclude(LINE).str.strip_chars() != "")
        comment = pl.nth(1).str.starts_with("#").fill_null(False)
        self._notes.count("rows", "no readable time", unread.filter(filled, ~comment)[LINE])
        return block.drop_nulls(CLOCK)

    def _add_wide(self, block: pl.DataFrame, found: Layout, series: str | None) -> None:
        for name in found.having("time", "ignore", UNKNOWN):
            self._notes.leave_out(name, "as asked" if self._options.spec(name) else "not needed")
        filled = [name for name in found.having(None, "value") if not cells.is_blank(block[name])]
        self._filled.update(filled)
        if "missing" in filled and "room" in block and self.ours:
            filled.remove("missing")
            for room, names in block.select("room", "missing").drop_nulls("missing").unique().rows():
                self.missing[room or ""] |= QUANTITIES.keys() & names.split()
        self._mark = self._mark or (cells.decimal_mark([block[name] for name in filled]) if filled else None)
        self._mark = self._mark or cells.mark_by_size(
            {self.meaning(name).quantity: block[name] for name in filled}
        )
        wanted = {}
        for header in filled:
            if self._wanted(header, block[header]):
                wanted[header] = block[header], self._units(header, block, found, found.units.get(header))
        self._keep(series, block, [each for values in self._read(wanted) for each in values])

    def _add_long(self, block: pl.DataFrame, found: Layout, value: str) -> None:
        naming = [name for name, role in found.roles.items() if role in ("series", "device")]
        name = pl.concat_str(pl.col(*naming).str.strip_chars(), separator=" | ", ignore_nulls=True)
        self._mark = self._mark or cells.decimal_mark([block[value]])
        wanted, parts, units = {}, {}, next(iter(found.having("unit")), None)
        for (series,), rows in block.group_by(name.alias("\0series"), maintain_order=True):
            self.headers[series] = None
            if len(self.headers) > MAX_SERIES:
                raise InputError(f"The file has over {MAX_SERIES:,} series, the limit. Export fewer.")
            unit = rows[units].drop_nulls().first() if units and self.meaning(series) == Meaning() else None
            if unit:  # It may say what the series is.
                self._meanings[series] = meaning(f"{series} ({unit!s})")
            if series and self._wanted(series, None if unit else rows[value]):
                wanted[series], parts[series] = (rows[value], self._units(series, rows, found, units)), rows
        for series, values in zip(wanted, self._read(wanted), strict=True):
            self._keep(series, parts[series], values)

    def _keep(self, series: str | None, block: pl.DataFrame, values: list[pl.Series]) -> None:
        if values or series is None:
            ours = [block[name] for name in block.columns if name.startswith("\0")]
            self._parts[series].append(pl.DataFrame([*ours, *values]).rechunk())

    def _units(self, header: str, rows: pl.DataFrame, found: Layout, column: str | None) -> pl.Series | None:
        """Of each row. A sound meter's weighting is part of the unit, unless the header says `LAeq`."""
        weightings = found.having("weighting") if self.meaning(header).quantity == "sound_dba" else []
        if not weightings or re.search(A_LEVEL, header):
            return rows[column] if column else None
        other = pl.any_horizontal(pl.col(weightings).forward_fill().str.contains(NOT_A))
        units = (
            pl.when(other).then(pl.lit("dBC or dBZ")).otherwise(pl.col(column) if column else pl.lit("dBA"))
        )
        return rows.select(units).to_series()

    def _wanted(self, header: str, texts: pl.Series | None) -> bool:
        found = self.meaning(header)
        if found.quantity or found.perhaps:
            return True
        self._notes.leave_out(header, found.reason)
        self.unreadable |= {(found.unreadable, found.label)} if found.unreadable else set()
        if found == Meaning() and header not in self.unknown and texts is not None and texts.count():
            self.unknown[header] = texts.drop_nulls().gather_every(texts.count() // 1000 + 1)
        return False

    def _read(self, texts: dict[str, tuple[pl.Series, pl.Series | None]]) -> Iterator[list[pl.Series]]:
        """`_values` for each header's cells and units. Those of plain numbers are cast together."""
        kinds: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)
        for header, (_, units) in texts.items():
            if units is None:
                found = self.meaning(header)
                kinds[str(found.quantity or found.perhaps), found.unit].append(header)
        plain: dict[str, tuple[Column, pl.Series | None]] = {}
        for (quantity, unit), headers in kinds.items():
            cast = cells.plain([texts[header][0] for header in headers], quantity, unit, self._mark)
            plain |= {
                header: (Column(header, unit), each) for header, each in zip(headers, cast, strict=True)
            }
        for header in texts:
            column, values = plain.get(header, (None, None))
            if column is None or values is None:
                yield self._values(header, *texts[header])
            else:
                self.columns[column] = None
                yield [values.alias(column.name)]

    def _values(self, header: str, texts: pl.Series, units: pl.Series | None) -> list[pl.Series]:
        """A column of numbers for each unit that the cells are in."""
        found = self.meaning(header)
        quantity = QUANTITIES[str(found.quantity or found.perhaps)]
        texts, units = cells.split_units(texts, quantity.name) or (texts, units)
        by_unit = {found.unit: texts}
        if units is not None and units.count() and quantity.unit and not self._options.spec(header):
            named = {
                text: unit_named(text) or meaning(f"({text})").unit or text
                for text in units.drop_nulls().unique().head(50)
            }
            units = units.replace_strict(named, default=None).forward_fill().backward_fill()
            by_unit = {
                unit: pl.select(pl.when(units == unit).then(texts)).to_series()
                for unit in units.unique(maintain_order=True)
            }
        columns = []
        for unit, part in by_unit.items():
            if unit and unit != found.unit and not fits(unit, quantity.name):
                self.unreadable.add((quantity.name, found.label))
                self._notes.leave_out(header, f"{unit[:20]} is not a unit of {quantity.label}")
            else:
                self.columns[column := Column(header, unit)] = None
                numbers = cells.numbers(part.alias(header), quantity.name, unit, self._mark, self._notes)
                columns.append(numbers.alias(column.name))
        return columns

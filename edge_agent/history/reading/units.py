"""Settles the unit of each column, and converts it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from edge_agent.core.quantities import OUTDOORS, QUANTITIES, TVOC_FACTOR, Conversion, conversion, plain_unit
from edge_agent.history.reading import light
from edge_agent.history.reading import vocabulary as v
from edge_agent.history.reading.headers import ASKED, EXACT, Meaning, meaning, words
from edge_agent.history.reading.notes import Notes
from edge_agent.history.reading.options import MIXED
from edge_agent.history.reading.questions import Answer, ignore, ungraded
from edge_agent.history.reading.questions import column as as_column
from edge_agent.history.reading.table import Column

_INDOORS = {outside: inside for inside, outside in OUTDOORS.items()}
_RATED = ("temperature_c", "humidity_pct", "illuminance_lx", "air_speed_ms")
_TYPED = str.maketrans({"°": "", "µ": "u", "³": "3"})


class Interpretation(NamedTuple):
    """How one column is read."""

    column: Column
    meaning: Meaning
    conversion: Conversion
    unit: str | None
    remark: str

    @property
    def header(self) -> str:
        return self.column.header

    @property
    def quantity(self) -> str:
        return self.conversion.quantity.name

    @property
    def spec(self) -> str:
        return _spec(self.quantity, None if self.unit == "fraction" else self.unit)

    def __str__(self) -> str:
        return f"{self.header!r} as {self.quantity}{self.remark}"

    def convert(self, cells: pl.Series) -> pl.Series:
        """In the quantity's own unit."""
        _, scale, offset, _ = self.conversion
        if (scale, offset) == (1, 0):
            return cells
        # Rounded, so that 0.08 mg/m³ is exactly on the limit of 80 µg/m³.
        converted = (pl.first().cast(pl.Float64) * scale + offset).round(3).clip(-1e30, 1e30).cast(pl.Float32)
        if self.unit == MIXED:
            converted = pl.when(pl.first() > 50).then(converted).otherwise(pl.first())
        query = cells.to_frame().lazy().select(converted)  # Streaming saves memory, but is slow to start.
        return query.collect(engine="streaming" if len(cells) > 10_000 else "in-memory").to_series()


def _spec(quantity: str, unit: str | None) -> str:
    """As a user would type it: `temperature:F`."""
    if not (unit and QUANTITIES[quantity].unit):
        return quantity
    return f"{quantity.rpartition('_')[0] or quantity}:{unit.translate(_TYPED)}"


def maker_of(headers: Collection[str]) -> v.Maker | None:
    first_words = {word.lower() for header in headers for word in words(header[:300])[:1]}
    return next((maker for maker in v.MAKERS if maker.headers <= first_words), None)


@dataclass
class Settler:
    """Settles one table's columns. Those of the room come first, since the outdoors takes their scale."""

    maker: v.Maker | None
    notes: Notes
    indexes: bool
    """Whether VOC and NOx are the two indexes of a Sensirion sensor."""
    fahrenheit: float = 0
    """By how many the temperatures in °F outnumber the others."""

    def __call__(self, column: Column, found: Meaning, values: pl.Series) -> Interpretation | None:
        """None if its values are no readings in any unit."""
        name, unit, remarks = str(found.quantity), column.unit, []
        own, inside = QUANTITIES[name].unit, _INDOORS.get(name, name)
        doubted = found.rank > EXACT and inside in v.USUAL
        bare_light = name == "illuminance_lx" and unit is None and found.rank > EXACT and not self.maker
        sample = _sample(values) if doubted or bare_light else pl.Series(dtype=pl.Float32)
        median = _median(sample)
        # Zeros are the same in any of the usual units.
        usual = [each for each, span in v.USUAL.get(inside, {}).items() if _within(median, span)]
        problem, offers = "", _possible_units(inside, median)
        may_be_an_index = name in v.INDEXES and sample.is_between(0, 500).all()
        if may_be_an_index and unit is None and doubted and re.search(v.INDEXING_CHIP, column.header):
            name = v.INDEXES[name]
            remarks.append("which is all that this chip gives")
        elif may_be_an_index and unit is None and doubted and self.indexes:
            name = v.INDEXES[name]
            remarks.append("going by its values")
        elif unit is None and name in _RATED and _is_scale(sample):
            problem, offers = (
                "has no unit, and only a few small whole numbers, like a survey's answers",
                [own],
            )
        elif bare_light and (sign := light.sign_of_counts(column.header, sample)):
            problem, offers = f"has no unit, and may be a raw count and not lux: {sign}", ["lx"]
        elif name == "outdoor_c" and unit is None and doubted:
            hot = (sample.quantile(0.95) or 0) > 50
            unit = "K" if median > 200 else "°F" if self.fahrenheit > 0 or hot else "°C"
            remarks.append(f"in {unit}, going by its values and the room's")
        elif own == "°C" and name == inside and _is_mixed(sample):
            problem, offers = "seems to be partly in °C and partly in °F", [MIXED]
        elif unit is None and self.maker and name in self.maker.units:
            unit = self.maker.units[name]
            remarks.append(f"in {unit}, as {self.maker.name} exports it")
        elif median and usual[:1] == ["fraction"]:  # A spreadsheet stores 45 % as 0.45.
            unit = "fraction"
            remarks.append("from a fraction of 1")
        elif unit is None and doubted and usual:
            unit = usual[0]
            remarks.append(f"in {unit}, going by its values")
        elif unit is None and doubted:
            problem = f"has no unit, and values such as {median:.4g} do not tell it"
        elif doubted and own in ("°C", "dBA") and name == inside and unit not in offers:
            problem = f"says {unit}, but a room is seldom at {median:.4g} {unit}"
        elif found.rank == ASKED and unit and own and not meaning(column.header).unit:
            remarks.append(f"in {unit} as asked, which the file does not confirm")
        elif own:
            remarks.append(f"in {unit}" if unit else f"taken to be in {own}")

        if problem:
            answers = [answer(column.header, name, each, sample) for each in offers]
            if may_be_an_index and (sample % 1 == 0).all():
                answers.append(as_column(column.header, v.INDEXES[name], "is an index from 1 to 500"))
            if not answers or name != inside:
                reason = f"values such as {median:.4g} cannot be {own}"
                self.notes.leave_out(column.header, reason)
                return None
            answers += [ungraded(column.header, name), ignore(column.header)]
            self.notes.ask(f"{column.header!r} {problem}.", *answers)
            name, unit = (name, offers[0]) if offers else (v.INDEXES[name], None)
        if own == "°C" and name == inside:
            self.fahrenheit += 1 if unit == "°F" else -1
        return self._interpretation(column, found._replace(quantity=name), unit, remarks)

    def _interpretation(
        self, column: Column, found: Meaning, unit: str | None, remarks: list[str]
    ) -> Interpretation:
        name = str(found.quantity)
        own = QUANTITIES[name].unit
        if unit == "fraction":
            change = Conversion(QUANTITIES[name], 100)
        else:
            change = conversion(f"{name}:{'F' if unit == MIXED else unit if unit and own else ''}")
        why = self.maker.estimates.get(name) if self.maker else None
        if change.estimated:
            why = f"at {TVOC_FACTOR:g} µg/m³ for each ppb"
        elif found.estimate:
            why = "people who keep still are missed" if name == "occupied" else "inferred from other gases"
        if why:
            remarks.append(f"an estimate ({why})")
        if found.rank == EXACT and plain_unit(unit or "") == plain_unit(own):
            remarks = []
        remark = "".join(f", {each}" for each in remarks)
        return Interpretation(column, found, change._replace(estimated=bool(why)), unit, remark)


def are_indexes(bare: Mapping[str | None, pl.Series]) -> bool:
    """Of the columns with no unit. The NOx index rests at exactly 1, as no concentration does."""
    return bare.keys() >= v.INDEXES.keys() and _sample(bare["nox_ugm3"]).quantile(0.25) == 1


def _possible_units(quantity: str, median: float) -> list[str]:
    return [unit for unit, span in v.POSSIBLE.get(quantity, {}).items() if _within(median, span)]


def offers(quantity: str, unit: str | None, values: pl.Series) -> list[str | None]:
    """The units that a doubtful column may be in, if it is `quantity`. Its values may rule all out."""
    median = _median(_sample(values))
    if quantity not in v.POSSIBLE:
        return [unit]
    usual = [each for each, span in v.USUAL[quantity].items() if _within(median, span) and each != "fraction"]
    units = [each for each in (*usual, *_possible_units(quantity, median)) if unit in (None, each)]
    return [*units[: 1 if v.USUAL[quantity] else None]] if median else []


def answer(header: str, quantity: str, unit: str | None, values: pl.Series, room: str = "") -> Answer:
    """That a column holds `quantity` in `unit`, with what that makes of its usual value."""
    known, spec = QUANTITIES[quantity], _spec(quantity, unit)
    means = f"is {known.label}" + f" in {'°C and °F' if unit == MIXED else unit}" * bool(unit)
    means += f" in a room {room!r}" * bool(room)
    if unit not in (None, MIXED) and known.unit:
        usual, (_, scale, offset, _) = _median(_sample(values)), conversion(spec)
        means += f"; {usual:.4g} is {usual * scale + offset:,.{known.decimals}f} {known.unit}"
    return as_column(header, spec + f"@{room}" * bool(room), means)


def _within(median: float, span: tuple[float, float]) -> bool:
    return not median or span[0] <= median <= span[1]


def _sample(values: pl.Series) -> pl.Series:
    some = (values.gather_every(step) if (step := len(values) // 100_000 + 1) > 1 else values).to_numpy()
    return pl.Series(some[~np.isnan(some)])


def _median(sample: pl.Series) -> float:
    values = sample.to_numpy()
    measured = pl.Series(values[(values >= -90) & (values <= 9000) & (values != 0)])
    return cast(float, (measured if len(measured) else sample).median() or 0)


def _is_scale(sample: pl.Series) -> bool:
    """Such as -3 to 3, 1 to 7 or 9 to 11. Each answer comes several times."""
    values = sample.to_numpy()
    small = len(values) and values.min() >= -3 and 1 < values.max() <= 11 and not (values % 1).any()
    return bool(small) and 1 < sample.n_unique() <= len(values) / 2


def _is_mixed(sample: pl.Series) -> bool:
    """Some apps keep the header when the user switches between °C and °F."""
    celsius, neither, fahrenheit = (sample.is_between(*span).sum() for span in ((5, 35), (45, 55), (61, 84)))
    return min(celsius, fahrenheit) >= max(3, len(sample) / 50) and not neither

"""From text to numbers, whatever the decimal mark and the thousands separator."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
import polars as pl

from edge_agent.core.quantities import QUANTITIES, Quantity
from edge_agent.history.reading.headers import fits, unit_named
from edge_agent.history.reading.notes import Notes
from edge_agent.history.reading.questions import Answer, ungraded
from edge_agent.history.reading.vocabulary import BLANKS, PRESENCE, VOTES

_EITHER = r"^[1-9][0-9]{0,2}[.,][0-9]{3}$"
"""1.234 is a fraction in London and over a thousand in Berlin."""
_SURE = r"^\s*-?(?:(?:0|[0-9]{{4,}}){0}[0-9]+|[0-9{1}]*{0}(?:[0-9]{{1,2}}|[0-9]{{4,}}))(?:\s*[^0-9.,].*)?$"
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,' ’])\d{3}(?:\1\d{3})*(?!\1)([.,]\d+)?")
_LONGEST = 60
_WORDS: dict[str, Mapping[str, float | None]] = {
    "occupied": PRESENCE,
    # A lamp's or a detector's state is no failed reading. An alarm that sounds must not pass unseen.
    **dict.fromkeys(("illuminance_lx", "sound_dba"), dict.fromkeys(PRESENCE)),
    "co_ppm": {word: None for word, sounding in PRESENCE.items() if not sounding},
}
_WITH_UNIT = r"^\s*([-+−<>]?[0-9][0-9.,'’\s]*?)\s*([^0-9.,'’\seE:/-].{0,8}?)\s*$"


def is_blank(cells: pl.Series) -> bool:
    """Whether no cell holds more than a word for nothing, such as `NaN`. The first nearly always tells."""
    if (cells[0] or "").strip().lower() not in BLANKS:
        return False
    return cells.str.strip_chars().str.to_lowercase().is_in(BLANKS).all()


def decimal_mark(columns: list[pl.Series]) -> str | None:
    """The mark that most of the unambiguous cells use."""
    cells = pl.concat([column.drop_nulls().head(2000) for column in columns])
    points, commas = (int(cells.str.contains(_SURE.format(*marks)).sum()) for marks in ((r"\.", ","), ",."))
    return "." if points > commas else "," if commas > points else None


def mark_by_size(columns: Mapping[str | None, pl.Series]) -> str | None:
    """By quantity. No temperature is over a thousand, so 21,125 shows the decimal mark."""
    small = (cells for name, cells in columns.items() if name and QUANTITIES[name].high <= 1000)
    return next((cell[-4] for cells in small for cell in cells[:200] if re.match(_EITHER, cell or "")), None)


def split_units(cells: pl.Series, quantity: str) -> tuple[pl.Series, pl.Series] | None:
    """The numbers and the units of a column of cells such as `21.5 °C`."""
    if not cells.drop_nulls().head(200).str.contains(_WITH_UNIT).any():
        return None
    numbers, units = cells.str.extract_groups(_WITH_UNIT).struct.unnest()
    known = [
        text for text in units.drop_nulls().unique() if (unit := unit_named(text)) and fits(unit, quantity)
    ]
    fitting = pl.when(units.is_in(pl.Series(known, dtype=pl.String).implode()))
    split = pl.select(numbers=fitting.then(numbers).otherwise(cells), units=fitting.then(units))
    return (split["numbers"], split["units"]) if known else None


def plain(
    columns: list[pl.Series], quantity: str, unit: str | None, mark: str | None
) -> list[pl.Series | None]:
    """Each column as numbers, or None if it needs a closer look. One cast of all is far quicker."""
    values, odd = _cast(pl.concat(columns), QUANTITIES[quantity], unit, mark)
    values, starts = _narrow(values), [0, *accumulate(map(len, columns))]
    found = np.diff(np.searchsorted(odd.arg_true().to_numpy(), starts))
    return [None if found[at] else values.slice(starts[at], len(each)) for at, each in enumerate(columns)]


def _cast(
    cells: pl.Series, known: Quantity, unit: str | None, mark: str | None
) -> tuple[pl.Series, pl.Series]:
    """The numbers, and which cells are not plainly that."""
    pointed = cells.str.replace(",", ".", literal=True) if mark == "," else cells
    values = pointed.cast(pl.Float64, strict=False)
    odd = cells.is_not_null() & ~values.is_finite().fill_null(False)
    if known.high > 1000 and (mark != "." or (values < _least(known, unit)).any()):
        odd |= cells.str.contains(_EITHER).fill_null(False)
    return values, odd


def _least(known: Quantity, unit: str | None) -> float:
    return known.low if unit in (None, known.unit) else 0


def _narrow(values: pl.Series) -> pl.Series:
    return values.clip(-1e30, 1e30).cast(pl.Float32)


def numbers(cells: pl.Series, quantity: str, unit: str | None, mark: str | None, notes: Notes) -> pl.Series:
    """Null for a blank cell, and NaN for one that holds no number. `mark` is the file's decimal mark."""
    values, odd = _cast(cells, known := QUANTITIES[quantity], unit, mark)
    if odd.any():
        texts, either = cells.filter(odd), _Either(cells, known, _least(known, unit), mark, notes)
        words = _WORDS.get(quantity, {})
        read = {text: _number(text, words, either) for text in texts.unique(maintain_order=True)}
        values.scatter(odd.arg_true(), texts.replace_strict(read, return_dtype=pl.Float64))
    return _narrow(values)


def votes(cells: pl.Series) -> pl.Series:
    """From -3 to 3, as numbers or as the scale's words. NaN for anything else."""
    read = {
        text: _number(text.replace(" ", ""), VOTES, lambda text: float(text.replace(",", ".")))
        for text in cells.drop_nulls().unique()
    }
    read = {text: vote if vote is None or abs(vote) <= 3 else math.nan for text, vote in read.items()}
    return cells.replace_strict(read, default=None, return_dtype=pl.Float32)


@dataclass
class _Either:
    """Reads a cell such as 1.234 by what is possible, or else by the cells around it."""

    column: pl.Series
    quantity: Quantity
    least: float
    mark_of_file: str | None
    notes: Notes

    @cached_property
    def mark(self) -> str | None:
        return decimal_mark([self.column]) or self.mark_of_file

    @cached_property
    def among_hundreds(self) -> bool:
        """Beside whole numbers such as 950, 1.020 is the next one up."""
        return self.column.str.contains(r"^\s*[1-9][0-9]{2}\s*$").any()

    def __call__(self, text: str) -> float:
        fraction, whole = float(text.replace(",", ".")), float(text[:-4] + text[-3:])
        if whole > self.quantity.high or 100 <= self.least <= fraction:  # 939.375 ppm of CO2 is not 94 %.
            return fraction
        if fraction < self.least or (self.mark != text[-4] if self.mark else self.among_hundreds):
            return whole
        if not self.mark and "," in text:
            header = self.column.name
            self.notes.ask(
                f"The file does not tell the decimal mark of {header!r}.",
                Answer("--decimal", ".", f"{text} is {whole:g}"),
                Answer("--decimal", ",", f"{text} is {fraction:g}"),
                ungraded(header, self.quantity.name),
            )
            return whole
        return fraction


def _number(cell: str, known: Mapping[str, float | None], either: Callable[[str], float]) -> float | None:
    if len(cell := cell.strip()) > _LONGEST:
        return math.nan
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").strip(" \t'\"=").lower()
    if text in BLANKS or text in known:
        return known.get(text)
    text = text.lstrip("<>≤≥ ")  # At the end of a sensor's range.
    if negative := re.fullmatch(r"\(([\d.,]+)\)|([\d.,]+)-", text):  # As a spreadsheet's accounts show it.
        text = f"-{negative[1] or negative[2]}"
    if thousands := re.fullmatch(r"(\d+\.?\d*) ?k", text):  # Grafana writes 1,200 as 1.20 K.
        return float(thousands[1]) * 1000
    if re.match(_EITHER, text):
        return either(text)
    if not text.startswith("-") and (grouped := _GROUPED.fullmatch(text)):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    return float(text) if _NUMBER.fullmatch(text) else math.nan

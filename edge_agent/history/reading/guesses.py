"""Suggestions for columns whose headers say nothing. They are only ever offered, never taken."""

import re
from collections import Counter
from collections.abc import Collection

import polars as pl

from edge_agent.core.quantities import QUANTITIES
from edge_agent.history.reading.headers import words
from edge_agent.history.reading.notes import Notes
from edge_agent.history.reading.questions import column, ignore, ungraded
from edge_agent.history.reading.table import Table
from edge_agent.history.reading.vocabulary import OTHER_THINGS

_NUMBERED = r"(?i)(?:column|field|ch|channel|value|data|var|input)[ _]?\d+"
_FEW = 10
"""So many readings may happen never to fall."""
_SERIAL = 36_000
"""From here up, a number may be a time."""
_MOST = 5000
"""No room's usual reading is higher, in any unit."""
_OTHER_THINGS = {*OTHER_THINGS.split()}
_SPECS = {"temperature_c": "temperature:C", "humidity_pct": "humidity:%", "co2_ppm": "co2:ppm"}


def ask(table: Table, known: Collection[str | None], notes: Notes) -> None:
    """Ask about each column that may be a reading, so that none is dropped unseen.

    Values like a temperature, a humidity after that, or CO2 get that guess, unless a word may say otherwise.
    """
    samples = table.unknown
    strangers = _strangers(samples) if known and not table.outside else {}
    if known:
        samples = {
            header: cells
            for header, cells in samples.items()
            if re.fullmatch(_NUMBERED, header) or not re.search("[A-Za-z]", header)
        }
    found = {header: name for header, name in _likely(samples).items() if name not in known}
    nameless = [
        header
        for header, cells in samples.items()
        if (known or found) and header not in found and _is_nameless(header) and _is_measured(cells)
    ]
    rest = [header for header in samples if header not in found and header not in nameless][:12]
    listed = ", ".join(f"{header!r} ({samples[header][0].strip()[:20]})" for header in rest)
    opening = "No header names a reading. " * (not known)
    opening += f"Nothing is known of {listed}: name any reading.\n" * bool(rest)
    columns = Counter(found.values())
    for header, name in found.items():
        spec = _SPECS[name] + f"@{header.replace('=', ' ')}" * (columns[name] > 1)
        text = f"{opening}What is {header!r}, with values such as {samples[header][0].strip()}?"
        guess = column(header, spec, f"is {QUANTITIES[name].label} in {QUANTITIES[name].unit}")
        notes.ask(text, guess, ungraded(header, name), ignore(header))
        opening = ""
    for header, cells in ({header: samples[header] for header in nameless} | strangers).items():
        ask_what(header, cells[0].strip()[:20], notes)


def ask_what(header: str, example: str, notes: Notes) -> None:
    text = f"What is {header!r}, with values such as {example}?"
    text += f" If it is a reading, give {column(header, 'QUANTITY:UNIT')}."
    notes.ask(text, ungraded(header), ignore(header))


def _strangers(samples: dict[str, pl.Series]) -> dict[str, pl.Series]:
    """The columns of unknown words that vary as a reading does."""
    found = {}
    for header, cells in samples.items():
        name = tuple(word.lower() for word in words(header[:300]) if word.isalpha())
        other = any(word in _OTHER_THINGS or word.startswith(("time", "date")) for word in name)
        if name and not (other or _is_nameless(header)) and _varies(cells):
            found[header] = cells
    return found


def _varies(cells: pl.Series) -> bool:
    values = _numbers(cells)
    states = values.n_unique() <= 3 and values.min() == 0 and len(values) > _FEW
    return _is_measured(cells) and not states and 0 <= (values.quantile(0.5) or 0) <= _MOST


def _is_nameless(header: str) -> bool:
    """Numbered, or in a script of which no word is known."""
    return bool(re.fullmatch(_NUMBERED, header) or re.fullmatch(r"[^\W\dA-Za-z一-鿿][^A-Za-z]*", header))


def _is_measured(cells: pl.Series) -> bool:
    """Not text, a count of rows or of time, or a few states."""
    values = _numbers(cells)
    states = (values % 1 == 0).all() and values.is_between(0, 9).all()
    counts = values.is_sorted() and (len(values) > _FEW or (values > _SERIAL).all())
    return 2 * len(values) > len(cells) and not (states or counts)


def _numbers(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False).drop_nulls()


def _likely(samples: dict[str, pl.Series]) -> dict[str, str]:
    """Named columns with like values are rooms. Of numbered ones, the first is taken."""
    found: dict[str, str] = {}
    previous = ""
    for header, cells in samples.items():
        values = _numbers(cells)
        low, middle, high = (values.quantile(share) or 0 for share in (0.05, 0.5, 0.95))
        whole = (values % 1 == 0).all()
        steps = values.diff().drop_nulls()  # A long column's samples are some rows apart.
        if len(steps) > 1 and (steps == (steps[0] if len(steps) >= 499 and steps[0] else 1)).all():
            continue
        taken = {*found.values()} if re.fullmatch(_NUMBERED, header) else set()
        if low >= 12 and high <= 35 and not whole and "temperature_c" not in taken:
            found[header] = "temperature_c"
        elif low >= 15 and high <= 100 and found.get(previous) == "temperature_c":
            found[header] = "humidity_pct"
        elif (
            low >= 350
            and middle <= 3000
            and whole
            and "co2_ppm" not in taken
            and not 950 < low <= high < 1050
        ):
            found[header] = "co2_ppm"  # And not hPa.
        previous = header
    return found

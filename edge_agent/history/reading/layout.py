"""What each column of a table is for: the time, the room, a reading, or the name and value of one."""

import re
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from edge_agent.history.reading import time_columns
from edge_agent.history.reading.headers import Meaning, among, fits, meaning, unit_named
from edge_agent.history.reading.notes import LINE, Notes
from edge_agent.history.reading.options import Options, key
from edge_agent.history.reading.vocabulary import WEIGHTING


class Layout(NamedTuple):
    roles: dict[str, str | None]
    """By header: one of `vocabulary.ROLES`, "when", "weighting", "keep" or "ignore". None for a reading."""
    time: time_columns.Source | None
    meanings: dict[str, Meaning]
    """Of the possible readings, given the other headers and the columns of units."""
    units: dict[str, str]
    """The column that holds a reading's units."""
    value: str | None = None
    """The column of values, in a long table: one that has one value a row."""

    def having(self, *roles: str | None) -> list[str]:
        return [name for role in roles for name, found in self.roles.items() if found == role]

    @property
    def rooms(self) -> list[str]:
        """Columns that may tell rooms apart. In a long table a device is part of the series' name."""
        return self.having("room") if self.value else self.having("room", "device", "series")


def side_by_side(block: pl.DataFrame, options: Options) -> list[pl.DataFrame]:
    """A block's tables. Trend logs that are exported together may each bring their own times."""
    names = [name for name in block.columns if name != LINE]
    first = next((name for name in names if options.role(name) == "time"), "\0")
    starts = [at for at, name in enumerate(names) if re.fullmatch(rf"{re.escape(first)}(?: #|\.)\d+", name)]
    tables = [names[start:end] for start, end in pairwise([0, *starts, len(names)])]
    dated = starts and block[first].str.contains(r"\d").any()
    if not (dated and all(any(options.meaning(name).quantity for name in each) for each in tables)):
        return [block]
    ours, *theirs = ([block[name] for name in each if options.role(name) == "time"] for each in tables)
    if all(one.equals(other) for each in theirs for one, other in zip(ours, each, strict=False)):
        return [block]
    return [pl.DataFrame([block[name] for name in (LINE, *each)]) for each in tables]


def find(block: pl.DataFrame, options: Options, notes: Notes) -> Layout:
    """From the first block under a header."""
    roles = {name: options.role(name) for name in block.columns}
    for asked, rivals in (("time", ["time"]), ("room", ["room", "device"])):
        if asked in map(options.spec, roles):
            roles |= {name: "ignore" for name in roles if roles[name] in rivals and not options.spec(name)}
    layout = Layout(roles, time_columns.find(block, roles, notes), {}, {})
    roles |= dict.fromkeys(layout.time.headers if layout.time else (), "when")
    for name in layout.having(None):
        if re.search(WEIGHTING, name) and not (options.spec(name) or block[name].str.contains(r"\d").any()):
            roles[name] = "weighting"
    for name in layout.having("room", "device", "series"):
        counts_rows = _counts_up(block[name]) and (
            not layout.having("value") if roles[name] == "series" else key(name) == "place"
        )
        if (counts_rows or _measures(block[name])) and not options.spec(name):
            roles[name] = None

    values = sorted(layout.having("value"), key=lambda name: key(name) in ("result", "state"))
    unknown = [name for name in layout.having(None) if not options.meaning(name).quantity]
    if layout.having("series") and not values:  # What stands between a series and its unit.
        values = [name for name, after in pairwise(roles) if name in unknown and roles[after] == "unit"]
    wide = unknown != layout.having(None) and "entity_id" not in map(key, roles)
    if values and layout.having("series", "device") and not wide:
        return layout._replace(value=values[0])
    _add_meanings(layout, block, options)
    unknown = [name for name in unknown if not layout.meanings.get(name, Meaning()).quantity]
    if layout.time:
        known = [layout.time.text.alias("\0"), *map(pl.col, layout.rooms)]
        if telling := _tells_apart(block.head(100_000), known, unknown + layout.having("unit")):
            roles[telling] = "room" if layout.having("room") else "device"
    return layout


def _add_meanings(layout: Layout, block: pl.DataFrame, options: Options) -> None:
    """A column of units serves the reading that it names, or the one before it, or the only one it fits."""
    found = {name: options.meaning(name) for name in layout.having(None, "value")}
    found |= {name: each for name, each in among(found).items() if not options.spec(name)}
    headers = [*layout.roles]
    for before, name in pairwise(["", *headers]):
        if layout.roles[name] != "unit" and not (name in found and found[name] == Meaning()):
            continue
        text = str(block[name].drop_nulls().first())[:40]
        says = meaning(f"({text})")
        if not (unit := unit_named(text) or (says.unit if layout.roles[name] == "unit" else None)):
            continue
        layout.roles[name] = "unit"
        found.pop(name, None)
        named = meaning(name)
        fitting = [
            header
            for header, each in found.items()
            if each.quantity and not each.unit and header not in layout.units and fits(unit, each.quantity)
        ]
        its = [header for header in fitting if found[header].quantity == named.quantity]
        labelled = [header for header in its if found[header].label.lower() in name.lower()]
        if before in found and found[before] == Meaning() and not its:  # "Ch1_Value", "Ch1_Unit".
            found[before] = says if says.quantity else meaning(f"{before} ({unit})")._replace(label="")
        elif unit[0] == "°" and len(layout.having("unit")) == 1:
            layout.units.update(dict.fromkeys(fitting, name))
        elif before in (labelled or its or fitting) or len(labelled or its or fitting) == 1:
            choices = labelled or its or fitting
            layout.units[before if before in choices else choices[0]] = name
        elif before in found and found[before].quantity and fits(unit, str(found[before].quantity)):
            layout.units[before] = name
    layout.meanings.update(found)


def _measures(cells: pl.Series) -> bool:
    return cells.head(200).str.contains(r"^-?\d+[.,]\d{3,}$").any()


def _counts_up(cells: pl.Series) -> bool:
    return (cells.str.strip_chars().cast(pl.Int64, strict=False).diff().drop_nulls() == 1).mean() == 1


def _tells_apart(block: pl.DataFrame, known: list[pl.Expr], names: list[str]) -> str | None:
    """The column for each of whose few values the times come again."""
    times = block.select(known)
    if not names or times.n_unique() > 0.6 * len(block):
        return None
    for cells in map(block.get_column, names):
        few = 1 < cells.n_unique() <= len(block) / 2 and not cells.str.contains(r"^-?\d+[.,]\d+$").any()
        if few and times.hstack([cells]).n_unique() == len(block):
            return cells.name
    return None

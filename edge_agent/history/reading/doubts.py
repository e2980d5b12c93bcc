"""Columns that may or may not be a room's reading. One is left out only if that can hide nothing."""

import re
from collections.abc import Mapping

import polars as pl

from edge_agent.core.quantities import QUANTITIES
from edge_agent.history.reading import guesses, rivals, units
from edge_agent.history.reading import vocabulary as v
from edge_agent.history.reading.headers import Meaning
from edge_agent.history.reading.notes import Notes
from edge_agent.history.reading.questions import ignore, ungraded
from edge_agent.history.reading.table import Column, Table
from edge_agent.history.reading.units import Interpretation

_HEAT, _UNKNOWN = "temperature_c", Meaning().reason


def ask_about(
    doubtful: list[Column],
    found: list[Interpretation],
    values: Mapping[str, pl.Series],
    table: Table,
    notes: Notes,
) -> None:
    """Ask about each whose room would otherwise lack its quantity, or which may be a room of its own."""
    known = {(each.quantity, each.meaning.label.lower()): values[each.column.name] for each in found}
    quantities, labels = ({pair[at] for pair in known} for at in (0, 1))
    meanings = {each: table.meaning(each.header) for each in doubtful}
    symbols = [each for each, its in meanings.items() if its.perhaps == _HEAT and its.reason == _UNKNOWN]
    if symbols[1:] and _HEAT not in quantities:  # "T_North" and "T_South" are not one room's.
        meanings |= {each: meanings[each]._replace(name=meanings[each].label) for each in symbols}
    several = len({each.name for each in meanings.values()} - {""}) > 1
    ours = table.ours
    asked = {(quantity, room.lower()) for quantity, room in table.unreadable}
    # Of a maximum and a minimum, the one that would show a fault is asked about.
    for each in sorted(doubtful, key=lambda each: -(values[each.name].drop_nans().head(1000).sum())):
        meaning, cells = meanings[each], values[each.name]
        quantity, room = str(meaning.perhaps), meaning.label.lower()
        if (own := known.get((quantity, room))) is not None:
            open_ = meaning.name.lower().startswith(("high", "low")) and not (
                table.long or rivals.is_extreme(quantity, cells, own)
            )
        elif meaning.name:
            open_ = meaning.reason != "a setting" or cells.n_unique() > 1 or len(cells) == 1
        elif quantity in quantities and each.unit in v.NAME_OF_UNIT and meaning.reason == _UNKNOWN:
            # "Annex (°C)" beside "Hall (°C)". A sound meter has more levels than are known by name.
            open_ = not re.search(r"\bL[A-Z\d]", meaning.label) or each.unit != "dBA"
            meaning = meaning._replace(name=meaning.label)
        else:
            open_ = (quantity, room) not in asked and (
                quantity not in quantities or (room in labels and (quantity, "") not in known)
            )
        offers = units.offers(quantity, each.unit, cells) if open_ and not ours else []
        if not (offers and (offers[0] == "°F" or rivals.could_be_a_room(quantity, cells))):
            notes.leave_out(each.header, meaning.reason)
            if (
                meaning.reason == _UNKNOWN
                and each.unit in v.HINT_OF_UNIT
                and cells.is_finite().any()
                and not (ours or table.outside)
            ):
                guesses.ask_what(each.header, f"{cells.drop_nulls()[0]:g}", notes)  # `FRM (ppb)` beside TVOC.
            continue
        asked.add((quantity, room))
        label = QUANTITIES[quantity].label
        text, name = f"Is {each.header!r} the room's {label}? No other column gives that.", ""
        if meaning.name and (several or labels - {""} or quantity in quantities):
            other = meaning.reason.replace(_UNKNOWN, "something else")
            text, name = f"Is {each.header!r} a room's {label}, or {other}?", meaning.name
        answers = [units.answer(each.header, quantity, unit, cells, name) for unit in offers]
        if not name or offers[1:]:
            answers.append(ungraded(each.header, quantity))
        notes.ask(text, *answers, ignore(each.header))

"""What the user tells the reader, for the things that a file leaves open."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cached_property
from typing import Any

from edge_agent.core.quantities import QUANTITIES, conversion, quantity
from edge_agent.core.zones import zone_named
from edge_agent.errors import InputError, unknown
from edge_agent.history.reading.headers import ASKED, Meaning, meaning, role, unit_named
from edge_agent.history.reading.questions import UNKNOWN

ORDERS = ("dmy", "mdy", "ymd")
_ROLES = ("ignore", "time", "room", "series", "value", "unit", "vote", "voter", UNKNOWN)
MIXED = "mixed"
"""The unit of a temperature that is partly in °C and partly in °F."""
SIDES = ("indoors", "outdoors")


@dataclass(frozen=True)
class Options:
    columns: Sequence[str] = ()
    """Each `HEADER=QUANTITY[:UNIT][@ROOM]`, `HEADER=ROLE` or `@ROOM=SIDE`. `FILE:HEADER` is one file's."""
    timezone: str | None = None
    """The rooms' time zone. The default is the file's own, or else the machine's."""
    date_order: str | None = None
    decimal: str | None = None
    carry_minutes: float | None = None
    rooms: Sequence[str] = ()
    """The rooms to keep. A single name is also given to the rows that have none."""
    keep: Sequence[str] = ()
    """Headers whose cells are passed through as text."""
    outdoor: Any = None
    """A log of the air outside: whatever `read_log` takes."""

    def __post_init__(self) -> None:
        for name in ("columns", "rooms", "keep"):
            texts = getattr(self, name)
            if not isinstance(texts, list | tuple) or not all(isinstance(each, str) for each in texts):
                raise InputError(f"{name} must be a list of texts, not {texts!r:.80}.")
        if not isinstance(self.timezone, str | None):
            raise InputError(f"timezone must be a name such as 'Europe/Berlin', not {self.timezone!r:.80}.")
        minutes = self.carry_minutes
        if minutes is not None and not (isinstance(minutes, int | float) and minutes >= 0):
            raise InputError(f"carry_minutes must be a number from 0 up, not {minutes!r:.80}.")
        if self.date_order not in (None, *ORDERS):
            raise InputError(unknown("date order", self.date_order, ORDERS))
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark cannot be {self.decimal!r}. Give '.' or ','.")
        for header, spec in self.specs.items():
            if spec not in _ROLES and not (spec in SIDES and header.startswith("@")):
                _parsed(spec)

    @cached_property
    def specs(self) -> dict[str, str]:
        """By header, as `key` spells it."""
        pairs = [column.rpartition("=") for column in self.columns]
        for column, (_, equals, spec) in zip(self.columns, pairs, strict=True):
            if not (equals and spec.strip()):
                raise InputError(
                    f"Cannot read --column {column!r}. Write 'HEADER=QUANTITY[:UNIT]' or 'HEADER=ignore'."
                )
        return {
            key(header): re.sub("^[^@]*", lambda start: start[0].lower(), spec.strip())
            for header, _, spec in pairs
        }

    def of_file(self, name: str) -> "Options":
        """With the columns that are named for this file alone."""
        its = [each.removeprefix(f"{name}:") for each in self.columns if each.startswith(f"{name}:")]
        return replace(self, columns=[*self.columns, *its]) if its else self

    @cached_property
    def zone(self) -> tzinfo | None:
        return zone_named(self.timezone) if self.timezone and self.timezone != UNKNOWN else None

    def spec(self, header: str) -> str | None:
        """What `--column` says of a header, or of any part of a series' name."""
        return next((self.specs[name] for name in keys(header) if name in self.specs), None)

    def role(self, header: str) -> str | None:
        if key(header) in map(key, self.keep):
            return "keep"
        spec = self.specs.get(key(header))
        return role(header) if spec is None else spec if spec in _ROLES else None

    def meaning(self, header: str) -> Meaning:
        found, spec = meaning(header), self.spec(header)
        if spec is None:
            return found
        if spec in _ROLES:
            return Meaning(reason="as asked")
        name, unit, room = _parsed(spec)
        if room:
            found = found._replace(label=room, place=f"@{room}")
        if unit == UNKNOWN:
            return Meaning(reason="unknown, as asked", label=found.label, unreadable=name)
        estimate = found.estimate and name == found.quantity
        return Meaning(
            name, unit, label=found.label, place=found.place, rank=ASKED, estimate=estimate, chip=found.chip
        )


def _parsed(spec: str) -> tuple[str, str | None, str]:
    """The quantity, the unit and the room."""
    spec, _, room = map(str.strip, spec.partition("@"))
    name, _, written = map(str.strip, spec.partition(":"))
    if written == UNKNOWN:
        stems = {full.rpartition("_")[0]: full for full in QUANTITIES}
        return quantity(stems.get(name, name)).name, UNKNOWN, room
    target = conversion(f"{name}:C" if written == MIXED else spec).quantity
    return target.name, unit_named(written) or written or target.unit or None, room


def key(header: str) -> str:
    return " ".join(header.casefold().split())


def keys(header: str) -> list[str]:
    """The names by which `--column` can address a header. A long table's series has several parts."""
    return [key(header), *map(key, header.split(" | "))]

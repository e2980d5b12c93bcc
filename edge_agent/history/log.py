"""A log as it was understood: times, rooms and readings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import polars as pl

from edge_agent.core.context import RADIANT
from edge_agent.core.quantities import QUANTITIES

LOCAL = pl.col("time") + pl.duration(minutes=pl.col("offset"), time_unit="us")
"""The wall clock."""
VOTE, VOTER = "vote", "voter"
"""Columns that a log may have: a thermal sensation from -3 to 3, and who gave it."""


class Row(NamedTuple):
    room: str
    time: float | None
    """Seconds since the epoch."""
    local: datetime | None
    values: dict[str, float]
    estimated: tuple[str, ...]


@dataclass(frozen=True)
class Log:
    frame: pl.DataFrame
    """Oldest first. `room` ("" if it has no name), `time` (UTC), `offset` (minutes ahead of UTC), `estimated`
    (names, apart by spaces), a Float32 column for each quantity, perhaps `VOTE` and `VOTER`, and any that
    `Options.keep` asked for."""
    notes: list[str] = field(default_factory=list)
    fahrenheit: frozenset[str] = frozenset()
    """The rooms whose file gave temperatures in °F, which its owner will then want to read."""
    measured: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """By room, the quantities that it is set up to measure. Where one of them is null, it is missing."""
    outdoors: pl.DataFrame | None = None
    """Each outdoor sample once, also from before the first row: `time`, `offset` and the quantities."""

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def quantities(self) -> list[str]:
        return [name for name in QUANTITIES if name in self.frame]

    @property
    def rooms(self) -> list[str]:
        return sorted(self.frame["room"].unique())

    @property
    def motion(self) -> frozenset[str]:
        """The rooms whose `occupied` is a motion detector's. It is among their estimates."""
        pairs = self.frame.select("room", "estimated").unique().rows()
        return frozenset(room for room, names in pairs if "occupied" in names.split())

    @property
    def timed(self) -> bool:
        return not self.frame["time"].has_nulls()

    def expected(self, room: str) -> frozenset[str]:
        """What the room measures, and what that cannot be graded without."""
        measured = self.measured.get(room, frozenset())
        return measured if measured.isdisjoint(RADIANT) else measured | {"temperature_c"}

    def rows(self) -> Iterator[Row]:
        for part in self.frame.iter_slices(10_000):
            table = part.select(
                "room", pl.col("time").dt.epoch("us") / 1e6, LOCAL.alias("local"), "estimated"
            )
            for (room, time, local, estimated), cells in zip(table.rows(), Log(part).readings(), strict=True):
                reading = {name: cell for name, cell in cells.items() if cell is not None}
                yield Row(
                    room, time, local, reading, tuple(name for name in estimated.split() if name in reading)
                )

    def readings(self) -> list[dict[str, float | None]]:
        # By way of text, so that 23.18 comes back as 23.18 and not as 23.180000305.
        return self.frame.select(self.quantities).cast(pl.String).cast(pl.Float64).to_dicts()

"""One room's time as rows, each with the seconds that it stands for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.grader import Grader
from edge_agent.comfort.hours import WEEK_MINUTES
from edge_agent.comfort.profiles import Profile
from edge_agent.context.calendar import Calendar
from edge_agent.core.durations import DAY, MINUTE
from edge_agent.core.quantities import QUANTITIES
from edge_agent.periods.seconds import blocks, latest

MONDAY = 4 * DAY
"""The first of 1970."""


class Setting(NamedTuple):
    """How a room is judged."""

    grader: Grader
    calendar: Calendar | None = None
    volume_m3: float | None = None


@dataclass(frozen=True, eq=False)
class Period(ABC):
    """An "instant" is in seconds since 1970, and a "clock" is the same count on the room's wall clock."""

    setting: Setting
    measured: list[str]
    """What the room is set up to measure, even where it gave no reading."""
    asked: tuple[float | None, float | None]
    """The clocks between which it should have readings. None stands for that of its first or last row."""

    @cached_property
    @abstractmethod
    def instants(self) -> Array: ...

    @cached_property
    @abstractmethod
    def seconds(self) -> Array: ...

    @cached_property
    @abstractmethod
    def counted(self) -> Array:
        """Each row's seconds that count for the room's grade."""

    @abstractmethod
    def ahead(self) -> Array:
        """Each row's minutes ahead of UTC."""

    @abstractmethod
    def values(self, name: str) -> Array:
        """NaN where unknown."""

    @abstractmethod
    def time_at_levels(self, name: str = "") -> Array:
        """The counted seconds from excellent to poor, of the room or a domain."""

    @cached_property
    @abstractmethod
    def acute(self) -> Collection[str]:
        """The quantities that were read at a dangerous level, at any hour."""

    @abstractmethod
    def humid(self) -> Array:
        """The share of each row that was fair or poor for too much humidity."""

    def known(self, name: str) -> Array:
        """The share of each row for which a quantity was read."""
        return ~np.isnan(self.values(name))

    @property
    def profile(self) -> Profile:
        return self.setting.grader.profile

    @property
    def span(self) -> tuple[float, float]:
        """The instants at which the first row starts and the last one ends."""
        return float(self.instants[0]), float(self.instants[-1] + self.seconds[-1])

    def clocks(self, rows: Array | slice) -> Array:
        return self.clocks_of(self.instants[rows])

    def clock(self, row: int) -> float:
        return float(self.clocks_of(self.instants[row]))

    def by_clock(self, convert: Callable[[Array], Array]) -> Array:
        """What `convert` makes of each row's clock. A long log's clocks are never all in memory."""
        return np.concatenate([convert(self.clocks(rows)) for rows in blocks(len(self.seconds))])

    @cached_property
    def day(self) -> Array:
        """Each row's, counted from the first."""
        return self.by_clock(lambda clocks: np.floor(clocks / DAY).astype(np.int32) - self.first_day)

    def days_with(self, rows: Array) -> Array:
        """A flag for each day from the first: whether it has any of these rows."""
        found = np.zeros(self.day.max() + 1, bool)
        for block in blocks(len(rows)):
            found[self.day[block][rows[block]]] = True
        return found

    @cached_property
    def first_day(self) -> int:
        """Counted from 1970."""
        return int(self.clocks_of(self._offsets[0]).min() // DAY)

    @cached_property
    def total(self) -> float:
        return float(self.counted.sum(dtype=float))

    def time_of(self, rows: Array) -> float:
        return float(sum((self.counted[each] * rows[each]).sum(dtype=float) for each in blocks(len(rows))))

    def scheduled(self, starts: Array, ends: Array) -> Array:
        """The seconds between pairs of clocks that the room's hours hold, but for closed days."""
        week = np.append(0, self.profile.hours[:WEEK_MINUTES].cumsum() * MINUTE)

        def passed(clocks: Array) -> Array:
            weeks, within = np.divmod(clocks - MONDAY, 7 * DAY)
            found: Array = weeks * week[-1] + np.interp(within / MINUTE, np.arange(len(week)), week)
            return found

        clocks = np.array([starts, ends])
        total = passed(clocks)
        if self.setting.calendar and clocks.size:
            days = np.arange(clocks.min() // DAY, clocks.max() // DAY + 2).astype(int)
            edges = passed(days * DAY)
            closed = np.diff(edges) * self.setting.calendar.closed(days[:-1])
            total -= np.interp(total, edges, np.append(0, closed.cumsum()))
        found: Array = total[1] - total[0]
        return found

    @cached_property
    def gaps(self) -> Array:
        """The first and last clock of each time without a row: before the rows, between them, and after."""
        instants, later, seconds = self.instants[:-1], self.instants[1:], self.seconds[:-1]
        long = [later[each] - instants[each] > 1 + 1.001 * seconds[each] for each in blocks(len(later) + 1)]
        rows = np.flatnonzero(np.concatenate(long))
        clocks = self.clocks(rows)
        resumed = clocks + (later[rows] - instants[rows])
        ends, first, last = (
            clocks + self.seconds[rows],
            self.clock(0),
            self.clock(-1) + self.seconds[-1],
        )
        start, end = (
            own if asked is None else asked for own, asked in zip((first, last), self.asked, strict=True)
        )
        # The first reading of a period comes up to one pause after its start.
        start = start if start < first - self.seconds[0] else first
        return np.array([[start, *ends, last], [first, *resumed, max(end, last)]])

    @cached_property
    def unrecorded(self) -> Array:
        """The seconds of each of `gaps` that would have counted."""
        return self.scheduled(*self.gaps)

    @cached_property
    def due(self) -> float:
        """The seconds that would have counted, had nothing been missing."""
        return self.total + float(self.unrecorded.sum())

    @cached_property
    def coverage(self) -> dict[str, float]:
        """Of that time, by each graded quantity. `met` and `clo` are told, and not measured."""
        graded = (name for name in self.measured if QUANTITIES[name].domain and name not in ("met", "clo"))
        return {name: self.time_of(self.known(name)) / self.due if self.due else 0 for name in graded}

    @cached_property
    def damp(self) -> Array:
        """The rows of days that were humid and empty from end to end, if there were over three.

        A humid night is no hazard, and a room that is humid while in use has its grade for that.
        """
        humid = self.humid()
        if humid.any() and self.time_of(humid) <= self.total / 4:
            idle = humid * (self.counted == 0)
            found: Array = (idle > 0) & (np.bincount(self.day, self.seconds * idle) > 0.9 * DAY)[self.day]
            if self.seconds.sum(where=found, dtype=float) > 3 * DAY:
                return found
        return np.zeros(len(humid), bool)

    @cached_property
    def _offsets(self) -> tuple[Array, Array]:
        """The instants from which the room's clock was so many seconds ahead of UTC; and those seconds."""
        ahead = self.ahead()
        changes = np.append(0, np.flatnonzero(np.diff(ahead)) + 1)
        return self.instants[changes], 60.0 * ahead[changes]

    def clocks_of(self, instants: Array) -> Array:
        starts, ahead = self._offsets
        clocks: Array = instants + ahead[latest(starts, instants)]
        return clocks

    def instants_of(self, clocks: Array) -> Array:
        starts, ahead = self._offsets
        instants: Array = clocks - ahead[latest(starts + ahead, clocks)]
        return instants

    def integrator(self, edges: Array) -> Callable[..., Array]:
        """Gives the sum up to each instant of `seconds`, or of those times `values`.

        A row's is spread evenly. A long column is summed in blocks, and never copied whole.
        """
        rows = latest(self.instants, edges)
        ahead = 1 - np.clip((edges - self.instants[rows]) / self.seconds[rows], 0, 1)
        parts = []
        for block in blocks(rows.max(initial=0) + 1):
            within = np.flatnonzero((block.start <= rows) & (rows < block.stop))
            parts.append((block, within, rows.take(within) - block.start, ahead.take(within)))

        def integral(seconds: Array, values: Array | None = None) -> Array:
            found, before = np.empty(edges.size), 0.0
            for block, within, own, rest in parts:
                # A sum that held one absurd value would lose the precision of all that follow.
                factors = 1 if values is None else np.nan_to_num(values[block]).clip(-1e7, 1e7)
                amounts = np.multiply(factors, seconds[block], dtype=float)
                sums = before + amounts.cumsum()
                found[within], before = sums[own] - rest * amounts[own], sums[-1]
            return found.reshape(edges.shape)

        return integral

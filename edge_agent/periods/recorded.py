"""A period of a node's own records, from the journal's steps, which are quick to read."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, cached_property

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.hours import minute_of_week
from edge_agent.context.memory import Memory, Past
from edge_agent.context.presence import WATCHED, presence
from edge_agent.core.durations import MINUTE
from edge_agent.core.quantities import QUANTITIES
from edge_agent.journal import JournalReader
from edge_agent.periods.checks import load_checks
from edge_agent.periods.period import Period, Setting
from edge_agent.periods.seconds import PAUSE, latest
from edge_agent.periods.steps import FIELDS, STATISTICS, Step, steps
from edge_agent.periods.windows import STEP, health_limits, is_over, measure
from edge_agent.records.live import Room

_shipped = cache(load_checks)


@dataclass(frozen=True, eq=False)
class Recorded(Period):
    """Each step is a row. There must be one."""

    room: Room
    steps: Sequence[Step]
    spacing: float
    """Seconds between records."""
    statistic: str = "mean"
    """Of a step, that stands as its value."""

    @classmethod
    def of(
        cls,
        room: Room,
        found: Sequence[Step],
        span: tuple[float, float],
        spacing: float,
        missing: Collection[str],
    ) -> "Recorded":
        """`span` is two instants, and `missing` what the room's sensors fail to give now."""
        counts = np.nansum([step.figures[-1] for step in found], axis=0)
        measured = [
            name
            for name, count in zip(FIELDS, counts, strict=True)
            if name in QUANTITIES and (count or name in missing)
        ]
        start, end = (each + _ahead(each, room) for each in span)
        return cls(Setting(room.grader, room.calendar), measured, (start, end), room, found, spacing)

    @cached_property
    def instants(self) -> Array:
        return np.array([step.first for step in self.steps], float)

    @cached_property
    def seconds(self) -> Array:
        """A step stands until the next, unless its records leave a gap."""
        recorded, pauses = self._records * self.spacing, np.diff(self.instants, append=np.inf)
        whole = pauses - recorded + self.spacing <= max(PAUSE, 2.5 * self.spacing)
        found: Array = np.where(whole, pauses, recorded)
        return found

    def ahead(self) -> Array:
        return np.array([_ahead(step.first, self.room) / MINUTE for step in self.steps])

    def values(self, name: str) -> Array:
        return self._figure(self.statistic, name)

    def known(self, name: str) -> Array:
        found: Array = np.nan_to_num(self._figure("count", name)) / self._records
        return found

    @cached_property
    def counted(self) -> Array:
        found: Array = self.at_levels.sum(1)
        return found

    def time_at_levels(self, name: str = "") -> Array:
        """Of the room alone."""
        found: Array = self.at_levels.sum(0)[1:]
        return found

    @cached_property
    def acute(self) -> set[str]:
        return {name for step in self.steps for name in step.dangers}

    def humid(self) -> Array:
        high = self.values("humidity_pct") >= self.profile.bands["humidity_pct"].divide
        found: Array = high * np.array([step.damp_or_dry for step in self.steps]) / self._records
        return found

    def exceeded(self, reader: JournalReader) -> Iterator[str]:
        """As `windows.exceeded`, for the shipped limits. Records are read only where steps cannot tell."""
        peaks = replace(self, statistic="high")
        for limit in health_limits(self, _shipped()):
            if (at_most := measure(peaks, limit)) and at_most.over.any():
                edges = np.array([at_most.starts, at_most.ends])[:, at_most.over]
                if any(is_over(each, limit) for each in self._sharpened(reader, edges.ravel())):
                    yield limit.quantity

    def _sharpened(self, reader: JournalReader, edges: Array) -> Iterator["Recorded"]:
        """Itself, and then with each step that one of these instants cuts in finer steps."""
        yield self
        rows = latest(self.instants, edges)
        starts, ends = np.array([(step.start, step.end) for step in self.steps]).T
        cut, found = set(rows[(starts[rows] < edges) & (edges < ends[rows])].tolist()), list[Step]()
        for row, step in enumerate(self.steps):
            width = math.gcd(round(step.end - step.start), STEP)
            finer = (
                steps(reader, self.room.id, step.start, step.end, max(width, MINUTE)) if row in cut else ()
            )
            found += [*finer] or [step]
        yield replace(self, steps=found)

    @cached_property
    def _records(self) -> Array:
        return np.array([max(step.records, 1) for step in self.steps])

    @cached_property
    def _figures(self) -> Array:
        return np.array([step.figures for step in self.steps])

    def _figure(self, statistic: str, name: str) -> Array:
        return self._figures[:, STATISTICS.index(statistic), FIELDS.index(name)]

    @cached_property
    def at_levels(self) -> Array:
        """Each step's seconds in use with no grade, and then at each. An old roll-up goes by the hours."""
        clocks, by_use = self.clocks_of(self.instants), [step.by_use for step in self.steps]
        seconds = np.where(by_use, self.seconds, self.scheduled(clocks, clocks + self.seconds))
        weights = seconds * ~self._vacant(clocks) / self._records
        found: Array = np.array([step.levels for step in self.steps]) * weights[:, None]
        return found

    def _vacant(self, clocks: Array) -> Array:
        """The steps of each day on which CO2 showed nobody. The node could not know until it was over."""
        if self.setting.calendar or "co2_ppm" not in self.measured:
            return np.zeros(len(clocks), bool)
        past = Past(memory := Memory(), memory.slots([""]).repeat(len(clocks)), self.instants)
        minutes, people = minute_of_week(clocks.astype("datetime64[s]")), self._figure("high", "occupied")
        found = presence(
            past, self.profile, minutes, None, people, self.values("co2_ppm"), self.values("temperature_c")
        )
        signs, due, watched, set_back = (
            np.bincount(self.day, self.seconds * each)
            for each in (
                found.sign,
                *(found.timetabled & each for each in (True, found.deserted, found.set_back)),
            )
        )
        days: Array = (signs == 0) & (watched >= WATCHED) & ((set_back > due / 2) | found.stirring.any())
        return days[self.day]


def _ahead(instant: float, room: Room) -> float:
    return round(datetime.fromtimestamp(instant, room.zone).replace(tzinfo=UTC).timestamp() - instant)

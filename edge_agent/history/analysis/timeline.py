"""One room's graded rows, each with the time that it stands for."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from edge_agent.comfort import Array
from edge_agent.comfort.columns import WORDS
from edge_agent.context.ventilation import Space, Trace
from edge_agent.core.durations import HOUR, MINUTE
from edge_agent.core.quantities import QUANTITIES
from edge_agent.history.analysis.held import without_held
from edge_agent.history.grading import graded
from edge_agent.history.log import Log
from edge_agent.history.reading.zones import SECOND_US
from edge_agent.periods.period import Period, Setting
from edge_agent.periods.seconds import durations

_UNUSED = "^(grade|belief|ppd|annoyance|window|basis|sensation|missing.*|.*score|.*_cause)$"
_DANGERS = pl.Enum(filter(None, WORDS["danger"]))
"""A byte a row."""


@dataclass(frozen=True, eq=False)
class Timeline(Period):
    frame: pl.DataFrame
    """Most columns of `graded`, with `instant` in place of `time`, and `seconds`."""
    estimates: list[str]

    def compact(self) -> None:
        """Put one reading's column after another in one piece, which numpy can then read without a copy."""
        for place, kind in enumerate(self.frame.dtypes):
            if kind.is_float():
                self.frame.replace_column(place, self.frame.to_series(place).rechunk())

    def between(self, start: float, end: float) -> "Timeline | None":
        """The rows from one clock to before another, if there are any."""
        first, last = (int(self.by_clock(partial(np.greater, each)).sum()) for each in (start, end))
        return replace(self, frame=self.frame[first:last], asked=(None, None)) if first < last else None

    @property
    def space(self) -> Space:
        return Space.of(self.profile, self.setting.volume_m3)

    def values(self, name: str) -> Array:
        if name not in self.frame:
            return np.broadcast_to(np.float32(np.nan), len(self.frame))
        return self.frame[name].to_numpy()

    def flags(self, name: str) -> Array:
        if name not in self.frame:
            return np.zeros(len(self.frame), bool)
        column = self.frame[name]
        return (column.fill_null(False) if column.has_nulls() else column).to_numpy()

    def levels(self, name: str = "") -> Array:
        """Of the room, a domain or a factor. 0 where it was not graded."""
        column = f"{name}_level" if name else "level"
        return self.frame[column].to_numpy() if column in self.frame else np.zeros(len(self.frame), np.int8)

    @cached_property
    def acute(self) -> dict[str, Array]:
        """With the rows of each."""
        danger, found = self.frame["danger"], {}
        names = {names: names.split() for names in danger.unique().drop_nulls()} if danger.count() else {}
        for name in sorted({name for each in names.values() for name in each}):
            rows = danger.is_in([key for key, each in names.items() if name in each]).fill_null(False)
            if (read := rows.to_numpy() & self.known(name)).any():
                found[name] = read
        return found

    def humid(self) -> Array:
        found: Array = (self.levels("humidity_pct") > 2) & ~self.flags("humidity_pct_low")
        return found

    @cached_property
    def timed(self) -> bool:
        return not self.frame["instant"].has_nulls()

    @cached_property
    def instants(self) -> Array:
        return self.frame["instant"].to_numpy() if self.timed else np.zeros(len(self.frame))

    @cached_property
    def seconds(self) -> Array:
        return self.frame["seconds"].to_numpy()

    @cached_property
    def occupied(self) -> Array:
        """Each row's seconds in use. One that stands for hours has only those of the schedule."""
        found: Array = self.seconds * self.flags("in_use")
        if (long := (self.seconds > HOUR) & np.isnan(self.values("occupied"))).any():
            starts = self.clocks(long)
            found[long] = self.scheduled(starts, starts + self.seconds[long]) * ~self.flags("vacant")[long]
        return found

    @cached_property
    def never_open(self) -> bool:
        """It was not in use, nor meant to be, as in the log of one Sunday. Then all the time counts."""
        return not (self.occupied.any() or self.flags("closed").any() or self.flags("vacant").any())

    @cached_property
    def counted(self) -> Array:
        return self.seconds if self.never_open else self.occupied

    @cached_property
    def unrecorded(self) -> Array:
        if not self.timed:
            return np.zeros(0)
        return np.diff(self.gaps, axis=0)[0] if self.never_open else super().unrecorded

    def time_at_levels(self, name: str = "") -> Array:
        levels = self.levels(name)
        return np.array([self.time_of(levels == level) for level in (1, 2, 3, 4)])

    @cached_property
    def trace(self) -> Trace | None:
        """A row a minute is plenty."""
        rows = slice(None, None, max(1, int(MINUTE / self.seconds.mean(dtype=float))))
        co2, in_use = self.values("co2_ppm")[rows], self.flags("in_use")[rows]
        trace = Trace.of(self.instants[rows], co2, in_use, self.space.lived_in)
        return trace and replace(trace, clocks=self.clocks_of(trace.times))

    def ahead(self) -> Array:
        return self.frame["offset"].to_numpy()


def timelines(log: Log, setting: Setting) -> dict[str, Timeline]:
    """Of each room that has rows. Small rooms are graded several times faster together than one by one."""
    if not len(log):
        return {}
    slim = pl.exclude(_UNUSED)
    frame = pl.concat(
        (
            without_held(part.select(slim))
            .cast({"danger": _DANGERS})
            .cast({pl.Float64: pl.Float32, pl.String: pl.Categorical})
            for part in graded(log, setting.grader, True, setting.calendar)
        ),
        how="diagonal",
        rechunk=False,
    )
    found = {}
    for rows in frame.partition_by("room") if log.rooms[1:] else [frame]:
        expected = log.expected(room := rows["room"][0])
        measured = [name for name in QUANTITIES if name in expected or (name in rows and rows[name].count())]
        named = {name for names in rows["estimated"].unique() for name in names.split()}
        estimates = [name for name in measured if name in named or name not in (expected or log.quantities)]
        for column in _timing(rows["time"], log.timed):
            rows.insert_column(rows.width, column)  # Unlike `hstack`, this copies no other column.
        for name in ("room", "time", "estimated"):
            rows.drop_in_place(name)
        found[room] = Timeline(setting, measured, (None, None), rows, estimates)
    return found


def _timing(time: pl.Series, timed: bool) -> list[pl.Series]:
    # Joined by numpy, which gives the memory back at once.
    counts = np.concatenate([each.to_numpy() for each in time.to_physical().get_chunks()])
    seconds = pl.Series("seconds", durations(counts) if timed else np.ones(len(time)), pl.Float32)
    return [pl.Series("instant", counts / SECOND_US, nan_to_null=True), seconds]

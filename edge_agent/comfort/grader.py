"""The one entrance to grading, for a single reading or millions."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Self, get_args

import numpy as np

from edge_agent.comfort import Array, arguments, learning
from edge_agent.comfort.assessments import assessments
from edge_agent.comfort.columns import BLANK, WORDS
from edge_agent.comfort.columns import columns as as_columns
from edge_agent.comfort.hours import minute_of_week, parse_hours
from edge_agent.comfort.networks.models import DEFAULTS, load_model
from edge_agent.comfort.plan import Method, Plan
from edge_agent.comfort.profiles import load_profile
from edge_agent.comfort.result import Result
from edge_agent.comfort.thermal import ThermalSettings
from edge_agent.comfort.threads import run
from edge_agent.core.context import Cooling
from edge_agent.core.record import Assessment
from edge_agent.errors import InputError, unknown

_BLOCK = 16_384  # Readings at a time. With fewer, threads wait for each other; more overflow the cache.


class _Batch(NamedTuple):
    """Some rows that are all of the day or all of the night."""

    plan: Plan
    rows: slice | Array
    size: int
    minutes: Array

    def values(self, given: Mapping[str, Array]) -> Array:
        columns = [column[self.rows] for column in given.values()]
        return np.array(columns, np.float64).reshape(len(given), self.size)


class Grader:
    """Grades readings under one profile.

    `profile` is a name from `PROFILES` or a TOML file; `hours` and `cooling` replace its own. `models`
    chooses a model for any domain, by name or by weights file. `pmv_offset` is added to every PMV, and
    `globe_diameter` is in metres.

    Every method takes `time`, the local time or one for each reading; without it, it is daytime and nobody
    knows whether the room is occupied. `estimated` names the quantities that were not measured directly.
    None and NaN mean "not measured", and an impossible value is `missing`. A reading may hold `CONTEXT` too.

    >>> Grader("office").grade({"temperature_c": 23, "co2_ppm": 1240})
    Result(grade='fair', score=38.0, cause='co2_ppm')
    """

    def __init__(
        self,
        profile: str | Path = "office",
        models: Mapping[str, str | Path] | None = None,
        hours: str | None = None,
        pmv_offset: float = 0.0,
        globe_diameter: float = 0.15,
        cooling: Cooling | None = None,
    ) -> None:
        offset = arguments.number("pmv_offset", pmv_offset, -3, 3)
        diameter = arguments.number("globe_diameter", globe_diameter, 0.01, 0.5, ", in metres,")
        day = load_profile(arguments.choice("profile", profile))
        if cooling is not None:
            if not isinstance(cooling, str) or cooling not in get_args(Cooling):
                raise InputError(unknown("cooling", cooling, get_args(Cooling)))
            day = replace(day, cooling=cooling, night=day.night and replace(day.night, cooling=cooling))
        if hours is not None:
            if not isinstance(hours, str):
                raise arguments.wrong("hours", hours, "Give text such as 'Mon-Fri 08:00-18:00'.")
            day = replace(day, hours=parse_hours(hours, unknown=True))
        chosen = DEFAULTS | arguments.models(models)
        loaded = {domain: load_model(domain, choice) for domain, choice in chosen.items()}
        self.profile = day
        self._method = Method(day, loaded, ThermalSettings(loaded["thermal"], offset, diameter))

    def __getstate__(self) -> dict[str, Any]:
        """A cache cannot be pickled, so a copy fills its own."""
        return {name: value for name, value in vars(self).items() if name != "_plans"}

    @property
    def lesson(self) -> learning.Lesson | None:
        """What `learn` taught it."""
        return self._method.lesson

    def grade(self, reading: Mapping[str, Any], time: Any = None, estimated: Collection[str] = ()) -> Result:
        """Grade one reading, such as `{"temperature_c": 23, "co2_ppm": 900}`."""
        minutes, night = arguments.minutes(time, 1), self.profile.night
        names = arguments.reading_names(reading)
        plan = self._plans(names, arguments.estimates(estimated), bool(night and night.hours[minutes[0]]))
        try:
            values = np.fromiter(dict(reading).values(), np.float64)
        except (TypeError, ValueError, OverflowError):
            values = np.concatenate([arguments.numbers(name, [reading[name]]) for name in names])
        return Result(plan, plan(values[:, None], minutes))

    def grade_each(
        self, readings: Iterable[Mapping[str, Any]], time: Any = None, estimated: Collection[str] = ()
    ) -> list[Assessment]:
        """Grade readings in one batch, and give each one's `Result.to_dict()`."""
        readings = arguments.readings(readings)
        names = dict.fromkeys(chain.from_iterable(reading.keys() for reading in readings))
        given = {name: arguments.numbers(name, [reading.get(name) for reading in readings]) for name in names}
        return list(self.assess(given, len(readings), time, estimated))

    def assess(self, given: Mapping[str, Array], count: int, time: Any, estimated: Collection[str]) -> Array:
        """`grade_each` for `count` readings that are columns of numbers already, as an array of objects."""
        found = np.empty(count, object)
        for batch in self._batches(given, count, time, estimated):
            found[batch.rows] = assessments(batch.plan, batch.plan(batch.values(given), batch.minutes))
        return found

    def grade_many(
        self, columns: Any, time: Any = None, estimated: Collection[str] = (), details: bool = False
    ) -> dict[str, Array]:
        """Grade a DataFrame or a mapping of columns, in which a lone number stands for a whole column.

        The result has a column for each of `BLANK`. `details` adds `<domain>_cause`, `<factor>_level` and
        `<factor>_low` for what was given. Without `time`, a DataFrame's DatetimeIndex gives the times.
        """
        if not isinstance(details, bool | int | np.bool_ | None):
            raise arguments.wrong("details", details, "Give True or False.")
        found = self.coded(columns, time, estimated, details)
        return found | {name: _words(name, found[name]) for name in WORDS if name in found}

    def coded(self, columns: Any, time: Any, estimated: Collection[str], details: bool) -> dict[str, Array]:
        """`grade_many`, with indices into `WORDS` in place of words."""
        given, count = arguments.columns(columns)
        if given and not count:  # No rows still have the same columns as one row.
            one = self.coded(dict.fromkeys(given), None, estimated, details)
            return {name: column[:0] for name, column in one.items()}
        found = {name: np.zeros(count, np.int8) for name in BLANK if name in WORDS}
        found["partial"] = np.zeros(count, np.bool_)

        def grade(batch: _Batch) -> None:
            graded = batch.plan(batch.values(given), batch.minutes)
            for name, block in as_columns(batch.plan, graded, details).items():
                if name not in found:  # Only in the first batch.
                    found[name] = np.empty(count, block.dtype)
                found[name][batch.rows] = block

        run(grade, list(self._batches(given, count, arguments.times(time, columns), estimated)))
        return {name: found[name] if name in found else np.full(count, BLANK[name]) for name in BLANK | found}

    def window(
        self, columns: Any, time: Any = None, estimated: Collection[str] = (), before: Array | None = None
    ) -> Array:
        """The `window` column of `grade_many` alone, as indices into `WINDOWS`.

        With `before` (ways, readings), there is a row of answers for each way that `window_before` may be.
        """
        given, count = arguments.columns(columns)
        ways = np.atleast_2d(given.get("window_before", np.zeros(count)) if before is None else before)
        found = np.zeros(ways.shape, np.int8)
        for batch in self._batches(given, count, arguments.times(time, columns), estimated):
            if batch.plan.has_outdoors:
                block, _, positions = batch.plan.place(batch.values(given), batch.minutes)
                for way, answers in zip(ways, found, strict=True):
                    block["window_before"][:] = way[batch.rows]
                    answers[batch.rows] = batch.plan.window(block, positions)
        return found[0] if before is None else found

    def expected(self, columns: Any, time: Any = None) -> Array:
        """The `sensation` that no vote has changed. NaN at night, of which votes teach nothing."""
        given, count = arguments.columns(columns)
        found = np.full(count, np.nan)
        for batch in self._batches(given, count, arguments.times(time, columns), ()):
            if batch.plan.thermal and not batch.plan.profile.is_night:
                block, _, _ = batch.plan.place(batch.values(given), batch.minutes)
                found[batch.rows] = batch.plan.thermal.sensation(block, learnt=False)
        return found

    def learn(self, columns: Any, votes: Any, time: Any = None, voters: Any = None) -> Self:
        """A new Grader that has learnt from a vote, from -3 (cold) to 3 (hot), for each row of `columns`.

        `voters` tells people apart; without it, each vote is another person's.
        """
        given, _ = arguments.columns(columns)
        if "temperature_c" not in given:
            raise InputError("Votes teach nothing without the temperature. Give a column temperature_c.")
        voters = arguments.voters(voters)
        lesson = learning.learn(self.expected(columns, time), given["temperature_c"], votes, voters)
        taught = copy(self)
        taught._method = self._method._replace(lesson=lesson)
        return taught

    def in_hours(self, time: Any) -> Array:
        """Whether the room's hours cover a local time, or each of many."""
        return self.profile.hours.take(minute_of_week(time))

    def in_use(self, occupied: Any, time: Any) -> Array:
        """Whether the room is in use: by each value of `occupied` or, where there is none, by the hours."""
        people = arguments.numbers("occupied", occupied)
        return self.profile.in_use(
            people, arguments.minutes(time, people.size) if people.size > 1 else minute_of_week(time)
        )

    @cached_property
    def _plans(self) -> Callable[[tuple[str, ...], tuple[str, ...], bool], Plan]:
        return lru_cache(256)(partial(Plan, method=self._method))

    def _batches(self, names: Iterable[str], count: int, time: Any, estimated: Any) -> Iterator[_Batch]:
        plans = partial(self._plans, tuple(names), arguments.estimates(estimated))
        plans(False)  # The names are checked even if there are no rows.
        minutes, night = arguments.minutes(time, count), self.profile.night
        at_night = night.hours.take(minutes) if night else np.zeros(1, bool)
        periods: dict[bool, Array | None] = {bool(nights := np.count_nonzero(at_night)): None}
        if 0 < nights < len(at_night):
            periods = {False: np.flatnonzero(~at_night), True: np.flatnonzero(at_night)}
        for period, chosen in periods.items():
            total = count if chosen is None else len(chosen)
            for start in range(0, total, _BLOCK):
                part = slice(start, min(start + _BLOCK, total))
                rows = part if chosen is None else chosen[part]
                yield _Batch(
                    plans(period), rows, part.stop - start, minutes[rows] if minutes[1:].size else minutes
                )


def _words(name: str, codes: Array) -> Array:
    return WORDS[name][codes] if codes.any() else np.empty(len(codes), object)  # That is all None.

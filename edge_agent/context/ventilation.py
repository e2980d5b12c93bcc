"""How much outdoor air a room gets, from its CO2 alone: for the node and for reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_agent.comfort import Array
from edge_agent.comfort.profiles import Profile
from edge_agent.context.air_changes import RATES, Rate, fit, noise_of
from edge_agent.context.arrivals import allow_for_arrivals
from edge_agent.context.fan_timer import Peak, usual_peak
from edge_agent.core import record
from edge_agent.core.durations import DAY, HOUR, MINUTE

OUTDOOR_CO2 = 420
STEP = 5 * MINUTE
"""Closer readings are averaged."""

_LEAST_RISE = 120
"""ppm. A stretch that rises less is too flat to tell anything."""
_LEAST_STRETCHES, _MOST_STRETCHES = 3, 30
_WIDEST = 1.65
"""A rate that may be out by more than this factor tells nothing."""
FRESH = OUTDOOR_CO2 + 80
"""A room that rests above this may have someone in it."""


class Space(NamedTuple):
    """What turns air changes into litres and people."""

    breath: float = 0.005
    """Litres of CO2 that a person gives off in a second: a seated adult's."""
    limit: float = 1000
    """The CO2 that the room should stay under."""
    volume_m3: float | None = None
    lived_in: bool = False
    """Someone may be in at any hour, here or next door."""

    @property
    def litres_needed(self) -> float:
        """A second, for each person."""
        return 1e6 * self.breath / (self.limit - OUTDOOR_CO2)

    @classmethod
    def of(cls, profile: Profile, volume_m3: float | None) -> "Space":
        """People give off CO2 in step with their activity, and pupils about a fifth less than adults."""
        met = min(period.met for period in profile.periods)
        edges = profile.bands["co2_ppm"].high
        breath = 0.005 * met / 1.2 * (0.8 if profile.zone == "school" else 1)
        limit = max(edges[1], OUTDOOR_CO2 + 100) if edges else 1000
        return cls(breath, limit, volume_m3, profile.zone in ("residential", "hospital"))


class Ventilation(NamedTuple):
    air_changes_h: float
    """While people are in."""
    interval: tuple[float, float]
    litres_s_person: float
    empty_air_changes_h: float | None
    missing_m3_h: int | None
    """The further air that its usual people need to stay under the CO2 limit, if the volume is known."""
    capacity: int | None
    """How many people the present air keeps under it."""

    def as_record(self) -> record.Ventilation:
        return cast(record.Ventilation, self._asdict() | {"interval": [*self.interval]})


class Timer(NamedTuple):
    """A fan that may be off for part of the time of use: one rate for the whole day cannot be shown."""

    peak: Peak
    off: Rate
    on: Rate
    running: list[slice]


@dataclass(frozen=True, eq=False)
class Trace:
    """CO2 at even steps, with NaN in the gaps."""

    times: Array
    co2: Array
    in_use: Array
    step: float
    clocks: Array
    """Seconds, in a time that fans keep."""
    lived_in: bool

    @classmethod
    def of(cls, times: Array, co2: Array, in_use: Array, lived_in: bool = False) -> "Trace | None":
        """From readings in order of time, in seconds. None if they are few, or over half an hour apart."""
        known = np.isfinite(co2)
        times, co2, in_use = times[known], co2[known].astype(float), in_use[known]
        changed = np.diff(co2, prepend=np.nan) != 0
        if changed.sum() < 20:
            return None
        # A slow sensor's value is repeated in the records between its reports.
        pace = float(np.median(np.diff(times[changed])))
        fresh = changed | (times - np.maximum.accumulate(np.where(changed, times, -np.inf)) > 0.95 * pace)
        times, co2, in_use, step = times[fresh], co2[fresh], in_use[fresh], max(pace, STEP)
        if step > 31 * MINUTE:
            return None
        slots, slot, counts = np.unique(np.rint((times - times[0]) / step), False, True, True)
        when, mean, used = (np.bincount(slot, each) / counts for each in (times - times[0], co2, in_use))
        # Short gaps are bridged. One NaN stands for a long one.
        kept = np.union1d(slots, slots[:-1] + 1)
        kept = np.union1d(kept, slots[:-1][np.diff(slots) == 3] + 2)
        grid = kept * step + np.median(when - slots * step)
        values = np.interp(grid, when, mean)
        values[np.isin(kept, slots[:-1][np.diff(slots) > (3 if step == STEP else 2)] + 1)] = np.nan
        return cls(
            grid + times[0], values, np.interp(grid, when, used) >= 0.5, step, grid + times[0], lived_in
        )

    def steps(self, seconds: float) -> int:
        return max(1, round(seconds / self.step))

    @cached_property
    def noise(self) -> float:
        return noise_of([self.co2])

    @cached_property
    def smooth(self) -> Array:
        """Means of half an hour."""
        width = self.steps(30 * MINUTE) | 1
        return np.convolve(np.pad(self.co2, width // 2, "edge"), np.full(width, 1 / width), "valid")

    @cached_property
    def empty(self) -> Array:
        """Where a steady level is the sensor's own. People who stay in hold it steady too."""
        found: Array = (self.smooth < FRESH) | ~(self.in_use | self.lived_in)
        return found

    @cached_property
    def excess(self) -> Array:
        """Above what this sensor reads in outdoor air: the level at which it rested within some days."""
        _, firsts, day = np.unique(self.times // DAY, True, True)
        lows = np.sort(_around(np.fmin.reduceat(self.smooth, firsts), np.nan))
        # Outdoor air itself varies, so it is the middle one of the days that came near the lowest.
        low = np.take_along_axis(lows, (lows < lows[:, :1] + 50).sum(1, keepdims=True) // 2, 1)[:, 0]
        resting = self.empty & (self.smooth < low[day] + 15 + 1.5 * self.noise)
        rested = _around(np.bincount(day, resting), 0).sum(1) * self.step >= 8 * HOUR
        found: Array = self.co2 - np.where(rested, low + self.noise / 2, np.fmin(low, OUTDOOR_CO2))[day]
        return found

    def stretches(self, where: Array | bool = True) -> list[slice]:
        """Times of use in which CO2 rose, with their breaks. Of a long record, an even sample."""
        used = self.in_use.copy()
        for gap in runs(~used)[1:-1]:
            used[gap] = gap.stop - gap.start <= self.steps(1.25 * HOUR)
        longest, found = self.steps(11 * HOUR), []
        for run in runs(used & where & np.isfinite(self.excess)):
            edges = np.linspace(run.start, run.stop, 2 + (run.stop - run.start) // longest).astype(int)
            for part in map(slice, edges[:-1], edges[1:]):
                rise = (self.co2[part] - np.minimum.accumulate(self.co2[part])).max()
                if part.stop - part.start > 4 and rise > _LEAST_RISE + 4 * self.noise:
                    found.append(part)
        return _sample(found)

    def rate(self, stretches: Sequence[slice]) -> Rate | None:
        """However wide its interval."""
        if len(stretches) < _LEAST_STRETCHES:
            return None
        return allow_for_arrivals(self._fit(stretches), self.excess, stretches, self.step)

    def _fit(self, stretches: Sequence[slice], aired: bool = False) -> Rate:
        return fit([self.excess[each] for each in stretches], self.step, self.noise, aired)

    @cached_property
    def all_stretches(self) -> list[slice]:
        return self.stretches()

    @cached_property
    def timer(self) -> Timer | None:
        if len(stretches := self.all_stretches) < _LEAST_STRETCHES:
            return None
        if (peak := usual_peak(self.clocks, self.excess, stretches, self.step)) is None:
            return None
        starved, running = (_within(stretches, each) for each in (peak.starved, ~peak.starved))
        if min(len(starved), len(running)) < _LEAST_STRETCHES:
            return None
        on = self._fit(running, aired=True) if peak.cause == "late_start" else self.rate(running)
        off = self._fit(starved)
        return Timer(peak, off, on, running) if on and off.value < on.interval[1] / 2.5 else None

    def level(self, stretches: Sequence[slice], rate: float) -> float:
        """The excess that the usual number of people would settle at, as the average person finds it."""
        ahead = self.steps(20 * MINUTE)
        keep = np.exp(-rate * ahead * self.step / HOUR)
        parts = [self.excess[each] for each in stretches]
        levels = np.concatenate([(each[ahead:] - keep * each[:-ahead]) / (1 - keep) for each in parts])
        levels = np.sort(levels.clip(1))
        # A little over the median, since comings and goings blur into the full room's level from below.
        return float(levels[np.searchsorted(levels.cumsum(), 0.6 * levels.sum())])

    def empty_rate(self) -> float | None:
        """The usual rate at which CO2 falls once people have left, and any fan has run on."""
        rates = []
        nights = runs(~self.in_use & np.isfinite(self.excess))
        for run in _sample([each for each in nights if each.stop - each.start > self.steps(2 * HOUR)]):
            fall = self.excess[run][self.steps(HOUR) : self.steps(7 * HOUR)]
            fall = fall[: np.argmax(np.append(fall, 0) < 50 + 2 * self.noise)]
            if len(fall) > max(3, self.steps(45 * MINUTE)) and fall[0] > _LEAST_RISE:
                hours = np.arange(len(fall)) * self.step / HOUR
                rates.append(-np.polyfit(hours, np.log(fall), 1, w=fall)[0])
        usual = float(np.median(rates)) if len(rates) > 1 else 0
        return round(usual, 2) if usual >= 0.01 else None


def estimate(trace: Trace | None, space: Space) -> Ventilation | None:
    """None where the readings are too thin or too flat to tell.

    No one rate fits the day of a room with a badly set timer. It gets that of its running fan, and an
    interval that holds both.
    """
    if trace is None:
        return None
    timer = trace.timer
    stretches = timer.running if timer else trace.all_stretches
    rate = timer.on if timer else trace.rate(stretches)
    if rate is None or not is_telling(rate, trace.step):
        return None
    litres, (low, high) = 1e6 * space.breath / trace.level(stretches, rate.value), rate.interval
    if timer:
        low = timer.off.value
    missing = capacity = None
    if space.volume_m3:
        flow = rate.value * space.volume_m3
        missing = int(round(flow * max(space.litres_needed / litres - 1, 0), -1))
        capacity = int(flow / 3.6 / space.litres_needed)
    figures = round(rate.value, 2), (round(low, 2), round(high, 2)), round(litres, 1), trace.empty_rate()
    return Ventilation(*figures, missing, capacity)


def is_telling(rate: Rate, step: float) -> bool:
    """Not at the end of the range, nor so fast that CO2 settles between two readings."""
    return bool(rate.margin < _WIDEST and RATES[1] < rate.value < min(RATES[-2], 2 * HOUR / step))


def runs(flags: Array) -> list[slice]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(map(slice, edges[::2], edges[1::2]))


def _within(stretches: Sequence[slice], where: Array) -> list[slice]:
    parts = (
        slice(each.start + run.start, each.start + run.stop)
        for each in stretches
        for run in runs(where[each])
    )
    return [each for each in parts if each.stop - each.start > 4]


def _sample(stretches: list[slice]) -> list[slice]:
    chosen = np.linspace(0, len(stretches) - 1, min(len(stretches), _MOST_STRETCHES))
    return [stretches[round(place)] for place in chosen]


def _around(daily: Array, beyond: float) -> Array:
    """For each day, a row of the nine days around it, which hold a weekend."""
    return sliding_window_view(np.pad(daily, 4, constant_values=beyond), 9)

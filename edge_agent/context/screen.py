"""Tells a sensor's fault codes from measurements, for every source.

A value that is impossible is never believed. One that failing sensors are known to send, or that lies past
any ordinary range, is believed only if the readings have come up to it: a room can reach 85 °C or
9,999 ppm, but it does not jump there. So is -1, where a sensor's zero may drift that far. A fire or a leak
may jump, and is told from a code by rising further.
"""

from collections.abc import Callable, Mapping
from functools import cache
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np

from edge_agent.comfort import Array
from edge_agent.core.durations import DAY
from edge_agent.core.quantities import LOWEST_CO2, QUANTITIES

_NO_VALUE = (9999, 99_999, 999_999, 32_767, 65_535, 3276.7, 6553.5, 9999.9, 2**31 - 1, 2**32 - 1)
"""What a register or a logger holds for no value, in the sensor's own unit."""
_NO_TEMPERATURE = (-50, -46.85, -45, -40, 0, 85, 99.9)
"""What common parts' formulas make of an empty register, and the DS18B20's value at power-on."""
_HIGHEST = {"co2_ppm": 40_000, "pm25_ugm3": 10_000, "pm10_ugm3": 20_000}
_NUMBER = (float, int)
_STEP_K = 10
_RISE = 1.05
_LIVELY = 24
_PAIRS = {"humidity_pct": "temperature_c", "outdoor_humidity_pct": "outdoor_c"}


class _Rule(NamedTuple):
    low: float
    high: float
    """What is possible."""
    usual: tuple[float, float]
    codes: Array
    plain: tuple[float, float]
    """Strictly between these there is nothing to look into."""
    stepwise: bool
    """Whether a jump is a difference, and not a ratio."""

    def coded(self, values: Any) -> Any:
        nearest = self.codes[np.searchsorted((self.codes[1:] + self.codes[:-1]) / 2, values)]
        return abs(values - nearest) <= 1e-6 * abs(nearest)

    def suspect(self, values: Any) -> Any:
        return self.coded(values) | (values < self.usual[0]) | (values > self.usual[1])

    def reached(self, value: float, believed: float, previous: float) -> bool:
        """`previous` is the last possible value, whether or not it was `believed`."""
        if _RISE * previous <= value <= 2 * previous and value > self.usual[1] and not self.coded(value):
            return True
        if self.stepwise:
            return abs(value - believed) <= _STEP_K
        return value <= 2 * believed if value >= 0 else believed <= -2 * value


@cache
def _rule(name: str) -> _Rule:
    quantity, indoors = QUANTITIES[name], name.removeprefix("outdoor_")
    if quantity.unit == "°C":
        return _Rule(quantity.low, quantity.high, (-60, 110), np.array(_NO_TEMPERATURE), (0, 84), True)
    low, high = quantity.readable
    low = {"co2_ppm": LOWEST_CO2, "humidity_pct": 1e-9}.get(indoors, low)
    scales = {1, *(scale for scale, _ in quantity.units.values() if scale > 1)}
    codes = np.unique([code * scale for code in _NO_VALUE for scale in scales])
    plain = (low, min(high, codes[0] - 1))
    if low < -1:
        codes, plain = np.union1d(codes, [-scale for scale in scales]), (-1, plain[1])
    return _Rule(low, high, (-inf, _HIGHEST.get(indoors, 1e30)), codes, plain, False)


def _failed_pair(humidity: Any, temperature: Any) -> Any:
    """No room has 0 % humidity. A sensor that fails gives that, or less, and the same in °C or °F."""
    return (humidity <= 0) & ((temperature == humidity) | (abs(temperature - (humidity - 32) / 1.8) < 0.01))


def _before_the_first(name: str, has_humidity: bool) -> float:
    """Many thermometers start at 0 °C. It is frost if it is outdoors, or beside a working hygrometer."""
    return 0 if has_humidity or name.startswith("outdoor_") else nan


class Screen:
    """Judges one sensor's samples as they come.

    `correct` gives a quantity's calibrated value, where the sensor has a calibration.
    """

    __slots__ = ("_believed", "_correct", "_jumped")

    def __init__(self, correct: Callable[[str, float], float] | None = None) -> None:
        self._correct = correct
        self._believed: dict[str, float] = {}
        self._jumped: dict[str, float] = {}
        """The newest value, where that was possible but not believed."""

    def resume(self, name: str, value: float) -> None:
        """Take up the last value that was believed before a restart."""
        self._believed[name] = value

    def __call__(self, sample: Mapping[str, object]) -> list[str]:
        """The quantities whose numbers are no measurements. What is not a number is passed over."""
        doubted = [
            temperature
            for humidity, temperature in _PAIRS.items()
            if isinstance(wet := sample.get(humidity), _NUMBER)
            and wet <= 0
            and isinstance(value := sample.get(temperature), _NUMBER)
            and _failed_pair(wet, value)
        ]
        for name, value in sample.items():
            if isinstance(value, _NUMBER) and name in QUANTITIES and name not in doubted:
                rule = _rule(name)
                if rule.plain[0] < value < rule.plain[1] or self._believes(name, rule, value, sample):
                    self._believed[name] = value
                    if self._jumped:
                        self._jumped.pop(name, None)
                else:
                    doubted.append(name)
        return doubted

    def _believes(self, name: str, rule: _Rule, value: float, sample: Mapping[str, object]) -> bool:
        true = self._correct(name, value) if self._correct else value
        if not rule.low <= true <= rule.high:
            return False
        first = _before_the_first(name, isinstance(wet := sample.get("humidity_pct"), _NUMBER) and wet > 0)
        believed = self._believed.get(name, first)
        previous, self._jumped[name] = self._jumped.get(name, believed), value
        return not rule.suspect(value) or rule.reached(value, believed, previous)


def fault_codes(columns: Mapping[str, Array]) -> dict[str, Array]:
    """What a `Screen` would doubt in one room's columns, oldest first. NaN is no value, and no fault."""
    doubted = {name: np.zeros(len(values), bool) for name, values in columns.items()}
    for humidity, temperature in _PAIRS.items():
        if humidity in columns and temperature in columns:
            dry = np.flatnonzero(columns[humidity] <= 0)
            doubted[temperature][dry] = _failed_pair(columns[humidity][dry], columns[temperature][dry])
    for name, values in columns.items():
        rule, bad = _rule(name), doubted[name]
        odd = np.flatnonzero((values <= rule.plain[0]) | (values >= rule.plain[1]))
        numbers = values[odd].astype(np.float64)
        bad[odd] |= (numbers < rule.low) | (numbers > rule.high)
        if len(suspects := odd[~bad[odd] & rule.suspect(numbers)]):
            first = _before_the_first(
                name, "humidity_pct" in columns and columns["humidity_pct"][suspects[0]] > 0
            )
            bad[_jumps(rule, values, suspects, bad, first)] = True
    return doubted


def _jumps(rule: _Rule, values: Array, suspects: Array, bad: Array, believed: float) -> list[int]:
    """Those of the rows `suspects` that the readings had not come up to."""
    usable = ~bad & (values == values)
    usable[suspects] = False
    plain = np.concatenate([[-1], np.flatnonzero(usable)])
    before = plain[np.searchsorted(plain, suspects) - 1]
    jumps, last, previous = [], -1, believed
    columns = (suspects, values[suspects], before, values[before])
    for row, value, earlier, its in zip(*(each.tolist() for each in columns), strict=True):
        if earlier > last:
            believed, previous, last = its, its, earlier
        if rule.reached(value, believed, previous):
            believed = value
        else:
            jumps.append(row)
        previous = value
    return jumps


def frozen(name: str, values: Array, seconds: Array) -> Array:
    """The rows, of one room's, in which a value that used to waver has stood for a day."""
    found = np.zeros(len(values), bool)
    edges = np.flatnonzero(np.diff(values[1:] == values[:-1], prepend=False, append=False))
    starts, ends = edges[::2], edges[1::2] + 1
    low, high = QUANTITIES[name].must_move or (0, 0)
    long = (seconds[ends - 1] - seconds[starts] >= DAY) & (values[starts] > low) & (values[starts] < high)
    for start, end in zip(starts[long].tolist(), ends[long].tolist(), strict=True):
        # A coarse sensor, or a log that repeats the last value, may well stand still.
        steps = np.diff(values[max(start - _LIVELY, 0) : start])
        if np.count_nonzero(steps[1:] * steps[:-1] < 0) >= _LIVELY / 4:
            found[start:end] = seconds[start:end] - seconds[start] >= DAY
    return found

"""The air change rate of a room that fills slowly, as an office does.

People who come one by one make one slow rise, and a fit of steady pieces blames its slowness on the air. A
second fit, of the usual day's rise, is free to blame the people, and errs the other way. The rate lies
between the two, and the further apart they are, the less can be told.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from edge_agent.comfort import Array
from edge_agent.context.air_changes import MISJUDGED, RATES, Rate, least
from edge_agent.core.durations import HOUR

_HOURS = np.arange(-1.5, 3, 1 / 12)
"""From when half the people have come."""
_MIDDLES, _SPREADS = np.linspace(-0.5, 0.5, 21), np.geomspace(0.08, 0.8, 10)
"""Hours: the mean and the standard deviation of the times at which people come."""
_SUDDEN = 0.22
"""Hours. The middle half of a class that files in can seem to take up to this long."""


def allow_for_arrivals(rate: Rate, excess: Array, stretches: Sequence[slice], step: float) -> Rate:
    """`rate` is that of steady pieces. It stands where people come together, or do not stay."""
    hours = step / HOUR
    low = max(rate.value, _fastest_fall(excess, stretches, hours))
    parts = [excess[each] for each in stretches]
    first, half, last = np.transpose([_quartiles(each, hours, low) for each in parts])
    rises = np.array(
        [
            np.interp(middle + _HOURS, np.arange(len(each)) * hours, each, right=np.nan)
            for middle, each in zip(half, parts, strict=True)
        ]
    )
    rises = rises[np.ptp(rises, axis=1) > 0]
    if np.median(last - first) < _SUDDEN or len(rises) <= len(stretches) / 2:
        return rate
    likeness = _shapes() @ _scaled(rises.mean(0))
    best = np.unravel_index(likeness.argmax(), likeness.shape)
    # Lessons and meetings break the rise: of the usual day, or of each day at another time.
    if likeness[best] < 0.9975 or np.median(_scaled(rises) @ _shapes()[best]) < 0.97:
        return rate
    # With each day left out in turn, and a low one taken, so that one odd morning cannot raise it.
    others = _shapes().reshape(len(RATES), -1, len(_HOURS)) @ (rises.sum(0) - rises).T
    high = max(low, math.exp(np.quantile(least(-others.max(1).T), 0.4, method="lower")))
    value = math.sqrt(low * high)
    # Noise and sparse readings count for more here, since the steps that they hide are small.
    return Rate(value, rate.chance, 1.5 * rate.bias, math.log(value / rate.value))


def _quartiles(excess: Array, hours: float, rate: float) -> Array:
    """The hours by which a quarter, half and three quarters of the people had come."""
    ahead = max(1, round(0.25 / hours))
    source = excess[ahead:] - math.exp(-rate * ahead * hours) * excess[:-ahead]
    marks = np.quantile(source, 0.85) * np.array([0.25, 0.5, 0.75])
    found: Array = np.interp(marks, np.maximum.accumulate(source), np.arange(len(source)) + ahead / 2)
    return found * hours


def _fastest_fall(excess: Array, stretches: Sequence[slice], hours: float) -> float:
    """The rate of the usual day's, as people go home. CO2 cannot fall faster than the air is changed."""
    rows = np.add.outer([each.stop for each in stretches], np.arange(-round(3 / hours), round(1 / hours)))
    ends, ahead = excess.take(rows, mode="clip"), round(0.75 / hours)
    if not (whole := np.isfinite(ends).all(1)).any():
        return 0
    usual = np.log(ends[whole].mean(0).clip(0) + MISJUDGED)
    return float((usual[:-ahead] - usual[ahead:]).max() / (ahead * hours))


@cache
def _shapes() -> Array:
    """The rise at each rate, middle and spread."""
    people = np.exp(-(((_HOURS - _MIDDLES[:, None, None]) / _SPREADS[:, None]) ** 2) / 2).cumsum(2)
    kept = np.triu(np.exp(RATES[:, None, None] * (_HOURS[:, None] - _HOURS)))
    return _scaled(np.einsum("mst,rtu->rmsu", people, kept))


def _scaled(rises: Array) -> Array:
    """So that the product of two is their correlation."""
    rises = rises - rises.mean(-1, keepdims=True)
    found: Array = rises / np.linalg.norm(rises, axis=-1, keepdims=True)
    return found

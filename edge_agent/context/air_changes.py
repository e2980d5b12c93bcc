"""The air change rate that best explains stretches of CO2, with no head count.

While the number of people is steady, CO2 nears a level exponentially at the air change rate, whether it rises
or falls. So for each of `RATES`, dynamic programming splits a stretch into the exponential pieces that fit it
best. The answer is the rate with the least misfit over all stretches.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge_agent.comfort import Array
from edge_agent.core.durations import HOUR

RATES = np.geomspace(0.08, 20, 22)
"""Air changes an hour."""
MISJUDGED = 20
"""ppm by which the outdoor level may be out."""
_Z90 = 1.645
"""Standard deviations on either side that hold nine in ten."""

_LAG = 200
"""Seconds by which a usual sensor, in its case, trails the air."""
# Costs, in variances of the noise.
_PIECE = 12
_SKIP = 4
"""To leave out a reading, such as one taken while a class files in."""
_DISSENT = 4
"""A piece's misfit grows only as a logarithm past this, so that one open window cannot set the rate."""


class Rate(NamedTuple):
    """Air changes an hour. Its errors are standard deviations of its logarithm."""

    value: float
    chance: float
    """From the differences between the stretches."""
    bias: float
    """What more stretches would not mend: the sensor's lag and noise, and readings that are far apart."""
    blur: float = 0
    """What was added to its logarithm for people who come one by one. It may be out by nearly as much."""

    @property
    def margin(self) -> float:
        """The factor on either side that holds nine in ten."""
        return math.exp(_Z90 * math.hypot(self.chance, self.bias, 0.75 * self.blur))

    @property
    def interval(self) -> tuple[float, float]:
        return self.value / self.margin, self.value * self.margin


def fit(stretches: Sequence[Array], step: float, quiet_noise: float, aired: bool = False) -> Rate:
    """From two or more stretches of ppm above outdoors, each with a reading every `step` seconds.

    `aired` says that they open with the fall that a fan makes as it starts, while people are in.
    """
    swings = np.array([np.ptp(each) for each in stretches])
    # Where readings are far apart, the comings and goings themselves look like noise.
    noise = min(noise_of(stretches), math.hypot(quiet_noise, 0.01 * swings.mean()))
    keep = math.exp(-step / _LAG)
    scales = np.hypot(noise, 0.007 * swings) * math.hypot(1, keep)
    # Undoing the lag leaves each exponential's rate as it was.
    unlagged = [
        (each[1:] - keep * each[:-1] + MISJUDGED * (1 - keep)) / scale
        for each, scale in zip(stretches, scales, strict=True)
    ]
    misfits = _misfits(unlagged, step, aired)
    count = len(stretches)
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), 200)
    low, high = np.quantile(least(draws @ misfits), (0.16, 0.84))
    pooled = misfits.sum(0)
    value = math.exp(least(pooled[None])[0])
    # A few stretches may agree by luck, though other rates fit them nearly as well.
    vagueness = np.average(np.log(RATES / value) ** 2, weights=np.exp((pooled.min() - pooled) / 4)) ** 0.5
    chance = max((high - low) / 2 * count / (count - 1), vagueness)
    bias = math.hypot(0.075, 2 * noise / swings.mean(), 0.12 * value * step / HOUR)
    return Rate(value, float(chance), bias)


def noise_of(stretches: Sequence[Array]) -> float:
    """The standard deviation of a reading, from the calmer third differences."""
    differences = np.abs(np.concatenate([np.diff(each, 3) for each in stretches]))
    return max(float(np.nanquantile(differences, 0.35)) / (0.454 * math.sqrt(20)), 1)


def least(misfits: Array) -> Array:
    """The logarithm of the rate at which each row is least, by a parabola through three points."""
    place = misfits.argmin(1).clip(1, len(RATES) - 2)
    before, at, after = np.take_along_axis(misfits, place[:, None] + [-1, 0, 1], 1).T
    shift = (before - after) / np.maximum(2 * (before + after - 2 * at), 1e-9)
    found: Array = np.log(RATES[place]) + shift.clip(-1, 1) * math.log(RATES[1] / RATES[0])
    return found


def _misfits(stretches: Sequence[Array], step: float, aired: bool) -> Array:
    """The cost of each stretch's best split, at each rate. The arrays run: rate, stretch, a piece's start."""
    length = max(map(len, stretches))
    starts = np.array([length - len(each) for each in stretches])
    values = np.array([np.pad(each, (length - len(each), 0)) for each in stretches]).T[..., None]
    # By the age of a piece, oldest first, so that the last columns serve the pieces that end at any reading.
    counts = np.arange(length, 0, -1.0)
    decays = np.exp(-(counts - 1) * RATES[:, None, None] * step / HOUR)
    decay_sum, decay_squares = (each[..., ::-1].cumsum(2)[..., ::-1] for each in (decays, decays**2))
    decay_mean = decay_sum / counts
    per_variance = (counts > 1) / np.maximum(decay_squares - decay_sum * decay_mean, 1e-12)
    long = counts * step > 1.25 * HOUR
    later = (np.arange(length) - starts[:, None]) * step >= aired * HOUR / 2

    totals, weights = np.zeros((len(stretches), length)), np.zeros((len(RATES), len(stretches), length))
    best = np.zeros((len(RATES), len(stretches), length + 1))
    for end, value in enumerate(values, 1):
        if end - 1 <= starts.max():
            best[:, starts > end - 1, end - 1], best[:, starts == end - 1, end - 1] = np.inf, 0
        ages, total, weighted = np.s_[..., -end:], totals[:, :end], weights[..., :end]
        total += value
        weighted += decays[ages] * value
        mean = total / counts[ages]
        covariance = weighted - decay_mean[ages] * total
        size = covariance * per_variance[ages]
        # The sum of squares is the same for every split, so only what a piece explains of it is counted.
        explained = size * covariance + mean * total
        at_own_rate = explained.max(0)
        under_outdoors = mean < size * decay_mean[ages]
        explained = np.where(under_outdoors, weighted**2 / decay_squares[ages], explained)
        dissent = _DISSENT * np.log1p(np.abs(at_own_rate - explained, dtype=np.float32) / _DISSENT)
        # A long or last fall is that of a room that people have left. It shows leaks, and has no say.
        left = (size[0] > 0) & (long[ages] | (end == length)) & later[:, :end]
        cost = (best[..., :end] - at_own_rate + dissent * ~left).min(2) + _PIECE
        best[..., end] = np.minimum(cost, best[..., end - 1] + _SKIP - value.T**2)
    found: Array = (best[..., length] - best[..., length].min(0)).T
    return found

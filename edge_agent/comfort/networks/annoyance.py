"""How annoying a sound level is at this time of day in this kind of place: an FNN of 60 rules."""

from functools import cache
from typing import get_args

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.networks import weights
from edge_agent.comfort.networks.fnn import FNN
from edge_agent.comfort.profiles import Zone

ZONES = get_args(Zone)
PERIODS = ("morning", "afternoon", "night")
QUIETEST, LOUDEST = 20, 80
"""The levels of the first and the last set, in dB(A)."""

SHAPES = {"centres": (12,), "inverse_widths": (12,), "rules": (5, 3, 4)}
"""Five sets for the level, three for the period and four for the zone."""

_STEPS = 2001  # Every tenth of a decibel from 0 to 200. One more place in the table answers NaN.
_PERIOD_OF_MINUTE = np.repeat([2, 0, 1, 2], 60 * np.diff([0, 7, 12, 22, 24]))
_ROW_OF_MINUTE = (_PERIOD_OF_MINUTE * (_STEPS + 1) + 0.5).astype(np.float32)  # The half rounds the level.


def annoyance(level_dba: Array, minute_of_week: Array, zone: Zone) -> Array:
    """From 0 (not annoyed) to 1 (extremely annoyed), to two decimals. NaN where the level is NaN."""
    places = np.fmin(level_dba * 10, _STEPS) + _ROW_OF_MINUTE.take(minute_of_week, mode="wrap")
    degrees: Array = _table(zone).take(places.astype(np.intp))
    return degrees


def inputs(level_dba: Array, period: Array, zone: Array) -> Array:
    """The network's inputs (3, readings), each from 0 to 1. Periods and zones are given by index."""
    level = np.clip((level_dba - QUIETEST) / (LOUDEST - QUIETEST), 0, 1)
    return np.array(np.broadcast_arrays(level, period / (len(PERIODS) - 1), zone / (len(ZONES) - 1)))


def network(centres: Array, inverse_widths: Array, rules: Array) -> FNN:
    """An `FNN` has as many sets for each input, so the shorter inputs get some that never fire."""
    real = real_sets(rules.shape)
    padded = FNN(np.full(real.shape, 1e3), np.ones(real.shape), np.zeros((1, real.shape[1] ** len(real))))
    padded.centres[real], padded.inverse_widths[real] = centres, inverse_widths
    real_rules(padded, rules.shape)[:] = rules
    return padded


def real_sets(shape: tuple[int, ...]) -> Array:
    return np.arange(max(shape)) < np.array(shape)[:, None]


def real_rules(padded: FNN, shape: tuple[int, ...]) -> Array:
    return padded.weights.reshape([max(shape)] * len(shape))[tuple(map(slice, shape))]


@cache
def _table(zone: Zone) -> Array:
    """The network has few distinct inputs, so it runs once for them all."""
    shipped = weights.read(weights.SHIPPED / "annoyance-fnn.json", "annoyance", {"fnn": SHAPES})
    period, step = np.indices((len(PERIODS), _STEPS + 1)).reshape(2, -1)
    degrees = network(**shipped.arrays)(inputs(step / 10, period, np.array(ZONES.index(zone))))[0]
    return np.where(step < _STEPS, degrees.clip(0, 1).round(2), np.nan).astype(np.float32)

"""The mean vote to expect of people who have not voted yet, from a network fitted to field studies."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.networks import weights
from edge_agent.comfort.networks.bp import BP
from edge_agent.comfort.pmv import CONDITIONS
from edge_agent.core.context import Cooling

COOLING: tuple[Cooling, ...] = ("none", "mixed", "mechanical")
INPUTS = ("temperature_c", "pmv", "humidity_pct", "outdoor_mean_c", "cooling")
LEAST_SLOPE = 0.05
"""Votes for each kelvin."""
PMV_SHARE = 0.15
"""Few studies measured radiant heat or air speed well. Where a room does, they must still count."""

# Stored weights depend on these. Each input is held within what the field studies cover, and then scaled.
_LOW, _HIGH, _MIDDLE, _SPREAD = np.array(
    [[-60, 90, 25, 5], [-9, 9, 0, 1], [10, 90, 50, 40], [-10, 35, 20, 10], [0, 2, 1, 2], [1, 1, 0, 1]],
    np.float32,
).T[..., None]

_LEEWAY = 2.5
"""How far the vote may lie from PMV, in rooms like those of the studies."""
# Far from the studies the vote gives way to PMV. Each ramp rises from 0 to 1 between two values.
_RAMPS = (
    ("temperature_c", 44, 36),  # The leeway under PMV,
    ("temperature_c", 4, 12),  # and over it.
    ("met", 0.95, 0.8),  # PMV's share, for people who are not awake, seated and in indoor clothes.
    ("met", 1.6, 2.2),
    ("clo", 1.6, 2.2),
)
_RAMP_ROWS = np.array([CONDITIONS.index(name) for name, _, _ in _RAMPS])
_RAMP_STARTS, _RAMP_WIDTHS = np.array([(a, b - a) for _, a, b in _RAMPS], np.float32).T[..., None]

_SHAPES: weights.Shapes = {"hidden": ("units", len(INPUTS) + 1), "output": (2, "units"), "bias": (2, 1)}


def inputs(pmv: Array, conditions: Array, outdoor_mean: Array | float, cooling: Cooling) -> Array:
    """The scaled `INPUTS` and a row of ones. An unknown outdoor mean stays NaN."""
    rows = np.empty((len(INPUTS) + 1, len(pmv)), conditions.dtype)
    rows[0], rows[1], rows[2], rows[3] = conditions[0], pmv, conditions[3], outdoor_mean
    rows[4:] = COOLING.index(cooling)
    rows.clip(_LOW, _HIGH, rows)
    rows -= _MIDDLE
    rows /= _SPREAD
    return rows


def baseline(temperature: Array, pmv: Array) -> Array:
    """What the network adds to. It never falls with temperature or PMV, so they count at least so much."""
    line: Array = LEAST_SLOPE * (temperature - 25) + PMV_SHARE * pmv
    return line


@dataclass(frozen=True)
class Sensation:
    network: BP
    """Its first output is for a known outdoor mean, and its second does without."""

    @classmethod
    def read(cls, path: Path) -> "Sensation":
        stored = weights.read(path, "sensation", {"bp": _SHAPES}).arrays
        return cls(BP(**{name: each.astype(np.float64) for name, each in stored.items()}))

    def __call__(self, pmv: Array, conditions: Array, outdoor_mean: Array | float, cooling: Cooling) -> Array:
        air, rows = conditions[0], inputs(pmv, conditions, outdoor_mean, cooling)
        unknown = np.isnan(rows[3])
        rows[3][unknown] = 0
        # The sums are in float64, so that a reading gets the same two decimals in a batch of any size.
        informed, uninformed = self.network(rows.astype(np.float64)).astype(rows.dtype)
        vote = np.where(unknown, uninformed, informed) + baseline(air, pmv)
        ramps = conditions.take(_RAMP_ROWS, axis=0)
        ramps -= _RAMP_STARTS
        ramps /= _RAMP_WIDTHS
        under, over = ramps.clip(0, 1, ramps)[:2] * _LEEWAY
        apart = np.minimum(np.maximum(vote - pmv, -under), over)
        blend: Array = pmv + apart * (1 - np.maximum.reduce(ramps[2:]))
        return blend


@cache
def shipped() -> Sensation:
    return Sensation.read(weights.SHIPPED / "sensation-bsa-bp.json")


def expected(pmv: Array, conditions: Array, outdoor_mean: Array | float, cooling: Cooling) -> Array:
    """The mean vote for `pmv.CONDITIONS` (6, readings) and their PMV. Like PMV, it may pass ±3.

    `outdoor_mean` is the running mean in °C, or NaN, and `cooling` is one of `COOLING`.
    """
    return shipped()(pmv, conditions, outdoor_mean, cooling)

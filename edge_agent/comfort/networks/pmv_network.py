"""PMV from a BP network, inside the range that it was trained on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.networks.bp import BP, KernelPCA, with_ones

FEATURES = (
    *("temperature_c", "radiant_above_air_k", "air_speed_ms", "humidity_pct", "met", "clo"),
    *("convection", "bareness", "sweating_met"),
)
"""What the network sees. The first six have a stated range; the others follow from them.

The equation has corners where still air's convection takes over and where sweating starts. Smooth units
fit corners badly, so those two come ready made. Stored weights depend on these formulas:

    bareness = 1 / (clo + 1 / 1.4)
    rise = (33.8 - 0.45 air - 0.55 radiant) * bareness / 1.4 + 0.55 (radiant - air)
    convection = max(|rise| * _NATURAL, speed²) ** 0.25
    sweating_met = max(met, 1)

`rise` is about how much warmer than the air the clothing is, which drives natural convection.
"""

_NATURAL = (2.38 / 12.1) ** 4  # The squared air speed that cools as much as 1 K of natural convection.
_LINES = np.array(
    [  # All that is linear in the formulas, for one product. Columns: `pmv.CONDITIONS`, and a constant.
        [1, 0, 0, 0, 0, 0, 0],
        [-1, 1, 0, 0, 0, 0, 0],
        *np.eye(7)[2:6],
        np.array([-0.45, -0.55, 0, 0, 0, 0, 33.8]) * _NATURAL / 1.4,  # The first term of the rise.
        [0, 0, 0, 0, 0, 1, 1 / 1.4],  # 1 / bareness
        np.array([-0.55, 0.55, 0, 0, 0, 0, 0]) * _NATURAL,  # The second term, in sweating_met's row.
        [0, 0, 0, 0, 0, 0, 1],
    ],
    np.float32,
)
_SLOPES, _CONSTANTS = _LINES[:, :-1].copy(), _LINES[:, -1:].copy()


def features(conditions: Array) -> Array:
    """From `pmv.CONDITIONS` (6, readings) to `FEATURES` and a row of ones."""
    rows: Array = _SLOPES.dot(conditions)
    rows += _CONSTANTS
    speed, convection, bareness, spare, ones = rows[2], rows[6], rows[7], rows[8], rows[9]
    np.reciprocal(bareness, bareness)
    convection *= bareness
    convection += spare
    np.maximum(np.abs(convection), speed * speed, out=convection)
    np.sqrt(np.sqrt(convection, convection), convection)
    np.maximum(rows[4], ones, out=spare)
    return rows


def scaling(ranges: Array) -> Array:
    """The matrix that takes each of `features` from its range (features, 2) to ±1."""
    low, high = ranges.T
    matrix = np.diag(np.append(2 / (high - low), 1))
    matrix[:-1, -1] = (low + high) / (low - high)
    return matrix.astype(np.float32)


@dataclass(frozen=True)
class PmvNetwork:
    ranges: Array
    """(features, 2)"""
    network: BP
    """Its first output is PMV."""
    kernel: KernelPCA | None = None

    def __call__(self, conditions: Array) -> Array:
        """PMV for `pmv.CONDITIONS` (6, readings), or NaN outside `ranges`."""
        inputs = self._scaling.dot(features(conditions))
        outside = np.maximum.reduce(np.abs(inputs[:6])) > 1.0001
        vote: Array = self.network(with_ones(self.kernel(inputs[:-1])) if self.kernel else inputs)[0]
        vote[outside.nonzero()] = np.nan
        return vote

    @cached_property
    def _scaling(self) -> Array:
        return scaling(self.ranges)

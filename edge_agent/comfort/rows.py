"""The working matrix: a float32 row for each quantity and a column for each reading."""

from collections.abc import Sequence

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.pmv import CONDITIONS
from edge_agent.core.context import BITS, CONTEXT, NEEDED_BY
from edge_agent.core.quantities import LOWEST_CO2, QUANTITIES, quantity

WORKED_OUT = ("pmv", "iso_pmv", "sensation", "basis", "surface_humidity_pct")
"""Row `pmv` holds the vote that is graded, whatever its basis, and `iso_pmv` the one that is published."""
NAMES = tuple(dict.fromkeys([*CONDITIONS, *QUANTITIES, *CONTEXT, *WORKED_OUT]))
ROW = {name: row for row, name in enumerate(NAMES)}
RANGES = {name: (each.low, each.high) for name, each in QUANTITIES.items()} | CONTEXT
RANGES["co2_ppm"] = (LOWEST_CO2, QUANTITIES["co2_ppm"].high)

_HUGE = 1e30  # Poor on any scale, and still finite in float32.


class Rows:
    """Spreads the columns that a caller gives over the working matrix."""

    def __init__(self, names: Sequence[str]) -> None:
        self._rows = np.array([ROW[name if name in CONTEXT else quantity(name).name] for name in names], int)
        self._low = np.array([RANGES[name][0] for name in names])[:, None]
        self._high = np.array([RANGES[name][1] for name in names])[:, None]
        self._bits = np.array([BITS[name] if name in NEEDED_BY else 0 for name in names], np.int64)
        self._ordinary = np.minimum(self._high, _HUGE)

    def __call__(self, values: Array) -> tuple[Array, Array | None]:
        """From float64 (names, readings), which it overwrites. Absent and impossible values become NaN.

        Also gives each reading's `BITS` of impossible values, unless there is none at all.
        """
        bits = None
        if np.count_nonzero((values < self._low) | (values > self._ordinary)):
            np.copyto(values, np.nan, where=(impossible := (values < self._low) | (values > self._high)))
            values, bits = np.minimum(values, _HUGE), self._bits @ impossible
        matrix = np.empty((len(NAMES), values.shape[1]), np.float32)
        matrix.fill(np.nan)
        matrix[self._rows] = values
        return matrix, bits

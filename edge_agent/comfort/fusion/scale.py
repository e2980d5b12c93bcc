"""Places every factor on one scale, from 0 to 4, with the band edges at 1, 2 and 3."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.profiles import SOUND_USES, Profile
from edge_agent.comfort.rows import ROW
from edge_agent.core.quantities import FACTORS


class Input(NamedTuple):
    """One of a profile's `limits`, applied to a direct measurement or to an estimate."""

    limit: str
    estimate: bool = False
    beyond_doubt: bool = False
    """An estimate's second appearance, as a direct measurement, once it is far past its limits."""

    @property
    def factor(self) -> str:
        return "sound_dba" if self.limit in SOUND_USES else self.limit

    @property
    def domain(self) -> str:
        return str(FACTORS[self.factor].domain)


class Scale:
    """The outer bands are as wide as their neighbours, so each side is two lines that meet at 2."""

    def __init__(self, inputs: Sequence[Input], profile: Profile) -> None:
        none = (np.nan,) * 3
        limits = [[side or none for side in profile.limits[one.limit]] for one in inputs]
        excellent, good, fair = np.array(limits, np.float32).T[..., None].copy()  # Each (sides, inputs, 1).
        self._middle, self._inner, self._outer = good, good - excellent, fair - good
        self._rows = np.array([ROW[one.factor] for one in inputs], np.intp)

    def __call__(self, matrix: Array) -> Array:
        """Positions (inputs, readings), not yet held within 0 to 4. NaN where a factor does not count."""
        beyond = matrix.take(self._rows, axis=0) - self._middle
        # min(beyond / inner, 0) + max(beyond / outer, 0), in place. A low side's widths are negative.
        sides = beyond / self._inner
        beyond /= self._outer
        sides.clip(-np.inf, 0, sides)
        sides += beyond.clip(0, np.inf, beyond)
        positions: Array = np.fmax(sides[0], sides[1])
        positions += 2
        return positions

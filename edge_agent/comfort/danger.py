"""Levels that can harm within hours."""

from collections.abc import Collection
from itertools import compress, product
from typing import Any

import numpy as np

from edge_agent.comfort.estimates import BEYOND_DOUBT
from edge_agent.comfort.moisture import vapour
from edge_agent.comfort.profiles import Profile
from edge_agent.comfort.rows import ROW
from edge_agent.comfort.rules import STANDARD_VOTES, Block

ACUTE = {"co_ppm": (-np.inf, 50), "co2_ppm": (-np.inf, 5000), "temperature_c": (9, 35)}
"""From these values down and up. A temperature counts only where people are or may be asleep."""
FROST, FIRE = 4, 57
"""These count anywhere: pipes freeze in the corners, and a heat detector would sound."""
SULTRY_C, _SULTRY_PA = 32, 4000
"""No lower heat is a danger."""

DANGERS = [tuple(compress(ACUTE, flags[::-1])) for flags in product((0, 1), repeat=len(ACUTE))]
"""Each set of names, by the number whose bits they are."""


def is_sultry(air: Any, humidity: Any) -> Any:
    """So hot and humid that sweat cools too little: the dew point is 29 °C or more."""
    return (air >= SULTRY_C) & (vapour(np.clip(air, 0, 100), humidity) >= _SULTRY_PA)


class Danger:
    """The rule that comes last, so that nothing excuses what it finds."""

    def __init__(self, names: Collection[str], estimated: Collection[str], profile: Profile) -> None:
        watched = {*names}
        if "co2_ppm" in estimated:  # It is inferred from other gases, and leaps at a whiff of perfume.
            watched.discard("co2_ppm")
        if not profile.limits["pmv"].high:  # A cold store or a sauna.
            watched.discard("temperature_c")
        self.names = [name for name in ACUTE if name in watched]
        self._rows = np.array([ROW[name] for name in self.names], int)
        self._low, self._high = (np.array([[ACUTE[name][end]] for name in self.names]) for end in (0, 1))
        self._high = np.where(self._rows[:, None] == ROW["temperature_c"], SULTRY_C, self._high)
        self._bits = np.array([1 << list(ACUTE).index(name) for name in self.names], np.int8)[:, None]

    def __call__(self, block: Block) -> None:
        values = block.matrix.take(self._rows, axis=0)
        acute = (values <= self._low) | (values >= self._high)
        if not np.count_nonzero(acute):
            return
        if self.names[-1] == "temperature_c":
            air, profile = values[-1], block.profile
            sultry = is_sultry(air, block["humidity_pct"])
            acute[-1] &= (air < 20) | (air >= ACUTE["temperature_c"][1]) | sultry
            minded = block.in_use | profile.slept_in | (profile.is_bedtime & (air > 20))
            acute[-1] &= minded | (air <= FROST) | (air >= FIRE)
            vote, way = block["pmv"], np.sign(air - 20)
            np.copyto(vote, way * np.maximum(way * vote, self._poor(block)), where=acute[-1])
        block.danger = np.add.reduce(acute * self._bits, dtype=np.int8)

    @staticmethod
    def _poor(block: Block) -> float:
        """A vote that is poor even as an estimate."""
        return BEYOND_DOUBT * (block.profile.limits["pmv"].high or STANDARD_VOTES)[2]

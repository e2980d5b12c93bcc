"""Dempster-Shafer evidence on the four grades.

A subset of the grades is a number from 0 to 15, in which bit 0 is excellent and bit 3 is poor.
Evidence is held as commonalities: a subset's commonality is the mass of all the subsets that contain it.
In that form Dempster's rule is a product, and a single grade's commonality is its plausibility.
"""

from collections.abc import Sequence

import numpy as np

from edge_agent.comfort import Array

SUBSETS = tuple(range(16))
SINGLE = (0b0001, 0b0010, 0b0100, 0b1000)
OR_WORSE = (0b1111, 0b1110, 0b1100, 0b1000)
"""These are nested, so evidence on them never conflicts."""


def commonality(focal: Sequence[int] = SUBSETS, of: Sequence[int] = SUBSETS) -> Array:
    """The matrix that takes masses on the subsets `focal` to the commonalities `of` other subsets."""
    return np.array([[subset & holder == subset for holder in focal] for subset in of], np.float32)


def discount(commonalities: Array, reliability: Array | float) -> Array:
    """Move the unreliable share of each mass to "any grade". Reliability 0 is all ignorance."""
    discounted: Array = commonalities - 1
    discounted *= reliability
    discounted += 1
    return discounted


def combine(commonalities: Array, axis: int = 0) -> Array:
    """Dempster's rule over the sources along `axis`, with any conflict left on the empty set."""
    joint: Array = np.multiply.reduce(commonalities, axis=axis)
    return joint


def dempster(sources: Array, focal: Sequence[int] = SUBSETS) -> tuple[Array, float]:
    """Combine masses (sources, focal) into masses on the 16 subsets, and give the conflict too."""
    masses = np.linalg.solve(commonality(), combine(sources @ commonality(focal).T))
    conflict, masses[0] = float(masses[0]), 0
    if conflict > 1 - 1e-12:
        raise ValueError("The sources contradict each other wholly, so Dempster's rule has no answer.")
    return masses / (1 - conflict), conflict

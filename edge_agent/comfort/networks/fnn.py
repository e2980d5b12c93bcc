"""The five-layer fuzzy neural network: inputs, Gaussian sets, rules, normalisation, linear outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from edge_agent.comfort import Array

OFF, ON = 0.1, 0.9
"""The membership of a grade that does not apply, and of one that does."""

_FAINTEST = -30.0  # The least exponent of a set: below it, products would be slow subnormal numbers.


class Sets:
    """The second layer. A set's membership is exp(-((x - centre) * inverse_width)²)."""

    def __init__(self, centres: Array, inverse_widths: Array) -> None:
        self._centres, self._steepness = centres[..., None], -(inverse_widths[..., None] ** 2)

    def __call__(self, inputs: Array) -> Array:
        """From (..., inputs, readings) to (..., inputs, sets, readings), normalised for each input.

        The rules are products, so this also normalises their firing strengths.
        """
        sets: Array = inputs[..., None, :] - self._centres
        sets *= sets
        sets *= self._steepness
        np.exp(sets.clip(_FAINTEST, 0, sets), sets)
        sets /= np.add.reduce(sets, axis=-2, keepdims=True)
        return sets


@dataclass(frozen=True)
class FNN:
    """One network, or several of one shape along leading axes.

    There is a rule for each combination of sets, the first input's varying slowest, and it fires with
    their product.
    """

    centres: Array
    """(..., inputs, sets)"""
    inverse_widths: Array
    """(..., inputs, sets)"""
    weights: Array
    """(..., outputs, rules)"""

    @classmethod
    def worst_set_decides(cls, inputs: int, inverse_width: float = 6.0) -> Self:
        """A set in the middle of each band of the 0 to 4 scale; each rule gives its worst set's grade."""
        worst = np.indices([4] * inputs).max(axis=0).ravel()
        return cls(
            np.tile(np.arange(0.5, 4), (inputs, 1)),
            np.full((inputs, 4), inverse_width),
            np.where(worst == np.arange(4)[:, None], ON, OFF),
        )

    @classmethod
    def stack(cls, networks: Sequence["FNN"]) -> Self:
        """Run `networks` of one shape as one, in float32."""
        parts = zip(*((each.centres, each.inverse_widths, each.weights) for each in networks), strict=True)
        return cls(*(np.array(part, np.float32) for part in parts))

    def only(self, kept: Sequence[bool], rest: float) -> "FNN":
        """The smaller network that is left when the inputs that are not `kept` stay at `rest`."""
        resting = self.sets(np.full((len(kept), 1), rest))[..., 0]
        weights = self.weights.reshape(-1, *[resting.shape[1]] * len(kept))
        for index in np.flatnonzero(np.logical_not(kept))[::-1]:
            weights = np.tensordot(weights, resting[index], (index + 1, 0))
        return FNN(self.centres[[*kept]], self.inverse_widths[[*kept]], weights.reshape(len(weights), -1))

    @cached_property
    def sets(self) -> Sets:
        return Sets(self.centres, self.inverse_widths)

    def infer(self, sets: Array) -> Array:
        """The last three layers. The rule layer is never built whole, but contracted half at a time."""
        half = sets.shape[-3] // 2
        outputs: Array = self._folded @ firing(sets[..., half:, :, :])
        if half:
            first = firing(sets[..., :half, :, :])
            outputs = outputs.reshape(*first.shape[:-2], -1, *first.shape[-2:])
            outputs = np.einsum("...orn,...rn->...on", outputs, first)
        return outputs

    def __call__(self, inputs: Array) -> Array:
        """From (..., inputs, readings) to (..., outputs, readings)."""
        return self.infer(self.sets(inputs))

    @cached_property
    def _folded(self) -> Array:
        inputs, sets = self.centres.shape[-2:]
        return self.weights.reshape(*self.weights.shape[:-2], -1, sets ** (inputs - inputs // 2))


def firing(sets: Array) -> Array:
    """The strength of every rule: from (..., inputs, sets, readings) to (..., rules, readings)."""
    rules = sets[..., 0, :, :]
    for index in range(1, sets.shape[-3]):
        rules = rules[..., None, :] * sets[..., index, None, :, :]
        rules = rules.reshape(*sets.shape[:-3], -1, sets.shape[-1])
    return rules

"""Finds the worst factor of each domain and of the room, which gives the score and names the cause."""

from collections.abc import Sequence

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.fusion.dempster import SLACK, members_of
from edge_agent.comfort.fusion.scale import Input
from edge_agent.comfort.fusion.sources import LIMITS

_STEPS = 250  # To a band. One step is a tenth of a point of score.
_QUARTERS = np.array([(0, 0), (0, 250), (251, 500), (501, 750), (751, 1000)], np.float32).T.copy()
"""The first and the last step of each level."""


class Ranking:
    """Takes the positions (inputs, readings) of `inputs`, NaN where a factor does not count."""

    def __init__(self, inputs: Sequence[Input], domains: Sequence[str]) -> None:
        listed = sorted(inputs, key=lambda one: LIMITS.index(one.limit))
        self.factors = {one.factor: one.domain for one in listed}
        # Between equal positions the last of these is the cause: a direct input, and one without slack.
        ranked = sorted(listed, key=lambda one: (not one.estimate, one.domain not in SLACK))
        self.causes = np.array([None, *(one.factor for one in ranked)], object)

        self._of_factor = _members(list(self.factors), [one.factor for one in inputs])
        self._of_domain = _members(domains, [one.domain for one in inputs])
        self._tags = np.array([[1 + ranked.index(one)] for one in inputs], np.int8)[self._of_domain]
        self._input_slack = np.array([[one.estimate] for one in inputs], np.float32)
        self._domain_slack = np.array([[SLACK.get(domain, 0)] for domain in domains], np.float32)
        # Positions past 4 tell which poor factor is worst, but must not make up for slack.
        furthest = [[4 if one.estimate or one.domain in SLACK else np.inf] for one in inputs]
        self._furthest = np.array(furthest, np.float32)

    def __call__(self, positions: Array, level: Array) -> tuple[Array, Array]:
        """The score and the index into `causes`. Like `level`, each has the domains, then the room."""
        of_domains, causes = _worst(self._eased(positions).take(self._of_domain, axis=0), self._tags)
        of_room, cause = _worst((of_domains - self._domain_slack)[:, None], causes[:, None])

        steps = np.rint(np.concatenate([of_domains, of_room]) * _STEPS)
        first, last = _QUARTERS.take(level, axis=1)
        held = np.minimum(np.maximum(steps, first), last)
        return (4 * _STEPS - held).astype(np.float64) / 10, np.concatenate([causes, cause])

    def factor_levels(self, positions: Array) -> Array:
        """The level of each of `factors` on its own, or 0 where it does not count."""
        levels: Array = np.fmax(np.ceil(self.factor_positions(positions)).clip(1, 4), 0).astype(np.int8)
        return levels

    def factor_positions(self, positions: Array) -> Array:
        """The position of each of `factors`, less any slack."""
        worst: Array = np.fmax.reduce(self._eased(positions).take(self._of_factor, axis=0))
        return worst

    def _eased(self, positions: Array) -> Array:
        eased: Array = np.minimum(positions, self._furthest)
        eased -= self._input_slack
        return eased


def _worst(positions: Array, tags: Array) -> tuple[Array, Array]:
    """Along the first axis: the worst position, and the highest tag that has it. With none, NaN and 0."""
    worst = np.fmax.reduce(positions)
    return worst, np.maximum.reduce((positions == worst) * tags)


def _members(groups: Sequence[str], owners: Sequence[str]) -> Array:
    """A short group repeats its first member, which changes no maximum."""
    members = members_of(groups, owners)
    return np.where(members < 0, members[0], members)

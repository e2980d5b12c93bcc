"""The sources of evidence: which factors feed each, and what its model makes of them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.fusion.evidence import OR_WORSE, SINGLE, commonality
from edge_agent.comfort.fusion.scale import Input
from edge_agent.comfort.networks.fnn import FNN, OFF, Sets
from edge_agent.comfort.networks.models import INPUTS, Model
from edge_agent.core.quantities import FACTORS


def _group_of(factor: str) -> tuple[str, ...]:
    inputs = INPUTS.get(str(FACTORS[factor].domain), ())
    return inputs if factor in inputs or factor == "sound_dba" else (factor,)


GROUPS = tuple(dict.fromkeys(map(_group_of, FACTORS)))
"""The limits that one model weighs together. A factor that no network takes stands alone."""
ASPECTS = ("pmv", "thermal", "light", "sound", "air", "pollutants")
"""What a whole look at a room covers. A further factor joins one, so that no other room's belief falls."""
LIMITS = tuple(limit for group in GROUPS for limit in group)

_MET, _BROKEN = 0.06, 0.01
_BEST = _BROKEN  # Where `off_the_edges` puts a factor that was not measured.
_ALONE = FNN.worst_set_decides(1)


def off_the_edges(positions: Array) -> Array:
    """Positions as a model sees them: inside the scale, and at its best end in place of NaN.

    On an edge a network is undecided. So it sees a limit that is met from at least `_MET` inside the band,
    and one that is broken from at least `_BROKEN` outside, and the grade turns exactly at the limit.
    """
    held: Array = np.fmax(positions, _BEST)
    upper_edge = np.ceil(held.clip(0, 4, held))
    np.maximum(held, upper_edge - (1 - _BROKEN), out=held)
    upper_edge -= _MET
    np.minimum(held, upper_edge, out=held)
    return held


@dataclass(frozen=True)
class Source:
    """One body of evidence. The limits of its `group` that are not among its `inputs` sit at the best end."""

    group: tuple[str, ...]
    model: Model
    inputs: tuple[Input, ...]

    @property
    def domain(self) -> str:
        return self.inputs[0].domain

    @property
    def aspect(self) -> str:
        if self.group == ("pmv",):
            return "pmv"
        return "pollutants" if self.domain == "air" and len(self.group) == 1 else self.domain

    @property
    def estimate(self) -> bool:
        return self.inputs[0].estimate

    @property
    def seen(self) -> list[bool]:
        return [any(one.limit == limit for one in self.inputs) for limit in self.group]

    def plausibility(self, memberships: Array) -> Array:
        """Of excellent, good and fair. A membership is mass on "this grade or worse", so poor's is 1."""
        # An estimate's slack moves each mass to the next better grade.
        focal = [OR_WORSE[max(grade - self.estimate, 0)] for grade in range(4)]
        masses = np.maximum(memberships - OFF, 1e-9)
        plausibility: Array = commonality(focal, SINGLE[:3]) @ (masses / masses.sum(axis=0))
        return plausibility

    def network(self) -> FNN | None:
        """A fuzzy network, cut down to `inputs`, whose rules give plausibilities and not memberships."""
        if not isinstance(self.model, FNN):
            return None
        return replace(self.model, weights=self.plausibility(self.model.weights)).only(self.seen, _BEST)

    def __call__(self, positions: Array) -> Array:
        """`plausibility` by any kind of model."""
        inputs = np.full((len(self.group), positions.shape[1]), _BEST, np.float32)
        inputs[self.seen] = positions
        return self.plausibility(self.model(inputs))


def sources(limits: Collection[str], estimated: Collection[str], models: Mapping[str, Model]) -> list[Source]:
    """The sources that `limits` feed. Estimates pass through a model apart from direct measurements."""
    found = []
    for group in GROUPS:
        direct, estimates = [], []
        for one in (Input(limit) for limit in group if limit in limits):
            if one.factor not in estimated:
                direct.append(one)
                continue
            estimates.append(one._replace(estimate=True))
            if one.domain == "air" or one.limit == "pmv":
                direct.append(one._replace(beyond_doubt=True))
        model = models[Input(group[0]).domain] if len(group) > 1 else _ALONE
        found += [Source(group, model, tuple(inputs)) for inputs in (direct, estimates) if inputs]
    return found


class Panel:
    """Hears all the sources. Fuzzy networks share one layer of sets, and those of a size run as one."""

    def __init__(self, sources: Sequence[Source]) -> None:
        networks = [(network, source) for source in sources if (network := source.network())]
        networks.sort(key=lambda pair: len(pair[1].inputs))
        self._others = [source for source in sources if not isinstance(source.model, FNN)]
        self.sources = [source for _, source in networks] + self._others
        self.inputs = [one for source in self.sources for one in source.inputs]
        by_size = groupby((network for network, _ in networks), lambda network: len(network.centres))
        self._banks = [FNN.stack(list(bank)) for _, bank in by_size]
        centres = np.array([row for each, _ in networks for row in each.centres], np.float32)
        inverse_widths = np.array([row for each, _ in networks for row in each.inverse_widths], np.float32)
        self._sets = Sets(centres.reshape(-1, 4), inverse_widths.reshape(-1, 4))
        self._fuzzy_inputs = len(centres)

    def __call__(self, positions: Array) -> Array:
        """From the positions of `inputs` to each source's plausibilities (sources, 3, readings)."""
        positions = off_the_edges(positions)
        sets = self._sets(positions[: self._fuzzy_inputs])
        heard, end = [], 0
        for bank in self._banks:
            networks, inputs, _ = bank.centres.shape
            start, end = end, end + networks * inputs
            heard.append(bank.infer(sets[start:end].reshape(networks, inputs, 4, -1)))
        for source in self._others:
            start, end = end, end + len(source.inputs)
            heard.append(source(positions[start:end])[None])
        return np.concatenate(heard, dtype=np.float32)

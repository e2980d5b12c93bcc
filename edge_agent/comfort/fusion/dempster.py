"""Joins the sources by Dempster's rule, into a grade for each domain and one for the room."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.fusion.evidence import combine, discount
from edge_agent.comfort.fusion.sources import ASPECTS, Panel, Source
from edge_agent.core.quantities import DOMAINS

RELIABILITY = 0.95
SLACK = {"light": 1}
"""Grades by which a domain may be worse than the room."""


class Verdicts(NamedTuple):
    """The first two have a row for each of `Fusion.domains`, and a last one for the room."""

    level: Array
    """0 where there is nothing to grade."""
    plausibility: Array
    """(rows, 3, readings): of excellent, good and fair."""
    present: Array
    """1 for each source that had something to say, or else 0."""


class Fusion:
    """Everything that depends only on which sources there are is worked out once."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._panel = Panel(sources)
        sources, self.inputs = self._panel.sources, self._panel.inputs
        self.domains = [name for name in DOMAINS if any(name == source.domain for source in sources)]
        # Which inputs feed each source, then each domain, then the room.
        feeds = [[one in source.inputs for one in self.inputs] for source in sources]
        feeds += [[one.domain == domain for one in self.inputs] for domain in self.domains]
        self._feeds = np.array([*feeds, [True] * len(self.inputs)], np.float32)

        # These two index tables of plausibilities that end in 1s, so -1 picks "no objection".
        self._of_domain = members_of(self.domains, [source.domain for source in sources])
        # With slack, a domain finds the room as plausibly good as it finds itself fair.
        eased = np.arange(3) + [[SLACK.get(domain, 0)] for domain in self.domains]
        self._of_room = np.where(eased < 3, eased + 3 * np.arange(len(eased))[:, None], -1)
        # How much of each aspect a source has looked at. An estimate is worth half a look.
        looks = [[(source.aspect == each) / (1 + source.estimate) for source in sources] for each in ASPECTS]
        self._looks = np.array([row for row in looks if any(row)], np.float32)

    def __call__(self, positions: Array) -> Verdicts:
        """From positions (inputs, readings), NaN where a factor does not count."""
        count, readings = len(self._panel.sources), positions.shape[1]
        fed = np.sign(self._feeds.dot(positions == positions))  # 1 if any of its inputs is not NaN.
        sources = np.empty((count + 1, 3, readings), np.float32)
        joined = np.empty((len(self.domains) + 1, 3, readings), np.float32)
        sources[-1] = joined[-1] = 1
        sources[:-1] = discount(self._panel(positions), RELIABILITY * fed[:count, None])
        joined[:-1] = combine(sources.take(self._of_domain, axis=0))
        joined[-1] = combine(joined.reshape(-1, readings).take(self._of_room, axis=0))
        # The best grade that is at least half plausible: one past those that are not.
        level = np.add.reduce((joined < 0.5).view(np.int8), axis=1, dtype=np.int8)
        level += fed[count:].astype(np.int8)
        return Verdicts(level, joined, fed[:count])

    def belief(self, verdicts: Verdicts) -> Array:
        """The mass on "the room's grade or worse", less what missing sources could still make worse."""
        room = verdicts.plausibility[-1]
        ruled_out = (room < 0.5).astype(np.float32)
        # Plausibility rises with the grade, so this is the room's grade's less the next better one's.
        mass = np.minimum.reduce(room + ruled_out, initial=1) - np.maximum.reduce(room * ruled_out)
        unseen = len(ASPECTS) - np.add.reduce(self._looks.dot(verdicts.present).clip(0, 1))
        belief: Array = mass * (1 - unseen * (4 - verdicts.level[-1]) / (4 * len(ASPECTS)))
        return belief


def members_of(groups: Sequence[str], owners: Sequence[str]) -> Array:
    """(members, groups): where each group stands among `owners`, filled up with -1."""
    found = [[index for index, owner in enumerate(owners) if owner == group] for group in groups]
    most = max(map(len, found))
    return np.array([each + [-1] * (most - len(each)) for each in found]).T.copy()

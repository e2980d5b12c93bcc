"""The figures that are published, and the same as columns under the names of the record's flat fields."""

from typing import NamedTuple

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.danger import DANGERS
from edge_agent.comfort.networks.annoyance import annoyance
from edge_agent.comfort.plan import Graded, Plan
from edge_agent.comfort.pmv import ppd
from edge_agent.comfort.rules import BASES
from edge_agent.core.context import WINDOWS
from edge_agent.core.quantities import DOMAINS, FACTORS, GRADES

BLANK = {
    **dict.fromkeys(("grade", "cause"), np.array(None)),
    "level": np.array(0, np.int8),
    **dict.fromkeys(("score", "belief", "pmv", "ppd", "annoyance"), np.array(np.nan)),
    **{f"{domain}_level": np.array(0, np.int8) for domain in DOMAINS},
    **{f"{domain}_score": np.array(np.nan) for domain in DOMAINS},
    "sensation": np.array(np.nan),
    "partial": np.array(False),
    **dict.fromkeys(("basis", "window", "danger"), np.array(None)),
}
"""The columns that are always there, and what each holds where nothing was graded."""

CAUSES = (None, *FACTORS)
WORDS = {
    "grade": np.array([None, *GRADES], object),
    "basis": np.array([None, *BASES], object),
    "window": np.array(WINDOWS, object),
    "danger": np.array([" ".join(names) or None for names in DANGERS], object),
    **dict.fromkeys(("cause", *(f"{domain}_cause" for domain in DOMAINS)), np.array(CAUSES, object)),
}
"""Columns of words are worked out as indices into these."""


class Figures(NamedTuple):
    """The first two have a row for each of the plan's domains, and a last one for the room."""

    scores: Array
    causes: Array
    """Indices into `Ranking.causes`."""
    singles: dict[str, Array]
    """Belief, and whichever other columns of `BLANK` can be known."""


def scores_and_causes(plan: Plan, graded: Graded) -> tuple[Array, Array]:
    scores, causes = plan.ranking(graded.positions, graded.verdicts.level)
    if graded.levels is graded.verdicts.level:
        return scores, causes
    return np.where(graded.levels, scores, np.nan), causes * (graded.levels > 0)


def figures(plan: Plan, graded: Graded) -> Figures:
    block = graded.block
    numbers = {"belief": np.where(graded.levels[-1], plan.fusion.belief(graded.verdicts), np.nan)}
    if plan.thermal:
        pmv, taught = block["iso_pmv"], plan.thermal.is_taught
        sensation = block["sensation"] if taught else plan.thermal.sensation(block)
        numbers |= {"pmv": pmv, "ppd": np.rint(ppd(pmv) * 10) / 10, "sensation": sensation}
    if "sound_dba" in plan.names:
        sound = block.values[plan.names.index("sound_dba")].astype(np.float32)
        numbers["annoyance"] = annoyance(sound, block.minutes, plan.profile.zone)
    singles = dict(zip(numbers, rounded(np.array([*numbers.values()])), strict=True))
    if plan.thermal:
        singles["basis"] = (np.fmax(block["basis"], 0).astype(np.int8) + 1) * (pmv == pmv)
    if plan.has_outdoors:
        singles["window"] = plan.window(block, graded.positions)
    if block.danger is not None:
        singles["danger"] = block.danger
    return Figures(*scores_and_causes(plan, graded), singles)


def columns(plan: Plan, graded: Graded, details: bool) -> dict[str, Array]:
    """`details` adds each domain's cause, each factor's level and side, and TVOC from an index."""
    scores, causes, singles = figures(plan, graded)
    block, levels, ranking = graded.block, graded.levels, plan.ranking
    codes = np.array([CAUSES.index(cause) for cause in ranking.causes], np.int8)
    found = {"grade": levels[-1], "cause": codes.take(causes[-1]), "level": levels[-1], "score": scores[-1]}
    found |= singles
    if graded.missing is not None:
        found["partial"] = graded.missing > 0
    for row, domain in enumerate(plan.fusion.domains):
        found[f"{domain}_level"], found[f"{domain}_score"] = levels[row], scores[row]
        if details:
            found[f"{domain}_cause"] = codes.take(causes[row])
    if details:
        for factor, level in zip(ranking.factors, ranking.factor_levels(graded.positions), strict=True):
            found[f"{factor}_level"] = level
            if len(FACTORS[factor].problems) > 1:
                found[f"{factor}_low"] = block[factor] < plan.profile.bands[factor].divide
        if "voc_index" in plan.names:
            found["tvoc_ugm3"] = block.values[plan.names.index("tvoc_ugm3")]
    return found


def rounded(values: Array) -> Array:
    """To two decimals, as the float64 that prints short. Adding 0 turns -0.0 into 0.0."""
    nearest: Array = (np.rint(values * 100) + 0).astype(np.float64) / 100
    return nearest

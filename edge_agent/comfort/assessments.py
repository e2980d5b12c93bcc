"""Verdicts as records, less the room, seq and time that the agent adds.

A block's records are filled in together, a column at a time.
"""

from typing import Any

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.advice import advise
from edge_agent.comfort.columns import Figures, figures, rounded
from edge_agent.comfort.danger import DANGERS
from edge_agent.comfort.networks.fnn import OFF, ON
from edge_agent.comfort.networks.models import INPUTS
from edge_agent.comfort.plan import Graded, Plan
from edge_agent.comfort.pmv import CONDITIONS
from edge_agent.comfort.rows import ROW
from edge_agent.comfort.rules import BASES, LIGHT_REASONS, Block
from edge_agent.core.context import BITS, CONTEXT, WINDOWS, missing_names
from edge_agent.core.quantities import DOMAINS, GRADES
from edge_agent.core.record import OUT_OF_RANGE, SCHEMA, UNCHANGED, Assessment, Domain

Numbers = dict[str, float]

_DIFFERENCES = np.eye(4, 3, dtype=np.float32) - np.eye(4, 3, -1, np.float32)
_NOTED = ("surface_humidity_pct", "background_dba")


def assessments(plan: Plan, graded: Graded) -> list[Assessment]:
    block, found = graded.block, figures(plan, graded)
    count, given = block.values.shape[1], dict(zip(plan.names, block.values.tolist(), strict=True))
    singles = {name: column.tolist() for name, column in found.singles.items()}
    zeros = [0] * count
    bits, impossible = (
        zeros if each is None else each.tolist() for each in (graded.missing, block.impossible)
    )
    _, unchanged = given.pop("missing_bits", None), given.pop("unchanged_bits", zeros)
    context = _rows({name: given.pop(name) for name in CONTEXT if name in given}, count)
    readings = _rows(given, count)

    domains = _domains(plan, graded, found)
    _add_figures(domains, plan, block, given | singles)
    if block.light_off is not None:
        _say_why_unlit(domains["light"], readings, block.light_off.tolist())
    assumed = _assumed(block)
    if "globe_c" in given:
        _add_radiant(domains["thermal"], readings, assumed)

    levels, scores = graded.levels[-1].tolist(), found.scores[-1].tolist()
    causes = plan.ranking.causes.take(found.causes[-1]).tolist()
    thermal, light, sound, air = map(domains.__getitem__, DOMAINS)
    beliefs, dangers, windows = singles["belief"], singles.get("danger", zeros), singles.get("window", zeros)
    records: list[Assessment] = [
        {
            "schema": SCHEMA,
            "grade": GRADES[level - 1] if level else None,
            "level": level or None,
            "score": scores[row] if level else None,
            "belief": beliefs[row] if level else None,
            "cause": causes[row],
            "partial": bits[row] > 0,
            "advice": "",
            "danger": [*DANGERS[dangers[row]]],
            "window": WINDOWS[windows[row]],
            "domains": {"thermal": thermal[row], "light": light[row], "sound": sound[row], "air": air[row]},
            "readings": readings[row],
            "estimated": [],
            "missing": {},
            "held": {},
            "assumed": assumed[row],
            "context": context[row],
        }
        for row, level in enumerate(levels)
    ]
    measured_tvoc = [True] * count if graded.measured_tvoc is None else graded.measured_tvoc.tolist()
    doubts = zip(records, bits, impossible, unchanged, measured_tvoc, strict=True)
    for record, missing, wrong, still, measured in doubts:
        if missing or plan.estimated or not measured:
            _mark_doubts(record, plan.estimated, _reasons(missing, wrong, still), measured)
        record["advice"] = advise(record, plan.profile)
    return records


def _rows(columns: dict[str, list[float]], count: int) -> list[Numbers]:
    """Without what is NaN."""
    rows: list[Numbers] = [{} for _ in range(count)]
    for name, column in columns.items():
        for row, value in enumerate(column):
            if value == value:
                rows[row][name] = value
    return rows


def _domains(plan: Plan, graded: Graded, found: Figures) -> dict[str, list[Domain]]:
    """Only a domain that has something to say has `factors`."""
    count, ranking = graded.levels.shape[1], plan.ranking
    factors: dict[str, list[dict[str, int]]] = {domain: [{} for _ in range(count)] for domain in DOMAINS}
    own_levels = ranking.factor_levels(graded.positions).tolist()
    for (factor, domain), levels in zip(ranking.factors.items(), own_levels, strict=True):
        rows = factors[domain]
        for row, level in enumerate(levels):
            if level:
                rows[row][factor] = level
    columns = (graded.levels, found.scores, ranking.causes.take(found.causes), _memberships(graded))
    verdicts = zip(*(column[:-1].tolist() for column in columns), strict=True)
    of_domain = dict(zip(plan.fusion.domains, verdicts, strict=True))
    return {domain: [*map(_domain, rows, *of_domain.get(domain, ()))] for domain, rows in factors.items()}


def _domain(
    factors: dict[str, int], level: int = 0, score: Any = None, cause: Any = None, membership: Any = None
) -> Domain:
    if level:
        return {
            "grade": GRADES[level - 1],
            "level": level,
            "score": score,
            "cause": cause,
            "membership": membership,
            "factors": factors,
        }
    if factors:
        return {"grade": None, "reason": "incomplete", "factors": factors}
    return {"grade": None, "reason": "no data"}


def _memberships(graded: Graded) -> Array:
    """(rows, readings, 4). A grade's mass is its plausibility less the next better one's, and poor's is 1."""
    masses = _DIFFERENCES @ graded.verdicts.plausibility
    masses[:, -1] += 1
    return rounded(OFF + (ON - OFF) * masses).transpose(0, 2, 1)


def _add_figures(
    domains: dict[str, list[Domain]], plan: Plan, block: Block, known: dict[str, list[Any]]
) -> None:
    """`known` has the readings and `Figures.singles`."""
    worked = block.matrix.take([ROW[name] for name in (*plan.restated, *_NOTED)], axis=0)
    *restated, surfaces, backgrounds = rounded(worked).tolist()
    for factor, values in zip(plan.restated, restated, strict=True):
        rows = domains[plan.ranking.factors[factor]]
        for domain, value, given in zip(rows, values, known.get(factor, values), strict=True):
            if abs(value - given) > 0.006 and "factors" in domain:
                domain.setdefault("judged", {})[factor] = value
    if plan.thermal:
        votes = (known[name] for name in ("pmv", "ppd", "sensation", "basis"))
        for thermal, surface, pmv, ppd, sensation, basis in zip(
            domains["thermal"], surfaces, *votes, strict=True
        ):
            if basis and "factors" in thermal:
                thermal["pmv"], thermal["ppd"] = pmv, ppd
                thermal["sensation"], thermal["basis"] = sensation, BASES[basis - 1]
                if surface == surface:
                    thermal["surface_humidity_pct"] = surface
    for sound, background, annoyance in zip(
        domains["sound"], backgrounds, known.get("annoyance", ()), strict=False
    ):
        if "factors" in sound:
            sound["annoyance"] = annoyance
            if background == background:
                sound["background_dba"] = background


def _say_why_unlit(lights: list[Domain], readings: list[Numbers], codes: list[int]) -> None:
    for light, read, code in zip(lights, readings, codes, strict=True):
        if code and "factors" not in light and not read.keys().isdisjoint(INPUTS["light"]):
            light["reason"] = LIGHT_REASONS[code]


def _assumed(block: Block) -> list[Numbers]:
    """The `CONDITIONS` that were not measured."""
    columns = {}
    if block.conditions is not None:
        unmeasured = np.where(np.isnan(block.matrix[: len(CONDITIONS)]), block.conditions, np.nan)
        columns = dict(zip(CONDITIONS[1:], rounded(unmeasured[1:]).tolist(), strict=True))
    return _rows(columns, block.values.shape[1])


def _add_radiant(thermals: list[Domain], readings: list[Numbers], assumed: list[Numbers]) -> None:
    """What follows from a globe is no assumption."""
    for thermal, read, guessed in zip(thermals, readings, assumed, strict=True):
        if "globe_c" in read and "radiant_c" in guessed:
            thermal["radiant_c"] = guessed.pop("radiant_c")


def _reasons(missing: int, impossible: int, unchanged: float) -> dict[str, str]:
    reasons = dict.fromkeys(missing_names(missing), "no data")
    for bits, reason in ((impossible, OUT_OF_RANGE), (unchanged, UNCHANGED)):
        if bits > 0:
            reasons |= dict.fromkeys(missing_names(int(bits) & missing), reason)
    return reasons


def _mark_doubts(
    record: Assessment, doubted: list[str], missing: dict[str, str], measured_tvoc: bool
) -> None:
    """Name the estimates and what is missing, and move held values out of the readings."""
    readings, held = record["readings"], record["held"]
    if not measured_tvoc and "tvoc_ugm3" not in doubted:
        doubted = sorted([*doubted, "tvoc_ugm3"], key=BITS.__getitem__)
    record["estimated"] = [name for name in doubted if name in readings]
    record["missing"] = missing
    for name in missing:
        if name in readings:
            held[name] = readings.pop(name)
    if "voc_index" in held and "tvoc_ugm3" in readings and not measured_tvoc:
        held["tvoc_ugm3"] = readings.pop("tvoc_ugm3")

"""The one way from readings to verdicts, prepared for a given set of columns, by day or by night."""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from edge_agent.comfort import Array, window
from edge_agent.comfort.danger import ACUTE, Danger
from edge_agent.comfort.estimates import Doubt, tvoc_from_index
from edge_agent.comfort.fusion.dempster import Fusion, Verdicts
from edge_agent.comfort.fusion.ranking import Ranking
from edge_agent.comfort.fusion.scale import Input, Scale
from edge_agent.comfort.fusion.sources import LIMITS, sources
from edge_agent.comfort.learning import LESSON, Lesson
from edge_agent.comfort.networks.models import Model
from edge_agent.comfort.profiles import Profile
from edge_agent.comfort.rows import ROW, Rows
from edge_agent.comfort.rules import Block, rules
from edge_agent.comfort.thermal import Thermal, ThermalSettings
from edge_agent.core.context import BITS, NEEDED_BY, RADIANT, UNHEARD
from edge_agent.core.quantities import QUANTITIES, quantity

_GOOD = 2


class Method(NamedTuple):
    """All that a `Grader` was given."""

    profile: Profile
    models: Mapping[str, Model]
    thermal: ThermalSettings
    lesson: Lesson | None = None


class Graded(NamedTuple):
    """A block of readings, graded. The last axis of each array counts them."""

    block: Block
    measured_tvoc: Array | None
    """False where TVOC is left to the VOC index."""
    positions: Array
    verdicts: Verdicts
    levels: Array
    """The verdicts' levels, with 0 for what is too incomplete to call good."""
    missing: Array | None
    """The `BITS` of what each reading lacks, if any can."""


class Plan:
    """Works out once all that depends on which columns are given, so that a reading costs few steps."""

    def __init__(self, given: Sequence[str], estimated: Collection[str], night: bool, method: Method) -> None:
        self.profile = profile = method.profile.periods[night]
        self._lesson = method.lesson if "temperature_c" in given else None
        derived = ["tvoc_ugm3"] * ("voc_index" in given) + [*LESSON] * bool(self._lesson)
        self.given, self.names = given, list(dict.fromkeys([*given, *derived]))
        names = self.names
        asleep = profile.is_night and profile.slept_in  # Then no motion does not mean nobody.
        self._rows, self._hours = Rows(names), (profile if asleep else method.profile).hours
        self._people = [ROW[name] for name in ("occupied", "in_use")[asleep:] if name in names]

        doubts = {quantity(name).name for name in estimated}
        self.estimated = [name for name in QUANTITIES if name in doubts]
        self.thermal = Thermal(names, profile, method.thermal) if "temperature_c" in names else None
        self._radiant = [names.index(name) for name in RADIANT if name in names]
        called_for = list(rules(names, profile, method.thermal.offset))
        self._rules = [rule for _, rule in called_for]
        if (danger := Danger(names, doubts, profile)).names:
            self._rules.append(danger)
        self.has_outdoors = "outdoor_c" in names or "outdoor_pm25_ugm3" in names

        factors = {*names, "pmv"} if self.thermal else {*names}
        limits = {name for name in _limits(method.profile, profile) if Input(name).factor in factors}
        doubts |= {"pmv"} if "temperature_c" in doubts else set()
        doubts |= {"tvoc_ugm3"} if "voc_index" in names else set()
        # With nothing to grade, PMV stands in as a source that is always missing.
        self.fusion = Fusion(sources(limits, doubts, method.models) or sources({"pmv"}, (), method.models))
        self._scale = Scale(self.fusion.inputs, profile)
        self._doubt = Doubt(self.fusion.inputs, profile, {name: high for name, (_, high) in ACUTE.items()})
        self.ranking = Ranking(self.fusion.inputs, self.fusion.domains)
        restated = {"pmv", *(factor for factor, _ in called_for)}
        self.restated = [factor for factor in self.ranking.factors if factor in restated]
        needs = [
            sum(BITS[name] for name in NEEDED_BY if NEEDED_BY[name] == each) for each in self.fusion.domains
        ]
        self._needs = np.array([*needs, sum(map(BITS.__getitem__, NEEDED_BY)) + UNHEARD])[:, None]

    def __call__(self, values: Array, minutes: Array) -> Graded:
        """Grade float64 `values` (given, readings), at one minute of the week or one for each."""
        block, measured_tvoc, positions = self.place(values, minutes)
        verdicts = self.fusion(positions)
        levels = verdicts.level
        if (missing := self._missing(block)) is not None:
            # What lacks a quantity cannot be called good, nor its room excellent.
            lacking = (missing & self._needs) > 0
            levels[-1] += lacking[-1] & (levels[-1] == 1)
            levels = levels.copy()
            levels[:-1] *= ~lacking[:-1] | (levels[:-1] > _GOOD)
            levels[-1] *= levels[:-1].any(axis=0)
        return Graded(block, measured_tvoc, positions, verdicts, levels, missing)

    def place(self, values: Array, minutes: Array) -> tuple[Block, Array | None, Array]:
        """The first half of grading: as far as each input's position on the scale."""
        values, measured_tvoc = self._derive(values)
        matrix, impossible = self._rows(values)
        in_use = self._hours.take(minutes)
        for row in self._people:  # The last overrules.
            in_use = np.where(np.isnan(matrix[row]), in_use, matrix[row] > 0)
        block = Block(self.profile, values, matrix, minutes, in_use, impossible)
        if self.thermal:
            block.conditions = self.thermal.conditions(matrix)
            matrix[ROW["pmv"]] = matrix[ROW["iso_pmv"]] = self.thermal.vote(block.conditions)
            if self.thermal.is_taught:
                matrix[ROW["sensation"]] = self.thermal.sensation(block)
        for rule in self._rules:
            rule(block)
        positions = self._scale(matrix)
        self._doubt(positions, matrix, measured_tvoc)
        return block, measured_tvoc, positions

    def window(self, block: Block, positions: Array) -> Array:
        """Codes of `WINDOWS`."""
        of_factors = self.ranking.factor_positions(positions)
        return window.decide(block, dict(zip(self.ranking.factors, of_factors, strict=True)), self.estimated)

    def _missing(self, block: Block) -> Array | None:
        """What is said to be missing, what is impossible, and the air's temperature beside radiant heat."""
        found = [] if block.impossible is None else [block.impossible]
        if "missing_bits" in self.given:
            found.append(np.fmax(block.values[self.names.index("missing_bits")], 0).astype(np.int64))
        if self._radiant and np.count_nonzero(airless := np.isnan(block["temperature_c"])):
            found.append(
                BITS["temperature_c"] * (airless & ~np.isnan(block.values[self._radiant]).all(axis=0))
            )
        return reduce(or_, found) if found else None

    def _derive(self, values: Array) -> tuple[Array, Array | None]:
        """Fill in what a row leaves to the Grader: TVOC from the VOC index, and what votes have taught."""
        if not (self._lesson or "voc_index" in self.given):
            return values, None
        values = np.vstack([values, np.full((len(self.names) - len(values), values.shape[1]), np.nan)])
        rows, measured = dict(zip(self.names, values, strict=True)), None
        if "voc_index" in rows:
            tvoc = rows["tvoc_ugm3"]
            given = (tvoc >= 0) & (tvoc < np.inf)
            np.copyto(tvoc, tvoc_from_index(rows["voc_index"]), where=~given)
            measured = given & ("tvoc_ugm3" not in self.estimated)
        if self._lesson:
            untaught = np.isnan(rows["vote_offset"]) & ~np.isnan(rows["temperature_c"])
            for name, column in self._lesson.columns(rows["temperature_c"]).items():
                np.copyto(rows[name], column, where=untaught)
        return values, measured


def _limits(profile: Profile, period: Profile) -> set[str]:
    """The period's own, and the other's for any further factor, so that all rows have the same columns."""
    own = {name for name in LIMITS if any(period.limits[name])}
    judged = {Input(name).factor for name in own}
    further = (name for name in LIMITS if Input(name).factor not in judged)
    return own | {name for name in further if any(any(each.limits[name]) for each in profile.periods)}

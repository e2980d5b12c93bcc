"""From what was measured to PMV and the expected sensation, assuming the rest."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from edge_agent.comfort import Array, adaptive, sensation
from edge_agent.comfort.learning import taught
from edge_agent.comfort.networks.models import Model
from edge_agent.comfort.pmv import CONDITIONS, pmv, radiant_from_globe
from edge_agent.comfort.profiles import Profile
from edge_agent.comfort.rows import ROW
from edge_agent.comfort.rules import Block

STILL_AIR = 0.1
USUAL_HUMIDITY = 50


class ThermalSettings(NamedTuple):
    model: Model
    offset: float
    globe_diameter: float


class Thermal:
    """For the columns `names`, by day or by night."""

    def __init__(self, names: Collection[str], profile: Profile, settings: ThermalSettings) -> None:
        self._model, self._offset, self._globe_diameter = settings
        self._cooling, self._at_home = profile.cooling, profile.zone == "residential"
        self._has_globe = "globe_c" in names
        self.follows_weather = profile.follows_weather and "outdoor_mean_c" in names
        # Those who vote are awake.
        self.is_taught = not profile.is_night and any(name.startswith("vote_") for name in names)
        # Each assumption is a line in the air temperature, held between two bounds.
        (cool, heavy), (warm, light) = profile.clothing
        slope = (light - heavy) / (warm - cool)
        as_air = (1, 0, -np.inf, np.inf)
        fixed = [(0, value, value, value) for value in (STILL_AIR, USUAL_HUMIDITY, profile.met)]
        lines = [as_air, as_air, *fixed, (slope, heavy - slope * cool, light, heavy)]
        self._assumptions = tuple(np.array(lines, np.float32).T[..., None].copy())

    def conditions(self, matrix: Array) -> Array:
        """`CONDITIONS` (6, readings), as measured or else as assumed. Without an air temperature, NaN."""
        slope, intercept, least, most = self._assumptions
        measured = matrix[: len(CONDITIONS)]
        air = measured[0]
        conditions: Array = slope * air
        conditions += intercept
        conditions.clip(least, most, conditions)
        if self.follows_weather:
            worn = adaptive.clothing(air, matrix[ROW["outdoor_mean_c"]], self._at_home)
            np.copyto(conditions[5], worn, where=worn == worn)
        np.copyto(conditions, measured, where=measured == measured)
        if self._has_globe:
            radiant = radiant_from_globe(matrix[ROW["globe_c"]], air, conditions[2], self._globe_diameter)
            np.copyto(conditions[1], radiant, where=(radiant == radiant) & np.isnan(measured[1]))
        return conditions

    def vote(self, conditions: Array) -> Array:
        """PMV to two decimals, so that the figure that is published is the one that was graded."""
        hundredths = (self._model(conditions) + self._offset) * 100
        nearest: Array = np.rint(hundredths)
        # float32 sums depend on the size of the batch, so a close call is settled in float64. So is a NaN,
        # by which a network says that the conditions are outside its range.
        settled = (np.abs(hundredths - nearest) < 0.495) | np.isnan(conditions[0])
        if len(rows := (~settled).nonzero()[0]):
            exact = self._exact(conditions.take(rows, 1).astype(np.float64), ~np.isnan(hundredths[rows]))
            nearest[rows] = np.rint((exact + self._offset) * 100)
        return nearest / 100

    def sensation(self, block: Block, learnt: bool = True) -> Array:
        """The mean vote to expect of the room's people, to two decimals."""
        assert block.conditions is not None
        expected = sensation.expected(
            block["iso_pmv"], block.conditions, block["outdoor_mean_c"], self._cooling
        )
        lesson = (block["vote_offset"], block["vote_slope"]) if learnt and self.is_taught else ()
        vote: Array = np.rint(taught(expected, *lesson) * 100) / 100
        return vote

    def _exact(self, conditions: Array, answered: Array) -> Array:
        """The model's vote where it `answered` in float32, and otherwise the equation's."""
        vote = np.full(len(answered), np.nan)
        vote[answered] = self._model(conditions.compress(answered, 1))
        if (unanswered := np.isnan(vote)).any():
            vote[unanswered] = pmv(conditions.compress(unanswered, 1))
        return vote

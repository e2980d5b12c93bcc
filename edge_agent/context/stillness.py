"""A value that looks fine and never changes may be a dead sensor's. After a while it is no all-clear.

A working sensor can rest as long, as CO2 at 400 ppm does in a holiday or PM2.5 at 0 behind a filter. So the
quantity is only said to be missing, and no alert is raised.
"""

from collections.abc import Mapping

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.profiles import Bands, Profile
from edge_agent.context.memory import Past
from edge_agent.core.context import BITS
from edge_agent.core.durations import DAY, HOUR
from edge_agent.core.quantities import QUANTITIES

_RESTS = {name: each.rests for name, each in QUANTITIES.items() if each.rests}
_ALWAYS_SENSED = ("temperature_c", "humidity_pct", "co2_ppm", "pm25_ugm3", "pm10_ugm3", "voc_index")
"""Any other that has never changed may be a spot reading or a passive sampler's result, unless it is 0."""
_MADE_BY_PEOPLE = ("co2_ppm", "sound_dba")
_PEOPLED = 12 * HOUR
"""These may stand for only a day if people were due for this long: more than one day off in a timetable."""
_LONGEST_STEP = 3 * HOUR
"""A longer gap between rows counts for no more, so that a few equal samples prove nothing."""


def unchanged(past: Past, columns: Mapping[str, Array], due: Array, profile: Profile) -> Array | None:
    """The `BITS` of the values that have stood too long, if any has. `due` is where people should be in."""
    seconds, never, found = np.rint(np.minimum(past.step, _LONGEST_STEP)), np.zeros(len(due), bool), None
    watched, peopled = past.total("watched", seconds, never), past.total("peopled", seconds * due, never)
    for name in _RESTS.keys() & columns:
        values = columns[name]
        moved = values != (before := past.before(f"{name} was", values))
        if name not in _ALWAYS_SENSED:
            moved &= (before == before) | (values == 0)
        stood = watched - past.last(f"{name} moved", watched, moved)
        still = stood >= _RESTS[name]
        if name in _MADE_BY_PEOPLE:
            still |= (stood >= DAY) & (peopled - past.last(f"{name} peopled", peopled, moved) >= _PEOPLED)
        if still.any():
            still &= QUANTITIES[name].wavers(values) & _passes(values, profile.bands.get(name, Bands()))
            found = BITS[name] * still | (0 if found is None else found)
    return found


def _passes(values: Array, bands: Bands) -> Array:
    """A value that is past its limit is no all-clear, and goes on counting in full."""
    low, high = bands.low[1] if bands.low else -np.inf, bands.high[1] if bands.high else np.inf
    return (values >= low) & (values <= high)

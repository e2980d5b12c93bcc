"""The one rule for whether a room is in use."""

from typing import NamedTuple

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.danger import SULTRY_C
from edge_agent.comfort.profiles import Profile
from edge_agent.context.memory import Past
from edge_agent.core.durations import DAY, HOUR, MINUTE

MOTION_HOLD = 15 * MINUTE
"""People who sit still are not seen."""
_SPIKE, _CO2_HOLD = 4 * MINUTE, 10 * MINUTE
_NOISE = 50 * MINUTE
"""A rise that lasts longer is no sensor's noise."""
WATCHED = 2 * HOUR
"""Less of a day's timetable than this says nothing of the day."""
_RISE, _CREEP = 60, 70
"""ppm within the hour, or within four as a few people make it: more than noise or outdoor air's change."""
_PLAIN_RISE, _PLAIN_LEVEL, _HIGH = 100, 600, 1000
EMPTY_BELOW = 800
_UNHEATED, _AS_OUTDOORS = 16, 550
_SINKING, _DIPPING = 0.01, 0.025
"""Shares of the level: its fall within the hour, and the last value's fall below it."""


class Presence(NamedTuple):
    in_use: Array
    timetabled: Array
    """People are expected by the clock, and no sensor sees them."""
    stirring: Array
    """CO2 rises as people make it."""
    deserted: Array
    """CO2 is measured, and gives no hint of anyone."""
    sign: Array
    """Someone may have come: they are seen, CO2 is stirring, or it has long been unable to tell."""
    set_back: Array
    """It is unheated, and its air is fresh. Only then can CO2 that has never risen show nobody."""

    def unsure(self, rows: Array) -> "Presence":
        """With the timetable back in force in `rows`, where CO2 that shows nobody cannot be believed."""
        return self._replace(in_use=self.in_use | rows, deserted=self.deserted & ~rows, sign=self.sign | rows)


def presence(
    past: Past,
    profile: Profile,
    minutes: Array,
    closed: Array | None,
    people: Array | None,
    co2: Array | None,
    air: Array | None,
) -> Presence:
    """`closed` is None where there is no calendar. `co2` has no held values."""
    timetable = profile.hours.take(minutes)
    seen = stirring = deserted = sign = set_back = away = np.zeros(len(minutes), bool)
    if people is not None:
        seen, timetable = past.since("occupied", people > 0) < MOTION_HOLD, timetable & (people != people)
    if profile.slept_in and profile.night:
        timetable = timetable | profile.night.hours.take(minutes)
    if closed is not None:
        timetable = timetable & ~closed
    if co2 is not None:
        proof, stirring, deserted, lasting = _breathing(past, co2, timetable)
        seen = seen | proof
        if air is not None:
            set_back = (air < _UNHEATED) & (co2 < _AS_OUTDOORS)
            stirring = stirring & (lasting | ~set_back)  # Else it is the sensor's noise.
        sign = stirring | seen | (timetable & (past.since("co2 deserted", deserted) > 2 * HOUR))
        # Where people live, an open window must not pass for a holiday.
        if closed is None and profile.zone in ("business", "school") and not profile.hours.all():
            away = _holiday(past, minutes, timetable & deserted, sign, stirring, set_back)
            if air is not None:  # In a heatwave, wide open windows keep CO2 flat.
                away = away & ~(air >= SULTRY_C)
    return Presence(seen | (timetable & ~away), timetable & ~seen, stirring, deserted, sign, set_back)


def _breathing(past: Past, co2: Array, timetable: Array) -> tuple[Array, Array, Array, Array]:
    """Whether CO2 proves that people are in, hints at them, shows nobody, and has been hinting for long.

    It falls in any empty room. So it is proof while it rises, or stays high.
    """
    level = past.recent_mean("co2 level", co2, 10 * MINUTE)
    rise = level - past.earlier("co2 earlier", level, HOUR / 2, most=6)
    sinking, dipping = rise < -_SINKING * level, co2.astype(np.float32) < level - _DIPPING * level
    making = (
        (co2 == co2) & ~dipping & ~sinking & (level >= np.where(rise >= _PLAIN_RISE, _PLAIN_LEVEL, _HIGH))
    )
    lasting = ~(past.since("co2 unmade", ~making) < _SPIKE)
    proof = past.since("co2 made", lasting) < _CO2_HOLD
    creep = level - past.earlier("co2 hours ago", level, 2 * HOUR, most=2)
    stirring = (rise >= _RISE) | (timetable & (creep >= _CREEP))
    quiet = (level < EMPTY_BELOW) | sinking
    return proof, stirring, quiet & ~stirring & ~proof, past.since("co2 unstirred", ~stirring) > _NOISE


def _holiday(
    past: Past, minutes: Array, watched: Array, sign: Array, stirring: Array, set_back: Array
) -> Array:
    """After a working day on which nobody came, nobody is expected until CO2 shows them.

    The day need not end first if the room is set back, or its people are well later than on any recent day.
    A heated room may just be well ventilated, and keeps its hours if its CO2 has never shown anyone.
    """
    day = minutes // (24 * 60)
    new_day = past.before("weekday", day) != day
    seconds = past.total("timetabled", np.rint(past.step) * watched, new_day)
    nobody = (past.total("signs", sign, new_day) == 0) & (seconds > WATCHED)
    arrived = stirring & (past.total("stirrings", stirring, new_day) == 1)
    latest = -past.recent_low("arrival", np.where(arrived, -seconds, np.nan), 7 * DAY)
    overdue = nobody & (set_back | (seconds > latest + WATCHED))
    nobody_came = new_day & (past.before("nobody", nobody) == 1) & (past.since("co2 stirred", stirring) >= 0)
    away: Array = past.last("holiday", ~sign, sign | nobody_came | overdue) == 1
    return away

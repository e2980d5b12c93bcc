"""Time zones, for whole columns. A zone of None is the machine's."""

import re
from bisect import bisect
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np

from edge_agent.comfort import Array
from edge_agent.core.zones import OFFSET, fixed, names
from edge_agent.history.reading.vocabulary import SUMMER_TIMES, ZONES

SECOND_US = 1_000_000
"""Times are counted in microseconds."""
MINUTE_US = 60 * SECOND_US
DAY_US = 24 * 60 * MINUTE_US

Passes = dict[tuple[int, int], float]
"""For each room and repeated hour: the latest time seen in it, or infinity once the clock has gone back."""


def zone_in(text: str) -> tzinfo | None:
    """The zone that a header or cell mentions: `Asia/Singapore`, `GMT-10:00` or `UTC`."""
    for name in re.findall(r"[a-z]+(?:/[a-z_-]+)+", text.lower()):
        if name in names():
            return ZoneInfo(names()[name])
    if offset := OFFSET.search(text) if re.search("(?i)utc|gmt", text) else OFFSET.fullmatch(text.strip()):
        return fixed(offset)
    if (short := abbreviation_in(text)) in ZONES:
        return timezone(timedelta(hours=ZONES[short]))
    return UTC if re.search(r"(?<![a-z])(utc|gmt)(?![a-z])", text.lower()) else None


def abbreviation_in(text: str) -> str:
    """One such as `IST` or `ACDT`, whether it is known or not."""
    found = re.search(rf"(?<=[ (\[_])(?:{'|'.join(ZONES)}|[A-Z]{{1,2}}[SD]T)\b", text)
    return found[0] if found else ""


def zone_with_summer(abbreviations: set[str]) -> tzinfo | None:
    """Where the times change between CST and CDT, CST is not China's."""
    found = [zone for pair, zone in SUMMER_TIMES.items() if abbreviations.issuperset(pair)]
    return ZoneInfo(found[0]) if found else None


def _changes(zone: tzinfo | None, times: Array) -> tuple[Array, Array]:
    """When the zone's clocks change around `times`, and its offset in minutes before and after each."""

    def offset(minute: int) -> int:
        ahead = datetime.fromtimestamp(minute * 60, UTC).astimezone(zone).utcoffset()
        return (ahead or timedelta()) // timedelta(minutes=1)

    days = range(int(times.min()) // MINUTE_US - 2880, int(times.max()) // MINUTE_US + 2880, 1440)
    changes, offsets = [], [offset(days[0])]
    for day in days:
        if (after := offset(day + 1440)) != offsets[-1]:
            changes.append(day + bisect(range(day, day + 1440), False, key=lambda at: offset(at) == after))
            offsets.append(after)
    return np.array(changes, np.int64) * MINUTE_US, np.array(offsets, np.int16)


def offsets_at(instants: Array, zone: tzinfo | None) -> Array:
    """Minutes ahead of UTC."""
    changes, offsets = _changes(zone, instants)
    found: Array = offsets[np.searchsorted(changes, instants, side="right")]
    return found


def offsets_of_clock(clock: Array, zone: tzinfo | None, rooms: Array, passes: Passes) -> Array:
    """Minutes ahead of UTC, for wall-clock times that are oldest first in each room.

    When the clocks go back an hour comes twice. Its second pass starts where a room's time repeats.
    """
    changes, offsets = _changes(zone, clock)
    before, after = (changes + side.astype(np.int64) * MINUTE_US for side in (offsets[:-1], offsets[1:]))
    period = np.searchsorted(np.maximum(before, after), clock, side="right")
    found: Array = offsets[period]
    for row in np.flatnonzero(clock >= np.append(after, np.iinfo(np.int64).max)[period]):
        hour = (rooms[row], changes[period[row]])
        latest = passes.get(hour, -np.inf)
        if clock[row] <= latest:
            found[row] = offsets[period[row] + 1]
        passes[hour] = np.inf if clock[row] < latest else clock[row]
    return found

"""The building view. The node filters, counts and ranks, so a browser gets one screenful at any size."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from edge_agent.core.quantities import GRADES
from edge_agent.web.rooms import Rooms
from edge_agent.web.search import matcher
from edge_agent.web.snapshot import Snapshot

STATES = (*reversed(GRADES), "none", "silent")
"""In the order shown. Each room is in one."""
FLAGS: dict[str, Callable[[Snapshot], object]] = {
    "danger": lambda room: room.glance.danger,
    "incomplete": lambda room: room.glance.partial and room.state != "silent",
}
"""What a room may be besides."""
MOST_ROOMS = 1500
"""In one reply."""
MENUS, MENU_LENGTH = 8, 500
"""Tags past these limits get no menu. Search still finds them."""
NAMED = 5
"""How many rooms or places a notice names."""

_RANK = {state: rank for rank, state in enumerate(STATES)}
_GROUPS = ("danger", "occupied", "empty", "silent")


def building(
    rooms: Rooms, search: str, tags: Mapping[str, str], state: str | None, limit: int
) -> dict[str, Any]:
    """The first `limit` rooms that match `search`, and have all of `tags` and the `state` or flag."""
    everything = found = list(rooms)
    values = _tag_values(everything)
    for key, value in tags.items():
        found = [room for room in found if room.tags.get(key) == value]
    if search.strip():
        found = list(filter(matcher(search, values), found))
    counts = Counter(room.state for room in found)
    flagged = {flag: list(filter(has, found)) for flag, has in FLAGS.items()}
    if state:
        found = flagged[state] if state in FLAGS else [room for room in found if room.state == state]

    ids = Counter(room.id for room in everything) if rooms.other_nodes else Counter()
    shared = {room for room, count in ids.items() if count > 1}
    first = heapq.nsmallest(min(limit, MOST_ROOMS), found, key=_urgency)
    menus = sorted(key for key in values if len(values[key]) <= MENU_LENGTH)[:MENUS]
    health = rooms.live.health()
    return {
        "total": len(everything),
        "matching": len(found),
        "counts": {each: counts[each] for each in STATES} | {flag: len(its) for flag, its in flagged.items()},
        "rooms": [_tile(room, room.id in shared) for room in first],
        "tags": {key: sorted(values[key]) for key in menus},
        "unknown_tags": {key: value for key, value in tags.items() if value not in values.get(key, ())},
        "shared": _some(sorted(shared)),
        "others": rooms.other_nodes and rooms.other_nodes.health(),
        "health": {**health, "sensors": {"drivers": health["sensors"]["drivers"]}},
        "low_batteries": _some(rooms.with_low_batteries(health)),
        **_troubles(everything),
    }


def _troubles(everything: list[Snapshot]) -> dict[str, Any]:
    """Of the whole building, so that no filter hides them."""
    speaking = {room.node for room in everything if not room.silent}
    unread = [room for room in everything if room.state == "silent" and room.node in speaking]
    return {
        "all_silent": bool(everything) and not speaking,
        "silent_nodes": sorted(filter(None, {room.node for room in everything} - speaking)),
        "silent_rooms": _some([room.name for room in unread]),
        "silent_places": _silent_places(unread, everything),
        "dangers": _some([room.name for room in everything if room.glance.danger]),
    }


def _silent_places(silent: list[Snapshot], everything: list[Snapshot]) -> list[dict[str, str]]:
    """A tag, or else a set of them, whose several rooms are all silent, as if a floor's gateway died."""

    def places(rooms: list[Snapshot]) -> Counter[tuple[tuple[str, str], ...]]:
        sets = Counter(tuple(room.tags.items()) for room in rooms if len(room.tags) > 1)
        return Counter((tag,) for room in rooms for tag in room.tags.items()) + sets

    dead = places(silent)
    whole = places(everything) if dead else dead
    found = dict.fromkeys(place for place, count in dead.most_common() if 1 < count == whole[place])
    widest = (place for place in found if len(place) == 1 or not any((tag,) in found for tag in place))
    return [*map(dict, widest)][:NAMED]


def _some(names: list[str]) -> dict[str, Any]:
    return {"count": len(names), "names": names[:NAMED]}


def _group(room: Snapshot) -> int:
    return 0 if room.glance.danger else 3 if room.state == "silent" else 1 if room.glance.in_use else 2


def _urgency(room: Snapshot) -> tuple[int, bool, int, float, str, str]:
    """Among dangers, carbon monoxide comes first. Silent rooms go by what was last known of them.

    Excellent rooms keep their places: their scores differ by little more than noise.
    """
    glance = room.glance
    score = 0 if glance.grade == "excellent" else glance.score or -_excess(room)
    return _group(room), "co_ppm" not in glance.danger, _RANK[glance.grade], score, room.id, room.node or ""


def _excess(room: Snapshot) -> float:
    """The score stops at 0. This tells those rooms apart: widths of the fair band past the poor edge."""
    cause, value = room.glance.cause, room.glance.judged
    if not (room.profile and cause) or value is None:
        return 0
    sides = filter(None, room.profile.bands[cause])
    return max([0, *((value - fair) / (fair - good) for _, good, fair in sides)])


def _tile(room: Snapshot, shared: bool) -> dict[str, Any]:
    """What is null or false is left out."""
    own = {key: getattr(room, key) for key in ("id", "name", "tags", "node", "own", "age", "silent", "state")}
    tile = own | msgspec.structs.asdict(room.glance) | {"group": _GROUPS[_group(room)], "shared": shared}
    return {key: value for key, value in tile.items() if value is not None and value is not False}


def _tag_values(rooms: list[Snapshot]) -> dict[str, set[str]]:
    values = defaultdict(set)
    for room in rooms:
        for key, value in room.tags.items():
            values[key].add(value)
    return values

"""Each node tells the broker which rooms it grades, and so finds another that claims the same."""

import logging
import secrets
import time

import msgspec

from edge_agent.records.live import Live

FORGET_SECONDS = 100.0
_NAMED = 5

log = logging.getLogger(__name__)


class _Heard(msgspec.Struct):
    instance: str
    rooms: dict[str, msgspec.Raw]


class RoomList:
    """`hear` runs on the network's thread. Rivals repeat their lists, so an old conflict is forgotten."""

    def __init__(self, live: Live) -> None:
        self._live, self._instance = live, secrets.token_hex(8)
        self._told: object = None
        self._retired = False
        """An operator has cleared its list. To tell a rival again would bring the node back."""
        self._known: dict[str, str] = {}
        self._conflicts: dict[str, tuple[float, str]] = {}

    def retell(self) -> None:
        self._told = None

    def news(self, repeat: bool) -> bytes | None:
        """The room list, if it has changed or someone needs it, or if asked to `repeat` it to a rival."""
        if (rooms := self._live.rooms()) is self._told and not (
            repeat and self.conflicts() and not self._retired
        ):
            return None
        self._told, self._retired = rooms, False
        listed = {
            room.id: {
                "name": room.name,
                "tags": room.tags,
                "profile": room.profile,
                "timezone": room.zone and str(room.zone),
            }
            for room in rooms.values()
        }
        return msgspec.json.encode(
            {"instance": self._instance, "interval": self._live.interval, "rooms": listed}
        )

    def hear(self, topic: str, payload: bytes, retained: bool) -> None:
        """A retained room list may be that of a node long gone, so only one that is sent now counts."""
        node = topic.split("/")[-2][:64]
        self._retired |= node == self._live.node and not payload
        try:
            heard = None if retained else msgspec.json.decode(payload, type=_Heard)
        except (ValueError, RecursionError):
            return
        if not heard or heard.instance == self._instance:
            return
        shared = sorted(heard.rooms.keys() & self._live.rooms().keys())
        if node == self._live.node:
            conflict = f"Another node is also called {node!r}. Give each its own `node` in the configuration."
        elif shared:
            more = f" and {len(shared) - _NAMED} more" if len(shared) > _NAMED else ""
            conflict = (
                f"The node {node!r} also grades {', '.join(shared[:_NAMED])}{more}. Give each room one node."
            )
        else:
            self._conflicts.pop(node, None)
            return
        if conflict not in self.conflicts():
            log.warning("mqtt: %s", conflict)
        self._conflicts[node] = time.monotonic(), conflict
        if self._known.get(node) != heard.instance and not self._retired:
            self._known[node] = heard.instance
            self.retell()

    def conflicts(self) -> list[str]:
        oldest = time.monotonic() - FORGET_SECONDS
        return [conflict for heard, conflict in list(self._conflicts.values()) if heard > oldest]

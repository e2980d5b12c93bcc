"""Follows one Home Assistant: keeps the rooms in step with its registries, and the values with its states."""

from collections import defaultdict
from collections.abc import Sequence
from math import inf, isfinite
from typing import Any, cast

from edge_agent.core.quantities import QUANTITIES
from edge_agent.errors import Failure, InputError
from edge_agent.net.access import Address, Login, reveal
from edge_agent.sensors.buffer import SampleBuffer
from edge_agent.sensors.faults import GARBLED, OFFLINE, SILENT, Reason
from edge_agent.sensors.home_assistant import HomeAssistant
from edge_agent.sensors.home_assistant.areas import Allocation
from edge_agent.sensors.home_assistant.home import EVENTS, NO_VALUE, Home, State
from edge_agent.sensors.home_assistant.meaning import ATTRIBUTES, Point
from edge_agent.sensors.home_assistant.session import Event, Session, opened
from edge_agent.sensors.layout import Layout, converter
from edge_agent.sensors.pulse import Pulse
from edge_agent.sensors.remote import Remote, Remotes
from edge_agent.sensors.rooms import Inlet

SETTLE = 1.0
"""Seconds over which changes to the registries are gathered, since they come in bursts."""
HEARTBEAT = 10.0
_WORDS: dict[object, float | Reason] = {
    "on": 1,
    "off": 0,
    "unavailable": OFFLINE,
    "unknown": SILENT,
    None: SILENT,
}
_RESTLESS = ("temperature_c", "humidity_pct", "co2_ppm")
_VALUES = [attribute for attributes in ATTRIBUTES.values() for attribute in attributes]


def followers(inlets: Sequence[Inlet]) -> Remotes:
    """One for each server. A table with no url belongs to the first."""
    tables = [cast(HomeAssistant, inlet.sensor) for inlet in inlets]
    if not (first := next((table for table in tables if table.url), None)):
        raise InputError('The home_assistant driver needs url = "http://HOST:8123" and a token. Add them.')
    servers: dict[str, tuple[HomeAssistant, list[Inlet]]] = {}
    prefixes: dict[str, Address] = {}
    for inlet, table in zip(inlets, tables, strict=True):
        login = table if table.url else first
        if (
            inlet.room.startswith("*")
            and prefixes.setdefault(table.room_prefix, login.server) != login.server
        ):
            raise InputError("Two Home Assistants may each have a kitchen. Give one's table a room_prefix.")
        servers.setdefault(str(login.server), (login, []))[1].append(inlet)
    return Remotes([Follower(login, its) for login, its in servers.values()])


class Follower(Remote):
    def __init__(self, login: HomeAssistant, inlets: Sequence[Inlet]) -> None:
        super().__init__(f"Home Assistant at {login.server}", inlets)
        self._server, self._token = login.server, str(reveal(login.token)).strip()
        self._tls = Login(ca_file=login.ca_file).tls() if login.server.secure else None
        self._clock = inlets[0].clock
        self._heartbeat = min(HEARTBEAT, *(inlet.sensor.lifetime / 3 for inlet in inlets))
        self._layouts = {inlet: Layout[Point](inlet) for inlet in inlets}
        self._states: dict[str, State] = {}
        self._routes: dict[str, list[tuple[Point, SampleBuffer]]] = {}
        self._batteries: dict[SampleBuffer, str] = {}
        self._troubles: list[str] = []
        self._degrees = ""
        self._outdated = True
        for inlet in inlets:
            inlet.through(self.link)
            inlet.recall()

    def troubles(self) -> list[str]:
        return super().troubles() + self._troubles

    def serve(self) -> None:
        with opened(self._server, self._token, self._tls) as session:
            # Until it has started, entities are absent that would otherwise be unavailable.
            if session.ask("get_config")["state"] != "RUNNING":
                raise Failure(f"{self._server} is starting or stopping. It is asked again.")
            for state in self._states.values():
                state.value, state.removed = "unavailable", True
            for event in EVENTS:
                session.subscribe(self._outdate, "subscribe_events", event_type=event)
            session.subscribe(self._hear, "subscribe_entities")
            session.ask("ping")  # The states come before its answer.
            self._outdated, due = True, 0.0
            while not self.stopping.is_set():
                if self._outdated:
                    self._rearrange(session)
                    due = 0.0
                if self._clock() >= due:
                    session.ask("ping")
                    self._vouch()
                    self.working()
                    due = self._clock() + self._heartbeat
                session.listen(min(SETTLE, self._heartbeat))

    def _outdate(self, _: Event) -> None:
        self._outdated = True

    def _rearrange(self, session: Session) -> None:
        self._outdated = False
        home = Home(session, self._states)
        for id in {id for id, state in self._states.items() if state.removed} - home.entities.keys():
            del self._states[id]
        allocation, routes = Allocation(home, list(self._layouts)), defaultdict(list)
        self._batteries, self._degrees = {}, home.degrees
        for inlet, layout in self._layouts.items():
            layout.arrange(allocation.slots[inlet])
            allocation.troubles += layout.stray_corrections()
            if layout.overflows:
                allocation.troubles.append("There are more areas than max_rooms. Raise it, or skip some.")
            for point, buffer in layout.buffers.items():
                routes[point.entity].append((point, buffer))
                for each in home.members.get(home.entity(point.entity).device_id, ()):
                    if each.domain == "sensor" and home.state(each.id).device_class == "battery":
                        self._batteries[buffer] = each.id
        self._routes, self._troubles = dict(routes), allocation.troubles
        # Light and motion may rest for a whole holiday.
        watched = {
            buffer
            for its in routes.values()
            for point, buffer in its
            if point.quantity in _RESTLESS and buffer.sensor.stuck_after
        }
        now = self._clock()
        for buffer in (buffer for its in routes.values() for _, buffer in its):
            buffer.pulse = buffer.pulse or Pulse(now, now) if buffer in watched else None
        for id in self._routes:
            self._deliver(id)

    def _hear(self, event: Event) -> None:
        """Entities were added, changed or removed. A change holds only what differs."""
        now, added = self._clock(), event.get("a", {})
        # Ages count from the newest change, so that the two machines' clocks need not agree.
        newest = max((each.get("lu", each["lc"]) for each in added.values()), default=0)
        for id, each in added.items():
            self._update(id, each["s"], each["a"], now - (newest - each.get("lu", each["lc"])))
        for id, change in event.get("c", {}).items():
            old, new, gone = self._states.get(id) or State(), change["+"], change.get("-", {}).get("a", ())
            kept = {key: value for key, value in old.attributes.items() if key not in gone}
            self._update(id, new.get("s", old.value), kept | new.get("a", {}), now)
        for id in event.get("r", ()):
            self._update(id, "unavailable", {}, now)
            self._states[id].removed = self._outdated = True

    def _update(self, id: str, value: str, attributes: dict[str, Any], changed: float) -> None:
        """What an entity has once measured is still expected of it while it has no value."""
        old = self._states.get(id)
        if old and value in NO_VALUE and (value == "unavailable" or id.startswith("sensor.")):
            attributes = old.attributes | attributes
        reported = frozenset(each for each in _VALUES if attributes.get(each) is not None)
        new = self._states[id] = State(
            value, attributes, changed, reported | old.reported if old else reported
        )
        for _, buffer in self._routes.get(id, ()):
            if (pulse := buffer.pulse) and old and not old.removed:
                # What was missed while the device was away is no pause.
                pulse.last = pulse.last if old.value != "unavailable" else self._clock()
                pulse.beat(self._clock())
        self._outdated |= old is None or _shape(old) != _shape(new)
        self._deliver(id)

    def _deliver(self, id: str) -> None:
        state = self._states.get(id) or State(changed=self._clock())
        for point, buffer in self._routes.get(id, ()):
            if (value := self._value(point, state, cast(HomeAssistant, buffer.sensor))) is not None:
                # However old, this is the latest, and takes the place of whatever the buffer holds.
                accumulator = buffer.accumulators[point.quantity]
                last, measured = accumulator.last, max(state.changed, accumulator.measured)
                buffer.put({point.quantity: value}, self._clock() - measured)
                if buffer.pulse and accumulator.last != last:  # Also while nobody was listening.
                    buffer.pulse.last = self._clock()
            else:
                cause = f"{id} has {f'the unit {state.unit!r}' if state.unit else 'no unit'}"
                example = f'entities = {{ "{id}" = "{point.quantity}:UNIT" }}'
                buffer.unread(point.quantity, f"{cause}. Correct that, skip it, or write {example}.")

    def _value(self, point: Point, state: State, table: HomeAssistant) -> float | Reason | None:
        """None if its unit is not understood."""
        raw: Any = state.value
        unit = state.unit
        if point.attribute and raw != "unavailable":
            raw = state.attributes.get(point.attribute)
            degrees = state.attributes.get("temperature_unit", self._degrees)
            unit = degrees if point.quantity == "temperature_c" else "%"
        try:
            if isinstance(number := _WORDS[raw] if raw in _WORDS else float(raw), str):
                return number
        except (TypeError, ValueError):
            return GARBLED
        unit = point.unit or (unit if QUANTITIES[point.quantity].unit else None)
        if not (to := converter(point.quantity, unit, table.tvoc_factor)):
            return None
        value = number * to.scale + to.offset
        return value if isfinite(value) else GARBLED

    def _vouch(self) -> None:
        """Home Assistant tells only of changes, and may show a dead device's last value for ever."""
        now = self._clock()
        for id, routes in self._routes.items():
            if any(
                0 < buffer.sensor.stuck_after <= now - buffer.accumulators[point.quantity].changed < inf
                for point, buffer in routes
            ):
                self._deliver(id)
        for inlet in self._layouts:
            for buffer in inlet.buffers():
                if buffer.accumulators and not (buffer.pulse and buffer.pulse.has_stopped(now)):
                    buffer.confirm()
        for buffer, id in self._batteries.items():
            level = (self._states.get(id) or State()).value
            buffer.battery = float(level) if level.replace(".", "", 1).isdecimal() else None


def _shape(state: State) -> list[object]:
    """What decides which points an entity has."""
    return [state.device_class, state.unit, state.reported]

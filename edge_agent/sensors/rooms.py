"""All the rooms' buffers, and how a room's buffers become one reading."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import inf

from edge_agent.core.ids import OUTDOORS
from edge_agent.core.reading import Reading
from edge_agent.sensors.accumulator import Accumulator
from edge_agent.sensors.buffer import SampleBuffer
from edge_agent.sensors.calibration import correct
from edge_agent.sensors.driver import Measure, SensorSettings
from edge_agent.sensors.found import NAMED, Found
from edge_agent.sensors.link import Link
from edge_agent.sensors.memory import Memory
from edge_agent.sensors.rivals import irreplaceable, outbids


def reduce(
    buffers: Sequence[SampleBuffer], now: float, found: Found = NAMED, before: float = -inf
) -> Reading:
    """For each quantity the best part that delivers: a measurement before an estimate, then by rank.

    `before` is when the last reading was taken.
    """
    offers = [(accumulator, value, buffer) for buffer in buffers for accumulator, value in buffer.take(now)]
    offers.sort(key=lambda offer: offer[0].order)
    values: dict[str, float] = {}
    missing: dict[str, str] = {}
    faults: dict[str, str | None] = {}
    ages: dict[str, float] = {}
    fixes: dict[str, str] = {}
    causes: dict[str, str] = {}
    chosen: dict[str, Accumulator] = {}
    estimated: list[str] = []
    motion = False
    lost_measurements: set[str] = set()
    for accumulator, value, buffer in offers:
        name = accumulator.name
        if isinstance(value, str):
            faults[buffer.label] = faults.get(buffer.label) or buffer.alarm(value, now, accumulator)
            if name not in values:
                missing.setdefault(name, value)
                if accumulator.fix:
                    fixes[name] = accumulator.fix
            if not accumulator.measure.estimate:
                lost_measurements.add(name)
        elif name not in values or outbids(accumulator, value, chosen[name], values[name], buffer.room):
            values[name], chosen[name] = value, accumulator
            ages.pop(name, None)
            if name == "occupied":
                motion = accumulator.measure.motion
            if accumulator.measured < before:
                ages[name] = now - accumulator.measured
            # A stand-by makes up for a dead part, but an estimate must not pass for a measurement.
            if not (accumulator.measure.estimate and name in lost_measurements):
                missing.pop(name, None)
                fixes.pop(name, None)
            if accumulator.measure.estimate and name not in estimated:
                estimated.append(name)
            if accumulator.measure.floor is not None:
                values["sound_floor_dba"] = correct(buffer.sensor, name, accumulator.measure.floor)
    if len(buffers) > 1 and len({offer[0].name for offer in offers}) < len(offers):
        missing |= irreplaceable(offers, values, now)
    unheard = {
        buffer.label: buffer.alarm(buffer.state(now), now) for buffer in buffers if not buffer.accumulators
    }
    if faults := faults | unheard:
        causes = {buffer.label: link.name for buffer in buffers if (link := buffer.cut(now))}
    partial = bool(missing or unheard)
    return Reading(values, estimated, missing, faults, partial, *found, ages, fixes, causes, motion)


class RoomBuffers:
    """The configured rooms, and those that were found since, up to `max_rooms`."""

    def __init__(
        self, rooms: Iterable[str], clock: Callable[[], float], max_rooms: int, saved: bytes | None = None
    ) -> None:
        self.clock, self.memory = clock, Memory(saved, clock)
        self.recalling: set[int] = set()
        """The `id` of each table whose found rooms are saved whole."""
        self._max_rooms = max_rooms
        self._rooms: dict[str, list[SampleBuffer]] = {room: [] for room in rooms if not room.startswith("*")}
        self._found: dict[str, Found] = {}
        self._taken = clock()
        self._lock = threading.Lock()

    def add(self, buffer: SampleBuffer, found: Found) -> bool:
        with self._lock:
            if buffer.room not in self._rooms:
                if len(self._rooms) >= self._max_rooms:
                    return False
                self._found[buffer.room] = found
            self.memory.restore(buffer)
            self._rooms[buffer.room] = [*self._rooms.get(buffer.room, ()), buffer]
            return True

    def describe(self, room: str, found: Found) -> None:
        with self._lock:
            if room in self._found and self._found[room].template == found.template:
                self._found[room] = found

    def remove(self, buffer: SampleBuffer) -> None:
        """A room that was found goes with its last buffer."""
        with self._lock:
            self._rooms[buffer.room] = [each for each in self._rooms[buffer.room] if each is not buffer]
            if not self._rooms[buffer.room] and buffer.room in self._found:
                del self._rooms[buffer.room], self._found[buffer.room]

    def buffers(self) -> list[SampleBuffer]:
        with self._lock:
            return [buffer for buffers in self._rooms.values() for buffer in buffers]

    def changes(self, last: bool) -> bytes | None:
        """What to save for the next start, if it is time to."""
        kept = (
            (each, self._found.get(each.room, NAMED) if id(each.table) in self.recalling else None)
            for each in self.buffers()
        )
        return self.memory.changes(kept, last)

    def take(self) -> dict[str, Reading]:
        with self._lock:
            rooms, found = list(self._rooms.items()), self._found.copy()
        before, now = self._taken, self.clock()
        self._taken = now
        return {room: reduce(buffers, now, found.get(room, NAMED), before) for room, buffers in rooms}


class Inlet:
    """Where the samples of one `[[rooms.sensors]]` table go."""

    def __init__(self, rooms: RoomBuffers, room: str, sensor: SensorSettings) -> None:
        self.room = room
        self.sensor = sensor
        self._rooms = rooms
        self._measures = sensor.measures()
        self._buffers: dict[tuple[str, str], SampleBuffer] = {}
        self.clock = rooms.clock
        self.links: tuple[Link, ...] = ()
        if not room.startswith("*"):
            self.buffer()

    def through(self, *links: Link) -> None:
        """Say what all its samples come through, the nearest to this node first."""
        self.links = links
        for buffer in self._buffers.values():
            buffer.links = links

    def buffer(
        self,
        found: str | None = None,
        name: str | None = None,
        *,
        label: str | None = None,
        measures: Mapping[str, Measure] | None = None,
        outdoors: bool = False,
        profile: str | None = None,
        tags: Mapping[str, str] | None = None,
    ) -> SampleBuffer | None:
        """The room's buffer. For a "*" room, that of the room `found`, or None if there are too many.

        Each `label` has a buffer of its own, so a room can have several devices, and an alert names one.
        `measures` are that device's, in place of the table's. Ask again to give a found room a new name.
        """
        key = (found or self.room, label or self.sensor.label)
        described = Found(self.room, name, outdoors, profile, tags or NAMED.tags)
        its = self._measures if measures is None else self.sensor.measures(measures)
        if key not in self._buffers:
            buffer = SampleBuffer(key[0], self.sensor, its, self.clock, label)
            buffer.links = self.links
            if outdoors or self.room == OUTDOORS:  # There a first 0 °C is no fault code.
                buffer.screen.resume("temperature_c", 0)
            if not self._rooms.add(buffer, described):
                return None
            self._buffers[key] = buffer
            return buffer
        buffer = self._buffers[key]
        if name:
            self._rooms.describe(key[0], described)
        if measures is not None:
            buffer.measure(its)
        return buffer

    def recall(self) -> None:
        """Bring back the table's devices of the last run, so that they are missed from the start."""
        self._rooms.recalling.add(id(self.sensor))
        for room, label, found in self._rooms.memory.found_by(self.sensor.label):
            if room == self.room or self.room.startswith("*"):
                _, name, outdoors, profile, tags = found
                self.buffer(room, name, label=label, outdoors=outdoors, profile=profile, tags=tags)

    def buffers(self) -> list[SampleBuffer]:
        return list(self._buffers.values())

    def drop(self, buffer: SampleBuffer) -> None:
        """Forget a device that is gone for good, so that it does not pass for a dead one."""
        if self._buffers.pop((buffer.room, buffer.label), None):
            self._rooms.remove(buffer)

"""What devices measure, at what rhythm, and how long a value has not moved, kept from one run to the next.

The last values are kept only from a clean stop to the next start of the same boot. After a crash they
might not be the last, and after a reboot the clock may not know their age.
"""

import logging
import time
from collections.abc import Callable, Iterable
from math import inf
from typing import Literal

import msgspec

from edge_agent.core.durations import DAY
from edge_agent.core.quantities import QUANTITIES
from edge_agent.sensors.buffer import SampleBuffer
from edge_agent.sensors.driver import PolledSensor
from edge_agent.sensors.found import Found
from edge_agent.sensors.pulse import Pulse
from edge_agent.sensors.rhythm import Rhythm

FORGET_DAYS = 30
_BYTES_A_SECOND = 1000
"""The most that saving may cost the disk, on average."""
_ROUTINE = 3600.0
_SAME_BOOT = 5.0

log = logging.getLogger(__name__)


def today() -> int:
    return int(time.time() // DAY)


class _Quantity(msgspec.Struct, array_like=True, gc=False):
    day: int
    """On which it was last given."""
    estimate: bool
    motion: bool
    rank: int
    rhythm: Rhythm | None
    last: float | None
    unchanged: float
    """Seconds for which `last` has stood."""
    value: float | None = None
    measured: float = -inf
    alone: tuple[float, float] | None = None
    """With 0 as the time of saving."""


class _Sensor(msgspec.Struct, array_like=True):
    room: str
    label: str
    quantities: dict[str, _Quantity]
    naps: int
    battery: float | None
    table: str | None
    """The label of its table, if that has the room come back before its source has answered."""
    found: Found | None
    pulse: Pulse | None = None
    """With 0 as the time of saving."""


class _Saved(msgspec.Struct):
    format: Literal[1]
    boot: float
    sensors: list[_Sensor]


class Memory:
    """`saved` is the last that `changes` gave."""

    def __init__(self, saved: bytes | None, clock: Callable[[], float]) -> None:
        self._clock, self._last, self._size = clock, clock(), 0
        self._unclaimed: dict[tuple[str, str], _Sensor] = {}
        self._news = 0
        if not saved:
            return
        try:
            state = msgspec.msgpack.decode(saved, type=_Saved)
        except ValueError as error:
            log.warning("What was saved of the sensors is damaged (%s). It will be learnt again.", error)
            return
        same_boot, oldest = abs(state.boot - _boot()) < _SAME_BOOT, today() - FORGET_DAYS
        for sensor in state.sensors:
            sensor.quantities = {
                name: each
                for name, each in sensor.quantities.items()
                if each.day >= oldest and name in QUANTITIES
            }
            for each in sensor.quantities.values():
                if each.value is not None:
                    self._news = -1  # The values must not be found again after a crash.
                    each.value = each.value if same_boot and each.measured <= clock() else None
            if sensor.quantities:
                self._unclaimed[sensor.room, sensor.label] = sensor

    def found_by(self, table: str) -> list[tuple[str, str, Found]]:
        """The room, label and description of each device that the table with this label had."""
        sensors = self._unclaimed.values()
        return [(each.room, each.label, each.found) for each in sensors if each.table == table and each.found]

    def restore(self, buffer: SampleBuffer) -> None:
        if not (sensor := self._unclaimed.pop((buffer.room, buffer.label), None)):
            return
        buffer.naps, buffer.battery = sensor.naps, sensor.battery
        buffer.pulse = sensor.pulse and sensor.pulse.shifted(self._clock())
        pushed = not isinstance(buffer.sensor, PolledSensor)  # A wired part is asked afresh.
        for name, each in sensor.quantities.items():
            if pushed and name not in buffer.accumulators and (measure := buffer.measures.get(name)):
                buffer.expect(
                    name, measure._replace(estimate=each.estimate, motion=each.motion, rank=each.rank)
                )
            if accumulator := buffer.accumulators.get(name):
                accumulator.day, accumulator.last = each.day, each.last
                if each.last is not None:
                    buffer.screen.resume(name, each.last)
                accumulator.changed = self._clock() - each.unchanged
                accumulator.alone = each.alone and (each.alone[0], each.alone[1] + self._clock())
                if accumulator.rhythm and each.rhythm:
                    accumulator.rhythm, accumulator.lifetime = (
                        each.rhythm,
                        each.rhythm.lifetime(buffer.lifetime),
                    )
                if pushed and each.value is not None:
                    buffer.resume(accumulator, each.value, each.measured)
        buffer.news = 0

    def changes(self, kept: Iterable[tuple[SampleBuffer, Found | None]], last: bool) -> bytes | None:
        """What to save, if it is time to. With a `Found`, `found_by` will list the device."""
        now, kept = self._clock(), list(kept)
        waited, news = now - self._last, sum(buffer.news for buffer, _ in kept)
        due = waited >= self._size / _BYTES_A_SECOND and (news != self._news or waited > _ROUTINE)
        if not (kept and (due or last)):
            return None
        unclaimed = list(self._unclaimed.copy().values())
        for sensor in unclaimed:
            for each in sensor.quantities.values():
                each.value = None
        sensors = [_saved(buffer, found, now, last) for buffer, found in kept if buffer.accumulators]
        saved = msgspec.msgpack.encode(_Saved(1, _boot(), [*unclaimed, *sensors]))
        self._last, self._news, self._size = now, news, len(saved)
        return saved


def _saved(buffer: SampleBuffer, found: Found | None, now: float, last: bool) -> _Sensor:
    quantities, day = {}, today()
    for name, each in buffer.accumulators.copy().items():
        each.day = day - int((now - each.heard) // DAY) if each.heard > -inf else each.day or day
        measure = each.measure
        quantities[name] = _Quantity(
            each.day,
            measure.estimate,
            measure.motion,
            measure.rank,
            each.rhythm,
            each.last,
            now - each.changed,
            alone=each.alone and (each.alone[0], each.alone[1] - now),
        )
        if last and not buffer.offline:
            quantities[name].value, quantities[name].measured = each.value, each.measured
    table, pulse = buffer.table.label if found else None, buffer.pulse and buffer.pulse.shifted(-now)
    return _Sensor(buffer.room, buffer.label, quantities, buffer.naps, buffer.battery, table, found, pulse)


def _boot() -> float:
    return time.time() - time.monotonic()

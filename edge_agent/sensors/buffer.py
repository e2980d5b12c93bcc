"""One sensor's samples in one room: which of them can be believed, and their mean."""

import threading
from collections.abc import Callable, Mapping
from functools import partial
from math import inf

from edge_agent.core.durations import DAY
from edge_agent.core.health import SensorHealth
from edge_agent.core.quantities import QUANTITIES
from edge_agent.sensors.accumulator import Accumulator
from edge_agent.sensors.calibration import correct
from edge_agent.sensors.driver import Measure, PolledSensor, Sample, SensorSettings
from edge_agent.sensors.faults import (
    ADVICE,
    FAULTY,
    OFFLINE,
    OUT_OF_RANGE,
    SILENT,
    STUCK,
    UNREAD,
    WARMING_UP,
    Fault,
    Reason,
)
from edge_agent.sensors.link import Link
from edge_agent.sensors.pulse import Pulse
from edge_agent.sensors.rhythm import Rhythm

LOWEST_TRUE_CO2 = 380
"""Outdoor air holds more than this, so a part that reads less has drifted."""
LONGEST_WARM_UP = 7200
"""A part that says it is warming up for this much longer than it should never will be ready."""
_TEMPERATURE, _CO2, _NUMBER = QUANTITIES["temperature_c"], QUANTITIES["co2_ppm"], (float, int)


class SampleBuffer:
    """Takes a driver's samples from any thread."""

    def __init__(
        self,
        room: str,
        sensor: SensorSettings,
        measures: Mapping[str, Measure],
        clock: Callable[[], float],
        label: str | None = None,
    ) -> None:
        from edge_agent.context.screen import Screen  # It brings numpy, which reading settings does not need.

        self.room, self.label = room, label or sensor.label
        self.table, self.sensor = sensor, sensor.corrected(f"{room}: {self.label}")
        self.measures, self.lifetime = measures, sensor.lifetime
        self.links: tuple[Link, ...] = ()
        """What its samples come through, the nearest to this node first."""
        self._offline = False
        self.battery: float | None = None
        """In per cent."""
        self.naps = 0
        """How often in a row it has gone offline right after it woke, as sleepers do. -1 if it stays up."""
        self.pulse: Pulse | None = None
        """Of a device whose source tells only of changes."""
        self.news = 0
        """Counts what it has learnt that should outlive a restart."""
        self.fault: Fault | None = None
        self.samples = self.errors = 0
        self.accumulators: dict[str, Accumulator] = {}
        self._clock, self._lock = clock, threading.Lock()
        self._correct = partial(correct, self.sensor) if self.sensor.offset or self.sensor.gain else None
        self.screen = Screen(self._correct)
        self._started = self._unbroken = clock()
        self._heard = self._read_low = -inf
        self._temperature: float | None = None
        self.measure(measures)

    @property
    def offline(self) -> bool:
        """Set it when the device is reported gone. A new sample clears it."""
        return self._offline

    @offline.setter
    def offline(self, offline: bool) -> None:
        if self._offline:
            self._unbroken = self._clock()
        self._offline = offline

    def _accumulator(self, name: str, measure: Measure) -> Accumulator:
        if name not in self.accumulators:
            rhythm = Rhythm() if self.sensor.learns_rhythm and name != "occupied" else None
            self.accumulators[name] = Accumulator(name, measure, self._clock(), self.lifetime, rhythm)
            self.news += 1
        return self.accumulators[name]

    def restart(self) -> None:
        """The part has just been started, so its warm-up begins again."""
        self._started = self._clock()

    def fail(self, fault: Fault) -> None:
        """Count an error. It becomes the reason given once the last sample has expired."""
        self.errors += 1
        self.fault = fault.with_traceback(None)

    def measure(self, measures: Mapping[str, Measure]) -> None:
        """Say all that the device can give."""
        self.measures = measures
        for name in self.accumulators.keys() - measures.keys():
            self.forget(name)
        for name, measure in measures.items():
            if measure.expected or name in self.accumulators:
                self.expect(name)

    def expect(self, name: str, measure: Measure | None = None) -> None:
        """The device is known to measure `name`, which is missing from now on whenever it has no value."""
        if name in self.measures:
            measure = measure or self.measures[name]
            with self._lock:
                self._accumulator(name, measure).describe(measure)

    def forget(self, name: str) -> None:
        """The device no longer measures `name`."""
        with self._lock:
            self.news += self.accumulators.pop(name, None) is not None

    def unread(self, name: str, fix: str) -> None:
        """The device gives `name` in a way that cannot be read. It is missing until a value is put."""
        if name not in self.sensor.ignore:
            with self._lock:
                self._accumulator(name, self.measures.get(name, Measure())).fix = fix

    def confirm(self) -> None:
        """The source vouches that the last values still stand. They keep their ages."""
        with self._lock:
            self._heard = self._clock()
            for accumulator in self.accumulators.values():
                if accumulator.heard > -inf:
                    accumulator.heard = self._heard

    def resume(self, accumulator: Accumulator, value: float, measured: float) -> None:
        """Take up the last value of the run before."""
        accumulator.value, accumulator.heard, accumulator.measured = value, measured, measured
        self._heard = max(self._heard, measured)
        if accumulator.name == "temperature_c":
            self._temperature = value

    def put(self, sample: Sample, age: float = 0.0, late: bool = False) -> None:
        """Add a sample that was measured `age` seconds ago.

        A `late` one has waited somewhere, for at most `age`. It is still the newest, but no sign of life.
        """
        now = self._clock()
        measured = now - age
        with self._lock:
            if self._offline and not late:
                self._offline, self._unbroken = False, now
            self.fault = None
            self.samples += 1
            self._heard = max(self._heard, measured)
            # A gap in which the device or a link was known to be down says nothing of its rhythm. A nap does.
            unbroken = max(-inf if self.naps > 0 else self._unbroken, self._reachable())
            doubted = self.screen(sample)
            # Humidity is corrected by the part's own temperature, even when that is ignored.
            if isinstance(warmth := sample.get("temperature_c"), _NUMBER) and "temperature_c" not in doubted:
                self._temperature = warmth if _TEMPERATURE.possible(warmth) else self._temperature
            for name, value in sample.items():
                if not (accumulator := self.accumulators.get(name)):
                    if name not in self.measures:
                        continue
                    accumulator = self._accumulator(name, self.measures[name])
                if late:
                    accumulator.count = 0
                    accumulator.hear(max(measured, accumulator.measured), now, inf)
                elif measured >= accumulator.measured:
                    self.news += accumulator.hear(measured, now, unbroken)
                else:
                    continue
                if value is None or isinstance(value, str):
                    accumulator.lose(value)
                elif reason := self._doubt(accumulator, value, now, name in doubted):
                    accumulator.lose(reason)
                else:
                    accumulator.add(float(value))

    def _doubt(self, accumulator: Accumulator, value: float, now: float, doubted: bool) -> Reason | None:
        measure, quantity = accumulator.measure, accumulator.quantity
        if now - self._started < measure.warm_up:
            return WARMING_UP
        if (
            doubted or not quantity.low - quantity.noise <= value <= quantity.high + quantity.overshoot
        ) and not -measure.noise <= value < 0:
            self.errors += 1
            return OUT_OF_RANGE
        after = self.sensor.stuck_after
        if accumulator.stuck(value, now, after) or (
            0 < after <= now - accumulator.changed and self._hangs(accumulator, value, now - after)
        ):
            self.news += accumulator.reason != STUCK
            return STUCK
        if (
            quantity is _CO2
            and (self._correct("co2_ppm", value) if self._correct else value) < LOWEST_TRUE_CO2
        ):
            self._read_low = now
        return None

    def _hangs(self, accumulator: Accumulator, value: float, since: float) -> bool:
        """A floor shows no clean room where another of the sensor's values is stuck, and none moves."""
        quantity, siblings = accumulator.quantity, self.accumulators.values()
        if quantity.domain not in ("air", "sound") or value > (quantity.must_move or (0,))[0]:
            return False
        return all(each.changed <= since for each in siblings) and any(
            each.reason == STUCK and each.quantity.must_move and (each.last or 0) > each.quantity.must_move[0]
            for each in siblings
        )

    def take(self, now: float) -> list[tuple[Accumulator, float | Reason]]:
        """Each quantity's calibrated mean since the last call, or why there is none."""
        taken: list[tuple[Accumulator, float | Reason]] = []
        gone = self._gone(now)
        with self._lock:
            for accumulator in self.accumulators.values():
                value = accumulator.take()
                if reason := gone or self._reason(accumulator, now):
                    taken.append((accumulator, reason))
                elif value is not None:
                    if self._correct or not accumulator.quantity.low <= value <= accumulator.quantity.high:
                        value = correct(self.sensor, accumulator.name, value, self._temperature)
                    if value >= accumulator.measure.least:
                        taken.append((accumulator, value))
        return taken

    def _reason(self, accumulator: Accumulator, now: float) -> Reason | None:
        if accumulator.fix:
            return UNREAD
        if now - accumulator.heard <= accumulator.lifetime or self._still_occupied(accumulator, now):
            reason = accumulator.reason
        elif self.fault:
            reason = self.fault.reason
        else:
            reason = WARMING_UP if not self.samples and isinstance(self.sensor, PolledSensor) else SILENT
        if reason != WARMING_UP:
            accumulator.warming_since = now
            return reason
        return (
            FAULTY
            if now - accumulator.warming_since > accumulator.measure.warm_up + LONGEST_WARM_UP
            else reason
        )

    def _still_occupied(self, accumulator: Accumulator, now: float) -> bool:
        """Occupancy is told when it changes, so it stands while anything is heard of the device."""
        told = accumulator.name == "occupied" and accumulator.heard > -inf
        return told and self.sensor.learns_rhythm and now - self._heard <= self.lifetime

    def silence(self, now: float) -> float:
        """Seconds since its newest sample."""
        return now - self._heard

    def _gone(self, now: float) -> Reason | None:
        return OFFLINE if self._offline or self.cut(now) else None

    def _reachable(self) -> float:
        """Since when its samples could have arrived."""
        since = self._started
        for link in self.links:
            since = link.restored if link.restored > since else since
        return since

    def cut(self, now: float) -> Link | None:
        """The link that keeps its samples away."""
        for link in self.links:
            if link.is_down(now):
                return link
        return None

    def alarm(self, reason: str, now: float, accumulator: Accumulator | None = None) -> str | None:
        """`reason`, unless it is too early to worry: after a start or an outage, a device has its turn."""
        patience = reason == WARMING_UP
        if reason == SILENT and not self.fault:
            patience = now - self._reachable() < (accumulator or self).lifetime
            if accumulator and (rhythm := accumulator.rhythm):
                # It came back by itself from a silence like this one, or may not be on a timer at all.
                pause = 2 * rhythm.outage if rhythm.steady else inf
                patience |= now - accumulator.heard < min(pause, self.lifetime)
        elif reason == OFFLINE and self.naps > 0 and not self.cut(now):  # It may be its first sleep.
            timed = accumulator and accumulator.rhythm and accumulator.rhythm.steady
            patience = self.silence(now) < (accumulator if accumulator and timed else self).lifetime
        return None if patience else reason

    def state(self, now: float) -> str:
        """The worst thing that can be said of the part: a reason, or else `drifting` or `ok`."""
        if gone := self._gone(now):
            return gone
        with self._lock:
            reasons = [
                reason
                for accumulator in self.accumulators.values()
                if (reason := self._reason(accumulator, now))
            ]
        if reasons:
            return min(reasons, key=lambda reason: reason == WARMING_UP)
        if not self.accumulators and now - self._heard > self.lifetime:
            return self.fault.reason if self.fault else SILENT
        return "drifting" if now - self._read_low < DAY else "ok"

    def health(self, now: float) -> SensorHealth:
        state = self.state(now)
        health: SensorHealth = {
            "room": self.room,
            "sensor": self.label,
            "driver": self.sensor.driver,
            "state": state,
            "detail": self._detail(state, now),
            "age_s": round(now - self._heard, 1) if self._heard > -inf else None,
            "samples": self.samples,
            "errors": self.errors,
        }
        if self.battery is not None:
            health["battery_pct"] = self.battery
        return health

    def _detail(self, state: str, now: float) -> str | None:
        if link := self.cut(now):
            return link.problem
        if state == UNREAD:
            return " ".join(each.fix for each in self.accumulators.copy().values() if each.fix)
        return str(self.fault) if self.fault and self.fault.reason == state else _DETAILS.get(state)


_DETAILS: dict[str, str] = {
    **{str(reason): advice for reason, advice in ADVICE.items()},
    "drifting": f"CO2 read under {LOWEST_TRUE_CO2} ppm in the last day, which is less than outdoor air. "
    "Calibrate the sensor in fresh air with `roomgrade calibrate`.",
}

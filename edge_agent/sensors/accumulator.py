"""One quantity of one sensor: the running mean of its samples, and whether they still move."""

from math import inf

from edge_agent.core.averages import decibels, energy
from edge_agent.core.quantities import LONGEST_REST, QUANTITIES
from edge_agent.sensors.driver import Measure
from edge_agent.sensors.faults import Reason
from edge_agent.sensors.rhythm import BURST, Rhythm


class Accumulator:
    """The samples of one quantity since the last reading."""

    __slots__ = (
        "alone", "changed", "count", "day", "fix", "heard", "last", "lifetime", "mean", "measure", "measured",
        "name", "order", "quantity", "reason", "rhythm", "usual", "value", "warming_since",
    )  # fmt: skip

    def __init__(
        self, name: str, measure: Measure, now: float, lifetime: float, rhythm: Rhythm | None
    ) -> None:
        self.name = name
        self.quantity = QUANTITIES[name]
        self.describe(measure)
        self.lifetime = self.usual = lifetime
        self.rhythm = rhythm
        self.reason: Reason | None = None
        self.fix: str | None = None
        """What to do, if it cannot be read."""
        self.value: float | None = None
        self.last: float | None = None
        self.alone: tuple[float, float] | None = None
        """Its value and the time, when it last read far worse than the room's other sensors."""
        self.heard = self.measured = self.changed = -inf
        """A value can be `heard` of again, without being `measured` again."""
        self.warming_since = now
        self.count = self.day = 0
        self.mean = 0.0

    def describe(self, measure: Measure) -> None:
        self.measure, self.order = measure, (measure.estimate, measure.rank)

    def hear(self, measured: float, now: float, unbroken: float) -> bool:
        """Note a sample's time. True if its rhythm, which is learnt since `unbroken`, has come or gone."""
        turned, rhythm, heard = False, self.rhythm, measured
        if self.lifetime < (silence := measured - self.heard) < inf:  # Nobody saw it stand meanwhile.
            self.count, self.changed = 0, min(self.changed + silence, measured)
        if rhythm and self.measured >= unbroken:
            turned = rhythm.hear(gap := measured - self.measured)
            if gap >= BURST:  # It keeps reporting, however far its clock or its messages lag.
                heard = now
            self.lifetime = rhythm.lifetime(self.usual)
        if heard > self.heard:
            self.heard = heard
        self.measured, self.fix = measured, None
        return turned

    def lose(self, reason: Reason | None) -> None:
        self.reason, self.value, self.count = reason, None, 0

    def stuck(self, value: float, now: float, after: float) -> bool:
        """Whether `value` has stood too long: `after` seconds where it must move, and longer on a floor."""
        if value != self.last:
            self.last, self.changed = value, self.measured
        if not 0 < after <= now - self.changed:
            return False
        low, high = self.quantity.must_move or (0, 0)
        if low < value < high and not self.measure.estimate:
            return True
        return now - self.changed >= LONGEST_REST and bool(
            self.quantity.rests and self.quantity.wavers(value)
        )

    def add(self, value: float) -> None:
        self.value, self.reason = value, None
        self.count += 1
        if self.quantity.average == "energy":
            value = energy(value)
        if self.count == 1:
            self.mean = value
        elif self.quantity.average == "peak":
            self.mean = max(self.mean, value)
        else:
            self.mean += (value - self.mean) / self.count

    def take(self) -> float | None:
        """The mean since the last call, or else the newest sample."""
        count, self.count = self.count, 0
        if count < 2 or self.value is None:
            return self.value
        return round(decibels(self.mean), 6) if self.quantity.average == "energy" else self.mean

"""What a driver is: the settings table of one part, which also knows how to start and read it.

Scheduling, retries, warm-up, expiry and calibration are not a driver's concern.
"""

from collections.abc import Callable, Mapping, Sequence
from math import inf, isfinite
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from msgspec import Meta
from msgspec.structs import replace

from edge_agent.core.durations import DAY
from edge_agent.core.settings import Table
from edge_agent.errors import unknown
from edge_agent.sensors.buses.hardware import Device, Hardware
from edge_agent.sensors.buses.serial_port import SerialPort
from edge_agent.sensors.faults import GARBLED, Fault, Reason

Sample = Mapping[str, float | Reason | None]
"""For each quantity: its value, why it is missing, or None when there is rightly nothing to measure
(the colour of darkness). An empty sample means that the part has nothing new."""
ReadSample = Callable[[], Sample]

SHORTEST_EXPIRY = 10.0
Seconds = Annotated[float, Meta(ge=0, le=365 * DAY)]
Period = Annotated[float, Meta(ge=0.01, le=DAY)]
Address = Annotated[int, Meta(ge=0x08, le=0x77)]
Altitude = Annotated[int, Meta(ge=0, le=3000)]
Factor = Annotated[float, Meta(ge=0.001, le=1000)]


class Measure(NamedTuple):
    """How a sensor measures one quantity."""

    rank: int = 2
    """1 for a precise sensor that is made for it, 2 for an ordinary one, 3 or 4 for a by-product."""
    warm_up: float = 0
    estimate: bool = False
    expected: bool = True
    """False if only some models give it: it can then be missing only once it has been seen."""
    noise: float = 0
    """How far below zero a sample of this part may fall. The mean is clamped, not the samples."""
    least: float = -inf
    """A lower mean is lost in the sensor's error: it is left out, and does not count as missing."""
    floor: float | None = None
    """The lowest level that a sound meter can show."""
    motion: bool = False
    """Whether `occupied` comes from a motion detector, which does not see people who keep still."""


class Correction(Table, frozen=True, kw_only=True):
    """For one of the devices that a table finds."""

    offset: dict[str, float] = {}  # noqa: RUF012 (msgspec copies an empty default)
    gain: dict[str, float] = {}  # noqa: RUF012


class SensorSettings(Table, kw_only=True, frozen=True):
    """The keys that every `[[rooms.sensors]]` table takes."""

    title: ClassVar[str] = ""
    gives: ClassVar[Mapping[str, Measure]] = {}

    driver: str
    name: str | None = None
    warm_up: Seconds | None = None
    expiry: Period | None = None
    stuck_after: Seconds = DAY
    rank: Annotated[int, Meta(ge=0, le=9)] | None = None
    ignore: tuple[str, ...] = ()
    placement: Literal["desk", "wall"] = "desk"
    offset: dict[str, float] = {}  # noqa: RUF012 (msgspec copies an empty default)
    gain: dict[str, float] = {}  # noqa: RUF012
    corrections: dict[str, Correction] = {}  # noqa: RUF012
    """By "ROOM: LABEL"."""

    def corrected(self, device: str) -> "SensorSettings":
        """The table as it applies to one key of `corrections`."""
        if not (own := self.corrections.get(device)):
            return self
        return replace(self, offset=self.offset | own.offset, gain=self.gain | own.gain, corrections={})

    def offered(self) -> Mapping[str, Measure]:
        """What the sensor can give. A driver overrides this when that depends on its settings."""
        return self.gives

    def measures(self, offered: Mapping[str, Measure] | None = None) -> Mapping[str, Measure]:
        """What the sensor gives, with the user's settings applied."""
        overrides: dict[str, Any] = {"rank": self.rank, "warm_up": self.warm_up}
        given = {key: value for key, value in overrides.items() if value is not None}
        guessed = ["illuminance_lx"] if self.placement == "wall" else []
        # TVOC would be estimated from the index.
        ignored = (*self.ignore, "voc_index") if "tvoc_ugm3" in self.ignore else self.ignore
        return {
            name: measure._replace(**given, estimate=measure.estimate or name in guessed)
            if given or guessed
            else measure
            for name, measure in (self.offered() if offered is None else offered).items()
            if name not in ignored
        }

    def validate(self) -> None:
        """Raise `ValueError` for settings that name a quantity wrongly or would ruin its values."""
        offered = self.offered()
        for key, names in (("ignore", self.ignore), ("offset", self.offset), ("gain", self.gain)):
            for name in names:
                if name not in offered:
                    raise ValueError(f"{key}: {unknown(f'{self.driver} quantity', name, offered)}")
        if not self.measures():
            raise ValueError("ignore: Nothing is left to measure. Remove the sensor instead.")
        if not all(map(isfinite, self.offset.values())):
            raise ValueError("offset: Write a finite number.")
        if not all(0.001 <= gain <= 1000 for gain in self.gain.values()):
            raise ValueError("gain: Write a number from 0.001 to 1000; 1 changes nothing.")
        for device in self.corrections:
            SensorSettings.validate(self.corrected(device))

    @property
    def lifetime(self) -> float:
        """How many seconds a sample stays fresh."""
        return self.expiry or SHORTEST_EXPIRY

    @property
    def learns_rhythm(self) -> bool:
        """Whether each device's own rhythm takes the place of `lifetime`, once it is known."""
        return False

    @property
    def place(self) -> str:
        return ""

    @property
    def label(self) -> str:
        return self.name or (f"{self.driver} at {self.place}" if self.place else self.driver)


class PolledSensor(SensorSettings, kw_only=True, frozen=True):
    """A wired sensor, which is asked for a sample every `period` seconds."""

    fresh_air_minutes: ClassVar[int] = 0
    """How long a CO2 sensor must run in fresh air before `fresh_air`; 0 if it has no such calibration."""
    misses_forgiven: ClassVar[int] = 1
    """Unanswered requests in a row that count as noise, and not as a loss of power."""
    longest_gap: ClassVar[float] = 10
    """Seconds that a sample may be overdue before the sensor counts as lost."""

    period: Period = 2

    def validate(self) -> None:
        super().validate()
        if self.lifetime <= self.period:
            raise ValueError(f"expiry: Samples come every {self.period:g} s, so write more than that.")

    @property
    def lifetime(self) -> float:
        return self.expiry or max(3 * self.period, SHORTEST_EXPIRY)

    def connect(self, hardware: Hardware) -> Device | SerialPort:
        raise NotImplementedError

    def start(self, link: Any) -> ReadSample:
        """Set the sensor measuring, from any state, and return what reads it. Both may raise `Fault`."""
        raise NotImplementedError

    def fresh_air(self, link: Any, ppm: int) -> str:
        """Tell a CO2 sensor that the air around it holds `ppm`, and say what it did."""
        raise NotImplementedError


class I2CSensor(PolledSensor, kw_only=True, frozen=True):
    addresses: ClassVar[Sequence[int]] = ()
    """Where `roomgrade scan` may ask for this sensor."""

    address: Address
    bus: Annotated[int, Meta(ge=0)] = 1
    mux: Annotated[int, Meta(ge=0x70, le=0x77)] | None = None
    channel: Annotated[int, Meta(ge=0, le=7)] | None = None

    def validate(self) -> None:
        super().validate()
        if (self.mux is None) != (self.channel is None):
            raise ValueError("A sensor behind a switch needs both keys, such as mux = 0x70 and channel = 3.")

    @property
    def place(self) -> str:
        switch = f" (switch {self.mux:#04x}, channel {self.channel})" if self.mux else ""
        return f"i2c-{self.bus} {self.address:#04x}{switch}"

    def connect(self, hardware: Hardware) -> Device:
        return hardware.device(self.bus, self.address, self.mux, self.channel or 0)

    @classmethod
    def identify(cls, device: Device) -> dict[str, Any] | None:
        """If `device` is this sensor, the further keys that its table needs. Changes nothing in it."""
        return None

    def confirm(self, device: Device) -> None:
        """For a sensor with no checksum, where another sensor's registers could pass for its values."""
        if self.identify(device) is None:
            raise Fault(
                GARBLED,
                f"What answers at {self.place} is not a {self.title}. Check the wiring, and that no "
                "other sensor has that address; `roomgrade scan` shows what is there.",
            )


class SerialSensor(PolledSensor, kw_only=True, frozen=True):
    port: Annotated[str, Meta(pattern=r"^[^\x00]+$")]
    baud: Annotated[int, Meta(ge=300, le=1_000_000)] = 9600

    @property
    def place(self) -> str:
        return self.port

    @property
    def framing(self) -> tuple[int, str, int]:
        """Baud rate, parity and stop bits."""
        return self.baud, "N", 1

    def connect(self, hardware: Hardware) -> SerialPort:
        return hardware.serial_port(self.port, *self.framing)

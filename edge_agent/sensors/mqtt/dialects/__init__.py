"""How each make of device speaks: what its messages mean, what it is, and whether it is there."""

from collections.abc import Mapping
from functools import lru_cache
from math import inf
from typing import Any, ClassVar, NamedTuple, Protocol

from edge_agent.core.places import Place
from edge_agent.core.quantities import QUANTITIES, conversion
from edge_agent.errors import InputError
from edge_agent.sensors.driver import Measure

Document = Mapping[str, Any]
BY_PRODUCT = 4
"""The rank of a value that serves a named room, but makes no room by itself."""
MOST_REMEMBERED = 100_000
"""Of the devices and entities that a broker tells of."""
_UNITLESS = ("voc_index", "nox_index", "occupied")


class Field(NamedTuple):
    """How one key of a message becomes a quantity."""

    quantity: str
    scale: float
    offset: float
    measure: Measure
    by_volume: bool = False
    """Whether it is TVOC in ppb or ppm, which a table's `tvoc_factor` converts."""
    fix: str | None = None
    """What to do, if it cannot be read."""
    doubted_from: float = -inf
    """`fix` applies only to a device whose first value is this high."""


def field(spec: str, **how: Any) -> Field:
    """`spec` is `QUANTITY[:UNIT]`, and `how` are the keys of its `Measure`."""
    found = conversion(spec)
    measure = Measure(expected=False, **{"estimate": found.estimated, **how})
    return Field(found.quantity.name, found.scale, found.offset, measure, found.estimated)


@lru_cache(1000)
def unread(key: str, quantity: str, unit: str | None = None) -> Field:
    cause = f"is in {unit[:20]!r}, which cannot be converted" if unit else "has no known unit"
    fix = f'fields = {{ {key[:64]!r} = "{quantity.rpartition("_")[0]}:UNIT" }}, or ignore = ["{quantity}"]'
    return field(quantity)._replace(fix=f"The device's {key[:64]!r} {cause}. Add to its table {fix}.")


def stated(key: str, quantity: str, unit: str | None, **how: Any) -> Field:
    """A field in the `unit` that its device names."""
    if quantity in _UNITLESS:
        return field(quantity, **how)
    try:
        return field(f"{quantity}:{unit}", **how) if unit and unit.strip() else unread(key, quantity)
    except InputError:
        return unread(key, quantity, unit)


def shows_a_room(quantity: str, measure: Measure) -> bool:
    """A motion sensor's occupancy, its rough light level and its own warmth do not."""
    rough = measure.rank >= BY_PRODUCT or (quantity == "illuminance_lx" and measure.estimate)
    return not rough and (bool(QUANTITIES[quantity].domain) or quantity == "voc_index")


class Report(NamedTuple):
    """What one message says of one device."""

    document: Any
    fields: Mapping[str, Field]
    """Of two that give one quantity, the first with a value counts."""
    place: Place = "room"
    """By the device's model."""
    part: str = ""
    """The name of a device that speaks through the topic's own, a gateway."""
    name: str | None = None
    """If the topic does not give it."""
    battery: Any = None
    described: bool = False
    """Whether the device itself has named the units."""


class Described(NamedTuple):
    """What a bridge says of one of its devices."""

    fields: Mapping[str, Field]
    place: Place


class News(Protocol):
    """Hears what a dialect learns apart from readings. An `origin` is the topic that stands for a device."""

    def announce(self, origin: str, online: bool) -> None: ...

    def bridge(self, base: str, name: str, online: bool) -> None: ...

    def review(self) -> None:
        """A bridge's list of devices has changed."""

    def withdraw(self, origin: str, key: str) -> None: ...


class Dialect:
    """One for each make on a broker. This one knows only the fields that it is given."""

    fields: ClassVar[Mapping[str, Field]] = {}
    gives: ClassVar[tuple[str, ...]] = ()
    """The quantities that it may read besides those of `fields`."""
    repeats: ClassVar[bool] = False
    """Whether old values are published again as if new."""
    pads: ClassVar[bool] = False
    """Whether a message has a null for all that a model may give, though this device may not."""
    sleeps: ClassVar[bool] = False
    """Whether a device that sleeps between reports calls itself offline."""

    def __init__(self, news: News) -> None:
        self.news = news

    def notices(self, topic_filter: str) -> list[str]:
        """The further filters on which the devices of `topic_filter` are told of."""
        return []

    def notice(self, topic: str, payload: bytes) -> bool:
        """Take a message if it is such a notice."""
        return False

    def origin(self, topic: str) -> str:
        return topic

    def reports(self, topic: str, message: Document) -> list[Report]:
        return [Report(message, self.fields)]

    def described(self, origin: str) -> Described | None:
        return None

    def identity(self, origin: str) -> str | None:
        """What stays when the device is renamed."""
        return None

    def moved(self, origin: str, identity: str | None) -> str | None:
        """Where a device is now, or None if it is known to be gone."""
        return origin


def is_online(payload: bytes) -> bool | None:
    """From `online`, `Offline` or `{"state": "offline"}`. A cleared topic takes an `offline` back."""
    text = payload[:100].lower()
    return False if b"offline" in text else True if b"online" in text or not text else None

"""Zigbee2MQTT: a JSON message for each device, and retained lists of what they are and which are there."""

from collections.abc import Mapping
from functools import cache
from typing import ClassVar

import msgspec

from edge_agent.sensors.mqtt.dialects import (
    BY_PRODUCT,
    Described,
    Dialect,
    Document,
    Field,
    News,
    Report,
    field,
    is_online,
    unread,
)
from edge_agent.sensors.mqtt.dialects.exposes import NAMES, NOT_AIR, OWN_WARMTH, Definition, describe

_MOST_BRIDGES = 100
_BESIDE_MOTION = field("temperature_c", rank=BY_PRODUCT)


class _Device(msgspec.Struct):
    friendly_name: str
    ieee_address: str = ""
    definition: msgspec.Raw = msgspec.Raw(b"null")


class Zigbee2Mqtt(Dialect):
    fields: ClassVar = {
        "temperature": field("temperature_c"),
        "local_temperature": field("temperature_c", rank=3),
        "humidity": field("humidity_pct"),
        "co2": field("co2_ppm"),
        "co": field("co_ppm"),
        "pm25": field("pm25_ugm3"),
        "pm10": field("pm10_ugm3"),
        "voc_index": field("voc_index"),
        "nox_index": field("nox_index"),
        # Before version 2, `illuminance` was a raw count. It is nearly always a motion sensor's, on a wall.
        "illuminance_lux": field("illuminance_lx", estimate=True),
        "illuminance": field("illuminance_lx", estimate=True),
        "voc": field("tvoc:ppb"),  # Some models mean µg/m³; ppb errs on the safe side.
        "hcho": field("hcho:mg/m3"),
        "noise_level": field("sound_dba"),
        "noise": field("sound_dba"),
        "presence": field("occupied"),
        "occupancy": field("occupied", motion=True),
        **{key: unread(key, NAMES[key]) for key in ("formaldehyd", "formaldehyde", "ozone", "radon")},
    }
    """For a device that the bridge has not described."""
    gives = tuple(NAMES.values())
    repeats = pads = True

    def __init__(self, news: News) -> None:
        super().__init__(news)
        self._bridges: dict[str, dict[str, str]] = {}
        """For each base topic, the address of the device at each topic."""
        self._described: dict[str, Described] = {}
        self._identities: dict[str, str] = {}
        self._topics: dict[str, str] = {}

    def notices(self, topic_filter: str) -> list[str]:
        """The base topic may end at any level."""
        levels = topic_filter.split("/")
        bases = ["/".join(levels[:end]) for end in range(1, len(levels))]
        own = [] if levels[-1] == "#" else [f"{topic_filter}/availability"]
        return [*(f"{base}/bridge/{kind}" for base in bases for kind in ("devices", "state")), *own]

    def notice(self, topic: str, payload: bytes) -> bool:
        if not topic.endswith(("/availability", "/bridge/state", "/bridge/devices")):
            return False
        origin, _, kind = topic.rpartition("/")
        base = origin.removesuffix("/bridge")
        if kind == "devices":
            self._list(base, payload)
        elif (online := is_online(payload)) is not None and kind == "state":
            self.news.bridge(base, f"Zigbee2MQTT at {base}", online)
        elif online is not None:
            self.news.announce(origin, online)
        return True

    def _list(self, base: str, payload: bytes) -> None:
        if not payload or (base not in self._bridges and len(self._bridges) >= _MOST_BRIDGES):
            return
        devices = {
            f"{base}/{each.friendly_name}": each for each in msgspec.json.decode(payload, type=list[_Device])
        }
        if not devices:
            return  # A true list has the coordinator at least.
        for topic in self._bridges.get(base, ()):
            self._described.pop(topic, None)
        self._bridges[base] = {topic: each.ieee_address for topic, each in devices.items()}
        self._identities = {topic: its for listed in self._bridges.values() for topic, its in listed.items()}
        self._topics = {its: topic for topic, its in self._identities.items() if its}
        model = cache(_model)
        for topic, each in devices.items():
            if described := model(bytes(each.definition)):
                self._described[topic] = described
        self.news.review()

    def reports(self, topic: str, message: Document) -> list[Report]:
        battery = message.get("battery")
        if described := self._described.get(topic):
            return [Report(message, described.fields, described.place, battery=battery, described=True)]
        if not NOT_AIR.isdisjoint(message):
            return [Report(message, {}, "neither")]
        return [Report(message, self._guessed(message), battery=battery)]

    def _guessed(self, message: Document) -> Mapping[str, Field]:
        fields = self.fields
        if "temperature" in message and "humidity" not in message:
            if not OWN_WARMTH.isdisjoint(message):
                fields = {key: each for key, each in fields.items() if key != "temperature"}
            elif "occupancy" in message:
                fields = {**fields, "temperature": _BESIDE_MOTION}
        if isinstance(voc := message.get("voc"), float) and voc < 100 and voc % 1:
            fields = {**fields, "voc": unread("voc", "tvoc_ugm3")}  # No part resolves less than 1 ppb.
        return fields

    def described(self, origin: str) -> Described | None:
        return self._described.get(origin)

    def identity(self, origin: str) -> str | None:
        return self._identities.get(origin)

    def moved(self, origin: str, identity: str | None) -> str | None:
        listed = any(origin.startswith(f"{base}/") for base in self._bridges)
        return self._topics.get(identity or "") if listed and origin not in self._identities else origin


def _model(definition: bytes) -> Described | None:
    try:
        found = msgspec.json.decode(definition, type=Definition)
    except msgspec.ValidationError:
        return None  # The coordinator has none.
    return describe(found) if found.exposes else None

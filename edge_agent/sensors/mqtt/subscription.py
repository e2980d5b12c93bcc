"""From the messages of one topic filter to samples in their rooms."""

import json
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from edge_agent.sensors.faults import GARBLED, Fault
from edge_agent.sensors.mqtt.device import Device
from edge_agent.sensors.mqtt.dialects import Report
from edge_agent.sensors.mqtt.dialects.lorawan import Undecoded
from edge_agent.sensors.mqtt.directory import DeviceDirectory
from edge_agent.sensors.mqtt.naming import printable
from edge_agent.sensors.mqtt.payload import Decoded, find, measured_at
from edge_agent.sensors.mqtt.route import Route
from edge_agent.sensors.mqtt.troubles import MAX_PAYLOAD, TROUBLES, Tally

_CLOCK_SLACK = 60.0


class Heard(NamedTuple):
    topic: str
    payload: bytes
    retained: bool
    waited: float | None = None
    """The longest that the broker may have kept it for this node."""


class Subscription:
    """Serves the tables that share a filter and read it alike, so that a message is parsed once."""

    def __init__(self, routes: Sequence[Route], directory: DeviceDirectory, tally: Tally) -> None:
        self._first, self._directory, self._tally = routes[0], directory, tally
        self._routes = [route for route in routes if not route.chooses]
        self._choosing: defaultdict[str, list[Route]] = defaultdict(list)
        for route in routes:
            if route.chooses:
                self._choosing[route.chooses.casefold()].append(route)
        self._is_json = not (self._first.preset.keyed_by_topic or self._first.sensor.quantity)

    def hear(self, heard: Heard) -> None:
        topic, directory = heard.topic, self._directory
        address, key = self._first.parse(topic)
        routes = [
            each for each in self._routes if address in each.devices or directory.wanted(each, topic, address)
        ]
        if not (heard.payload and (routes or self._choosing)):
            return self._clear(routes, address)
        if len(heard.payload) > MAX_PAYLOAD:
            return self._blame("oversized", topic, routes, address)
        try:
            message, reports = self._parse(heard, key)
        except (ValueError, RecursionError) as error:
            return self._blame(
                "undecoded" if isinstance(error, Undecoded) else "malformed", topic, routes, address
            )
        parts = [report.part for report in reports if report.part]
        for route in routes if parts else ():
            if not (route.decoder.decode(reports[0], message).values or "ZbReceived" in message):
                directory.inherit(route, topic, address, parts)
            if len(parts) > 1 and not (route.finds_rooms or route.sensor.fields):
                self._tally.count("gateway", topic)
        used = False
        for report in reports:
            for route in self._readers(routes, report, address) if self._choosing else routes:
                used |= self._read(route, heard, address, key, message, report)
        self._tally.counts["ignored"] += not used
        return None

    def _readers(self, routes: list[Route], report: Report, address: str) -> list[Route]:
        own = report.part or report.name
        names = {own.casefold(), address.rpartition("/")[2].casefold()} if own else ()
        return [*routes, *(route for name in names for route in self._choosing.get(name, ()))]

    def _clear(self, routes: Sequence[Route], address: str) -> None:
        """No JSON is empty. Zigbee2MQTT clears the topic of a device that is renamed or removed."""
        self._tally.counts["ignored"] += 1
        for route in routes:
            if route.finds_rooms and self._is_json and (device := route.devices.get(address)):
                self._directory.drop(device)

    def _parse(self, heard: Heard, key: str | None) -> tuple[Any, list[Report]]:
        message: Any = _json(heard.payload) if self._is_json else heard.payload.decode("utf-8-sig")
        if key is not None:
            message = {key: message}
        if not (self._first.sensor.preset and isinstance(message, dict)):
            return message, [Report(message, {})]
        return message, [
            each._replace(part=printable(each.part), name=each.name and printable(each.name))
            if each.part or each.name
            else each
            for each in self._first.dialect.reports(heard.topic, message)
        ]

    def _read(
        self, route: Route, heard: Heard, address: str, key: str | None, message: Any, report: Report
    ) -> bool:
        """Whether the report held anything for the table."""
        topic, tally = heard.topic, self._tally
        decoded = route.decoder.decode(report, message)
        if decoded.garbled:
            self._blame("malformed", topic, [route], report.part or address)
        elif route.sensor.fields and not (decoded.values or route.fed or route.sensor.preset):
            self._blame("unmatched", topic, [route], address)
        if not decoded.values:
            return False
        measured = measured_at(find(message, route.time_field)) if route.time_field else None
        age = _age(heard, measured, route.preset.relayed and not route.sensor.time_field)
        if age is None or age > route.lifetime:
            if heard.retained:
                tally.counts["retained"] += 1
            elif heard.waited is None:
                tally.count("stale", topic)
            return True
        if not (device := self._directory.device(route, topic, address, report, decoded)):
            return False
        route.fed = True
        if type(report.battery) in (int, float) and 0 <= report.battery <= 100:
            device.buffer.battery = float(report.battery)
        if device.floods(route.inlet.clock()):
            tally.count("flooding", topic)
        if decoded.overruled:
            tally.count("overruled", topic, decoded.overruled)
        # A named room that reads a whole gateway keeps to one of its devices.
        key = report.part if route.sensor.preset == "tasmota" and not route.finds_rooms else key
        self._put(route, device, heard, decoded, key, age)
        return True

    def _put(
        self, route: Route, device: Device, heard: Heard, decoded: Decoded, key: str | None, age: float
    ) -> None:
        buffer, sample = device.buffer, device.sample(decoded, key, route.dialect.pads)
        for name in decoded.fields.keys() - sample.keys() if len(sample) < len(decoded.fields) else ():
            if (accumulator := buffer.accumulators.get(name)) and accumulator.fix:
                self._tally.count("unread", heard.topic, accumulator.fix)
        if heard.retained and age > buffer.silence(route.inlet.clock()) - 1:
            return  # It has been heard before.
        late = heard.retained or heard.waited is not None
        if route.dialect.repeats:
            if (buffer.offline or buffer.links[-1].problem) and device.last in (None, sample):
                late = True
            device.last = sample
        if not late:
            self._directory.alive(device)
        if sample:
            buffer.put(sample, age, late)

    def _blame(self, trouble: str, topic: str, routes: Sequence[Route], address: str) -> None:
        self._tally.count(trouble, topic)
        for route in routes:
            if device := route.devices.get(address if route.finds_rooms else ""):
                device.buffer.fail(Fault(GARBLED, TROUBLES[trouble]))


def _json(payload: bytes) -> Any:
    try:
        return msgspec.json.decode(payload)
    except ValueError:  # Devices also write NaN, which only the slower parser takes.
        return json.loads(payload.decode("utf-8-sig"))


def _age(heard: Heard, measured: float | None, at_once: bool) -> float | None:
    """Seconds since the measurement. None if a retained message does not tell, or is from the future.

    What a server passes on `at_once` is new, whatever a gateway's clock says.
    """
    age = None if measured is None else time.time() - measured
    if at_once and not heard.retained:
        return max(min(age or heard.waited or 0.0, heard.waited or 0.0), 0.0)
    if age is None or age < -_CLOCK_SLACK:
        return None if heard.retained else heard.waited or 0.0
    return max(age, 0.0)

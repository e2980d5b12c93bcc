"""Hourly roll-ups, which keep long views quick and outlive the records that they sum up."""

from collections.abc import Iterable
from itertools import zip_longest

import msgspec
import zstandard

from edge_agent.core.averages import decibels, energy
from edge_agent.core.durations import HOUR
from edge_agent.core.quantities import DOMAINS, GRADES, QUANTITIES
from edge_agent.core.record import Record
from edge_agent.journal import frames
from edge_agent.journal.layout import Entry

_BY_ENERGY = {name for name, each in QUANTITIES.items() if each.average == "energy"}


class Hour(msgspec.Struct, array_like=True, gc=False):
    """One room's records in one hour of UTC."""

    start: int
    """Seconds since the epoch."""
    count: int = 0
    levels: list[int] = msgspec.field(default_factory=lambda: [0] * len(GRADES))
    """How many records were excellent, good, fair and poor."""
    tallies: dict[str, list[float]] = {}
    """Count, sum, least and most of each reading, `pmv`, `score` and `<domain>_score`."""
    used: list[int] = []
    """How many of the records made while the room was in use had no grade, and then each grade.

    Empty in an hour that an earlier release summed up.
    """
    peaks: dict[str, int] = {}
    """When each reading was at its most, in seconds since `start`. An earlier release left it empty."""
    dangers: list[str] = []
    """The quantities that were read at an acute level."""
    damp_or_dry: int = 0
    """How many records were fair or poor for their humidity."""

    def fields(self) -> dict[str, tuple[float, float, float]]:
        """The least, the mean and the most of each field. Sound has its energy mean."""
        return {
            name: (low, decibels(max(total / count, 1)) if name in _BY_ENERGY else total / count, high)
            for name, (count, total, low, high) in self.tallies.items()
            if count > 0
        }

    def add(self, record: Record, weight: int = 1, second: int = 0) -> None:
        """Count a record in, or with a weight of -1 out again. The least and the most never narrow."""
        self.count += weight
        self.used = self.used or [0] * (1 + len(GRADES))
        if record.get("in_use", True):
            self.used[read_level(record)] += weight
        if record.get("danger"):
            self.dangers = sorted({*self.dangers, *read_dangers(record)})
        for name, reading in record["readings"].items():
            if name not in self.tallies or reading > self.tallies[name][3]:
                self.peaks[name] = second
        if record["level"]:
            self.levels[record["level"] - 1] += weight
        domains = record["domains"]
        if domains["thermal"].get("factors", {}).get("humidity_pct", 0) > 2:
            self.damp_or_dry += weight * ("humidity_pct" in record["readings"])
        values = {"score": record["score"], "pmv": domains["thermal"].get("pmv"), **record["readings"]}
        for domain, name in _SCORES:
            values[name] = domains[domain].get("score")
        for name, value in values.items():
            if value is not None:
                amount = energy(value) if name in _BY_ENERGY else value if value < 1e100 else 1e100
                self._tally(name, weight, weight * amount, value, value)

    def merge(self, other: "Hour") -> None:
        self.count += other.count
        self.levels = [mine + theirs for mine, theirs in zip(self.levels, other.levels, strict=True)]
        self.used = [sum(both) for both in zip_longest(self.used, other.used, fillvalue=0)]
        self.dangers = sorted({*self.dangers, *other.dangers})
        self.damp_or_dry += other.damp_or_dry
        for name, tally in other.tallies.items():
            if name not in self.tallies or tally[3] >= self.tallies[name][3]:
                self.peaks.pop(name, None)
                if name in other.peaks:
                    self.peaks[name] = other.peaks[name]
            self._tally(name, *tally)

    def _tally(self, name: str, count: float, total: float, low: float, high: float) -> None:
        if tally := self.tallies.get(name):
            tally[0] += count
            tally[1] += total
            if low < tally[2]:
                tally[2] = low
            if high > tally[3]:
                tally[3] = high
        else:
            self.tallies[name] = [count, total, low, high]


_SCORES = [(domain, f"{domain}_score") for domain in DOMAINS]


def read_level(record: Record) -> int:
    """Its level, or 0 if that rests on a held value, which tells nothing of how the room was."""
    if record.get("held"):
        levels = {
            name: level
            for each in record["domains"].values()
            for name, level in each.get("factors", {}).items()
        }
        read = {"pmv" if name == "temperature_c" else name for name in record["readings"]}
        if read.isdisjoint(levels) or any(levels[name] > 2 for name in levels.keys() - read):
            return 0
    return record["level"] or 0


def read_dangers(record: Record) -> set[str]:
    """Likewise without those that are held."""
    return record["readings"].keys() & record.get("danger", ())


Hours = dict[tuple[str, int], Hour]
"""By room and start."""


def count(hours: Hours, entries: Iterable[Entry], weight: int = 1) -> Hours:
    for entry in entries:
        second = entry.time // 10**9
        start = second // HOUR * HOUR
        if not (hour := hours.get((entry.room, start))):
            hour = hours[entry.room, start] = Hour(start)
        hour.add(msgspec.json.decode(entry.body), weight, second - start)
    return hours


def encode(hour: Hour, compressor: zstandard.ZstdCompressor) -> bytes:
    return compressor.compress(msgspec.msgpack.encode(hour))


def decode(body: bytes) -> Hour | None:
    """None if the card has damaged it. Format 1 did not compress them."""
    try:
        plain = frames.decompress(body) if body[:4] == zstandard.FRAME_HEADER else body
        return msgspec.msgpack.decode(plain, type=Hour)
    except (ValueError, TypeError, MemoryError, zstandard.ZstdError):
        return None

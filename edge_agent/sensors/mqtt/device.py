"""One device as one table hears it: which of its values count, and whether it is there."""

from dataclasses import dataclass, field
from math import inf

from edge_agent.core.quantities import QUANTITIES
from edge_agent.sensors.buffer import SampleBuffer
from edge_agent.sensors.driver import Measure
from edge_agent.sensors.faults import FAULTY, WARMING_UP, Reason
from edge_agent.sensors.mqtt.dialects import shows_a_room
from edge_agent.sensors.mqtt.payload import Decoded
from edge_agent.sensors.mqtt.troubles import FLOOD

_AWAKE, _ASLEEP = 120.0, 30.0
"""A sleeper is awake for less than the one, and asleep for more than the other."""
_NAPS = 2


@dataclass(slots=True, eq=False)
class Device:
    buffer: SampleBuffer
    origin: str = ""
    second: int = 0
    messages: int = 0
    woke: float = -inf
    dozed: float = -inf
    last: object = None
    """Its last sample, where old ones may be repeated."""
    keys: dict[str, str] = field(default_factory=dict)
    """Which of its topics or parts gives each quantity, where several could."""
    measures: dict[str, Measure] = field(default_factory=dict)
    turns: dict[str, frozenset[str]] | None = None
    """For each quantity, all that had a value in the message that last gave it one, beside a null."""

    def floods(self, now: float) -> bool:
        self.messages = self.messages + 1 if int(now) == self.second else 1
        self.second = int(now)
        return self.messages > FLOOD

    def announce(self, online: bool, now: float | None) -> None:
        """A device in deep sleep says `offline` after each report. Its rhythm tells when it is dead.

        `now` is None if it cannot be that, or if the notice is an old one.
        """
        buffer, naps = self.buffer, self.buffer.naps
        no_nap = 0 if naps > 0 else -1
        if now is not None and online:
            self.woke, naps = now, naps if now - self.dozed > _ASLEEP else no_nap
        elif now is not None and now - self.dozed > 1:
            self.dozed, naps = now, min(naps + 1, _NAPS) if now - self.woke < _AWAKE else no_nap
        buffer.news += (naps == _NAPS) != (buffer.naps == _NAPS)
        buffer.naps, buffer.offline = naps, not online and naps < _NAPS

    def sample(self, decoded: Decoded, key: str | None, padded: bool) -> dict[str, float | Reason]:
        """What counts of a message. In a `padded` one, only a pollutant is missed before its first value."""
        buffer = self.buffer
        sample: dict[str, float | Reason] = {}
        waiting = self._waiting(decoded) if None in decoded.values.values() else ()
        for name, value in decoded.values.items():
            known, source = buffer.accumulators.get(name), decoded.fields[name]
            if name not in buffer.measures or (value is None and name in waiting):
                continue
            if value is None and not (known or _is_awaited(name, source.measure, padded)):
                continue
            if key is not None and not self._prefers(name, key):
                continue
            if value is None:
                sample[name] = WARMING_UP if not known or known.reason == WARMING_UP else FAULTY
            elif source.fix and value >= source.doubted_from and not self._trusted(name, source.doubted_from):
                buffer.unread(name, source.fix)
            else:
                if self.measures.get(name) is not source.measure or not known:
                    self.measures[name] = source.measure
                    buffer.expect(name, buffer.table.measures({name: source.measure})[name])
                sample[name] = value
        return sample

    def _trusted(self, name: str, doubted_from: float) -> bool:
        """A unit is in doubt only until the device has given a value that fits it."""
        known = self.buffer.accumulators.get(name)
        return doubted_from > -inf and known is not None and known.heard > -inf

    def _waiting(self, decoded: Decoded) -> set[str]:
        """Some devices give their quantities in turn, with null for the others. That null ends nothing."""
        given = frozenset(name for name, value in decoded.values.items() if value is not None)
        turns = self.turns = self.turns or {}
        waiting = {name for name, together in turns.items() if given and given.isdisjoint(together)}
        turns.update(dict.fromkeys(given, given))
        return waiting

    def _prefers(self, quantity: str, key: str) -> bool:
        """Of two thermometers the one with the plainer name counts, so that they do not take turns."""
        best = self.keys.setdefault(quantity, key)
        if (len(key), key) < (len(best), best):
            best = self.keys[quantity] = key
        return best == key


def _is_awaited(name: str, measure: Measure, padded: bool) -> bool:
    return QUANTITIES[name].domain == "air" if padded else shows_a_room(name, measure)

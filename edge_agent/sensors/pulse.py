"""Whether a device lives, going by how often its values change.

Home Assistant tells only of changes. Its `last_reported` is no help: its API serves that from a cache, and
many integrations write a state again without hearing from the device.
"""

import msgspec

from edge_agent.core.durations import DAY, HOUR

LEAST, PAUSES = HOUR, 3


class Pulse(msgspec.Struct, array_like=True, gc=False):
    since: float
    """When the watch began. A device's quietest hours are known only after a day."""
    last: float
    longest: float = 0.0

    def beat(self, now: float) -> None:
        self.longest, self.last = max(self.longest, now - self.last), now

    def shifted(self, seconds: float) -> "Pulse":
        """As it is on a clock that is so much ahead."""
        return Pulse(self.since + seconds, self.last + seconds, self.longest)

    def has_stopped(self, now: float) -> bool:
        return self.last - self.since >= DAY and now - self.last > max(LEAST, PAUSES * self.longest)

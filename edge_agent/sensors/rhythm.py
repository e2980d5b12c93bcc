"""How often a device reports a quantity, and so how long its silence may last."""

import msgspec

from edge_agent.core.durations import DAY

SHORTEST = 30.0
"""Seconds before any device is overdue."""
BEATS_MISSED = 3.5
BURST = 0.5
"""Messages that are closer together are one report."""
_STEADY, _SURE = 3, 12
_REMEMBERED = 2 * DAY


class Rhythm(msgspec.Struct, array_like=True, gc=False):
    """A device on a timer is overdue after a few beats. One that reports on change has no beat.

    Either may stay silent for twice its longest pause. A timer's first long pause is taken for an outage.
    """

    beat: float = 0.0
    regularity: int = 0
    """Rises with each report on the beat, and falls faster with each that is off it."""
    pause: float = 0.0
    outage: float = 0.0
    since: float = 0.0
    """Seconds since there was a pause of about that length."""

    @property
    def steady(self) -> bool:
        return self.regularity >= _STEADY

    def lifetime(self, otherwise: float) -> float:
        """`otherwise` serves a device with no beat. Three even reports are one, until it has paused."""
        beats = self.steady or (self.regularity and not self.pause)
        seconds = BEATS_MISSED * self.beat if beats else otherwise
        if seconds < 2 * self.pause:
            seconds = 2 * self.pause
        return SHORTEST if seconds < SHORTEST else DAY if seconds > DAY else seconds

    def hear(self, gap: float) -> bool:
        """Take the time between two reports. True if the device has found or lost its beat."""
        if not BURST <= gap <= DAY:
            return False
        self.since += gap
        if self.since > _REMEMBERED:
            self.pause = self.outage = self.since = 0.0
        steady = self.steady
        if abs(gap - self.beat) <= self.beat / 5 + BURST:
            self.beat += (gap - self.beat) / 4
            self.regularity += self.regularity < _SURE
        else:
            self._miss(gap, steady)
        return steady != self.steady

    def _miss(self, gap: float, steady: bool) -> None:
        if steady and gap > BEATS_MISSED * self.beat:
            self.pause, self.outage = max(self.pause, min(gap, self.outage)), max(gap, self.outage)
        elif not steady and self.beat:
            self.pause = max(self.pause, gap, self.beat)  # What seemed a beat may have been a pause.
        if gap > max(self.pause, self.outage) / 2:
            self.since = 0.0
        self.regularity = max(self.regularity - 2, 0)
        if not self.regularity:
            self.beat = gap

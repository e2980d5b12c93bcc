"""When a digest is due. It is made from the journal, so one that cannot be sent now is not lost."""

import logging
import time
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from itertools import count
from typing import TYPE_CHECKING

from edge_agent.core.backoff import Backoff
from edge_agent.core.durations import HOUR
from edge_agent.core.health import Health
from edge_agent.errors import Failure
from edge_agent.journal import JournalReader
from edge_agent.records.live import Live, Room
from edge_agent.sinks.notify.digest import MOST_LISTED, digest, sensor_lists
from edge_agent.sinks.notify.week import Week, fortnight

if TYPE_CHECKING:
    from edge_agent.sinks.notify.service import Service

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
SENT_AT = timedelta(hours=7)
FIRST_PAUSE = 10.0
_MOST_MISSED = 4
"""How many weeks' digests are sent after an outage."""
_SLICE = 2.0
"""Seconds of reading at a time, for which an alert may have to wait."""

log = logging.getLogger(__name__)


class Schedule:
    """`weekday` is 0 for Monday, and `scope` says which rooms these are."""

    def __init__(
        self, weekday: int, scope: str, service: "Service", journal: JournalReader, live: Live
    ) -> None:
        self._weekday, self._scope, self._service = weekday, scope, service
        self._journal, self._live = journal, live
        self._day, self._weeks = 0, dict[str, tuple[Week, Week]]()
        """What has been read so far for that day's digest."""
        self._backoff, self._due = Backoff(FIRST_PAUSE, HOUR / 2), 0.0

    def follow(self, health: Health, rooms: Sequence[Room], last: int) -> int | None:
        """Work on the digest after that of the day `last`, and give its day once it is dealt with."""
        if not (rooms and health["time_trusted"]) or time.monotonic() < self._due:
            return None
        today = (datetime.fromisoformat(health["time"]).astimezone(rooms[0].zone) - SENT_AT).date()
        latest = today.toordinal() - (today.weekday() - self._weekday) % 7
        if latest <= last <= latest + 7:  # Further ahead, the clock was wrong.
            return None
        first = latest - 7 * (_MOST_MISSED - 1) if 0 < last < latest else latest
        day = next(day for day in count(first, 7) if day > last or day == latest)
        if not self._read(day, rooms):
            return None
        if any(week.recorded for _, week in self._weeks.values()):
            sensors = sensor_lists(rooms, health) if day == latest else {}
            self._post(date.fromordinal(day), rooms, sensors)
        self._weeks = {}
        return day

    def _read(self, day: int, rooms: Sequence[Room]) -> bool:
        if day != self._day:
            self._day, self._weeks = day, {}
        deadline, records = time.monotonic() + _SLICE, self._live.records()
        for room in rooms:
            if room.id not in self._weeks:
                if time.monotonic() > deadline:
                    return False
                missing = records[room.id]["missing"] if room.id in records else ()
                self._weeks[room.id] = fortnight(
                    self._journal, room, date.fromordinal(day), self._live.interval, missing
                )
        return True

    def _post(self, end: date, rooms: Sequence[Room], sensors: dict[str, list[str]]) -> None:
        from edge_agent.sinks.notify.service import Partly

        weeks = [(room.name, *self._weeks[room.id]) for room in rooms]
        for most in range(MOST_LISTED, 0, -1):
            if self._service.fits(lines := digest(end, weeks, sensors, most)):
                break
        try:
            self._service.post(f"Roomgrade: weekly digest for {self._scope or self._live.node}", lines)
        except Partly as error:
            log.warning("notify: %s", error)
        except Failure:
            self._due = time.monotonic() + self._backoff.pause()
            raise
        self._backoff.reset()

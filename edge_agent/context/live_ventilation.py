"""Each room's ventilation over its last week, worked out on a thread of its own."""

import logging
import threading
import time
import zlib
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np

from edge_agent.comfort.profiles import Profile
from edge_agent.context.ventilation import STEP, Space, Trace, estimate
from edge_agent.core.durations import DAY, HOUR
from edge_agent.core.files import replacing
from edge_agent.core.record import Ventilation

FILE = "ventilation.msgpack"

_MAP = b"\xdf"
"""In MessagePack, the number of pairs follows."""
_SLOTS = 7 * DAY // STEP
_RENEWED = 6 * HOUR // STEP
_REST = 20
"""The worker rests this many times as long as it works, so that grading never waits for the interpreter."""

log = logging.getLogger(__name__)


class _Week(msgspec.Struct, array_like=True):
    slot: int
    """The latest, counted in steps from 1970."""
    readings: bytearray
    """A ring of int16: ppm, negative while the room was empty, and 0 where unknown."""
    found: Ventilation | None = None


def _tell(job: Future[None]) -> None:
    if not job.cancelled() and job.exception():
        log.error("The estimate of a room's ventilation failed.", exc_info=job.exception())


class LiveVentilation:
    """The weeks are kept in `data_dir`, if there is one, every six hours and by `close`."""

    def __init__(self, data_dir: Path | None = None) -> None:
        self._path = data_dir and data_dir / FILE
        self._weeks: dict[str, _Week] = {}
        self._worker, self._closing = ThreadPoolExecutor(1, "ventilation"), threading.Event()
        self._saved = time.monotonic()
        try:
            if self._path and self._path.exists():
                kept = msgspec.msgpack.decode(self._path.read_bytes(), type=dict[str, _Week])
                self._weeks = {room: week for room, week in kept.items() if len(week.readings) == 2 * _SLOTS}
        except (OSError, msgspec.DecodeError) as error:
            log.warning("Cannot read %s (%s). Ventilation is estimated anew.", self._path, error)

    def follow(
        self,
        room: str,
        now: float,
        co2: float | None,
        in_use: bool,
        profile: Profile,
        volume_m3: float | None,
    ) -> Ventilation | None:
        """Take note of a reading, and give the room's latest estimate."""
        slot, week = int(now // STEP), self._weeks.get(room)
        if week and week.slot - _RENEWED < slot <= week.slot:
            return week.found
        if week is None or not 0 < slot - week.slot < _SLOTS:
            if co2 is None:
                return None
            week = self._weeks[room] = _Week(slot - 1, bytearray(2 * _SLOTS))
        with memoryview(week.readings).cast("h") as ring:
            for missed in range(week.slot + 1, slot):
                ring[missed % _SLOTS] = 0
            ring[slot % _SLOTS] = min(round(co2 or 0), 32_767) * (1 if in_use else -1)
        turn, last, week.slot = zlib.crc32(room.encode()), week.slot, slot
        if (slot + turn) // _RENEWED > (last + turn) // _RENEWED:
            self._worker.submit(self._renew, week, Space.of(profile, volume_m3)).add_done_callback(_tell)
        return week.found

    def close(self) -> None:
        self._closing.set()
        self._worker.shutdown(cancel_futures=True)
        self._save()

    def _renew(self, week: _Week, space: Space) -> None:
        started = time.thread_time()
        slots = np.arange(week.slot - _SLOTS + 2, week.slot + 1)
        readings = np.frombuffer(week.readings, np.int16)[slots % _SLOTS]
        co2 = np.where(readings, np.abs(readings), np.nan)
        found = estimate(Trace.of(slots * float(STEP), co2, readings > 0, space.lived_in), space)
        week.found = found.as_record() if found else None
        if time.monotonic() - self._saved > _RENEWED * STEP:
            self._save()
        self._closing.wait(_REST * (time.thread_time() - started))

    def _save(self) -> None:
        self._saved = time.monotonic()
        try:
            if self._path and self._weeks:
                with replacing(self._path) as file:
                    # One map, written a room at a time, so that a large node holds no second copy.
                    weeks = list(self._weeks.items())
                    file.write(_MAP + len(weeks).to_bytes(4))
                    file.writelines(map(msgspec.msgpack.encode, chain.from_iterable(weeks)))
        except OSError as error:
            log.warning(
                "Cannot write %s: %s. Check its owner and the free space.", self._path, error.strerror
            )

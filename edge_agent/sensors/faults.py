"""Why a quantity was not delivered. These words are what a record's `missing` holds."""

import errno
from typing import Final, Literal

from edge_agent.core import record

Reason = Literal[
    "silent", "offline", "unplugged", "warming up", "stuck", "garbled", "faulty", "out of range", "unread"
]

SILENT: Final = "silent"
OFFLINE: Final = "offline"
UNPLUGGED: Final = "unplugged"
WARMING_UP: Final = record.WARMING_UP
STUCK: Final = "stuck"
GARBLED: Final = "garbled"
FAULTY: Final = "faulty"
OUT_OF_RANGE: Final = record.OUT_OF_RANGE
UNREAD: Final = "unread"

ADVICE: dict[Reason, str] = {
    SILENT: "No sample has arrived. Check the sensor's power and its connection.",
    OFFLINE: "The device is reported as offline. Check its battery or power, and its connection.",
    UNREAD: "The device gives a value whose unit is not known. Name the unit in the sensor's table.",
    UNPLUGGED: "The sensor's port is gone. Check its cable.",
    WARMING_UP: "Its values will be used when it is ready.",
    STUCK: "The value has stopped changing. Cut the sensor's power for a moment, or replace it.",
    GARBLED: "The reply is garbled. Check the wiring, shorten the cable, and check the driver's name.",
    FAULTY: "The sensor reports a fault of its own. Cut its power for a moment, or replace it.",
    OUT_OF_RANGE: "The value is impossible. Check the sensor, and the unit that it is read in.",
}


class Fault(Exception):
    """A sensor gave no sample. The message is a sentence with the cause and the fix."""

    def __init__(self, reason: Reason, message: str = "") -> None:
        super().__init__(message or ADVICE[reason])
        self.reason = reason


def cannot_open(path: str, code: object, group: str) -> str | None:
    """The fix for a device file that is there, but is refused with the error number `code`."""
    if code in (errno.EACCES, errno.EPERM):
        return f"No permission to open {path}. Run `sudo usermod -aG {group} $USER`, and log in again."
    if code in (errno.EAGAIN, errno.EBUSY):
        return f"Another program is using {path}. If it is Roomgrade, run `sudo systemctl stop roomgrade`."
    return None

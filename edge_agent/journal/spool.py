"""The journal's newest records and state, appended to a plain file until there are enough for a segment.

Appending costs a card a page or two a minute, where a commit to SQLite would cost ten for each record.
"""

import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from edge_agent.journal import frames
from edge_agent.journal.database import pack_state
from edge_agent.journal.frames import Block, Frame, State, Wanted
from edge_agent.journal.layout import SPOOL, Entry

_RECORDS_AT_ONCE = 4000


class Spooled(NamedTuple):
    blocks: list[Block]
    state: dict[str, bytes]
    """The latest of each, still packed."""
    damaged: int
    """Bytes that are in no frame."""

    def entries(self, wanted: Wanted) -> list[Entry]:
        return [entry for block in self.blocks for entry in block.entries(wanted)]

    def by_room(self) -> Iterator[list[Entry]]:
        """Everything, some rooms at a time: all of it at once would take 70 MB."""
        waiting: list[Entry] = []
        for block in sorted(self.blocks, key=attrgetter("rooms")):
            if len(waiting) >= _RECORDS_AT_ONCE and waiting[0].room < block.rooms[0]:
                waiting.sort(key=attrgetter("room"))
                done = bisect_left(waiting, block.rooms[0], key=attrgetter("room"))
                yield waiting[:done]
                del waiting[:done]
            waiting += block.entries()
        yield waiting


def read(data_dir: Path) -> Spooled:
    try:
        with (data_dir / SPOOL).open("rb", 0) as file:
            data = frames.read(file.fileno())
    except FileNotFoundError:
        data = b""
    blocks, state, whole = [], dict[str, bytes](), 0
    for frame, size in frames.decode(data):
        whole += size
        if isinstance(frame, State):
            state |= frame.packed
        elif isinstance(frame, Block):
            blocks.append(frame)
    return Spooled(blocks, state, len(data) - whole)


def append(data_dir: Path, blocks: Iterable[Block], state: Mapping[str, bytes], synced: bool = False) -> int:
    """Give the file's new size. A write that fails is taken back, so that no part of a batch is left."""
    new: list[Frame] = [*blocks, *([State(pack_state(state))] if state else [])]
    with (data_dir / SPOOL).open("ab", 0) as file:
        data, before = b"".join(map(frames.encode, new)), file.tell()
        try:
            while data:
                data = data[file.write(data) :]
        except OSError:
            file.truncate(before)
            raise
        if synced:
            os.fsync(file.fileno())
        return file.tell()

"""A file of some thousand records. Its name says what it holds, so there is no index to be damaged."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from edge_agent.core.files import replacing
from edge_agent.journal import frames
from edge_agent.journal.frames import EVERYTHING, Block, Contents, Wanted
from edge_agent.journal.layout import EVER, PAGE, RECORDS, Entry
from edge_agent.journal.ranges import Span

MOST_RECORDS = 40_000
"""More would compress a little better, and make each commit and each read of the spool longer."""
_LEVEL = 6
"""Higher levels take several times as long, and save nothing."""
_NAME = re.compile(r"-?\d+(_-?\d+){5}")


class Segment(NamedTuple):
    first: int
    """The lowest `seq` that it ever had, which is its identity."""
    last: int
    earliest: int
    latest: int
    records: int
    size: int
    folder: Path

    @classmethod
    def write(cls, data_dir: Path, blocks: Sequence[Block], old: "Segment | None" = None) -> "Segment":
        """It takes the place of `old` in one step, and its name follows. A scrub mends a stale name."""
        encoded = [frames.encode(block) for block in blocks]
        ends = accumulate(map(len, encoded))
        contents = Contents([(*block.rooms, end) for block, end in zip(blocks, ends, strict=True)])
        data = b"".join([frames.encode(contents), *encoded])
        seqs, times = ([end for each in blocks for end in getattr(each, key)] for key in ("seqs", "times"))
        first, records = old.first if old else min(seqs), sum(block.count for block in blocks)
        new = cls(first, max(seqs), min(times), max(times), records, len(data), data_dir / RECORDS)
        with replacing((old or new).path) as file:
            file.write(data)
        (old or new).path.replace(new.path)
        sync_folder(new.folder)
        return new

    @property
    def path(self) -> Path:
        return self.folder / "_".join(map(str, self[:-1]))

    @property
    def span(self) -> Span:
        return self.first, self.last + 1

    @property
    def taken(self) -> int:
        """Bytes of the disk."""
        return -(-self.size // PAGE) * PAGE

    def entries(self, wanted: Wanted = EVERYTHING) -> list[Entry]:
        """Those that are undamaged."""
        try:
            with self.path.open("rb", 0) as file:
                data = frames.read(file.fileno(), *_place(file.fileno(), wanted))
        except FileNotFoundError:  # It was shed, or written again, since it was listed.
            again = (each for each in segments_in(self.folder.parent) if each.first == self.first)
            return [entry for each in again if each != self for entry in each.entries(wanted)]
        blocks = (frame for frame, _ in frames.decode(data) if isinstance(frame, Block))
        return [entry for block in blocks for entry in block.entries(wanted)]

    def intact(self) -> bool:
        with self.path.open("rb", 0) as file:
            return sum(size for _, size in frames.decode(frames.read(file.fileno()))) == self.size


def packed(entries: Sequence[Entry]) -> list[Block]:
    return list(frames.blocks_of(entries, frames.compressor(_LEVEL).compress))


def segments_in(data_dir: Path) -> list[Segment]:
    """In the order of `seq`."""
    folder = data_dir / RECORDS
    try:
        names = os.listdir(folder)  # noqa: PTH208 (a Path for each of 10,000 names is ten times slower)
    except FileNotFoundError:
        return []
    return [Segment(*numbers, folder) for numbers in sorted(filter(None, map(_numbers, names)))]


def sync_folder(folder: Path) -> None:
    """Make its names proof against a power cut."""
    opened = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(opened)
    finally:
        os.close(opened)


@lru_cache(20_000)
def _numbers(name: str) -> tuple[int, int, int, int, int, int] | None:
    if not _NAME.fullmatch(name):
        return None
    first, last, earliest, latest, records, size = map(int, name.split("_"))
    return first, last, earliest, latest, records, size


def _place(file: int, wanted: Wanted) -> Span:
    """Where the wanted rooms lie. If the list of contents is damaged, that may be anywhere."""
    if wanted.rooms is not None:
        for frame, size in frames.decode(frames.read(file, 0, frames.first_size(file))):
            if isinstance(frame, Contents):
                low, high = min(wanted.rooms, default=""), max(wanted.rooms, default="")
                spans = [
                    (size + before[2], size + end)
                    for before, (first, last, end) in pairwise([("", "", 0), *frame.blocks])
                    if first <= high and last >= low
                ]
                return (spans[0][0], spans[-1][1]) if spans else (0, 0)
    return 0, EVER[1]

"""What the spool and the segments are made of. Each frame has a checksum, so damage costs only its own."""

import os
import struct
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from operator import attrgetter, sub
from typing import NamedTuple

import msgspec
import zstandard

from edge_agent.core.record import timestamp
from edge_agent.journal.layout import EVER, PAGE, PHRASES, Entry
from edge_agent.journal.ranges import Span

_MARK = b"\xffRG2"
_HEAD = struct.Struct("<4sII")
"""The mark, and the length and CRC-32 of what follows."""
_CUT = b"\x01"
"""JSON never holds this byte."""
_RECORDS_A_BLOCK = 128
"""More would save a few bytes, and make one room slower to read."""
_DICTIONARY = zstandard.ZstdCompressionDict(
    b'"ventilation":{"air_changes_h":,"interval":[,"ages":{"temperature_c":,"outdoor_c":,"outdoor_mean_c":'
    b',"outdoor_humidity_pct":,"sensation":,"basis":"pmv","draught_pct":,"surface_humidity_pct":,"danger":[],'
    b'"held":{},"window":null,"context":{"in_use":1.0,"background_dba":,"humidity_mean_pct":' + PHRASES,
    zstandard.DICT_TYPE_RAWCONTENT,
)


def compressor(level: int) -> zstandard.ZstdCompressor:
    return zstandard.ZstdCompressor(level, _DICTIONARY, write_checksum=True)


def decompress(data: bytes) -> bytes:
    return zstandard.ZstdDecompressor(_DICTIONARY).decompress(data)


class Wanted(NamedTuple):
    """Which records to read. None is any."""

    rooms: Collection[str] | None = None
    times: Span = EVER
    seqs: frozenset[int] | None = None

    def among(self, first_room: str, last_room: str) -> bool:
        return self.rooms is None or any(first_room <= room <= last_room for room in self.rooms)

    def during(self, earliest: int, latest: int) -> bool:
        return earliest < self.times[1] and latest >= self.times[0]


EVERYTHING = Wanted()
_Keys = tuple[list[str], list[int], list[int], list[bytes | None]]
"""Rooms, the steps from each `seq` and each time to the next, and alerts."""


class Block(msgspec.Struct, tag=0, array_like=True, gc=False):
    """Records in the order of their rooms, since a room's record is most like its last. Bounds are inside."""

    rooms: tuple[str, str]
    seqs: tuple[int, int]
    times: tuple[int, int]
    count: int
    keys: bytes
    bodies: bytes

    def entries(self, wanted: Wanted = EVERYTHING) -> list[Entry]:
        if not (wanted.during(*self.times) and wanted.among(*self.rooms)):
            return []
        rooms, seq_steps, time_steps, alerts = msgspec.msgpack.decode(decompress(self.keys), type=_Keys)
        seqs = list(accumulate(seq_steps))
        if wanted.seqs is not None and wanted.seqs.isdisjoint(seqs):
            return []
        bodies, (start, end) = decompress(self.bodies).split(b"\n"), wanted.times
        return [
            Entry(seqs[at], time, rooms[at], alerts[at], bodies[at].replace(_CUT, _stamp(seqs[at], time), 1))
            for at, time in enumerate(accumulate(time_steps))
            if (wanted.rooms is None or rooms[at] in wanted.rooms)
            and (wanted.seqs is None or seqs[at] in wanted.seqs)
            and start <= time < end
        ]


class Contents(msgspec.Struct, tag=1, array_like=True):
    """Heads a segment: each block's first and last room, and where it ends, counted from this frame's end."""

    blocks: list[tuple[str, str, int]]


class State(msgspec.Struct, tag=2, array_like=True):
    packed: Mapping[str, bytes]


Frame = Block | Contents | State
_DECODER = msgspec.msgpack.Decoder(Frame)


def _stamp(seq: int, time: int) -> bytes:
    """The part of a record that its keys repeat, and that a block leaves out."""
    return b'"seq":%d,"time":"%b"' % (seq, _time(time // 10**6))


@lru_cache(1000)
def _time(milliseconds: int) -> bytes:
    return timestamp(milliseconds / 1000).encode()


def steps(numbers: Sequence[int]) -> list[int]:
    """What `accumulate` turns back into the numbers. Regular numbers then compress to nearly nothing."""
    return list(map(sub, numbers, [0, *numbers]))


def blocks_of(entries: Iterable[Entry], compress: Callable[[bytes], bytes]) -> Iterator[Block]:
    ordered = sorted(entries, key=attrgetter("room", "seq"))
    for start in range(0, len(ordered), _RECORDS_A_BLOCK):
        seqs, times, rooms, alerts, bodies = zip(*ordered[start : start + _RECORDS_A_BLOCK], strict=True)
        keys = compress(msgspec.msgpack.encode((rooms, steps(seqs), steps(times), alerts)))
        bounds = (rooms[0], rooms[-1]), (min(seqs), max(seqs)), (min(times), max(times))
        cut = [body.replace(_stamp(*key), _CUT, 1) for *key, body in zip(seqs, times, bodies, strict=True)]
        yield Block(*bounds, len(seqs), keys, compress(b"\n".join(cut)))


def encode(frame: Frame) -> bytes:
    body = msgspec.msgpack.encode(frame)
    return _HEAD.pack(_MARK, len(body), zlib.crc32(body)) + body


def decode(data: bytes) -> Iterator[tuple[Frame, int]]:
    """Each frame that is whole, and its size."""
    at, view = 0, memoryview(data)
    while 0 <= (at := data.find(_MARK, at)) <= len(data) - _HEAD.size:
        _, length, checksum = _HEAD.unpack_from(data, at)
        body = view[at + _HEAD.size : at + _HEAD.size + length]
        if 0 < length == len(body) and zlib.crc32(body) == checksum:
            yield _DECODER.decode(body), _HEAD.size + length
            at += _HEAD.size + length
        else:
            at += 1


def first_size(file: int) -> int:
    """The size of a file's first frame, or 0 if it does not begin with one."""
    mark, length, _ = _HEAD.unpack(read(file, 0, _HEAD.size).ljust(_HEAD.size))
    return int(_HEAD.size + length) if mark == _MARK else 0


def read(file: int, start: int = 0, end: int = EVER[1]) -> bytes:
    """A page that the card can no longer read is left out. If no page can be read, the disk is away."""
    end = min(end, os.fstat(file).st_size)
    try:
        return os.pread(file, max(end - start, 0), start)
    except OSError:
        pages = []
        for page in range(start // PAGE * PAGE, end, PAGE):
            with suppress(OSError):
                pages.append(os.pread(file, PAGE, page))
        if not pages:
            raise
        return b"".join(pages)

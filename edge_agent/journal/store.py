"""The journal's files, open for writing. Each step can be cut short by a kill, and taken again."""

import logging
import os
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from operator import attrgetter
from pathlib import Path

from edge_agent.journal import hours, spool, sqlite
from edge_agent.journal.database import Database, unpack_state
from edge_agent.journal.format1 import RENAMED, Format1
from edge_agent.journal.frames import Block, Wanted, blocks_of, compressor
from edge_agent.journal.layout import FILE, RECORDS, SPOOL, Entry
from edge_agent.journal.reader import JournalReader
from edge_agent.journal.segment import MOST_RECORDS, Segment, packed, segments_in, sync_folder

_BROKEN = "journal.broken"
_LEAST_WRITES, _MOST_WRITES = 4, 240
"""A room's records compress best together, but readers go through the whole spool."""
_MOST_SPOOLED = 16 * 10**6
_SMALL_STATE = 16_000

log = logging.getLogger(__name__)


class Store:
    """After any error, close it and open another, with the `state` of this one."""

    def __init__(self, data_dir: Path, limit: int, state: Mapping[str, bytes]) -> None:
        self.folder, self.path = data_dir, data_dir / FILE
        (data_dir / RECORDS).mkdir(exist_ok=True)
        for draft in (data_dir / RECORDS).glob(".*.part"):
            draft.unlink()
        self.spooled = spool.append(data_dir, [], {})
        sync_folder(data_dir)
        self.segments = segments_in(data_dir)
        self.state = self._prepare(state)
        self.database = Database(self.path, limit)
        self._spooled_records = self._writes = 0
        self._compress = compressor(1).compress

    def close(self) -> None:
        self.database.close()

    @property
    def stored(self) -> int:
        """The bytes of the segments and the roll-ups."""
        return sum(each.taken for each in self.segments) + self.database.size

    def crowded(self, limit: int) -> bool:
        return (
            (self._spooled_records >= MOST_RECORDS and self._writes >= _LEAST_WRITES)
            or self._writes >= _MOST_WRITES
            or self.spooled > min(_MOST_SPOOLED, limit / 32)
        )

    def number(self, key: str) -> int:
        """`rolled` is the last `seq` that has left the spool, and `damaged` how many records damage took."""
        return int(self.state.get(key, 0))

    def append(self, entries: Sequence[Entry], state: Mapping[str, bytes], synced: bool = False) -> None:
        changed = {key: value for key, value in state.items() if self.state.get(key) != value}
        self.spooled = spool.append(self.folder, blocks_of(entries, self._compress), changed, synced)
        self.state |= changed
        self._spooled_records += len(entries)
        self._writes += bool(entries)

    def commit(self) -> None:
        """Move the spool's records into a segment, and their roll-ups and the state into the database."""
        spooled = spool.read(self.folder)
        rolled, blocks = self.number("rolled"), list[Block]()
        with self.database.transaction():
            for entries in spooled.by_room():
                if new := [entry for entry in entries if entry.seq > rolled]:
                    self._roll(self._superseded(new), new)
                    blocks += packed(new)
            if blocks:
                self.write(blocks)
            count, self._spooled_records = self._spooled_records, 0
            self.count_damaged(count - sum(block.count for block in blocks))
            state = self.state | {"rolled": b"%d" % max((block.seqs[1] for block in blocks), default=rolled)}
            unchanged = () if spooled.damaged else state.keys() - spooled.state.keys() - {"rolled", "damaged"}
            self.database.keep({key: value for key, value in state.items() if key not in unchanged})
        self.state, self._writes = state, 0
        os.truncate(self.folder / SPOOL, 0)
        if spooled.damaged:
            log.warning("journal: %d bytes of %s were damaged or cut short.", spooled.damaged, SPOOL)
        # A second copy, so that no one damaged page takes the queues.
        small = {key: value for key, value in state.items() if len(value) < _SMALL_STATE and key != "rolled"}
        self.spooled = spool.append(self.folder, [], small)

    def write(self, blocks: Sequence[Block], old: Segment | None = None) -> None:
        """A segment that a kill left with the same beginning gives way."""
        first = min(block.seqs[0] for block in blocks)
        old = old or next((each for each in self.segments if each.first == first), None)
        Segment.write(self.folder, blocks, old)
        self.segments = segments_in(self.folder)

    def replace(self, new: Sequence[Entry]) -> None:
        """Give records new times."""
        self.commit()
        changed = {entry.seq: entry for entry in new}
        for segment in [each for each in self.segments if any(each.first <= s <= each.last for s in changed)]:
            entries = segment.entries()
            if old := [entry for entry in entries if entry.seq in changed]:
                self.count_damaged(segment.records - len(entries))
                self.write(packed([changed.get(entry.seq, entry) for entry in entries]), segment)
                with self.database.transaction():
                    self._roll(old, [changed[entry.seq] for entry in old])

    def count_damaged(self, count: int) -> None:
        if count > 0:
            log.warning("journal: Damage on the disk has taken %d records. Check the card.", count)
            self.append([], {"damaged": b"%d" % (self.number("damaged") + count)})

    def _roll(self, old: Iterable[Entry], new: Iterable[Entry]) -> None:
        self.database.add(hours.count(hours.count({}, new), old, -1))

    def _superseded(self, new: Sequence[Entry]) -> list[Entry]:
        """The records that have a room and a time in common with a later one among `new`."""
        times, rolled = [entry.time for entry in new], self.number("rolled")
        wanted = Wanted({entry.room for entry in new}, (min(times), max(times) + 1))
        newest = {(entry.room, entry.time): entry.seq for entry in sorted(new, key=attrgetter("seq"))}
        earlier = {
            (entry.room, entry.time): entry
            for segment in self.segments
            if segment.first <= rolled and wanted.during(segment.earliest, segment.latest)
            for entry in segment.entries(wanted)
            if (entry.room, entry.time) in newest
        }
        return [*earlier.values(), *(entry for entry in new if entry.seq < newest[entry.room, entry.time])]

    def _prepare(self, known: Mapping[str, bytes]) -> dict[str, bytes]:
        """Make the database, from format 1's or a damaged one if need be, and give the state."""
        path, broken = self.path, self.folder / _BROKEN
        if sqlite.version(path) == 1:
            with closing(sqlite.connect(path.as_uri())) as connection:
                _checkpoint(connection)
            path.replace(self.folder / RENAMED)
        elif path.exists() and not sqlite.version(path):
            set_aside(self.folder)
        if not path.exists():
            state, more = JournalReader(self.folder).kept() | dict(known), hours.Hours()
            if broken.exists() or self.segments:
                state = unpack_state(sqlite.salvage(broken, "state")) | state | {"recount": b"1"}
            elif old := Format1(self.folder):
                hours.count(more, old.after(int(state.get("rolled", 0))))
                state["rolled"] = b"%d" % max(old.newest, int(state.get("rolled", 0)))
            Database.create(path, broken if broken.exists() else self.folder / RENAMED, state, more)
        if broken.exists() and not self.segments:  # It may be of format 1, and so hold records.
            broken.replace(self.folder / "journal.unreadable")
        sqlite.remove(broken)
        return dict(known) | JournalReader(self.folder).kept()


def set_aside(data_dir: Path) -> None:
    """The next `Store` makes a new database, from what can be read of this one."""
    with suppress(*sqlite.ERRORS), closing(sqlite.connect((data_dir / FILE).as_uri())) as connection:
        _checkpoint(connection)
    (data_dir / FILE).replace(data_dir / _BROKEN)
    log.warning("journal: %s is damaged. It is made again, from what is left and from the records.", FILE)


def _checkpoint(connection: sqlite3.Connection) -> None:
    """Empty SQLite's log into its file, which can then be renamed alone."""
    if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise sqlite3.OperationalError("another program is reading it")

"""From wall-clock times to instants, and the rooms' own offsets from UTC."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, tzinfo

import numpy as np
import polars as pl

from edge_agent.core.zones import zone_if_known
from edge_agent.errors import InputError
from edge_agent.history.reading import dates, zones
from edge_agent.history.reading.notes import LINE, Notes
from edge_agent.history.reading.options import Options
from edge_agent.history.reading.questions import UNKNOWN, Answer
from edge_agent.history.reading.table import ZONE, Table
from edge_agent.history.reading.times import CLOCK, DATE, OFFSET
from edge_agent.history.reading.vocabulary import AMBIGUOUS_ZONES
from edge_agent.history.reading.zones import MINUTE_US

_ZONES = 100
_ROWS = 500_000
"""At a time, which keeps the working arrays small."""


def with_instants(
    frames: list[pl.DataFrame], table: Table, hints: dates.Hints, options: Options, notes: Notes
) -> Iterator[pl.DataFrame]:
    """Each frame with `time` and `offset` for its clock columns. `frames` is emptied, to free its memory."""
    headers, abbreviations = table.time_headers, table.abbreviations
    title = " ".join(headers)
    remarks = []
    calendar = None
    if dated := [frame for frame in frames if DATE in frame and frame[DATE].count()]:
        calendar, how = dates.settle(dated, title, options.date_order, hints, notes)
        remarks.append(how)
    del dated
    stated = zones.zone_in(title) or (None if options.zone else zones.zone_with_summer(abbreviations))
    # An offset tells where the room is, unless all are zero: that is how databases write any time.
    own_offsets = any((frame[OFFSET] != 0).any() for frame in frames)
    in_header = stated if stated is not UTC else None
    if options.zone is None and (own_offsets or any(ZONE in frame for frame in frames)):
        remarks.append("local time as the file gives it")
    elif zone := options.zone or in_header:
        remarks.append(f"local time is {zone}")
    elif stated or any(frame[OFFSET].count() for frame in frames):
        remarks.append("in UTC, with the room in this machine's time zone (--timezone names another)")
    elif abbreviation := min(abbreviations, default="") or zones.abbreviation_in(title):
        remarks.append(f"in {abbreviation}, which is ambiguous, and is taken as this machine's time zone")
        if abbreviation in AMBIGUOUS_ZONES and abbreviation not in time.tzname and not options.timezone:
            notes.ask(
                f"The times are in {abbreviation}, which is ambiguous: several zones use it.",
                *(
                    Answer("--timezone", each, f"they are of {each}")
                    for each in AMBIGUOUS_ZONES[abbreviation]
                ),
                Answer("--timezone", UNKNOWN, "that is unknown; the rows are graded by the clock as written"),
            )
    else:
        remarks.append("in local time")
    notes.say(f"Read {' and '.join(map(repr, headers))} as the time: {'; '.join(remarks)}.")

    while frames:
        frame = frames.pop(0)
        if calendar is not None and DATE in frame:
            start = pl.col(DATE).replace_strict(calendar, default=None, return_dtype=pl.Int64)
            clock = pl.col(CLOCK) + pl.when(pl.col(DATE).is_null()).then(0).otherwise(start)
            frame = pl.concat([part.with_columns(clock).drop(DATE) for part in frame.iter_slices(_ROWS)])
        if frame[CLOCK].has_nulls():
            notes.count("rows", "no readable time", frame[LINE].filter(frame[CLOCK].is_null()))
            frame = frame.drop_nulls(CLOCK)
        if np.sign(np.diff(frame[CLOCK].head(10_000).to_numpy())).sum() < 0:  # Newest first.
            frame = pl.DataFrame([frame.drop_in_place(name).reverse() for name in frame.columns])
        placer = _Placer(stated, options.zone, own_offsets)
        yield pl.concat([part for rows in [*frame.iter_slices(_ROWS)] or [frame] for part in placer(rows)])


@dataclass
class _Placer:
    """Takes a frame's rows in their order, a slice at a time."""

    stated: tzinfo | None
    """By the header."""
    asked: tzinfo | None
    own_offsets: bool
    passes: zones.Passes = field(default_factory=dict)

    def __call__(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        groups = rows.partition_by(ZONE, as_dict=True) if ZONE in rows and len(rows) else {(None,): rows}
        if len(groups) > _ZONES:
            raise InputError(f"The column of time zones holds over {_ZONES} names. Ignore it with --column.")
        for (name,), group in groups.items():
            # An abbreviation such as CST names several zones. The wall clock is right without it.
            named = zone_if_known(name)
            written = named or self.stated or self.asked
            local = self.asked or named or (None if written is UTC else written)
            yield self._place(group, written, local, self.own_offsets and not (self.asked or named))

    def _place(
        self, rows: pl.DataFrame, written: tzinfo | None, local: tzinfo | None, own: bool
    ) -> pl.DataFrame:
        """Bare times are `written` in one zone. The room is in `local`, unless `own` offsets count."""
        clock, given = rows[CLOCK].to_numpy(), rows[OFFSET].to_numpy()
        bare, ahead = np.isnan(given), np.nan_to_num(given).astype(np.int16)
        if bare.any():
            rooms = rows["room"].to_physical().to_numpy()
            ahead[bare] = zones.offsets_of_clock(clock[bare], written, rooms[bare], self.passes)
        # By polars, whose allocator gives the memory back when a report is done with the times.
        times = rows[CLOCK] - pl.Series(ahead.astype(np.int64) * MINUTE_US)
        if len(times):
            ahead = np.where(~bare & own, ahead, zones.offsets_at(times.to_numpy(), local))
        kept = [each for each in rows if each.name not in (CLOCK, DATE, OFFSET, ZONE)]
        return pl.DataFrame([*kept, times.alias("time"), pl.Series("offset", ahead)])

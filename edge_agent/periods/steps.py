"""A room's past in steps: from every record where they are short, else from hourly roll-ups."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, groupby, pairwise
from statistics import median_low
from typing import Any, NamedTuple

import msgspec
import numpy as np

from edge_agent.comfort import Array
from edge_agent.core.durations import DAY, HOUR
from edge_agent.core.quantities import GRADES, QUANTITIES
from edge_agent.journal import Entry, JournalReader
from edge_agent.journal.hours import Hour, read_dangers, read_level

_MEASURED = [name for name in QUANTITIES if name != "sound_floor_dba"]
FIELDS = ("score", "pmv", *_MEASURED)
_BY_ENERGY = [FIELDS.index(name) for name in _MEASURED if QUANTITIES[name].average == "energy"]
_LEVELS = 1 + len(GRADES)


class Step(NamedTuple):
    start: float
    end: float
    records: int
    levels: list[int]
    """How many records had no grade, and then each grade."""
    by_use: bool
    """Whether `levels` counts only those made while the room was in use. An old roll-up cannot tell."""
    figures: Array
    """For each of `FIELDS`: the `STATISTICS`, with NaN for what is not known."""
    first: float
    """The time of its first record, or of a roll-up's start."""
    dangers: Collection[str]
    damp_or_dry: int = 0
    """Only a roll-up counts these records, since it takes days of them to matter."""


STATISTICS = ("low", "mean", "high", "low_at", "high_at", "count")

# Only what the chart needs is decoded, which makes it affordable to read every record of a day.
_Readings = msgspec.defstruct("_Readings", [(name, float | None, math.nan) for name in _MEASURED], gc=False)


class _Thermal(msgspec.Struct, gc=False):
    pmv: float | None = None


class _Domains(msgspec.Struct, gc=False):
    thermal: _Thermal


class _Record(msgspec.Struct, gc=False):
    level: int | None
    score: float | None
    domains: _Domains
    readings: _Readings  # type: ignore[valid-type]
    in_use: bool = True
    held: dict[str, float] | None = None
    danger: tuple[str, ...] = ()


_decode = msgspec.json.Decoder(_Record).decode


def steps(reader: JournalReader, room: str, start: float, end: float, width: int) -> Iterator[Step]:
    """The steps that have records. None takes in a record from before `start`."""
    whole_hour = math.ceil(start / HOUR) * HOUR
    if width == HOUR:
        yield from _of_records(reader, room, start, whole_hour, HOUR)
        for day in range(whole_hour, math.ceil(end), DAY):
            yield from map(of_hour, reader.hours(room, day, min(day + DAY, end)))
        return
    fine = _of_records(reader, room, start, end, width)
    first = next(fine, None)
    # A full journal drops old records but keeps their hours, so those stand in for them.
    kept_from = first.start if first else end
    hours = reader.hours(room, whole_hour, kept_from)
    if hours and hours[0].start + HOUR <= kept_from:
        yield from map(of_hour, hours)
        kept_from = hours[-1].start + HOUR
    if first:
        yield from (step for step in chain([first], fine) if step.start >= kept_from)


def _of_records(reader: JournalReader, room: str, start: float, end: float, width: int) -> Iterator[Step]:
    entries = chain.from_iterable(reader.batches([room], start, end))
    for index, group in groupby(entries, lambda entry: entry.time // (width * 10**9)):
        yield _sum_up(list(group), max(index * width, start), (index + 1) * width)


def _sum_up(entries: list[Entry], start: float, end: float) -> Step:
    levels, rows, dangers = [0] * _LEVELS, list[Any](), set[str]()
    for entry in entries:
        record = _decode(entry.body)
        if record.held or record.danger:
            whole = msgspec.json.decode(entry.body)
            record.level = read_level(whole)
            dangers |= read_dangers(whole)
        levels[record.level or 0] += record.in_use
        rows.append((record.score, record.domains.thermal.pmv, *msgspec.structs.astuple(record.readings)))
    values, times = np.array(rows, float), np.array([entry.time / 1e9 for entry in entries])
    low, high, count = np.fmin.reduce(values), np.fmax.reduce(values), (values == values).sum(0)
    low_at, high_at = (times[(values == extreme).argmax(0)] for extreme in (low, high))
    values[:, _BY_ENERGY] = 10 ** (values[:, _BY_ENERGY] / 10)
    mean = np.nansum(values / np.maximum(count, 1), axis=0) + np.where(count, 0, np.nan)
    mean[_BY_ENERGY] = 10 * np.log10(mean[_BY_ENERGY])
    figures = np.array([low, mean, high, low_at, high_at, count])
    return Step(start, end, len(entries), levels, True, figures, times[0], dangers)


def of_hour(hour: Hour) -> Step:
    figures = np.full((len(STATISTICS), len(FIELDS)), np.nan)
    fields = hour.fields()
    for column, name in enumerate(FIELDS):
        if name in fields:
            high_at = hour.start + hour.peaks.get(name, math.nan)
            figures[:, column] = *fields[name], math.nan, high_at, hour.tallies[name][0]
    levels = hour.used or [hour.count - sum(hour.levels), *hour.levels]
    start, by_use = hour.start, bool(hour.used)
    return Step(
        start, start + HOUR, hour.count, levels, by_use, figures, start, hour.dangers, hour.damp_or_dry
    )


def spacing_of(found: Sequence[Step], interval: float) -> float:
    """The seconds between records, which may have been more before a change of the interval."""
    spacings = [(after.start - step.start) / max(step.records, 1) for step, after in pairwise(found)]
    # One pause may be a gap. It takes several to make a habit.
    return max(interval, min(median_low(spacings), HOUR)) if len(spacings) > 2 else interval

"""Rows as lengths of time, and statistics over those."""

from collections.abc import Iterator
from datetime import datetime, timedelta

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_agent.comfort import Array
from edge_agent.core.durations import DAY, HOUR, MINUTE

PAUSE = 15 * MINUTE
"""Up to this, a pause is no gap, and ends no episode."""

_ROWS = 250_000


def blocks(count: int) -> Iterator[slice]:
    """So many rows, some at a time, to spare memory."""
    return (slice(start, start + _ROWS) for start in range(0, count, _ROWS))


def durations(times: Array) -> Array:
    """From microseconds. A row stands until the next, unless the pause is far longer than those around it."""
    pauses = np.full(len(times), np.nan, np.float32)
    np.divide(np.diff(times), 1_000_000, out=pauses[:-1])
    if not (last := pauses != 0).all():  # Rows with the same time share it.
        counts = np.diff(np.flatnonzero(last), prepend=-1)
        return (durations(times[last]) / counts).astype(np.float32).repeat(counts)
    long = np.flatnonzero(~(pauses <= PAUSE))
    around = sliding_window_view(np.pad(pauses, 12, constant_values=np.nan), 25)[long]
    # The second rule is for sensors that report in bursts: seconds apart, every half hour.
    typical, between_bursts = _usual(around[:, 10:15], 0.5, DAY), _usual(around, 0.9, 12 * HOUR)
    usual = np.where(between_bursts < 10 * typical, typical, between_bursts)
    pauses[long] = np.where(pauses[long] <= 2.5 * usual, pauses[long], usual)
    return pauses


def _usual(pauses: Array, share: float, most: float) -> Array:
    """A quantile of each row, but for NaN. A minute, if there is no pause at all."""
    places = (share * (np.isfinite(pauses).sum(1, keepdims=True) - 1)).astype(int)
    found: Array = np.nan_to_num(np.take_along_axis(np.sort(pauses), places, 1)[:, 0], nan=60).clip(0, most)
    return found


def latest(starts: Array, times: Array) -> Array:
    """For each time, the index of the last start that is not after it; or of the first."""
    return np.searchsorted(starts[1:], times, side="right")


def by_value(values: Array, seconds: Array) -> tuple[Array, Array]:
    """The values that stood for any time, in order and each once, and their seconds."""
    known = (seconds > 0) & ~np.isnan(values)
    some = [np.unique(values[rows][known[rows]]) for rows in blocks(len(values))]
    levels = np.unique(np.concatenate([values[:0], *some]))
    totals = np.zeros(len(levels))
    for rows in blocks(len(values)):
        places = np.searchsorted(levels, values[rows][known[rows]])
        totals += np.bincount(places, seconds[rows][known[rows]], len(levels))
    return levels, totals


def quantile(values: Array, seconds: Array, share: float) -> float | None:
    """Over time, and not over rows."""
    values, seconds = by_value(values, seconds)
    passed = seconds.cumsum()
    return exact(values[np.searchsorted(passed, share * passed[-1])]) if len(values) else None


def mean(values: Array, seconds: Array) -> float | None:
    known = (seconds > 0) & ~np.isnan(values)
    if not known.any():
        return None
    return exact((values * seconds).sum(where=known, dtype=float) / seconds.sum(where=known, dtype=float))


def exact(value: float | Array) -> float:
    """Without the digits that single precision makes up, and with no negative zero."""
    return round(float(f"{value:.6g}"), 4) + 0.0


def moment(clock: float) -> datetime:
    return datetime(1970, 1, 1) + timedelta(seconds=round(clock))


def clock_of(time: datetime) -> float:
    return (time - moment(0)).total_seconds()

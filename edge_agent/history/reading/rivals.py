"""Compares columns that measure the same thing, and makes one reading of a room's probes."""

import math
from typing import cast

import numpy as np
import polars as pl

from edge_agent.core.quantities import QUANTITIES

_APART = {"°C": 1.5, "%": 6, "dBA": 3, "lx": 50, "ppm": 2, "m/s": 0.05}
"""How far two probes in one room may differ, by unit. Amounts may differ by `_SHARE` as well."""
_SHARE = 0.15
_IN_A_CASE = {"°C": 5, "%": 15, "dBA": 3}
_ROWS = 100_000


def agree(quantity: str, one: pl.Series, other: pl.Series) -> bool:
    """Whether two columns are close in nineteen rows of twenty."""
    return quantity == "occupied" or _share_close(quantity, one, other) >= 0.95


def in_one_case(quantity: str, columns: list[pl.Series]) -> bool:
    """Whether a monitor's own warmth, or its chips' tolerance, could account for what parts them."""
    usual = [cast(float, each.drop_nans().median() or 0) for each in columns]
    return max(usual) - min(usual) <= _IN_A_CASE.get(QUANTITIES[quantity].unit, 2 * _SHARE * max(usual))


def is_extreme(quantity: str, extreme: pl.Series, level: pl.Series) -> bool:
    """Whether one column may be the other's highs, or its lows: it keeps to one side, and is often close."""
    one_side = (extreme >= level).all() or (extreme <= level).all()
    return one_side and _share_close(quantity, extreme, level) >= 0.25


def _share_close(quantity: str, one: pl.Series, other: pl.Series) -> float:
    unit = QUANTITIES[quantity].unit
    step = len(one) // _ROWS + 1
    ours, theirs = (each.gather_every(step).to_numpy() for each in (one, other))
    allowed = _APART.get(unit, 5) + (0 if unit in ("°C", "%", "dBA") else _SHARE * np.fmin(ours, theirs))
    close = (abs(ours - theirs) <= allowed)[~np.isnan(ours + theirs)]
    return float(close.mean()) if len(close) else 0


def is_running_mean(quantity: str, mean: pl.Series, level: pl.Series) -> bool:
    """Whether one column is the mean of the other since the start, as a sound meter's `LAeq` is."""
    ours, theirs = (each.head(200).to_numpy().astype(float) for each in (mean, level))
    energy = QUANTITIES[quantity].average == "energy"
    running = np.cumsum(10 ** (theirs.clip(0, 200) / 10) if energy else theirs) / np.arange(1, len(ours) + 1)
    error = abs(ours - (10 * np.log10(running) if energy else running)).max()
    return bool(error <= 0.1 and abs(ours - theirs).max() > 1)


def could_be_a_room(quantity: str, values: pl.Series) -> bool:
    """A kiln's or a cold store's temperature is not that of a room with people in it."""
    median = cast(float | None, values.drop_nans().median())
    return QUANTITIES[quantity].unit != "°C" or (median is not None and 10 <= median <= 35)


def combine(quantity: str, probes: list[pl.Series]) -> pl.Series:
    """The highest of a pollutant, a noise or a head count, so that none is hidden; else the mean."""
    if not probes[1:]:
        return probes[0]
    frame = pl.DataFrame({str(at): each for at, each in enumerate(probes)})
    believed = pl.all().fill_nan(None)
    one = pl.max_horizontal(believed) if takes_highest(quantity) else pl.mean_horizontal(believed).round(3)
    failed = pl.when(pl.any_horizontal(pl.all().is_nan())).then(math.nan)
    return frame.select(one.fill_null(failed).cast(pl.Float32)).to_series()


def takes_highest(quantity: str) -> bool:
    return QUANTITIES[quantity].domain in ("air", "sound") or quantity in ("occupied", "voc_index")

"""The air outside: taken from columns, rooms or a file, and given to every room's rows."""

import polars as pl

from edge_agent.core.quantities import OUTDOORS
from edge_agent.history.reading import vocabulary as v
from edge_agent.history.reading.headers import words

NAMES = list(OUTDOORS.values())
STANDS = "3h"
"""Weather services and stations report at least hourly."""

_OUTSIDE = {*v.OUTSIDE.split(), "external"}
_BESIDE = {*v.FILLERS.split(), "station", "module", "data", "log", "north", "south", "east", "west"}


def is_outdoors(room: str) -> bool:
    """`Garden` and `Outdoor sensor 2` are. `Garden room` is not."""
    found = {word.lower() for word in words(room) if not word.isdigit()} - _BESIDE
    return room in _OUTSIDE or (bool(found) and found <= _OUTSIDE)


def of_columns(frame: pl.DataFrame) -> list[pl.DataFrame]:
    """The samples in a log's outdoor columns, if it has any."""
    if not (names := [name for name in NAMES if name in frame]):
        return []
    samples = frame.select("time", "offset", pl.col(*names).fill_nan(None))
    return [samples.filter(pl.col("time").is_not_null(), pl.any_horizontal(pl.col(*names).is_not_null()))]


def of_rooms(frame: pl.DataFrame) -> list[pl.DataFrame]:
    """The samples in rows that were measured outside, whatever their columns are called."""
    plain = {name: outside for name, outside in OUTDOORS.items() if name in frame and outside not in frame}
    return of_columns(frame.rename(plain))


def merged(samples: list[pl.DataFrame]) -> pl.DataFrame | None:
    """One row for each time, oldest first. Where sources differ, the first counts."""
    if not sum(map(len, samples)):
        return None
    frame = pl.concat(samples, how="diagonal")
    if frame["time"].is_sorted() and not (frame["time"] == frame["time"].shift()).any():
        return frame
    return frame.group_by("time").agg(pl.all().drop_nulls().first()).sort("time")


def given_to(frame: pl.DataFrame, outdoors: pl.DataFrame) -> pl.DataFrame:
    """Each row that has no outdoor reading of its own takes the latest, while that stands."""
    for name in (name for name in NAMES if name in outdoors):
        if name not in frame or frame[name].has_nulls():
            samples = outdoors.select("time", name).drop_nulls()
            latest = frame.select("time").join_asof(samples, on="time", tolerance=STANDS)[name]
            frame = frame.with_columns(frame[name].fill_null(latest) if name in frame else latest)
    return frame

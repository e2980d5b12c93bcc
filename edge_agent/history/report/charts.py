"""The geometry of the report's pictures. Their labels are text beside them, so that they fit any screen."""

import base64
import math
import struct
import zlib
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from edge_agent.comfort import Array
from edge_agent.context.ventilation import runs
from edge_agent.core.durations import DAY, HOUR
from edge_agent.history.analysis.figures import Room
from edge_agent.history.analysis.timeline import Timeline
from edge_agent.history.report.words import Words, number
from edge_agent.periods.period import MONDAY
from edge_agent.periods.seconds import latest, moment
from edge_agent.periods.verdict import WORST_SHARE

HEIGHT = 99
MOST_DAYS = 732

_DAYS_AS_ROWS, _DAYS_A_STRIP = 16, 122
_TICKS = 5
# No data, and excellent to poor; then the same while the room was empty. As in report.css.
_PALETTE = bytes.fromhex("e3e6e3 0b7a6b 8cbf4f f7c64a cf3f2c e3e6e3 bddbd7 e0eecf fdf0ce f2cbc6")

Label = tuple[float, str]
"""How far along, in percent, and the text."""


class HeatMap(NamedTuple):
    image: str
    columns: int
    rows: int
    left: list[Label]
    below: list[Label]


class Series(NamedTuple):
    name: str
    bands: list[tuple[int, float, float]]
    """Level, top and height."""
    spread: str
    line: str
    scale: list[Label]


class Pictures(NamedTuple):
    heat_maps: list[HeatMap]
    cut_short: bool
    series: list[Series]
    points: int
    ticks: list[Label]
    occupied: str


def pictures(timeline: Timeline, room: Room, say: Words, points: int) -> Pictures:
    """Each quantity's mean and range over `points` equal stretches, so that no peak is lost."""
    start, end = timeline.span
    points = min(points, 12 * len(timeline.frame))
    edges = np.linspace(start, end, points + 1)
    used = np.diff(timeline.integrator(edges)(timeline.occupied)) > (end - start) / points / 8
    return Pictures(
        heat_maps(timeline, say),
        bool(timeline.day.max() >= MOST_DAYS),
        [_series(timeline, name, edges, say) for name in room.readings],
        points,
        _time_ticks(timeline.clock(0), timeline.clock(0) + end - start, say),
        "".join(f"M{run.start} 105H{run.stop}" for run in runs(used)),
    )


def hourly(timeline: Timeline) -> tuple[int, Array]:
    """The first day, and from then each hour's level, which is 5 more while the room was empty."""
    last = timeline.day.max()
    first = timeline.first_day + int(timeline.day[timeline.day > last - MOST_DAYS].min())
    edges = timeline.instants_of(np.arange(first * DAY, (timeline.first_day + last + 1) * DAY + 1, HOUR))
    worse, integral = [timeline.levels() >= level for level in (1, 2, 3, 4)], timeline.integrator(edges)
    used, ever = (
        np.diff([integral(seconds * rows) for rows in worse])
        for seconds in (timeline.counted, timeline.seconds)
    )
    seconds = np.where(occupied := used[0] > 0.5, used, ever)
    levels = np.count_nonzero(seconds >= np.maximum(WORST_SHARE * seconds[0] - 1e-3, 0.5), axis=0)
    return first, (levels + 5 * ~occupied).astype(np.uint8).reshape(-1, 24)


def heat_maps(timeline: Timeline, say: Words) -> list[HeatMap]:
    """A row for each day of a short log. A long one has a column for each, in strips of four months."""
    first, grid = hourly(timeline)
    if len(grid) <= _DAYS_AS_ROWS:
        days = (say.day(moment((first + day) * DAY), "weekday_date") for day in range(len(grid)))
        left = [(round(100 * (day + 0.5) / len(grid), 1), text) for day, text in enumerate(days)]
        return [HeatMap(_png(grid), 24, len(grid), left, [(25.0 * at, f"{6 * at:02}:00") for at in range(4)])]
    size = math.ceil(len(grid) / math.ceil(len(grid) / _DAYS_A_STRIP))
    left, found = [(25.0 * at + 2, f"{6 * at:02}:00") for at in range(4)], []
    for start in range(0, len(grid), size):
        if ((strip := grid[start : start + size]) % 5).any():
            ticks = _time_ticks((first + start) * DAY, (first + start + size) * DAY, say)
            found.append(
                HeatMap(_png(np.pad(strip, ((0, size - len(strip)), (0, 0))).T), size, 24, left, ticks)
            )
    return found


def _png(grid: Array) -> str:
    """A pixel for each cell: a year of them takes a tenth of what shapes would."""

    def chunk(kind: bytes, body: bytes) -> bytes:
        return struct.pack(f">I{len(body) + 4}sI", len(body), kind + body, zlib.crc32(kind + body))

    head = struct.pack(">IIBBBBB", grid.shape[1], grid.shape[0], 8, 3, 0, 0, 0)
    pixels = zlib.compress(np.pad(grid, ((0, 0), (1, 0))).tobytes())
    chunks = chunk(b"IHDR", head), chunk(b"PLTE", _PALETTE), chunk(b"IDAT", pixels), chunk(b"IEND", b"")
    return "data:image/png;base64," + base64.b64encode(b"\x89PNG\r\n\x1a\n" + b"".join(chunks)).decode()


def _series(timeline: Timeline, name: str, edges: Array, say: Words) -> Series:
    scale, offset, _ = say.scale(name)
    values = (timeline.values(name) * scale + offset).clip(-1e7, 1e7)
    seconds = timeline.seconds * ~np.isnan(values)
    integral = timeline.integrator(edges)
    covered, total = np.diff([integral(seconds), integral(seconds, values)])
    means = total / np.where(covered > 1e-3, covered, np.nan)
    # Each stretch starts with the row that stands at its edge.
    rows = latest(timeline.instants, edges[:-1])
    lows, highs = (pick(pick.reduceat(values, rows), means) for pick in (np.fmin, np.fmax))
    least, most, average = (
        float(np.nanmin(values)),
        float(np.nanmax(values)),
        total.sum() / max(covered.sum(), 1e-9),
    )

    low, high = timeline.profile.bands.get(name, (None, None))
    # The scale shows the nearest usual limit, and one wild value does not squeeze the bands out of sight.
    shown = [least, min(most, max(np.fmax.reduce(means, initial=least), 1.5 * high[2]) if high else most)]
    shown += sorted((side[1] for side in (low, high) if side), key=lambda edge: abs(edge - average))[:1]
    step = _round_step(
        max(max(shown) - min(shown), 1e-3 * abs(max(shown)), 0.1 if name == "air_speed_ms" else 1) / 3.5
    )
    bottom, top = step * math.floor(min(shown) / step), step * (math.floor(max(shown) / step) + 1)

    def y(value: Array) -> Array:
        return np.interp(value, (bottom, top), (HEIGHT, 0)).round().astype(int)

    limits = y(np.array([top, *(high or (top,) * 3)[::-1], *(low or (bottom,) * 3), bottom]))
    spans = zip((4, 3, 2, 1, 2, 3, 4), limits[:-1].tolist(), np.diff(limits).tolist(), strict=True)
    line = spread = ""
    for run in runs(~np.isnan(means)):
        line += f"M{run.start + 0.5} {_path(y(means[run]), '1')}h0"
        spread += f"M{run.start + 0.5} {_path(y(highs[run]), '1')}V{_path(y(lows[run])[::-1], '-1')}z"
    marks, decimals = np.arange(bottom, top + step / 2, step), max(0, -math.floor(math.log10(step)))
    return Series(
        name,
        [(level, start, height) for level, start, height in spans if height > 0 and (low or high)],
        spread,
        line,
        [(float(place), number(value, decimals)) for place, value in zip(y(marks), marks, strict=True)],
    )


def _path(ys: Array, step: str) -> str:
    """The first height, and then relative moves, which are shorter."""
    moves = " ".join(f"{step} {each}" for each in np.diff(ys).tolist()).replace(" -", "-")
    return f"{ys[0]}l{moves}" if moves else str(ys[0])


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * digit for digit in (1, 2, 5, 10) if power * digit >= least)


def _time_ticks(start: float, end: float, say: Words) -> list[Label]:
    """Round local times, few enough to be read on a phone."""
    least = (end - start) / (_TICKS - 0.5)
    steps = [
        *(60 * each for each in (1, 2, 5, 10, 30, 60, 120, 180, 360, 720)),
        *(DAY * each for each in (1, 2, 3, 7, 14)),
    ]
    if least <= steps[-1]:
        step = next(each for each in steps if each >= least)
        times = [
            moment(each) for each in range(MONDAY - int((MONDAY - start) // step) * step, int(end), step)
        ]
        texts = [
            f"{time:%H:%M}" if time.hour or time.minute else say.day(time, "short_date") for time in times
        ]
    else:
        every = next(
            each
            for each in (1, 2, 3, 6, 12, 24, 60, 120, 1200, 24_000)
            if each * 31 * DAY >= least * (1.3 if each > 2 else 1)
        )
        months = (
            each for each in range(12 * moment(start).year, 12 * moment(end).year + 12) if not each % every
        )
        times = [moment(0).replace(year=each // 12, month=each % 12 + 1) for each in months]
        texts = [say.day(time, "month_date" if every > 2 else "short_date") for time in times]
    places = [(time - moment(start)) / timedelta(seconds=end - start) for time in times]
    return [
        (round(100 * place, 1), text) for place, text in zip(places, texts, strict=True) if 0 <= place < 0.9
    ]

"""From the cells that say when to wall-clock times. The order of day and month is left to `dates`."""

import re
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from edge_agent.history.reading.headers import words
from edge_agent.history.reading.vocabulary import MONTHS, ZONES
from edge_agent.history.reading.zones import DAY_US, MINUTE_US, SECOND_US, zone_in

CLOCK, DATE, OFFSET = "\0clock", "\0date", "\0offset"
"""Microseconds since 1970, or since midnight beside a `DATE` that is still text; minutes ahead of UTC."""

YEARS = range(1971, 2100)
_LATEST = (date(YEARS.stop, 1, 1) - date(1970, 1, 1)).days * DAY_US
TIME_OF_DAY = r"([0-9]{1,2})[:h时：]([0-9]{1,2})(?:[:分：]([0-9]{1,2}(?:[.,:][0-9]+)?)秒?|分)?"
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(\.\d+)?(Z?)")
_COMPACT = r"^(20\d\d)([01]\d)([0-3]\d)(?:[T _]?([0-2]\d)([0-5]\d)([0-5]\d)?(Z?))?$"
_DOTTED = r"^([\d./-]{6,})[T _]+(\d\d?)[.-](\d\d)(?:[.-](\d\d))?$"
EXCEL_1970 = 25569


class _Day(NamedTuple):
    midnight: int | None = None
    undecided: str | None = None
    half: int | None = None
    offset: int | None = None


def midnight(year: int, month: int, day: int) -> int | None:
    try:
        return (date(year, month, day) - date(1970, 1, 1)).days * DAY_US if year in YEARS else None
    except (ValueError, OverflowError):
        return None


@lru_cache(maxsize=100_000)
def _day(text: str) -> _Day:
    """Read what is left of a cell when `@` has taken the place of its clock."""
    before, at, after = text.partition("@")
    zone = re.search(r"(?i)(?:utc|gmt)? ?[-+−]\d\d?(?::?\d\d)?(?![-\d])|(?<![a-z])(?:z|utc|gmt)\b", after)
    offset = None
    if zone and not re.search(r"\d$", after[: zone.start()]):
        ahead = found.utcoffset(None) if (found := zone_in(zone[0])) else None
        offset = (ahead or timedelta()) // timedelta(minutes=1)
        text = f"{before}{at}{after[: zone.start()]} {after[zone.end() :]}"
    elif named := [ZONES[word] for word in re.findall("[A-Z]{3,4}", after) if word in ZONES]:
        offset = 60 * named[0]
    half = re.search(r"(?i)@\s*([ap])\.?\s?m\b|(上午)|(下午)", text)
    hours = None if not half else 12 if half[3] or half[1] in ("p", "P") else 0
    numbers = re.findall(r"[0-9]+", text)
    months = [MONTHS[word] for word in map(str.lower, words(text)) if word in MONTHS]
    if months and len(numbers) == 2:
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        return _Day(midnight(int(year) + 2000 * (len(year) == 2), months[-1], int(day)), None, hours, offset)
    if len(numbers) == 1 and len(numbers[0]) == 8:
        numbers = [numbers[0][:4], numbers[0][4:6], numbers[0][6:]]
    if len(numbers) == 3 and len(numbers[0]) == 4:
        return _Day(midnight(*map(int, numbers)), None, hours, offset)
    undecided = re.search(r"(?<!\d)\d\d?([-/.]) ?\d\d?\1 ?\d\d(\d\d)?(?!\d)", text)
    if undecided and len(numbers) == 3:
        return _Day(0, undecided[0].replace(" ", ""), hours, offset)
    return _Day()


def parse(cells: pl.Series) -> pl.DataFrame:
    """`CLOCK`, null where a cell is unreadable, and `DATE` and `OFFSET` where a cell has them."""
    cells = cells.str.strip_chars(" \t'\"")
    first = cells.drop_nulls().first()
    if iso := _ISO.fullmatch(str(first)):
        layout = f"%Y-%m-%d{iso[1]}%H:%M:%S{'%.f' * bool(iso[2])}{iso[3]}"
        clock = cells.str.to_datetime(layout, time_unit="us", strict=False, cache=False).cast(pl.Int64)
        if clock.is_between(366 * DAY_US, _LATEST).sum() == cells.count():
            return clock.to_frame(CLOCK).with_columns(pl.lit(0 if iso[3] else None, pl.Int16).alias(OFFSET))
    if 2 * cells.str.contains(":", literal=True).sum() >= cells.count():
        return _from_text(cells)
    cells = cells.str.replace(_COMPACT, "${1}-${2}-${3} ${4}:${5}:${6}${7}").str.replace(
        _DOTTED, "${1} ${2}:${3}:${4}"
    )
    # A spreadsheet that wrote 1.77367E+12 has lost the time.
    counts = cells.str.replace_many([",", "E", "e"], [".", "?", "?"]).cast(pl.Float64, strict=False)
    return _from_counts(counts) if 2 * counts.count() > cells.count() else _from_text(cells)


def _from_counts(counts: pl.Series) -> pl.DataFrame:
    """Seconds, or milli-, micro- or nanoseconds, since 1970; or a spreadsheet's days since 1900."""
    count = pl.first()
    seconds = count / 1000 ** ((count.log10() - 8) // 3).clip(0, 3)
    epoch, serial = seconds.is_between(9e8, _LATEST / SECOND_US), count.is_between(36_000, 73_000)
    return counts.to_frame().select(
        pl.coalesce(
            pl.when(epoch).then((seconds * 1000).round() * 1000),
            pl.when(serial).then(((count - EXCEL_1970) * 86_400).round() * SECOND_US),
        )
        .cast(pl.Int64)
        .alias(CLOCK),
        pl.when(epoch).then(pl.lit(0, pl.Int16)).alias(OFFSET),
    )


def _from_text(cells: pl.Series) -> pl.DataFrame:
    """Clocks are read by the column. What surrounds them repeats all day, and is read once."""
    rest = cells.str.replace(TIME_OF_DAY, "@")
    distinct = rest.drop_nulls().unique()
    kinds = {"midnight": pl.Int64, DATE: pl.Categorical, "half": pl.Int8, OFFSET: pl.Int16}
    days = pl.DataFrame([tuple(_day(text[:100])) for text in distinct], kinds, orient="row")
    frame = cells.str.extract_groups(TIME_OF_DAY).struct.unnest().with_columns(rest=rest)
    frame = frame.join(days.with_columns(rest=distinct), on="rest", how="left", maintain_order="left")
    hour, minute = (pl.col(group).cast(pl.Int64).fill_null(0) for group in "12")
    second = pl.col("3").str.replace_many([",", ":"], [".", "."]).cast(pl.Float64).fill_null(0)
    hour = pl.when(hour <= 12).then(hour % 12 + pl.col("half")).fill_null(hour)
    since = (hour * 60 + minute) * MINUTE_US + (second * SECOND_US).round().cast(pl.Int64)
    clock = pl.when(since <= DAY_US, minute < 60, second < 61).then(pl.col("midnight") + since)
    return frame.select(clock.alias(CLOCK), DATE, OFFSET)

"""Finds the columns that say when: one, or a date and a clock, or one for each part."""

import re
from typing import NamedTuple

import polars as pl

from edge_agent.history.reading.headers import meaning, only_roles
from edge_agent.history.reading.notes import Notes
from edge_agent.history.reading.questions import column
from edge_agent.history.reading.times import CLOCK, EXCEL_1970, OFFSET, TIME_OF_DAY, parse
from edge_agent.history.reading.zones import DAY_US

_TRIED = 50
"""Columns. Each takes milliseconds."""
_TIME_LIKE = r"\d[-/.]\w+[-/.]\d|\d:\d\d"
_EXCEL_NO_DAY = r"^1899-12-3\d "
_CLOCK_ALONE = rf"(?:{_EXCEL_NO_DAY}|^\D*)(?:{TIME_OF_DAY}|\d\d?\.\d\d\.\d\d$)"


class Source(NamedTuple):
    """Which columns hold the time, and how to join them into one text."""

    headers: list[str]
    text: pl.Expr


def find(block: pl.DataFrame, roles: dict[str, str | None], notes: Notes) -> Source | None:
    """By the cells first and the headers second. None if nothing looks like a time or is called one."""
    names = [name for name, role in roles.items() if role != "ignore" and (role or not _is_reading(name))]
    samples = {name: block[name].drop_nulls().head(200) for name in names}
    samples = {name: cells for name, cells in samples.items() if len(cells)}
    named = [name for name in samples if roles[name] == "time"]
    likely = [
        name
        for name, cells in samples.items()
        if name in named
        or (re.fullmatch(r"(?i)t|column \d+|unnamed.*", name) and _mostly(cells, rf"{_TIME_LIKE}|\d{{5}}"))
        or (not meaning(name).quantity and _mostly(cells, _TIME_LIKE))
    ]
    parsed = {name: parse(samples[name]) for name in likely[:_TRIED]}
    dated = [name for name, times in parsed.items() if 2 * times[CLOCK].count() >= len(times)]
    days = [name for name in dated if (parsed[name][CLOCK] % DAY_US == 0).all()]
    clocks = [name for name in parsed if name not in dated and _mostly(samples[name], _CLOCK_ALONE)]
    part = {role: name for name, role in roles.items() if name in samples}

    def rank(name: str) -> tuple[bool, ...]:
        """A query's `_start` says nothing, a date says less than a time, and UTC less than local time."""
        constant = name not in days and samples[name].n_unique() == 1
        utc = (parsed[name][OFFSET] == 0).any() or "utc" in name.lower()
        return constant, name in days and not clocks, name not in named, utc, name in days

    if dated:
        headers = [min(dated, key=rank)]
        text = pl.col(headers[0])
        if headers[0] in days and (clocks or "hour" in part):
            text = text.str.replace(r"[T ]*00?:00.*", "")
            if _mostly(samples[headers[0]], r"^\s*\d{5}(\.0*)?\s*$"):  # A spreadsheet's serial number.
                serial = text.str.strip_chars().cast(pl.Float64, strict=False).clip(0, 99_999)
                text = (serial - EXCEL_1970).cast(pl.Int32, strict=False).cast(pl.Date).cast(pl.String)
    elif {"year", "month", "day"} <= part.keys():
        headers = [part["year"], part["month"], part["day"]]
        text = pl.concat_str(headers, separator="-")
    elif named or clocks:
        return _without(named or clocks, block, roles, notes)
    else:
        return None

    if headers[0] in days or not dated:
        if clocks:
            headers.append(min(clocks, key=lambda name: name not in named))
            text += " " + pl.col(headers[-1]).str.replace(_EXCEL_NO_DAY, "")
        elif "hour" in part:
            headers += (clock := [part[role] for role in ("hour", "minute") if role in part])
            minute = pl.col(clock[1]).str.strip_chars().str.zfill(2) if clock[1:] else "00"
            text += " " + pl.col(clock[0]).str.strip_chars() + ":" + minute
        elif unread := [name for name in named if name not in dated]:
            return _without(unread, block, roles, notes)
    halves = [name for name, cells in samples.items() if _mostly(cells, r"(?i)^\s*[ap]m\s*$")][:1]
    return Source(headers + halves, pl.concat_str(text, *halves, separator=" ") if halves else text)


def _is_reading(header: str) -> bool:
    return bool(meaning(header).quantity) and header.lower() != "t"


def _mostly(cells: pl.Series, pattern: str) -> bool:
    return 2 * cells.str.contains(pattern).sum() > len(cells)


def _is_elapsed(cells: pl.Series) -> bool:
    """Whether they count up from about zero, as a logger's with no clock do."""
    counts = cells.head(20).str.strip_chars().cast(pl.Float64, strict=False)
    steps = counts.diff().drop_nulls()
    return not counts.has_nulls() and len(steps) > 1 and (steps > 0).all() and counts[0] <= 100 * steps[0]


def _without(
    headers: list[str], block: pl.DataFrame, roles: dict[str, str | None], notes: Notes
) -> Source | None:
    for header in headers:
        cells = block[header].drop_nulls()
        # `time_of_flight` is no clock, where its numbers are none.
        other = cells.head(200).str.contains(r"^\s*-?[\d.]+\s*$").all() and not only_roles(header)
        if not (other or _is_elapsed(cells)):
            notes.ask(
                f"Cannot read {cells[0][:40]!r} in {header!r} as a date and time. "
                "Write times such as 2026-03-01 14:30, or grade without it.",
                column(header, "ignore", "is not needed, so that each row is graded as daytime"),
            )
        roles[header] = "ignore"
    return find(block, roles, notes)

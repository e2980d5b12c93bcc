"""Settles whether 03/04/2026 is in March or in April."""

import re
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

import polars as pl

from edge_agent.errors import InputError
from edge_agent.history.reading.notes import LINE, Notes
from edge_agent.history.reading.options import ORDERS
from edge_agent.history.reading.questions import Answer
from edge_agent.history.reading.times import CLOCK, DATE, midnight
from edge_agent.history.reading.zones import DAY_US

_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_HINTS = {"dmy": r"\b(dd?|tt|jj)\W?mm?\W?[yja]{2}", "mdy": r"\bmm?\W?dd?\W?yy", "ymd": r"yy\W?mm?\W?dd?"}
_IN_A_NAME = r"(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)"

Calendar = dict[str, int]
"""Each date's midnight, for the dates that exist under one order."""


class Hints(NamedTuple):
    """What is known of the order from outside a table."""

    file: str = ""
    alone: bool = True
    """Among several files, `--date-order` is not for one that refutes it."""
    others: str | None = None
    """The order of the other files that have the same headers."""


def settle(
    frames: list[pl.DataFrame], header: str, order: str | None, hints: Hints, notes: Notes
) -> tuple[Calendar, str]:
    """The calendar for all the `DATE` texts in `frames`, and how it was chosen."""
    clock = pl.col(CLOCK)
    days = (
        pl.concat([frame.lazy().select(DATE, CLOCK, LINE) for frame in frames])
        .drop_nulls(DATE)
        .group_by(DATE)
        .agg(pl.col(LINE).min(), first=clock.min(), last=clock.max())
        .sort(LINE)
        .collect(engine="streaming")
    )
    texts: list[str] = days[DATE].to_list()
    calendars = {each: _calendar(texts, each) for each in ORDERS}
    whole = [each for each in ORDERS if calendars[each].keys() >= {*calendars["dmy"], *calendars["mdy"]}]
    whole = [each for each in whole if calendars[each]]
    # Dates with points start with the day everywhere. Only those with hyphens may start with a short year.
    usual = {".": ["dmy"], "/": ["dmy", "mdy"], "-": list(ORDERS)}[re.sub(r"\d", "", texts[0])[0]]
    likely = [each for each in whole if each in usual] or whole
    named = {midnight(*map(int, each)) for each in re.findall(_IN_A_NAME, Path(hints.file).name)}
    evidence = [
        ([each for each in whole if re.search(_HINTS[each], header.lower())], "the header"),
        (_by_spacing({each: calendars[each] for each in whole}, days), "the rows' spacing"),
        (likely, "the dates"),
        ([each for each in likely if not named.isdisjoint(calendars[each].values())], "the file's name"),
        ([each for each in likely if _is_one_run([*calendars[each].values()])], "the rows' spacing"),
        ([each for each in likely if each == hints.others], "the other files"),
    ]
    refuted = order not in whole or any(choices and order not in choices for choices, _ in evidence[:2])
    for choices, why in evidence if not order or (refuted and not hints.alone) else ():
        if choices and all(calendars[each] == calendars[choices[0]] for each in choices):
            notes.date_orders |= {*choices}
            return calendars[choices[0]], f"{_NAMES[choices[0]]}, going by {why}"
    if order:
        if whole and order not in whole:
            text, line = next((text, line) for text, line, *_ in days.rows() if text not in calendars[order])
            raise InputError(f"{text} in line {line} is not a date with the {_NAMES[order]}. {_fix(whole)}")
        return calendars[order], f"{_NAMES[order]} as asked, so {texts[0]} is {_day(texts[0], order)}"
    if likely:
        shown = next(text for text in texts if len({calendars[each].get(text) for each in likely}) > 1)
        answers = (Answer("--date-order", each, f"{shown} is {_day(shown, each)}") for each in likely)
        notes.ask("The file does not tell the dates' order.", *answers)
        return calendars[likely[0]], _NAMES[likely[0]]
    if not (calendars["dmy"] or calendars["mdy"]):
        raise InputError(f"{texts[0]} in line {days[LINE][0]} is not a date. Write dates such as 2026-03-01.")
    one, other = (next(iter(calendars[a].keys() - calendars[b])) for a, b in (ORDERS[:2], ORDERS[1::-1]))
    raise InputError(
        f"The dates are mixed: {one} has the day first and {other} the month. "
        "Export the log again, or split it where that changes."
    )


def _day(text: str, order: str) -> str:
    start = _calendar([text], order).get(text)
    return "no date" if start is None else f"{date(1970, 1, 1) + timedelta(microseconds=start):%-d %B %Y}"


def _fix(orders: list[str]) -> str:
    return "Add " + " or ".join(f"--date-order {each} ({_NAMES[each]})" for each in orders) + "."


def _calendar(texts: list[str], order: str) -> Calendar:
    found = {}
    for text in texts:
        part = dict(zip(order, map(int, re.split(r"\D", text)), strict=True))
        year = part["y"] + (2000 if part["y"] < 80 else 1900 if part["y"] < 100 else 0)
        if (start := midnight(year, part["m"], part["d"])) is not None:
            found[text] = start
    return found


def _is_one_run(midnights: list[int]) -> bool:
    """Whether three days or more come in order, mostly within a week of each other."""
    steps = [later - day for day, later in pairwise(midnights)]
    in_order = all(step > 0 for step in steps) or all(step < 0 for step in steps)
    # The first of each month, read the wrong way round, is a run in January.
    january = all((date(1970, 1, 1) + timedelta(microseconds=each)).month == 1 for each in midnights)
    return len(steps) > 1 and in_order and not january and median(map(abs, steps)) <= 7 * DAY_US


def _by_spacing(calendars: dict[str, Calendar], days: pl.DataFrame) -> list[str]:
    """The orders under which the log runs on from one day into the next, as logs do."""
    fitting = []
    for order, calendar in calendars.items():
        spans = sorted(
            (calendar[text] + first, calendar[text] + last)
            for text, first, last in days.select(DATE, "first", "last").rows()
            if text in calendar
        )
        pauses = [start - end for (_, end), (start, _) in pairwise(spans)]
        # A few rows exactly a day apart might as well be a month apart.
        if pauses and (min(pauses) < 0.9 * DAY_US or (len(pauses) > 2 and median(pauses) < 1.1 * DAY_US)):
            fitting.append(order)
    return fitting

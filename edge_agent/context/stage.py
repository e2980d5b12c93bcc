"""Turns all that depends on a room's past into further columns of its rows, for a node and a log alike."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.grader import Grader
from edge_agent.comfort.hours import minute_of_week
from edge_agent.context.calendar import Calendar
from edge_agent.context.hold import HELD, hold
from edge_agent.context.memory import Memory, Past
from edge_agent.context.outdoors import MEAN, note_stale
from edge_agent.context.presence import Presence, presence
from edge_agent.context.stillness import unchanged
from edge_agent.core.context import BITS, WINDOWS, missing_names
from edge_agent.core.durations import DAY, HOUR
from edge_agent.core.quantities import OUTDOORS
from edge_agent.core.record import Assessment

_MEANS = (("radon_bqm3", "radon_mean_bqm3", 3 * DAY), ("humidity_pct", "humidity_mean_pct", DAY))

Taught = Callable[[Mapping[str, Array]], dict[str, Array]]
"""Gives the columns that votes have taught, from the others."""


class Rows(NamedTuple):
    """Rows of rooms that share a grader and a calendar: room by room, and oldest first."""

    slots: Array
    """Each one's room, as `Memory.slots` gives it."""
    now: Array
    """Seconds, on a clock that never steps back."""
    local: Array
    """The wall clock, as datetime64."""
    columns: dict[str, Array]
    """The readings, the outdoors, and any context that is known already."""
    missing: Array
    estimated: Array
    expected: Array
    """These three are `BITS`. See `hold`."""


class InContext(NamedTuple):
    columns: dict[str, Array]
    """All that the `Grader` takes."""
    estimated: Array
    presence: Presence
    closed: Array | None


def in_context(
    memory: Memory,
    rows: Rows,
    grader: Grader,
    calendar: Calendar | None,
    taught: Taught | None = None,
    graded_next: bool = False,
) -> InContext:
    """With `graded_next`, the caller tells the memory what the grader then says of the window."""
    past, columns, profile = Past(memory, rows.slots, rows.now), dict(rows.columns), grader.profile
    for name in (*HELD, "occupied"):  # A rule that has begun runs in every batch.
        if name in memory.columns and name not in columns:
            columns[name] = np.full(len(rows.now), np.nan)
    co2 = columns.get("co2_ppm")
    missing, estimated = hold(past, columns, rows.missing, rows.estimated, rows.expected)
    closed = calendar.closed(rows.local) if calendar else None
    minutes = minute_of_week(rows.local)
    people = presence(
        past, profile, minutes, closed, columns.get("occupied"), co2, columns.get("temperature_c")
    )
    due = (people.in_use | people.timetabled) & ~people.set_back
    if (still := unchanged(past, columns, due, profile)) is not None:
        missing, columns["unchanged_bits"] = missing | still, still
        people = people.unsure(due & (still & BITS["co2_ppm"] != 0))
    if missing.any():
        columns["missing_bits"] = missing
    _fill(columns, "in_use", people.in_use)
    for name, mean, span in _MEANS:
        if name in columns:
            found = past.recent_mean(mean, columns[name], span)
            _fill(columns, mean, np.where(np.isnan(columns[name]), np.nan, found))
    if (
        "sound_dba" in columns
        and profile.zone in ("business", "school")
        and (limits := profile.limits["background"].high)
    ):
        _fill(columns, "background_dba", _background(past, columns["sound_dba"], people.in_use, limits[1]))
    if taught:
        columns |= taught(columns)
    if "window" in memory.columns or not columns.keys().isdisjoint(OUTDOORS.values()):
        if graded_next and past.single:
            before = memory["window"][rows.slots]
        else:
            before = _window_before(past, grader, columns, rows.local, estimated)
        _fill(columns, "window_before", np.where(before, before, np.nan))
    return InContext(columns, estimated, people, closed)


def assessed(
    memory: Memory, rows: Rows, grader: Grader, calendar: Calendar | None, taught: Taught | None
) -> list[Assessment]:
    """Put rows in context, and grade them."""
    found = in_context(memory, rows, grader, calendar, taught, graded_next=True)
    graded = assessments(grader, found.columns, rows.local, found.estimated)
    if "window" in memory.columns:
        memory["window"][rows.slots] = [WINDOWS.index(each["window"]) for each in graded]
    return graded


def by_estimates(estimated: Array) -> Iterator[tuple[Array | slice, tuple[str, ...]]]:
    """The rows that have the same estimates, and those estimates."""
    if (estimated == estimated[0]).all():
        yield slice(None), missing_names(int(estimated[0]))
    else:
        for bits in np.unique(estimated).tolist():
            yield np.flatnonzero(estimated == bits), missing_names(bits)


def assessments(
    grader: Grader, columns: Mapping[str, Array], local: Array, estimated: Array
) -> list[Assessment]:
    """Grade rows that are in context."""
    found = np.empty(len(local), object)
    for rows, names in by_estimates(estimated):
        given, times = {name: column[rows] for name, column in columns.items()}, local[rows]
        found[rows] = grader.assess(given, len(times), times, names)
    if MEAN in columns:
        for each in found:
            note_stale(each)
    return list(found)


def _background(past: Past, sound: Array, in_use: Array, quiet: float) -> Array:
    """While people are in: the level before they came, or any lower since, but none older than two days.

    In a room that has not been heard empty, a level over `quiet` may all be its people's own.
    """
    empty = past.recent_low("sound of the hour", sound, HOUR)
    quietest = past.lowest("background", np.where(in_use, sound, empty), ~in_use)
    background = np.fmax(quietest, past.recent_low("sound of the day", sound, DAY))
    heard = sound == sound
    known = (past.since("heard empty", heard & ~in_use) <= 2 * DAY) | (background <= quiet)
    return np.where(in_use & heard & known, background, np.nan)


def _window_before(
    past: Past, grader: Grader, columns: dict[str, Array], local: Array, estimated: Array
) -> Array:
    """The advice on the window keeps to what it last said, until there is good reason to change."""

    def after(before: Array) -> Array:
        found = np.zeros(before.shape, np.intp)
        for rows, names in by_estimates(estimated):
            given = {name: column[rows] for name, column in columns.items()}
            found[:, rows] = grader.window(given, local[rows], names, before[:, rows])
        return found

    return past.follow("window", after, len(WINDOWS))


def _fill(columns: dict[str, Array], name: str, values: Array) -> None:
    """What is known already, as a journal's records know it, prevails."""
    columns[name] = np.where(np.isnan(columns[name]), values, columns[name]) if name in columns else values

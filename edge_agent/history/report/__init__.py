"""A report: its figures first, and from them the page, the JSON and the terminal's table."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from math import inf
from typing import TypeVar

from edge_agent.errors import InputError
from edge_agent.history.analysis.building import badness, compare_rooms, holidays, priorities
from edge_agent.history.analysis.change import compare
from edge_agent.history.analysis.drift import Rest, rest
from edge_agent.history.analysis.figures import Report, Room
from edge_agent.history.analysis.room import judge, summaries
from edge_agent.history.analysis.timeline import Timeline
from edge_agent.history.report.subjects import Scope, Subject
from edge_agent.periods.seconds import clock_of
from edge_agent.votes.summary import summarise

Drawn = TypeVar("Drawn")


def compile_report(
    subjects: Iterable[Subject],
    scope: Scope,
    draw: Callable[[Timeline, Room], Drawn],
    title: str | None = None,
    advance: Callable[[Room], object] = lambda room: None,
) -> tuple[Report, list[Drawn | None]]:
    """The figures, and what `draw` made of each room. Only one room's rows are held at a time."""
    rooms, rests, drawings, notes = list[Room](), list[Rest](), list[Drawn | None](), dict[str, None]()
    for subject in subjects:
        room, resting = _study(subject, scope)
        rooms.append(room)
        rests.append(resting)
        drawings.append(draw(subject.timeline, room) if subject.timeline else None)
        notes |= dict.fromkeys(subject.notes)
        advance(room)
    if not any(room.rows for room in rooms):
        raise InputError("There are no readings to report on. Check --since, --until and --room.")
    compare_rooms(rooms, rests)
    order = sorted(range(len(rooms)), key=lambda place: badness(rooms[place]), reverse=True)
    rooms = [rooms[place] for place in order]
    report = Report(
        title=title,
        start=min((room.start for room in rooms if room.start), default=None),
        end=max((room.end for room in rooms if room.end), default=None),
        change=scope.change.date() if scope.change else None,
        holidays=holidays(rooms),
        findings=priorities(rooms),
        rooms=rooms,
        notes=[*notes],
    )
    return report, [drawings[place] for place in order]


def _study(subject: Subject, scope: Scope) -> tuple[Room, Rest]:
    blank, timeline, votes, _ = subject
    if timeline is None:
        return blank, Rest({}, 0)
    blank.readings = summaries(timeline)
    if scope.change:
        blank.change = compare(timeline, clock := clock_of(scope.change), scope.checks)
        if any(each.real for each in blank.change.effects) and (since := timeline.between(clock, inf)):
            blank.judged_since_change, timeline = True, replace(since, asked=(clock, timeline.asked[1]))
            votes = [vote for vote in votes if vote.time >= timeline.instants[0]]
    blank.votes = summarise(votes) if votes else None
    return judge(timeline, scope.checks, blank), rest(timeline) if timeline.timed else Rest({}, 0)

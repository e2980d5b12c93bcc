"""What only the rooms together can tell: drifted sensors, and what to fix first."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from statistics import median

import numpy as np

from edge_agent.core.durations import DAY
from edge_agent.core.quantities import LOWEST_CO2
from edge_agent.history.analysis.change import weigh_against_neighbours
from edge_agent.history.analysis.drift import Drift, Rest, drifts
from edge_agent.history.analysis.figures import HAZARDS, OFFSETS, Cause, Finding, Priority, Room
from edge_agent.history.analysis.room import urgency
from edge_agent.periods.seconds import moment
from edge_agent.periods.verdict import WORST_SHARE


def compare_rooms(rooms: Sequence[Room], rests: Sequence[Rest]) -> None:
    weigh_against_neighbours([room.change for room in rooms if room.change])
    for room, rest, drift in zip(rooms, rests, drifts(rests), strict=True):
        if drift:
            _blame_sensor(room, rest, drift)


def _blame_sensor(room: Room, rest: Rest, drift: Drift) -> None:
    """It takes the place of the stuffy air that it made up. One that reads low costs the hours it hid."""
    stuffy = next(
        (each for each in room.findings if each.factor == "co2_ppm" and each.cause != "danger"), None
    )
    share = abs((stuffy.share if stuffy else 0) - rest.stuffy)
    share *= drift.certain
    hours = round(share * room.occupied_hours, 2)
    cause: Cause = "drift" if drift.certain else "high_at_night"
    finding = Finding(cause, "co2_ppm", "high" if drift.ppm > 0 else "low", hours, round(share, 4), hours)
    finding.typical, finding.since = abs(drift.ppm), moment(drift.first_day * DAY)
    finding.limits = [LOWEST_CO2] * drift.floored
    if stuffy and drift.certain and drift.ppm > 0 and rest.stuffy < max(WORST_SHARE, stuffy.share / 4):
        room.findings.remove(stuffy)
    room.findings = sorted([*room.findings, finding], key=urgency, reverse=True)


def holidays(rooms: Sequence[Room]) -> list[tuple[date, date]]:
    """A weekend does not split one."""
    spans = [(room.start.date(), room.end.date()) for room in rooms if room.start and room.end]
    found: list[tuple[date, date]] = []
    for day, count in sorted(Counter(day for room in rooms for day in room.left_out).items()):
        if count > max(1, sum(start <= day <= end for start, end in spans) / 2):
            follows = found and np.busday_count(found[-1][1] + timedelta(1), day) == 0
            found.append((found.pop()[0] if follows else day, day))
    return found


def badness(room: Room) -> tuple[float, float]:
    """A room without a grade comes after those that need attention, and before those that do not."""
    weights = zip(room.shares.values(), (0, 0.01, 1, 3), strict=False)
    return room.level or 2.5, sum(share * weight for share, weight in weights)


def priorities(rooms: Sequence[Room]) -> list[Priority]:
    """The findings that hold a room back, by the time that they cost its people."""
    usual = median([room.people for room in rooms if room.people] or [1])
    found = [
        Priority(room.room, place, finding)
        for place, room in enumerate(rooms)
        for rank, finding in enumerate(room.findings)
        if finding.cause in (*HAZARDS, *OFFSETS)
        or (room.level > 2 and (not rank or finding.share >= WORST_SHARE))
    ]
    return sorted(
        found, key=lambda each: urgency(each.finding, rooms[each.place].people or usual), reverse=True
    )

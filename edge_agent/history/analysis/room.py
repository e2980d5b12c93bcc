"""All the figures of one room."""

from itertools import groupby

import numpy as np
from msgspec import structs

from edge_agent.comfort import Array
from edge_agent.comfort.hours import WEEK_MINUTES
from edge_agent.context.hold import CONSTANT
from edge_agent.core.durations import DAY, HOUR
from edge_agent.core.quantities import DOMAINS, GRADES, QUANTITIES, Grade
from edge_agent.history.analysis import findings, limits
from edge_agent.history.analysis.causes import explain, usual_ventilation
from edge_agent.history.analysis.figures import HAZARDS, Domain, Finding, Gap, Room, Summary, grade_of
from edge_agent.history.analysis.timeline import Timeline
from edge_agent.periods.checks import Checks
from edge_agent.periods.seconds import exact, mean, moment, quantile
from edge_agent.periods.verdict import incomplete, verdict
from edge_agent.periods.windows import applies


def judge(timeline: Timeline, checks: Checks, blank: Room) -> Room:
    """`blank` says which room it is."""
    estimated = [name for name in timeline.estimates if name in timeline.coverage]
    room = structs.replace(blank, rows=len(timeline.frame), estimated=estimated)
    _cover(timeline, room)
    found = [(each, findings.finding(timeline, each)) for each in findings.lapses(timeline)]
    room.findings = [finding for _, finding in found if finding]
    if timeline.timed:
        _date(timeline, room)
        _check(timeline, checks, room)
        if ventilation := usual_ventilation(timeline):
            room.ventilation = ventilation.as_record()
        for lapse, finding in found:
            if finding:
                explain(timeline, finding, lapse.rows, room)
        room.episodes = findings.episodes(timeline, [lapse for lapse, finding in found if finding])
        _count_people(timeline, room)
        room.findings += findings.hazards(timeline)
    room.findings.sort(key=urgency, reverse=True)
    _grade(timeline, room)
    return room


def urgency(finding: Finding, people: float = 1) -> tuple[int, float]:
    """Hazards come first, danger before all."""
    return len(HAZARDS) - (*HAZARDS, finding.cause).index(finding.cause), finding.burden * people


def _cover(timeline: Timeline, room: Room) -> None:
    due, domains = timeline.due, {QUANTITIES[name].domain for name in timeline.coverage}
    room.coverage = {name: exact(share) for name, share in timeline.coverage.items()}
    room.incomplete = incomplete(timeline)
    room.graded = exact(timeline.time_of(timeline.levels() > 0) / due) if due else 0
    room.domains = {
        domain: Domain(None, _shares(seconds), exact(seconds.sum() / due) if due else 0)
        for domain in DOMAINS
        if (seconds := timeline.time_at_levels(domain)).any() or domain in domains
    }


def summaries(timeline: Timeline) -> dict[str, Summary]:
    return {
        name: Summary(average, exact(np.nanmin(values)), exact(np.nanmax(values)))
        for name in (*timeline.coverage, "pmv", "outdoor_c")
        if (average := mean(values := timeline.values(name), timeline.seconds)) is not None
    }


def _shares(seconds: Array) -> dict[Grade, float]:
    """Never rounded to nothing."""
    shares = (max(exact(each / seconds.sum()), 1e-4) if each else 0.0 for each in seconds)
    return dict(zip(GRADES, shares, strict=True))


def _grade(timeline: Timeline, room: Room) -> None:
    exceeded = [each.quantity for each in room.exceeded]
    room.grade, room.shares = grade_of(verdict(timeline, exceeded)), _shares(timeline.time_at_levels())
    for domain, figures in room.domains.items():
        figures.grade = grade_of(verdict(timeline, exceeded, domain))


def _date(timeline: Timeline, room: Room) -> None:
    starts, ends = timeline.gaps
    room.start = moment(starts[0])
    room.end = moment(ends[-1] - 1 if ends[-1] > starts[-1] else timeline.clock(-1))
    gaps, lacking = ends - starts, np.zeros(len(timeline.frame), bool)
    for name in CONSTANT.intersection(timeline.coverage):
        lacking |= np.isnan(timeline.values(name))
    missing = gaps.sum() + timeline.seconds.sum(where=lacking, dtype=float)
    room.missing = (
        max(exact(missing / (gaps.sum() + timeline.seconds.sum(dtype=float))), 1e-4) if missing else 0
    )
    if gaps.max() > 60:
        room.longest_gap = Gap(moment(starts[gaps.argmax()]), exact(gaps.max() / HOUR))

    hours = timeline.profile.hours[:WEEK_MINUTES]
    room.occupied_hours = exact(timeline.total / HOUR)
    if timeline.never_open or not timeline.total:
        room.occupancy = "never" if timeline.never_open else "closed"
    elif "occupied" in timeline.measured:
        room.occupancy = "readings"
    else:
        room.occupancy, room.schedule = "always" if hours.all() else "schedule", _schedule(hours)

    def days(rows: Array) -> Array:
        due = timeline.setting.grader.in_hours(timeline.clocks(rows).astype("datetime64[s]"))
        return np.unique(timeline.day[rows][due] + timeline.first_day)

    closed, vacant = days(timeline.flags("closed")), days(timeline.flags("vacant"))
    room.closed_days, room.vacant_days = len(closed), len(vacant)
    room.left_out = [moment(day * DAY).date() for day in np.union1d(closed, vacant).tolist()]


def _schedule(flags: Array) -> list[tuple[list[int], list[str]]]:
    def spans(day: int) -> list[str]:
        turns = np.flatnonzero(np.diff(flags.reshape(7, -1)[day], prepend=0, append=0))
        times = [f"{turn // 60:02}:{turn % 60:02}" for turn in turns]
        return [*map("–".join, zip(times[::2], times[1::2], strict=True))]

    return [([*days], times) for times, days in groupby(range(7), spans) if times]


def _check(timeline: Timeline, checks: Checks, room: Room) -> None:
    room.limits = [limits.limit_result(timeline, each) for each in checks.limits if applies(each, timeline)]
    rated = (limits.rating_result(timeline, each) for each in checks.ratings if applies(each, timeline))
    room.ratings = [each for each in rated if each]
    tail = [each.category for each in room.ratings if each.source == "TAIL"]
    if "IV" in tail or all(tail):
        room.tail = max(filter(None, tail), key=limits.CATEGORIES.index, default=None)
    room.noise = [*limits.noise(timeline)] if "sound_dba" in timeline.measured else []


def _count_people(timeline: Timeline, room: Room) -> None:
    """By a head count, or else by the air that they share."""
    heads = timeline.values("occupied")
    people = quantile(heads, timeline.counted * (heads > 0), 0.5) if (heads > 1).any() else None
    if not people and room.ventilation and timeline.setting.volume_m3:
        flow = room.ventilation["air_changes_h"] * timeline.setting.volume_m3 / 3.6
        people = flow / (room.ventilation["litres_s_person"] or np.inf)
    if people:
        room.people = max(round(people), 1)
        for each in room.findings:
            each.person_hours = round(each.hours * room.people, 1)

"""Every figure of a report. This is its JSON, and all that the terminal and the page may say.

Times are local, lengths of time are in hours, and shares run from 0 to 1.
"""

from datetime import date, datetime
from typing import Literal

from msgspec import Struct

from edge_agent.core.quantities import GRADES, Grade
from edge_agent.core.record import Ventilation
from edge_agent.votes.summary import Summary as VoteSummary

SCHEMA = 1

Side = Literal["low", "high"]
Cause = Literal[
    "danger", "frost", "damp",
    "too_little_air", "late_start", "early_stop", "drift", "high_at_night",
    "overheated", "overcooled", "outside_limit",
]  # fmt: skip
OFFSETS = "drift", "high_at_night"
"""What is told by the level at which CO2 rests, beside that of other rooms."""
HAZARDS = ("danger", "frost", "damp")
"""The causes that count at any hour."""
Doubt = Literal["weather", "people"]


class Finding(Struct, omit_defaults=True):
    cause: Cause
    factor: str
    side: Side
    hours: float
    share: float
    """Of the graded occupied time or, for a hazard, of all the time."""
    burden: float
    """What ranks it: its hours, with poor ones counted three times. Light and estimates weigh less."""
    person_hours: float | None = None
    limits: list[float] = []
    """By day and, if it differs, at night."""
    typical: float | None = None
    worst: float | None = None
    """For `pmv`, these two are temperatures."""
    since: datetime | None = None
    between: tuple[str, str] | None = None
    """The times of day."""
    air_changes_h: tuple[float, float] | None = None
    """At those times, and at others."""
    days: tuple[int, int] | None = None
    """The stuffy ones and all, of a room that gets enough air on a usual day."""


class Episode(Struct):
    factor: str
    side: Side
    grade: Grade
    start: datetime
    hours: float
    worst: float | None


class LimitResult(Struct):
    source: str
    quantity: str
    statistic: str
    window: str
    hours: str
    min: float | None
    max: float | None
    health: bool
    met: bool | None = None
    """None if the readings are too few to tell."""
    days: int = 0
    days_over: int = 0
    worst: float | None = None
    worst_from: datetime | None = None


class RatingResult(Struct):
    source: str
    quantity: str
    season: str | None
    statistic: str
    min: list[float]
    max: list[float]
    category: str | None = None
    shares: list[float] = []
    """Of the time, within the bounds of each category."""
    needed: list[float] = []
    """The shares that each category asks for."""
    mean: float | None = None


class Noise(Struct):
    period: Literal["occupied", "day", "night"]
    equivalent: float
    background: float


class Summary(Struct):
    mean: float
    min: float
    max: float


class Domain(Struct):
    grade: Grade | None
    shares: dict[Grade, float]
    """Of its graded occupied time."""
    graded: float
    """Of the occupied time."""


class Effect(Struct):
    """Of a change, on a quantity's mean over occupied time. CO2 is above outdoors."""

    quantity: str
    days: tuple[int, int]
    outcome: Literal["better", "worse", "slight", "chance", "too_few_days"]
    before: float | None = None
    after: float | None = None
    interval: tuple[float, float] | None = None
    """Of after less before, at 99 %."""
    doubts: list[Doubt] = []

    @property
    def real(self) -> bool:
        return self.outcome in ("better", "worse")

    @property
    def confirmed(self) -> bool:
        return self.real and not self.doubts


class Change(Struct):
    grades: tuple[Grade | None, Grade | None]
    """These pairs are before and after."""
    air_changes_h: tuple[float | None, float | None]
    outdoor_c: tuple[float, float] | None
    effects: list[Effect]


class Gap(Struct):
    start: datetime
    hours: float


class Room(Struct, kw_only=True):
    room: str
    name: str
    profile: str
    fahrenheit: bool = False
    """Whether its owner reads °F. The figures are in °C all the same."""
    grade: Grade | None = None
    shares: dict[Grade, float] = {}
    graded: float = 0
    domains: dict[str, Domain] = {}
    rows: int = 0
    start: datetime | None = None
    end: datetime | None = None
    judged_since_change: bool = False
    """The change made a difference, so all but `readings` is of the time since."""
    occupancy: Literal["readings", "schedule", "always", "never", "closed"] = "never"
    schedule: list[tuple[list[int], list[str]]] = []
    """Days, from 0 for Monday, and their hours."""
    occupied_hours: float = 0
    people: int | None = None
    """The usual number, by a head count or by the air and the volume."""
    closed_days: int = 0
    vacant_days: int = 0
    left_out: list[date] = []
    """The dates of both."""
    coverage: dict[str, float] = {}
    """Of the occupied time, with what the schedule holds during gaps."""
    incomplete: list[str] = []
    estimated: list[str] = []
    missing: float = 1
    """The share of the period, occupied or not, in which any reading is missing."""
    longest_gap: Gap | None = None
    findings: list[Finding] = []
    episodes: list[Episode] = []
    ventilation: Ventilation | None = None
    limits: list[LimitResult] = []
    ratings: list[RatingResult] = []
    tail: str | None = None
    noise: list[Noise] = []
    readings: dict[str, Summary] = {}
    votes: VoteSummary | None = None
    change: Change | None = None

    @property
    def level(self) -> int:
        return GRADES.index(self.grade) + 1 if self.grade else 0

    @property
    def exceeded(self) -> list[LimitResult]:
        return [each for each in self.limits if each.health and each.met is False]

    @property
    def too_incomplete(self) -> bool:
        """It has no grade for want of readings."""
        return bool(self.incomplete) and not self.grade

    @property
    def surely_exceeded(self) -> bool:
        """But for a CO2 limit that a drifted sensor may have passed by itself."""
        causes = {(each.cause, each.side) for each in self.findings if each.factor == "co2_ppm"}
        return any(each.quantity != "co2_ppm" or causes != {("drift", "high")} for each in self.exceeded)


class Priority(Struct):
    """A finding that matters to the building, and the place of its room in `rooms`."""

    room: str
    place: int
    finding: Finding


class Report(Struct, kw_only=True):
    schema: int = SCHEMA
    title: str | None
    start: datetime | None
    end: datetime | None
    change: date | None
    holidays: list[tuple[date, date]]
    """The first and last day of each time that was left out in most rooms."""
    findings: list[Priority]
    rooms: list[Room]
    """Worst first."""
    notes: list[str]


def grade_of(level: int) -> Grade | None:
    return GRADES[level - 1] if level else None

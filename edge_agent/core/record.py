"""The record, as MQTT, JSON Lines and the web API carry it, and its flat form for InfluxDB and CSV."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Final, NotRequired, TypedDict

from msgspec import Meta

from edge_agent.core.context import UNHEARD, Basis, Window, missing_bits
from edge_agent.core.quantities import DOMAINS, FACTORS, GRADES, QUANTITIES, Grade

SCHEMA = 1

WARMING_UP: Final = "warming up"
"""The one reason in a record's `missing` that is no fault."""
UNCHANGED: Final = "unchanged"
OUT_OF_RANGE: Final = "out of range"

# The bounds apply where a record is decoded, as one from another node is.
Name = Annotated[str, Meta(max_length=256)]
Tags = Annotated[Mapping[Name, Name], Meta(max_length=32)]
Id = Annotated[str, Meta(pattern=r"\A[\w-]{1,128}\Z")]
Word = Annotated[str, Meta(max_length=40)]
Level = Annotated[int, Meta(ge=1, le=len(GRADES))]


class Domain(TypedDict, total=False):
    """An ungraded one has a `grade` of None, and the `reason`. An incomplete one keeps its figures."""

    grade: Grade | None
    reason: Word
    level: Level
    score: float
    cause: Word
    membership: Annotated[list[float], Meta(min_length=4, max_length=4)]
    factors: dict[Word, Level]
    judged: dict[Word, float]
    """What was held against a factor's limits, where that is not its value."""
    pmv: float
    ppd: float
    sensation: float
    basis: Basis
    radiant_c: float
    surface_humidity_pct: float
    annoyance: float
    background_dba: float


class Assessment(TypedDict):
    """What the `Grader` says of one reading."""

    schema: int
    grade: Grade | None
    level: Level | None
    score: Annotated[float, Meta(ge=0, le=100)] | None
    belief: Annotated[float, Meta(ge=0, le=1)] | None
    cause: Word | None
    partial: bool
    advice: Annotated[str, Meta(max_length=4000)]
    domains: dict[Word, Domain]
    readings: dict[Word, float]
    estimated: list[Word]
    missing: dict[Word, Word]
    assumed: dict[Word, float]
    # Stored records, and those of other nodes, may lack the rest.
    danger: NotRequired[list[Word]]
    held: NotRequired[dict[Word, float]]
    window: NotRequired[Window | None]
    context: NotRequired[dict[Word, float]]
    """The row's `CONTEXT` columns, but for the bits."""


class Ventilation(TypedDict, total=False):
    """What the room's CO2 says of its air flow."""

    air_changes_h: float
    interval: Annotated[list[float], Meta(min_length=2, max_length=2)]
    litres_s_person: float | None
    empty_air_changes_h: float | None
    missing_m3_h: float | None
    capacity: float | None


class Learning(TypedDict, total=False):
    """What the room's votes have taught so far."""

    votes: int
    voters: int
    enough: bool
    offset: float
    uncertainty: float
    preferred_c: float | None


class Record(Assessment):
    """An assessment, with where and when. Only a running node adds the keys from `in_use` on."""

    room: Id
    seq: int
    time: Word
    time_trusted: NotRequired[bool]
    timezone: NotRequired[Name | None]
    """Only in a graded log."""
    in_use: NotRequired[bool]
    node: NotRequired[Name]
    tags: NotRequired[Tags]
    steady_grade: NotRequired[Grade | None]
    alerts: NotRequired[list[Name]]
    """Those that are raised, as `kind/subject`."""
    ages: NotRequired[dict[Word, float]]
    ventilation: NotRequired[Ventilation | None]
    learning: NotRequired[Learning]


FIELDS: dict[str, type] = {
    "grade": str,
    "level": int,
    "score": float,
    "belief": float,
    "cause": str,
    "steady_grade": str,
    "partial": bool,
    "time_trusted": bool,
    "pmv": float,
    "ppd": float,
    "annoyance": float,
    **{f"{domain}_{key}": kind for domain in DOMAINS for key, kind in (("level", int), ("score", float))},
    **dict.fromkeys(QUANTITIES, float),
    "sensation": float,
    "basis": str,
    "window": str,
    "danger": str,
    "air_changes_h": float,
    "seq": int,
}
"""Every flat field and its type, which never changes."""

_TOP = (
    "grade",
    "level",
    "score",
    "belief",
    "cause",
    "steady_grade",
    "partial",
    "time_trusted",
    "window",
    "seq",
)
_OF_DOMAINS = (
    ("pmv", "thermal", "pmv"),
    ("ppd", "thermal", "ppd"),
    ("sensation", "thermal", "sensation"),
    ("basis", "thermal", "basis"),
    ("annoyance", "sound", "annoyance"),
    *((f"{domain}_{key}", domain, key) for domain in DOMAINS for key in ("level", "score")),
)


def flatten(record: Record) -> dict[str, Any]:
    """The record's `FIELDS`, less those that have no value."""
    domains = record["domains"]
    fields = {key: value for key in _TOP if (value := record.get(key)) is not None}
    for name, domain, key in _OF_DOMAINS:
        if (value := domains[domain].get(key)) is not None:
            fields[name] = value
    fields.update(record["readings"])
    if danger := record.get("danger"):
        fields["danger"] = " ".join(danger)
    if (ventilation := record.get("ventilation")) and "air_changes_h" in ventilation:
        fields["air_changes_h"] = ventilation["air_changes_h"]
    return fields


def row_of(record: Assessment) -> dict[str, float]:
    """The row that the record was graded from."""
    row = record["readings"] | record.get("held", {}) | record.get("context", {})
    if record["partial"]:
        row["missing_bits"] = missing_bits(record["missing"].keys() & QUANTITIES) or UNHEARD
    return row


def value_of(factor: str | None, record: Assessment) -> float | None:
    """A factor's value, read or held, or None if the record has none. PMV is not among the readings."""
    if factor == "pmv":
        return record["domains"]["thermal"].get("pmv")
    return record["readings"].get(factor or "", record.get("held", {}).get(factor or ""))


def judged_value(factor: str, record: Assessment) -> float | None:
    """What was held against the factor's limits: its value, unless a rule such as the cold corner spoke."""
    judged = record["domains"][str(FACTORS[factor].domain)].get("judged", {})
    return judged[factor] if factor in judged else value_of(factor, record)


def level_of(factor: str, record: Assessment) -> int | None:
    """A factor's own level, with any slack for an estimate. None where it does not count."""
    return record["domains"][str(FACTORS[factor].domain)].get("factors", {}).get(factor)


def timestamp(seconds: float) -> str:
    """A record's `time`, from seconds since the epoch."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

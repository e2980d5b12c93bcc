"""A profile holds what differs between kinds of room: limits, hours, activity and clothing."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from msgspec import Meta, structs

from edge_agent.comfort import Array
from edge_agent.comfort.hours import minute_of_week, parse_hours
from edge_agent.comfort.pmv import CONDITIONS
from edge_agent.core.context import Cooling
from edge_agent.core.quantities import FACTORS, QUANTITIES
from edge_agent.core.settings import Table, convert, read_toml, user_path
from edge_agent.errors import InputError, unknown

PROFILES = ("office", "classroom", "home", "bedroom", "ward", "utility", "published")
SOUND_USES = ("speech", "thinking", "sleep", "annoyance")

Edges = tuple[float, float, float]
Zone = Literal["business", "residential", "school", "hospital"]

FURTHER = {
    "temperature_c": ("low", "high"),
    "cold_corner": ("high",),
    "background": ("high",),
    "activity": ("high",),
}
"""Limits that are no factor's own, with their sides. `rules.py` lets them act on a factor."""

_SIDES = FURTHER | {
    limit: ("high",) if name == "pmv" else tuple(factor.problems)  # PMV's low edges mirror its high ones.
    for name, factor in FACTORS.items()
    for limit in (SOUND_USES if name == "sound_dba" else (name,))
}
_Edge = Annotated[float, Meta(ge=0, le=1e9)]
_Outfit = tuple[Annotated[float, Meta(ge=-20, le=50)], Annotated[float, Meta(ge=0, le=5)]]


class Bands(NamedTuple):
    """The last values that are still excellent, good and fair, on each side that has a limit."""

    low: Edges | None = None
    high: Edges | None = None

    @property
    def divide(self) -> float:
        """A value under this errs on the low side, if at all."""
        if self.low and self.high:
            return (self.low[0] + self.high[0]) / 2
        return np.inf if self.low else -np.inf


@dataclass(frozen=True, eq=False)
class Profile:
    """`limits` has the uses of sound and the `FURTHER` limits too; `bands` has one for each factor."""

    limits: dict[str, Bands]
    hours: Array
    """By minute of the week: when the room is occupied or, in a `night` profile, when that applies."""
    met: float
    clothing: tuple[tuple[float, float], tuple[float, float]]
    """(°C, clo) when it is cool and when it is warm. Between them people dress in proportion."""
    zone: Zone
    cooling: Cooling = "mechanical"
    name: str = ""
    """Of the built-in profile that it is, or is based on."""
    follows_weather: bool = True
    """Whether people dress for the weather where that is known: unless a later file sets `clothing`."""
    is_night: bool = False
    night: "Profile | None" = None

    @cached_property
    def slept_in(self) -> bool:
        return self.name in ("bedroom", "ward")

    @cached_property
    def is_bedtime(self) -> bool:
        return self.is_night and (self.slept_in or self.name == "home")

    def at(self, time: datetime | None) -> "Profile":
        """The day's or the night's profile, for a local time."""
        return self.night if self.night and self.night.hours[minute_of_week(time)[0]] else self

    def in_use(self, people: Array, minutes: Array) -> Array:
        """Whether someone is there: by a count of `people` or, where that is NaN, by the hours."""
        return np.where(people == people, people > 0, self.hours.take(minutes))

    @property
    def periods(self) -> tuple["Profile", ...]:
        """The day, and the night if it differs."""
        return (self, self.night) if self.night else (self,)

    @cached_property
    def bands(self) -> dict[str, Bands]:
        """A sound level is as good as its strictest use finds it."""
        uses = [edges for use in SOUND_USES if (edges := self.limits[use].high)]
        strictest: Any = tuple(map(min, zip(*uses, strict=True))) or None
        factors = {name: bands for name, bands in self.limits.items() if name in FACTORS}
        return factors | {"sound_dba": Bands(high=strictest)}

    @cached_property
    def divides(self) -> dict[str, float]:
        """Each factor's `Bands.divide`. One that has a problem on one side only always errs on that."""
        only: dict[tuple[str, ...], float] = {("low",): np.inf, ("high",): -np.inf}
        return {name: only.get((*each.problems,), self.bands[name].divide) for name, each in FACTORS.items()}


class _Sides(Table, frozen=True):
    low: list[_Edge] | None = None
    high: list[_Edge] | None = None


class _Period(Table, frozen=True):
    hours: str | None = None
    met: Annotated[float, Meta(ge=QUANTITIES["met"].low, le=4)] | None = None
    clothing: tuple[_Outfit, _Outfit] | None = None
    limits: dict[str, Any] | None = None


class _File(_Period, frozen=True):
    base: str = "office"
    zone: Zone | None = None
    cooling: Cooling | None = None
    night: _Period | None = None


def load_profile(choice: str | Path) -> Profile:
    """One of `PROFILES`, or a TOML file that overrides one of them."""
    files = _chain(choice)
    limits, name = dict.fromkeys(_SIDES, Bands()), str(choice) if choice in PROFILES else files[-1].base
    day = Profile(limits, parse_hours("always", True), 0, ((0, 0), (0, 0)), "business", name=name)
    try:
        for file in files:
            day = _override(day, file, "")
            day = replace(day, zone=file.zone or day.zone, cooling=file.cooling or day.cooling)
        night = replace(day, hours=parse_hours("22:00-07:00", unknown=False), is_night=True)
        periods = [file.night for file in files if file.night]
        if name == "home" and choice != name:  # Nobody need sleep there, so the file's own day comes first.
            periods.insert(1, structs.replace(files[-1], hours=None))
        for period in periods:
            night = _override(night, period, "night.")
    except InputError as error:
        raise InputError(f"{choice}: {error}") from None
    return replace(day, night=night if periods else None)


def _chain(choice: str | Path) -> list[_File]:
    """The files that make up a profile, from `office` to the chosen one."""
    path = Path(__file__).with_name(f"{choice}.toml") if choice in PROFILES else user_path(choice)
    if not (path.suffix or path.is_file()):
        raise InputError(unknown("profile", str(choice), PROFILES) + " A path to a .toml file works too.")
    table = read_toml(path)
    try:
        file = convert(table, _File)
        if file.base not in PROFILES:
            raise InputError("base: " + unknown("profile", file.base, PROFILES))
    except InputError as error:
        raise InputError(f"{choice}: {error}") from None
    return [file] if choice == "office" else [*_chain(file.base), file]


def _override(profile: Profile, period: _Period, prefix: str) -> Profile:
    limits = dict(profile.limits)
    if not {"sound_dba", *SOUND_USES}.isdisjoint(period.limits or ()):  # They are meant for any sound.
        limits["background"] = Bands()
    for name, given in (period.limits or {}).items():
        if name == "sound_dba":
            limits |= dict.fromkeys(SOUND_USES, Bands())
            limits["annoyance"] = _bands(Bands(), given, ("high",), f"{prefix}limits.{name}")
        elif name in limits:
            limits[name] = _bands(limits[name], given, _SIDES[name], f"{prefix}limits.{name}")
        else:
            raise InputError(f"{prefix}limits: " + unknown("factor", name, [*limits, "sound_dba"]))
    if edges := limits["pmv"].high:
        limits["pmv"] = Bands((-edges[0], -edges[1], -edges[2]), edges)
    (cool, heavy), (warm, light) = clothing = period.clothing or profile.clothing
    if not (cool < warm and heavy >= light):
        raise InputError(
            f"{prefix}clothing: Give [°C, clo] when cool, then when warm: [[21, 1.0], [26, 0.5]]."
        )
    hours = profile.hours if period.hours is None else parse_hours(period.hours, unknown=not prefix)
    weather = profile.follows_weather and not (period.clothing and profile.met)
    met = period.met or profile.met
    return replace(profile, limits=limits, hours=hours, met=met, clothing=clothing, follows_weather=weather)


def _bands(base: Bands, given: object, sides: tuple[str, ...], where: str) -> Bands:
    """Apply a list of edges, or a table of `low` and `high` lists. An empty list lifts a limit."""
    checked: Any = convert(given, _Sides if isinstance(given, dict) else list[_Edge], where)
    if checked == []:
        return Bands()
    if isinstance(checked, list):
        checked = _Sides(**{sides[0] if checked[0] > checked[-1] else sides[-1]: checked})
    for side, sign, way in (("low", -1, "falling"), ("high", 1, "rising")):
        edges = getattr(checked, side)
        if edges is None:
            continue
        if side not in sides:
            raise InputError(f"{where}: This factor has no {side} limit. Remove {side!r}.")
        if edges and not (len(edges) == 3 and all(sign * (edges[i + 1] - edges[i]) >= 0.01 for i in (0, 1))):
            raise InputError(f"{where}: Give three {way} numbers, the last excellent, good and fair values.")
        base = base._replace(**{side: tuple(edges) or None})
    if base.low and base.high and base.low[0] > base.high[0]:
        if where == "night.limits.illuminance_lx" and checked.high is None:  # A room that is lit at night.
            return Bands(low=base.low)
        raise InputError(f"{where}: No value is excellent. Keep the first low edge under the first high one.")
    return base


def _require_whole_quantities() -> None:
    """A quantity that is half added would pass for excellent at any value."""
    graded = {name for name, each in QUANTITIES.items() if each.domain} - {*CONDITIONS, "globe_c"}
    if bare := graded - FACTORS.keys():
        raise ImportError(f"Give {min(bare)} its `problems` in core/quantities.py, or no domain.")
    if unlimited := [name for name, bands in load_profile("office").bands.items() if not any(bands)]:
        raise ImportError(f"Give {unlimited[0]} its limits in comfort/profiles/office.toml.")


_require_whole_quantities()

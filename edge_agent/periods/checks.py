"""Limits and ratings as data: the files in `standards/`, and any that the user adds."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, structs

from edge_agent.comfort.hours import parse_hours
from edge_agent.core.context import Cooling
from edge_agent.core.durations import DAY, HOUR, MINUTE
from edge_agent.core.quantities import QUANTITIES
from edge_agent.core.settings import Table, convert, read_toml, user_path
from edge_agent.errors import InputError, unknown

DERIVED = {
    "pmv": "temperature_c",
    "co2_above_outdoors": "co2_ppm",
    "above_adaptive_comfort": "temperature_c",
}
"""What can be checked beside the quantities, and what each is worked out from."""

_SHIPPED = ("who", "gbt-18883", "en-16798", "tail")
_Value = Annotated[float, Meta(ge=-1e9, le=1e9)]
_Three = Annotated[list[_Value], Meta(min_length=3, max_length=3)]
_Share = Annotated[float, Meta(gt=0, le=1)]


class Check(Table, frozen=True, kw_only=True):
    quantity: str
    source: str = ""
    hours: str = "occupied"
    """Or `all`, or as in a profile."""
    season: Literal["heating", "other", "unknown"] | None = None
    """It is unknown where there is no outdoor temperature at all."""
    profiles: list[str] = []  # noqa: RUF012
    cooling: list[Cooling] = []  # noqa: RUF012
    """These two, where given, say which rooms it is for."""

    def __post_init__(self) -> None:
        if self.quantity not in QUANTITIES and self.quantity not in DERIVED:
            raise InputError(unknown("quantity", self.quantity, [*QUANTITIES, *DERIVED]))
        if self.hours not in ("all", "occupied"):
            parse_hours(self.hours, False)

    @property
    def read(self) -> str:
        """The quantity that must be read for it."""
        return DERIVED.get(self.quantity, self.quantity)


class Limit(Check, frozen=True, kw_only=True):
    window: str
    statistic: str = "mean"
    hours: str = "all"
    min: _Value | None = None
    max: _Value | None = None
    health: bool = False
    """Whether the verdict tells when it was exceeded."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.min is None) == (self.max is None):
            raise InputError("Give either max or min. A range takes two limits.")
        if not re.fullmatch(r"mean|median|min|max|p[1-9]\d?", self.statistic):
            raise InputError(
                f"The statistic cannot be {self.statistic!r}. Give mean, median, min, max or p95."
            )
        if self.window not in ("day", "year", "all") and not 5 * MINUTE <= self.seconds <= DAY:
            raise InputError(
                f"The window cannot be {self.window!r}. Give 5min to 24h, such as 8h; or day, year or all."
            )

    @property
    def seconds(self) -> float:
        """Of a running window, or else 0."""
        found = re.fullmatch(r"(\d+(?:\.\d+)?) ?(min|h)", self.window)
        return float(found[1]) * (HOUR if found[2] == "h" else MINUTE) if found else 0


class Rating(Check, frozen=True, kw_only=True):
    """A room is in the first of the categories I to III whose bounds it keeps, and else in IV."""

    min: _Three | None = None
    max: _Three | None = None
    statistic: Literal["share", "mean"] = "share"
    shares: tuple[_Share, _Share, _Share] = (0.95, 0.95, 0.95)
    """Of the time, for which it must keep them."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.min or self.max):
            raise InputError("Give max, min or both: three numbers, for the categories I, II and III.")


class Checks(Table, frozen=True):
    source: str = ""
    limits: Annotated[list[Limit], Meta(max_length=200)] = []  # noqa: RUF012
    ratings: Annotated[list[Rating], Meta(max_length=200)] = []  # noqa: RUF012


def load_checks(added: Iterable[Path] = ()) -> Checks:
    found = Checks()
    for path in (
        *(Path(__file__).parent / "standards" / f"{name}.toml" for name in _SHIPPED),
        *map(user_path, added),
    ):
        table = read_toml(path)
        try:
            file = convert(table, Checks)
            if not (file.limits or file.ratings):
                raise InputError("It holds no check. Add a [[limits]] or [[ratings]] table.")
            for check in (*file.limits, *file.ratings):
                structs.force_setattr(check, "source", check.source or file.source)
                if not check.source:
                    raise InputError(f'The check of {check.quantity} has no source. Add source = "NAME".')
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        found.limits.extend(file.limits)
        found.ratings.extend(file.ratings)
    return found

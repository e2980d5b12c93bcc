"""Single figures in a reader's language and units."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from pathlib import Path

from edge_agent.comfort.advice import Language
from edge_agent.core.quantities import FACTORS, QUANTITIES, Grade
from edge_agent.periods.checks import DERIVED

_ABOUT = FACTORS | QUANTITIES


@cache
def table() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))


class _Count(int):
    def __format__(self, nouns: str) -> str:
        return f"{int(self):,} {nouns.split('|')[self != 1]}" if nouns else f"{int(self):,}"


@dataclass(frozen=True)
class Words:
    language: Language = "en"
    fahrenheit: bool = False

    def __call__(self, key: str, /, *values: object, **named: object) -> str:
        def counted(value: object) -> object:
            return _Count(value) if isinstance(value, int) else value

        text = table()[key][self.language == "zh"]
        return text.format(*map(counted, values), **{name: counted(each) for name, each in named.items()})

    def listed(self, items: Iterable[str], last: str = "and") -> str:
        items = [*items]
        return self(last).join(filter(None, [self("comma").join(items[:-1]), *items[-1:]]))

    def joined(self, sentences: Iterable[str]) -> str:
        return self("space").join(filter(None, sentences))

    def label(self, name: str) -> str:
        if name not in _ABOUT:
            return self(name)
        return _ABOUT[name].label_zh if self.language == "zh" else _ABOUT[name].label

    def scale(self, name: str) -> tuple[float, float, str]:
        """The scale, offset and unit in which a quantity is shown."""
        unit = _ABOUT[name if name in _ABOUT else DERIVED[name]].unit
        return (1.8, 32 * (name in _ABOUT), "°F") if self.fahrenheit and unit == "°C" else (1, 0, unit)

    def figure(self, value: float, name: str, difference: bool = False, beside: Sequence[float] = ()) -> str:
        """It is not rounded to a limit that it stands `beside`."""
        scale, offset, unit = self.scale(name)
        value, *limits = (each * scale + offset * (not difference) for each in (value, *beside))
        fine = "°" in unit or name == "pmv" or (abs(value) < 10 and value % 1)
        decimals = 2 if name == "air_speed_ms" else 1 if fine else 0
        while any(round(value - each, 3) and round(value, decimals) == round(each, 3) for each in limits):
            decimals += 1
        return number(value, decimals, difference or name == "pmv")

    def amount(self, value: float, name: str, difference: bool = False, beside: Sequence[float] = ()) -> str:
        unit = self.scale(name)[2]
        return self.figure(value, name, difference, beside) + (unit if unit in ("%", "") else f"\xa0{unit}")

    def duration(self, hours: float) -> str:
        minutes = round(hours * 60)
        if minutes < 60:
            return self("minutes", minutes) if minutes else self("seconds", max(round(hours * 3600), 1))
        if minutes < 600 and minutes % 60:
            return self("hours_minutes", *divmod(minutes, 60))
        return self("hours", round(hours))

    def weekday(self, number: int) -> str:
        return self("weekdays").split()[number]

    def day(self, day: date, layout: str = "date") -> str:
        month = self("months").split()[day.month - 1]
        return self(layout, weekday=self.weekday(day.weekday()), day=day.day, month=month, year=str(day.year))

    def spans(self, spans: Sequence[tuple[date, date]]) -> str:
        """The first few."""
        days = ([self.day(day, "short_date") for day in dict.fromkeys(span)] for span in spans[:4])
        texts = [self("range", *each) if each[1:] else each[0] for each in days]
        return self.listed(texts + [self("more_times", len(spans) - 4)] * (len(spans) > 4))

    def when(self, time: datetime) -> str:
        return self("date_time", self.day(time), f"{time:%H:%M}")


def number(value: float, decimals: int = 0, signed: bool = False) -> str:
    """With a true minus sign, and none on a zero."""
    rounded = round(value, decimals) + 0.0
    return f"{rounded:{'+' if signed and rounded else ''},.{decimals}f}".replace("-", "−")


def rate(value: float) -> str:
    return number(value, 2 if value < 0.3 else 1 if value < 20 else 0)


def percent(share: float, whole: int | None = None) -> str:
    """Never rounded to none or to all."""
    whole = round(100 * share) if whole is None else whole
    return "<1%" if whole == 0 < share else ">99%" if whole == 100 and share < 1 - 1e-9 else f"{whole}%"


def wholes(shares: Mapping[Grade, float]) -> dict[Grade, int]:
    """Percentages that add up to 100: the largest remainders are rounded up."""
    found = {grade: int(100 * share + 1e-9) for grade, share in shares.items()}
    spare = 100 - sum(found.values()) if any(shares.values()) else 0
    for grade in sorted(found, key=lambda each: found[each] - 100 * shares[each])[:spare]:
        found[grade] += 1
    return found


def percents(shares: Mapping[Grade, float]) -> dict[Grade, str]:
    """Of the grades that have any share."""
    alone = sum(map(bool, shares.values())) == 1
    return {
        grade: percent(shares[grade] if alone else min(shares[grade], 0.999), whole)
        for grade, whole in wholes(shares).items()
        if shares[grade]
    }


def good_or_better(shares: Mapping[Grade, float]) -> str:
    if not any(shares.values()):
        return "–"
    whole, lapsed = wholes(shares), shares["fair"] + shares["poor"]
    share = min(shares["excellent"] + shares["good"], 0.999) if lapsed else 1
    return percent(share, whole["excellent"] + whole["good"])

"""What `grade` and `report` share: their options, and reading with a progress bar."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from edge_agent.cli._flags import repeated
from edge_agent.errors import InputError

if TYPE_CHECKING:
    from edge_agent.history import Log, Options
    from edge_agent.history.report.subjects import Scope

# Read by polars' allocator as it loads: give freed memory back. That takes a third off a large log's peak.
os.environ.setdefault("_RJEM_MALLOC_CONF", "muzzy_decay_ms:0,dirty_decay_ms:100")

_READING = "How to read the log"
_reading = partial(typer.Option, rich_help_panel=_READING)

Columns = Annotated[
    list[str] | None,
    repeated(
        "--column",
        "HEADER=QUANTITY[:UNIT][@ROOM]",
        "What a column holds, such as 'VOC=tvoc:ppb'. Or HEADER=ignore, time or room.",
        rich_help_panel=_READING,
    ),
]
Timezone = Annotated[
    str | None,
    _reading(
        metavar="ZONE",
        help="The room's time zone, such as Europe/Berlin.",
        show_default="the file's, or else this machine's",
    ),
]
DateOrder = Annotated[
    str | None, _reading(metavar="dmy|mdy|ymd", help="For dates that could be either way round.")
]
Decimal = Annotated[
    str | None, _reading(metavar=".|,", help="The decimal mark, where 1,234 could be either.")
]


class Language(StrEnum):
    en = "en"
    zh = "zh"


@dataclass(frozen=True)
class Shared:
    """The options of both commands."""

    profile: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="office, classroom, home, bedroom, ward, utility, published, or a TOML file.",
            show_default="office",
        ),
    ] = None
    hours: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT",
            help="When the room is in use, if no column says: 'Mon-Fri 08:00-18:00' or 'always'.",
        ),
    ] = None
    cooling: Annotated[
        str | None,
        typer.Option(
            metavar="none|mixed|mechanical", help="How the room is cooled.", show_default="the profile's"
        ),
    ] = None
    closed: Annotated[
        list[str] | None,
        repeated(
            "--closed", "DATES", "Days without people: 2027-02-15, 2027-02-15..2027-02-19 or an .ics file."
        ),
    ] = None
    outdoor: Annotated[Path | None, typer.Option(metavar="FILE", help="A log of the air outside.")] = None
    volume: Annotated[
        float | None,
        typer.Option(metavar="M3", help="The room's volume in m³, to tell how much air is missing."),
    ] = None
    since: Annotated[str | None, typer.Option(metavar="DATE", help="The first day, such as 2026-03-01.")] = (
        None
    )
    until: Annotated[str | None, typer.Option(metavar="DATE", help="The last day.")] = None
    checks: Annotated[list[Path] | None, repeated("--checks", "FILE", "More limits to check, in TOML.")] = (
        None
    )
    language: Annotated[
        Language, typer.Option("--language", "--lang", help="English or Chinese.", case_sensitive=False)
    ] = Language.en
    models: Annotated[
        list[str] | None, repeated("--model", "DOMAIN=NAME", "Another model or weights file: air=ga-bp.")
    ] = None
    pmv_offset: Annotated[
        float | None,
        typer.Option(metavar="NUMBER", help="Added to every PMV, for the local climate and people."),
    ] = None
    rooms: Annotated[
        list[str] | None,
        repeated("--room", "NAME", "Only this room. It also names a log that names no room."),
    ] = None
    columns: Columns = None
    timezone: Timezone = None
    date_order: DateOrder = None
    decimal: Decimal = None
    carry: Annotated[
        float | None,
        _reading(
            min=0,
            metavar="MINUTES",
            help="How long a value stands in a log whose rows hold only some readings.",
            show_default="by each sensor's pace",
        ),
    ] = None

    def scope(self, change: str | None = None) -> "Scope":
        from edge_agent.history.report.subjects import Scope
        from edge_agent.periods.checks import load_checks

        return Scope(
            _day("--since", self.since),
            _day("--until", self.until, 1),
            self._grading(),
            self.closed or (),
            self.volume,
            _day("--change", change),
            load_checks(self.checks or ()),
        )

    def reading(self) -> "Options":
        from edge_agent.history import Options

        return Options(
            self.columns or (),
            self.timezone,
            self.date_order,
            self.decimal,
            self.carry,
            self.rooms or (),
            outdoor=self.outdoor,
        )

    def inputs(self, files: list[Path]) -> list[Path]:
        """What the output must not replace."""
        return [*files, *filter(None, [self.outdoor]), *(self.checks or ())]

    def _grading(self) -> dict[str, Any]:
        """Those of `Grader`'s arguments that were given."""
        chosen = {}
        for model in self.models or ():
            domain, _, choice = map(str.strip, model.partition("="))
            if not choice:
                raise InputError(f"Cannot read --model {model!r}. Write DOMAIN=NAME, such as air=ga-bp.")
            chosen[domain.lower()] = choice
        given = {name: getattr(self, name) for name in ("profile", "hours", "pmv_offset", "cooling")}
        return {
            name: value for name, value in (given | {"models": chosen or None}).items() if value is not None
        }


def _day(flag: str, text: str | None, later: int = 0) -> datetime | None:
    """The midnight that starts a day, or one that is `later` by days."""
    try:
        found = datetime.strptime(text.strip(), "%Y-%m-%d") if text else None
    except ValueError:
        raise InputError(f"Cannot read {flag} {text!r}. Write a date such as 2026-03-01.") from None
    if found and not 1970 <= found.year < 3000:
        raise InputError(f"{flag} {text!r} is out of range. Give a year from 1970 to 2999.")
    return found + timedelta(later) if found else None


@contextmanager
def progress(task: str, total: float = 1, hidden: bool = False) -> Iterator[Callable[..., object]]:
    """Gives `update(completed=)` or `update(advance=)`. The bar shows only on a terminal, and then goes."""
    if hidden or not sys.stderr.isatty():
        yield lambda **change: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        job = bar.add_task(task, total=total)
        yield lambda **change: bar.update(job, **change)


def read(files: list[Path], options: "Options", hidden: bool = False) -> "Log":
    from edge_agent.history import read_log
    from edge_agent.history.reading.questions import Questions

    with progress("Reading", hidden=hidden) as update:
        try:
            log = read_log(files, options, lambda share: update(completed=share))
        except Questions as asked:
            raise InputError(asked.with_command(["roomgrade", *sys.argv[1:]])) from None
    print(*log.notes, sep="\n", file=sys.stderr)
    return log


def say_profile(profile: str | None) -> None:
    if profile is None:
        print("Graded as an office. For another kind of room, add --profile, such as home.", file=sys.stderr)

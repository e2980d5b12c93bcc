"""`roomgrade grade`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from edge_agent.cli import _logs
from edge_agent.errors import InputError, needs_extra


class Format(StrEnum):
    table = "table"
    csv = "csv"
    jsonl = "jsonl"


_SUFFIXES = {".csv": Format.csv, ".jsonl": Format.jsonl, ".ndjson": Format.jsonl, ".txt": Format.table}


def grade(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE", help="CSV, TSV, xlsx or JSON Lines; - for standard input."),
    ],
    profile: _logs.Profile = None,
    hours: _logs.Hours = None,
    cooling: _logs.Cooling = None,
    closed: _logs.Closed = None,
    outdoor: _logs.Outdoor = None,
    volume: _logs.Volume = None,
    since: _logs.Since = None,
    until: _logs.Until = None,
    checks: _logs.Checks = None,
    language: _logs.Lang = _logs.Language.en,
    model: _logs.Models = None,
    pmv_offset: _logs.PmvOffset = None,
    form: Annotated[
        Format | None,
        typer.Option(
            "--format",
            help="A summary, or every row.",
            show_default="by the output's name, or else table",
            case_sensitive=False,
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here, and not to stdout.")
    ] = None,
    room: _logs.Rooms = None,
    column: _logs.Columns = None,
    timezone: _logs.Timezone = None,
    date_order: _logs.DateOrder = None,
    decimal: _logs.Decimal = None,
    carry: _logs.Carry = None,
) -> None:
    """Grade a log from any monitor. How it was read goes to stderr."""
    with needs_extra("history"):
        from edge_agent.history import Options
        from edge_agent.history.output import check_target, opened, write_csv, write_jsonl
        from edge_agent.history.report.subjects import Scope, require_grades
        from edge_agent.history.report.terminal import write_table
        from edge_agent.periods.checks import load_checks

    output = output and check_target(output, [*files, *filter(None, [outdoor]), *(checks or ())])
    if form is None and output and output.suffix and output.suffix.lower() not in _SUFFIXES:
        raise InputError(f"Cannot tell a format from {output.name}. Name it .csv or .jsonl, or add --format.")
    form = form or _SUFFIXES.get(output.suffix.lower() if output else "", Format.table)
    scope = Scope(
        _logs.day("--since", since),
        _logs.day("--until", until, 1),
        _logs.grading(profile, hours, model, pmv_offset, cooling),
        closed or (),
        volume,
        checks=load_checks(checks or ()),
    )
    options = Options(column or (), timezone, date_order, decimal, carry, room or (), outdoor=outdoor)
    log = _logs.read(files, options)
    _logs.say_profile(profile)
    require_grades(log, scope.setting)
    if form != Format.table and not len(log := scope.cut(log)):
        raise InputError("There are no readings to grade. Check --since and --until.")

    with opened(output) as file, _logs.progress("Grading", len(log), hidden=file.isatty()) as update:

        def advance(rows: int) -> None:
            update(advance=rows)

        if form == Format.table:
            write_table(log, scope, file, advance, language.value)
        else:
            write = write_csv if form == Format.csv else write_jsonl
            write(log, scope.setting.grader, file, advance, scope.setting.calendar)

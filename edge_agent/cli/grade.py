"""`roomgrade grade`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from edge_agent.cli import _logs
from edge_agent.cli._flags import grouped
from edge_agent.errors import InputError, needs_extra


class Format(StrEnum):
    table = "table"
    csv = "csv"
    jsonl = "jsonl"


_SUFFIXES = {".csv": Format.csv, ".jsonl": Format.jsonl, ".ndjson": Format.jsonl, ".txt": Format.table}


@grouped
def grade(
    shared: _logs.Shared,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE", help="CSV, TSV, xlsx or JSON Lines; - for standard input."),
    ],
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
) -> None:
    """Grade a log from any monitor. How it was read goes to stderr."""
    with needs_extra("history"):
        from edge_agent.history.output import check_target, opened, write_csv, write_jsonl
        from edge_agent.history.report.subjects import require_grades
        from edge_agent.history.report.terminal import write_table

    output = output and check_target(output, shared.inputs(files))
    if form is None and output and output.suffix and output.suffix.lower() not in _SUFFIXES:
        raise InputError(f"Cannot tell a format from {output.name}. Name it .csv or .jsonl, or add --format.")
    form = form or _SUFFIXES.get(output.suffix.lower() if output else "", Format.table)
    scope, options = shared.scope(), shared.reading()
    log = _logs.read(files, options)
    _logs.say_profile(shared.profile)
    require_grades(log, scope.setting)
    if form != Format.table and not len(log := scope.cut(log)):
        raise InputError("There are no readings to grade. Check --since and --until.")

    with opened(output) as file, _logs.progress("Grading", len(log), hidden=file.isatty()) as update:

        def advance(rows: int) -> None:
            update(advance=rows)

        if form == Format.table:
            write_table(log, scope, file, advance, shared.language.value)
        else:
            write = write_csv if form == Format.csv else write_jsonl
            write(log, scope.setting.grader, file, advance, scope.setting.calendar)

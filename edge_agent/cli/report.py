"""`roomgrade report`."""

import sys
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from edge_agent.cli import _logs
from edge_agent.cli._flags import grouped
from edge_agent.cli.run import DEFAULT_CONFIG
from edge_agent.errors import InputError, needs_extra


@grouped
def report(
    shared: _logs.Shared,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE", help="Logs. Without any, the node's journal.")
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="An .html or .json file to write.")
    ] = Path("report.html"),
    config: Annotated[
        Path | None,
        typer.Option(
            "--config",
            "-c",
            metavar="FILE",
            help="The node's configuration.",
            show_default=str(DEFAULT_CONFIG),
        ),
    ] = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The heading.", show_default="the room's name")
    ] = None,
    change: Annotated[
        str | None, typer.Option(metavar="DATE", help="Compare the days before and after this one.")
    ] = None,
) -> None:
    """Write a report to send on, as HTML or JSON, from logs or from the node's journal."""
    with needs_extra("history"):
        from edge_agent.history.output import check_target, opened
        from edge_agent.history.report.batches import in_batches
        from edge_agent.history.report.forms import Job, writer
        from edge_agent.history.report.subjects import Subject, of_log, require_grades

    scope, options = shared.scope(change), shared.reading()
    subjects: Iterator[Subject]
    if files:
        if config:
            raise InputError(
                "A report comes from files or from a node's journal. Leave out FILE or --config."
            )
        output = check_target(output, shared.inputs(files))
        write = writer(output)
        # Many files are read while the rooms are graded, under that bar.
        logs = in_batches(
            files, options, lambda some: _logs.read(some, options, hidden=len(some) < len(files))
        )
        first = next(logs)
        _logs.say_profile(shared.profile)
        require_grades(first, scope.setting)
        if not first.timed:
            raise InputError("A report needs times. Name their column with --column 'HEADER=time'.")
        count, rooms_of = max(len(first.rooms), len(files)), partial(of_log, scope=scope, name=files[0].stem)
        subjects = chain(rooms_of(first), chain.from_iterable(map(rooms_of, logs)))
        del first  # Else its rows stay in memory to the end.
    else:
        if not (config or DEFAULT_CONFIG.exists()):
            raise InputError("Give a log, as in roomgrade report export.csv, or a node's --config FILE.")
        from edge_agent.history.report.node import Node

        node = Node(config or DEFAULT_CONFIG, options)
        output = check_target(output, node.files)
        write = writer(output)
        subjects, count = node.subjects(scope), len(node.rooms)

    with _logs.progress("Grading", count) as update:
        parts = write(
            Job(subjects, count, scope, title, shared.language.value, lambda room: update(advance=1))
        )
    with opened(output) as file:
        file.writelines(parts)
    print(f"Wrote {output}.", file=sys.stderr)

"""`roomgrade scan`."""

import sys
from typing import Annotated

import typer

from edge_agent.cli._flags import repeated
from edge_agent.errors import Failure

BusOption = Annotated[
    list[int] | None, repeated("--bus", "NUMBER", "An I2C bus to scan, in place of 1.", min=0)
]


def scan(
    buses: BusOption = None,
    bacnet: Annotated[
        list[str] | None,
        repeated(
            "--bacnet",
            "ADDRESS",
            "List BACnet points as CSV instead: a controller's, or those of a network such as 192.0.2.0/24.",
        ),
    ] = None,
) -> None:
    """Identify the I2C sensors, and list the serial ports. Nothing is sent to a serial port."""
    if bacnet:
        return _list_points(bacnet)
    from edge_agent.commissioning.survey import show, survey
    from edge_agent.sensors import Hardware

    found = survey(Hardware(), buses)
    show(found)
    if found.problems:
        raise typer.Exit(1)
    return None


def _list_points(places: list[str]) -> None:
    from edge_agent.commissioning.point_list import as_csv, list_points

    rows, problems = list_points(places)
    if rows:
        sys.stdout.flush()
        # Excel needs the byte order mark to read the file as UTF-8.
        sys.stdout.buffer.write(as_csv(rows).encode("utf-8" if sys.stdout.isatty() else "utf-8-sig"))
        sys.stdout.flush()
        guessed = sum(bool(row.quantity) for row in rows)
        print(
            f"{len(rows)} points. The room and quantity of {guessed} are guessed from their names: "
            "check them, and fill in any others that measure a room.",
            file=sys.stderr,
        )
    if problems or not rows:
        raise Failure("\n".join(problems) or "The controllers have no analog or binary objects.")

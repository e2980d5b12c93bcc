"""Ways to declare options that Typer lacks."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer


def repeated(name: str, metavar: str, help: str, **more: Any) -> Any:
    """An option that may be given several times."""
    return typer.Option(name, metavar=metavar, help=f"{help} May be repeated.", **more)


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """For a command whose first parameter is a dataclass. Its fields become options, after the others."""
    group, *own = inspect.signature(command).parameters.values()
    fields = inspect.signature(group.annotation).parameters

    @wraps(command)
    def spread(**given: Any) -> None:
        command(group.annotation(**{name: given.pop(name) for name in fields}), **given)

    spread.__signature__ = inspect.Signature([*own, *fields.values()])  # type: ignore[attr-defined]
    spread.__annotations__ = {}
    return spread

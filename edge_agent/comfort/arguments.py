"""What callers give the `Grader`, checked and turned into arrays."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.hours import minute_of_week
from edge_agent.comfort.rows import RANGES
from edge_agent.errors import InputError, unknown


def wrong(name: str, value: object, fix: str) -> InputError:
    return InputError(f"{name} is {value!r:.60}. {fix}")


def number(name: str, value: Any, low: float, high: float, unit: str = "") -> float:
    if not (isinstance(value, int | float | np.integer | np.floating) and low <= value <= high):
        raise wrong(name, value, f"Give a number{unit} from {low} to {high}.")
    return float(value)


def choice(name: str, value: Any) -> Any:
    if (
        not isinstance(value, str | PathLike)
        or "\0" in str(value)
        or max(map(len, Path(value).parts), default=0) > 255
    ):
        raise wrong(name, value, "Give a name, or the path of a file.")
    return value


def models(given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping | None):
        raise wrong("models", given, "Give a model for each domain: {'air': 'ga-bp'}.")
    return {domain: choice(f"The {domain} model", model) for domain, model in (given or {}).items()}


def estimates(estimated: Any) -> tuple[str, ...]:
    if isinstance(estimated, str):
        return (estimated,)
    try:
        names = () if estimated is None else tuple(estimated)
        "".join(names)
    except TypeError:
        raise wrong("estimated", estimated, "Give the names of quantities: ['tvoc_ugm3'].") from None
    return names


def reading_names(reading: Any) -> tuple[str, ...]:
    if not _has_keys(reading):
        raise wrong(
            "The reading", reading, "Give a mapping such as {'co2_ppm': 900}, and many to grade_many."
        )
    return tuple(reading.keys())


def readings(given: Any) -> list[Any]:
    try:
        found = list(given)
    except TypeError:
        found = [given]
    if isinstance(given, Mapping) or not all(map(_has_keys, found)):
        raise InputError("grade_each takes a list of readings. Give a DataFrame or columns to grade_many.")
    return found


def columns(given: Any) -> tuple[dict[str, Array], int]:
    """Each column as floats, and their length. A lone number stands for a whole column."""
    names = getattr(getattr(given, "dtype", None), "names", None) or getattr(given, "columns", None)
    if names is None and not _has_keys(given):
        raise InputError("grade_many takes a DataFrame or columns. Give a list of readings to grade_each.")
    names = list(given.keys() if names is None else names)
    if others := [name for name in names if not isinstance(name, str) or name not in RANGES]:
        fix = " Leave out any column that is not a quantity, and give the times as `time`."
        if "estimated" in names:  # Without it, an estimate would be graded as a measurement.
            fix = " This is a log's frame: give it to edge_agent.history.grade_log."
        raise InputError(unknown("quantity", others[0], RANGES) + fix)
    found = {name: numbers(name, _column(given, name)) for name in names}
    lengths = {name: len(column) for name, column in found.items() if column.ndim}
    if len({*lengths.values()}) > 1:
        raise InputError(f"The columns differ in length: {lengths}. Fill the short ones with NaN.")
    count = max(lengths.values(), default=min(len(found), 1))
    return {name: np.broadcast_to(column, count) for name, column in found.items()}, count


def _has_keys(given: object) -> bool:
    return hasattr(type(given), "keys")


def _column(given: Any, name: str) -> Any:
    try:
        return given[name]
    except TypeError:
        raise InputError(f"A {type(given).__name__} has no data to grade yet. Collect it first.") from None


def numbers(name: str, column: Any) -> Array:
    try:
        if getattr(getattr(column, "dtype", None), "kind", None) in ("M", "m", "c"):
            raise TypeError(f"it is {column.dtype}")
        found: Array = np.asanyarray(column, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{name} is not a number ({error}). Give a number, or None if not measured."
        ) from None
    if found.ndim > 1:
        raise InputError(f"{name} has the shape {found.shape}. Give one number for each reading.")
    return found.filled(np.nan) if hasattr(found, "filled") else found


def voters(given: Any) -> list[str] | None:
    if given is not None and (isinstance(given, str) or np.ndim(np.asarray(given, object)) != 1):
        raise wrong("voters", given, "Give a list, with a name or a number for each vote.")
    return None if given is None else [str(voter) for voter in given]


def times(time: Any, given: Any) -> Any:
    """`time` or, without it, a pandas DataFrame's own times."""
    index: Any = getattr(given, "index", None)
    if time is None and hasattr(index, "nlevels"):
        if hasattr(index, "to_timestamp"):
            return index.to_timestamp()
        levels = [index.get_level_values(level) for level in range(index.nlevels)]
        return next((level for level in levels if level.dtype.kind == "M"), None)
    return time


def minutes(time: Any, count: int) -> Array:
    found = minute_of_week(time)
    if len(found) not in (1, count):
        raise InputError(f"There are {len(found)} times for {count} readings. Give one, or one for each.")
    return found

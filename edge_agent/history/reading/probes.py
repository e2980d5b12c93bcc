"""Finds the probe that hangs outdoors under a name that does not say so, such as `T6`."""

import polars as pl

from edge_agent.core.quantities import QUANTITIES
from edge_agent.history.reading.combining import Named
from edge_agent.history.reading.headers import meaning
from edge_agent.history.reading.outdoors import is_outdoors
from edge_agent.history.reading.questions import Answer, Question

_OF_THE_WEATHER = {name for name, each in QUANTITIES.items() if each.domain in ("thermal", "light")}
_HOURS = 24
"""Fewer show no daily swing."""
_FAR = 5
"""In K. Rooms of one building are seldom this far apart for a quarter of the time."""
_OWN, _ROOMS, _WEATHER = pl.col("own"), pl.col("rooms"), pl.col("weather")


def outside(logs: Named, weather: Named) -> tuple[list[str], list[tuple[str, Question]]]:
    """The rooms that follow the outdoor temperature. Where that is unknown, those that swing as it would."""
    logs = [(name, log) for name, log in logs if log.timed and "temperature_c" in log.frame]
    rooms = {room or name: its for name, log in logs for room, its in log.measured.items()}
    suspects = [room for room, its in rooms.items() if its <= _OF_THE_WEATHER and not _is_a_place(room)]
    if not suspects or len(rooms) < 2:
        return [], []
    hours = pl.concat(_hourly(log.frame, name, "temperature_c") for name, log in logs)
    garden = pl.col("room").is_in([*filter(is_outdoors, rooms)])
    samples = [log.outdoors for _, log in (*logs, *weather) if log.outdoors is not None]
    known = [
        _hourly(each.with_columns(room=pl.lit("")), "", "outdoor_c")
        for each in samples
        if "outdoor_c" in each
    ]
    outdoors = pl.concat([hours.filter(garden), *known]).group_by("time").agg(weather=_OWN.mean())
    # Of two rooms, the rest is the other one.
    rest = pl.when(pl.len() > 2).then(_OWN.median()).when(pl.len() == 2).then(_OWN.sum() - _OWN)
    hours = hours.filter(~garden).with_columns(rooms=rest.over("time")).drop_nulls("rooms")
    found = _figures(hours.filter(pl.col("room").is_in(suspects)).join(outdoors, on="time", how="left"))
    doubted = found.filter("strays").select("room", "low", "high", "usual").sort("room").rows()
    return [*found.filter("follows")["room"]], [(row[0], _question(*row)) for row in doubted]


def _is_a_place(room: str) -> bool:
    return is_outdoors(room) or bool(meaning(f"{room} temperature").place)


def _hourly(frame: pl.DataFrame, name: str, quantity: str) -> pl.DataFrame:
    hours = frame.group_by("room", pl.col("time").dt.truncate("1h")).agg(own=pl.col(quantity).mean())
    return hours.drop_nulls().with_columns(pl.col("room").cast(pl.String).replace("", name))


def _figures(hours: pl.DataFrame) -> pl.DataFrame:
    """An unheated room is damped and late. Only a probe in the open keeps up with the weather."""
    day = ("room", pl.col("time").dt.date())
    swings = {
        f"{name}_swing": (pl.col(name).max() - pl.col(name).min()).over(day)
        for name in ("own", "rooms", "weather")
    }
    own, rooms, weather = (pl.col(name).median() for name in swings)
    apart, near = (_OWN - _ROOMS).abs().quantile(0.75), (_OWN - _WEATHER).abs().quantile(0.75)
    keeps_up = (pl.corr(_OWN, _WEATHER) > 0.9) & (own > 0.8 * weather) & (near < 3) & (apart > 2 * near + 1)
    return (
        hours.with_columns(**swings)
        .group_by("room")
        .agg(
            follows=keeps_up & (_WEATHER.count() >= _HOURS),
            strays=(apart > _FAR) & (own > 3) & (own > 2 * rooms) & (_WEATHER.count() < _HOURS),
            low=_OWN.min(),
            high=_OWN.max(),
            usual=_ROOMS.median(),
        )
    )


def _question(room: str, low: float, high: float, usual: float) -> Question:
    return Question(
        f"It swings by day, from {low:.0f} to {high:.0f} °C, while the other rooms stay near {usual:.0f} °C.",
        (
            Answer("--column", "outdoors", f"{room!r} is outdoors; it gives the rooms' weather", f"@{room}"),
            Answer("--column", "indoors", f"{room!r} is a room; it is graded", f"@{room}"),
        ),
    )

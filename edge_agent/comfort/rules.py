"""What a factor is judged by, where that is more than its reading.

Each rule rewrites the factor's row of the matrix with the value that is just as good or bad on the factor's
own limits. So the networks and the fusion need to know of none of them.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import get_args

import numpy as np

from edge_agent.comfort import Array, adaptive
from edge_agent.comfort.hours import WEEK_MINUTES
from edge_agent.comfort.moisture import surface_humidity
from edge_agent.comfort.networks.models import INPUTS
from edge_agent.comfort.profiles import Bands, Edges, Profile
from edge_agent.comfort.rows import ROW
from edge_agent.core.context import Basis

BASES: tuple[Basis, ...] = get_args(Basis)
"""By the code in row `basis`, where NaN counts as 0."""
STANDARD_VOTES = (0.2, 0.5, 1.0)
HEALTHY = Bands(low=(19, 18, 16), high=(28, 30, 32))
"""Air temperatures that are healthy for people who sit, whatever they vote or put on."""
DARK = 10
"""Under this many lux the lights are off."""
LIGHT_REASONS = ("no data", "dark", "unoccupied", "unoccupied")
"""Why light is not graded, by `Block.light_off`."""

_LIGHT = slice(ROW[INPUTS["light"][0]], ROW[INPUTS["light"][-1]] + 1)


@dataclass(slots=True)
class Block:
    """Readings of one period, on their way through the rules. The last axis of each array counts them."""

    profile: Profile
    values: Array
    """As given, with NaN for what is impossible."""
    matrix: Array
    minutes: Array
    """Of the week: one for each reading, or one for all."""
    in_use: Array
    """Like `minutes`, it may be one for all."""
    impossible: Array | None = None
    """The `BITS` of those values, which count as missing."""
    conditions: Array | None = None
    light_off: Array | None = None
    """1 if dark, plus 2 if unoccupied."""
    danger: Array | None = None
    """Indices into `danger.DANGERS`, unless there is none at all."""

    def __getitem__(self, name: str) -> Array:
        row: Array = self.matrix[ROW[name]]
        return row


Rule = Callable[[Block], None]


def rules(names: Collection[str], profile: Profile, offset: float) -> Iterator[tuple[str, Rule]]:
    """The rules that these columns call for, in order, each with the factor that it may rewrite."""
    limits, outdoors = profile.limits, "outdoor_mean_c" in names
    if "temperature_c" in names and limits["pmv"].high:
        if outdoors and profile.follows_weather:
            yield "pmv", _forbid_coats
            if profile.cooling != "mechanical":
                yield "pmv", lambda block: _adapt(block, offset)
        if "vote_basis" in names and not profile.is_night:
            yield "pmv", _follow_votes
        if any(limits["temperature_c"]):
            yield "pmv", _limit_temperature
        if not profile.hours.any():
            yield "pmv", _await_nobody
    if "temperature_c" in names and "air_speed_ms" in names:
        yield "air_speed_ms", _feel_draught
    damp = limits["cold_corner"].high and limits["humidity_pct"].high
    if damp and "temperature_c" in names and "humidity_pct" in names and (outdoors or "outdoor_c" in names):
        yield "humidity_pct", _mind_cold_corner
    if "radon_bqm3" in names and "radon_mean_bqm3" in names:
        yield "radon_bqm3", _average_radon
    if "sound_dba" in names and "sound_floor_dba" in names:
        yield "sound_dba", _forgive_floor
    if "sound_dba" in names and limits["background"].high and profile.bands["sound_dba"].high:
        yield "sound_dba", _tell_background
    if "illuminance_lx" in names and profile.is_night and profile.slept_in:
        yield "illuminance_lx", _allow_lamp_and_dawn
    if any(name in names for name in INPUTS["light"]):
        yield "", _drop_idle_light


def restate(values: Array, edges: Edges | None, onto: Edges | None) -> Array:
    """What lies among the edges `onto` as `values` do among `edges`. Without both, NaN."""
    if not (edges and onto):
        return np.full_like(values, np.nan)
    inner, outer = ((onto[end] - onto[1]) / (edges[end] - edges[1]) for end in (0, 2))
    beyond = values - edges[1]
    stretched = beyond * np.where(beyond * (edges[2] - edges[1]) > 0, outer, inner) + onto[1]
    # Rounded, so that a limit that is met exactly is still met.
    return np.asarray(np.rint(stretched * 1e4) / 1e4, np.float32)


def _as_vote(values: Array, bands: Bands, onto: Edges | None) -> Array:
    """Negative towards the low edges, positive towards the high ones, and 0 well between them."""
    vote: Array = np.fmax(restate(values, bands.high, onto), 0) - np.fmax(restate(values, bands.low, onto), 0)
    return vote


def _worsen(vote: Array, other: Array) -> None:
    np.copyto(vote, other, where=np.abs(other) > np.abs(vote))


def _forbid_coats(block: Block) -> None:
    """People who sit in a cold room do wrap up, but that makes it no healthier."""
    assert block.conditions is not None
    cold = _as_vote(block["temperature_c"], Bands(low=HEALTHY.low), block.profile.limits["pmv"].high)
    wrapped = np.isnan(block["clo"]) & ~np.isnan(block["outdoor_mean_c"])
    _worsen(block["pmv"], cold * (wrapped & (block.conditions[4] <= adaptive.MOST_MET)))


def _adapt(block: Block, offset: float) -> None:
    assert block.conditions is not None
    over = adaptive.departure(block.conditions, block["outdoor_mean_c"]).round(3)
    # Inside category I the vote is in proportion, so that the score still tells warm from neutral.
    inside = np.interp(over, (adaptive.BELOW[0], 0, adaptive.ABOVE[0]), (-1, 0, 1)) * STANDARD_VOTES[0]
    vote = _as_vote(over, Bands(adaptive.BELOW, adaptive.ABOVE), STANDARD_VOTES)
    _worsen(vote, inside)
    vote, adapted = vote + offset, over == over
    if block.profile.cooling == "mixed":  # It may be cooled, and then it is too cool only if PMV says so too.
        vote = np.maximum(vote, np.minimum(block["pmv"], 0))
        adapted &= vote != block["pmv"]
    np.copyto(block["pmv"], vote, where=adapted)
    np.copyto(block["basis"], BASES.index("adaptive"), where=adapted)


def _follow_votes(block: Block) -> None:
    standard, vote, enough = block["pmv"], block["sensation"].copy(), block["vote_basis"] == 1
    harm = _as_vote(block["temperature_c"], HEALTHY, block.profile.limits["pmv"].high)
    _worsen(vote, harm.clip(np.minimum(standard, 0), np.maximum(standard, 0)))
    np.copyto(standard, vote, where=enough)
    np.copyto(block["basis"], BASES.index("votes"), where=enough)


def _limit_temperature(block: Block) -> None:
    limits = block.profile.limits
    _worsen(block["pmv"], _as_vote(block["temperature_c"], limits["temperature_c"], limits["pmv"].high))


def _await_nobody(block: Block) -> None:
    """A room with no hours, such as a garage, need not be kept comfortable while it is empty."""
    np.copyto(block["pmv"], 0, where=~block.in_use & ~np.isnan(block["pmv"]))


def _feel_draught(block: Block) -> None:
    """The speed that is as draughty at 22 °C, after ISO 7730. From 23 to 25.5 °C, it becomes welcome."""
    speed, air = block["air_speed_ms"], block["temperature_c"]
    chill = (34 - air) / 12 * np.minimum(np.maximum((25.5 - air) / 2.5, 0), 1)
    np.copyto(speed, speed + np.maximum(speed - 0.05, 0) * (chill - 1), where=air == air)


def _mind_cold_corner(block: Block) -> None:
    """Walls follow the weather of days, and mould the humidity of days. Air that is dry cannot be blamed."""
    humidity, bands = block["humidity_pct"], block.profile.limits["humidity_pct"]
    outdoors = np.where(np.isnan(block["outdoor_mean_c"]), block["outdoor_c"], block["outdoor_mean_c"])
    outdoors[outdoors > np.minimum(block["temperature_c"] - 5, 15)] = np.nan  # No corner is cold.
    lasting = np.where(block["humidity_mean_pct"] < humidity, block["humidity_mean_pct"], humidity)
    surface = block["surface_humidity_pct"]
    surface[:] = surface_humidity(block["temperature_c"], lasting, outdoors).round(1)
    damp = restate(surface, block.profile.limits["cold_corner"].high, bands.high)
    np.copyto(humidity, damp, where=(damp > humidity) & (humidity >= (bands.low or (0,))[0]))


def _average_radon(block: Block) -> None:
    radon, mean = block["radon_bqm3"], block["radon_mean_bqm3"]
    np.copyto(radon, mean, where=(radon == radon) & (mean == mean))


def _forgive_floor(block: Block) -> None:
    """A level at the meter's floor means "at most"."""
    for level in (block["sound_dba"], block["background_dba"]):
        np.copyto(level, 0, where=level <= block["sound_floor_dba"])


def _tell_background(block: Block) -> None:
    """Where the background is known, it has strict limits and what people add to it has lenient ones."""
    level, background, limits = block["sound_dba"], block["background_dba"], block.profile.limits
    np.copyto(background, level, where=~block.in_use)
    if np.count_nonzero(known := background == background):
        np.minimum(background, level, out=background)
        usual = block.profile.bands["sound_dba"].high
        steady = restate(background, limits["background"].high, usual)
        np.copyto(level, np.fmax(steady, restate(level, limits["activity"].high, usual)), where=known)


def _allow_lamp_and_dawn(block: Block) -> None:
    """In the night's first hour people read, and in its last they get up."""
    night, bands = block.profile.hours, block.profile.limits["illuminance_lx"]
    if bands.high and not bands.low:
        asleep = night.take((block.minutes - 60) % WEEK_MINUTES) & night.take(
            (block.minutes + 60) % WEEK_MINUTES
        )
        np.minimum(block["illuminance_lx"], bands.high[0], out=block["illuminance_lx"], where=~asleep)


def _drop_idle_light(block: Block) -> None:
    """Blank the light that is of no use to anyone. With no lower limit, a dark room is as it should be."""
    dark, unoccupied = block["illuminance_lx"] < DARK, ~block.in_use
    if block.profile.limits["illuminance_lx"].low:
        dark &= ~(block["occupied"] > 0)
    np.copyto(block.matrix[_LIGHT], np.nan, where=unoccupied | dark)
    block.light_off = dark + unoccupied * np.int8(2)

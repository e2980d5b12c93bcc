"""Whether opening a window helps: what it would fix, against what it would let in."""

from collections.abc import Collection, Mapping

import numpy as np

from edge_agent.comfort import Array
from edge_agent.comfort.danger import ACUTE, FIRE
from edge_agent.comfort.moisture import vapour
from edge_agent.comfort.rules import Block
from edge_agent.core.context import WINDOWS

GASES = ("co2_ppm", "hcho_ugm3", "tvoc_ugm3", "nox_ugm3")
"""What fresh air soon carries off. Radon is judged over days, which is no time to hold a window open."""
HAZE, SMOKE = 35, 55
"""Outdoor PM2.5 in µg/m³: worth letting in only to a room that is very stuffy, and not even then."""
DRIER = 150
"""Outdoor air dries a room if it holds this many Pa less water."""
HOT = 28
"""Outdoor air this warm, in °C, is kept out of a cooler room before the room is too warm."""

_OPEN, _CLOSE = WINDOWS.index("open"), WINDOWS.index("close")
_STAY = 0.75  # Of a band: how far a fault must recede before the answer that it led to is taken back.


def decide(block: Block, positions: Mapping[str, Array], estimated: Collection[str]) -> Array:
    """Codes of `WINDOWS`, from each factor's position. Whatever led to the last answer is slow to end."""
    opened, closed = block["window_before"] == _OPEN, block["window_before"] == _CLOSE
    nothing = np.full(len(opened), np.nan, np.float32)

    def past(edge: int, staying: Array, *factors: str) -> Array:
        worst = np.fmax.reduce([positions.get(factor, nothing) for factor in factors])
        beyond: Array = worst > edge - _STAY * staying
        return beyond

    air, outside, particles = block["temperature_c"], block["outdoor_c"], block["outdoor_pm25_ugm3"]
    humidity = nothing if block.conditions is None else block.conditions[3]
    # Unless it is measured, outdoor air is taken as saturated for "drier", and not as muggy.
    outdoor_humidity = block["outdoor_humidity_pct"]
    wetter = vapour(outside, np.fmin(outdoor_humidity, 100)) - vapour(air, humidity)
    warm, moist = block["pmv"] > 0, block["humidity_pct"] > 50
    cleaner = particles < block["pm25_ugm3"] * (0.5 + 0.2 * opened)

    urgent = past(2, opened, "co_ppm")
    if "co2_ppm" not in estimated:
        urgent |= block["co2_ppm"] >= ACUTE["co2_ppm"][1] - 1000 * opened
    smoke = particles > SMOKE - 10 * closed + 5 * opened
    haze = particles > HAZE - 10 * closed
    hotter = (outside > air + 1 - closed) & ((warm & past(2, closed, "pmv")) | (outside > HOT - closed))
    muggy = moist & past(2, closed, "humidity_pct") & (wetter > -50 * closed) & ~np.isnan(outdoor_humidity)
    colder = ~warm & (outside < air - 2 + closed)
    cools = warm & past(2, opened, "pmv") & (outside < air - 2 + 1.5 * opened)
    dries = moist & past(2, opened, "humidity_pct") & (wetter < 100 * opened - DRIER)
    clears = past(2, opened, "pm25_ugm3") & cleaner

    answers = (  # The first that applies.
        (urgent, _OPEN),
        (smoke, _CLOSE),
        (past(3, opened, *GASES), _OPEN),
        (haze & ~clears, _CLOSE),
        (hotter | muggy | past(2, closed, "o3_ugm3") | (colder & past(3, closed, "pmv")), _CLOSE),
        (past(2, opened, *GASES) | cools | dries | clears, _OPEN),
        (colder & past(2, closed, "pmv"), _CLOSE),
    )
    known = ~(np.isnan(outside) & np.isnan(particles) | (air >= FIRE))  # Fresh air feeds a fire.
    codes: Array = np.select(*zip(*answers, strict=True)).astype(np.int8) * known
    return codes

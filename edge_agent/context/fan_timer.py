"""The mark that a badly set fan timer leaves on a room's usual day of CO2: one peak."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from edge_agent.comfort import Array
from edge_agent.core.durations import DAY, HOUR, MINUTE

SLOT = 15 * MINUTE
_LOWER = 0.75
"""The share of its peak that CO2 stays under while the fan runs."""
_PEOPLE = 100
"""ppm. Less is no sign of them."""


class Peak(NamedTuple):
    """It proves nothing: a fuller room makes a peak too, but at the same rate of air change."""

    cause: Literal["late_start", "early_stop"]
    between: tuple[float, float]
    """The times of day from which, and to which, CO2 climbs to its peak."""
    starved: Array
    """The readings of the part of the day in which the fan would be off."""


def usual_peak(clocks: Array, excess: Array, stretches: Sequence[slice], step: float) -> Peak | None:
    rows = np.concatenate([np.arange(each.start, each.stop) for each in stretches])
    # The day starts twelve hours from the middle of the room's use: at noon, for a bedroom.
    middle = np.angle(np.exp(2j * np.pi / DAY * clocks[rows]).sum()) / (2 * np.pi) * DAY
    dawn, width = round(middle / HOUR - 12) * HOUR, max(SLOT, step)
    within = (clocks - dawn) % DAY
    slots = (within[rows] // width).astype(int)
    counts = np.bincount(slots)
    usual = np.flatnonzero(counts * step / width >= len(stretches) / 2)
    if len(usual) < 8:
        return None
    # Each slot's upper tercile: a few quiet days do not hide the peak, and one busy day makes none.
    ranks = counts.cumsum() - 1 - counts // 3
    times, levels = usual * width, excess[rows][np.lexsort((excess[rows], slots))][ranks[usual]]
    peak, top = times[levels.argmax()] + width / 2, levels.max()
    arrival = times[(levels > min(0.15 * top, 150)).argmax()]

    later = levels[times > peak + 1.25 * HOUR]
    if len(later) * width > 1.5 * HOUR and _PEOPLE < later.max() < _LOWER * top:
        return Peak("late_start", (arrival + dawn, peak + dawn), within <= peak)
    # CO2 had settled, with people in, and then set off again.
    highest, hour = np.maximum.accumulate(levels), round(HOUR / width)
    before, level, after = highest[: -2 * hour], highest[hour:-hour], highest[2 * hour :]
    come = before - np.minimum.accumulate(levels)[: -2 * hour] > _PEOPLE
    bends = ((after - level) - 2 * (level - before)) * (come & (level < _LOWER * top))
    if bends.max(initial=0) > 0.08 * top:
        knee = times[hour + (bends > 0.75 * bends.max()).argmax()]
        return Peak("early_stop", (knee + dawn, peak + dawn), within >= knee)
    return None

"""Several sensors of one quantity in a room: none hides another's fault, not even by outliving it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from edge_agent.core.durations import DAY
from edge_agent.core.ids import OUTDOORS
from edge_agent.core.quantities import Quantity
from edge_agent.sensors.accumulator import Accumulator
from edge_agent.sensors.buffer import SampleBuffer
from edge_agent.sensors.faults import Reason

Offer = tuple[Accumulator, float | Reason, SampleBuffer]

_IDEAL = {"temperature_c": 22, "humidity_pct": 45}
_APART = {"temperature_c": 2, "humidity_pct": 10, "sound_dba": 5, "air_speed_ms": 0.1}
_APART_BY_RATIO = 1.25
"""Working sensors in one spot differ by less than these."""


def outbids(accumulator: Accumulator, value: float, chosen: Accumulator, best: float, room: str) -> bool:
    """Of one rank the worst counts. Whichever sensor sees people or CO is right."""
    quantity = accumulator.quantity
    if quantity.name in ("occupied", "co_ppm"):
        return value > best
    equals = accumulator.order == chosen.order and room != OUTDOORS
    return equals and _badness(quantity, value) > _badness(quantity, best)


def irreplaceable(offers: Sequence[Offer], values: Mapping[str, float], now: float) -> dict[str, str]:
    """Each quantity that is missing despite a value, since the one sensor that saw it worse has failed."""
    live: defaultdict[str, list[float]] = defaultdict(list)
    for accumulator, value, _ in offers:
        if not isinstance(value, str):
            live[accumulator.name].append(value)
    missing: dict[str, str] = {}
    for accumulator, value, buffer in offers:
        name, quantity, alone = accumulator.name, accumulator.quantity, accumulator.alone
        if isinstance(value, str):
            if alone and name in values:
                if now - alone[1] <= DAY and _badness(quantity, alone[0]) > _badness(quantity, values[name]):
                    missing[name] = value
                else:
                    accumulator.alone = None
        elif len(live[name]) > 1:
            unmatched = sum(not _far_worse(quantity, value, each) for each in live[name]) == 1
            counts = value == values[name] and buffer.room != OUTDOORS
            accumulator.alone = (value, now) if unmatched and counts else None
        buffer.news += (alone is None) != (accumulator.alone is None)
    return missing


def _badness(quantity: Quantity, value: float) -> float:
    if quantity.name in _IDEAL:
        return abs(value - _IDEAL[quantity.name])
    return value if quantity.domain == "air" or quantity.name in (*_APART, "voc_index") else 0


def _far_worse(quantity: Quantity, value: float, other: float) -> bool:
    bad, better = _badness(quantity, value), _badness(quantity, other)
    if quantity.name in _APART:
        return bad > better + _APART[quantity.name]
    return bad > _APART_BY_RATIO * max(better, (quantity.must_move or (0,))[0])

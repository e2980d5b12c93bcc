"""The columns that tell the `Grader` what one row cannot: the past, and what the room should have measured.

Each is a number beside the quantities, NaN or absent where it is not known.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from edge_agent.core.quantities import QUANTITIES

Cooling = Literal["none", "mixed", "mechanical"]
Window = Literal["open", "close"]
Basis = Literal["pmv", "adaptive", "votes"]

WINDOWS: tuple[Window | None, ...] = (None, "open", "close")
"""By code."""

NEEDED_BY = {name: each.domain for name, each in QUANTITIES.items() if each.domain} | {"voc_index": "air"}
"""The domain that is incomplete without each quantity."""

RADIANT = ("globe_c", "radiant_c")
"""These cannot be graded without the air's temperature, so a room that has one is missing that."""

UNHEARD = 1
"""The bit for a sensor that has never spoken, so that nobody knows what it measures."""
BITS = {name: 2 << place for place, name in enumerate(QUANTITIES)}
"""These may move between releases, so they are never stored: a record has the names."""

CONTEXT: dict[str, tuple[float, float]] = {
    # 1 if people are in, 0 if not. It overrules `occupied` and the hours.
    "in_use": (0, 1),
    # The `BITS` of configured quantities that gave no reading. A value whose bit is set is a held one.
    "missing_bits": (0, 2 * max(BITS.values()) - 1),
    # Those of them whose value has stood too long to be believed.
    "unchanged_bits": (0, 2 * max(BITS.values()) - 1),
    # Radon's mean of days, which is graded in place of the reading.
    "radon_mean_bqm3": (0, QUANTITIES["radon_bqm3"].high),
    # The sound level while the room's people make none.
    "background_dba": (0.1, 200),
    # Humidity's mean of about a day: mould takes longer than a shower.
    "humidity_mean_pct": (0, 100),
    # The code of the last record's `window`.
    "window_before": (0, len(WINDOWS) - 1),
    # What the room's votes have taught, and 1 once they are enough to grade by.
    "vote_offset": (-6, 6),
    "vote_slope": (-6, 6),
    "vote_basis": (0, 1),
}
"""Each column's least and greatest value. Outside them it is not known."""


def missing_bits(names: Iterable[str], unheard: bool = False) -> int:
    return sum({BITS[name] for name in names}) + UNHEARD * unheard


@lru_cache(1024)
def missing_names(bits: int) -> tuple[str, ...]:
    return tuple(name for name, bit in BITS.items() if bits & bit)

"""The grade of a stretch of time."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

from edge_agent.comfort import Array
from edge_agent.context.hold import CONSTANT
from edge_agent.core.quantities import QUANTITIES
from edge_agent.periods.checks import DERIVED
from edge_agent.periods.period import Period

WORST_SHARE = 0.05
"""A period has the worst grade that it reached for this share of it, as in EN 16798-1's CO2 category."""
LEAST_COVERAGE = 0.5
"""With readings for less of a period than this, they can show a fault but cannot clear the room."""


def period_level(seconds: Sequence[float]) -> int:
    """1 to 4, from the occupied time at each level, excellent first. 0 if none was graded."""
    if not (total := sum(seconds)):
        return 0
    return sum(worse >= WORST_SHARE * total * (1 - 1e-9) for worse in accumulate(reversed(seconds)))


def verdict(period: Period, exceeded: Iterable[str], domain: str = "") -> int:
    """The level of the room or a domain, or 0 for none.

    `exceeded` names the quantities that were past a health limit. It is read only if that decides.
    """

    def concerns(name: str) -> bool:
        return domain in ("", QUANTITIES[DERIVED.get(name, name)].domain)

    level = period_level(period.time_at_levels(domain).tolist())
    if level > 2 or any(map(concerns, hazards(period))):
        return max(level, 3)
    lacking = [*filter(concerns, incomplete(period))]
    if not all(enough(period, period.known(name)) for name in lacking):
        return 0
    return 2 if level == 1 and (lacking or any(map(concerns, exceeded))) else level


def hazards(period: Period) -> list[str]:
    """The quantities that count at any hour."""
    return [*period.acute, *["humidity_pct"] * bool(period.damp.any())]


def incomplete(period: Period) -> list[str]:
    """Of the quantities that a working sensor always gives."""
    short = (name for name, share in period.coverage.items() if period.due and share < 1 - WORST_SHARE)
    return [name for name in short if name in CONSTANT]


def enough(period: Period, known: Array) -> bool:
    """Whether these rows cover enough of the time that counts to clear the room."""
    return 0 < period.time_of(known) >= LEAST_COVERAGE * period.due

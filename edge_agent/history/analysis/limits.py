"""A room against limits and ratings, each over its own window and hours."""

from collections.abc import Iterator

import numpy as np

from edge_agent.comfort import Array
from edge_agent.core.averages import decibels, energy
from edge_agent.core.durations import DAY, HOUR
from edge_agent.history.analysis.figures import LimitResult, Noise, RatingResult
from edge_agent.history.analysis.timeline import Timeline
from edge_agent.periods.checks import Limit, Rating
from edge_agent.periods.seconds import by_value, exact, mean, moment, quantile
from edge_agent.periods.verdict import enough
from edge_agent.periods.windows import measure, series

CATEGORIES = ("I", "II", "III", "IV")


def limit_result(timeline: Timeline, limit: Limit) -> LimitResult:
    result = LimitResult(*(getattr(limit, name) for name in LimitResult.__struct_fields__[:8]))
    if not (found := measure(timeline, limit)):
        if limit.window == "year":
            result.worst = mean(*series(timeline, limit))
        return result
    starts, ends, figures, over, past, known = found
    # Readings hours apart can show that the limit for one hour was exceeded, but not that it was met.
    sparse = 0 < 1.5 * limit.seconds < timeline.seconds.mean(dtype=float)
    if not over.any() and (sparse or not enough(timeline, timeline.known(limit.read))):
        return result

    top = int(np.nanargmin(figures) if limit.max is None else np.nanargmax(figures))
    count = timeline.day.max() + 1
    spans = (timeline.clocks_of(np.array([starts, ends - 1])) // DAY - timeline.first_day).astype(int)

    def touched(windows: Array | slice) -> Array:
        first, last = (
            np.bincount(each.clip(0, count), minlength=count + 1) for each in spans[:, windows] + [[0], [1]]
        )
        flags: Array = (first - last).cumsum()[:count] > 0
        return flags

    # A window that runs past midnight counts against a day only if that day's own readings were over.
    its_own, measured = timeline.days_with(past), timeline.days_with(known)
    result.met, result.worst = not over.any(), exact(figures[top])
    result.worst_from = moment(timeline.clocks_of(starts[top : top + 1])[0])
    result.days = int((touched(slice(None)) & measured).sum())
    result.days_over = max(int((touched(over) & its_own).sum()), int(over.any()))
    result.days = max(result.days, result.days_over)
    return result


def rating_result(timeline: Timeline, rating: Rating) -> RatingResult | None:
    """None if the record holds none of its hours or season."""
    values, seconds = series(timeline, rating)
    if not seconds.any():
        return None
    result = RatingResult(
        rating.source, rating.quantity, rating.season, rating.statistic, rating.min or [], rating.max or []
    )
    result.mean, seconds = mean(values, seconds), seconds * ~np.isnan(values)
    if result.mean is None or not enough(timeline, timeline.known(rating.read)):
        return result
    bounds = np.array([rating.min or [-np.inf] * 3, rating.max or [np.inf] * 3], np.float32).T
    if rating.statistic == "mean":
        kept = [low <= np.float32(result.mean) <= high for low, high in bounds]
    else:
        within = (seconds.sum(where=(low <= values) & (values <= high), dtype=float) for low, high in bounds)
        result.shares = [exact(each / seconds.sum(dtype=float)) for each in within]
        result.needed = [*rating.shares]
        kept = [share >= needed for share, needed in zip(result.shares, rating.shares, strict=True)]
    result.category = CATEGORIES[[*kept, True].index(True)]
    return result


def noise(timeline: Timeline) -> Iterator[Noise]:
    """LAeq is the mean of the sound's energy. The background is exceeded for 90 % of the time."""
    by_day = timeline.by_clock(lambda clocks: (clocks - 6 * HOUR) % DAY < 16 * HOUR)
    for period, rows in (("occupied", True), ("day", by_day), ("night", ~by_day)):
        seconds = timeline.occupied if rows is True else timeline.seconds * rows
        sound, seconds = by_value(timeline.values("sound_dba"), seconds)
        if (background := quantile(sound, seconds, 0.1)) is not None:
            equivalent = decibels(mean(energy(sound.astype(float)), seconds) or 1)
            yield Noise(period, round(equivalent, 2), background)  # type: ignore[arg-type]

"""Tells lux from the count of an ADC or a percentage, in a column of light that has no unit."""

import re
from typing import cast

import polars as pl

_FULL_SCALES = (100, 255, 1023, 4095)
_UNCALIBRATED = r"(?i)ldr|photo_? ?(?:resistor|cell)|analog|(?<![a-z])raw"
_IN_LUX = r"(?i)illumin|ilumin|照度|beleuchtungsst|[eé]clairement|bh ?17|tsl ?25|veml"
_LEVELS = 10
"""Fewer different values say nothing of a sensor's range."""


def sign_of_counts(header: str, values: pl.Series) -> str | None:
    """What speaks against lux, which has no ceiling and falls at times to a small share of its peak."""
    if re.search(_UNCALIBRATED, header):
        return "such a sensor gives a voltage"
    if re.search(_IN_LUX, header) or values.is_empty():
        return None
    low, high = cast(tuple[float, float], (values.filter(values >= 0).min() or 0, values.max()))
    whole, enough = (values % 1 == 0).all(), values.n_unique() >= _LEVELS
    for top in _FULL_SCALES:
        if (high == top > 255) or (enough and 0.95 * top <= high <= top and (whole or top == 100)):
            return f"it goes no higher than {top}"
    if whole and enough and high <= _FULL_SCALES[-1] and low > high / 10:
        return f"it holds only whole numbers from {low:g} to {high:g}, and is never dark"
    return None

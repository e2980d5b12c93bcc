"""Everything that Roomgrade measures, in one table.

A graded quantity is its row here, its limits in the office profile, and its header words in the vocabulary.
"""

import math
import sys
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

from edge_agent.core.durations import DAY
from edge_agent.errors import InputError, unknown

DOMAINS = ("thermal", "light", "sound", "air")
Grade = Literal["excellent", "good", "fair", "poor"]
GRADES: tuple[Grade, ...] = get_args(Grade)
"""Levels 1 to 4."""

TVOC_FACTOR = 2.29
"""µg/m³ for each ppb of isobutylene. TVOC has no one factor, so a converted value is an estimate."""

LOWEST_CO2 = 300
"""In ppm. A sensor can show less, but outdoor air has over 400, so it is wrong."""

LONGEST_REST = 14 * DAY
"""No working sensor gives one value for longer. A CO2 sensor has calibrated itself by then."""

_WEEKEND = 3 * DAY
_UNBOUNDED = sys.float_info.max


class Problem(NamedTuple):
    """What a value that is too low or too high is called, and its fix when nothing else is known.

    In a fix, {} is the limit and {air} a way to get fresh air.
    """

    title: str
    title_zh: str
    fix: str
    fix_zh: str


@dataclass(frozen=True, slots=True)
class Quantity:
    """A measured quantity. A value outside `low` to `high` is impossible, and counts as not measured."""

    name: str
    domain: str | None
    unit: str
    low: float
    high: float
    decimals: int
    label: str
    label_zh: str
    device_class: str | None = None
    """Home Assistant's sensor class."""
    units: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Scale and offset to `unit`, for each other unit that is understood, spelt as `plain_unit` does."""
    problems: Mapping[str, Problem] = field(default_factory=dict)
    """For `low`, `high` or both: the sides on which it can have limits. With none, it is not graded."""
    average: Literal["mean", "energy", "peak"] = "mean"
    must_move: tuple[float, float] | None = None
    """The values between which one that stands for a day is a fault. Lower, a sensor may rest on its floor.
    Higher, it may be at its full scale, and the hazard must show."""
    rests: float | None = None
    """Seconds for which a value that never changes can show that all is well. None for any time."""
    idles: bool = False
    """Whether 0 can do so for any time: most rooms have none of it, or are dark for weeks."""
    proportional: bool = False
    """Whether it is calibrated by a gain: an offset would light a dark room, or foul clean air."""
    noise: float = 0
    """How far under `low` a working sensor may read, as its zero drifts. That counts as `low`."""
    overshoot: float = 0
    """The same over `high`."""

    @property
    def readable(self) -> tuple[float, float]:
        return self.low - self.noise, self.high + self.overshoot

    def possible(self, value: float) -> bool:
        return self.low <= value <= self.high

    def wavers(self, values: Any) -> Any:
        """For one that `rests`: whether a working sensor leaves a value, or each of many, sooner or later."""
        below_full_scale = values < (self.must_move[1] if self.must_move else math.inf)
        return below_full_scale & (values != 0) if self.idles else below_full_scale


def _scales(scales: Mapping[str, float]) -> dict[str, tuple[float, float]]:
    return {unit: (scale, 0.0) for units, scale in scales.items() for unit in units.split()}


def _gas(ugm3_per_ppb: float) -> dict[str, tuple[float, float]]:
    """Volume fractions convert at 25 °C and 1 atm."""
    return _MASS | _scales({"ppb": ugm3_per_ppb, "ppm": 1000 * ugm3_per_ppb})


_DEGREES = {
    **dict.fromkeys(("degc", "celsius"), (1.0, 0.0)),
    **dict.fromkeys(("f", "degf", "fahrenheit"), (5 / 9, -160 / 9)),
    **dict.fromkeys(("k", "kelvin"), (1.0, -273.15)),
}
_MASS = _scales({"ugm3": 1, "mgm3": 1000})
_PERCENT = _scales({"pct percent %rh rh% rh": 1})
_SPEED = _scales({"cms": 0.01, "fpm ftmin": 0.00508, "fts": 0.3048, "kmh": 1 / 3.6, "mph": 0.44704})
_LUX = _scales({"lux": 1, "klx klux": 1000, "fc footcandle footcandles lumft2 lmft2": 10.7639})
_DECIBELS = _scales({"db": 1})
_CO2 = _scales({"ppb": 0.001, "%": 10_000, "mgm3": 24.45 / 44.01})
_CO = _scales({"ppb": 0.001, "mgm3": 24.45 / 28.01, "ugm3": 0.02445 / 28.01})
_VOC_CLASS = "volatile_organic_compounds"

_ANY = (-math.inf, math.inf)

# fmt: off
QUANTITIES = {quantity.name: quantity for quantity in (
    Quantity("temperature_c", "thermal", "°C", -100, 500, 2, "Temperature", "温度", "temperature", _DEGREES,
             must_move=_ANY, rests=LONGEST_REST),
    Quantity("humidity_pct", "thermal", "%", 0, 100, 1, "Humidity", "湿度", "humidity", _PERCENT, {
        "low": Problem(
            "Dry air", "空气干燥",
            "humidify until it is over {}",
            "请加湿至 {} 以上"),
        "high": Problem(
            "Damp air", "空气潮湿",
            "ventilate or dehumidify until it is under {}",
            "请通风或除湿至 {} 以下"),
    }, must_move=(0, 99), rests=LONGEST_REST, overshoot=10),
    Quantity("air_speed_ms", "thermal", "m/s", 0, 100, 2, "Air speed", "风速", "speed", _SPEED, {
        "high": Problem(
            "Draught", "吹风感",
            "turn the vent or fan away from people, or find the gap that blows on them",
            "请将风口或风扇转离人员，或查找漏风处"),
    }, must_move=(0.2, 1), rests=LONGEST_REST, idles=True, proportional=True, noise=0.05),
    Quantity("radiant_c", "thermal", "°C", -100, 500, 2, "Radiant temperature", "辐射温度",
             "temperature", _DEGREES, must_move=_ANY, rests=LONGEST_REST),
    Quantity("globe_c", "thermal", "°C", -100, 500, 2, "Globe temperature", "黑球温度",
             "temperature", _DEGREES, must_move=_ANY, rests=LONGEST_REST),
    Quantity("met", "thermal", "met", 0.4, 20, 2, "Activity", "活动强度"),
    Quantity("clo", "thermal", "clo", 0, 10, 2, "Clothing", "服装热阻"),
    Quantity("illuminance_lx", "light", "lx", 0, _UNBOUNDED, 1, "Illuminance", "照度", "illuminance", _LUX, {
        "low": Problem(
            "Dim light", "光线昏暗",
            "add light until it is over {}",
            "请增加照明至 {} 以上"),
        "high": Problem(
            "Glaring light", "光线刺眼",
            "shade or dim until it is under {}",
            "请遮光或调暗至 {} 以下"),
    }, rests=LONGEST_REST, idles=True, proportional=True, noise=0.9),
    Quantity("cri", "light", "Ra", -100, 100, 1, "Colour rendering", "显色指数", problems={
        "low": Problem(
            "Poor colour rendering", "显色性差",
            "fit lamps rated {} or more",
            "请换用显色指数不低于 {} 的灯具"),
    }),
    Quantity("cct_k", "light", "K", 500, 100_000, 0, "Colour temperature", "色温", problems={
        "low": Problem(
            "Yellowish light", "光色偏黄",
            "use cooler lamps, over {}",
            "请换用 {} 以上的偏冷光源"),
        "high": Problem(
            "Bluish light", "光色偏蓝",
            "use warmer lamps, under {}",
            "请换用 {} 以下的偏暖光源"),
    }),
    Quantity("sound_dba", "sound", "dBA", 10, 200, 1, "Sound", "噪声", "sound_pressure", _DECIBELS, {
        "high": Problem(
            "Noise", "噪声",
            "quieten or shut out the source until it is under {}",
            "请降噪或隔声至 {} 以下"),
    }, average="energy", must_move=(45, 90), rests=LONGEST_REST),
    Quantity("co2_ppm", "air", "ppm", 100, _UNBOUNDED, 0, "CO2", "二氧化碳", "carbon_dioxide", _CO2, {
        "high": Problem(
            "Stuffy air", "空气闷浊",
            "{air} until it is under {}",
            "请{air}，降至 {} 以下"),
    }, must_move=(410, 1999), rests=LONGEST_REST),
    Quantity("hcho_ugm3", "air", "µg/m³", 0, _UNBOUNDED, 1, "Formaldehyde", "甲醛", _VOC_CLASS, _gas(1.228), {
        "high": Problem(
            "Formaldehyde", "甲醛",
            "{air} until it is under {}, and look for new furniture or boards",
            "请{air}，降至 {} 以下，并排查新家具和板材"),
    }, must_move=(40, 999), rests=_WEEKEND, idles=True, proportional=True, noise=25),
    Quantity("tvoc_ugm3", "air", "µg/m³", 0, _UNBOUNDED, 0, "TVOC", "总挥发性有机物",
             _VOC_CLASS, _gas(TVOC_FACTOR), {
        "high": Problem(
            "Chemical vapours", "化学挥发物",
            "{air} until it is under {}, and put away solvents and sprays",
            "请{air}，降至 {} 以下，并收好溶剂和喷雾"),
    }, must_move=(40, 999), rests=_WEEKEND, proportional=True, noise=25),
    Quantity("nox_ugm3", "air", "µg/m³", 0, _UNBOUNDED, 1, "NOx", "氮氧化物",
             "nitrogen_dioxide", _gas(1.882), {
        "high": Problem(
            "Combustion fumes", "燃烧废气",
            "vent gas flames outdoors and keep traffic fumes out until it is under {}",
            "请排出燃气废气并隔绝汽车尾气，降至 {} 以下"),
    }, must_move=(40, 999), rests=_WEEKEND, idles=True, proportional=True, noise=25),
    Quantity("pm25_ugm3", "air", "µg/m³", 0, _UNBOUNDED, 1, "PM2.5", "细颗粒物", "pm25", _MASS, {
        "high": Problem(
            "Fine particles", "细颗粒物",
            "stop the smoke or dust, or filter the air, until it is under {}",
            "请消除烟尘或净化空气至 {} 以下"),
    }, must_move=(10, 499), rests=_WEEKEND, proportional=True, noise=0.9),
    Quantity("pm10_ugm3", "air", "µg/m³", 0, _UNBOUNDED, 1, "PM10", "可吸入颗粒物", "pm10", _MASS, {
        "high": Problem(
            "Dust", "粉尘",
            "stop the dust at its source, or filter the air, until it is under {}",
            "请消除扬尘或净化空气至 {} 以下"),
    }, must_move=(20, 499), rests=_WEEKEND, proportional=True, noise=0.9),
    Quantity("co_ppm", "air", "ppm", 0, _UNBOUNDED, 1, "Carbon monoxide", "一氧化碳",
             "carbon_monoxide", _CO, {
        "high": Problem(
            "Carbon monoxide", "一氧化碳",
            "turn off whatever burns fuel, let in fresh air, and have the appliances checked",
            "请关闭燃烧设备、开窗换气，并请人检修"),
    }, must_move=(5, 25), rests=_WEEKEND, idles=True, proportional=True, noise=0.9),
    Quantity("o3_ugm3", "air", "µg/m³", 0, _UNBOUNDED, 1, "Ozone", "臭氧", "ozone", _gas(1.963), {
        "high": Problem(
            "Ozone", "臭氧",
            "switch off ionisers and ozone generators, and keep summer smog out, until it is under {}",
            "请关闭负离子和臭氧发生器，并隔绝室外臭氧，降至 {} 以下"),
    }, must_move=(40, 999), rests=_WEEKEND, idles=True, proportional=True, noise=25),
    Quantity("radon_bqm3", "air", "Bq/m³", 0, _UNBOUNDED, 0, "Radon", "氡", None, _scales({"pcil": 37}), {
        "high": Problem(
            "Radon", "氡",
            "{air}, and get a long-term test and expert advice if it stays over {}",
            "请{air}；若持续高于 {}，请做长期检测并咨询专业人员"),
    }, rests=LONGEST_REST, proportional=True),
    # Published, not graded.
    Quantity("voc_index", None, "", 1, 500, 0, "VOC index", "VOC 指数", rests=_WEEKEND),
    Quantity("nox_index", None, "", 1, 500, 0, "NOx index", "NOx 指数"),
    # Above 0 means that someone is there, so a head count works too.
    Quantity("occupied", None, "", 0, 100_000, 0, "Occupied", "有人", "occupancy", average="peak"),
    # The lowest level that the meter can show. A level at the floor means "at most".
    Quantity("sound_floor_dba", None, "dBA", 0.1, 200, 1, "Sound meter floor", "声级计下限", None, _DECIBELS),
    # The air outside.
    Quantity("outdoor_c", None, "°C", -90, 60, 1, "Outdoor temperature", "室外温度", "temperature", _DEGREES),
    Quantity("outdoor_mean_c", None, "°C", -90, 60, 1, "Outdoor running mean", "室外滑动平均温度",
             "temperature", _DEGREES),
    Quantity("outdoor_humidity_pct", None, "%", 0, 100, 1, "Outdoor humidity", "室外湿度",
             "humidity", _PERCENT, overshoot=10),
    Quantity("outdoor_pm25_ugm3", None, "µg/m³", 0, _UNBOUNDED, 1, "Outdoor PM2.5", "室外细颗粒物",
             "pm25", _MASS, proportional=True, noise=0.9),
    Quantity("outdoor_co2_ppm", None, "ppm", 100, _UNBOUNDED, 0, "Outdoor CO2", "室外二氧化碳",
             "carbon_dioxide", _CO2),
)}

_PMV = Quantity("pmv", "thermal", "", *_ANY, 2, "Thermal comfort (PMV)", "冷热感", problems={
    "low": Problem(
        "Too cool", "偏冷",
        "raise the heating, or turn any cooling down",
        "请调高供暖或减少制冷"),
    "high": Problem(
        "Too warm", "偏热",
        "turn any heating down, shade the windows or cool the room",
        "请调低供暖、遮阳或降温"),
})
# fmt: on

FACTORS = {each.name: each for each in (_PMV, *QUANTITIES.values()) if each.problems}
"""What is graded against limits. PMV is worked out, and the others are measured."""

OUTDOORS = {
    "temperature_c": "outdoor_c",
    "humidity_pct": "outdoor_humidity_pct",
    "pm25_ugm3": "outdoor_pm25_ugm3",
    "co2_ppm": "outdoor_co2_ppm",
}
"""What a quantity is called when it is measured outside."""


class Conversion(NamedTuple):
    """From a user's unit to a quantity's own: `value * scale + offset`."""

    quantity: Quantity
    scale: float = 1.0
    offset: float = 0.0
    estimated: bool = False


def quantity(name: str) -> Quantity:
    """Look a quantity up by its full name."""
    if name not in QUANTITIES:
        raise InputError(unknown("quantity", name, QUANTITIES))
    return QUANTITIES[name]


def plain_unit(unit: str) -> str:
    """Spell a unit without case or punctuation: `µg/m³` and `ug/m^3` are both `ugm3`."""
    letters = unicodedata.normalize("NFKC", unit.replace("º", "")).casefold().replace("μ", "u")
    return "".join(letter for letter in letters if letter.isalnum() or letter == "%")


def conversion(spec: str, tvoc_factor: float = TVOC_FACTOR) -> Conversion:
    """Read `QUANTITY[:UNIT]`, such as `co2_ppm`, `temperature:F` or `tvoc:ppb`.

    A name without its unit suffix needs a unit, since a guess could turn a hazard into "excellent".
    """
    name, _, unit = (part.strip() for part in spec.partition(":"))
    stems = {full.rpartition("_")[0]: full for full, found in QUANTITIES.items() if found.unit}
    if name and name in stems and not unit:
        raise InputError(f"{name!r} needs a unit: write {stems[name]!r} or '{name}:UNIT'.")
    target = quantity(stems.get(name, name) if name else name)
    plain = plain_unit(unit)
    if plain in ("", plain_unit(target.unit)):
        return Conversion(target)
    if plain not in target.units:
        choices = ", ".join(dict.fromkeys([plain_unit(target.unit), *target.units])) or "no unit"
        raise InputError(f"{target.label} cannot be given in {unit!r}. Use: {choices}.")
    scale, offset = target.units[plain]
    if target.name == "tvoc_ugm3" and plain not in _MASS:
        return Conversion(target, scale * tvoc_factor / TVOC_FACTOR, estimated=True)
    return Conversion(target, scale, offset)

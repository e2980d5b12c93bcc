"""Chooses what to do about a fault, so that it worsens no other. The answers are keys of `PHRASES`."""

from math import isnan, nan

from edge_agent.comfort.moisture import vapour
from edge_agent.comfort.profiles import Profile
from edge_agent.comfort.rules import DARK
from edge_agent.comfort.window import DRIER, HAZE
from edge_agent.core.quantities import FACTORS
from edge_agent.core.record import Assessment

FAN_RANGE = (26, 34)
"""In °C. Cooler, a fan is a draught; hotter, it may heat people up."""
_BREEZE = 0.2  # In m/s. Any faster, and a fan is running already.
_HEATING_WEATHER, _MAY_BE_HEATED, _COOLING_WEATHER = 12, 15, 18  # Outdoors, in °C.
_HEALTHY, _HEATED = 18, 21  # Indoors. Under one, another layer is no fix; from the other, it is all it takes.
_BLUEST_LAMP = 6500  # In K.
_SURELY_SUMMER = 27  # Few heat a room further.


class Situation:
    """What a record says of its room."""

    def __init__(self, record: Assessment, profile: Profile) -> None:
        self.record, self.profile = record, profile
        self.window = record.get("window")
        self.values = values = record["readings"] | record.get("held", {})
        if "pmv" in (thermal := record["domains"]["thermal"]):
            values["pmv"] = thermal["pmv"]
        self.levels: dict[str, int] = {}
        self.judged = values
        for domain in record["domains"].values():
            if "factors" in domain:
                self.levels |= domain["factors"]
                if "judged" in domain:
                    self.judged = self.judged | domain["judged"]
        self.outside: dict[str, str] = {}
        """The side of each factor that is outside its limit."""
        for name, level in self.levels.items():
            if level > 2 and self.knows(name):
                self.outside[name] = self.side(name)

    def knows(self, factor: str) -> bool:
        """Another node's record may have factors that this release does not know."""
        return factor in FACTORS and factor in self.values

    def side(self, factor: str) -> str:
        return "low" if self.judged.get(factor, 0) < self.profile.divides[factor] else "high"

    def has(self, factor: str, side: str = "high") -> bool:
        """Whether the factor is outside its limit on that side."""
        return self.outside.get(factor) == side

    @property
    def has_fumes(self) -> bool:
        """Whatever burns fuel may be their source, so it must not be turned up."""
        return self.has("co_ppm") or self.has("nox_ugm3")

    @property
    def is_empty(self) -> bool:
        seen = None if self.profile.is_bedtime else self.values.get("occupied")
        return self.record.get("context", {}).get("in_use", seen) == 0

    @property
    def is_in_bed(self) -> bool:
        """Whoever has the lights on in a living room is not."""
        return self.profile.is_bedtime and (
            self.profile.slept_in or self.values.get("illuminance_lx", 0) < DARK
        )

    @property
    def is_smoky_outside(self) -> bool:
        return self.window != "open" and self.values.get("outdoor_pm25_ugm3", 0) > HAZE - 10

    def fresh_air(self) -> str:
        if self.has("co_ppm"):
            return "ventilate"
        if self.window == "close" and self.is_smoky_outside:
            return "smoke"
        if self.window == "close":
            return "shut"
        if (self.has("pm25_ugm3") or self.has("pm10_ugm3")) and "outdoor_pm25_ugm3" not in self.values:
            return "filtered"
        outside = self.values.get("outdoor_c")
        harsh = outside is not None and not 5 < outside < max(28, self.values.get("temperature_c", 0))
        hazy = self.values.get("outdoor_pm25_ugm3", 0) > HAZE
        chilly = self.has("pmv", "low") or self.has("air_speed_ms")
        muggy = self.has("humidity_pct") and self._wetter_outside > 0
        if harsh or hazy or chilly or muggy or self.has("humidity_pct", "low") or self.has("o3_ugm3"):
            return "open briefly" if self.window else "bursts"
        return "open" if self.window else "ventilate"

    def airing_dries(self) -> bool | None:
        """None where that is not known."""
        if self.window == "close":
            return False
        if self._wetter_outside < -DRIER:
            return True
        return False if self._wetter_outside >= -DRIER and "outdoor_humidity_pct" in self.values else None

    @property
    def _wetter_outside(self) -> float:
        """In Pa, or NaN. Unless it is measured, outdoor air is taken as saturated."""
        if "outdoor_c" not in self.values:
            return nan
        value = self.values.get
        inside = vapour(value("temperature_c", nan), value("humidity_pct", nan))
        return float(vapour(value("outdoor_c"), value("outdoor_humidity_pct", 100)) - inside)

    def is_daylight(self, factor: str) -> bool:
        """Few lamps are as bright as the sky, or as blue and as true to colour."""
        lux, rendering = self.values.get("illuminance_lx", 0), self.values.get("cri", 100)
        blue = factor == "cct_k" and self.side(factor) == "high"
        if blue and rendering >= 90 and self.values[factor] > _BLUEST_LAMP:
            return True
        return not self.profile.is_night and (lux >= 1500 or (blue and lux >= 300 and rendering >= 90))

    def warming(self) -> list[str]:
        cooling, weather, air = self.profile.cooling, self._weather, self.values.get("temperature_c", 0)
        is_mild, is_summer = self.levels.get("pmv", 0) < 3, weather >= _COOLING_WEATHER
        may_be_cooled = cooling != "none" and (is_summer or (air > 18 and not weather < _HEATING_WEATHER))
        if self.has_fumes:
            fix = "heat safely"
        elif is_summer and cooling == "mechanical":
            fix = "cool less"
        elif not (is_mild or (is_summer and air >= _HEALTHY)):
            fix = "heat or cool less" if may_be_cooled else "heat"
        elif self.is_in_bed:
            fix = "bedding"
        else:
            fix = "dress" if is_summer else "dress or heat" if air < _HEATED else "layer"
        shut = self.window == "close" and not (is_summer or self.has("radon_bqm3"))
        return [fix, "keep shut"] if shut else [fix]

    def cooling(self) -> list[str]:
        air, cooling, weather = self.values.get("temperature_c", 0), self.profile.cooling, self._weather
        outside = self.values.get("outdoor_c", nan)
        airing = self.window == "open" and outside < air
        opening = "open" if self.fresh_air() == "open" else "open briefly"
        if weather < _HEATING_WEATHER and not outside >= _COOLING_WEATHER:
            return ["heat less", opening] if airing else ["heat less"]
        dirty = self.is_smoky_outside or self.has("pm25_ugm3") or self.has("o3_ugm3")
        night_air = not (airing or dirty) and cooling != "mechanical"
        stifling = FAN_RANGE[0] <= air < FAN_RANGE[1] and self.values.get("air_speed_ms", 0) <= _BREEZE
        fixes = {
            "any heat less": air < _SURELY_SUMMER if isnan(weather) else weather < _MAY_BE_HEATED,
            "shade": not (self.profile.is_night or self.has("illuminance_lx", "low")),
            opening: airing,
            "shut by day" if night_air else "keep shut": self.window == "close",
            "night air": night_air and self.window != "close",
            "cool more": not airing and cooling == "mechanical",
            "any cool more": not airing and cooling == "mixed" and self.has("pmv"),
            "less bedding": self.is_in_bed,
            "fan": stifling and not (self.is_empty or self.has("pm10_ugm3")),
        }
        return [fix for fix, helps in fixes.items() if helps] or ["cool somehow"]

    @property
    def _weather(self) -> float:
        """How warm it has been outside, or NaN."""
        return self.values.get("outdoor_mean_c", self.values.get("outdoor_c", nan))

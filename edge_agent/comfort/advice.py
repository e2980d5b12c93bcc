"""A sentence for everything that is outside its limit, worst first, with what to do about it."""

from functools import lru_cache

from edge_agent.comfort.danger import ACUTE, FIRE, FROST
from edge_agent.comfort.fixes import Situation
from edge_agent.comfort.fusion.dempster import SLACK
from edge_agent.comfort.phrases import PHRASES, Language
from edge_agent.comfort.profiles import Edges, Profile
from edge_agent.core.context import NEEDED_BY
from edge_agent.core.quantities import FACTORS, QUANTITIES
from edge_agent.core.record import OUT_OF_RANGE, UNCHANGED, WARMING_UP, Assessment

__all__ = ["EXPLAINED", "Language", "advise", "advise_on", "side_of", "usual_fix"]

HARMS_HEARING = 80
"""In dB(A), over a working day."""
EXPLAINED = (OUT_OF_RANGE, UNCHANGED, WARMING_UP)
"""The reasons in a record's `missing` that have words of their own."""


def advise(record: Assessment, profile: Profile, language: Language = "en") -> str:
    """The advice for a record, under the profile that held at its time (see `Profile.at`)."""
    words = PHRASES[language]
    if record["level"] == 1 and not (
        record["partial"] or record["missing"] or record.get("window") or record.get("danger")
    ):
        return words["all well"]
    adviser = _Adviser(record, profile, language)
    sentences = [*map(adviser.on, adviser.faults())]
    if adviser.window == "close" and adviser.is_smoky_outside and not sentences:
        sentences.append(words["smoke outside"].format(state=adviser.state("outdoor_pm25_ugm3")))
    if missing := record["missing"]:
        if not NEEDED_BY.keys().isdisjoint(missing):
            sentences.append(words["incomplete"])
        labels: dict[str, list[str]] = {}
        for name, reason in missing.items():
            labels.setdefault(reason if reason in EXPLAINED else "missing", []).append(_label(name, language))
        sentences += (words[key].format(words["comma"].join(labels[key])) for key in sorted(labels))
    elif record["partial"]:  # Until it speaks, nobody knows what it measures.
        sentences += words["incomplete"], words["unheard"]
    return words["space"].join(sentences) or words["all well" if record["level"] else "no data"]


def advise_on(factor: str, record: Assessment, profile: Profile, language: Language = "en") -> str:
    """The advice for one of the record's graded factors, or for a quantity in its `danger`."""
    return _Adviser(record, profile, language).on("pmv" if factor == "temperature_c" else factor)


def side_of(factor: str, record: Assessment, profile: Profile) -> str:
    """Whether a factor errs, if at all, on the `low` side or the `high` one."""
    return Situation(record, profile).side(factor)


@lru_cache(1024)
def usual_fix(factor: str, side: str, limit: str, language: Language = "en", air: str = "ventilate") -> str:
    """What brings a factor that is too `low` or too `high` back to `limit`, as it should be printed."""
    problem = FACTORS[factor].problems[side]
    return (problem.fix_zh if language == "zh" else problem.fix).format(limit, air=PHRASES[language][air])


def _label(name: str, language: Language) -> str:
    return QUANTITIES[name].label_zh if language == "zh" else QUANTITIES[name].label


@lru_cache(4096)  # Sensors give few distinct values.
def _state(phrase: str, name: str, value: float, limit: float, is_estimate: bool, language: Language) -> str:
    """A value that has passed its limit is never printed as the limit."""
    quantity, words = QUANTITIES[name], PHRASES[language]
    shown = round(value, quantity.decimals) + 0.0
    return words[phrase].format(
        label=_label(name, language),
        about=words["about"] if is_estimate else "",
        value=f"{value if shown == limit else shown:.7g}",
        unit=quantity.unit,
    )


class _Adviser(Situation):
    def __init__(self, record: Assessment, profile: Profile, language: Language) -> None:
        super().__init__(record, profile)
        self.language, self.words = language, PHRASES[language]
        self.dangers = []
        for name in record.get("danger", ()):
            if name in ACUTE and name in self.values:
                self.dangers.append("pmv" if name == "temperature_c" else name)

    def faults(self) -> list[str]:
        """Dangers, CO, then all else that is outside its limit; or what keeps the room from excellent."""
        record, cause = self.record, self.record["cause"]
        found = [*self.outside]
        if record["estimated"]:
            found += [name for name, level in self.levels.items() if level == 2 and self._is_eased(name)]
        if cause and cause not in found and (record["level"] or 0) > (2 if found or record["partial"] else 1):
            found.append(cause)
        if len(found) > 1:
            found.sort(key=self._urgency, reverse=True)
        return [*dict.fromkeys([*["pmv"] * self._may_burn, *self.dangers, *found])] if self.dangers else found

    def on(self, factor: str) -> str:
        words, side = self.words, self.side(factor)
        if factor in self.dangers:
            return self._danger(factor)
        if not (edges := getattr(self.profile.bands[factor], side)):
            return words["all well"]
        level = self.levels.get(factor, 0)
        is_good = level + self._is_eased(factor) == 2
        state, fix = self._explain(factor, side, edges, 0 if is_good else 1)
        phrase = "stricter" if level == 1 else "improve" if is_good else "fault"
        return words["no fix" if self._may_burn else phrase].format(state=state, fix=fix)

    @property
    def _may_burn(self) -> bool:
        """Every other fix would send someone in, and fresh air feeds a fire."""
        return "pmv" in self.dangers and self.values["temperature_c"] >= FIRE

    def _is_eased(self, factor: str) -> bool:
        """An estimate has a grade of slack, so a good one is past the usual limit already."""
        name = "temperature_c" if factor == "pmv" else factor
        return name in self.record["estimated"] and self.knows(factor) and FACTORS[factor].domain not in SLACK

    def _urgency(self, factor: str) -> tuple[bool, bool, int, float]:
        edges = getattr(self.profile.bands[factor], self.side(factor))
        slack = SLACK.get(str(FACTORS[factor].domain), 0)
        level, past = self.levels.get(factor, 0), _past(self.judged.get(factor, 0), edges)
        return factor == "co_ppm", factor == self.record["cause"], level - slack, past - slack

    def _danger(self, factor: str) -> str:
        if factor != "pmv":
            phrase = "no fix" if factor == "co2_ppm" and self._may_burn else f"danger {factor}"
            return self.words[phrase].format(state=self.state(factor))
        air = self.values["temperature_c"]
        kind = "frost" if air <= FROST else "cold" if air < 20 else "heat" if air < FIRE else "fire"
        state = self.state("temperature_c") + self.words["sultry"] * (20 < air < ACUTE["temperature_c"][1])
        fix = self.words["heat safely" if self.has_fumes else "heat"]
        return self.words[f"danger {kind}"].format(state=state, fix=fix)

    def state(self, name: str, limit: float = -1, phrase: str = "", value: float | None = None) -> str:
        phrase = phrase or ("measured" if name in self.record["readings"] else "held")
        value = self.values.get(name, 0) if value is None else value
        return _state(phrase, name, value, limit, name in self.record["estimated"], self.language)

    def _explain(self, factor: str, side: str, edges: Edges, aim: int) -> tuple[str, str]:
        """The state and the fix, which aims at the last excellent value (0) or the last good one (1)."""
        if factor == "pmv":
            return self._thermal(side)
        words, limit, fix, air = self.words, edges[aim], "", "ventilate"
        state = self.state(factor, limit)
        if FACTORS[factor].domain == "air":
            air = self.fresh_air()
            if factor in ("pm25_ugm3", "pm10_ugm3") and "outdoor_pm25_ugm3" in self.values:
                outside, inside = self.values["outdoor_pm25_ugm3"], self.values[factor]
                fix = (
                    "filter"
                    if air == "smoke"
                    else "clear"
                    if self.window == "open" and 2 * outside < inside
                    else ""
                )
            elif factor == "nox_ugm3" and self.window == "open":
                fix = "fumes"
            elif factor == "radon_bqm3":
                air = air if air in ("smoke", "filtered") else "more"
                if self.judged[factor] != self.values[factor]:
                    state = self.state(factor, limit, "radon mean", self.judged[factor])
        elif factor == "humidity_pct" and side == "high":
            dries, air = self.airing_dries(), self.fresh_air()
            fix, air = "dehumidify" if dries is False else "dry", air if dries else "if drier"
            surface = self.record["domains"]["thermal"].get("surface_humidity_pct")
            if surface and (corner := self.profile.limits["cold_corner"].high) and surface > corner[aim]:
                lasting = min(
                    self.values[factor], self.record.get("context", {}).get("humidity_mean_pct", 100)
                )
                state += words["corner" if aim else "near corner"]
                limit = min(limit, int(lasting * corner[aim] / surface))
        elif factor == "air_speed_ms":
            state += words["draught"] * aim
        elif factor == "sound_dba":
            state, fix, limit = self._sound(state, limit, aim)
        elif factor == "illuminance_lx":
            if side == "high" and self.profile.is_bedtime:
                state, fix = state + words["sleepless"] * aim, "darken"
        elif FACTORS[factor].domain == "light" and self.is_daylight(factor):
            state, fix = state + words["daylight"], "blind"
        if fix:
            return state, words[fix].format(f"{limit:.7g}", air=words[air])
        return state, usual_fix(factor, side, f"{limit:.7g}", self.language, air)

    def _sound(self, state: str, limit: float, aim: int) -> tuple[str, str, float]:
        level, background = self.values["sound_dba"], self.record["domains"]["sound"].get("background_dba")
        steady, busy = self.profile.limits["background"].high, self.profile.limits["activity"].high
        harm = self.words["hearing"] if level >= HARMS_HEARING else ""
        if background is None or not steady:
            return state + harm, "quieten" if self.window == "open" or self.has("co2_ppm") else "", limit
        if busy and _past(level, busy) > _past(background, steady):
            return state + (harm or self.words["busy"] * aim), "voices", busy[aim]
        return self.state("sound_dba", steady[aim], "background", background) + harm, "machines", steady[aim]

    def _thermal(self, side: str) -> tuple[str, str]:
        words, vote, air = self.words, self.judged.get("pmv", 0), self.values.get("temperature_c", 0)
        thermal = self.record["domains"]["thermal"]
        extreme = abs(vote) >= 2 or not 14 < air < 32
        feeling = (("cool", "cold") if side == "low" else ("warm", "hot"))[extreme]
        phrase = (
            "felt"
            if "temperature_c" not in self.record["readings"]
            else "empty"
            if self.is_empty
            else "feels"
        )
        state = words[phrase].format(feeling=words[feeling], temperature=f"{round(air, 1):g}")
        if (basis := thermal.get("basis", "pmv")) != "pmv" or vote == self.values.get("pmv"):
            state += words[f"by {basis}"].format(vote)
        elif self.profile.is_bedtime and self.has("pmv", side):
            state += words["by night"]
        *first, last = [words[key] for key in (self.warming() if side == "low" else self.cooling())]
        fix = words["comma"].join(first) + words["and"] * bool(first) + last
        return state, words["please"].format(words["before"].format(fix) if self.is_empty else fix)


def _past(value: float, edges: Edges | None) -> float:
    """How many fair bands past the good edge."""
    return (value - edges[1]) / (edges[2] - edges[1]) if edges else 0

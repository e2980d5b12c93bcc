"""What the terminal and the page say of a room. Every sentence is made from its figures alone."""

from collections.abc import Iterator

from edge_agent.comfort.advice import Language, usual_fix
from edge_agent.core.quantities import DOMAINS, FACTORS
from edge_agent.history.analysis.figures import (
    HAZARDS,
    OFFSETS,
    Finding,
    Room,
    Side,
)
from edge_agent.history.report.words import Words, number, percent, percents, rate


class Sentences:
    def __init__(self, room: Room, language: Language) -> None:
        self.room, self.say = room, Words(language, room.fahrenheit)
        self.basis = self.say("time" if room.occupancy == "never" else "occupied_time")

    @property
    def grade(self) -> str:
        return self.say(self.room.grade or ("incomplete" if self.room.incomplete else "none"))

    def verdict(self) -> list[str]:
        """The headline, and then all that qualifies it."""
        room, say = self.room, self.say
        if not room.rows:
            return [say("no_readings")]
        shares = percents(room.shares)
        if not shares:
            headline = say("all_closed" if room.occupancy == "closed" else "ungraded")
        elif not room.grade:
            headline = self._coverage("too_few")
        elif len(shares) == 1:
            headline = say("was_all", grade=say(*shares), basis=self.basis)
        else:
            parts = (say("share", grade=say(grade), percent=text) for grade, text in shares.items())
            headline = say("was", shares=say.listed(parts), basis=self.basis)
        if room.level > 2 and room.findings and room.findings[0].cause not in HAZARDS:
            title = self.title(room.findings[0])
            headline = say.joined(
                [
                    headline,
                    say("main_problem", title if title[1:2].isupper() else title[0].lower() + title[1:]),
                ]
            )
        return [headline, *self._qualifiers()]

    def _qualifiers(self) -> Iterator[str]:
        room, say = self.room, self.say
        for each in room.findings:
            if each.cause in HAZARDS:
                yield say("verdict_hazard", title=self.title(each), hours=say.duration(each.hours))
            elif each.cause == "drift":
                yield say("verdict_drift", self.brief(each))
        for name in dict.fromkeys(each.quantity for each in room.exceeded):
            most = max(
                (each for each in room.exceeded if each.quantity == name), key=lambda each: each.days_over
            )
            key = "verdict_exceeded_mean" if most.window in ("year", "all") else "verdict_exceeded"
            yield say(key, name=self.name(name), source=most.source, days=most.days_over)
        if room.incomplete and (room.grade or not any(room.shares.values())):
            yield self._coverage("verdict_incomplete")
        if room.judged_since_change:
            yield say("since_change")
        if room.occupancy == "never" and room.start:
            yield say("never_open")

    def _coverage(self, key: str) -> str:
        room, say = self.room, self.say
        parts = (
            say("covered", name=say.label(each), percent=percent(room.coverage[each]))
            for each in room.incomplete
        )
        return say(key, shares=say.listed(parts), basis=self.basis)

    def not_measured(self) -> str:
        say, room = self.say, self.room
        absent = [say(domain).lower() for domain in DOMAINS if domain not in room.domains]
        if "thermal" in room.domains:
            absent[:0] = [
                say.label(name).lower()
                for name in ("temperature_c", "humidity_pct")
                if name not in room.coverage
            ]
        return say("not_measured", say.listed(absent)) if absent and room.rows else ""

    def name(self, quantity: str) -> str:
        return self.say.label(quantity) + self.say("aside", self.say("estimated")) * (
            quantity in self.room.estimated
        )

    def time_counted(self) -> Iterator[str]:
        room, say = self.room, self.say
        schedule = say("semicolon").join(
            f"{'–'.join(map(say.weekday, sorted({days[0], days[-1]})))} {say.listed(times)}"
            for days, times in room.schedule
        )
        if room.occupancy != "closed":
            yield say(f"by_{room.occupancy}", say.duration(room.occupied_hours), schedule)
        yield from (say(key, days) for key in ("closed_days", "vacant_days") if (days := getattr(room, key)))
        yield say("missing", percent(room.missing)) if room.missing else say("whole")
        if room.longest_gap:
            yield say("gap", say.duration(room.longest_gap.hours), say.when(room.longest_gap.start))

    def problem(self, factor: str, side: Side) -> str:
        problem = FACTORS[factor].problems[side]
        return problem.title_zh if self.say.language == "zh" else problem.title

    def title(self, finding: Finding) -> str:
        if finding.cause == "outside_limit":
            return self.problem(finding.factor, finding.side)
        return self.say(finding.cause, self.say.label(finding.factor))

    def value(self, value: float, factor: str) -> str:
        limits = [limit for each in self.room.findings if each.factor == factor for limit in each.limits]
        text = self.say.amount(value, "temperature_c" if factor == "pmv" else factor, beside=limits)
        return self.say("about", text) if factor in self.room.estimated else text

    def _past_limit(self, finding: Finding) -> bool:
        """Not so where the weather or the room's use made a reading count that is within the usual edges."""
        sign = 1 if finding.side == "high" else -1
        return any(finding.typical is None or sign * (finding.typical - each) >= 0 for each in finding.limits)

    def _offset(self, drift: Finding) -> str:
        text = self.say.amount(drift.typical or 0, drift.factor)
        return self.say("or_more", text) if drift.limits else text

    def _limit(self, finding: Finding) -> str:
        edges = [self.say.amount(each, finding.factor) for each in finding.limits]
        return self.say("day_night", *edges) if edges[1:] else "".join(edges)

    def evidence(self, finding: Finding) -> Iterator[str]:
        say, factor, air = self.say, finding.factor, self.room.ventilation
        since, hours = finding.since, say.duration(finding.hours)
        if finding.cause == "drift" and since:
            yield say(f"drift_{finding.side}", self._offset(finding), say.day(since))
            return
        if finding.cause == "high_at_night":
            yield say("rests_high", self._offset(finding))
            return
        if finding.cause in HAZARDS and since:
            state = say(f"state_{finding.cause}", name=say.label(factor))
            yield say("lasted_since", state=state, hours=hours, since=say.when(since)) + say("stop")
        else:
            key = f"pmv_{finding.side}" if factor == "pmv" else finding.side
            if factor != "pmv" and not self._past_limit(finding):
                key = "mould" if (factor, finding.side) == ("humidity_pct", "high") else "other"
            state = say(f"state_{key}", name=say.label(factor), limit=self._limit(finding))
            lasted = say("lasted", state=state, hours=hours, percent=percent(finding.share), basis=self.basis)
            mostly = say("mostly", *finding.between) if finding.between and not finding.air_changes_h else ""
            yield lasted + mostly + say("stop")
        if finding.typical is not None and finding.worst is not None:
            typical, worst = self.value(finding.typical, factor), self.value(finding.worst, factor)
            yield say("typically" if typical == worst else "typically_worst", typical, worst)
        if finding.person_hours and finding.person_hours >= 10:
            yield say("person_hours", number(float(f"{finding.person_hours:.2g}")))
        if finding.air_changes_h and finding.between:
            yield say("timing", *finding.between, *(number(each, 1) for each in finding.air_changes_h))
        elif finding.days:
            yield say("seldom", finding.days[0], say("days", finding.days[1]))
        elif finding.cause == "too_little_air" and air:
            yield say("gets", rate(air["air_changes_h"]), rate(air["litres_s_person"] or 0))
        if factor in self.room.estimated:
            yield say("estimates")

    def fix(self, finding: Finding) -> str:
        say, air = self.say, self.room.ventilation
        if (
            finding.cause == "too_little_air"
            and air
            and (missing := air.get("missing_m3_h"))
            and air["capacity"]
        ):
            return say("fix_missing_air", number(missing), capacity=int(air["capacity"]))
        if finding.cause != "outside_limit":
            return say(f"fix_{finding.cause}")
        if finding.factor == "pmv":
            return say(f"fix_pmv_{finding.side}")
        if (finding.factor, finding.side) == ("humidity_pct", "high"):
            return say("fix_mould")
        return usual_fix(finding.factor, finding.side, self._limit(finding), say.language)

    def brief(self, finding: Finding) -> str:
        """For a list of rooms."""
        say, air = self.say, self.room.ventilation
        if finding.cause == "drift":
            return say(f"brief_{finding.side}", self._offset(finding))
        if finding.cause == "high_at_night":
            return say("brief_rests_high", self._offset(finding))
        parts = [say.duration(finding.hours)]
        if finding.days:
            parts.append(say("brief_seldom", finding.days[0], say("days", finding.days[1])))
        elif finding.cause == "too_little_air" and air:
            parts.append(say("brief_air", rate(air["air_changes_h"])))
            parts += [say("brief_missing", number(missing))] if (missing := air.get("missing_m3_h")) else []
        elif finding.air_changes_h and finding.between:
            parts.append(say("range", *finding.between))
        elif finding.worst is not None:
            parts.append(say("brief_worst", self.value(finding.worst, finding.factor)))
        return say("semicolon").join(parts)

    def ventilation(self) -> str:
        if air := self.room.ventilation:
            figures = air["air_changes_h"], *air["interval"], air["litres_s_person"] or 0
            return self.say("ventilation_line", *map(rate, figures))
        return self.say("cannot_tell") if "co2_ppm" in self.room.coverage else ""

    def remarks(self) -> str:
        """For a table of rooms."""
        room, say = self.room, self.say
        if not room.rows:
            return say("no_data")
        named = [each for each in room.findings if room.level > 2 or each.cause in OFFSETS]
        remarks = [self.title(named[0])] if named else [say("limit_exceeded")] * bool(room.exceeded)
        return say("semicolon").join(remarks + [say("incomplete")] * bool(room.incomplete and room.grade))

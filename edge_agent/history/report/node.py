"""The rooms in a node's journal, as subjects of a report."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from edge_agent.comfort.grader import Grader
from edge_agent.config import load_config
from edge_agent.context.calendar import Calendar
from edge_agent.core.durations import DAY
from edge_agent.errors import InputError, unknown
from edge_agent.history.analysis.figures import Room
from edge_agent.history.analysis.timeline import timelines
from edge_agent.history.reading.journal import read_journal
from edge_agent.history.reading.options import Options
from edge_agent.history.report.subjects import Scope, Subject
from edge_agent.journal import JournalReader
from edge_agent.periods.period import Setting
from edge_agent.periods.seconds import clock_of
from edge_agent.votes.store import read_votes


class Node:
    def __init__(self, config: Path, options: Options) -> None:
        for flag, given in (
            ("--column", options.columns),
            ("--date-order", options.date_order),
            ("--decimal", options.decimal),
            ("--carry", options.carry_minutes is not None),
            ("--outdoor", options.outdoor),
        ):
            if given:
                raise InputError(
                    f"{flag} is for log files, and this report is from the journal. Leave it out."
                )
        self._config, self._zone = load_config(config), options.zone
        self._reader = JournalReader(self._config.data_dir)
        folder = self._reader.folder
        self.files = [
            config,
            *(
                each
                for each in folder.rglob("*")
                if each.suffix.lower() != ".html" and not each.name.startswith("report")
            ),
        ]
        if not (recorded := self._reader.rooms()):
            raise InputError(f"{self._reader.path} holds no records yet. Start the node, or give a log file.")
        named = {key: room.name or key for key, room in self._config.keyed.items() if not key.startswith("*")}
        self._names = {room: room for room in recorded} | named
        chosen = [room for asked in options.rooms for room in self._meant(asked)]
        self.rooms = [*dict.fromkeys(chosen)] or sorted(self._names)

    def _meant(self, asked: str) -> list[str]:
        """By its id, or by the name that the report shows."""
        if asked in self._names:
            return [asked]
        if found := [
            room for room, name in self._names.items() if name.casefold() == asked.strip().casefold()
        ]:
            return found
        raise InputError("--room: " + unknown("room", asked, [*self._names.values()][:1000]))

    def subjects(self, scope: Scope) -> Iterator[Subject]:
        """A room that has no table of its own takes the settings of the first "*" room, or the defaults."""
        keyed = self._config.keyed
        template = next((key for key in keyed if key.startswith("*")), None)

        @cache
        def setting(key: str | None) -> Setting:
            if key is None:
                return scope.setting
            room = keyed[key]
            calendar = Calendar([*room.closed, *scope.closed])
            return Setting(
                Grader(**room.grading | scope.grading), calendar, scope.volume_m3 or room.volume_m3
            )

        keys = {room: room if room in keyed else template for room in self.rooms}
        zones = {room: self._zone or (keyed[key].zone if key else None) for room, key in keys.items()}
        # With a day to spare for any time zone.
        start = clock_of(scope.start) - DAY if scope.start else -math.inf
        end = clock_of(scope.end) + DAY if scope.end else math.inf
        for room, whole in read_journal(self._reader, zones, start, end):
            its = setting(keys[room])
            blank = Room(room=room, name=self._names[room], profile=its.grader.profile.name)
            if whole and (log := scope.cut(whole)):
                timeline = replace(timelines(log, its)[room], asked=scope.asked)
                votes = read_votes(self._config.data_dir, room, *timeline.span)
                yield Subject(blank, timeline, votes, log.notes)
            else:
                yield Subject(blank, None)

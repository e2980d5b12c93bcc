"""Stage 4 on a node: a record's steady grade, what else is known of its room, and its alerts."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from edge_agent.config import Config
from edge_agent.context.live_ventilation import LiveVentilation
from edge_agent.core.reading import Reading
from edge_agent.core.record import Record
from edge_agent.journal import Entry
from edge_agent.records.alerts import Alerts, Scene
from edge_agent.records.build import Observation
from edge_agent.records.steady import Steady

if TYPE_CHECKING:
    from edge_agent.votes.voting import Voting


class RecordStage:
    """`saved` is what the last run kept."""

    def __init__(self, config: Config, saved: Mapping[str, bytes]) -> None:
        self.steady, self.alerts = Steady(saved.get("steady")), Alerts(config.alerts, saved.get("alerts"))
        if not any(key.startswith("*") for key in config.keyed):
            self.alerts.remove(self.alerts.rooms() - config.keyed.keys())
        self.ventilation = LiveVentilation(None if config.replays else Path(config.data_dir))

    def watch_outdoors(self, outdoors: Sequence[Reading], rooms: Collection[str]) -> None:
        """A dead outdoor sensor is one alert for all the rooms."""
        for reading in outdoors:
            for sensor in (sensor for sensor, reason in reading.faults.items() if reason):
                self.alerts.cut_off(reading.causes.get(sensor, f"{sensor} (outdoors)"), rooms)

    def entries(
        self,
        observations: Sequence[Observation],
        records: list[Record],
        offset: float,
        voting: "Voting | None",
        last: bool,
    ) -> list[Entry]:
        """Complete the records, and pack each with its alerts. `offset` is that of their `Surroundings`.

        The node's own alerts go with the `last` records of a batch, when every room has been heard.
        """
        told, trusted = [], records[-1]["time_trusted"]
        for (room, reading, time, local, elapsed, _), record in zip(observations, records, strict=True):
            self.steady.follow(record, elapsed + offset)
            if voting and (learning := voting.learning(room.id)):
                record["learning"] = learning
            about = record["readings"].get("co2_ppm"), record["in_use"], room.grader.profile, room.volume_m3
            if trusted and (ventilation := self.ventilation.follow(room.id, time, *about)):
                record["ventilation"] = ventilation
            scene = Scene(
                room.name, room.grader.profile.at(local), record["in_use"], reading.faults, reading.causes
            )
            told.append(self.alerts.update(record, elapsed, scene))
        if last:
            told[-1] += self.alerts.of_the_node(records[-1]["time"], observations[-1].elapsed)
        return [
            Entry.of(
                record, [alert | {"time_trusted": trusted} for alert in alerts], each.repeat or not trusted
            )
            for each, record, alerts in zip(observations, records, told, strict=True)
        ]

"""A reading's whole way, stage by stage.

1 read    `sensors/`, or a replay, gives each room's `Observation`; the agent brings them here.
2 context `context/` adds held values, the weather and whether people are in; `votes/`, what they taught.
3 grade   `comfort/` assesses them, in one batch for all the rooms that share a `Grader`.
4 record  `records/` says where and when, steadies the grade, and raises and clears alerts.
5 keep    `journal/` stores each record, and queues it for every sink.
6 send    `sinks/` deliver from those queues and `web/` shows `live`, each on a thread of its own.
"""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from edge_agent.config import Config
from edge_agent.core.collector import collector_paused
from edge_agent.core.reading import Reading
from edge_agent.journal.outbox import Outbox
from edge_agent.records.build import Observation, build_records
from edge_agent.records.live import Live
from edge_agent.service.context_stage import ContextStage
from edge_agent.service.record_stage import RecordStage

if TYPE_CHECKING:
    from edge_agent.votes.voting import Voting

_AT_ONCE = 500
"""Rooms whose new records take the place of their old ones, so that a building's are never held twice."""


class Pipeline:
    def __init__(self, config: Config, live: Live, outbox: Outbox) -> None:
        self._live, self._outbox = live, outbox
        self._context, self._records = ContextStage(config, outbox.state), RecordStage(config, outbox.state)
        self.voting: Voting | None = None
        self.count, self.trusted = 0, True
        """How many records it has made, and whether the clock was trusted for the last."""

    def process(
        self, observations: Sequence[Observation], trusted: bool = True, outdoors: Sequence[Reading] = ()
    ) -> None:
        self.trusted = trusted
        if not observations:
            self._live.update([])
            return

        # 2 context
        around = self._context.around(observations[-1], trusted, outdoors, self.voting)
        for room in self._context.release(observations):
            self._records.alerts.release(room)
        self._records.watch_outdoors(outdoors, self._live.rooms())

        first_seq, records, entries = self._outbox.sequence.take(len(observations)), [], []
        with collector_paused():
            for start in range(0, len(observations), _AT_ONCE):
                some, last = observations[start : start + _AT_ONCE], start + _AT_ONCE >= len(observations)

                # 3 grade
                made = build_records(some, self._live.node, first_seq + start, trusted, around)

                # 4 record
                entries += self._records.entries(some, made, around.offset, self.voting, last)
                records += made
                self._live.update(made)

        # 5 keep, and 6 send
        state = self._state() if self._context.save_due(records, self._records.steady.moved) else {}
        if episodes := self._records.alerts.changes():
            state["alerts"] = episodes
        self._outbox.add(entries, state)
        self.count += len(entries)

    def remove(self, rooms: Collection[str]) -> None:
        self._records.steady.remove(rooms)
        self._records.alerts.remove(rooms)

    def close(self) -> None:
        self._outbox.keep(self._state())
        self._records.ventilation.close()

    def _state(self) -> dict[str, bytes]:
        return self._context.dump({"steady": self._records.steady.dump()})

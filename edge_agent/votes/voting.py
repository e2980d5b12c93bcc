"""Votes on a running node: taken from the page and from MQTT, kept, and learnt from."""

import threading
import time
from contextlib import suppress
from math import isnan

from edge_agent.core.durations import DAY, HOUR, MINUTE
from edge_agent.core.fault_log import FaultLog
from edge_agent.core.record import Learning, Record
from edge_agent.errors import Failure, InputError
from edge_agent.net.mqtt import Broker, BrokerSettings, Listening
from edge_agent.records.live import Live
from edge_agent.votes.lessons import Lessons
from edge_agent.votes.limits import Limits, TooMany
from edge_agent.votes.settings import VoteSettings
from edge_agent.votes.store import VoteStore
from edge_agent.votes.vote import COMPLAINTS, Ballot, Moment, Vote, ballot

_BRIEF = 30 * MINUTE
"""After an absence of this length, the room is still as it was when a vote was sent."""


class Voting:
    """Trouble with the votes file refuses votes, and never stops the node.

    `stopped` is when the last run ended, if there was one.
    """

    def __init__(
        self,
        settings: VoteSettings,
        folder: str,
        live: Live,
        mqtt: BrokerSettings | None = None,
        stopped: float = 0,
    ) -> None:
        self.settings, self.store, self._live = settings, VoteStore(folder), live
        self._lessons, self._limits = Lessons(self.store, settings.people), Limits()
        self._casting = threading.Lock()
        self._fault, self._refusals = FaultLog("Votes"), FaultLog("Votes by MQTT")
        self._saving = FaultLog("Saving votes")
        self._mqtt, self._caught_up = mqtt, threading.Event()
        self._listened = stopped
        """When it last had every vote."""
        self.broker: Broker | None = None

    def __enter__(self) -> "Voting":
        self._learn()  # A large node's first round takes seconds, which the watchdog should not count.
        return self

    def __exit__(self, *_: object) -> None:
        if self.broker:
            self.broker.stop()
        self.store.close()

    def follow(self) -> None:
        """Learn what is new. Call it before each batch is graded, once `Live` has the batch's rooms."""
        self._learn()
        if self._caught_up.is_set():
            self._listened = time.time()
        # Not sooner, or the votes kept since the last run would find no readings, or no room.
        elif self._mqtt and not self.broker and (self._live.records() or not self._listened):
            with suppress(Failure):  # `_learn` has logged it.
                self._listen(self._mqtt)

    def _listen(self, mqtt: BrokerSettings) -> None:
        session = "roomgrade" + self.store.pseudonym("", f"{self._live.node} {mqtt.prefix}")
        listening = Listening(lambda _: self._caught_up.clear(), self._caught_up.set, session, int(30 * DAY))
        self.broker = Broker(mqtt, "Votes", listening=listening)
        self.broker.subscribe(f"{mqtt.prefix}/+/vote", self._hear)
        self.broker.start()

    def _learn(self) -> None:
        try:
            self._lessons.follow(self._live.rooms(), time.time())
            self._fault.end()
        except Failure as error:
            self._fault.begin(str(error))

    def columns(self, room: str, temperature: float) -> dict[str, float]:
        """What the room's votes, and its building's, add to its row. The temperature may be NaN."""
        lesson = self._lessons.lessons.get(room)
        return lesson.at(temperature) if lesson and self.settings.learn and not isnan(temperature) else {}

    def learning(self, room: str) -> Learning | None:
        """For the record of a room that has votes of its own."""
        return self._lessons.learning.get(room) if self.settings.learn else None

    def borrows(self, room: str) -> bool:
        """Whether all that the room has learnt is from others in its building."""
        return self.settings.learn and room in self._lessons.lessons and not self.learning(room)

    def present(self, room: str) -> Record | None:
        """The room's record, unless it is too old to speak for this moment."""
        age = self._live.age()
        return (
            self._live.records().get(room) if age is not None and age < 3 * self._live.interval + 30 else None
        )

    def cast(self, room: str, sent: Ballot, address: str | None = None, late: bool = False) -> None:
        """The vote is on the disk when this returns. Raises `TooMany` or `Failure`.

        `address` is a phone's, "" if that is not known, and None for a vote by MQTT. A `late` vote has
        waited at the broker, so the present readings are those of its moment only after a brief absence.
        """
        now, record, name = time.time(), self.present(room), str(sent.voter)
        current = record and (not late or (record["time_trusted"] and 0 <= now - self._listened <= _BRIEF))
        moment = Moment.of(record) if record and current else Moment()
        complaints = sent.complaints and tuple(each for each in COMPLAINTS if each in sent.complaints)
        with self._casting:
            try:
                # A phone's owner may change their mind. A button's next press may be someone else's.
                device = None if address is None else self.store.pseudonym(room, name)
                shared = (name if address is None else address) in self.settings.shared
                if device:
                    voter = (
                        self._limits.person(room, address, device, now) if address and not shared else device
                    )
                else:  # Nobody knows who presses a shared button, so each hour's presses are one person's.
                    voter = self.store.pseudonym(room, f"{name}\0{now // HOUR}" if shared else name)
                self._limits.admit(room, voter if device or not shared else None, now)
                self.store.add(Vote(room, int(now), voter, sent.thermal, complaints, moment), device)
            except Failure as error:
                self._saving.begin(str(error))
                raise
            self._saving.end()
        self._lessons.changed(room)

    def _hear(self, topic: str, payload: bytes, retained: bool) -> None:
        """A retained vote is of unknown age, and would come again with each connection."""
        room = topic.split("/")[-2]
        if payload and not retained and room in self._live.rooms():
            try:
                self.cast(room, ballot(payload), late=not self._caught_up.is_set())
            except (InputError, TooMany) as error:
                self._refusals.begin(f"{room}: {error}")
            except Failure:
                pass  # `cast` has logged it.

"""The service: measure every interval, or play a log, until told to stop."""

import logging
import math
import threading
import time
from contextlib import ExitStack
from datetime import datetime
from functools import cache

from edge_agent.config import OUTDOORS, Config
from edge_agent.core.fault_log import FaultLog
from edge_agent.errors import Failure, InputError
from edge_agent.journal import JournalReader
from edge_agent.records.build import Observation, rounded
from edge_agent.sensors import Hardware, PushContext, Reading, Sensors
from edge_agent.service import systemd
from edge_agent.service.assembly import FoundRooms
from edge_agent.service.clock import Clock, System
from edge_agent.service.clock_repair import ClockRepair
from edge_agent.service.node import Node
from edge_agent.web import Page

_FIRST_WAIT, _FIRST_WAITS = 0.2, 10

log = logging.getLogger(__name__)


class Agent:
    """Entering it starts everything, `run` grades until `stop`, and leaving it saves and says goodbye."""

    def __init__(
        self,
        config: Config,
        hardware: Hardware | None = None,
        system: System | None = None,
        stopping: threading.Event | None = None,
    ) -> None:
        self._config, self._hardware, self._system = config, hardware, system
        self._stopping = stopping or threading.Event()
        self.page: Page | None = None

    def __enter__(self) -> "Agent":
        config = self._config
        with ExitStack() as stack:
            self.node = Node(config)
            stack.callback(self.node.stop)
            stack.callback(self.node.pipeline.close)
            self.live, self.voting = self.node.live, None
            if config.votes and not config.replays:  # A log has its own.
                from edge_agent.votes.voting import Voting

                voting = Voting(config.votes, config.data_dir, self.live, config.mqtt, _last_time(self.node))
                self.voting = self.node.pipeline.voting = stack.enter_context(voting)
            if config.replays:
                from edge_agent.service.replay import Player

                self._work = Player(config, self.node, self._stopping).play
            else:
                measuring = _Measuring(config, self.node, self._hardware, self._system, self._stopping)
                self._work = measuring.run
                measuring.sensors.start()
                stack.callback(measuring.stop)
            if config.web:
                self.page = Page(
                    config.web, self.live, JournalReader(config.data_dir), config.mqtt, self.voting
                )
                self.page.start()
                stack.callback(self.page.stop)
                log.info("The page is at %s", self.page.url)
            self.node.start()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        systemd.notify("STOPPING=1")
        self._stack.close()

    def run(self) -> None:
        systemd.notify("READY=1")
        self._work()

    def stop(self) -> None:
        """May be called from any thread."""
        self._stopping.set()


def _last_time(node: Node) -> float:
    """The newest trusted time of the run before, or 0."""
    return int(node.outbox.state.get("latest", 0)) / 1000


class _Measuring:
    def __init__(
        self,
        config: Config,
        node: Node,
        hardware: Hardware | None,
        system: System | None,
        stopping: threading.Event,
    ) -> None:
        self._config, self._node, self._stopping = config, node, stopping
        context = PushContext(config.mqtt, node.outbox.state, node=config.node)
        self.sensors = Sensors(
            config.sensors, hardware, context, config.max_rooms + len(config.outdoor.sensors[:1])
        )
        self._found_room = FoundRooms(config, node.rooms)
        self._described: dict[str, object] = {}
        """What its driver last said of each found room."""
        node.sensor_health = self.sensors.health
        self._clock = Clock(_last_time(node), config.trust_clock, system)
        self._fault, self._clock_repair = (
            FaultLog("grading"),
            ClockRepair(node.outbox, node.live, self._clock.latest),
        )

    def run(self) -> None:
        """The watchdog is fed by this thread alone, and only while its last batch was graded."""
        interval, patience = self._config.interval, systemd.patience()
        for _ in range(_FIRST_WAITS):  # The first record waits for a first sample, but not for slow sensors.
            if not all(pusher.tried() for pusher in self.sensors.pushers.values()):
                self._stopping.wait(_FIRST_WAIT)
            elif self.sensors.wait(_FIRST_WAIT) or "ok" in self.sensors.health()["states"]:
                break
        due = time.monotonic()
        while not self._stopping.is_set():
            busy = False
            try:
                if (late := time.monotonic() - due) >= 0:
                    due += interval * (1 + late // interval)
                    self._tick()
                    self._fault.end()
                busy = self._node.sync() | self._clock_repair.step()
                if late >= 0:
                    self._node.report()
            except (Failure, InputError):
                raise
            except Exception as error:
                self._fault.unexpected(error)
            if not self._fault.reason:
                systemd.notify("WATCHDOG=1")
            self._stopping.wait(0 if busy else min(due - time.monotonic(), patience))

    def stop(self) -> None:
        self.sensors.stop()
        self._node.outbox.keep(self.sensors.changes())

    def _tick(self) -> None:
        readings, moment, live = self.sensors.take(), self._clock.read(), self._node.live
        moment = self._clock_repair.follow(moment)
        outside = sorted(key for key, reading in readings.items() if reading.outdoors or key == OUTDOORS)
        outdoors = [readings.pop(key) for key in outside]  # The configured sensors sort first.
        self._update_rooms(readings)
        rooms, elapsed, repeat = live.rooms(), self._clock.system.elapsed(), moment.time <= self._clock.latest
        local = cache(lambda zone: datetime.fromtimestamp(moment.time, zone))
        observations = [
            Observation(
                rooms[key],
                reading._replace(values=rounded(reading.values)),
                moment.time,
                local(rooms[key].zone),
                elapsed,
                repeat,
            )
            for key, reading in readings.items()
        ]
        self._node.pipeline.process(observations, moment.trusted, outdoors)
        if moment.trusted and not repeat:
            self._clock.latest = moment.time
            self._node.kept["latest"] = b"%d" % math.ceil(moment.time * 1000)

    def _update_rooms(self, readings: dict[str, Reading]) -> None:
        """Rooms that a driver finds come and go."""
        live, before = self._node.live, self._described
        self._described = {
            key: (each.template, each.name, each.profile, each.tags)
            for key, each in readings.items()
            if each.template
        }
        if found := sorted(key for key, said in self._described.items() if said != before.get(key)):
            live.add(self._found_room(key, readings[key]) for key in found)
        if gone := live.rooms().keys() - readings.keys():
            live.remove(gone)
            self._node.pipeline.remove(gone)
        if state := self.sensors.changes():
            self._node.outbox.keep(state)

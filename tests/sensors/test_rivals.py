"""Several sensors of one quantity in a room."""

import msgspec
import pytest

from edge_agent.core.durations import DAY
from edge_agent.core.ids import OUTDOORS
from edge_agent.sensors import configure
from edge_agent.sensors.rooms import Inlet, RoomBuffers

WORSE = [
    ("co2_ppm", 500, 2500),
    ("co2_ppm", 800, 1100),
    ("co_ppm", 0, 200),
    ("pm25_ugm3", 3, 60),
    ("voc_index", 100, 480),
    ("temperature_c", 22, 12),
    ("temperature_c", 22, 31),
    ("humidity_pct", 50, 90),
    ("sound_dba", 40, 70),
    ("air_speed_ms", 0.1, 0.4),
]


class Pair:
    """Each has its own table."""

    def __init__(self, name, ranks=(2, 2), room="lab"):
        self.name, self.ranks, self.room, self.now = name, ranks, room, 0.0
        self.start()

    def start(self, saved=None):
        self.rooms, self.buffers = RoomBuffers([self.room], lambda: self.now, 9, saved), []
        for topic, rank in zip("ab", self.ranks, strict=True):
            table = {"driver": "mqtt", "topic": topic, "quantity": self.name, "rank": rank, "expiry": 30}
            self.buffers.append(Inlet(self.rooms, self.room, configure(table)).buffer())

    def read(self, *values, after=60):
        """The value, and why it is missing. A sensor is silent for None."""
        self.now += after
        for buffer, value in zip(self.buffers, values, strict=True):
            if value is not None:
                buffer.put({self.name: value})
        reading = self.rooms.take()[self.room]
        assert reading.partial == bool(reading.missing)
        return reading.values.get(self.name), reading.missing.get(self.name)


@pytest.mark.parametrize(("name", "fine", "bad"), WORSE)
def test_the_worse_counts_wherever_it_is_in_the_file(name, fine, bad):
    assert Pair(name).read(fine, bad) == Pair(name).read(bad, fine) == (bad, None)


def test_a_better_rank_prevails_but_not_over_carbon_monoxide():
    assert Pair("co2_ppm", (1, 3)).read(500, 2500) == (500, None)
    assert Pair("co_ppm", (1, 3)).read(0, 200) == (200, None)


def test_outdoors_the_first_counts_and_the_other_stands_by():
    pair = Pair("temperature_c", room=OUTDOORS)
    assert [pair.read(25, 38), pair.read(35, 25), pair.read(None, 25)] == [(25, None), (35, None), (25, None)]


@pytest.mark.parametrize("ranks", [(2, 2), (1, 3)])
@pytest.mark.parametrize(("name", "fine", "bad"), WORSE)
def test_the_only_one_that_saw_a_fault_is_missed_for_a_day(name, fine, bad, ranks):
    pair = Pair(name, ranks)
    pair.read(bad, fine)
    assert pair.read(None, fine) == (fine, "silent")
    assert pair.read(None, fine + 0.01, after=DAY)[1] is None


@pytest.mark.parametrize(
    ("name", "dead", "other", "then"),
    [
        ("co2_ppm", 2500, 2400, 500),
        ("co2_ppm", 500, 2500, 450),
        ("pm25_ugm3", 6, 1, 2),
        ("temperature_c", 16, 17, 22),
        ("illuminance_lx", 900, 300, 310),
    ],
)
def test_any_other_is_made_up_for(name, dead, other, then):
    pair = Pair(name)
    pair.read(dead, other)
    assert pair.read(None, then) == (then, None)


def test_a_held_value_hides_no_worse_one():
    pair = Pair("co_ppm")
    pair.read(20, 0)
    assert [pair.read(None, value) for value in (1, 200, 0)] == [(1, "silent"), (200, None), (0, None)]


@pytest.mark.parametrize("clean", [True, False])
def test_it_is_missed_after_a_restart_too(clean):
    pair = Pair("co2_ppm")
    pair.read(510, 500)
    pair.rooms.changes(last=False)
    pair.read(2500, 500)
    pair.start(pair.rooms.changes(last=clean))
    assert pair.read(None, 501) == (501, "silent")
    assert pair.read(520, 502) == (520, None)


def test_what_an_earlier_release_saved_opens(caplog):
    pair = Pair("co2_ppm")
    pair.read(2500, 500)
    saved = msgspec.msgpack.decode(pair.rooms.changes(last=True))
    for _, _, quantities, *_ in saved["sensors"]:
        del quantities["co2_ppm"][9:]
    pair.start(msgspec.msgpack.encode(saved))
    assert (pair.read(None, None, after=1), caplog.text) == ((2500, None), "")

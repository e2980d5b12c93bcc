"""When a device that reports by itself is overdue, and what of it outlives a restart."""

import random

import pytest

from edge_agent.sensors import configure, memory
from edge_agent.sensors.link import Link
from edge_agent.sensors.rooms import Inlet, RoomBuffers

HOUR = 3600


class Room:
    def __init__(self, **keys):
        self.now, self.saved = 1000.0, None
        self.sensor = configure({"driver": "mqtt", "preset": "zigbee2mqtt", "device": "a", **keys})
        self.start()

    def start(self):
        self.rooms = RoomBuffers(["lab"], lambda: self.now, 9, self.saved)
        self.inlet = Inlet(self.rooms, "lab", self.sensor)
        self.buffer = self.inlet.buffer()

    def restart(self, clean=True, after=5):
        self.saved = self.rooms.changes(last=clean) or self.saved
        self.now += after
        self.start()

    def read(self, after=0):
        self.now += after
        return self.rooms.take()["lab"]

    def report(self, gaps, **sample):
        """How often it was missed just before it reported."""
        missed = 0
        for gap in gaps:
            missed += bool(self.read(gap).missing)
            self.buffer.put(sample or {"co2_ppm": 600 + self.buffer.samples % 7})
        return missed


@pytest.mark.parametrize(("beat", "overdue"), [(1, 31), (5, 31), (60, 220), (300, 1100), (1800, 6500)])
def test_a_device_on_a_timer_is_overdue_after_a_few_beats(beat, overdue):
    room, jitter = Room(), random.Random(1)
    assert not room.report(beat * jitter.uniform(0.97, 1.03) for _ in range(6))
    assert not room.report([2 * beat, beat, beat, 3 * beat, *[beat] * 5])
    assert room.read(overdue + 3 * beat).missing == {"co2_ppm": "silent"}
    fresh = Room()
    fresh.report([beat] * 6)
    assert fresh.read(overdue).faults == {"mqtt at zigbee2mqtt/a": "silent"}


def test_devices_that_report_on_change_are_hardly_ever_missed():
    """A Zigbee device's way: sooner while the air changes, and once an hour at least."""
    missed = 0
    for seed in range(20):
        chance = random.Random(seed)
        gaps = [
            min(10 + chance.expovariate(1 / pace), HOUR)
            for pace in (900, 60, 3000, 20, 9000)
            for _ in range(30)
        ]
        missed += Room().report(gaps)
    assert missed == 0


def test_long_pauses_are_learnt_and_then_forgotten():
    room = Room()
    assert room.report([60, 400, 3 * HOUR]) == 1
    assert room.report([90, 5 * HOUR, 20, 700, 4 * HOUR]) == 0
    room.report([60] * 6000)
    assert room.read(220).missing


def test_one_outage_does_not_blunt_it_nor_do_any_that_were_announced():
    room = Room()
    room.report([5] * 9 + [HOUR] + [5] * 9)
    for _ in range(3):
        room.buffer.offline = True
        room.report([HOUR] + [5] * 9)
    assert room.read(31).missing


def test_a_device_that_only_seemed_to_be_on_a_timer_raises_one_alarm():
    room, alarms = Room(), []
    for _ in range(3):
        room.report([10] * 12)
        alarms.append(any(room.read(1800).faults.values()))
        room.report([0])
    assert alarms == [True, False, False]


def test_each_quantity_has_its_own_rhythm_and_occupancy_has_none():
    room = Room()
    room.report([5] * 6, co2_ppm=1800, pm25_ugm3=3, occupied=1)
    room.report([5] * 2000, pm25_ugm3=3)
    reading = room.read()
    assert (reading.values, reading.missing) == ({"pm25_ugm3": 3, "occupied": 1}, {"co2_ppm": "silent"})


def test_a_device_whose_clock_lags_is_not_overdue_while_it_reports():
    room = Room()
    for turn in range(60):
        room.buffer.put({"co2_ppm": 600 + turn}, age=90)
        assert not room.read(5).missing
    assert room.read(30).missing


def test_an_expiry_is_the_users_word():
    room = Room(expiry=600)
    room.report([5] * 9)
    assert (bool(room.read(590).missing), bool(room.read(20).missing)) == (False, True)


def test_only_a_value_from_before_the_last_reading_has_an_age():
    room = Room()
    room.report([1])
    assert (room.read(10).ages, room.read(10).ages) == ({}, {"co2_ppm": 20})


def test_a_link_that_is_down_is_the_one_cause_and_its_devices_get_their_turn_afterwards():
    room = Room()
    room.inlet.through(link := Link("the hub", lambda: room.now))
    room.report([600] * 6)
    link.lose("Plug it in.")
    assert not room.read(9).missing
    reading = room.read(3 * HOUR)
    assert (reading.missing, reading.causes) == ({"co2_ppm": "offline"}, {room.buffer.label: "the hub"})
    assert room.buffer.health(room.now)["detail"] == "Plug it in."
    link.restore()
    assert [*room.read(2000).faults.values(), *room.read(200).faults.values()] == [None, "silent"]


def test_a_clean_restart_changes_nothing():
    room = Room()
    room.report([1], co2_ppm=2400)
    room.restart(after=60)
    room.read()
    reading = room.read(1)
    assert (reading.values, reading.ages, reading.partial) == ({"co2_ppm": 2400}, {"co2_ppm": 61}, False)


def test_after_a_crash_an_earlier_value_does_not_come_back():
    room = Room()
    room.report([1], co2_ppm=500)
    room.restart()
    room.saved = room.rooms.changes(last=False)
    room.report([1], co2_ppm=2400)
    room.start()
    assert room.read().missing == {"co2_ppm": "silent"}


def test_after_a_reboot_a_value_is_missing_and_the_rhythm_stays(monkeypatch):
    room = Room()
    room.report([5] * 9)
    room.saved = room.rooms.changes(last=True)
    monkeypatch.setattr(memory, "_boot", lambda: 0.0)
    room.start()
    assert [*room.read(20).faults.values(), *room.read(20).faults.values()] == [None, "silent"]


def test_a_dead_quantity_is_missed_after_a_restart_unless_it_is_ignored_or_long_gone(monkeypatch):
    room = Room()
    room.report([1], co2_ppm=2600, temperature_c=22)
    room.restart(clean=False)
    room.report([1], temperature_c=22)
    assert room.read().missing == {"co2_ppm": "silent"}
    ignoring = Room(ignore=["co2_ppm"])
    ignoring.saved = room.saved
    ignoring.start()
    assert list(ignoring.read().missing) == ["temperature_c"]
    later = memory.today() + memory.FORGET_DAYS + 1
    monkeypatch.setattr(memory, "today", lambda: later)
    room.start()
    assert not room.read().missing


@pytest.mark.parametrize("clean", [True, False])
def test_a_frozen_value_is_found_out_however_often_the_node_restarts(clean):
    room = Room()
    for _ in range(5):
        room.report([600] * 30, co2_ppm=700)
        room.restart(clean)
    room.report([1], co2_ppm=700)
    assert room.read().missing == {"co2_ppm": "stuck"}


def test_a_damaged_memory_costs_only_what_was_learnt(caplog):
    room = Room()
    room.report([1])
    whole = room.rooms.changes(last=True)
    for size in range(1, len(whole)):
        room.saved = whole[:size]
        room.start()
    room.report([1], co2_ppm=700)
    assert room.read().values == {"co2_ppm": 700}
    assert "damaged" in caplog.text


def test_a_source_has_its_rooms_back_before_it_answers():
    def start(saved):
        rooms = RoomBuffers([], lambda: 0.0, 9, saved)
        inlet = Inlet(rooms, "*", configure({"driver": "mqtt", "preset": "tasmota"}))
        inlet.recall()
        return rooms, inlet

    rooms, inlet = start(None)
    inlet.buffer("den", "The den", label="a", tags={"floor": "2"}).put({"co2_ppm": 900})
    reading = start(rooms.changes(last=False))[0].take()["den"]
    assert (reading.name, reading.tags, reading.missing) == ("The den", {"floor": "2"}, {"co2_ppm": "silent"})


def test_among_one_tables_devices_none_hides_a_fault_and_each_has_its_correction():
    rooms = RoomBuffers([], lambda: 0.0, 9)
    table = {"driver": "mqtt", "preset": "tasmota", "corrections": {"den: b": {"offset": {"co2_ppm": -100}}}}
    inlet = Inlet(rooms, "*", configure(table))
    inlet.buffer("den", label="a").put({"co2_ppm": 600, "temperature_c": 16})
    inlet.buffer("den", label="b").put({"co2_ppm": 1900, "temperature_c": 23})
    assert rooms.take()["den"].values == {"co2_ppm": 1800, "temperature_c": 16}


@pytest.mark.parametrize("reports", [3, 4])
def test_a_new_device_that_stops_is_soon_missing_and_late_to_raise_an_alarm(reports):
    room = Room()
    room.report([5] * reports)
    readings = [room.read(after) for after in (31, HOUR, HOUR)]
    assert [each.missing for each in readings] == [{"co2_ppm": "silent"}] * 3
    assert [any(each.faults.values()) for each in readings] == [False, False, True]


def test_a_device_that_reports_in_even_bursts_is_missed_only_after_its_first():
    room = Room()
    room.report([5] * 3)
    assert [room.report([1800, 5, 5, 5]) for _ in range(3)] == [1, 0, 0]

"""From samples to a reading: means, the better part, estimates, calibration, and rooms that are found."""

import json
from math import inf, nan
from typing import ClassVar

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from edge_agent.core.quantities import QUANTITIES
from edge_agent.errors import InputError
from edge_agent.sensors import Hardware, Measure, PushedSensor, Pusher, Sensors, configure
from edge_agent.sensors.calibration import correct


class Anything(PushedSensor, kw_only=True):
    """Gives whatever a test pushes through the inlets."""

    gives: ClassVar = dict.fromkeys(QUANTITIES, Measure(expected=False))

    @classmethod
    def pusher(cls, inlets, context):
        return Keeper(inlets)


class Keeper(Pusher):
    def __init__(self, inlets):
        self.inlets = inlets

    def health(self):
        return {"heard": 1}


class Node(Hardware):
    now = 0.0

    def __init__(self, room="lab", max_rooms=10_000, **keys):
        super().__init__()
        self.sensors = Sensors({room: [Anything(driver="anything", **keys)]}, self, None, max_rooms)
        (self.inlet,) = self.sensors.pushers["anything"].inlets

    def monotonic(self):
        return self.now

    def reading(self, *samples):
        for sample in samples:
            self.inlet.buffer().put(sample)
        return self.sensors.take()["lab"]


def test_samples_are_averaged_sound_by_energy_and_presence_by_its_peak():
    node = Node()
    first, second = (
        {"co2_ppm": 600, "sound_dba": 40, "occupied": 1},
        {"co2_ppm": 800, "sound_dba": 70, "occupied": 0},
    )
    assert node.reading(first, second).values == approx(
        {"co2_ppm": 700, "sound_dba": 66.994, "occupied": 1}, abs=1e-3
    )
    assert node.reading().values == second


@pytest.mark.parametrize("value", [nan, inf, -inf, -5, 119])
def test_an_impossible_value_is_not_measured(value):
    reading = Node().reading({"humidity_pct": 40}, {"humidity_pct": value, "co2_ppm": 600})
    assert (reading.values, reading.missing) == ({"co2_ppm": 600}, {"humidity_pct": "out of range"})


@given(
    st.lists(st.dictionaries(st.sampled_from(list(QUANTITIES)), st.floats()), max_size=5),
    st.floats(-1e6, 1e6),
    st.floats(0.001, 1000),
)
def test_whatever_is_pushed_a_reading_holds_only_possible_floats(samples, offset, gain):
    node = Node(offset=dict.fromkeys(QUANTITIES, offset), gain=dict.fromkeys(QUANTITIES, gain))
    reading = node.reading(*samples)
    assert all(
        isinstance(value, float) and QUANTITIES[name].possible(value)
        for name, value in reading.values.items()
    )
    assert not reading.values.keys() & reading.missing.keys()


def test_a_samples_age_counts_towards_its_expiry():
    node = Node(expiry=100)
    node.inlet.buffer().put({"co2_ppm": 600}, age=90)
    assert node.reading().values == {"co2_ppm": 600}
    node.now = 11
    assert node.reading().missing == {"co2_ppm": "silent"}


def test_a_sensor_that_has_never_spoken_makes_the_reading_partial_and_in_time_a_fault():
    node = Node(expiry=100)
    assert (node.reading().partial, node.reading().faults) == (True, {"anything": None})
    node.now = 101
    assert node.reading().faults == {"anything": "silent"}


def test_rooms_are_found_up_to_the_limit_and_health_stays_small():
    node = Node("*", max_rooms=5000)
    for number in range(5000):
        node.inlet.buffer(f"room-{number}", f"Room {number}").put({"co2_ppm": nan if number == 4321 else 600})
    assert node.inlet.buffer("one-more") is None
    readings, health = node.sensors.take(), node.sensors.health()
    assert len(readings) == 5000
    assert (readings["room-7"].template, readings["room-7"].name) == ("*", "Room 7")
    assert health["states"] == {"ok": 4999, "out of range": 1}
    assert health["sensors"][0]["room"] == "room-4321"
    assert health["drivers"] == {"anything": {"heard": 1}}
    assert len(json.dumps(health, allow_nan=False)) < 50_000


def test_a_found_room_goes_with_its_last_device_and_frees_its_place():
    node = Node("*", max_rooms=1)
    node.inlet.drop(node.inlet.buffer("old"))
    assert (node.sensors.take(), node.sensors.health()["states"]) == ({}, {})
    node.inlet.buffer("new").put({"co2_ppm": 600})
    assert node.sensors.take()["new"].values == {"co2_ppm": 600}


def test_a_wired_part_cannot_find_rooms():
    with pytest.raises(InputError, match="Give its room an id"):
        Sensors({"*": [configure({"driver": "sht4x"})]})


@pytest.mark.parametrize("order", [["scd4x", "sht4x"], ["sht4x", "scd4x"]])
def test_the_better_part_is_used_and_the_other_stands_by(rig, order):
    parts = {name: rig.wire(name) for name in order}
    parts["scd4x"].error["temperature_c"] = 2
    assert rig.settle().values["temperature_c"] == approx(23, abs=0.2)
    parts["sht4x"].unplug()
    reading = rig.settle()
    assert reading.values["temperature_c"] == approx(25, abs=0.2)
    assert (reading.missing, reading.faults) == ({}, {"sht4x at i2c-1 0x44": "silent"})
    parts["sht4x"].plug()
    assert rig.settle().values["temperature_c"] == approx(23, abs=0.2)


def test_rank_and_ignore_overrule_the_usual_choice(rig):
    rig.wire("sht4x")
    rig.wire("scd4x", rank=0, ignore=["humidity_pct"]).error |= {"temperature_c": 2, "humidity_pct": 10}
    values = rig.settle().values
    assert (values["temperature_c"], values["humidity_pct"]) == approx((25, 45), abs=0.3)


def test_an_estimate_never_hides_a_measurement_whatever_its_rank(rig):
    rig.wire("sen6x", rank=0)
    direct = rig.wire(
        "modbus_multigas", preset=None, rank=9, registers=[{"quantity": "tvoc_ugm3", "register": 5}]
    )
    reading = rig.settle()
    assert (reading.values["tvoc_ugm3"], reading.estimated) == (approx(910, abs=20), [])
    direct.unplug()
    rig.hardware.sleep(0)
    reading = rig.settle()
    assert (reading.values["tvoc_ugm3"], reading.estimated) == (approx(420, abs=20), ["tvoc_ugm3"])
    assert (reading.missing, reading.partial) == ({"tvoc_ugm3": "unplugged"}, True)


def test_an_index_is_never_published_as_a_concentration(rig):
    rig.wire("sen6x")
    reading = rig.settle()
    assert "nox_ugm3" not in reading.values
    assert (reading.values["nox_index"], reading.values["voc_index"]) == approx((1, 183), abs=1.5)
    assert reading.estimated == ["tvoc_ugm3"]


@pytest.mark.parametrize(
    ("name", "keys", "estimated"),
    [
        ("ens160", {}, ["tvoc_ugm3"]),
        ("modbus_multigas", {}, ["tvoc_ugm3"]),
        ("veml7700", {}, []),
        ("veml7700", {"placement": "wall"}, ["illuminance_lx"]),
    ],
)
def test_what_is_an_estimate(rig, name, keys, estimated):
    rig.wire(name, **keys)
    assert rig.settle().estimated == estimated


@pytest.mark.parametrize("ignore", [[], ["temperature_c"]])
def test_a_temperature_offset_also_corrects_humidity(rig, ignore):
    # Air of 22 °C and 50 % that is warmed to 32 °C: the steam tables give 2.645 and 4.759 kPa.
    rig.air |= {"temperature_c": 32, "humidity_pct": 50 * 2.645 / 4.759}
    rig.wire("sht4x", offset={"temperature_c": -10}, ignore=ignore)
    values = rig.run(10).values
    assert values["humidity_pct"] == approx(50, abs=0.2)
    assert values.get("temperature_c", 22) == approx(22, abs=0.1)


def test_gain_comes_before_offset_and_the_result_stays_possible():
    sensor = configure(
        {"driver": "veml7700", "gain": {"illuminance_lx": 2}, "offset": {"illuminance_lx": -10}}
    )
    assert [correct(sensor, "illuminance_lx", lux) for lux in (100, 1)] == [190, 0]


@pytest.mark.parametrize(("name", "codes"), [("scd4x", (0x2416, 0x2427)), ("sen66", (0x6711, 0x6736))])
def test_self_calibration_and_altitude_reach_the_part_again_after_a_power_cut(rig, name, codes):
    part = rig.wire(name, self_calibration=False, altitude=1600)
    for _ in range(2):
        part.power_cycle()
        rig.run(40)
        assert [part.settings[code] for code in codes] == [[0], [1600]]


def test_s8_self_calibration_is_written_once_and_only_on_request(rig):
    untouched, part = rig.wire("senseair_s8"), rig.wire("senseair_s8", self_calibration=False)
    for _ in range(3):
        rig.run(3)
        part.poller.close()
    assert (part.calibration_hours, part.eeprom_writes, untouched.eeprom_writes) == (0, 1, 0)


@pytest.mark.parametrize("name", ["senseair_s8", "mhz19"])
def test_altitude_makes_up_for_thin_air(rig, name):
    rig.wire(name, altitude=1500)  # 84.56 kPa in the standard atmosphere
    assert rig.run(20).values["co2_ppm"] == approx(400 + 510 * 101.325 / 84.56, abs=5)

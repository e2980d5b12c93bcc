"""A part that is silent, unplugged, warming up, stuck or garbled is not graded, and comes back by itself."""

import logging
import os
import threading

import pytest
from pytest import approx

from edge_agent.emulators import EMULATORS, Kit
from edge_agent.emulators.part import SerialPart
from edge_agent.sensors import Sensors, configure
from tests.sensors.rig import ROOM
from tests.support.servers import wait_for

PARTS = [name for name in EMULATORS if name not in ("sen66", "sen69c", "modbus_noise")]
SERIAL = [name for name in PARTS if issubclass(EMULATORS[name], SerialPart)]


def all_missing(part, reason):
    return dict.fromkeys(part.sensor.measures(), reason)


@pytest.mark.parametrize("fault", ["silent", "garbled"])
@pytest.mark.parametrize("name", PARTS)
def test_a_failing_part_gives_its_reason_and_no_value_and_then_recovers(rig, name, fault):
    part = rig.wire(name)
    good = rig.settle().values
    setattr(part, fault, True)
    # Waiting for a serial reply takes real time, so those parts are asked only twice.
    asked = name in SERIAL and name not in ("ze08", "pms5003")
    reading = rig.skip(11) if asked else rig.run(part.sensor.lifetime + 3)
    assert (reading.values, reading.missing) == ({}, all_missing(part, fault))
    assert reading.partial
    assert reading.faults == {part.sensor.label: fault}
    health = rig.health(part)
    assert health["state"] == fault
    assert health["errors"] > 0
    assert health["detail"].endswith(".")
    setattr(part, fault, False)
    assert rig.settle(25).values == approx(good, rel=0.05)


@pytest.mark.parametrize("name", PARTS)
def test_a_part_is_picked_up_again_after_losing_power_unnoticed(rig, name):
    part = rig.wire(name)
    good = rig.settle().values
    part.power_cycle()
    assert rig.settle(40).values == approx(good, rel=0.05)


@pytest.mark.parametrize("name", SERIAL)
def test_an_unplugged_adapter_is_reopened_by_its_stable_name(rig, name):
    part = rig.wire(name)
    good = rig.settle().values
    before = os.path.realpath(part.table["port"])
    part.unplug()
    rig.hardware.sleep(0)
    assert rig.run(15).missing == all_missing(part, "unplugged")
    assert "Plug the adapter in" in rig.health(part)["detail"]
    # Other adapters take the free numbers, as after a boot.
    others = [end for _ in range(3) for end in os.openpty()]
    part.plug()
    assert rig.settle().values == approx(good, rel=0.05)
    assert os.path.realpath(part.table["port"]) != before
    for end in others:
        os.close(end)


@pytest.mark.parametrize(("period", "lifetime"), [(1, 10), (2, 10), (20, 60)])
def test_the_last_sample_expires_after_three_periods_and_ten_seconds_at_least(rig, period, lifetime):
    part = rig.wire("sht4x", period=period)
    rig.run(0)
    part.silent = True
    assert rig.run(lifetime - 0.5).values
    assert not rig.run(1).values


def test_samples_from_before_a_failure_do_not_outlive_it_in_a_long_interval(rig):
    part = rig.wire("sht4x")
    rig.rooms.take, take = lambda: {"lab": None}, rig.rooms.take
    rig.run(60)
    part.silent = True
    rig.run(60)
    part.silent, rig.air["temperature_c"] = False, 30
    rig.run(10)
    assert take()["lab"].values["temperature_c"] == approx(30, abs=0.1)


def test_one_bad_checksum_is_counted_and_costs_nothing(rig):
    part = rig.wire("pms5003", warm_up=None)
    rig.run(40)
    part.garbled = True
    rig.run(3)
    part.garbled = False
    assert not any(rig.run(1).partial for _ in range(20))
    assert rig.health(part)["errors"] >= 1


@pytest.mark.parametrize("name", ["sen66", "sen6x", "sen69c"])
def test_a_no_value_code_is_no_value(rig, name):
    rig.wire(name).slow_start = True
    first = rig.run(4)
    assert first.values.keys() == {"pm25_ugm3", "pm10_ugm3", "temperature_c", "humidity_pct"}
    assert set(first.missing.values()) == {"warming up"}
    assert not rig.run(70).partial


def test_warm_up_values_are_not_graded_at_the_start_or_after_a_reset(rig):
    part = rig.wire("mhz19", warm_up=None)
    part.slow_start = True
    for _ in range(2):
        part.power_cycle()
        readings = [rig.run(5) for _ in range(45)]
        assert readings[20].missing == {"co2_ppm": "warming up"}
        assert readings[20].faults == {part.sensor.label: None}
        assert all(each.values.get("co2_ppm", 910) == approx(910, abs=20) for each in readings)
        assert readings[-1].values


@pytest.mark.parametrize("name", ["mhz19", "senseair_s8", "ze08", "pms5003"])
def test_a_short_silence_means_a_new_warm_up(rig, name):
    part = rig.wire(name, warm_up=60)
    assert rig.run(70).values
    part.silent = True
    rig.run(8 if name in ("ze08", "pms5003") else 0)
    rig.skip(0)
    part.silent = False
    assert rig.run(30).missing == all_missing(part, "warming up")


def test_each_quantity_has_its_own_warm_up(rig):
    rig.wire("sen6x", warm_up=None)
    assert rig.run(10).missing.keys() == {"pm25_ugm3", "pm10_ugm3", "hcho_ugm3", "tvoc_ugm3"}
    assert rig.run(60).missing.keys() == {"hcho_ugm3", "tvoc_ugm3"}
    assert rig.run(600).missing.keys() == {"tvoc_ugm3"}


def test_a_part_that_never_gets_ready_is_faulty(rig):
    part = rig.wire("pcbartists_db", period=60)
    part.powered = float("inf")
    assert rig.run(3600).missing == {"sound_dba": "warming up"}
    assert rig.run(3700).faults == {part.sensor.label: "faulty"}


@pytest.mark.parametrize("name", ["sht4x", "tmp117", "scd4x"])
def test_a_stuck_part_is_not_graded_until_it_moves(rig, name):
    part = rig.wire(name, period=30)
    rig.run(60)
    part.stuck = True
    assert not rig.run(part.sensor.stuck_after - 100).partial
    assert rig.run(200).missing == all_missing(part, "stuck")
    part.stuck = False
    assert not rig.run(200).partial


def test_a_stuck_part_is_restarted(rig):
    part = rig.wire("sht4x")
    run = part.run

    def reset_fixes(code, arguments):
        part.stuck &= code != 0x94
        return run(code, arguments)

    part.run = reset_fixes
    rig.run(10)
    part.stuck = True
    assert not rig.run(700).partial
    assert not part.stuck


def test_what_may_rest_is_not_stuck(rig):
    rig.air |= {"pm25_ugm3": 0, "hcho_ugm3": 0, "sound_dba": 20, "illuminance_lx": 0, "co2_ppm": 9000}
    for name in ("pcbartists_db", "veml7700", "mhz19"):
        rig.wire(name, stuck_after=60, period=10).stuck = True
    part = rig.wire("sen6x", stuck_after=60, period=10)
    sense = part.sense
    part.sense = lambda name, noise=0: sense(name, noise if name in ("temperature_c", "humidity_pct") else 0)
    reading = rig.run(300)
    assert reading.missing == {}
    assert [reading.values[name] for name in ("nox_index", "pm25_ugm3", "co2_ppm")] == [1, 0, 5000]


def test_clean_air_is_not_believed_of_a_part_that_hangs_as_a_whole(rig):
    rig.air |= {"pm25_ugm3": 0, "hcho_ugm3": 0}
    rig.wire("sen6x", stuck_after=60, period=10).stuck = True
    assert rig.run(300).missing.keys() >= {"temperature_c", "pm25_ugm3", "hcho_ugm3"}


def test_co2_under_outdoor_air_is_reported_as_drift_for_a_day(rig):
    part = rig.wire("scd4x", period=600)
    rig.air["co2_ppm"] = 420
    rig.run(3000)
    assert rig.health(part)["state"] == "ok"
    part.error["co2_ppm"] = -70
    rig.run(1200)
    rig.air["co2_ppm"] = 900
    assert "co2_ppm" in rig.run(80_000).values
    assert rig.health(part)["state"] == "drifting"
    assert "roomgrade calibrate" in rig.health(part)["detail"]
    rig.run(8000)
    assert rig.health(part)["state"] == "ok"


def test_a_fault_is_logged_once_when_it_starts_and_once_when_it_ends(rig, caplog):
    caplog.set_level(logging.INFO, "edge_agent.sensors")
    part = rig.wire("sht4x")
    rig.run(10)
    part.silent = True
    rig.run(600)
    part.silent = False
    rig.run(60)
    assert [record.levelname for record in caplog.records] == ["WARNING", "INFO"]
    assert "lab: sht4x at i2c-1 0x44 is silent. Nothing answers" in caplog.text


def test_a_bug_in_a_driver_does_not_end_its_polling(rig, caplog):
    part = rig.wire("sht4x")
    part.room = dict
    assert rig.run(60).missing == all_missing(part, "faulty")
    assert caplog.text.count("Traceback") == 1
    part.room = lambda: ROOM
    assert not rig.run(10).partial


def test_a_hung_part_delays_no_other_bus_and_no_reading():
    released = threading.Event()
    with Kit(["sht4x"], lambda: ROOM) as kit:
        kit.add("tmp117", lambda: released.wait() and ROOM, bus=2)
        sensors = Sensors(
            {"lab": [configure(table | {"period": 0.02}) for table in kit.tables]}, kit.hardware
        )
        sensors.start()
        try:
            wait_for(lambda: max(each["samples"] for each in sensors.health()["sensors"]) > 20)
            assert list(sensors.take()["lab"].missing) == ["globe_c"]
        finally:
            released.set()
            sensors.stop()


def test_ens160_says_when_it_is_warm_and_stays_warm_when_the_service_restarts(rig):
    part = rig.wire("ens160")
    part.slow_start = True
    assert rig.run(170).missing == {"tvoc_ugm3": "warming up"}
    assert rig.run(20).values
    part.poller.close()
    assert rig.settle().values


@pytest.mark.parametrize(
    ("name", "keys", "quantity", "level"),
    [
        ("mhz19", {"altitude": 500}, "co2_ppm", 5000),
        ("senseair_s8", {"altitude": 500}, "co2_ppm", 10_000),
        ("ze08", {}, "hcho_ugm3", 6140),
        ("sen6x", {}, "hcho_ugm3", 2456),
        ("sfa30", {}, "hcho_ugm3", 1228),
        ("dgs2", {}, "nox_ugm3", 50_000),
        ("pms5003", {}, "pm25_ugm3", 999),
        ("pcbartists_db", {}, "sound_dba", 120),
        ("modbus_noise", {}, "sound_dba", 130),
        ("modbus", {}, "air_speed_ms", 2),
    ],
)
def test_a_hazard_that_holds_a_part_at_its_full_scale_stays_in_the_reading(rig, name, keys, quantity, level):
    part = rig.wire(name, stuck_after=20, **keys)
    part.sense = lambda name, noise=0: (ROOM | {quantity: level})[name]
    assert rig.settle(60).values[quantity] >= 0.99 * level


def test_an_mhz19_that_resets_between_two_polls_does_not_turn_stale_air_fresh(rig):
    rig.air["co2_ppm"] = 1800
    part = rig.wire("mhz19", warm_up=None)
    assert rig.run(200).values
    part.slow_start, part.powered = True, rig.hardware.monotonic() - 3
    readings = [rig.run(5) for _ in range(40)]
    assert readings[1].missing == {"co2_ppm": "warming up"}
    assert all(each.values.get("co2_ppm", 1800) == approx(1800, abs=20) for each in readings)
    assert readings[-1].values


def test_airing_a_room_is_no_reset(rig):
    rig.wire("mhz19", warm_up=5)
    rig.run(10)
    for step in range(100):
        rig.air["co2_ppm"] = 420 + 4000 * 0.8**step
        assert not rig.run(2).partial


def test_an_sfa30_that_answers_with_zeros_has_not_measured(rig):
    part = rig.wire("sfa30")
    rig.run(20)
    run = part.run
    part.run = lambda *command: run(*command) if part.measuring_since else (0.001, [0, 0, 0])
    part.power_cycle()
    assert all(rig.run(1).values.get("temperature_c", 23) == approx(23, abs=1) for _ in range(30))
    assert rig.health(part)["state"] == "silent"
    part.run = run
    assert not rig.settle(30).partial

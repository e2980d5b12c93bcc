import math

import numpy as np
import pytest

from edge_agent.context.screen import Screen, fault_codes
from edge_agent.history import read_log
from tests.context.rig import frame


def doubts(name, values):
    screen = Screen()
    one_by_one = [bool(screen({name: value})) for value in values]
    assert fault_codes({name: np.array(values, np.float32)})[name].tolist() == one_by_one
    return [value for value, doubted in zip(values, one_by_one, strict=True) if doubted]


@pytest.mark.parametrize(
    ("name", "usual", "code"),
    [
        *(("temperature_c", 22.4, code) for code in (-100, -127, 327.7, 85.0, 0, -45, 99.9, 6553.5)),
        *(("pm25_ugm3", 6, code) for code in (43_521, 65_535, 6553.5, -1)),
        *(("co2_ppm", 600, code) for code in (65_535, 60_548, 9999, 150, 0)),
        ("tvoc_ugm3", 200, 65_535 * 2.29),
        ("humidity_pct", 45, 0),
    ],
)
def test_a_jump_to_a_fault_code_is_not_believed_however_long_it_stays(name, usual, code):
    assert doubts(name, [usual, code, code, code, usual]) == [code] * 3


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("temperature_c", [22, 70, 80, 85, 90, 99.9, 108, 115]),
        ("temperature_c", [3, 0, -35, -40, -45]),
        ("co2_ppm", [450, 8000, 9999, 30_000, 45_000, 65_535]),
        ("co2_ppm", [450, 12_000, 340]),
        ("pm25_ugm3", [0, 999.9, 4, 6000, 11_000, 20_000]),
        ("illuminance_lx", [0, 90_000]),
    ],
)
def test_what_a_room_can_really_have_is_kept(name, values):
    assert doubts(name, values) == []


@pytest.mark.parametrize(
    ("name", "values", "doubted"),
    [
        ("co2_ppm", [600, 50_000, 62_000, 61_000], [50_000]),
        ("temperature_c", [22, 140, 180, 230], [140]),
        ("temperature_c", [22, 55, 85, 120, 200], [85]),
        ("pm25_ugm3", [6, 12_000, 14_000], [12_000]),
        ("pm25_ugm3", [6, 43_521, 43_777, 65_535], [43_521, 43_777, 65_535]),
        ("co2_ppm", [600, 50_000, 610, 62_000], [50_000, 62_000]),
        ("temperature_c", [22, 85, 327.7], [85, 327.7]),
    ],
)
def test_a_fire_or_a_leak_is_told_from_a_code_by_rising_further(name, values, doubted):
    assert doubts(name, values) == doubted


def test_zero_degrees_beside_zero_humidity_is_a_failed_sensor_even_at_the_start():
    assert sorted(Screen()({"temperature_c": 0, "humidity_pct": 0})) == ["humidity_pct", "temperature_c"]
    assert Screen()({"temperature_c": 0, "humidity_pct": 80, "co2_ppm": "warming up"}) == []
    assert len(Screen()({"temperature_c": -1, "humidity_pct": -1, "co2_ppm": -1})) == 3
    found = fault_codes({"temperature_c": np.array([0, -17.778, 0]), "humidity_pct": np.array([0, 0, 80])})
    assert found["temperature_c"].tolist() == [True, True, False]


def test_a_lone_thermometer_that_starts_at_zero_is_not_yet_believed():
    assert (doubts("temperature_c", [0, 0, 0.1, 0]), doubts("outdoor_c", [0])) == ([0, 0], [])


def test_a_restart_makes_no_fault_code_believed_and_no_hazard_doubted(site):
    lab = site()
    for air, co2 in ((22, 8000), (0, 9999)):
        lab.stay(2, temperature_c=air, humidity_pct=45, co2_ppm=co2)
    lab.restart()
    (record,) = lab.stay(1, temperature_c=0, humidity_pct=45, co2_ppm=9999)
    assert (list(record["missing"]), record["danger"]) == (["temperature_c"], ["co2_ppm"])


def test_a_carbon_monoxide_cell_may_idle_just_under_zero(site):
    idle, code = (site().stay(1, co_ppm=value)[0] for value in (-0.4, -1))
    assert (idle["readings"], list(code["missing"])) == ({"co_ppm": 0}, ["co_ppm"])


def test_a_calibration_can_lift_co2_over_the_floor():
    assert Screen(lambda _, value: value + 200)({"co2_ppm": 250}) == []


def test_samples_and_columns_are_judged_alike():
    chance = np.random.default_rng(1)
    for _ in range(50):
        values = chance.choice([22, 78, 85, 92, 99.9, 108, 112, 121, 0, 5, -40, -100, 600], 60)
        assert doubts("temperature_c", values.tolist())


@pytest.mark.parametrize(
    ("name", "value", "read"),
    [("o3_ugm3", -6, 0), ("hcho_ugm3", -2.5, 0), ("nox_ugm3", -4, 0), ("humidity_pct", 101, 100)],
)
def test_a_sensor_may_drift_a_little_past_what_is_possible(site, name, value, read):
    record = site().stay(1, **{name: value})[0]
    assert (record["readings"], record["partial"]) == ({name: read}, False)
    assert record["grade"] == ("poor" if read else "excellent")
    assert doubts(name, [value, 20 * value]) == [20 * value]


def test_minus_one_is_drift_only_if_the_readings_sank_there():
    assert doubts("o3_ugm3", [30, -1, -1, 30, -1.963]) == [-1, -1, -1.963]
    assert doubts("o3_ugm3", [1, -1, -1, 0, -1.963]) == []


def test_a_log_allows_the_same_drift_and_no_code():
    ozone, wet = [30, -1, 2, -6, -90, None], [99, 101, 110, 119, math.nan, None]
    found = read_log(frame(6, 60, o3_ugm3=lambda at: ozone[int(at)], humidity_pct=lambda at: wet[int(at)]))
    assert found.frame["o3_ugm3"].to_list()[:5] == [30, None, 2, 0, None]
    assert found.frame["humidity_pct"].to_list()[:5] == [99, 100, 100, None, None]


def test_fog_is_not_stuck(site):
    lab = site(step=3600)
    assert lab.stay(60 * 60, humidity_pct=99.9)[-1]["readings"] == {"humidity_pct": 99.9}

"""No false all-clear: hazards, dangers, and quantities that have gone missing."""

from datetime import datetime

import numpy as np
import pytest

from edge_agent import Grader
from edge_agent.core.context import NEEDED_BY, missing_bits
from edge_agent.core.quantities import conversion
from edge_agent.core.record import flatten, level_of, row_of
from tests.support.readings import each, rooms_in_context

NOON, SUNDAY = datetime(2027, 3, 1, 12), datetime(2027, 3, 7, 12)
FINE = {"temperature_c": 22.3, "humidity_pct": 45, "co2_ppm": 500, "pm25_ugm3": 3}
OFFICE = Grader("office")


def graded(reading, time=NOON, estimated=(), grader=OFFICE):
    return grader.grade(reading, time, estimated).to_dict()


@pytest.mark.parametrize(
    ("spec", "value"),
    [
        ("co:ppm", 150),
        ("co:mg/m3", 40),
        ("radon:Bq/m³", 900),
        ("radon:pCi/L", 9),
        ("o3:ppb", 150),
        ("pm10_ugm3", 300),
    ],
)
def test_each_hazard_is_poor(spec, value):
    found = conversion(spec)
    record = graded(FINE | {found.quantity.name: value * found.scale})
    assert (record["grade"], record["cause"]) == ("poor", found.quantity.name)


def test_radon_is_judged_on_its_mean_of_days():
    assert graded({"radon_bqm3": 400, "radon_mean_bqm3": 60})["grade"] == "excellent"
    record = graded({"radon_bqm3": 60, "radon_mean_bqm3": 400})
    assert (record["grade"], record["advice"][:28]) == ("poor", "Radon has averaged 400 Bq/m³")


def test_a_voc_index_gives_an_estimate_of_tvoc_unless_that_is_measured():
    readings = [
        {"voc_index": 480},
        {"voc_index": 480, "tvoc_ugm3": 600},
        {"voc_index": 495},
        {"voc_index": 100},
    ]
    records = OFFICE.grade_each(readings)
    assert [(r["grade"], r["readings"]["tvoc_ugm3"], r["estimated"]) for r in records] == [
        ("fair", 2807, ["tvoc_ugm3"]),
        ("fair", 600, []),
        ("poor", 3908, ["tvoc_ugm3"]),
        ("excellent", 216, ["tvoc_ugm3"]),
    ]
    assert records == [graded(reading, None) for reading in readings]
    assert records[0]["domains"] == graded({"tvoc_ugm3": 2807}, None, ["tvoc_ugm3"])["domains"]


@pytest.mark.parametrize(
    ("reading", "estimated", "grade"),
    [
        ({"tvoc_ugm3": 4580}, ["tvoc_ugm3"], "poor"),
        ({"humidity_pct": 95}, [], "poor"),
        ({"nox_ugm3": 38}, [], "good"),
        ({"nox_ugm3": 25}, [], "excellent"),
        ({"temperature_c": 22, "air_speed_ms": 0.35}, [], "poor"),
        ({"temperature_c": 22.5, "air_speed_ms": 0.1}, [], "excellent"),
        ({"temperature_c": 27, "air_speed_ms": 0.6}, [], "excellent"),  # A fan in a warm room is no draught.
        ({"co_ppm": 50}, ["co_ppm"], "poor"),
        ({"temperature_c": 35}, ["temperature_c"], "poor"),
        ({"temperature_c": 9, "met": 3, "clo": 1.2}, [], "poor"),
    ],
)
def test_what_used_to_pass(reading, estimated, grade):
    assert graded(reading, NOON, estimated)["grade"] == grade


def test_draught_follows_the_categories_of_iso_7730():
    air, speed = (grid.ravel() for grid in np.meshgrid(np.arange(20, 23.1, 0.5), np.arange(0.06, 0.4, 0.01)))
    rate = (34 - air) * (speed - 0.05) ** 0.62 * (0.37 * speed * 40 + 3.14)
    found = OFFICE.grade_many({"temperature_c": air, "air_speed_ms": speed}, details=True)[
        "air_speed_ms_level"
    ]
    clear = np.abs(rate[:, None] - [10, 20, 30]).min(axis=1) > 2
    assert found[clear].tolist() == (1 + np.searchsorted([10, 20, 30], rate[clear])).tolist()


@pytest.mark.parametrize(
    ("reading", "time", "danger"),
    [
        ({"co_ppm": 50}, SUNDAY, ["co_ppm"]),
        ({"co_ppm": 49.9, "co2_ppm": 4999, "temperature_c": 34.9}, NOON, []),
        ({"co2_ppm": 5000, "occupied": 0}, NOON, ["co2_ppm"]),
        ({"temperature_c": 35, "co_ppm": 400}, NOON, ["co_ppm", "temperature_c"]),
        ({"temperature_c": 9}, NOON, ["temperature_c"]),
        ({"temperature_c": 9}, None, ["temperature_c"]),
        ({"temperature_c": 36}, SUNDAY, []),
        ({"temperature_c": 36, "occupied": 0, "in_use": 1}, SUNDAY, ["temperature_c"]),
        ({"temperature_c": 8, "in_use": 0}, NOON, []),
        ({"temperature_c": 34, "humidity_pct": 90}, NOON, ["temperature_c"]),
        ({"temperature_c": 34, "humidity_pct": 60}, NOON, []),
        ({"temperature_c": 30, "humidity_pct": 100}, NOON, []),
        ({"temperature_c": 70}, SUNDAY, ["temperature_c"]),
        ({"temperature_c": 3, "in_use": 0}, NOON, ["temperature_c"]),
    ],
)
def test_danger(reading, time, danger):
    record = graded(reading, time)
    assert record["danger"] == danger
    assert record["advice"].startswith("Danger!") == bool(danger)
    column = OFFICE.grade_many(reading, time)["danger"][0]
    assert column == flatten(record).get("danger") == (" ".join(danger) or None)


def test_a_motion_sensor_does_not_see_who_sleeps_in_a_hot_home():
    found = Grader("home").grade_many({"temperature_c": [36, 8], "occupied": 0}, "2027-03-01T02:00")
    assert found["danger"].tolist() == ["temperature_c", None]


def test_nobody_is_expected_in_a_garage_but_frost_counts():
    columns = {"temperature_c": [6, 45, 45, 2], "occupied": [None, None, 1, None]}
    found = Grader("utility").grade_many(columns, NOON)
    assert [*map(bool, found["danger"])] == [False, False, True, True]
    assert found["level"].tolist() == [1, 1, 4, 4]


def test_a_guess_at_co2_is_no_danger():
    record = graded({"co2_ppm": 8000}, NOON, ["co2_ppm"])
    assert (record["grade"], record["danger"]) == ("poor", [])


def test_a_held_value_keeps_the_grade_down():
    record = graded(FINE | {"co2_ppm": 1800, "missing_bits": missing_bits(["co2_ppm"])})
    assert (record["grade"], record["cause"], record["partial"]) == ("poor", "co2_ppm", True)
    assert (record["held"], [*record["missing"]]) == ({"co2_ppm": 1800}, ["co2_ppm"])
    assert "co2_ppm" not in record["readings"]
    assert record["advice"].startswith("CO2 was last 1800 ppm") and "incomplete" in record["advice"]


@pytest.mark.parametrize("held", [None, 500, 900])
def test_a_domain_that_lacks_a_quantity_is_never_good(held):
    record = graded(FINE | {"co2_ppm": held, "missing_bits": missing_bits(["co2_ppm"])})
    air = record["domains"]["air"]
    assert (record["grade"], air["grade"], air["reason"]) == ("good", None, "incomplete")
    assert record["score"] < 75 and level_of("pm25_ugm3", record) == 1
    assert "incomplete" in record["advice"] and "Nothing needs doing" not in record["advice"]


def test_a_room_with_no_whole_domain_has_no_grade():
    result = OFFICE.grade({"pm25_ugm3": 3, "missing_bits": missing_bits(["co2_ppm"])})
    assert (result.grade, result.score, result.cause, result.to_dict()["belief"]) == (None,) * 4


def test_a_silent_sensor_holds_the_room_back_and_the_outdoors_does_not():
    assert graded(FINE | {"missing_bits": missing_bits([], unheard=True)})["grade"] == "good"
    assert graded(FINE | {"missing_bits": missing_bits(["outdoor_c"])})["grade"] == "excellent"


@pytest.mark.parametrize("profile", ["office", "bedroom"])
def test_no_grade_improves_when_sensors_die_and_each_record_grades_again_to_the_same(profile):
    grader, random, columns = Grader(profile), np.random.default_rng(1), rooms_in_context(500, seed=1)
    columns["voc_index"] = np.where(random.random(500) < 0.3, 300, np.nan)
    times = np.datetime64("2027-03-01") + np.arange(500) * np.timedelta64(17, "m")
    whole = grader.grade_each(each(columns), times)
    dead = [random.choice(sorted(NEEDED_BY), 2).tolist() for _ in whole]
    columns["missing_bits"] = np.array([missing_bits(names) for names in dead], float)
    for before, after, names, time in zip(
        whole, grader.grade_each(each(columns), times), dead, times, strict=True
    ):
        assert after["partial"] and after["danger"] == before["danger"]
        assert after["level"] is None or (after["level"] >= 2 and after["score"] <= before["score"])
        assert after["level"] == before["level"] or before["level"] < 3
        assert all(after["domains"][NEEDED_BY[name]]["grade"] in (None, "fair", "poor") for name in names)
        again = grader.grade(row_of(after), time, after["estimated"]).to_dict()
        assert again == after


@pytest.mark.parametrize("name", ["globe_c", "radiant_c"])
def test_radiant_heat_that_cannot_be_graded_without_the_airs_temperature_is_no_all_clear(name):
    rows = [{name: 38, "co2_ppm": 500}, {name: 23, "temperature_c": 23}, {"co2_ppm": 500}]
    alone = Grader().grade(rows[0]).to_dict()
    assert (alone["grade"], [*alone["missing"]]) == ("good", ["temperature_c"])
    assert [each["partial"] for each in Grader().grade_each(rows)] == [True, False, False]


def test_a_level_that_only_a_dead_microphone_gives_is_no_quiet_room():
    record = Grader().grade({"sound_dba": 2, "co2_ppm": 500}).to_dict()
    assert (record["grade"], record["missing"]) == ("good", {"sound_dba": "out of range"})


def test_no_window_is_opened_on_what_may_be_a_fire():
    rooms = {"temperature_c": [40, 70], "co2_ppm": 9000, "outdoor_c": 15}
    assert Grader().grade_many(rooms)["window"].tolist() == ["open", None]

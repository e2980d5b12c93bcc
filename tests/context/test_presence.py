from datetime import datetime
from math import exp, inf

import numpy as np
import polars as pl
import pytest

from edge_agent import Grader
from edge_agent.history import Options, read_log
from edge_agent.history.grading import grade_log
from edge_agent.history.grading import records as log_records
from tests.context.rig import frame
from tests.support.public import public


def used(records):
    return "".join("x" if record["in_use"] else "." for record in records)


def test_motion_is_held_for_a_quarter_of_an_hour(site):
    lab = site(step=300)
    assert used(lab.stay(10, occupied=0) + lab.stay(5, occupied=1) + lab.stay(25, occupied=0)) == "..xxx..."


def test_co2_is_proof_while_it_rises_or_stays_high_and_not_while_it_falls(site):
    lab, co2, records = site(hour=19, step=300), 430, []
    for minute in range(0, 360, 5):
        towards = 2200 if 30 <= minute < 240 else 430
        co2 = towards + (co2 - towards) * exp(-1.5 * 5 / 60)
        records += lab.stay(5, co2_ppm=co2, occupied=0)
    assert (used(records[:6]), set(used(records[11:48])), set(used(records[52:]))) == ("......", {"x"}, {"."})


def test_a_bedroom_is_slept_in_at_night_whatever_its_motion_sensor_says(site):
    lab = site(hour=1, profile="bedroom")
    assert set(used(lab.stay(12, temperature_c=36, occupied=0))) == {"x"}
    assert lab.told() == ["raised danger/temperature_c", "raised poor/pmv"]


def test_a_bedroom_is_judged_by_its_nights():
    graded = grade_log(
        frame(48, 10, co2_ppm=lambda hour: 2600 if hour % 24 < 7 else 450, occupied=0), "bedroom"
    )
    nights = graded.filter("in_use")
    assert 17 <= len(nights) / 6 <= 20
    assert (nights["grade"] == "poor").mean() > 0.7


def test_the_rule_does_no_worse_than_the_timetable_on_a_real_office():
    path = public("logs/uci_office.txt")
    truth = read_log(path).frame
    found = grade_log(read_log(path, Options(columns=["Occupancy=ignore"])))
    there, timetable = truth["occupied"].to_numpy() > 0, Grader().in_hours(truth["time"].to_numpy())
    assert (found["in_use"].to_numpy() == there).mean() >= (timetable == there).mean() > 0.96


def lessons(hour):
    return hour % 24 >= 8 and hour % 24 < 16


@pytest.mark.parametrize("profile", ["classroom", "office"])
@pytest.mark.parametrize(("busy", "empty", "levels"), [(67, 33, (1, 2)), (67, 60, (3, 4)), (90, 33, (4,))])
def test_teaching_is_not_noise_but_a_loud_background_and_harm_to_hearing_are(profile, busy, empty, levels):
    graded = grade_log(frame(24, 10, sound_dba=lambda hour: busy if lessons(hour) else empty), profile)
    assert set(graded[8 * 6 : 16 * 6]["sound_level"]) <= set(levels)


def school(holiday, noise=10):
    """Three weeks of a classroom's CO2, of which the days of `holiday` are cold and empty."""
    chance, co2, rows = np.random.default_rng(3), 430, []
    for step in range(21 * 144):
        day, hour = step // 144, step / 6
        towards = 1400 if day % 7 < 5 and day not in holiday and lessons(hour) else 430
        co2 = towards + (co2 - towards) * exp(-1 / 6)
        rows.append((round(co2 + chance.normal(0, noise)), 12.5 if day in holiday else 22))
    return frame(21 * 24, 10).with_columns(pl.DataFrame(rows, ["co2_ppm", "temperature_c"], orient="row"))


def days(graded, flag):
    return sorted(set(graded.filter(flag)["time"].dt.day()))


def test_days_on_which_co2_shows_nobody_are_left_out():
    graded = grade_log(school(range(7, 14)), "classroom", timezone="UTC")
    assert days(graded, "vacant") == [8, 9, 10, 11, 12]
    assert days(graded, "in_use") == [1, 2, 3, 4, 5, 15, 16, 17, 18, 19]
    back = graded.filter(pl.col("in_use") & (pl.col("time").dt.day() == 15))["time"][0]
    assert back.replace(tzinfo=None) <= datetime(2027, 3, 15, 8, 20)


def test_a_co2_sensor_that_is_dead_or_never_moves_shows_nothing():
    dead = school(range(7, 14)).with_columns(co2_ppm=pl.when(pl.col("time").dt.day() < 8).then("co2_ppm"))
    for log in (dead, school(range(21)).with_columns(temperature_c=22)):
        assert len(days(grade_log(log, "classroom", timezone="UTC"), "in_use")) == 15


def test_an_unheated_room_in_which_co2_never_rose_is_unused():
    graded = grade_log(school(range(21)), "classroom", timezone="UTC")
    assert (days(graded, "in_use"), len(days(graded, "vacant"))) == ([], 15)


@pytest.mark.parametrize(("air", "in_use"), [(12.5, "xxxxx..."), (22, "xxxxxxxx")])
def test_a_node_that_starts_in_a_holiday_knows_it_by_the_cold(site, air, in_use):
    assert used(site(hour=8, step=1800).stay(240, temperature_c=air, co2_ppm=430)) == in_use


def test_a_quiet_morning_in_a_heated_room_is_no_holiday():
    graded = grade_log(
        frame(48, 10, temperature_c=22, co2_ppm=lambda hour: 450 + 900 * (13 <= hour % 24 < 16))
    )
    assert graded["in_use"][32 * 6 : 42 * 6].all()


@pytest.mark.parametrize(("arrival", "first_day"), [(8, "xx........"), (13, "xxxxxxx..."), (17, "x" * 10)])
def test_a_node_knows_a_summer_holiday_two_hours_after_its_people_have_always_come(site, arrival, first_day):
    lab, records = site(hour=0, step=1800), []
    for hour in range(4 * 24):
        there = hour // 24 in (0, 3) and arrival <= hour % 24 < 18
        records += lab.stay(60, temperature_c=29 + hour % 2, co2_ppm=405 + hour % 2 + 500 * there)[1:]
        if hour == 20:
            lab.restart(off=0)
    _, first, second, back = (used(records[day + 8 : day + 18]) for day in range(0, 4 * 24, 24))
    assert (first, second, back) == (first_day, "." * 10, "." * (arrival - 8) + "x" * (18 - arrival))


@pytest.mark.parametrize("closed", [[], ["2027-03-02"]])
def test_only_a_calendar_and_not_flat_co2_silences_dangerous_heat(site, closed):
    lab, records = site(hour=0, step=1800, closed=closed), []
    for hour in range(48):
        air, there = 36 if hour >= 32 else 26, 8 <= hour < 18
        records += lab.stay(60, temperature_c=air + hour % 2 / 10, co2_ppm=405 + hour % 2 + 500 * there)[1:]
    assert [hour - 24 for hour in range(48) if records[hour]["danger"]] == ([] if closed else [*range(8, 18)])


def test_closed_days_are_not_in_use_unless_people_plainly_are():
    graded = grade_log(school(range(7, 14)), "classroom", closed=["2027-03-05..2027-03-14"], timezone="UTC")
    assert (days(graded, "vacant"), days(graded, "closed")) == ([], [*range(5, 15)])
    assert days(graded, "in_use") == [1, 2, 3, 4, 5, 15, 16, 17, 18, 19]


def test_a_closed_building_is_not_too_cool_but_frost_damp_and_danger_count(site):
    lab = site(closed=["2027-03-01..2027-03-14"], step=600)
    lab.stay(60, temperature_c=12.5, humidity_pct=50, co_ppm=0)
    assert lab.told() == []
    for hour in range(25):
        lab.stay(60, temperature_c=3 + hour / 100, humidity_pct=78 + hour / 10, co_ppm=0)
    lab.stay(10, temperature_c=3, humidity_pct=78, co_ppm=80)
    assert lab.told() == ["raised danger/temperature_c", "raised damp/humidity_pct", "raised danger/co_ppm"]


def test_radon_is_judged_by_its_mean_of_days():
    def levels(until):
        return grade_log(frame(24 * 10, 60, radon_bqm3=lambda hour: 900 if 100 <= hour < until else 40))[
            "level"
        ]

    assert (set(levels(102)), levels(inf)[-1]) == ({1}, 4)


def test_a_room_that_was_never_heard_empty_is_not_blamed_for_its_background():
    (batch,) = log_records(read_log(frame(12, 10, sound_dba=66)[60:]), Grader("classroom"))
    assert not any("background_dba" in record["context"] for record in batch)


def test_a_few_people_in_a_large_room_and_a_glimpse_of_a_day_are_no_holiday():
    creeping = 430 + ((pl.col("time").dt.hour().cast(pl.Int32) - 8) * 30).clip(0, 120)
    log = school([2]).with_columns(
        co2_ppm=pl.when(pl.col("time").dt.day() == 3).then(creeping).otherwise("co2_ppm")
    )
    glimpse = school([0])[15 * 6 :]
    for each in (log, glimpse):
        assert days(grade_log(each, "classroom", timezone="UTC"), "vacant") == []


@pytest.mark.parametrize("noise", [10, 25])
def test_a_node_expects_nobody_two_hours_into_a_winter_holiday(noise):
    log = read_log(school(range(7, 14), noise), Options(timezone="UTC"))
    in_use = {
        each["time"][8:10]
        for batch in log_records(log, Grader("classroom"))
        for each in batch
        if each["in_use"] and each["time"][11:16] > "11:00"
    }
    assert sorted(map(int, in_use)) == [1, 2, 3, 4, 5, 15, 16, 17, 18, 19]

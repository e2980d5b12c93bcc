"""A sensor that freezes at a clean value does not pass for clean air, and one that rests raises no alarm."""

import polars as pl
import pytest

from edge_agent.history import grade_log, read_log
from tests.context.rig import frame
from tests.support.public import public

SATURDAY = 5 * 24


def first_missed(graded, name):
    """In hours from the start."""
    missed = graded.filter(pl.col("missing").str.contains(name))
    assert missed["partial"].all() and "excellent" not in missed["grade"].cast(pl.String)
    return (missed["time"][0] - graded["time"][0]).total_seconds() / 3600 if len(missed) else None


def warmth(hour):
    return 23 + hour % 2 / 10


def hours(lab, count, **sample):
    """Beside a thermometer that works."""
    return [lab.stay(60, **{"temperature_c": warmth(hour)} | sample)[-1] for hour in range(count)]


@pytest.mark.parametrize(
    ("name", "value", "profile", "noticed"),
    [
        ("co2_ppm", 400, "office", 34),
        ("co2_ppm", 612, "classroom", 36),
        ("co2_ppm", 400, "home", 24),
        ("co2_ppm", 400, "utility", 14 * 24),
        ("pm25_ugm3", 0, "office", 72),
        ("pm25_ugm3", 6.5, "office", 72),
        ("tvoc_ugm3", 0, "office", 72),
        ("voc_index", 100, "office", 72),
        ("temperature_c", 23, "office", 14 * 24),
    ],
)
def test_a_log_of_one_clean_value_is_soon_no_all_clear(name, value, profile, noticed):
    graded = grade_log(frame(15 * 24, 30, **{name: value}), profile, timezone="UTC")
    assert first_missed(graded, name) == pytest.approx(noticed, abs=0.5)
    assert graded["missing"][-1] == name


@pytest.mark.parametrize(
    ("name", "value", "noticed"),
    [
        ("sound_dba", 35, 34),
        ("tvoc_ugm3", 120, 73),
        ("hcho_ugm3", 12, 73),
        ("co_ppm", 2, 73),
        ("air_speed_ms", 0.08, 14 * 24 + 1),
    ],
)
def test_other_quantities_must_first_have_moved_since_a_log_may_repeat_a_spot_reading(name, value, noticed):
    for start, expected in ((value + 1, pytest.approx(noticed, abs=0.5)), (value, None)):
        log = frame(
            15 * 24,
            30,
            temperature_c=warmth,
            **{name: lambda hour, start=start: start if hour < 1 else value},
        )
        assert first_missed(grade_log(log, timezone="UTC"), name) == expected


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, 0) for name in ("o3_ugm3", "co_ppm", "illuminance_lx", "air_speed_ms")),
        *{"co2_ppm": 5000, "radon_bqm3": 900, "co_ppm": 200}.items(),
    ],
)
def test_a_hazard_and_what_rooms_mostly_lack_may_stand_for_any_time(name, value):
    log = frame(20 * 24, 60, temperature_c=warmth, **{name: lambda hour: value + 2 * (hour < 1)})
    assert first_missed(grade_log(log), name) is None


def test_carbon_monoxide_that_stays_high_is_never_taken_for_a_stuck_sensor(site):
    last = hours(site(step=3600), 16 * 24, co_ppm=200)[-1]
    assert (last["danger"], last["missing"]) == (["co_ppm"], {})


def test_a_few_equal_samples_far_apart_prove_nothing():
    assert first_missed(grade_log(frame(20 * 24, 24 * 60, pm25_ugm3=2)), "pm25_ugm3") is None


def test_a_frozen_sensor_is_no_holiday_in_a_log():
    log = frame(5 * 24, 10, co2_ppm=lambda hour: 400 + 900 * (9 < hour < 15))
    friday = grade_log(log, timezone="UTC").row((4 * 24 + 12) * 6, named=True)
    assert (friday["in_use"], friday["vacant"], friday["missing"]) == (True, False, "co2_ppm")


@pytest.mark.parametrize("crash", [False, True])
def test_a_node_doubts_it_across_restarts_and_alerts_only_after_a_fortnight(site, crash):
    lab, records = site(hour=0, step=3600), []
    for _ in range(14):
        records += hours(lab, 24, co2_ppm=400, pm25_ugm3=1)
        lab.restart(off=0, crash=crash)
    assert [records[hour]["missing"] for hour in (32, 35, 71, 73)] == [
        {},
        {"co2_ppm": "unchanged"},
        {"co2_ppm": "unchanged"},
        {"co2_ppm": "unchanged", "pm25_ugm3": "unchanged"},
    ]
    assert {each["domains"]["air"]["grade"] for each in records[35:]} == {None}
    assert "as soon as it moves" in records[35]["advice"]
    assert lab.told() == []
    hours(lab, 48, co2_ppm=400, pm25_ugm3=1)
    assert lab.told() == ["raised sensor/device"]
    assert hours(lab, 1, co2_ppm=401, pm25_ugm3=0)[0]["grade"] == "excellent"


@pytest.mark.parametrize(
    ("start", "days", "room", "more"),
    [
        (SATURDAY - 7, 3, {}, {}),
        (SATURDAY - 7, 3.6, {}, {}),
        (0, 13, {"closed": "2027-03-01..2027-03-14"}, {}),
        (0, 13, {}, {"occupied": 0}),
    ],
    ids=["weekend", "long weekend", "closed", "nobody seen"],
)
def test_co2_may_rest_on_its_floor_in_an_empty_room(site, start, days, room, more):
    lab = site(hour=start, step=3600, **room)
    assert not any(each["partial"] for each in hours(lab, int(24 * days), co2_ppm=400, **more))


def test_an_unheated_school_with_co2_on_its_floor_stays_on_holiday(site):
    lab = site(hour=0, step=3600, profile="classroom")
    records = [lab.stay(60, co2_ppm=400, temperature_c=12 + hour % 2)[0] for hour in range(7 * 24)]
    assert not any(each["partial"] or each["in_use"] for each in records[24:])


@pytest.mark.parametrize("name", ["awair_omni.csv", "airthings_view.csv", "sensing_influx_ui.csv"])
def test_real_monitors_that_rest_on_a_floor_are_believed(name):
    log = read_log(public(f"logs/{name}"))
    for profile in ("office", "home"):
        assert grade_log(log, profile).select(log.quantities).equals(log.frame.select(log.quantities))

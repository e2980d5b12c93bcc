"""Causes, drifted sensors and before and after, in simulated classrooms."""

import numpy as np
import polars as pl
import pytest

from tests.support.air import Room, simulate, staffed
from tests.support.school import classroom, day, school, table

CLASSROOM = "--profile", "classroom"


def named(found):
    return [(each["room"], each["finding"]["cause"]) for each in found["findings"]]


def changed(found):
    return {
        room["room"]: (each["quantity"], each["outcome"], *each["doubts"])
        for room in found["rooms"]
        for each in room["change"]["effects"]
        if each["outcome"] in ("better", "worse")
    }


def test_a_school_report_names_exactly_what_is_wrong(figures, tmp_path):
    flags = *school(tmp_path, days=49, seed=1, every_min=10), *CLASSROOM, "--change", day(32)
    found = figures(*flags)
    assert named(found) == [
        *((f"Room_0{each}", "too_little_air") for each in (3, 7, 9)),
        ("Room_05", "drift"),
    ]
    assert changed(found) == {"Room_02": ("co2_ppm", "better")}
    rooms = {room["room"]: room for room in found["rooms"]}
    assert len(rooms) == 40 and rooms["Room_02"]["grade"] in ("excellent", "good")
    assert rooms["Room_07"]["ventilation"]["air_changes_h"] == pytest.approx(1.4, rel=0.2)
    assert rooms["Room_05"]["findings"][0]["typical"] == pytest.approx(380, abs=60)
    assert rooms["Room_03"]["vacant_days"] == 5
    assert found["holidays"] == [rooms["Room_03"]["left_out"][::4]]


@pytest.fixture
def classes(tmp_path):
    """Writes the log of each room."""

    def write(**logs):
        for name, rows in logs.items():
            rows.write_csv(tmp_path / f"{name}.csv")
        return [f"{name}.csv" for name in logs]

    return write


@pytest.mark.parametrize("seed", range(2))
def test_ventilation_that_starts_late_or_stops_early(figures, classes, seed):
    random = np.random.default_rng(seed)
    fans = {"late": (10, 17), "early": (7, 13), "timely": (7, 17)}
    logs = {name: table(classroom(random, fan=fan), 19, random) for name, fan in fans.items()}
    found = figures(*classes(**logs), *CLASSROOM)
    assert sorted(named(found)) == [("early", "early_stop"), ("late", "late_start")]
    times = {each["room"]: each["finding"]["between"] for each in found["findings"]}
    assert "09:30" <= times["late"][1] <= "10:15" and "12:45" <= times["early"][0] <= "13:30"
    for room in found["rooms"]:
        low, high = room["ventilation"]["interval"]
        assert room["ventilation"]["air_changes_h"] > 3 and (low < high / 4) == (room["room"] != "timely")


@pytest.mark.parametrize("every_min", [1, 5, 15])
def test_a_noisy_sensor_does_not_hide_a_holiday(figures, classes, every_min):
    random = np.random.default_rng(10)
    rows = table(classroom(random, noise=25, every_min=every_min), 28, random, range(7, 21))
    (found,) = figures(*classes(room=rows), *CLASSROOM)["rooms"]
    assert found["vacant_days"] == 10
    assert "pmv" not in [each["factor"] for each in found["findings"]]


def test_a_fuller_first_lesson_is_no_late_start(figures, classes):
    random = np.random.default_rng(3)
    rows = table(classroom(random, air_changes=3, leakage=3), 19, random)
    hour, rise = pl.col("time").dt.hour() + pl.col("time").dt.minute() / 60, pl.col("time").dt.weekday() < 6
    assembly = 900 * (1 - (-3 * (hour.clip(8, 9.5) - 8)).exp()) * (-3 * (hour.clip(9.5) - 9.5)).exp() * rise
    found = figures(*classes(hall=rows.with_columns(pl.col("co2_ppm") + assembly.round())), *CLASSROOM)
    assert named(found) == [("hall", "too_little_air")]


def test_a_sensor_that_reads_low_is_named_and_a_tight_room_is_not(figures, classes):
    random = np.random.default_rng(4)
    logs = {f"r{number}": table(classroom(random), 21, random) for number in range(3)}
    logs["low"] = table(classroom(random, offset=0), 21, random, drift=-140)
    logs["tight"] = table(classroom(random, air_changes=0.7, leakage=0.05), 21, random)
    assert named(figures(*classes(**logs), *CLASSROOM)) == [("tight", "too_little_air"), ("low", "drift")]


def test_a_sensor_that_reads_too_low_to_be_believed_at_night_is_named(report, classes):
    random = np.random.default_rng(4)
    logs = {f"r{number}": table(classroom(random, offset=-30), 14, random) for number in range(3)}
    words = report(*classes(low=table(classroom(random, offset=-220), 14, random), **logs), *CLASSROOM)
    assert "CO2 sensor has drifted low reads at least 90 ppm too low" in words
    assert words.count("The grade and the CO2 figures are in doubt") == 1


@pytest.mark.parametrize("homes", [1, 4])
def test_someone_who_is_always_at_home_is_no_drift_in_their_bedroom_or_another(figures, classes, homes):
    random, logs = np.random.default_rng(5), {}
    for number in range(5):
        rows = table(Room("bedroom", 1, 1, people=1, volume=30, noise=4), 14, random)
        logs[f"r{number}"] = rows.with_columns(pl.col("co2_ppm") + 250 * (number < homes))
    assert "drift" not in dict(named(figures(*classes(**logs), "--profile", "bedroom"))).values()


def offices(random, count, days=19):
    rooms = (
        Room("office", random.uniform(1, 3), people=6, offset=random.uniform(-30, 30)) for _ in range(count)
    )
    return {f"r{number}": co2_log(simulate(room, days, random)) for number, room in enumerate(rooms)}


def co2_log(trace, offset=0):
    time = (1000 * trace.times.round()).astype("datetime64[ms]")
    return pl.DataFrame({"time": time, "co2_ppm": (trace.co2 + offset).round()})


def offsets(found):
    return {room: cause for room, cause in named(found) if cause in ("drift", "high_at_night")}


STILL = {"breaks": 0, "shifts": False, "wind": 0}


@pytest.mark.parametrize("neighbours", [1, 6])
@pytest.mark.parametrize(
    "habits", [{}, {"by_day": 4}, {"shifts": False, "wind": 0}, {"breaks": 0}, STILL | {"weekends": False}]
)
def test_a_control_room_is_no_drifted_sensor_and_makes_none_of_its_neighbours(
    figures, classes, habits, neighbours
):
    random = np.random.default_rng(6)
    logs = {f"control{number}": co2_log(staffed(random, 19, **habits)) for number in range(2)}
    assert offsets(figures(*classes(**logs, **offices(random, neighbours)))) == {}


def test_drift_is_named_in_offices_and_doubted_where_a_night_shift_would_look_the_same(
    figures, report, classes
):
    random = np.random.default_rng(6)
    shut, aired = (simulate(Room("office", 1, leak, people=6), 19, random) for leak in (0.25, 2))
    files = classes(
        **offices(random, 7),
        shut=co2_log(shut, 250),
        creeping=co2_log(aired, np.linspace(0, 300, len(aired.co2))),
        aired=co2_log(aired, 250),
        control=co2_log(staffed(random, 19, by_day=3, **STILL)),
    )
    assert offsets(figures(*files)) == {
        "shut": "drift",
        "creeping": "drift",
        "aired": "high_at_night",
        "control": "high_at_night",
    }
    assert report(*files).count("Either someone is in all night, or the sensor reads too high") == 2


def test_a_fan_that_stopped_on_two_days_is_not_air_that_is_missing_every_day(figures, report, classes):
    random = np.random.default_rng(6)
    room = classroom(random, people=20, volume=180, air_changes=7, offset=0)
    rows = table(room, 19, random, scale=lambda day: 0.1 if day in (2, 9) else 1)
    flags = *classes(room=rows), *CLASSROOM, "--volume", 180
    (found,) = figures(*flags)["rooms"]
    assert found["people"] == pytest.approx(19, abs=4) and found["ventilation"]["missing_m3_h"] == 0
    assert "It happened on 2 of 15 days, and on the others the room got enough air" in report(*flags)


def test_an_unheated_room_is_not_empty_because_it_is_well_aired(figures, classes):
    random = np.random.default_rng(6)
    rows = table(Room("office", 2, people=12, volume=850, offset=-10), 12, random)
    (found,) = figures(*classes(room=rows.with_columns(pl.col("temperature_c") - 8)))["rooms"]
    assert (found["vacant_days"], found["grade"]) == (0, "poor") and found["occupied_hours"] > 85


def test_a_limit_that_only_a_drifted_sensor_passed_is_not_counted_on_the_first_screen(report, classes):
    random = np.random.default_rng(4)
    logs = {
        f"r{number}": table(classroom(random, air_changes=1 + 6 * number), 14, random) for number in range(3)
    }
    words = report(*classes(high=table(classroom(random, offset=400), 14, random), **logs), *CLASSROOM)
    assert "CO2 sensor has drifted high" in words and "1 room exceeded a health limit" in words


@pytest.mark.parametrize(("profile", "least"), [("home", 460), ("bedroom", 250)])
def test_a_home_that_is_never_empty_is_not_measured_from_its_own_level(figures, classes, profile, least):
    """Before the change, CO2 keeps the bedroom in use by day too, which lowers its mean."""
    rows = table(Room("bedroom", 1, 1, people=1, volume=30, offset=0), 28, np.random.default_rng(0))
    lodger = pl.when(pl.row_index() < len(rows) / 2).then(700).otherwise(200)
    flags = (
        *classes(flat=rows.with_columns(pl.col("co2_ppm") + lodger)),
        "--profile",
        profile,
        "--change",
        day(14),
    )
    (effect,) = figures(*flags)["rooms"][0]["change"]["effects"]
    assert least < effect["before"] - effect["after"] < 540


def test_a_volume_tells_the_missing_air_and_ranks_rooms_by_their_people(figures, report, classes):
    random = np.random.default_rng(5)
    few, many = (classroom(random, people=n, volume=180, air_changes=n / 18) for n in (12, 30))
    flags = *classes(few=table(few, 14, random), many=table(many, 12, random)), *CLASSROOM, "--volume", 180
    found = figures(*flags)
    assert [each["room"] for each in found["findings"]] == ["many", "few"]
    assert sorted(room["people"] for room in found["rooms"]) == pytest.approx([10.5, 27], rel=0.25)
    assert "m³/h more outdoor air, or keep to" in report(*flags)


def test_no_effect_is_found_where_nothing_changed(figures, classes):
    """Though the air flow wanders for days on end, and one sensor drifts."""
    random, logs = np.random.default_rng(6), {}
    for number in range(12):
        spells = np.exp(np.convolve(random.normal(0, 0.06, 60), np.ones(5), "same"))
        room = classroom(random, air_changes=random.uniform(0.8, 5), every_min=10)
        logs[f"r{number}"] = table(room, 42, random, scale=spells.__getitem__, drift=300 * (not number))
    found = figures(*classes(**logs), *CLASSROOM, "--change", day(21))
    assert changed(found) == {}
    assert not any(room["judged_since_change"] for room in found["rooms"])


def halves(random, before, after):
    first, second = (table(each, 42, random) for each in (before, after))
    return pl.concat([first.head(len(first) // 2), second.tail(len(second) // 2 - 1)])


def test_fewer_people_are_not_a_repair(figures, report, classes):
    random = np.random.default_rng(7)
    rooms = (classroom(random, people=count, volume=180, air_changes=1.5, offset=0) for count in (28, 12))
    flags = *classes(room=halves(random, *rooms)), *CLASSROOM, "--change", day(21)
    assert changed(figures(*flags)) == {"room": ("co2_ppm", "better", "people")}
    assert "Better, but it may be fewer people" in report(*flags)


def test_milder_weather_is_named(figures, classes):
    random = np.random.default_rng(8)
    rows = table(classroom(random, air_changes=1.5), 42, random, scale=lambda day: 1 + (day > 21))
    mild = pl.when(pl.row_index() > len(rows) / 2).then(16).otherwise(4)
    found = figures(*classes(room=rows.with_columns(outdoor_c=mild)), *CLASSROOM, "--change", day(21))
    assert changed(found) == {"room": ("co2_ppm", "better", "weather")}
    (effect,) = (each for each in found["rooms"][0]["change"]["effects"] if each["quantity"] == "co2_ppm")
    assert effect["interval"][0] < effect["after"] - effect["before"] < effect["interval"][1] < 0


@pytest.mark.parametrize("outdoors", [True, False])
def test_windows_that_half_of_the_rooms_open_in_mild_weather_are_no_repair(figures, classes, outdoors):
    random, logs = np.random.default_rng(8), {}
    mild = pl.row_index() > pl.len() / 2
    weather = (
        {"outdoor_c": 4 + 12 * mild} if outdoors else {"temperature_c": pl.col("temperature_c") + 2.5 * mild}
    )
    for number, rate in enumerate((1, 3, 4, 2, 2, 2)):
        room = classroom(random, air_changes=rate, every_min=10)
        rows = table(room, 42, random, scale=lambda day, opens=number < 3: 1 + opens * (day > 21))
        logs[f"r{number}"] = rows.with_columns(**weather)
    found = figures(*classes(**logs), *CLASSROOM, "--change", day(21))
    (effect,) = (
        each
        for room in found["rooms"]
        for each in room["change"]["effects"]
        if (room["room"], each["quantity"]) == ("r0", "co2_ppm")
    )
    assert (effect["outcome"], effect["doubts"]) == ("better", ["weather"])


@pytest.mark.parametrize(
    ("name", "before", "after", "outcome"),
    [
        ("hcho_ugm3", 300, 120, "better"),
        ("hcho_ugm3", 120, 300, "worse"),
        ("hcho_ugm3", 300, 290, "slight"),
        ("temperature_c", 13, 17, "better"),
        ("temperature_c", 29, 33, "worse"),
    ],
)
def test_a_reading_that_stays_outside_its_limit_can_still_change(
    figures, classes, name, before, after, outcome
):
    random = np.random.default_rng(8)
    rows = table(classroom(random, every_min=10), 28, random)
    level = pl.when(pl.row_index() > pl.len() / 2).then(after).otherwise(before)
    rows = rows.with_columns((level + pl.Series(random.normal(0, 0.3, len(rows)))).alias(name))
    (found,) = figures(*classes(room=rows), *CLASSROOM, "--change", day(14))["rooms"]
    assert {each["quantity"]: each["outcome"] for each in found["change"]["effects"]}[name] == outcome


def test_a_reading_just_past_its_limit_is_not_rounded_to_it(report, classes):
    random = np.random.default_rng(8)
    rows = table(classroom(random), 3, random).with_columns(illuminance_lx=299.6, hcho_ugm3=80.3)
    words = report(*classes(room=rows.head(280)), *CLASSROOM)
    assert "typically 299.6 lx" in words and "Dim light 299.6 lx" in words
    assert "Exceeded on 1 of 1 day 80.3 µg/m³" in words


def test_a_date_with_no_days_after_it_says_so(report, classes):
    random = np.random.default_rng(9)
    files = classes(a=table(classroom(random), 7, random), b=table(classroom(random), 7, random))
    assert "too few like days on one side" in report(*files, "--change", day(30))

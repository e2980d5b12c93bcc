"""A room's grade and what qualifies it, on logs whose answers can be worked out by hand."""

import re

import pytest

from edge_agent.periods.verdict import period_level
from tests.support.logs import OFFICE, days, log


def causes(found):
    return [(each["cause"], each["factor"], each["side"]) for each in found["findings"]]


@pytest.mark.parametrize(
    ("seconds", "level"), [([96, 0, 0, 4], 1), ([95, 0, 0, 5], 4), ([94, 0, 3, 3], 3), ([0, 0, 0, 0], 0)]
)
def test_a_period_has_the_worst_grade_that_it_reached_for_a_twentieth(seconds, level):
    assert period_level(seconds) == level


def test_shares_are_of_time_and_not_of_rows(room):
    found = room(
        log("co2", lambda hour: 1600 if hour < 10 else 500, [*range(540, 600), *range(600, 780, 30)])
    )
    assert found["shares"] == {"excellent": 0.75, "good": 0, "fair": 0, "poor": 0.25}


def test_a_gap_is_missing_and_counts_for_no_grade(room):
    found = room(log("co2", lambda hour: 1600 if hour < 10 else 500, [*range(540, 600), *range(720, 780)]))
    assert found["shares"] == {"excellent": 0.5, "good": 0, "fair": 0, "poor": 0.5}
    assert (found["missing"], found["coverage"], found["incomplete"]) == (0.5, {"co2_ppm": 0.5}, ["co2_ppm"])
    assert found["longest_gap"] == {"start": "2026-03-16T10:00:00", "hours": 2}


def test_sensors_that_report_in_bursts_leave_no_gaps(room):
    minutes = [start + second / 60 for start in range(540, 900, 30) for second in range(4)]
    assert room(log("co2", lambda hour: 500, minutes))["missing"] == 0


def test_occupancy_comes_from_the_data_or_else_the_schedule(room):
    def dust(hour):
        return 90 if hour >= 20 else 5

    assert room(log("pm25", dust, days(1)))["shares"]["poor"] == 0
    assert (
        room(log("pm25,occupied", lambda at: f"{dust(at)},{int(at >= 16)}", days(1)))["shares"]["poor"] == 0.5
    )


@pytest.mark.parametrize("motion", ["", "0"])
def test_a_bedroom_is_judged_by_its_nights(room, motion):
    night = log("co2,occupied", lambda hour: f"{2600 if 1 <= hour % 24 < 6.5 else 500},{motion}", days(7, 30))
    found = room(night, "--profile", "bedroom")
    assert (found["grade"], found["shares"]["poor"]) == ("poor", pytest.approx(5.5 / 9, abs=0.001))
    assert found["ratings"][0]["category"] == "IV"


def test_two_hours_of_formaldehyde_a_day_are_poor_and_in_the_verdict(report, save):
    words = report(save(log("hcho_ugm3", lambda hour: 300 if 9 <= hour % 24 < 11 else 10, days(5))))
    assert re.search("Poor The room .* Formaldehyde exceeded the health limit of WHO 2010 on 5 days", words)


def test_one_exceeded_health_limit_rules_out_excellent(room):
    found = room(log("hcho_ugm3", lambda hour: 300 if 9 <= hour < 10 else 10 + hour % 2, days(5)))
    assert (found["shares"]["excellent"], found["grade"]) == (0.98, "good")


@pytest.mark.parametrize(("ppm", "grade"), [(5, "excellent"), (30, "good"), (80, "fair")])
def test_the_terminal_grades_a_day_as_the_verdict_does(roomgrade, save, ppm, grade):
    rows = log("co_ppm", lambda hour: ppm if 26 <= hour < 28 else 0, days(3))
    words = roomgrade("grade", save(rows))[1]
    assert re.findall(r"2026-03-1\d +(\w+)", words) == ["excellent", grade, "excellent"]
    assert f"{grade.capitalize()}. The room was" in words


def test_darkness_has_no_colour_and_that_is_no_missing_reading(room):
    def row(hour):
        return "22.5,300,3000" if 18 <= hour % 24 < 22 else "22.5,0,"

    found = room(log("temp,lux,cct_k", row, days(3)), "--profile", "home", "--carry", 0)
    assert (found["grade"], found["incomplete"], found["missing"]) == ("excellent", [], 0)


def test_a_few_lost_minutes_are_no_gap_and_end_no_episode(room):
    found = room(log("pm25", lambda hour: 90, [*range(540, 600), *range(605, 660)]))
    assert (found["missing"], [each["hours"] for each in found["episodes"]]) == (0, [2])


def test_one_day_clears_no_month(room):
    assert room(log("pm25", lambda hour: 3, days(1)), "--until", "2026-04-15")["grade"] is None


def test_a_quantity_that_is_mostly_blank_gives_no_finding(room, report):
    found = room(log("temp,co2", lambda hour: f"22.5,{500 if hour < 10 else ''}", days(5)))
    assert (found["grade"], found["coverage"]) == (None, {"temperature_c": 1, "co2_ppm": 0.04})
    assert [each["met"] for each in found["limits"]] == [None]
    assert {each["category"] for each in found["ratings"] if "co2" in each["quantity"]} == {None}
    words = report("log.csv")
    assert "no grade, since readings cover only part of the occupied time (CO2 4%)" in words
    assert not re.search(r"No data is missing|\bMet\b", words)
    assert "Overall (incomplete)" in words


def test_a_blank_day_is_not_graded_by_the_values_held_from_the_night_before(room):
    def row(hour):
        return "," if 24 <= hour < 48 else "3,600" if 8 <= hour % 24 < 18 else "90,20"

    found = room(log("pm25,lux", row, days(4)))
    assert (found["shares"]["excellent"], found["graded"], found["findings"]) == (1, 0.75, [])


def test_a_sensor_that_flaps_in_bad_air_is_poor_for_all_the_time_that_it_tells_of(room):
    found = room(log("temp,pm25", lambda hour: f"22.5,{'' if hour % 2 >= 1 else 90}", days(2)), "--carry", 0)
    assert (found["grade"], found["shares"]["poor"], found["graded"]) == ("poor", 1, 0.5)
    assert found["findings"][0]["hours"] == 10


def test_days_asked_for_that_have_no_readings_are_missing_and_no_room_vanishes(figures, report, save):
    rows = log(
        "room,pm25",
        lambda hour: "Early,4" if hour < 24 else f"Late,{4 - hour // 24 % 2}",
        [*days(1), *range(20160, 27360, 10)],
    )
    early, late = figures(save(rows), "--since", "2026-03-23")["rooms"]
    assert (early["room"], early["grade"], early["rows"]) == ("Early", None, 0)
    assert (late["grade"], late["coverage"], late["start"]) == (
        "good",
        {"pm25_ugm3": 0.5},
        "2026-03-23T00:00:00",
    )
    words = report("log.csv", "--since", "2026-03-23")
    assert "There are no readings in this period" in words and "No data is missing" not in words


def test_a_winter_that_gets_colder_has_its_worst_episodes_last(room):
    found = room(log("temp", lambda hour: round(16 - hour / 200, 2), days(26, 30)))
    assert found["episodes"][0]["start"] == "2026-04-10T08:00:00"
    assert min(each["start"] for each in found["episodes"]) > "2026-03-31"


def test_a_constant_problem_hides_no_episode(room):
    found = room(log("temp,rh,pm25", lambda hour: f"23,75,{90 if 34 <= hour < 35 else 5}", days(14, 15)))
    (dust,) = (each for each in found["episodes"] if each["factor"] == "pm25_ugm3")
    assert (dust["start"], dust["hours"], dust["grade"]) == ("2026-03-17T10:00:00", 1, "poor")


@pytest.mark.parametrize("at", [0, 720])
def test_daily_rows_count_only_the_hours_of_the_schedule(room, at):
    found = room(log("co2", lambda hour: 1200 + hour % 7, range(at, 63 * 1440, 1440)))
    assert found["occupied_hours"] == pytest.approx(450, abs=4)
    assert (found["limits"][0]["days_over"], found["limits"][0]["days"]) == (63, 63)


def holiday(cells):
    def row(hour):
        closed, lesson = 168 <= hour < 336, hour % 168 < 120 and 8.5 <= hour % 24 < 15
        return f"{cells},430" if closed else f"22,{40 + hour // 24 % 2},{750 if lesson else 430}"

    return log("temp,rh,co2", row, days(21, 15))


@pytest.mark.parametrize(
    ("flags", "left_out", "said"),
    [
        ((), (0, 5), "5 days on which CO2 showed nobody"),
        (("--closed", "2026-03-23..2026-03-29"), (5, 0), "5 closed days"),
    ],
)
def test_a_holiday_is_left_out_and_counted(room, report, flags, left_out, said):
    found = room(holiday("12.5,40"), "--profile", "classroom", *flags)
    assert (found["grade"], found["findings"]) == ("excellent", [])
    assert 79.5 <= found["occupied_hours"] <= 80  # After a holiday, nobody is expected until CO2 shows them.
    assert (found["closed_days"], found["vacant_days"]) == left_out
    assert f"Left out: {said}" in report("log.csv", "--profile", "classroom", *flags)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [("2,40", ("frost", "temperature_c", "low")), ("14,92", ("damp", "humidity_pct", "high"))],
)
def test_frost_and_damp_count_in_a_closed_building(room, cells, cause):
    found = room(holiday(cells), "--profile", "classroom", "--closed", "2026-03-23..2026-03-29")
    assert (found["grade"], causes(found)) == ("fair", [cause])
    assert found["findings"][0]["hours"] == pytest.approx(168, abs=24)


def test_danger_counts_at_any_hour_and_comes_first(room, report):
    found = room(log("co_ppm,pm25", lambda hour: f"{150 if 26 <= hour < 26.5 else 0},40", days(5)))
    assert causes(found) == [("danger", "co_ppm", "high"), ("outside_limit", "pm25_ugm3", "high")]
    assert re.search(r"Danger: (CO|Carbon monoxide), for 30 min", report("log.csv"))


def test_a_period_that_is_all_closed_has_no_grade(room):
    found = room(log("temp", lambda hour: 12, days(5)), "--closed", "2026-03-16..2026-03-20")
    assert (found["grade"], found["occupancy"], found["findings"]) == (None, "closed", [])


@pytest.mark.parametrize(
    ("indoors", "outdoors", "cause"),
    [(26.5, 0, "overheated"), (19.5, 28, "overcooled"), (30, 28, "outside_limit"), (16, 0, "outside_limit")],
)
def test_the_weather_tells_whether_a_room_was_heated_or_cooled_past_comfort(
    room, save, indoors, outdoors, cause
):
    weather = save(log("temperature_c", lambda hour: outdoors, range(-14400, 7200, 60)), "weather.csv")
    assert causes(room(log("temp", lambda hour: indoors, days(5)), "--outdoor", weather))[0][0] == cause


def test_without_the_weather_a_morning_warm_up_tells_it(room):
    assert (
        causes(room(log("temp", lambda at: 28.5 if 6 <= at % 24 < 17 else 19, days(5))))[0][0] == "overheated"
    )
    assert (
        causes(room(log("temp", lambda at: 28.5 if 12 <= at % 24 < 20 else 24, days(5))))[0][0]
        == "outside_limit"
    )


def test_cooling_chooses_the_adaptive_model(room, save):
    weather = save(log("temperature_c", lambda hour: 24, range(-14400, 7200, 60)), "weather.csv")
    warm = log("temp", lambda hour: 29, days(5))
    free, cooled = (room(warm, "--outdoor", weather, "--cooling", each) for each in ("none", "mechanical"))
    assert (free["grade"], cooled["grade"] in ("fair", "poor")) == ("good", True)
    # 29 °C is 2.28 K above 0.33 × 24 + 18.8.
    (adaptive,) = (each for each in free["ratings"] if each["quantity"] == "above_adaptive_comfort")
    assert (adaptive["category"], adaptive["mean"]) == ("II", pytest.approx(2.28, abs=0.01))


def test_the_verdict_comes_first_and_then_what_to_fix(report, save):
    words = report(save(OFFICE), "--title", "Room 12")
    in_order = [
        "Room 12",
        "Poor The room was good for 30%, fair for 20% and poor for 50% of the occupied time",
        "Too little fresh air CO2 was over 1,000 ppm for 25 hours, or 50% of the occupied time",
        "mostly between 13:00 and 18:00",
        "Dry air Humidity was under 25% for 10 hours",
        "Cannot tell the ventilation",
        "Overall – 30% 20% 50%",
        "by a schedule (Mon–Fri 08:00–18:00) and by the readings. No data is missing.",
        "Mon 16 Mar 2026, 13:00 5 hours Stuffy air 1,700 ppm poor",
        "Exceeded on 5 of 5 days",
        "CO2 above outdoors (ppm) EN 16798-1 III",
        "Occupied time 45.0 dBA",
    ]
    places = [words.index(each) for each in in_order]
    assert places == sorted(places)


def test_a_limit_that_is_stricter_at_night_is_given_both_ways(report, save):
    words = report(save(log("noise", lambda hour: 60 if hour >= 7 else 42, range(1320))), "--profile", "ward")
    assert re.search(r"Sound was over \d+ dBA by day or 40 dBA at night for 22 hours", words)


@pytest.mark.parametrize(
    ("header", "value", "said"),
    [
        (
            "rh",
            90,
            [
                "Poor The room was poor",
                "Not measured: temperature, light, sound and air",
                "Humidity – – – 100%",
            ],
        ),
        (
            "lux",
            600,
            ["Excellent The room", "Not measured: warmth and humidity, sound and air", "No data is missing"],
        ),
    ],
)
def test_a_log_of_one_quantity_is_described_truly(report, save, header, value, said):
    words = report(
        save(log(header, lambda hour: value if 8 <= hour % 24 < 18 else value // 600 or 50, days(2)))
    )
    assert [each for each in said if each not in words] == []


def test_complaints_that_the_sensors_do_not_explain(room, report):
    found = room(log("temp,vote", lambda hour: f"22.5,{-2 if hour in (9, 10, 11, 14) else ''}", days(1)))
    assert found["votes"]["by_temperature"] == [{"temperature_c": 22, "votes": 4, "mean": -2}]
    assert "Too cold: 4 votes, 4 of them while the sensors showed nothing. Look for" in report("log.csv")

"""Limits and ratings, built in and from a file."""

import pytest

from tests.support.logs import days, log


def results(found):
    return {each["window"]: (each["days_over"], each["worst"]) for each in found["limits"] if each["days"]}


@pytest.mark.parametrize(
    ("header", "base", "peak", "hours", "expected"),
    [
        ("co2", 500, 1800, 1 / 3, {"1h": (0, 933.333)}),
        ("co2", 500, 1100, 1, {"1h": (1, 1100)}),
        ("co2", 1000, 1000, 1, {"1h": (0, 1000)}),
        ("hcho_ugm3", 20, 110, 0.5, {"30min": (1, 110), "1h": (0, 65)}),
        ("tvoc_ugm3", 200, 900, 4, {"8h": (0, 550)}),
        ("nox_ugm3", 20, 164, 1, {"day": (1, 26), "1h": (0, 164)}),
        ("o3_ugm3", 60, 150, 4, {"8h": (1, 105), "1h": (0, 150)}),
        ("pm10_ugm3", 40, 100, 4, {"day": (1, 50)}),
        ("co_ppm", 1, 21, 4, {"1h": (1, 21), "8h": (1, 11), "day": (1, 4.3333)}),
    ],
)
def test_limits_hold_over_their_own_averaging_times(room, header, base, peak, hours, expected):
    assert (
        results(room(log(header, lambda at: peak if 10 <= at < 10 + hours - 1e-9 else base, days(2, 5))))
        == expected
    )


def test_two_high_days_are_two_days(room):
    (found,) = room(log("co2", lambda hour: 2500 if hour // 24 in (3, 9) else 500 + hour % 2, days(17)))[
        "limits"
    ]
    assert (found["days_over"], found["days"]) == (2, 17)


@pytest.mark.parametrize(("dust", "met"), [(30, None), (80, False)])
def test_ten_hours_give_a_daily_mean_only_if_no_clean_air_could_mend_it(room, dust, met):
    found = room(log("pm25", lambda hour: dust, range(0, 600, 5)))["limits"]
    assert [each["met"] for each in found] == [met, None, None]


def test_a_yearly_limit_needs_most_of_a_year(room):
    (found,) = (
        each
        for each in room(log("pm25", lambda hour: 7 + hour % 12 / 3, days(300, 360)))["limits"]
        if each["max"] == 5
    )
    assert (found["met"], found["worst"]) == (False, 8)


@pytest.mark.parametrize(("co2", "expected"), [(900, (None, 0)), (1100, (False, 2))])
def test_readings_hours_apart_cannot_show_that_an_hours_limit_was_met(room, co2, expected):
    (found,) = room(log("co2", lambda hour: co2, days(2, 180)))["limits"]
    assert (found["met"], found["days_over"]) == expected


def test_a_day_of_25_hours_is_one_day(room):
    rows = "".join(f"{1792879200 + 3600 * hour},{10 if hour else 260}\n" for hour in range(25))
    found = room("time,pm25\n" + rows, "--timezone", "Europe/Berlin")["limits"][0]
    assert (found["days"], found["days_over"], found["worst"]) == (1, 1, 20)


def test_the_hour_that_comes_twice_is_checked_both_times(room):
    rows = "".join(f"{1792879200 + 300 * at},{1100 if 26 <= at < 38 else 500}\n" for at in range(100))
    (found,) = room("time,co2\n" + rows, "--timezone", "Europe/Berlin")["limits"]
    assert (found["worst"], found["worst_from"]) == (1100, "2026-10-25T02:10:00")


def test_laeq_is_a_mean_of_energy(room):
    occupied, _, night = room(log("noise", lambda hour: 70 if 9 <= hour < 10 else 40, days(1)))["noise"]
    assert (occupied["equivalent"], occupied["background"], night["equivalent"]) == (60.04, 40, 40)


@pytest.mark.parametrize(("co2", "category"), [(970, "I"), (971, "II"), (1770, "III"), (1800, "IV")])
def test_the_co2_category_ignores_the_worst_twentieth(room, co2, category):
    found = room(log("co2,occupied", lambda at: f"{2500 if 9 <= at < 9.4 else co2},1", range(480, 1080)))
    assert [(each["source"], each["category"]) for each in found["ratings"]] == [
        ("EN 16798-1", category),
        ("TAIL", category),
    ]


def test_a_bedroom_has_co2_categories_of_its_own(room):
    found = room(log("co2", lambda hour: 1100 + hour % 1, days(2)), "--profile", "bedroom")
    assert [each["category"] for each in found["ratings"]] == ["III", "III"]


@pytest.mark.parametrize(("degrees", "category"), [(22, "I"), (25, "I"), (19.5, "III"), (31, "IV")])
def test_tail_counts_the_temperature_where_the_season_is_unknown(room, degrees, category):
    assert room(log("temp,rh", lambda hour: f"{degrees},40", days(1)))["tail"] == category


def test_a_share_is_not_rounded_up_to_what_it_missed(report, save):
    words = report(save(log("co2,occupied", lambda at: f"{1100 if at < 8.53 else 600},1", range(480, 1080))))
    assert "EN 16798-1 II ≤ 550 (94%)" in words


def test_tail_is_the_worst_of_its_parts(room, save):
    weather = save(log("temperature_c", lambda hour: 3, range(-14400, 2880, 60)), "weather.csv")
    found = room(log("temp,rh,pm25,noise", lambda hour: "22,55,12,42", days(2)), "--outdoor", weather)
    parts = {each["quantity"]: each["category"] for each in found["ratings"] if each["source"] == "TAIL"}
    assert parts == {"temperature_c": "I", "humidity_pct": "II", "pm25_ugm3": "II", "sound_dba": "III"}
    assert found["tail"] == "III"


OWN = """source = "Our lease"
[[limits]]
quantity = "co2_ppm"
window = "day"
hours = "Mon-Fri 09:00-16:00"
max = 1200
[[limits]]
quantity = "co2_ppm"
statistic = "p95"
window = "all"
hours = "occupied"
max = 1600
[[limits]]
quantity = "temperature_c"
statistic = "min"
window = "day"
min = 18
"""


def test_a_consultants_own_checks(room, report, save):
    rows = log(
        "co2,temp", lambda at: f"{1500 if 9 <= at < 16 else 899 + at // 24},{17 if at == 30 else 21}", days(3)
    )
    found = room(rows, "--checks", save(OWN, "lease.toml"))["limits"][1:]
    assert [(each["met"], each["days_over"], each["days"], each["worst"]) for each in found] == [
        (False, 1, 3, 1500),
        (True, 0, 3, 1500),
        (False, 1, 3, 17),
    ]
    words = report("log.csv", "--checks", "lease.toml")
    assert "Our lease at least 18.0 °C: lowest over a day Exceeded on 1 of 3 days" in words
    assert "health limit of Our lease" not in words


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ('source = "Our lease"', "", "has no source"),
        ('"co2_ppm"', '"co2"', "Did you mean 'co2_ppm'"),
        ('"p95"', '"95%"', "Give mean, median"),
        ('"day"', '"3 weeks"', "Give 5min to 24h"),
        ("max = 1200", "", "either max or min"),
        ("max = 1200", "max = nan", "limits[0].max"),
        ("09:00-16:00", "nine to four", "Cannot read the hours"),
        ("[[limits]]", "[[limit]]", "Did you mean 'limits'"),
    ],
)
def test_a_wrong_check_is_refused_with_its_place(roomgrade, save, right, wrong, said):
    checks = save(OWN.replace(right, wrong), "lease.toml")
    status, _, message = roomgrade("report", save(log("co2", lambda hour: 500, days(1))), "--checks", checks)
    assert (status, said in message, "lease.toml" in message) == (2, True, True), message

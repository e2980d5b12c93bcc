"""Advice is safe and whole."""

import re
from datetime import datetime

import numpy as np
import pytest

from edge_agent import Grader
from edge_agent.comfort.advice import advise, advise_on
from edge_agent.core.quantities import FACTORS
from tests.support.readings import each, rooms_in_context

NOON, NIGHT = datetime(2027, 3, 1, 12), datetime(2027, 3, 1, 2)
OFFICE = Grader("office")
MUGGY = {"outdoor_c": 27, "outdoor_humidity_pct": 88}


@pytest.mark.parametrize(
    ("reading", "said", "unsaid"),
    [
        ({"temperature_c": 42}, "^Danger!.*cooler", "fan|warm"),
        ({"temperature_c": 34.5, "in_use": 0}, "hot.*before people come", "fan"),
        ({"temperature_c": 30}, "run a fan", "Danger"),
        ({"temperature_c": 31, "air_speed_ms": 0.7}, "cooling up", "fan"),
        ({"temperature_c": 26, "outdoor_mean_c": 0}, "heating down", "fan|cooling"),
        ({"temperature_c": 21, "outdoor_mean_c": 26}, "cooling down", "heating"),
        ({"temperature_c": 16, "co2_ppm": 1700}, "raise the heating.*CO2.*short bursts", "draught"),
        ({"temperature_c": 12}, "cold", "[Ww]armth"),
        ({"pm25_ugm3": 60, "co2_ppm": 1900}, "CO2.*filtered.*PM2.5.*filter", "window"),
        ({"co2_ppm": 1900, "outdoor_pm25_ugm3": 150}, "windows shut", "ventilate|open"),
        ({"co2_ppm": 500, "outdoor_pm25_ugm3": 150}, "windows shut", "Nothing"),
        ({"co2_ppm": 1900, "outdoor_c": 15}, "open a window", "shut"),
        ({"temperature_c": 24, "humidity_pct": 82} | MUGGY, "dehumidify", "ventilate|open|mould"),
        ({"co_ppm": 150, "temperature_c": 15}, "^Danger!.*not a certified CO alarm", "raise the heating"),
        ({"illuminance_lx": 2500, "cct_k": 7200}, "daylight", "lamps"),
        ({"illuminance_lx": 700, "cct_k": 8000, "cri": 97}, "daylight", "lamps"),
        ({"illuminance_lx": 400, "cct_k": 7200, "cri": 81}, "warmer lamps", "daylight"),
        ({"illuminance_lx": 100, "temperature_c": 29}, "add light", "shade"),
        ({"sound_dba": 70, "co2_ppm": 1600}, "quieten", "shut out"),
        ({"sound_dba": 54, "in_use": 0}, "Background noise is 54 dBA", "voices"),
        ({"sound_dba": 86, "background_dba": 33}, "harm hearing", "Background"),
        ({"co_ppm": 12, "humidity_pct": 10}, "^Carbon monoxide.*humidify", "Danger"),
        ({"pm25_ugm3": 60, "outdoor_pm25_ugm3": 5, "humidity_pct": 22}, "open a window", "shut"),
        ({"temperature_c": 33, "humidity_pct": 75, "outdoor_c": 20}, "Humidity", "mould"),
        ({"temperature_c": 70, "in_use": 0}, "^Danger!.*fire", "shade"),
        (
            {"temperature_c": 70, "co2_ppm": 1900, "outdoor_c": 15},
            "^Danger!.*fire.*CO2 is 1900",
            "open|ventil",
        ),
        (
            {"temperature_c": 70, "co2_ppm": 9000, "pm25_ugm3": 900},
            "^[^,]*out, .*CO2.*PM2.5",
            "air in|filter",
        ),
        ({"temperature_c": 70, "co_ppm": 900}, "fire.*emergency services", "ventilate"),
        ({"nox_ugm3": 300, "temperature_c": 15}, "without burning fuel", "raise the heating"),
        ({"nox_ugm3": 300, "temperature_c": 7}, "^Danger!.*without burning fuel", "raise the heating"),
        ({"temperature_c": 33, "humidity_pct": 90}, "^Danger!.*very humid", "fan"),
        ({"temperature_c": 28, "outdoor_c": 5}, "heating down and open a window in short", "fan"),
        (
            {"temperature_c": 28, "outdoor_c": 20, "outdoor_mean_c": 11},
            "any heating down, shade",
            "the heating",
        ),
        ({"nox_ugm3": 250, "outdoor_c": 15}, "open a window", "keep"),
        ({"co2_ppm": 1700, "o3_ugm3": 130}, "short bursts", "ventilate until"),
        ({"temperature_c": 24, "humidity_pct": 78, "co2_ppm": 1800} | MUGGY, "short bursts", "window until"),
        ({"temperature_c": 27, "humidity_pct": 89} | MUGGY, ": dehumidify", "ventilate|open"),
        ({"temperature_c": 24, "humidity_pct": 82, "outdoor_c": 27}, "when it is drier", "ventilate|open"),
        ({"temperature_c": 24, "air_speed_ms": 0.3}, "0.3 m/s, which is within", "draught"),
        ({"temperature_c": 22, "outdoor_mean_c": -2}, "put on a layer", "heating"),
        ({"humidity_pct": 95, "outdoor_c": -2, "outdoor_humidity_pct": 80}, "air the room", "window"),
        ({"illuminance_lx": 299.6}, "is 299.6 lx", "is 300"),
        ({"illuminance_lx": 299.96}, "is 299.96 lx", "is 300"),
        ({"co2_ppm": 1000.4}, "is 1000.4 ppm", "is 1000 "),
        ({"co2_ppm": 1100, "hcho_ugm3": 200, "pm25_ugm3": 45}, "Formaldehyde.*PM2.5.*CO2", "limit"),
    ],
)
def test_what_is_said_and_what_is_not(reading, said, unsaid):
    advice = OFFICE.grade(reading, NOON).to_dict()["advice"]
    assert re.search(said, advice) and not re.search(unsaid, advice), advice


@pytest.mark.parametrize(("profile", "time"), [("office", NOON), ("home", NOON), ("bedroom", NIGHT)])
def test_any_room_is_told_of_every_fault_in_both_languages_and_nothing_unsafe(profile, time):
    grader, columns = Grader(profile), rooms_in_context(700, seed=3)
    columns["window_before"] = np.arange(700.0) % 3
    period = grader.profile.at(time)
    for record in grader.grade_each(each(columns), time):
        english, chinese = record["advice"], advise(record, period, "zh")
        assert not re.search(r"[{}]|\bnan\b|stricter", english + chinese)
        assert not re.search("[a-z]{4}", chinese)
        for domain in record["domains"].values():
            for factor, level in domain.get("factors", {}).items():
                if level > 2:
                    assert advise_on(factor, record, period) in english
                    assert advise_on(factor, record, period, "zh") in chinese
        if record["window"] == "close":
            assert not re.search("open a window|ventilate (until|in short|or)", english), english
        if record["window"] == "open":
            assert "windows shut" not in english
        if (
            record["readings"].get("temperature_c", 0) >= 35
            or record["readings"].get("air_speed_ms", 0) > 0.2
        ):
            assert "run a fan" not in english


@pytest.mark.parametrize(
    ("reading", "time", "said", "unsaid"),
    [
        ({"temperature_c": 15, "outdoor_mean_c": 20}, NOON, "raise the heating", "layer"),
        ({"temperature_c": 19, "outdoor_mean_c": 26}, NOON, "layer, or turn any cooling down", "heating"),
        (
            {"temperature_c": 32, "outdoor_mean_c": 28, "outdoor_c": 36},
            NOON,
            "shut until.*any cooling",
            "air the",
        ),
        ({"illuminance_lx": 220, "cct_k": 8000}, NOON, "daylight", "lamps"),
        ({"temperature_c": 29, "occupied": 0}, NIGHT, "disturbs sleep", "Nobody"),
        ({"temperature_c": 17, "illuminance_lx": 150}, NIGHT, "layer", "bedding"),
    ],
)
def test_what_is_said_to_a_home(reading, time, said, unsaid):
    advice = Grader("home").grade(reading, time).to_dict()["advice"]
    assert re.search(said, advice) and not re.search(unsaid, advice), advice


def test_a_cold_room_is_not_held_back_by_warmth():
    assert "warm" not in FACTORS["pmv"].label.lower()


def test_what_only_a_later_release_knows_is_passed_over():
    record = OFFICE.grade({"co2_ppm": 1240}).to_dict()
    record["domains"]["air"]["factors"] |= {"xenon_ppb": 4, "radon_bqm3": 4}
    assert advise(record | {"danger": ["xenon_ppb", "temperature_c"]}, OFFICE.profile) == record["advice"]

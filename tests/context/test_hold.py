"""No false all-clear."""

import json
import random
import subprocess
import sys
from datetime import datetime
from math import nan

import polars as pl
import pytest

from edge_agent import Grader
from edge_agent.core.reading import Reading
from edge_agent.core.record import row_of
from edge_agent.history import grade_log
from edge_agent.records.build import Observation, build_records
from edge_agent.records.live import Room
from tests.context.rig import frame


def test_a_sensor_that_dies_leaves_its_last_value_for_a_day_and_the_air_is_never_good(site):
    lab = site(step=600)
    lab.stay(30, co2_ppm=1800, pm25_ugm3=3, temperature_c=23)
    records = [
        each for hour in range(26) for each in lab.stay(60, pm25_ugm3=3, temperature_c=23 + hour / 100)
    ]
    held = [each for each in records if each["held"]]
    assert {(each["grade"], each["held"]["co2_ppm"], each["partial"]) for each in held} == {
        ("poor", 1800, True)
    }
    assert len(held) == 24 * 6
    last = records[-1]
    assert (last["held"], last["domains"]["air"]["grade"], list(last["missing"])) == ({}, None, ["co2_ppm"])
    assert "excellent" not in (last["grade"], last["steady_grade"])
    assert not [each for each in lab.told() if each.startswith("cleared")]


@pytest.mark.parametrize("crash", [False, True])
@pytest.mark.parametrize("sample", [{"co2_ppm": nan}, {}])
def test_a_restart_forgets_neither_the_value_nor_the_alert(site, crash, sample):
    lab = site()
    lab.stay(15, co2_ppm=2600, temperature_c=23)
    lab.stay(15, temperature_c=23, **sample)
    assert lab.told() == ["raised poor/co2_ppm", "raised sensor/device"]
    lab.restart(crash=crash)
    for record in lab.stay(40, temperature_c=23, **sample):
        assert (record["grade"], record["partial"], record["held"]) == ("poor", True, {"co2_ppm": 2600})
        assert "poor/co2_ppm" in record["alerts"]
    assert lab.told() == []


@pytest.mark.parametrize("crash", [False, True])
def test_a_battery_sensor_counts_from_the_first_record_after_a_restart(site, crash):
    lab = site()
    lab.stay(1, co2_ppm=2400)
    lab.restart(crash=crash)
    assert (lab.tick()["grade"], lab.tick()["steady_grade"]) == ("poor", "poor")


def test_time_for_which_the_node_was_off_counts_towards_the_day(site):
    lab = site()
    lab.stay(1, co2_ppm=2400)
    lab.restart(off=25 * 3600, crash=True)
    assert (lab.tick()["grade"], lab.tick()["held"]) == (None, {})


def test_a_sensor_that_flaps_raises_both_alerts_once(site):
    lab = site()
    for _ in range(12):
        lab.stay(5, co2_ppm=3000)
        lab.stay(5, co2_ppm=nan)
    assert lab.told() == ["raised poor/co2_ppm", "raised sensor/device"]
    assert "keeps dropping out" in lab.last_told[1]["text"]


def test_a_held_value_that_is_good_clears_no_alert(site):
    lab = site()
    lab.stay(15, co2_ppm=2000)
    lab.stay(1, co2_ppm=500)
    lab.stay(40, co2_ppm=nan)
    assert lab.told() == ["raised poor/co2_ppm", "raised sensor/device"]


def test_the_headline_outlives_a_restart_and_is_not_excellent_once_a_sensor_is_missing(site):
    lab = site()
    lab.stay(10, co2_ppm=500, temperature_c=23)
    lab.restart()
    assert lab.stay(1, co2_ppm=1200, temperature_c=23)[0]["steady_grade"] == "excellent"
    assert lab.stay(1, co2_ppm=500, temperature_c=nan)[0]["steady_grade"] == "good"


@pytest.mark.parametrize(
    "code", [{"temperature_c": 327.7}, {"temperature_c": 85.0}, {"co2_ppm": 65_535}, {"co2_ppm": 150}]
)
def test_a_fault_code_asks_for_the_sensor_to_be_checked_and_raises_no_comfort_alert(site, code):
    lab, usual = site(), {"temperature_c": 23, "co2_ppm": 600}
    lab.stay(2, **usual)
    record = lab.stay(15, **usual | code)[-1]
    assert (record["grade"], record["missing"].keys()) == ("good", code.keys())
    assert "Check the sensor" in record["advice"]
    assert lab.told() == ["raised sensor/device"]


def test_damaged_state_is_said_and_stops_nothing(site, caplog):
    lab = site()
    lab.node.outbox.keep({"context": b"\x81\xa6memory\x01", "steady": b"["})
    lab.restart(crash=True)
    assert (lab.stay(1, co2_ppm=500)[0]["grade"], "damaged" in caplog.text) == ("excellent", True)


SPANS = {"temperature_c": (15, 31), "co2_ppm": (450, 2600), "pm25_ugm3": (0, 80), "sound_dba": (35, 75)}
FLOORS = {"temperature_c": 23, "co2_ppm": 400, "pm25_ugm3": 0, "sound_dba": 35}
NOTICE = {"temperature_c": 50, "co2_ppm": 50, "pm25_ugm3": 146, "sound_dba": 50}
"""Half hours, for a value that is frozen."""
CODES = {"temperature_c": (-100, 327.7, 85), "co2_ppm": (65_535, 0, 150), "pm25_ugm3": (43_521, 65_535)}


@pytest.mark.parametrize("seed", range(4))
def test_whatever_befalls_the_sensors_no_record_is_better_than_the_truth_and_silent_about_it(site, seed):
    """The stated times to notice are a sample's expiry, and a day or three for a value that is frozen."""
    chance, lab = random.Random(seed), site(step=1800, hours="always", profile="published")
    grader, modes, since, sent = (
        Grader("published"),
        dict.fromkeys(SPANS, "well"),
        dict.fromkeys(SPANS, 0),
        {},
    )
    checked = incomplete = 0
    for turn in range(700):
        # Mostly good, so that one bad value decides the grade.
        truth = {
            name: round(
                chance.uniform(*span)
                if chance.random() < 0.2
                else FLOORS[name] + 5 * chance.random() ** 2 / 2,
                1,
            )
            for name, span in SPANS.items()
        }
        sample = {}
        for name in SPANS:
            if turn > 2 and chance.random() < {"well": 0.003, "frozen": 0.007}.get(modes[name], 0.1):
                faults = ["dead", "frozen", "frozen", "flapping", "garbled"]
                sent[name] = chance.choice([sent[name], FLOORS[name]])
                modes[name], since[name] = chance.choice(faults) if modes[name] == "well" else "well", turn
            if modes[name] == "well" or (modes[name] == "flapping" and turn % 2):
                sample[name] = sent[name] = truth[name]
            elif modes[name] == "frozen":
                sample[name] = sent[name]
            elif modes[name] != "dead":
                sample[name] = chance.choice((nan, *CODES.get(name, ())))
        if chance.random() < 0.008:
            lab.restart(off=chance.choice([1, 600]), crash=(crash := chance.random() < 0.5))
            # A crash forgets up to an hour and a step of how long a value has stood.
            since |= {name: since[name] + 3 * crash for name in SPANS if modes[name] == "frozen"}
        (record,) = lab.stay(30, **sample)
        assert grader.grade(row_of(record), record["time"]).to_dict()["domains"] == record["domains"]
        waits = {name: {"dead": 2, "frozen": NOTICE[name]}.get(modes[name], 0) for name in SPANS}
        noticed = {name for name in SPANS if turn - since[name] >= waits[name]}
        for name in noticed:
            at_full_scale = name == "co2_ppm" and sent[name] >= 1999
            assert name in record["missing"] or sample[name] == truth[name] or at_full_scale
            assert name not in record["missing"] or modes[name] != "well" or turn - since[name] < 5
        if len(noticed) < len(SPANS):
            continue
        checked, incomplete = checked + 1, incomplete + record["partial"]
        if record["partial"]:
            assert "excellent" not in (record["grade"], record["steady_grade"])
        else:
            true = grader.grade(truth | {"co2_ppm": round(truth["co2_ppm"])}).level
            assert record["level"] >= true, (turn, modes, since, record["readings"])
    assert 20 < incomplete < checked - 20


def test_a_held_estimate_stays_one_and_an_estimate_does_not_excuse_a_lost_measurement():
    room, lost = Room("lab", "Lab", {}, Grader()), {"tvoc_ugm3": "silent"}

    def last(*readings):
        noon = datetime(2027, 3, 1, 12)
        rows = [Observation(room, each, row, noon, row) for row, each in enumerate(readings)]
        record = build_records(rows, "test", 1, True)[-1]
        return record["grade"], record["held"], record["estimated"]

    guessed, measured = (Reading({"tvoc_ugm3": 1500}, names, {}, {}, False) for names in (["tvoc_ugm3"], []))
    assert last(guessed, Reading({}, [], lost, {}, True)) == ("fair", {"tvoc_ugm3": 1500}, ["tvoc_ugm3"])
    stand_in = Reading({"tvoc_ugm3": 50}, ["tvoc_ugm3"], lost, {}, True)
    assert last(measured, stand_in) == ("poor", {"tvoc_ugm3": 1500}, [])


def test_a_quantity_that_cannot_be_read_is_missing_with_the_fix(site):
    lab = site()
    lab.inlets["lab"].buffer().unread("hcho_ugm3", "Give formaldehyd a unit.")
    (record,) = lab.stay(1, co2_ppm=500, temperature_c=23)
    assert (record["grade"], record["missing"]) == ("good", {"hcho_ugm3": "unread"})
    assert record["advice"].endswith("Give formaldehyd a unit.")


def test_in_a_log_a_frozen_sensor_and_a_blank_draught_are_missing():
    chance = random.Random(1)
    log = frame(
        72,
        10,
        co2_ppm=lambda hour: chance.gauss(600, 9) if hour < 30 else 612,
        temperature_c=22,
        air_speed_ms=lambda hour: 0.35 if hour < 9 else None,
    )
    graded = grade_log(pl.concat(log.with_columns(room=pl.lit(room)) for room in "ab")).filter(room="b")
    assert graded["grade"][12 * 6] == "poor"
    assert graded["missing"].gather([53 * 6, 55 * 6]).to_list() == ["air_speed_ms", "air_speed_ms co2_ppm"]


def test_a_log_of_a_globe_alone_names_the_temperature_that_it_lacks(tmp_path):
    frame(24, 10, globe_c=38, co2_ppm=500).write_csv(path := tmp_path / "hall.csv")
    assert set(grade_log(path).select("grade", "partial", "missing").rows()) == {
        ("good", True, "temperature_c")
    }
    command = [sys.executable, "-m", "edge_agent", "report", path, "--output", tmp_path / "report.json"]
    subprocess.run(command, check=True, capture_output=True)
    (room,) = json.loads((tmp_path / "report.json").read_text())["rooms"]
    assert (room["grade"], room["incomplete"]) == (None, ["temperature_c"])

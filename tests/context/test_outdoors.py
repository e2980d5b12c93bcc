import numpy as np
import pytest
from pythermalcomfort.environment import running_mean_outdoor_temperature

from edge_agent.context.outdoors import RunningMean
from edge_agent.history.grading import grade_log
from edge_agent.service import pipeline
from tests.context.rig import frame


def test_the_running_mean_is_the_standards():
    daily = np.random.default_rng(2).uniform(-5, 25, 40).round(1)
    hours = np.arange(41 * 24)
    degrees = np.append(daily, 99).repeat(24) + 6 * np.sin(hours * np.pi / 12)
    means = RunningMean().follow(hours * 3600.0, hours // 24, degrees)
    assert means[-1] == pytest.approx(running_mean_outdoor_temperature(daily[::-1].tolist()), abs=0.1)


@pytest.mark.parametrize(
    ("profile", "indoors", "outdoors", "levels"),
    [
        ("office", {"temperature_c": 25}, 0, (2, 3, 4)),
        ("office", {"temperature_c": 21.5}, 5, (1, 2)),
        ("office", {"temperature_c": 21}, 26, (3, 4)),
        ("home", {"temperature_c": 29}, 24, (1, 2)),
        ("home", {"temperature_c": 20.5, "humidity_pct": 68}, -2, (3, 4)),
    ],
)
def test_a_node_and_a_log_grade_a_room_in_its_weather(site, profile, indoors, outdoors, levels):
    record = site(outdoors=True, hour=12, profile=profile).stay(1, {"temperature_c": outdoors}, **indoors)[0]
    log = grade_log(frame(13, 60, **indoors), profile, outdoor=frame(13, 60, temperature_c=outdoors))
    assert record["level"] == log["level"][-1] in levels
    assert record["readings"]["outdoor_mean_c"] == log["outdoor_mean_c"][-1] == outdoors


def test_the_outdoors_outlives_a_restart_then_goes_stale_and_is_said_to_be_assumed(site):
    lab = site(outdoors=True, step=3600)
    lab.stay(120, {"temperature_c": 2, "pm25_ugm3": 5}, temperature_c=22)
    lab.restart()
    records = [lab.stay(60, temperature_c=22 + hour / 100)[0] for hour in range(76)]
    assert (records[0]["readings"]["outdoor_c"], "outdoor_mean_c" in records[0]["assumed"]) == (2, False)
    assert (records[5]["assumed"]["outdoor_mean_c"], "outdoor_c" in records[5]["readings"]) == (2, False)
    assert (list(records[-1]["readings"]), records[-1]["partial"]) == (["temperature_c"], False)
    assert "clo" in records[-1]["assumed"]
    assert lab.told() == ["raised sensor/device (outdoors)"]


def test_a_dead_outdoor_sensor_is_one_alert_for_rooms_that_are_graded_some_at_a_time(site, monkeypatch):
    monkeypatch.setattr(pipeline, "_AT_ONCE", 2)
    rooms = ("lab", "a", "b", "c", "d")
    lab = site(rooms=rooms, outdoors=True)
    lab.stay(2, outdoors={"temperature_c": 2}, temperature_c=22)
    lab.stay(20, temperature_c=22)
    assert [(each["state"], each["rooms"]) for each in lab.alerts] == [("raised", 5)]
    seqs = sorted(lab.node.live.records()[room]["seq"] for room in rooms)
    assert seqs == [*range(seqs[0], seqs[0] + 5)]


def test_a_found_outdoor_device_is_the_weather_and_no_room(site):
    lab = site(rooms=("lab", "*"))
    for _ in range(12):
        lab.inlets["*1"].buffer("garden", "Garden", outdoors=True).put({"temperature_c": -3})
        (record,) = lab.stay(1, temperature_c=22)
    assert (list(lab.node.live.rooms()), record["readings"]["outdoor_c"], lab.told()) == (["lab"], -3, [])


def test_the_window_does_not_flap_and_shuts_out_smoke(site):
    lab, clean = site(outdoors=True), {"temperature_c": 18, "pm25_ugm3": 5}
    records = [lab.stay(1, clean, temperature_c=23, co2_ppm=co2)[0] for co2 in [990, *[1020, 980] * 5, 600]]
    assert [each["window"] for each in records] == [None, *["open"] * 10, None]
    record = lab.stay(1, clean | {"pm25_ugm3": 150}, temperature_c=23, co2_ppm=1700)[0]
    assert (record["window"], "ventilate until" in record["advice"]) == ("close", False)


def test_a_cold_corner_raises_the_damp_alert(site):
    lab = site(outdoors=True, profile="home", step=1800)
    for hour in range(25):
        lab.stay(
            60,
            {"temperature_c": -2 - hour / 50},
            temperature_c=20.5 + hour / 100,
            humidity_pct=68 - hour / 50,
        )
    assert "raised damp/humidity_pct" in lab.told()
    assert "cold corner" in lab.last_told[-1]["text"]


def test_a_shower_raises_no_alert(site):
    lab = site(outdoors=True, profile="home", step=300, hour=0)
    for minutes, humidity in ((420, 50), (20, 98), (30, 88), (30, 81), (60, 65), (120, 50)):
        lab.stay(minutes, {"temperature_c": 0}, temperature_c=22, humidity_pct=humidity)
    assert lab.told() == []
    lab.stay(130, {"temperature_c": 0}, temperature_c=22, humidity_pct=90)
    assert lab.told() == ["raised poor/humidity_pct"]

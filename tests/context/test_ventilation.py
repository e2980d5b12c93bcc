"""Air flow from CO2, against simulated rooms whose air flow is known."""

import time
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from edge_agent import Grader
from edge_agent.context import live_ventilation
from edge_agent.context.live_ventilation import FILE, LiveVentilation
from edge_agent.context.ventilation import Space, Trace, estimate
from tests.support.air import BREATH, Room, simulate
from tests.support.floor import floor
from tests.support.public import public
from tests.support.school import classroom

CLASSROOM = Grader("classroom").profile


def run(room, days=12, seed=0):
    return simulate(room, days, np.random.default_rng(seed))


def found(times, co2, in_use, *_, space=Space()):  # noqa: B008
    return estimate(Trace.of(times, co2, in_use), space)


def test_varied_rooms_are_told_closely_and_the_interval_holds_the_truth():
    random, errors, held, litres = np.random.default_rng(16), [], [], []
    for number in range(80):
        kind = ("classroom", "classroom", "office", "bedroom", "meeting")[number % 5]
        room = Room.random(random, kind, rough=number % 2)
        trace = simulate(room, 12, random)
        if result := found(*trace, space=Space(BREATH[kind])):
            errors.append(abs(result.air_changes_h / room.air_changes - 1))
            held.append(result.interval[0] <= room.air_changes <= result.interval[1])
            usual = np.quantile(trace.people, 0.5, weights=trace.people, method="inverted_cdf")
            litres.append(abs(result.litres_s_person * 3.6 * usual / (room.air_changes * room.volume) - 1))
    assert len(errors) >= 68
    assert np.median(errors) < 0.1 and np.quantile(errors, 0.9) < 0.25
    assert np.mean(held) >= 0.8
    assert np.median(litres) < 0.1


def office(random, people):
    room = Room.random(random, "office", rough=random.integers(2))
    room.people, room.volume = people, room.volume * people / room.people
    return room.air_changes, simulate(room, 12, random)


def test_offices_that_fill_slowly_are_told_closely_or_not_at_all():
    pooled = []
    for simulated, people, answers in (
        (office, range(2, 13), 36),
        (office, range(13, 36), 36),
        (floor, range(15, 61), 24),
    ):
        random = np.random.default_rng(1)
        rooms = [simulated(random, random.choice(people)) for _ in range(60)]
        told = [(rate, result) for rate, trace in rooms if (result := found(*trace))]
        errors = [result.air_changes_h / rate - 1 for rate, result in told]
        assert len(told) >= answers and abs(np.median(errors)) < 0.08 and np.median(np.abs(errors)) < 0.1
        assert np.mean([result.interval[0] <= rate <= result.interval[1] for rate, result in told]) >= 0.8
        pooled += errors
    assert np.quantile(np.abs(pooled), 0.9) < 0.25


@pytest.mark.parametrize("fan", [(10, 19), (11, 19), (12.5, 19), (7, 11), (7, 12), (7, 13)], ids=str)
@pytest.mark.parametrize(
    "room", [Room(air_changes=4), Room("office", 2.5, people=8, volume=160)], ids=lambda room: room.kind
)
def test_a_badly_set_timer_never_passes_the_leakage_off_as_the_rate(room, fan):
    """In the week that a node keeps, in a time zone whose working day spans midnight in UTC."""
    for seed in range(3):
        times, *rest = run(replace(room, fan=fan), 7, seed)
        if result := found(times - 10 * 3600, *rest):
            assert result.air_changes_h == pytest.approx(room.air_changes, rel=0.4)
            assert result.interval[0] < 3 * room.leakage
        assert result or room.kind == "office" or fan[0] > 12


def test_a_room_that_is_aired_after_its_morning_has_no_timer():
    times, co2, in_use, _ = run(Room(air_changes=1, leakage=1))
    hours = (times - times[0]) / 3600 % 24
    aired = 420 + (co2 - 420) * np.exp(-6 * (hours - 12).clip(0))
    assert found(times, aired + np.random.default_rng(0).normal(0, 8, len(co2)), in_use)[0] < 1.3


def test_a_stuffy_classroom_is_not_taken_for_one_that_fills_slowly():
    """Its breaks hardly show in the usual day."""
    random = np.random.default_rng(0)
    for rate in random.uniform(0.5, 2, 20):
        result = found(*simulate(classroom(random, air_changes=rate), 42, random))
        assert result.air_changes_h == pytest.approx(rate, rel=0.18)


def test_the_leakage_after_hours_is_not_what_people_got():
    result = found(*run(Room(air_changes=2, leakage=0.2)))
    assert (result.air_changes_h, result.empty_air_changes_h) == pytest.approx((2, 0.2), rel=0.15)


def test_a_volume_gives_the_missing_air_and_the_capacity():
    """On average 23.4 pupils come, and need 0.004 / 580e-6 L/s each, or 581 m³/h. 360 does for 14."""
    result = found(*run(Room(air_changes=2, people=26)), space=Space.of(CLASSROOM, 180))
    assert result.missing_m3_h == pytest.approx(221, abs=50)
    assert result.capacity == pytest.approx(14, abs=2)
    assert found(*run(Room(air_changes=5)), space=Space.of(CLASSROOM, 180)).missing_m3_h == 0


def test_a_sensors_offset_changes_nothing():
    assert found(*run(Room(offset=300)))[:3] == found(*run(Room()))[:3]


def test_a_slow_sensor_whose_value_is_repeated_in_each_record():
    times, co2, in_use, _ = run(Room(air_changes=1.5, every_min=10))
    repeated = (times[:, None] + np.arange(0, 600, 20)).ravel(), co2.repeat(30), in_use.repeat(30)
    assert found(*repeated).air_changes_h == pytest.approx(1.5, rel=0.2)


def test_gaps_and_lost_readings():
    times, co2, in_use, _ = run(Room(air_changes=3))
    kept = (np.random.default_rng(1).random(len(times)) > 0.1) & (np.arange(len(times)) % 700 > 60)
    assert found(times[kept], co2[kept], in_use[kept]).air_changes_h == pytest.approx(3, rel=0.15)


@pytest.mark.parametrize(
    ("room", "days"),
    [(Room(people=1), 12), (Room(), 2), (Room(every_min=60), 30), (Room(air_changes=12, every_min=15), 12)],
    ids=["flat", "short", "hourly", "settles between readings"],
)
def test_thin_or_flat_readings_cannot_tell(room, days):
    assert found(*run(room, days)) is None


@pytest.mark.parametrize("co2", [np.full(3000, 900.0), np.full(3000, np.nan), np.arange(3000.0) + 400])
def test_a_stuck_dead_or_runaway_sensor_cannot_tell(co2):
    assert found(np.arange(3000) * 300.0, co2, np.ones(3000, bool)) is None


def test_a_real_classroom_that_settles_within_twenty_minutes():
    times, co2 = pl.read_csv(public("logs/airpeak_classroom.csv"), try_parse_dates=True)
    in_use = times.dt.hour().is_between(8, 15).to_numpy()
    assert 5 < found(times.dt.epoch("s").to_numpy(), co2.to_numpy(), in_use).air_changes_h < 9


def test_a_real_office_whose_co2_halves_over_a_long_lunch():
    rows = pl.read_csv(public("logs/uci_office.txt"), has_header=False, skip_rows=1, try_parse_dates=True)
    times, co2, seen = rows[:, 1].dt.epoch("s").to_numpy(), rows[:, 5].to_numpy(), rows[:, 7].to_numpy()
    assert 0.45 < found(times, co2, seen > 0).air_changes_h < 0.9


def test_the_node_estimates_off_its_thread_and_remembers_after_a_restart(tmp_path, monkeypatch):
    monkeypatch.setattr(live_ventilation, "_REST", 0)
    live, trace = LiveVentilation(tmp_path), run(Room(air_changes=2, every_min=1), days=5)
    for now, co2, in_use, _ in zip(*trace, strict=True):
        live.follow("7b", now, co2, in_use, CLASSROOM, 180)
    deadline = time.monotonic() + 60
    while not (result := live.follow("7b", now, co2, in_use, CLASSROOM, 180)):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    live.close()
    assert result["air_changes_h"] == pytest.approx(2, rel=0.2)
    again = LiveVentilation(tmp_path)
    assert again.follow("7b", now + 1, None, False, CLASSROOM, 180)["missing_m3_h"] > 100
    assert again.follow("7b", now + 8 * 86_400, 500, False, CLASSROOM, 180) is None
    again.close()


def test_a_damaged_file_is_no_reason_to_stop(tmp_path, caplog):
    (tmp_path / FILE).write_bytes(b"\x81\x00")
    assert LiveVentilation(tmp_path).follow("7b", 0, None, True, CLASSROOM, None) is None
    assert "estimated anew" in caplog.text

"""The grade of a chart's span."""

import pytest
from playwright.sync_api import expect

from edge_agent.journal import JournalReader
from tests.support.gallery import without
from tests.support.layout import faults
from tests.support.scene import NOW, Scene, records

HOUR, DAY, EVERY = 3600, 86_400, 300
FRESH = {"co2_ppm": 500.0, "pm25_ugm3": 4.0}


@pytest.fixture
def scene(tmp_path):
    with Scene(tmp_path, interval=EVERY) as running:
        running.live.age = lambda: 0.0
        running.add(readings=FRESH)
        yield running


def at_work(time):
    """08:00 to 18:00, Monday to Friday. 1970 began on a Thursday."""
    return 8 <= time % DAY / HOUR < 18 and (time // DAY + 3) % 7 < 5


def summary(scene, span, readings_at, since=7 * DAY):
    times = [time for time in range(int(NOW) - since, int(NOW) + 1, EVERY) if readings_at(time) is not None]
    made = records("lab", list(map(readings_at, times)), times)
    scene.remember(each | {"in_use": at_work(time)} for each, time in zip(made, times, strict=True))
    return scene.get("/api/rooms/lab/history", span=span)["summary"]


@pytest.mark.parametrize("span", ["day", "week"])
@pytest.mark.parametrize(("minutes", "grade"), [(25, "excellent"), (35, "poor")])
def test_the_grade_is_the_worst_reached_for_a_twentieth_of_the_time_in_use(scene, span, minutes, grade):
    def readings_at(time):
        cold = 0 <= time % DAY - 14 * HOUR < 60 * minutes or not at_work(time)
        return FRESH | {"temperature_c": 12.0 if cold else 22.5}

    found = summary(scene, span, readings_at)
    days = 5 if span == "week" else 1
    assert (found["grade"], found["whole"]) == (grade, True)
    assert found["seconds"] == pytest.approx(
        [days * 60 * (600 - minutes), 0, 0, days * 60 * minutes], rel=0.02
    )


@pytest.mark.parametrize(
    ("days", "co2", "grade"),
    [(1, 500.0, None), (1, 1200.0, "fair"), (6, 500.0, "good"), (7, 500.0, "excellent")],
)
def test_too_little_can_show_a_fault_but_cannot_clear_the_room(scene, days, co2, grade):
    found = summary(scene, "week", lambda _: FRESH | {"co2_ppm": co2}, days * DAY)
    assert found["grade"] == grade
    assert found["coverage"] == pytest.approx({1: 0.2, 6: 0.8, 7: 1}[days], abs=0.01)


def test_a_node_that_is_off_while_nobody_is_in_lacks_nothing(scene):
    assert summary(scene, "week", lambda time: FRESH if at_work(time) else None)["grade"] == "excellent"


def test_each_quantity_must_cover_enough(scene):
    found = summary(scene, "week", lambda time: FRESH if time < NOW - 6 * DAY else {"pm25_ugm3": 4.0})
    assert (found["grade"], round(found["coverage"], 1)) == (None, 0.2)


def test_a_sensor_that_was_dead_throughout_gives_no_finding(scene):
    scene.add(**without({"pm25_ugm3": 4.0}, "co2_ppm"))
    assert summary(scene, "day", lambda _: {"pm25_ugm3": 4.0}, DAY)["grade"] is None


def test_a_hazard_at_night_rules_out_excellent(scene):
    found = summary(scene, "day", lambda time: FRESH | {"pm25_ugm3": 4.0 if at_work(time) else 200.0}, DAY)
    assert (found["grade"], found["exceeded"]) == ("good", ["pm25_ugm3"])


def test_the_page_says_what_happened_at_night_to_hold_the_grade_back(scene, visit):
    summary(scene, "day", lambda time: FRESH | {"co_ppm": 60.0 * (time % DAY < 2 * HOUR)}, DAY)
    page = visit()
    expect(page.locator(".finding")).to_contain_text(
        "FairAt a dangerous level: Carbon monoxideOver a health limit: Carbon monoxide"
    )
    assert faults(page) == {}


def test_a_room_that_nobody_used_has_no_grade(scene):
    assert summary(scene, "day", lambda time: None if at_work(time) else FRESH, DAY) is None


def test_the_roll_ups_of_an_earlier_release_go_by_the_rooms_hours(scene, monkeypatch):
    def as_released(*query, hours=JournalReader.hours):
        for hour in (found := hours(*query)):
            hour.used, hour.peaks = [], {}
        return found

    monkeypatch.setattr(JournalReader, "hours", as_released)
    day, night = {"temperature_c": 22.5}, {"temperature_c": 12.0, "co2_ppm": 520.0}
    found = summary(scene, "week", lambda time: FRESH | (day if at_work(time) else night))
    assert found["grade"] == "excellent"
    assert not scene.get("/api/rooms/lab/history", span="week")["series"]["co2_ppm"]["highest"]["exact"]

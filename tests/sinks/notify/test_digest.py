"""The digest of weeks that a real pipeline has graded and a real journal has summed up."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

from edge_agent.config import parse_config
from edge_agent.errors import Failure
from edge_agent.service.node import Node
from tests.support.messages import Chat
from tests.support.weeks import live_through, table

MONDAY = datetime(2026, 3, 16, tzinfo=UTC)


def second_week(time):
    return time >= MONDAY - timedelta(7)


ROOMS = {
    "lab": lambda time: {"co2_ppm": 2100 if second_week(time) and 10 <= time.hour < 13 else 500 + time.hour},
    "hall": lambda time: {"co2_ppm": 500 + time.hour if second_week(time) else 1300},
    "attic": lambda time: {"temperature_c": 31.0},
    "night": lambda time: {"temperature_c": 14.0 if time.hour < 4 else 23.0},
    "blip": lambda time: {
        "co2_ppm": 2500 if (time.day, time.hour) == (11, 10) else 500 + 200 * (8 < time.hour < 16)
    },
    "frost": lambda time: {"temperature_c": 2.0 if (time.day, time.hour) == (15, 4) else 23.0},
    "brief": lambda time: {} if time.day == 12 else None,
    "boiler": lambda time: {"co_ppm": 80 if (time.day, time.hour, time.minute) == (14, 3, 0) else 0},
}
TAGS = {"lab": {"wing": "north"}, "hall": {"wing": "north"}}


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    live_through(table(folder, ROOMS, TAGS), ROOMS, MONDAY - timedelta(14), MONDAY + timedelta(14))
    return folder / "data"


@pytest.fixture
def chat():
    with Chat() as server:
        yield server


@pytest.fixture
def visit(history, tmp_path, chat):
    """Starts a node, tells its sink a few times that it is `hours` after MONDAY, and kills it."""
    shutil.copytree(history, tmp_path / "data")

    def run(hours, sensors=(), trusted=True, **keys):
        node = Node(parse_config(table(tmp_path, ROOMS, TAGS) | {"notify": [{"url": chat.ntfy(), **keys}]}))
        health = node.health() | {"time": (MONDAY + timedelta(hours=hours)).isoformat(), "uptime": 7200}
        health["sensors"]["sensors"], health["time_trusted"], before = list(sensors), trusted, len(chat.posts)
        try:
            for _ in range(20):
                node.workers[0].sink.report(health)
        finally:
            node.outbox.close()
        return [post.body["message"] for post in chat.posts[before:]]

    return run


def sensor(room, state="ok", **more):
    return {"room": room, "sensor": "air", "state": state, **more}


def test_it_names_what_to_fix_what_changed_and_which_sensors_need_someone(visit):
    sensors = [
        sensor("lab", "silent", battery_pct=4),
        sensor("hall", battery_pct=21),
        sensor("attic", "warming up"),
    ]
    [text] = visit(7, sensors)
    assert text == (
        """\
9 March to 15 March 2026, 8 rooms: 2 poor, 2 fair, 3 good or better, 1 with too few readings to grade.

Most worth fixing:
- Frost: Danger: Temperature reached 2 °C.
- Boiler: Danger: Carbon monoxide reached 80 ppm.
- Attic: Poor for 50 h of 50 h in use. Too warm: 31 °C in its worst hour.
- Lab: Poor for 21 h of 56 h in use. Stuffy air: 2100 ppm in its worst hour.

Changed since the week before:
- Frost: now fair, was good or better.
- Boiler: now fair, was good or better.
- Lab: now poor, was good or better.
- Hall: now good or better, was fair.

Too few readings:
- Brief

Dead or faulty sensors:
- Lab: air (silent)

Low batteries:
- Lab: air, 4 %"""
    )


def test_it_holds_only_the_rooms_with_its_tags(visit, chat):
    [text] = visit(7, [sensor("attic", "silent", battery_pct=1)], tags={"wing": "north"})
    assert chat.posts[0].body["title"] == "Roomgrade: weekly digest for north"
    assert ("2 rooms: 1 poor, 1 good or better." in text, "Attic" in text) == (True, False)


def weeks(texts):
    return [text.partition(" to ")[0] for text in texts]


def test_each_week_is_sent_once_through_kills_and_outages(visit, chat):
    assert weeks(visit(6.9)) == ["2 March"]
    assert visit(7, trusted=False) == visit(7, digest=False) == []
    chat.answer = lambda _: (503, b"{}")
    with pytest.raises(Failure):
        visit(7)
    chat.answer = lambda _: (200, b"{}")
    assert weeks(visit(24 * 8)) == ["9 March", "16 March"]
    assert visit(24 * 9) == visit(24 * 6) == []
    assert weeks(visit(24 * 30)) == ["23 March"]  # Nothing was recorded after that.


def test_its_day_can_be_chosen(visit):
    assert weeks(visit(24 * 4 + 7, digest="Friday")) == ["13 March"]


def test_a_long_list_is_cut_to_fit(visit):
    [text] = visit(7, [sensor("lab", "silent") | {"sensor": f"{number:0500}"} for number in range(50)])
    assert len(text.encode()) < 4096
    assert text.endswith(" more")

"""The page, the digest and the report give one verdict, on a journal that a real pipeline wrote."""

from datetime import datetime, timedelta
from functools import cache

import numpy as np
import pytest

from edge_agent.config import parse_config
from edge_agent.core.quantities import GRADES
from edge_agent.core.zones import zone_named
from edge_agent.history import Options
from edge_agent.history.report import compile_report, node
from edge_agent.history.report.subjects import Scope
from edge_agent.journal import JournalReader
from edge_agent.records.build import Observation
from edge_agent.sensors import Reading
from edge_agent.service.node import Node
from edge_agent.sinks.notify.week import fortnight
from edge_agent.web.series import SPANS, series
from tests.support.nodes import toml

ROOMS, EVERY, SEED = 24, 600, 2
END, DAYS = datetime(2026, 3, 19), 7
"""A Thursday. India's hours are not those of the roll-ups."""
ZONES = "UTC", "Asia/Kolkata", "America/Chicago"
HEALTHY = {"temperature_c": 22.5, "humidity_pct": 45, "pm25_ugm3": 3, "hcho_ugm3": 10, "co_ppm": 0}
SPELLS = [
    # What is read, with None for a dead sensor, and for how many hours.
    ({"hcho_ugm3": 130}, 0.2, 0.7),
    ({"hcho_ugm3": 90}, 0.6, 1.4),
    ({"pm25_ugm3": 200}, 0.5, 2.5),
    ({"pm25_ugm3": 30}, 0.2, 14),
    ({"co_ppm": 12}, 4, 8),
    ({"co_ppm": 80}, 0.2, 0.3),
    ({"temperature_c": 7}, 0.2, 1),
    ({"temperature_c": 2}, 0.2, 1),
    ({"temperature_c": 31}, 2, 60),
    ({"hcho_ugm3": None}, 1, 160),
    (None, 1, 160),
]


def week(random, profile):
    """What a room reads at each hour since the start: a few spells, and perhaps days with nobody."""
    spells = []
    for values, least, most in (
        SPELLS[each] for each in random.integers(len(SPELLS), size=random.integers(1, 3))
    ):
        start = random.uniform(random.choice([1, 24 * DAYS - 24]), 24 * DAYS - 2)
        spells.append((values, start, start + np.exp(random.uniform(*np.log([least, most])))))
    if random.random() < 0.15:  # The sensor dies in bad air, so that its value is held.
        spells += [({"pm25_ugm3": 60}, 128, 128.2), ({"pm25_ugm3": None}, 128.2, 146)]
    away = random.choice([0, 0, 0, 1, 4])
    empty = {"temperature_c": 17, "humidity_pct": random.choice([45, 90])}

    def at(hour):
        working = 8.5 < hour % 24 < 16 and (profile == "home" or hour // 24 not in (2, 3))
        values = HEALTHY | {"co2_ppm": 430 + 280 * working}
        if 1 <= hour // 24 <= away:
            values |= empty | {"co2_ppm": 430}
        for changed, start, end in spells:
            if values and start <= hour < end:
                values = changed and values | changed
        # A value that never moves is that of a stuck sensor.
        return values and {name: each and each + random.normal(0, 0.05) for name, each in values.items()}

    return at


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("node"), np.random.default_rng(SEED)
    rooms = [
        {"id": f"r{at}", "profile": ("office", "home")[at % 2], "timezone": ZONES[at % 3]}
        | {"sensors": [{"driver": "mqtt", "topic": f"r{at}", "quantity": "co2_ppm"}]}
        for at in range(ROOMS)
    ]
    table = {"interval": EVERY, "trust_clock": True, "data_dir": str(folder / "data"), "rooms": rooms}
    (folder / "node.toml").write_text(toml(table | {"mqtt": {"url": "mqtt://127.0.0.1"}}))
    running = Node(parse_config(table | {"alerts": {"enabled": False}}))
    for room in rooms:
        at, observations = week(random, room["profile"]), []
        for second in range(7, DAYS * 86_400, EVERY):
            if values := at(second / 3600):
                local = (END + timedelta(-DAYS, second)).replace(tzinfo=zone_named(room["timezone"]))
                dead = {name: "silent" for name, each in values.items() if each is None}
                reading = Reading(
                    {name: values[name] for name in values - dead.keys()}, [], dead, {}, bool(dead)
                )
                now = local.timestamp()
                observations.append(Observation(running.live.rooms()[room["id"]], reading, now, local, now))
        running.pipeline.process(observations)
    running.stop()

    @cache
    def report(seconds):
        scope = Scope(END - timedelta(seconds=seconds), END)
        subjects = node.Node(folder / "node.toml", Options()).subjects(scope)
        return {room.room: room for room in compile_report(subjects, scope, lambda *_: None)[0].rooms}

    return JournalReader(folder / "data"), running.live, report


@pytest.mark.parametrize("span", ["day", "week", "month"])
def test_the_page_gives_the_reports_grade(history, span):
    reader, live, report = history
    reported, shown = report(SPANS[span].seconds), {}
    for id, room in live.rooms().items():
        end = END.replace(tzinfo=room.zone).timestamp()
        shown[id] = (series(reader, room, span, end, EVERY, live.records()[id])["summary"] or {}).get("grade")
    assert shown == {id: room.grade for id, room in reported.items()}


def test_so_does_the_digest(history):
    reader, live, report = history
    for id, room in live.rooms().items():
        _, found = fortnight(reader, room, END.date(), EVERY, live.records()[id]["missing"])
        level = report(SPANS["week"].seconds)[id].level
        assert found.level == (2 if level == 1 else level), id


def test_the_rooms_try_every_rule(history):
    rooms = history[2](SPANS["week"].seconds).values()
    assert {room.grade for room in rooms} >= {*GRADES}
    assert {each.cause for room in rooms for each in room.findings} >= {"danger", "damp"}
    assert any(room.vacant_days and room.level in (1, 2) for room in rooms)
    mostly = [room for room in rooms if room.shares["excellent"] > 0.95 and not room.incomplete]
    assert any(room.exceeded and room.grade == "good" for room in mostly)
    assert any(room.readings["hcho_ugm3"].max > 80 and room.grade == "excellent" for room in mostly)

"""The mqtt driver, from a real broker to each room's reading."""

import json
import time
from datetime import UTC, datetime

import pytest

from edge_agent.core.ids import room_id
from edge_agent.errors import InputError
from edge_agent.net.mqtt import BrokerSettings
from edge_agent.sensors import PushContext
from edge_agent.sensors.memory import FORGET_DAYS
from edge_agent.sensors.node import Sensors
from tests.sensors.mqtt.site import tables

CO2 = {"topic": "site/+", "fields": {"co2": "co2_ppm"}}


def test_a_room_joins_several_devices(site):
    lab = site(
        {"lab": [{"preset": "tasmota", "device": "t1"}, {"topic": "lab/t", "quantity": "temperature:F"}]}
    )
    assert lab.read()["lab"].missing == {"temperature_c": "silent"}
    reading = lab.read(
        ("tele/t1/SENSOR", {"SGP30": {"TVOC": 100}}),
        ("tele/t2/SENSOR", {"S8": {"CarbonDioxide": 900}}),
        ("lab/t", "77"),
    )["lab"]
    assert reading.values == pytest.approx({"tvoc_ugm3": 229, "temperature_c": 25})
    assert (reading.estimated, reading.missing) == (["tvoc_ugm3"], {})


def test_rooms_appear_as_their_topics_do_and_keep_their_names(site):
    names = ["lab", "Lab 2", "Lab/2", "Lab-2", "会议室", "休息室", "nodes", '<b>"x"</b>']
    home = site({"*": [{"preset": "zigbee2mqtt", "skip": ["fridge*"]}]})
    rooms = home.read(
        *(
            (f"zigbee2mqtt/{name}", {"co2": 500 + index, "humidity": None})
            for index, name in enumerate(names)
        ),
        ("zigbee2mqtt/bulb", {"state": "ON", "temperature": None}),
        ("zigbee2mqtt/stairs", {"occupancy": True, "illuminance": 12}),
        ("zigbee2mqtt/Fridge 1", {"temperature": 4}),
        ("zigbee2mqtt/lab/set", {"temperature": 30}),
        ("zigbee2mqtt/lab/availability", "online"),
        ("zigbee2mqtt/bridge/devices", "[" + " " * 100_000 + "]"),
    )
    assert {room: (reading.name, reading.values, reading.missing) for room, reading in rooms.items()} == {
        room_id(name): (name, {"co2_ppm": 500 + index}, {}) for index, name in enumerate(names)
    }
    assert home.health["topics"] == {}


@pytest.mark.parametrize(
    ("preset", "topic", "payload", "room", "label"),
    [
        ("zigbee2mqtt", "zigbee2mqtt/up/attic", {"co2": 500}, room_id("up/attic"), "zigbee2mqtt/up/attic"),
        ("esphome", "attic/sensor/co2/state", "500", "attic", "attic/sensor/+/state"),
    ],
)
def test_a_device_that_dies_over_a_restart_is_missed_by_name(site, preset, topic, payload, room, label):
    before = site({"*": [{"preset": preset}]})
    before.read((topic, payload))
    after = site({"*": [{"preset": preset}]}, saved=before.sensors.changes())
    waiting = after.read()[room]
    assert (waiting.values, waiting.partial, waiting.faults) == ({}, True, {f"mqtt at {label}": None})
    after.later = 7300
    assert after.read()[room].faults == {f"mqtt at {label}": "silent"}
    assert after.values((topic, payload)) == {room: {"co2_ppm": 500}}
    assert "devices" not in after.sensors.changes()


def test_a_restart_recalls_only_what_is_recent_and_still_wanted(site):
    today = int(time.time() // 86_400)
    days = dict.fromkeys(("site/a", "site/fridge", "site/placed", "other/b"), today - FORGET_DAYS + 1)
    saved = json.dumps({"format": 1, "topics": days | {"site/old": today - FORGET_DAYS - 1}}).encode()
    rooms = {"hall": [CO2 | {"device": "placed"}], "*": [CO2 | {"skip": ["fridge"]}]}
    assert list(site(rooms, saved={"devices": saved}).read()) == ["hall", "a"]
    assert list(site(rooms, saved={"devices": saved[:-9]}).read()) == ["hall"]


def test_namesakes_keep_their_ids_over_a_restart(site):
    rooms = {"*": [CO2 | {"topic": "a/+"}], "*2": [CO2 | {"topic": "b/+"}]}
    messages = [("b/101", {"co2": 600}), ("a/101", {"co2": 500})]
    before = site(rooms)
    found = before.values(*messages)
    assert site(rooms, saved=before.sensors.changes()).values(*reversed(messages)) == found


def test_a_renamed_device_leaves_no_ghost(site):
    """Zigbee2MQTT clears the old topic. For a bare number, an empty message is only a lack of one."""
    rooms = {"*": [{"preset": "zigbee2mqtt"}, {"topic": "bare/+", "quantity": "cri"}]}
    home = site(rooms)
    home.read(("zigbee2mqtt/0x00158d", {"co2": 500}), ("bare/hall", "90"))
    found = home.read(("zigbee2mqtt/0x00158d", b""), ("bare/hall", b""), ("zigbee2mqtt/den", {"co2": 500}))
    assert list(found) == list(site(rooms, saved=home.sensors.changes()).read()) == ["hall", "den"]


def test_a_device_in_a_named_room_is_not_a_room_of_its_own(site):
    both = site({"hall": [CO2 | {"device": "a"}], "*": [CO2]})
    assert both.values(("site/a", {"co2": 500}), ("site/b", {"co2": 600})) == {
        "hall": {"co2_ppm": 500},
        "b": {"co2_ppm": 600},
    }


def test_one_rooms_tables_join_and_two_buildings_rooms_do_not(site):
    def building(name, **more):
        return [{"topic": f"{name}/+/{key}", "quantity": key, **more} for key in ("co2_ppm", "cri")]

    estate = site({"*": building("a"), "*2": building("b"), "*3": building("c", room_prefix="c-")})
    found = estate.values(
        *((f"{name}/101/co2_ppm", f"{index}00") for index, name in enumerate("abc", 5)),
        ("a/101/cri", "90"),
        ("b/101/cri", "80"),
    )
    assert found.pop("101") == {"co2_ppm": 500, "cri": 90}
    assert found.pop("c-101") == {"co2_ppm": 700}
    assert list(found.values()) == [{"co2_ppm": 600, "cri": 80}]
    assert estate.health["topics"] == {"namesakes": "b/101/co2_ppm"}


def test_esphome_gathers_a_nodes_topics_and_keeps_to_one_thermometer(site):
    home = site({"*": [{"preset": "esphome"}]})
    sensors = {
        "scd40_temperature": "26",
        "temperature": "22.5",
        "co2": "640",
        "uptime": "9",
        "wifi_signal": "-60",
    }
    messages = [(f"study/sensor/{name}/state", value) for name, value in sensors.items()]
    messages.append(("homeassistant/sensor/boiler_temperature/state", "63"))
    assert home.values(*messages, messages[0]) == {"study": {"temperature_c": 22.5, "co2_ppm": 640}}
    reading = home.read(("study/sensor/co2/state", "nan"))["study"]
    assert (reading.values, reading.missing) == ({"temperature_c": 22.5}, {"co2_ppm": "faulty"})


def test_a_value_holds_until_its_expiry(site):
    rooms = site({"slow": [CO2 | {"device": "a"}], "quick": [CO2 | {"device": "a", "expiry": 600}]})
    assert rooms.values(("site/a", {"co2": 500})) == {"slow": {"co2_ppm": 500}, "quick": {"co2_ppm": 500}}
    rooms.later = 7000
    assert rooms.values() == {"slow": {"co2_ppm": 500}, "quick": {}}
    rooms.later = 7300
    assert rooms.read()["slow"].missing == {"co2_ppm": "silent"}


def test_a_battery_sensor_is_not_dead_until_it_is_overdue(site):
    rooms = site({"lab": [{"preset": "zigbee2mqtt", "device": "a", "name": "wall"}]})
    rooms.later = 7000
    waiting = rooms.read()["lab"]
    assert (waiting.partial, waiting.faults) == (True, {"wall": None})
    rooms.later = 7300
    assert rooms.read()["lab"].faults == {"wall": "silent"}


def test_a_retained_message_counts_only_with_its_age(site, mosquitto):
    now, publisher = time.time(), mosquitto.subscribe("nothing")
    seen = {
        "iso": datetime.fromtimestamp(now - 7000, UTC).isoformat(),
        "milliseconds": int(now * 1000),
        "seconds": now,
        "undated": None,
        "zoneless": datetime.now().isoformat(),
        "old": now - 7300,
        "future": now + 9000,
    }
    for name, stamp in seen.items():
        publisher.publish(f"zigbee2mqtt/{name}", {"co2": 500, "last_seen": stamp}, retain=True)
    home = site({"*": [{"preset": "zigbee2mqtt"}]})
    assert home.values() == {name: {"co2_ppm": 500} for name in ("iso", "milliseconds", "seconds")}
    assert home.health["retained"] == 4
    home.later = 300
    publisher.publish("zigbee2mqtt/undated", {"co2": 600}, retain=True)
    found = home.values(("zigbee2mqtt/old", {"co2": 500, "last_seen": now - 7300}))
    assert (found["iso"], found["undated"], "old" in found) == ({}, {"co2_ppm": 600}, False)


def test_bad_publishers_are_counted_and_harm_no_other_room(site, caplog):
    rooms = site({"*": [CO2]})
    bad = [b"{", b"\xff\xfe", b"[" * 60_000, b'{"co2": "high"}', b'{"co2": 1' + b"0" * 9000 + b"}"]
    found = rooms.values(
        ("site/good", {"co2": 500}),
        *(("site/bad", payload) for payload in bad),
        ("site/huge", b'{"co2": 600' + b" " * 2_000_000 + b"}"),
        ("site/" + "x" * 5000, {"co2": 600}),
        ("site/cleared", b""),
        ("site/good", {"co2": 550}),
    )
    assert found == {"good": {"co2_ppm": 550}}
    assert [rooms.health[key] for key in ("malformed", "oversized", "refused")] == [5, 1, 1]
    assert rooms.health["topics"]["malformed"] == "site/bad"
    assert len(caplog.records) == 3


def test_garbage_is_the_reason_once_the_last_good_value_expires(site):
    rooms = site({"lab": [CO2 | {"device": "a"}]})
    assert rooms.values(("site/a", {"co2": 500}), ("site/a", "oops")) == {"lab": {"co2_ppm": 500}}
    rooms.later = 7300
    assert rooms.read()["lab"].missing == {"co2_ppm": "garbled"}
    assert rooms.read(("site/a", {"co2": 0}))["lab"].missing == {"co2_ppm": "out of range"}


def test_a_misspelt_field_is_not_taken_for_a_silent_device(site, caplog):
    rooms = site({"lab": [CO2 | {"device": "a"}]})
    assert rooms.read(("site/a", {"CO2": 500}))["lab"].missing == {"co2_ppm": "garbled"}
    assert "check their spelling" in caplog.text
    assert rooms.values(("site/a", {"co2": 500}), ("site/a", {"battery": 90})) == {"lab": {"co2_ppm": 500}}
    assert rooms.health["unmatched"] == 1


def test_a_flood_is_counted_and_drowns_no_other_room(site):
    rooms = site({"*": [CO2]})
    for index in range(10_000):
        rooms.publisher.client.publish("site/loud", '{"co2": 900}')
        if index % 100 == 0:
            rooms.publisher.client.publish(f"site/r{index}", '{"co2": 500}')
    assert len(rooms.values()) == 101
    assert rooms.health["flooding"] > 0
    assert rooms.health["topics"] == {"flooding": "site/loud"}


def test_past_the_limit_new_rooms_are_refused_and_known_ones_go_on(site):
    rooms = site({"*": [CO2]}, max_rooms=3)
    found = rooms.values(*((f"site/{name}", {"co2": 500}) for name in "abcd"), ("site/a", {"co2": 700}))
    assert found == {"a": {"co2_ppm": 700}, "b": {"co2_ppm": 500}}
    assert rooms.health["refused"] == 2


def test_it_never_feeds_on_its_own_output(site):
    rooms = site({"*": [{"topic": "+/+/state", "fields": {"readings.co2_ppm": "co2_ppm"}}]})
    record = {"readings": {"co2_ppm": 500}}
    found = rooms.read(("roomgrade/lab/state", record), ("roomgrades/lab/state", record))
    assert [reading.name for reading in found.values()] == ["roomgrades/lab"]


def test_formaldehyde_in_an_unknown_unit_is_pointed_out(site, caplog):
    home = site({"*": [{"preset": "zigbee2mqtt"}]})
    reading = home.read(("zigbee2mqtt/a", {"co2": 500, "formaldehyd": 0.3}))["a"]
    assert (reading.values, reading.missing) == ({"co2_ppm": 500}, {"hcho_ugm3": "unread"})
    assert """fields = { 'formaldehyd' = "hcho:UNIT" }""" in reading.fixes["hcho_ugm3"]
    assert "'zigbee2mqtt/a': The device's 'formaldehyd' has no known unit" in caplog.text


def test_it_listens_again_after_the_broker_restarts(site, mosquitto):
    rooms = site({"*": [CO2]})
    mosquitto.restart()
    rooms.publisher = mosquitto.subscribe("nothing")
    rooms.read()
    assert rooms.values(("site/a", {"co2": 500})) == {"a": {"co2_ppm": 500}}


@pytest.mark.parametrize(
    ("rooms", "fix"),
    [
        ({"*": [CO2 | {"topic": "roomgrade/+/state"}]}, "own topics"),
        ({"*": [CO2 | {"topic": "site/a"}]}, "needs a \\+"),
        ({"*": [{"preset": "esphome", "device": "a"}]}, "needs a \\+"),
        ({"lab": [{"preset": "zigbee2mqtt"}]}, "Add device"),
    ],
)
def test_a_table_in_the_wrong_room_gets_the_fix(rooms, fix):
    with pytest.raises(InputError, match=fix):
        Sensors(tables(rooms), context=PushContext(BrokerSettings(url="mqtt://127.0.0.1:1")))


def test_it_needs_a_broker():
    with pytest.raises(InputError, match=r"Add an \[mqtt\] table"):
        Sensors(tables({"*": [CO2]}))

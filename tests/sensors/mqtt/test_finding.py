"""What devices say of themselves, which of them make rooms, and under which ids."""

import gc
import json
import tracemalloc
from pathlib import Path

import pytest
from pytest import approx

from edge_agent.sensors.mqtt import directory, known

ZIGBEE, ESPHOME, TASMOTA = ({"*": [{"preset": each}]} for each in ("zigbee2mqtt", "esphome", "tasmota"))
HOME = {"*": [{"preset": each} for each in ("zigbee2mqtt", "esphome", "tasmota", "airgradient")]}
CLIMATE = {"temperature": "°C", "humidity": "%"}


def listed(name, model="Sensor", address=None, **units):
    exposes = [
        {"type": "numeric" if unit else "binary", "name": key, "property": key, "access": 1, "unit": unit}
        for key, unit in units.items()
    ]
    definition = {"description": model, "exposes": exposes}
    return {"friendly_name": name, "ieee_address": address or name, "definition": definition}


def devices(*entries):
    coordinator = {"friendly_name": "Coordinator", "ieee_address": "0x0", "definition": None}
    return "zigbee2mqtt/bridge/devices", json.dumps([coordinator, *entries])


def discovery(key, **config):
    return f"homeassistant/sensor/den/{key}/config", {"stat_t": f"den/sensor/{key}/state", **config}


def test_a_named_rooms_device_is_read_in_its_own_unit_too(site):
    home = site(
        {"den": [{"preset": "zigbee2mqtt", "device": "box", "fields": {"formaldehyd": "hcho:mg/m3"}}]}
    )
    found = home.values(devices(listed("box", formaldehyd="µg/m³")), ("zigbee2mqtt/box", {"formaldehyd": 1}))
    assert found == {"den": {"hcho_ugm3": 1}}


def test_zigbee_devices_are_read_in_their_own_units(site):
    home = site({"*": [{"preset": "zigbee2mqtt", "fields": {"formaldehyd": "hcho:mg/m3"}}]})
    rooms = home.read(
        devices(
            listed("diy", voc="ppm"),
            listed("mass", voc="µg/m³"),
            listed("box", formaldehyd="µg/m³"),
            listed("wiren", noise_level="dBA", noise=None),
            listed("odd", co2="ppm", ozone="points"),
        ),
        ("zigbee2mqtt/diy", {"voc": 2.5}),
        ("zigbee2mqtt/mass", {"voc": 300, "battery": 7}),
        ("zigbee2mqtt/box", {"formaldehyd": 1}),
        ("zigbee2mqtt/wiren", {"noise_level": 48, "noise": True}),
        ("zigbee2mqtt/odd", {"co2": 600, "ozone": 3}),
        ("zigbee2mqtt/unlisted", {"voc": 2.5}),
    )
    assert {room: (each.values, each.estimated, each.missing) for room, each in rooms.items()} == {
        "diy": ({"tvoc_ugm3": approx(5725)}, ["tvoc_ugm3"], {}),
        "mass": ({"tvoc_ugm3": 300}, [], {}),
        "box": ({"hcho_ugm3": 1}, [], {}),
        "wiren": ({"sound_dba": 48}, [], {}),
        "odd": ({"co2_ppm": 600}, [], {"o3_ugm3": "unread"}),
        "unlisted": ({}, [], {"tvoc_ugm3": "unread"}),
    }
    assert home.health["topics"]["overruled"] == "zigbee2mqtt/box"
    assert [
        each.get("battery_pct") for each in home.sensors.health()["sensors"] if each["room"] == "mass"
    ] == [7]


def test_a_kept_message_waits_for_its_devices_description(site):
    before = site(ZIGBEE, node="hall")
    saved = before.stop()
    before.publisher.publish("zigbee2mqtt/diy", {"voc": 2})
    before.publisher.publish(*devices(listed("diy", voc="ppm")), retain=True)
    assert site(ZIGBEE, node="hall", saved=saved).values() == {"diy": {"tvoc_ugm3": approx(4580)}}


def test_only_rooms_become_rooms_and_the_outdoors_is_marked(site):
    warm = {"temperature": 21, "humidity": 50}
    rooms = site(HOME).read(
        devices(
            listed("probe", "Soil moisture, temperature, and ec", **CLIMATE),
            listed("stairs", "Hue motion sensor", temperature="°C", occupancy=None, illuminance="lx"),
            listed("0x1", "Hue motion outdoor sensor", temperature="°C", occupancy=None),
            listed("valve", "Thermostat", local_temperature="°C"),
        ),
        *((f"zigbee2mqtt/{name}", warm) for name in ("probe", "Freezer", "Garden", "Balcony", "Bedroom")),
        *((f"zigbee2mqtt/{name}", {"temperature": 21, "occupancy": False}) for name in ("stairs", "0x1")),
        ("zigbee2mqtt/valve", {"local_temperature": 21}),
        ("zigbee2mqtt/relay", {"state": "ON", "temperature": 58}),
        ("zigbee2mqtt/0x2", {"temperature": -18, "humidity": 60}),
        ("zigbee2mqtt/boiler", {"co": 150}),
        ("outdoor/sensor/outdoor_temperature/state", "4"),
        ("airgradient/readings/abc", {"pm02": 9, "model": "O-1PST"}),
    )
    assert {room: each.outdoors for room, each in rooms.items()} == {
        **dict.fromkeys(("Garden", "Balcony", "0x1", "outdoor", "abc"), True),
        **dict.fromkeys(("Bedroom", "valve", "boiler"), False),
    }
    assert (rooms["Bedroom"].profile, rooms["valve"].profile) == ("bedroom", None)


def test_a_named_room_reads_what_makes_no_room_and_motion_is_told_from_presence(site):
    home = site({name: [{"preset": "zigbee2mqtt", "device": name}] for name in ("pool", "desk")})
    rooms = home.read(
        ("zigbee2mqtt/pool", {"temperature": 27, "occupancy": False}),
        ("zigbee2mqtt/desk", {"presence": False}),
    )
    assert {room: (each.values, each.motion) for room, each in rooms.items()} == {
        "pool": ({"temperature_c": 27, "occupied": 0}, True),
        "desk": ({"occupied": 0}, False),
    }


def test_a_rename_or_a_removal_while_the_node_is_down_leaves_no_ghost(site):
    before = site(ZIGBEE)
    first = [listed(name, co2="ppm") for name in ("0x1", "gone", "stays")]
    before.read(devices(*first), *((f"zigbee2mqtt/{each['friendly_name']}", {"co2": 600}) for each in first))
    saved = before.stop()
    before.publisher.publish(*devices(listed("den", address="0x1", co2="ppm"), first[2]), retain=True)
    after = site(ZIGBEE, saved=saved)
    assert {room: each.partial for room, each in after.read().items()} == {"stays": False, "den": True}


def test_esphome_is_read_by_its_discovery_messages(site):
    home = site(ESPHOME)
    sensors = {
        "temperature": ("71.6", {"dev_cla": "temperature", "unit_of_meas": "°F"}),
        "t": ("55", {"dev_cla": "temperature", "unit_of_meas": "°C", "ent_cat": "diagnostic"}),
        "luftfeuchte": ("45", {"dev_cla": "humidity", "unit_of_meas": "%"}),
        "eco2": ("4000", {"dev_cla": "carbon_dioxide", "unit_of_meas": "ppm"}),
        "formaldehyde": ("100", {"dev_cla": "gas", "unit_of_meas": "ppb"}),
        "voc": ("480", {"dev_cla": "aqi"}),
        "radon": ("4", {"unit_of_meas": "pCi/L"}),
    }
    messages = [discovery(key, **config) for key, (_, config) in sensors.items()]
    messages += [(f"den/sensor/{key}/state", value) for key, (value, _) in sensors.items()]
    expected = {
        "temperature_c": 22,
        "humidity_pct": 45,
        "hcho_ugm3": 122.8,
        "voc_index": 480,
        "radon_bqm3": 148,
    }
    assert home.values(*messages) == {"den": approx(expected)}
    reading = home.read(("homeassistant/sensor/den/radon/config", b""))["den"]
    assert "radon_bqm3" not in {*reading.values, *reading.missing}


def test_with_no_discovery_fahrenheit_is_not_taken_for_heat_nor_a_fire_for_fahrenheit(site):
    rooms = site(ESPHOME).read(
        ("us/sensor/temperature/state", "72"),
        *(("den/sensor/temperature/state", each) for each in ("45", "60")),
    )
    assert (rooms["us"].missing, rooms["den"].missing) == ({"temperature_c": "unread"}, {})


GATEWAY = [
    (
        "tele/relay/SENSOR",
        {
            "ATC-aaaaaa": {"Temperature": 4.1, "Humidity": 71.0},
            "ATC-bbbbbb": {"Temperature": 22.6, "Humidity": 45.0},
            "TempUnit": "C",
        },
    ),
    (
        "tele/bridge/SENSOR",
        {"ZbReceived": {"0x1234": {"Device": "0x1234", "Name": "Den", "Temperature": 22.4}}},
    ),
    ("tele/relay/SENSOR", {"ATC-bbbbbb": {"Temperature": 22.6, "Humidity": 45.0}, "TempUnit": "C"}),
]


def temperatures(home, *messages):
    return {room: values.get("temperature_c") for room, values in home.values(*messages).items()}


def test_each_device_behind_a_gateway_is_a_room(site):
    home, expected = site(TASMOTA), {"ATC-aaaaaa": 4.1, "ATC-bbbbbb": 22.6, "Den": 22.4}
    assert temperatures(home, *GATEWAY) == expected
    assert temperatures(site(TASMOTA, saved=home.stop())) == expected
    placed = site({"study": [{"preset": "tasmota", "device": "relay/ATC-bbbbbb"}], **TASMOTA})
    assert temperatures(placed, *GATEWAY) == {"study": 22.6, "ATC-aaaaaa": 4.1, "Den": 22.4}


@pytest.mark.parametrize(
    ("topic", "first", "then", "doubted"),
    [
        ("zigbee2mqtt/den", {"temperature": 22.4, "humidity": 45}, {"temperature": -100}, ["temperature_c"]),
        ("zigbee2mqtt/den", {"temperature": 22.4}, {"temperature": 327.7}, ["temperature_c"]),
        ("zigbee2mqtt/den", {"temperature": 22.7, "pm25": 6}, {"pm25": 43521}, ["pm25_ugm3"]),
        ("zigbee2mqtt/den", {"co2": 600}, {"co2": 65535}, ["co2_ppm"]),
        ("zigbee2mqtt/den", {"co2": 600}, {"co2": 150}, ["co2_ppm"]),
        (
            "zigbee2mqtt/den",
            {"temperature": 22.1, "humidity": 44},
            {"temperature": 0, "humidity": 0},
            ["temperature_c", "humidity_pct"],
        ),
        ("den/sensor/room_temperature/state", "22.3", "85.0", ["temperature_c"]),
    ],
)
def test_a_fault_code_is_no_measurement(site, topic, first, then, doubted):
    home = site(HOME)
    good = home.values((topic, first))
    assert home.read((topic, then))["den"].missing == dict.fromkeys(doubted, "out of range")
    assert home.values((topic, then), (topic, first)) == good


def test_a_null_ends_a_value_unless_the_device_gives_its_quantities_in_turn(site):
    home, attic, den = site(ZIGBEE), "zigbee2mqtt/attic", "zigbee2mqtt/den"
    for warmth, damp in ((22.2, 42.0), (22.3, 42.1)):
        found = home.values(
            (attic, {"temperature": warmth, "humidity": None}),
            (attic, {"temperature": None, "humidity": damp}),
            (den, {"temperature": 22, "co2": 600, "pm25": None}),
            (den, {"temperature": 22, "co2": None, "pm25": None}),
        )
        assert found == {
            "attic": {"temperature_c": warmth, "humidity_pct": damp},
            "den": {"temperature_c": 22},
        }


@pytest.mark.parametrize(
    ("preset", "messages", "missed"),
    [
        ("esphome", [("den/sensor/temperature/state", "22"), ("den/sensor/co2/state", "nan")], ["co2_ppm"]),
        (
            "esphome",
            [("den/sensor/co2/state", "600"), ("den/sensor/humidity/state", "nan")],
            ["humidity_pct"],
        ),
        (
            "tasmota",
            [
                (
                    "tele/den/SENSOR",
                    {"S8": {"CarbonDioxide": 600}, "AM2301": dict.fromkeys(("Temperature", "Humidity"))},
                )
            ],
            ["temperature_c", "humidity_pct"],
        ),
        ("zigbee2mqtt", [("zigbee2mqtt/den", {"temperature": 22, "co2": None})], ["co2_ppm"]),
        ("zigbee2mqtt", [("zigbee2mqtt/den", {"temperature": 22, "humidity": None, "occupancy": None})], []),
    ],
)
def test_a_sensor_that_never_had_a_value_is_warming_up_and_then_faulty(site, preset, messages, missed):
    home = site({"*": [{"preset": preset}]})
    for later, reason in ((0, "warming up"), (3600, "warming up"), (7300, "faulty")):
        home.later = later
        den = home.read(*messages)["den"]
        assert den.missing == dict.fromkeys(missed, reason)
    assert any(den.faults.values()) == bool(missed)


def test_a_namesake_keeps_its_id_when_the_other_table_is_removed(site):
    before = site({"*0": ZIGBEE["*"], "*1": ESPHOME["*"]})
    found = before.values(("zigbee2mqtt/kitchen", {"co2": 500}), ("kitchen/sensor/co2/state", "900"))
    second = next(room for room in found if room != "kitchen")
    after = site({"*0": ESPHOME["*"]}, saved=before.stop())
    assert after.values(("kitchen/sensor/co2/state", "950")) == {second: {"co2_ppm": 950}}


RELEASED = Path(__file__).with_name("devices-1.json").read_bytes()
RELEASED_IDS = {"kitchen", "Lab-2--0680f609b932", "kitchen--93309ee40f78", "study", "up--7a5e64d7ad14"}


def test_the_devices_that_the_first_release_saved_keep_their_rooms(site, monkeypatch):
    for module in (known, directory):
        monkeypatch.setattr(module, "today", lambda: 20_821)
    rooms = {"*0": ZIGBEE["*"], "*1": ESPHOME["*"], "*2": TASMOTA["*"]}
    home = site(rooms, saved={"devices": RELEASED})
    assert home.read().keys() == RELEASED_IDS
    assert temperatures(home, ("tele/study/SENSOR", GATEWAY[2][1]))["study"] == 22.6
    assert site(rooms, saved=home.stop()).read().keys() == RELEASED_IDS


def test_a_removed_device_leaves_nothing_behind(site):
    home = site(ZIGBEE)

    def churn(start):
        for index in range(start, start + 300):
            for topic, payload in (("", '{"co2": 600}'), ("/availability", "offline"), ("", "")):
                home.publisher.client.publish(f"zigbee2mqtt/d{index}{topic}", payload)
        assert home.values() == {}
        gc.collect()
        ours = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*/edge_agent/*")])
        return sum(each.size for each in ours.traces)

    tracemalloc.start()
    try:
        assert -churn(0) + churn(300) < 300 * 20
    finally:
        tracemalloc.stop()


def test_no_publishers_text_starts_a_line_of_the_log(site, caplog):
    forged = "x\nERROR forged formaldehyd"
    entry = listed("den", co2="ppm", ozone=forged)
    entry["definition"]["exposes"][1]["property"] = forged
    rooms = site(HOME).read(
        devices(entry),
        ("zigbee2mqtt/den", {"co2": 600, forged: 1}),
        (
            "tele/hub/SENSOR",
            {"ZbReceived": {"a": {"Device": "a", "Name": f"{forged}\ud800", "Temperature": 22}}},
        ),
    )
    assert caplog.records
    assert not any("\n" in each.getMessage() for each in caplog.records)
    assert [each.name.isprintable() for each in rooms.values()] == [True, True]

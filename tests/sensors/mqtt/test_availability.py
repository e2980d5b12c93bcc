"""Last wills, availability topics, a broker that is down, and a node that restarts."""

import time

import pytest

from tests.sensors.mqtt.site import Site
from tests.support.servers import wait_for

MAKES = {
    "zigbee2mqtt": ("zigbee2mqtt/den", '{"co2": %d}', "zigbee2mqtt/den/availability", '{"state":"%sline"}'),
    "esphome": ("den/sensor/co2/state", "%d", "den/status", "%sline"),
    "tasmota": ("tele/den/SENSOR", '{"S8": {"CarbonDioxide": %d}}', "tele/den/LWT", "%sline"),
}
ZIGBEE = {"*": [{"preset": "zigbee2mqtt"}]}


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("preset", MAKES)
def test_a_device_that_is_announced_offline_has_no_value(site, preset, named):
    topic, value, notice, state = MAKES[preset]
    home = site({"den": [{"preset": preset, "device": "den"}]} if named else {"*": [{"preset": preset}]})
    reading = home.read((topic, value % 600), (notice, state % "Off"))["den"]
    assert (reading.values, reading.missing, *reading.faults.values()) == (
        {},
        {"co2_ppm": "offline"},
        "offline",
    )
    assert home.values((notice, state % "on")) == {"den": {"co2_ppm": 600}}
    assert home.values((notice, state % "off"), (topic, value % 700)) == {"den": {"co2_ppm": 700}}


def test_a_real_last_will_reaches_a_table_that_has_no_preset(site, mosquitto):
    home = site({"den": [{"topic": "den/sensor/gas/state", "quantity": "co2_ppm"}]})
    device = mosquitto.subscribe("nothing")
    device.close()
    device.client.will_set("den/status", "offline", retain=True)
    device.client.reconnect()
    device.client.loop(5)
    assert home.values(("den/sensor/gas/state", "600")) == {"den": {"co2_ppm": 600}}
    device.client.socket().close()
    wait_for(lambda: home.read()["den"].missing == {"co2_ppm": "offline"})


def test_what_zigbee2mqtt_repeats_from_its_cache_revives_nothing(site):
    state = ("zigbee2mqtt/den", {"co2": 600})
    reading = site(ZIGBEE).read(state, ("zigbee2mqtt/den/availability", "offline"), state)["den"]
    assert reading.missing == {"co2_ppm": "offline"}


def test_a_device_that_died_while_the_node_was_down_is_offline_at_once(site):
    before = site(ZIGBEE)
    before.read(("zigbee2mqtt/den", {"co2": 600}))
    saved = before.stop()
    before.publisher.publish("zigbee2mqtt/den/availability", "offline", retain=True)
    assert site(ZIGBEE, saved=saved).read()["den"].missing == {"co2_ppm": "offline"}


def test_a_device_in_deep_sleep_is_judged_by_its_rhythm(site):
    rooms = {"*": [{"preset": "esphome"}]}
    home, missed = site(rooms), []
    for turn in range(7):
        home.read(("den/status", "online"), ("den/sensor/co2/state", str(600 + turn)))
        home.publisher.publish("den/status", "offline", retain=True)
        home.read()
        home.later += 1800
        missed.append(bool((den := home.read()["den"]).missing))
        assert not any(den.faults.values())
    assert missed == [True] + [False] * 6
    home = site(rooms, saved=home.stop(), later=home.later)
    assert home.values() == {"den": {"co2_ppm": 606}}
    home.later += 4600
    assert home.read()["den"].missing == {"co2_ppm": "silent"}


def test_only_a_device_that_has_just_woken_may_be_asleep_and_not_for_ever(site):
    home = site({"*": [{"preset": "esphome"}]})
    home.read(("woken/status", "online"), *((f"{name}/sensor/co2/state", "600") for name in ("woken", "old")))
    rooms = home.read(("woken/status", "offline"), ("old/status", "offline"))
    assert [[*rooms[name].faults.values()] for name in ("woken", "old")] == [[None], ["offline"]]
    home.later += 7201
    assert [*home.read()["woken"].faults.values()] == ["offline"]


def wake(home, reports):
    home.read(("den/status", "online"))
    for _ in range(reports):
        home.later += 5
        home.read(("den/sensor/co2/state", str(600 + home.later % 7)))
    home.read(("den/status", "offline"))


def alarmed(home, after):
    home.later += after
    return any(home.read()["den"].faults.values())


def test_a_device_on_a_timer_that_dies_soon_after_it_connects_is_not_waited_for(site):
    home = site({"*": [{"preset": "esphome"}]})
    wake(home, 8)
    assert alarmed(home, 31)


def test_nor_is_one_that_has_been_seen_to_stay_up(site):
    home = site({"*": [{"preset": "esphome"}]})
    home.read(("den/status", "online"), ("den/sensor/co2/state", "600"))
    home.later += 3600
    home.read(("den/status", "offline"))
    home.later += 60
    wake(home, 1)
    assert alarmed(home, 1)


def test_a_sleeper_that_reports_often_while_awake_raises_one_alarm(site):
    home, alarms = site({"*": [{"preset": "esphome"}]}), []
    for _ in range(5):
        wake(home, 8)
        alarms.append(alarmed(home, 1800))
    assert alarms == [True, False, False, False, False]


def test_many_dead_sensors_do_not_hide_a_low_battery(site, monkeypatch):
    monkeypatch.setattr("edge_agent.sensors.node.LISTED_SENSORS", 2)
    home = site(ZIGBEE)
    home.read(
        *((f"zigbee2mqtt/{name}", {"co2": 600, "battery": 5 if name == "d" else 90}) for name in "abcd"),
        *((f"zigbee2mqtt/{name}/availability", "offline") for name in "abc"),
    )
    assert [each["room"] for each in home.sensors.health()["sensors"]] == ["a", "b"]
    assert [each["room"] for each in home.sensors.health(every=True)["sensors"]][:4] == [*"abcd"]


def test_a_bridge_or_a_broker_that_is_down_is_one_cause(site, mosquitto):
    home = site(ZIGBEE)
    home.read(
        *((f"zigbee2mqtt/{name}", {"co2": 600}) for name in "ab"), ("zigbee2mqtt/bridge/state", "offline")
    )
    home.later = 11

    def causes():
        readings = home.sensors.take()
        return [(*readings[name].missing.values(), *readings[name].causes.values()) for name in "ab"]

    assert causes() == [("offline", "Zigbee2MQTT at zigbee2mqtt")] * 2
    home.read(("zigbee2mqtt/bridge/state", '{"state":"online"}'))
    assert causes() == [(), ()]
    mosquitto.stop()

    def noticed():
        home.later += 1
        return causes() == [("offline", f"the MQTT broker at {mosquitto.url}")] * 2

    wait_for(noticed)
    mosquitto.start()
    wait_for(lambda: causes() == [(), ()])


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_what_is_published_during_a_restart_is_heard_and_counts_as_that_old(site, protocol):
    before = site(ZIGBEE, node="hall", protocol=protocol)
    before.read(("zigbee2mqtt/den", {"co2": 600}))
    saved = before.stop() | {"latest": b"%d" % (1000 * (time.time() - 300))}
    for step in range(100):
        before.publisher.publish("zigbee2mqtt/den", {"co2": 2301 + step})
    before.publisher.publish("zigbee2mqtt/new", {"co2": 900})
    assert site(ZIGBEE, protocol=protocol).values() == {}  # As `roomgrade check` does.
    readings = site(ZIGBEE, saved=saved, node="hall", protocol=protocol, later=300).read()
    assert {room: each.values["co2_ppm"] for room, each in readings.items()} == {"den": 2400, "new": 900}
    assert 299 < readings["new"].ages["co2_ppm"] < 400


@pytest.mark.slow
def test_a_cluster_keeps_the_session_too(nats_cluster):
    before = Site(nats_cluster[0], ZIGBEE, node="hall", protocol="3.1.1")
    before.read(("zigbee2mqtt/den", {"co2": 600}))
    saved = before.stop()
    before.publisher.publish("zigbee2mqtt/den", {"co2": 2400})
    after = Site(nats_cluster[0], ZIGBEE, saved, node="hall", protocol="3.1.1")
    try:
        wait_for(lambda: after.values() == {"den": {"co2_ppm": 2400}})
    finally:
        after.stop()


def test_two_nodes_of_one_name_do_not_share_a_session(site):
    first, second = site(ZIGBEE, node="raspberrypi"), site(ZIGBEE, node="raspberrypi")
    assert first.values(("zigbee2mqtt/den", {"co2": 600})) == second.values() == {"den": {"co2_ppm": 600}}

"""The real command on a real broker, with the messages that devices send and default settings."""

from tests.support.nodes import STATE, Command, settings
from tests.support.servers import wait_for

ZIGBEE = {"driver": "mqtt", "preset": "zigbee2mqtt"}


def newest(client, room, holds):
    """The first of the room's records from now on for which `holds` is true."""
    topic = f"roomgrade/{room}/state"
    seen = len(client.payloads(topic))
    return wait_for(lambda: next(filter(holds, client.records(topic)[seen:]), None), what=room)


def test_hazards_and_dead_sensors_of_found_rooms(mosquitto, tmp_path):
    table, client = settings(tmp_path, [ZIGBEE], mosquitto, room={"id": "*"}), mosquitto.subscribe(STATE)
    table["interval"] = 0.3
    sent = {
        "garden": {"temperature": -2, "humidity": 80},
        "damp": {"temperature": 20.5, "humidity": 68},
        "stove": {"co": 150},
        "dust": {"pm10": 300, "pm25": 5},
        "steam": {"humidity": 95},
        "den": {"co2": 1800, "pm25": 3},
        "garage": {"temperature": 6},
    }

    def hear_all():
        for name, payload in sent.items():
            client.publish(f"zigbee2mqtt/{name}", payload)
        return {each["room"] for each in client.records()} >= sent.keys() - {"garden"}

    with Command(tmp_path, table) as node:
        wait_for(hear_all)
        for room in ("damp", "stove", "dust", "steam", "den"):
            assert newest(client, room, lambda each: "outdoor_c" in each["readings"])["grade"] == "poor"
        assert (newest(client, "garage", bool)["danger"], client.records("roomgrade/garden/state")) == (
            [],
            [],
        )
        client.publish("zigbee2mqtt/den", {"co2": None, "pm25": 3})
        newest(client, "den", lambda each: each["partial"])
        node.end()
    before = client.records()[-1]["seq"]
    with Command(tmp_path, table):
        den = newest(client, "den", lambda each: each["seq"] > before + len(sent))
        assert (den["grade"], den["held"]["co2_ppm"]) == ("poor", 1800)


def test_a_sensor_that_is_taken_away_is_not_missed_and_its_alert_closes(mosquitto, tmp_path):
    sensors = [ZIGBEE | {"device": "desk"}, {"driver": "mqtt", "topic": "gas", "quantity": "co2_ppm"}]
    client = mosquitto.subscribe("roomgrade/#")

    def tells(state):
        client.publish("zigbee2mqtt/desk", {"humidity": 45})
        client.publish("gas", "2000")
        return [each for each in client.records("roomgrade/lab/alert") if each["state"] == state]

    for kept, state in ((sensors, "raised"), (sensors[:1], "cleared")):
        with Command(tmp_path, settings(tmp_path, kept, mosquitto, alerts={"after_minutes": 0.01})) as node:
            alert, *_ = wait_for(lambda state=state: tells(state))
            record = newest(client, "lab", bool)
            node.end()
    assert (record["grade"], record["partial"]) == ("excellent", False)
    assert "CO2 is no longer measured" in alert["text"]


def test_a_second_sensor_hides_no_fault_while_the_first_lives_or_once_it_fails(mosquitto, tmp_path):
    sensors = [{"driver": "mqtt", "topic": topic, "quantity": "co2_ppm"} for topic in ("door", "desk")]
    client = mosquitto.subscribe("roomgrade/#")

    def alerted():
        client.publish("door", "500")
        client.publish("desk", "2500")
        return [each for each in client.records("roomgrade/lab/alert") if each["kind"] == "poor"]

    def failed(record):
        return any(each.startswith("sensor/") for each in record["alerts"])

    with Command(tmp_path, settings(tmp_path, sensors, mosquitto, alerts={"after_minutes": 0.01})):
        wait_for(alerted)
        client.publish("desk", "nan")
        record = newest(client, "lab", failed)
    assert (record["grade"], record["partial"], record["held"]) == ("poor", True, {"co2_ppm": 2500})
    assert "poor/co2_ppm" in record["alerts"]

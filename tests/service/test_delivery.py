"""The whole agent, against real servers that fail."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from datetime import datetime

import pytest

from edge_agent.core.record import flatten
from edge_agent.emulators.kit import Kit
from edge_agent.journal.writer import import_records
from edge_agent.sinks.influx import Influx
from tests.support.journals import bodies, many, opened
from tests.support.nodes import (
    BACKLOG,
    STATE,
    Command,
    Scripted,
    entries,
    journal,
    made,
    running,
    seqs,
    settings,
    sink,
    toml,
)
from tests.support.servers import InfluxDB, Mosquitto, free_port, wait_for


def more_records(agent, count):
    goal = made(agent) + count
    wait_for(lambda: made(agent) >= goal)


def caught_up(agent, name):
    goal = made(agent)
    wait_for(lambda: sink(agent, name)["delivered"] >= goal and sink(agent, name)["pending"] <= 1)


@pytest.fixture
def serial_sensors():
    """On a pseudo-terminal, which another process can open."""
    with Kit(["senseair_s8"]) as kit:
        yield kit.tables


def test_both_sinks_get_every_record_with_its_own_time(tmp_path, mosquitto, influxdb):
    heard, tags = mosquitto.subscribe(), {"floor": 3, "wing": 'a, b="c" 东'}
    with running(tmp_path, mosquitto, influxdb, tags={"site": "x"}, room={"tags": tags}) as agent:
        caught_up(agent, "influxdb")
        heard.wait(STATE, 5)
    records = journal(tmp_path)
    assert heard.wait(STATE, len(records)) == records
    assert {(each.qos, each.retain) for each in heard.messages if each.topic.endswith("state")} == {
        (1, False)
    }
    rows = influxdb.query()
    assert len(rows) == len(records)
    for row, record in zip(rows, records, strict=True):
        time = round(datetime.fromisoformat(record["time"]).timestamp() * 1000)
        ages = record.get("ages", {})
        fields = {f"last_{key}" if key in ages else key: value for key, value in flatten(record).items()}
        assert row.pop("age_s", None) == max(ages.values(), default=None)
        row = {key: value for key, value in row.items() if value is not None}
        assert row == fields | tags | {"room": "lab", "site": "x", "floor": "3", "time": time}
    assert not mosquitto.subscribe(STATE).messages
    assert wait_for(lambda: heard.payloads("roomgrade/nodes/test/status")[1:]) == [b"offline"]


def test_after_an_outage_the_present_comes_first_and_the_backlog_in_order(tmp_path, caplog):
    with Mosquitto(persistence=True) as broker:
        heard = broker.subscribe(STATE, BACKLOG, durable=True)
        broker.stop()
        with running(tmp_path, broker) as agent:
            more_records(agent, 10)
            health = sink(agent, "mqtt")
            assert not health["connected"]
            assert not sink(agent, "mqtt_alerts")["connected"]
            assert health["pending"] >= 10
            assert health["oldest_age"] >= 0.8
            broker.start()
            caught_up(agent, "mqtt")
        wait_for(lambda: seqs(heard.records()) == seqs(journal(tmp_path)))
    late = [record["seq"] for record in heard.records(BACKLOG)]
    assert heard.messages[0].topic.endswith("state")
    assert late == list(range(journal(tmp_path)[0]["seq"], heard.records(STATE)[0]["seq"]))
    assert caplog.text.count("Cannot reach") == 1


@pytest.mark.parametrize(
    ("seconds", "most_lines"),
    [(0.25, 1000), (0, 8)],
    ids=["slower than the interval", "too thin for a batch"],
)
def test_a_bad_link_still_carries_the_backlog_and_the_health(tmp_path, seconds, most_lines):
    def answer(lines):
        time.sleep(seconds)
        return (204, "") if up and len(lines) <= most_lines else (504, "Gateway Timeout")

    def stored(words):
        return sum(words in line for line in server.stored)

    up = False
    with Scripted(answer) as server, running(tmp_path, None, server) as agent:
        more_records(agent, 15)
        late, up = seqs(journal(tmp_path)), True
        wait_for(lambda: all(stored(f"seq={seq}i") for seq in late) and stored("part=node") > 1)


@pytest.mark.parametrize("hung", ["mqtt", "influxdb"])
def test_a_hung_server_delays_nothing_and_what_it_never_acknowledged_is_sent_again(tmp_path, influxdb, hung):
    with Mosquitto() as broker, running(tmp_path, broker, influxdb) as agent:
        server, other = (broker, "influxdb") if hung == "mqtt" else (influxdb, "mqtt")
        caught_up(agent, "mqtt")
        caught_up(agent, "influxdb")
        server.pause()
        more_records(agent, 1)
        before = sink(agent, hung)["delivered"]
        more_records(agent, 10)
        caught_up(agent, other)
        assert sink(agent, hung)["delivered"] == before
        server.kill()
        server.start()
        caught_up(agent, hung)
    assert seqs(influxdb.query()) == seqs(journal(tmp_path))


def test_a_publish_that_the_broker_refuses_is_kept_and_blocks_no_other_room(tmp_path):
    acl = "user node\ntopic readwrite roomgrade/nodes/#\ntopic readwrite roomgrade/lab/#"
    with Mosquitto(users={"node": "pw"}, acl=acl) as broker, Kit(["senseair_s8"]) as kit:
        heard, login = broker.subscribe(STATE, BACKLOG), {"username": "node", "password": "pw"}
        rooms = [
            {"id": "hall", "sensors": kit.tables},
            {"id": "lab", "sensors": [{"driver": "sht4x", "warm_up": 0}]},
        ]
        with running(tmp_path, broker, mqtt=login, rooms=rooms) as agent:
            assert {record["room"] for record in heard.wait(STATE, 10)} == {"lab"}
            error = wait_for(lambda: sink(agent, "mqtt")["error"])
            assert "refused roomgrade/hall/" in error
            assert "access list" in error
            broker.write("acl", "user node\ntopic readwrite #")
            broker.process.send_signal(signal.SIGHUP)
            caught_up(agent, "mqtt")
        wait_for(lambda: seqs(heard.records()) == seqs(journal(tmp_path) + journal(tmp_path, "hall")))


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_an_announcement_too_large_for_the_broker_blocks_no_record(tmp_path, protocol):
    with Mosquitto(extra="max_packet_size 1200") as broker:
        heard = broker.subscribe(STATE, BACKLOG)
        with running(tmp_path, broker, mqtt={"protocol": protocol}) as agent:
            heard.wait(STATE, 5)
            caught_up(agent, "mqtt")
        wait_for(lambda: seqs(heard.records()) == seqs(journal(tmp_path)))


def test_a_missing_database_and_a_wrong_password_lose_nothing(tmp_path):
    with InfluxDB(database=None, login=("admin", "first")) as database:
        login = {"username": "admin", "password": "second"}
        with running(tmp_path, None, database, influxdb=login) as agent:
            wait_for(lambda: "Check the username and password" in str(sink(agent, "influxdb")["error"]))
            database.query("SET PASSWORD FOR admin = 'second'")
            database.http.auth = ("admin", "second")
            wait_for(lambda: "has no database 'roomgrade'" in str(sink(agent, "influxdb")["error"]))
            database.query("CREATE DATABASE roomgrade")
            caught_up(agent, "influxdb")
        database.database = "roomgrade"
        assert seqs(database.query()) == seqs(journal(tmp_path))


def test_the_next_broker_takes_over(tmp_path, mosquitto):
    with Mosquitto() as spare:
        first, second = mosquitto.subscribe(STATE), spare.subscribe()
        with running(tmp_path, mqtt={"url": [mosquitto.url, spare.url]}):
            first.wait(STATE, 2)
            mosquitto.kill()
            second.wait(STATE, 2)
            assert second.payloads("roomgrade/nodes/test/status") == [b"online"]
            second.wait("homeassistant/#")


def test_a_late_will_does_not_leave_a_running_node_offline(tmp_path, mosquitto):
    heard = mosquitto.subscribe(status := "roomgrade/nodes/test/status")
    with running(tmp_path, mosquitto):
        wait_for(heard.payloads)
        heard.publish(status, b"offline", retain=True)
        wait_for(lambda: heard.payloads() == [b"online", b"offline", b"online"])


@pytest.mark.parametrize(
    ("node", "room", "words"), [("other", "lab", "also grades lab"), ("test", "hall", "also called 'test'")]
)
def test_two_nodes_that_claim_one_room_or_one_name_are_both_told(tmp_path, mosquitto, node, room, words):
    heard = mosquitto.subscribe(STATE)
    with running(tmp_path / "a", mosquitto) as first:
        heard.wait()
        with running(tmp_path / "b", mosquitto, node=node, room={"id": room}) as second:
            for agent in (first, second):
                assert words in wait_for(lambda agent=agent: agent.live.health()["conflicts"])[0]


def test_a_retired_node_does_not_list_its_rooms_again_for_the_one_that_took_them_over(tmp_path, mosquitto):
    lists = mosquitto.subscribe(rooms := "roomgrade/nodes/old/rooms")
    health = mosquitto.subscribe("roomgrade/nodes/old/health")
    with running(tmp_path / "a", mosquitto, node="old") as old:
        wait_for(lists.payloads)
        with running(tmp_path / "b", mosquitto, node="new"):
            wait_for(lambda: old.live.health()["conflicts"] and lists.payloads()[1:])
            lists.publish(rooms, b"", retain=True)
            reports = len(health.payloads())
            wait_for(lambda: len(health.payloads()) > reports + 1)
    assert lists.payloads()[-1] == b""


def test_a_node_that_has_gone_is_no_rival(tmp_path, mosquitto):
    for node in ("old", "new", "new"):
        with running(tmp_path, mosquitto, node=node) as agent:
            more_records(agent, 3)
            caught_up(agent, "mqtt")
            assert agent.live.health()["conflicts"] == []


def test_a_found_room_has_its_templates_tags_and_outlives_a_restart(tmp_path, mosquitto):
    sensor = {"driver": "mqtt", "topic": "air/+", "fields": {"co2": "co2_ppm"}}
    rooms, heard = [{"id": "*", "tags": {"floor": 2}, "sensors": [sensor]}], mosquitto.subscribe(STATE)
    with running(tmp_path, mosquitto, rooms=rooms):
        wait_for(lambda: heard.publish("air/attic", {"co2": 2000}) or heard.messages)
    first = heard.records()[0]
    assert (first["room"], first["tags"], first["grade"]) == ("attic", {"floor": "2"}, "poor")
    with running(tmp_path, mosquitto, rooms=rooms) as agent:
        record = wait_for(agent.live.records)["attic"]
    assert (record["grade"], record["tags"]) == ("poor", {"floor": "2"})


def test_a_dead_sensor_shows_in_every_output(tmp_path, mosquitto, influxdb):
    heard = mosquitto.subscribe()
    sensors = [{"driver": "sht4x", "warm_up": 0}, {"driver": "sfa30"}]  # The second is not on the bus.
    with running(tmp_path, mosquitto, influxdb, room={"sensors": sensors}):
        record = heard.wait(STATE)[0]
        health = heard.wait("roomgrade/nodes/test/health")[0]
        points = wait_for(lambda: influxdb.query("SELECT * FROM node_health"))
    assert record["partial"] is influxdb.query()[0]["partial"] is True
    assert "hcho_ugm3" in record["missing"].keys() - record["readings"].keys()
    assert "Formaldehyde" in record["advice"]
    states = {sensor["driver"]: sensor["state"] for sensor in health["sensors"]["sensors"]}
    assert states["sht4x"] == "ok" != states["sfa30"]
    assert {point["driver"]: point["state"] for point in points if point["part"] == "sensor"} == states
    assert {point["sink"] for point in points if point["part"] == "sink"} == health["sinks"].keys()


def test_a_failing_disk_stops_no_grade_and_is_written_when_it_is_back(tmp_path, mosquitto, serial_sensors):
    heard = mosquitto.subscribe(STATE)
    with Command(tmp_path, settings(tmp_path, serial_sensors, mosquitto)) as node:
        count = len(heard.wait())
        node.limit_files(0)
        wait_for(lambda: "Cannot write" in node.log)
        heard.wait(count=count + 10)
        node.limit_files()
        wait_for(lambda: "journal: Working again" in node.log)
        assert node.end() == 0
    assert heard.wait(count=len(journal(tmp_path))) == journal(tmp_path)


def test_kill_9_sends_the_will_and_loses_nothing(tmp_path, mosquitto, influxdb, serial_sensors):
    heard, table = mosquitto.subscribe(), settings(tmp_path, serial_sensors, mosquitto, influxdb)
    influxdb.stop()
    with Command(tmp_path, table):
        before = heard.wait(STATE, 5)
    wait_for(lambda: heard.payloads("roomgrade/nodes/test/status") == [b"online", b"offline"])
    influxdb.start()
    with Command(tmp_path, table) as node:
        wait_for(lambda: seqs(influxdb.query()) > seqs(before))
        assert node.end() == 0
    assert "Traceback" not in node.log
    assert seqs(influxdb.query()) == seqs(journal(tmp_path))


def test_sigterm_is_prompt_while_both_servers_hang(tmp_path, mosquitto, influxdb, serial_sensors):
    with Command(tmp_path, settings(tmp_path, serial_sensors, mosquitto, influxdb)) as node:
        wait_for(influxdb.query)
        mosquitto.pause()
        influxdb.pause()
        count = len(journal(tmp_path))
        wait_for(lambda: len(journal(tmp_path)) > count + 2)
        assert node.end() == 0
    assert node.log.endswith("Stopped.\n")
    assert "stopped answering" not in node.log  # It did not wait for the servers' time-outs.


def test_the_watchdog_is_fed_only_while_grading_advances(tmp_path, monkeypatch, caplog):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0roomgrade-test-{os.getpid()}")
        systemd.settimeout(60)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@roomgrade-test-{os.getpid()}")
        with running(tmp_path, mqtt={"url": f"mqtt://127.0.0.1:{free_port()}"}) as agent:
            assert [systemd.recv(99) for _ in range(4)] == [b"READY=1", *[b"WATCHDOG=1"] * 3]
            tries = []
            with monkeypatch.context() as broken:
                broken.setattr(agent.node.pipeline, "process", lambda *_: tries.append(1) or 1 / 0)
                wait_for(lambda: tries)
                while select.select([systemd], [], [], 0)[0]:
                    systemd.recv(99)
                wait_for(lambda: len(tries) > 4)
                assert not select.select([systemd], [], [], 0)[0]
            assert systemd.recv(99) == b"WATCHDOG=1"
    assert caplog.text.count("Unexpected ZeroDivisionError") == 1


def test_a_type_clash_is_kept_and_sent_once_it_is_put_right(tmp_path, influxdb):
    influxdb.http.post("/write?db=roomgrade", content="comfort score=1i").raise_for_status()
    with running(tmp_path, None, influxdb) as agent:
        wait_for(lambda: sink(agent, "influxdb")["refused"] >= 5)
        assert "field type conflict" in sink(agent, "influxdb")["error"]
        influxdb.query("DROP MEASUREMENT comfort")
        caught_up(agent, "influxdb")
        wait_for(lambda: not sink(agent, "influxdb")["error"])
        assert [sink(agent, "influxdb")[key] for key in ("refused", "rejected", "lost")] == [0, 0, 0]
    assert seqs(influxdb.query()) == seqs(journal(tmp_path))


def backlog(folder, batch, name="influxdb"):
    with opened(folder / "data", sinks=[name]) as outbox:
        first = outbox.sequence.take(len(batch))
        outbox.add([each._replace(seq=first + at) for at, each in enumerate(batch)], {})


def test_rooms_past_a_limit_on_tags_hold_up_no_others_and_follow_once_it_is_raised(tmp_path):
    def stored():
        return sum(
            row["count"] for row in database.query("SELECT count(seq) FROM comfort WHERE room != 'lab'")
        )

    backlog(tmp_path, batch := entries(1, 60, rooms=many(40)))
    with InfluxDB(extra={"INFLUXDB_DATA_MAX_VALUES_PER_TAG": "30"}) as database:
        for room in ["lab", *many(29)]:
            database.http.post("/write?db=roomgrade", content=f"comfort,room={room} x=1 {batch[0].time}")
        with running(tmp_path, None, database) as agent:
            wait_for(lambda: sink(agent, "influxdb")["refused"] == 11 * 60)
            assert stored() == 29 * 60
            database.stop()
            database.environment["INFLUXDB_DATA_MAX_VALUES_PER_TAG"] = "0"
            database.start()
            wait_for(lambda: stored() == len(batch))


def test_an_alert_that_is_always_refused_holds_up_only_its_own_trouble(tmp_path):
    def answer(lines):
        alert = json.loads(lines[0])
        return (403, "") if alert["id"] in forbidden else (204, "")

    def posted():
        return [json.loads(line)["id"] for line in server.stored]

    ids, forbidden = ["a/raised", "b/raised", "a/cleared", "b/cleared"], {"a/raised"}
    alerts = [json.dumps([{"id": id, "room": id[0], "kind": "poor"}]).encode() for id in ids]
    backlog(tmp_path, [each._replace(alerts=alerts[at]) for at, each in enumerate(entries(0, 4))], "webhook")
    with Scripted(answer) as server, running(tmp_path, webhook={"url": server.url}) as agent:
        wait_for(lambda: len(posted()) >= 2 and sink(agent, "webhook")["errors"] >= 3)
        assert posted() == ["b/raised", "b/cleared"]
        forbidden.clear()
        wait_for(lambda: not sink(agent, "webhook")["pending"])
    assert posted() == ["b/raised", "b/cleared", "a/raised", "a/cleared"]


def test_a_sink_that_cannot_keep_up_says_so_and_still_sends_the_health(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(Influx, "batch", 1)
    with Scripted(lambda _: time.sleep(0.3) or (204, "")) as server, running(tmp_path, None, server) as agent:
        agent.node.outbox.queues["influxdb"]._fresh_for = 0.2
        wait_for(lambda: sum("faster than they are sent" in line for line in server.stored) > 1)
    assert caplog.text.count("faster than they are sent") == 1


def test_resend_sends_a_period_again_beside_a_running_node(tmp_path, mosquitto, influxdb):
    def resend(*options):
        command = [sys.executable, "-m", "edge_agent", "resend", "-c", tmp_path / "roomgrade.toml", *options]
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | {"TZ": "UTC"})

    import_records(tmp_path / "data", bodies(entries(1, 72, step=3600, rooms=("hall", "attic"))))
    (tmp_path / "roomgrade.toml").write_text(
        toml(settings(tmp_path, [{"driver": "sht4x"}], mosquitto, influxdb))
    )
    heard = mosquitto.subscribe("roomgrade/hall/#", "roomgrade/attic/#", "roomgrade/nodes/test/status")
    with running(tmp_path, mosquitto):
        done = resend("--from", "2026-03-03", "--to", "2026-03-03", "--room", "hall")
        assert done.stdout == "mqtt: Sent 24 records.\ninfluxdb: Sent 24 records.\n"
        wanted = journal(tmp_path, "hall")[24:48]
        assert heard.wait(BACKLOG, 24) == wanted
        assert seqs(influxdb.query()) == seqs(wanted)
        assert b"offline" not in heard.payloads()
    influxdb.stop()
    failed, wrong = resend("--sink", "influxdb"), resend("--from", "03/04/2026")
    assert (failed.returncode, "Cannot reach" in failed.stderr) == (1, True)
    assert (wrong.returncode, "as 2027-03-01" in wrong.stderr) == (2, True)

"""What each server's replies mean, and logins and TLS."""

import gc
import json
import socket
import threading
import time
from pathlib import Path

import pytest

from edge_agent.config import parse_config
from edge_agent.core.record import timestamp
from edge_agent.errors import Failure, InputError
from edge_agent.journal import Entry, JournalReader
from edge_agent.net import mqtt as broker_module
from edge_agent.net.mqtt import Broker, BrokerSettings, Message
from edge_agent.net.mqtt import session as session_module
from edge_agent.sinks import Later, Refused
from edge_agent.sinks import influx as influx_module
from edge_agent.sinks import webhook as webhook_module
from edge_agent.sinks.influx import Influx, InfluxSettings
from tests.support.link import Link
from tests.support.nodes import STATE, Command, Scripted, entries, journal, running, settings, sink, sinks_of
from tests.support.servers import DEADLINE, HOST, Certificates, InfluxDB, Mosquitto, wait_for

V2 = {"org": "a & b", "bucket": "rooms/2", "token": "s3cr3t-token"}
SENSORS = [{"driver": "sht4x", "bus": 99}]


def influx_at(table):
    return Influx("influxdb", table, None)


def check(folder, **tables):
    (only,) = sinks_of(parse_config(settings(folder, SENSORS, **tables)))
    return only.check()


def changed(entry, **readings):
    record = json.loads(entry.body)
    return Entry.of(record | {"readings": readings})


def test_the_2x_write_api(tmp_path, victoria):
    with running(tmp_path, influxdb={"url": victoria.url, **V2}) as agent:
        wait_for(lambda: sink(agent, "influxdb")["delivered"] >= 3)
    levels = [record["level"] for record in journal(tmp_path)]
    wait_for(lambda: [series["values"] for series in victoria.export("comfort_level")] == [levels])


def test_the_token_is_a_header_and_names_are_escaped():
    with Scripted(lambda _: (204, "")) as server:
        influx_at(InfluxSettings(url=f"{server.url}/proxy/", **V2)).send(entries(1, 1), late=False)
    ((path, headers),) = server.requests
    assert path == "/proxy/api/v2/write?org=a+%26+b&bucket=rooms%2F2"
    assert headers["Authorization"] == "Token s3cr3t-token"


def test_a_field_never_changes_type_and_a_conflict_blocks_nothing(influxdb):
    influx, (a, b, c, d) = influx_at(InfluxSettings(url=influxdb.url, database="roomgrade")), entries(1, 4)
    influxdb.http.post("/write?db=roomgrade", content=f"comfort cri=80i {a.time + 10**9}").raise_for_status()
    influx.send([changed(a, temperature_c=20)], late=False)
    with pytest.raises(Refused, match="field type conflict") as refusal:
        influx.send([changed(b, temperature_c=20.1), changed(c, cri=80.0), changed(d, co2_ppm=1e300)], False)
    assert (refusal.value.seqs, refusal.value.hopeless) == ([3], 0)
    assert [row["seq"] for row in influxdb.query("SELECT seq FROM comfort")] == [1, 2, 4]


def test_points_past_the_retention_are_rejected_unless_their_time_is_in_doubt(influxdb):
    influxdb.query("ALTER RETENTION POLICY autogen ON roomgrade DURATION 8d")
    influx, record = (
        influx_at(InfluxSettings(url=influxdb.url, database="roomgrade")),
        json.loads(entries(1, 1)[0].body),
    )
    batch = [
        Entry.of(
            record
            | {"seq": seq, "time": timestamp(time.time() - days * 86_400 + seq), "time_trusted": seq > 0}
        )
        for seq, days in enumerate([30] * 500 + [1] * 9)
    ]
    with pytest.raises(Refused, match="beyond retention") as refusal:
        influx.send(batch, late=True)
    assert (refusal.value.seqs, refusal.value.hopeless) == ([0], 499)
    assert [row["seq"] for row in influxdb.query("SELECT seq FROM comfort")] == [*range(500, 509)]


@pytest.mark.parametrize(
    "reply",
    [
        (400, '{"code":"invalid","message":"unable to parse \'comfort,x\': bad"}'),
        (400, '{"error":"parsing for line protocol failed"}'),
        (400, "line protocol parse failed"),
        (422, "Nein."),
    ],
)
def test_the_good_points_are_stored_whatever_the_refusal_says(reply):
    with Scripted(lambda lines: reply if any("room=r13 " in line for line in lines) else (204, "")) as server:
        influx = influx_at(InfluxSettings(url=server.url, **V2))
        for first in (0, 40):
            server.requests.clear()
            with pytest.raises(Refused) as refusal:
                influx.send(entries(first, 1, rooms=[f"r{number}" for number in range(40)]), late=True)
            assert (refusal.value.seqs, refusal.value.hopeless) == ([first + 13], 0)
    assert (len(server.stored), len(server.requests)) == (78, 2)


def test_a_server_that_refuses_everything_is_not_asked_point_by_point(monkeypatch):
    monkeypatch.setattr(influx_module, "_SEARCH_SECONDS", 0)
    with Scripted(lambda _: (400, "Client sent an HTTP request to an HTTPS server.\n")) as server:
        influx = influx_at(InfluxSettings(url=server.url, **V2))
        with pytest.raises(Refused, match="HTTPS server") as refusal:
            influx.send(entries(1, 256), late=False)
        assert (sorted(refusal.value.seqs), len(server.requests)) == (list(range(1, 257)), 9)
        with pytest.raises(Failure, match="HTTPS server"):
            influx.check()


@pytest.mark.parametrize("kind", ["influxdb", "webhook", "mqtt"])
def test_a_server_that_drips_its_reply_meets_a_deadline(tmp_path, influxdb, mosquitto, monkeypatch, kind):
    for module in (influx_module, webhook_module, session_module):
        monkeypatch.setattr(module, "TIMEOUT", 0.5)
    with Link(mosquitto if kind == "mqtt" else influxdb) as link:
        table = {"url": link.url} | ({"database": "roomgrade"} if kind == "influxdb" else {})
        (only,) = sinks_of(parse_config(settings(tmp_path, SENSORS, **{kind: table})))
        only.visit()
        wait_for(lambda: kind != "mqtt" or only.broker.connected)
        link.drip = 0.4 if kind == "mqtt" else 0.05
        (entry,) = entries(1, 1)
        with pytest.raises(Failure, match=r"no answer|stopped answering"):
            only.send([entry._replace(alerts=b'[{"id":"a"}]')], late=True)
        only.stop()


@pytest.mark.parametrize("empty", ["", " "])
def test_an_empty_password_never_opens_the_page(tmp_path, empty):
    with pytest.raises(InputError, match="empty"), running(tmp_path, web={"password": empty}):
        pass


def test_a_batch_that_is_too_large_is_halved():
    with InfluxDB(extra={"INFLUXDB_HTTP_MAX_BODY_SIZE": "3000"}) as database:
        influx_at(InfluxSettings(url=database.url, database="roomgrade")).send(entries(1, 40), late=True)
        assert len(database.query()) == 40


@pytest.mark.parametrize(
    ("reply", "words", "pause"),
    [
        ((401, '{"message":"bad token s3cr3t-token"}'), "Check the token", 0),
        ((403, ""), "does not allow writing to the bucket 'rooms/2'", 0),
        ((404, ""), "has no bucket 'rooms/2'", 0),
        ((429, "", ("Retry-After", "17")), "asks for a pause", 17),
        ((503, "", ("Retry-After", "soon")), "503", 0),
        ((200, "<html>Accept the terms to use this Wi-Fi</html>"), "not InfluxDB's answer", 0),
        ((302, "", ("Location", "/login")), "302", 0),
    ],
)
def test_a_reply_that_blames_no_point_keeps_them_all(reply, words, pause):
    with Scripted(lambda _: reply) as server, pytest.raises(Later, match=words) as failure:
        influx_at(InfluxSettings(url=server.url, **V2)).send(entries(1, 2), late=False)
    assert (failure.value.seconds, len(server.requests)) == (pause, 1)
    assert "s3cr3t" not in str(failure.value)


def test_retry_after_is_honoured(tmp_path):
    times = []
    with Scripted(lambda _: times.append(time.monotonic()) or (429, "", ("Retry-After", "1"))) as server:
        with running(tmp_path, influxdb={"url": server.url, **V2}):
            wait_for(lambda: times[1:])
        assert times[1] - times[0] >= 1


@pytest.mark.parametrize("kind", ["mqtt", "influxdb"])
def test_tls_verifies_the_server_and_logs_in(tmp_path, certificates, kind):
    table = {"ca_file": str(certificates.ca), "username": "u", "password": "p@ss:/w"}
    if kind == "mqtt":
        server = Mosquitto(users={"u": "p@ss/w"}, tls=certificates, client_certificates=True)
        table |= {"cert_file": str(certificates.client_cert), "key_file": str(certificates.client_key)}
        table["password"] = "p@ss/w"
    else:
        server = InfluxDB(login=("u", "p@ss:/w"), tls=certificates)
        table["database"] = "roomgrade"
    with server:
        table["url"] = server.url
        assert server.url in check(tmp_path, **{kind: table})
        with running(tmp_path, **{kind: table}) as agent:
            wait_for(lambda: sink(agent, kind)["delivered"])
        mistakes = [
            ({"ca_file": str(Certificates(tmp_path / "other").ca)}, "is not trusted"),
            ({"ca_file": None}, "is not trusted"),
            ({"password": "wrong"}, "username and password"),
        ]
        if kind == "mqtt":
            mistakes.append(({"cert_file": None, "key_file": None}, "cert_file"))
        for mistake, words in mistakes:
            with pytest.raises(Failure, match=words):
                check(tmp_path, **{kind: table | mistake})
        with pytest.raises(InputError, match="Cannot load ca_file"):
            check(tmp_path, **{kind: table | {"ca_file": __file__}})


def test_check_stores_nothing_and_finds_a_forbidden_topic(tmp_path, influxdb):
    check(tmp_path, database=influxdb)
    assert influxdb.query("SHOW MEASUREMENTS") == []
    with Mosquitto(users={"u": "p"}, acl="user u\ntopic read #") as broker:
        with pytest.raises(Failure, match="refused roomgrade/lab/"):
            check(tmp_path, broker=broker, mqtt={"username": "u", "password": "p"})
        assert not broker.subscribe().messages


def test_secrets_reach_no_log_payload_or_file(tmp_path):
    (tmp_path / "token.txt").write_bytes(b"\xef\xbb\xbfs3cr3t-token\r\n")
    with Mosquitto(users={"u": "s3cr3t-pw"}) as broker, Scripted(lambda _: (401, "s3cr3t-token?")) as server:
        heard = broker.subscribe()
        wrong = broker.url.replace("//", "//u:s3cr3t-old@")
        table = settings(
            tmp_path,
            SENSORS,
            mqtt={"url": [wrong, broker.url.replace("//", "//u:s3cr3t%2Dpw@")]},
            influxdb={"url": server.url, **V2, "token": {"file": "token.txt"}},
        )
        with Command(tmp_path, table) as node:
            heard.wait(STATE)
            wait_for(lambda: "Check the token" in node.log)
            assert node.end() == 0
    assert server.requests[0][1]["Authorization"] == "Token s3cr3t-token"
    files = [file.read_bytes() for file in (tmp_path / "data").rglob("*") if file.is_file()]
    files += [
        b"".join(JournalReader(tmp_path / "data").kept().values()),
        json.dumps(journal(tmp_path)).encode(),
    ]
    assert not any(b"s3cr3t" in each for each in [node.log.encode(), *heard.payloads(), *files])


def test_a_refused_login_leaks_no_socket(monkeypatch):
    monkeypatch.setattr(broker_module, "_PAUSES", (0, 0))
    with Mosquitto(users={"u": "p"}) as server:
        broker = Broker(BrokerSettings(url=server.url), "test")
        before = len(list(Path("/proc/self/fd").iterdir()))
        gc.disable()
        try:
            broker.start()
            wait_for(lambda: server.log.count("not authorised") > 40)
            broker.stop()
            assert len(list(Path("/proc/self/fd").iterdir())) < before + 10
        finally:
            gc.enable()


def test_a_url_with_the_other_servers_port_is_explained(tmp_path, mosquitto, influxdb):
    with pytest.raises(Failure, match="Check"):
        check(tmp_path, influxdb={"url": mosquitto.url.replace("mqtt", "http"), "database": "x"})
    with pytest.raises(Failure, match="TLS"):
        check(tmp_path, mqtt={"url": influxdb.url.replace("http", "mqtts")})


def test_a_huge_message_never_reaches_the_node(mosquitto):
    heard, connected = [], threading.Event()
    broker = Broker(BrokerSettings(url=mosquitto.url), "test", on_connect=connected.set)
    broker.subscribe("t", lambda _, payload, __: heard.append(len(payload)))
    broker.start()
    wait_for(connected.is_set)
    assert broker.publish([Message("t", bytes(9 * 10**6)), Message("t", b"small")]) == [None, None]
    assert wait_for(lambda: heard) == [5]
    broker.stop()


def test_a_subscription_that_is_refused_is_said_and_tried_again(monkeypatch, caplog):
    """Mosquitto's access list never refuses one, so this speaks MQTT 3.1.1 itself."""

    def packet():
        return stream.read(stream.read(2)[1])

    monkeypatch.setattr(broker_module, "_RESUBSCRIBE_SECONDS", 0.05)
    with socket.create_server((HOST, 0)) as server:
        url, heard = f"mqtt://{HOST}:{server.getsockname()[1]}", []
        broker = Broker(BrokerSettings(url=url, protocol="3.1.1"), "test")
        broker.subscribe("t", lambda _, payload, __: heard.append(payload))
        broker.start()
        with server.accept()[0] as link, link.makefile("rb") as stream:
            link.settimeout(DEADLINE)
            packet()
            link.sendall(b"\x20\x02\x00\x00")  # CONNACK
            for answer in (b"\x80", b"\x00"):  # SUBACK: refused, then granted
                link.sendall(b"\x90\x03" + packet()[:2] + answer)
            link.sendall(b"\x30\x05\x00\x01thi")  # PUBLISH
            assert wait_for(lambda: heard) == [b"hi"]
            broker.stop()
    assert caplog.text.count("refused a subscription") == 1


def test_influxdb_gets_no_old_or_held_value_as_a_new_one(influxdb):
    record = json.loads(entries(1, 1)[0].body) | {
        "readings": {"temperature_c": 21.0, "humidity_pct": 40.0},
        "ages": {"humidity_pct": 660},
        "held": {"co2_ppm": 1800.0},
        "danger": ["co_ppm"],
        "window": "open",
        "tags": {"window": "north"},
    }
    influx_at(InfluxSettings(url=influxdb.url, database="roomgrade")).send([Entry.of(record)], late=False)
    (row,) = influxdb.query()
    assert not row.keys() & {"humidity_pct", "co2_ppm", "window_1"}
    wanted = {"temperature_c": 21, "last_humidity_pct": 40, "last_co2_ppm": 1800, "age_s": 660}
    assert row | wanted | {"danger": "co_ppm", "window": "north"} == row

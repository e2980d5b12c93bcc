import shutil
import sqlite3
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from paho.mqtt.publish import single

from edge_agent.comfort.learning import LESSON
from edge_agent.core.durations import DAY, HOUR
from edge_agent.core.record import row_of
from edge_agent.errors import Failure, InputError
from edge_agent.net.mqtt import BrokerSettings
from edge_agent.votes import lessons
from edge_agent.votes.limits import TooMany
from edge_agent.votes.logs import lesson_columns
from edge_agent.votes.store import FILE, VoteStore, read_votes
from edge_agent.votes.vote import Ballot, Moment, Vote, ballot
from tests.support.nodes import made, running
from tests.support.scene import STUFFY, grader
from tests.support.servers import wait_for
from tests.support.voters import crowd, vote, voting_in

ROOMS = {"lab": "north", "next-door": "north", "far": "south"}


@pytest.fixture(autouse=True)
def no_rest(monkeypatch):
    monkeypatch.setattr(lessons, "_REST", 0)


@pytest.fixture
def voting(tmp_path):
    with voting_in(tmp_path, ROOMS, shared=("hall", "192.0.2.1")) as made:
        yield made


@pytest.fixture
def clock(monkeypatch):
    now = [1_800_000_000.0]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return now


def taught(voting, room):
    voting.follow()
    return voting.columns(room, 23)


@pytest.mark.parametrize(
    ("payload", "meant"),
    [
        (b'{"thermal": 1, "voter": "panel-3"}', Ballot(1, None, "panel-3")),
        (b"-2", Ballot(-2)),
        (b'{"thermal": "0.5", "voter": 7}', Ballot(0.5, None, 7)),
        (b'{"complaints": ["stuffy"]}', Ballot(None, ("stuffy",))),
    ],
)
def test_a_ballot_is_read(payload, meant):
    assert ballot(payload) == meant


@pytest.mark.parametrize(
    "payload",
    [
        *(
            b"",
            b"{}",
            b"4",
            b"true",
            b"null",
            b"[1]",
            b'"nan"',
            b"1e999",
            b"\xff",
            b"[" * 500,
            b"1" + b" " * 600,
        ),
        *(
            b'{"termal": 1}',
            b'{"thermal": 1, "complaints": ["smelly"]}',
            b'{"thermal": 1, "voter": "\\ud800"}',
        ),
        b'{"a\\nforged line": 1}',
    ],
    ids=lambda payload: repr(payload[:30]),
)
def test_a_wrong_ballot_is_refused_with_an_example(payload):
    with pytest.raises(InputError, match=r'\A.*Send \{"thermal"'):
        ballot(payload)


def test_a_vote_is_kept_with_its_moment_and_no_name_or_address(voting, tmp_path):
    for room in ("lab", "far"):
        voting.cast(room, Ballot(2, ("noisy", "stuffy", "noisy"), "Marguerite"), "198.51.100.77")
    here, there = read_votes(tmp_path)
    assert (here.thermal, here.complaints, here.moment.readings) == (2, ("stuffy", "noisy"), STUFFY)
    assert here.moment.levels["co2_ppm"] == 3
    assert here.voter != there.voter
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert b"Marguerite" not in stored and b"198.51" not in stored
    assert not (tmp_path / FILE).stat().st_mode & 0o007


def test_readings_that_have_stopped_are_not_a_votes_moment(voting, tmp_path):
    voting.live.age = lambda: DAY
    crowd(voting, "lab", 2, 2)
    assert [each.moment for each in read_votes(tmp_path)] == [Moment()] * 2
    assert taught(voting, "lab") == {}


def test_a_phone_amends_its_vote_for_ten_minutes_and_a_button_never(voting, tmp_path, clock):
    for thermal in (1, 2, 3):
        voting.cast("lab", Ballot(thermal, (), "phone"), "")
        voting.cast("far", Ballot(thermal, None, "button"))
        clock[0] += 400
    assert [each.thermal for each in read_votes(tmp_path, "lab")] == [2, 3]
    assert [each.thermal for each in read_votes(tmp_path, "far")] == [1, 2, 3]


@pytest.mark.parametrize(("address", "people"), [("198.51.100.7", 2), ("192.0.2.1", 25)])
def test_private_tabs_are_not_a_crowd_unless_the_address_is_shared(voting, tmp_path, address, people):
    for tab in range(25):
        voting.cast("lab", Ballot(3, (), tab), address)
    votes = read_votes(tmp_path)
    assert (len(votes), len({each.voter for each in votes})) == (25, people)


@pytest.mark.parametrize(("button", "basis"), [("hall", 1), ("desk", 0)])
def test_a_shared_button_is_a_new_person_each_hour(voting, clock, button, basis):
    for _ in range(24):
        voting.cast("lab", Ballot(1, None, button))
        clock[0] += HOUR / 4
    assert taught(voting, "lab")["vote_basis"] == basis


def test_a_flood_from_one_voter_is_cut_off_and_shuts_nobody_out(voting, tmp_path, clock):
    refused = 0
    for _ in range(3500):
        try:
            voting.cast("lab", Ballot(3, None, "keen"))
        except TooMany:
            refused += 1
    voting.cast("lab", Ballot(0, None, "other"))
    assert (refused, len(read_votes(tmp_path))) == (3470, 31)


def test_a_room_learns_its_building_borrows_and_a_restart_changes_nothing(voting, tmp_path, clock):
    crowd(voting, "lab", -1)
    lab, next_door, far = (taught(voting, room) for room in ROOMS)
    assert lab["vote_offset"] < next_door["vote_offset"] < -0.3
    assert (lab["vote_basis"], next_door["vote_basis"], far) == (1, 0, {})
    assert voting.learning("lab")["preferred_c"] > 25
    assert voting.columns("lab", np.nan) == {}
    assert voting.borrows("next-door") and not voting.borrows("lab")
    with voting_in(tmp_path, ROOMS) as restarted:
        assert taught(restarted, "lab") == lab


def test_a_room_that_is_found_later_has_its_lesson_at_once(voting, tmp_path):
    crowd(voting, "lab", -2)
    with voting_in(tmp_path, {"far": "south"}) as restarted:
        assert taught(restarted, "lab") == {}
        restarted.live.add([voting.live.rooms()["lab"]])
        assert taught(restarted, "lab")["vote_basis"] == 1
        restarted.live.remove(["lab"])
        assert taught(restarted, "lab") == {}


def test_a_lesson_fades_on_a_running_node(voting, clock):
    crowd(voting, "lab", -2)
    fresh = taught(voting, "lab")
    clock[0] += 365 * DAY
    faded = taught(voting, "lab")
    assert fresh["vote_offset"] / 3 < faded["vote_offset"] < 0
    assert faded["vote_basis"] == 0


def test_learning_can_be_switched_off_and_reset(voting, tmp_path):
    crowd(voting, "lab", -2)
    with voting_in(tmp_path, ROOMS, learn=False) as deaf:
        assert (taught(deaf, "lab"), deaf.learning("lab")) == ({}, None)
    assert taught(voting, "lab")
    with closing(VoteStore(tmp_path)) as command:
        command.reset(["lab"])
    assert taught(voting, "lab") == taught(voting, "next-door") == {}
    crowd(voting, "lab", 2, 3)
    assert taught(voting, "lab")["vote_offset"] > 0
    assert len(read_votes(tmp_path)) == 27


def test_a_damaged_file_refuses_votes_keeps_the_lesson_and_is_left_as_it_is(voting, tmp_path, caplog):
    crowd(voting, "lab", -2)
    lesson, path = taught(voting, "lab"), tmp_path / FILE
    whole = path.read_bytes()
    path.write_bytes(b"x" * len(whole))
    with pytest.raises(Failure):
        crowd(voting, "lab", 1, 1)
    assert taught(voting, "lab") == lesson
    assert "restore it" in caplog.text
    assert path.read_bytes() == b"x" * len(whole)
    path.write_bytes(whole)
    crowd(voting, "lab", 1, 1)
    assert len(read_votes(tmp_path)) == 25


def test_format_1_opens_whole_and_a_later_one_is_refused(tmp_path):
    shutil.copy(Path(__file__).with_name("votes-1.sqlite"), tmp_path / FILE)
    moment = Moment(
        {"temperature_c": 21.5, "tvoc_ugm3": 620}, ("tvoc_ugm3",), {"pmv": 2, "tvoc_ugm3": 3}, -0.3
    )
    assert read_votes(tmp_path) == [
        Vote("lab", 1_800_000_000, "v01", -1, ("stuffy", "dark"), moment),
        Vote("lab", 1_800_000_060, "v02", 0.5, None, moment),
        Vote("7b", 1_800_000_120, "v03", None, ("noisy",)),
        Vote("lab", 1_800_000_180, "v01", 0, (), moment),
    ]
    with closing(VoteStore(tmp_path)) as store:
        assert store.room_of("a-sample-code") == "lab"
        assert [each.thermal for each in store.to_learn("lab", 0, 100)] == [0]  # The others precede a reset.
        assert store.pseudonym("lab", "panel-3") == "v444a5c1af1"
    with closing(sqlite3.connect(tmp_path / FILE)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(Failure, match="votes format 2"):
        read_votes(tmp_path)


@contextmanager
def listening(tmp_path, mosquitto, **settings):
    with voting_in(tmp_path, ROOMS, BrokerSettings(url=mosquitto.url), **settings) as voting:
        voting.follow()
        wait_for(voting._caught_up.is_set)
        yield voting


def test_votes_come_by_mqtt(tmp_path, mosquitto, caplog):
    with mosquitto.subscribe("roomgrade/#") as button:
        button.publish("roomgrade/lab/vote", b'{"thermal": -3}', retain=True)
        button.wait()
        with listening(tmp_path, mosquitto):
            button.publish("roomgrade/elsewhere/vote", b"1")
            button.publish("roomgrade/lab/vote", b"warm")
            button.publish("roomgrade/lab/vote", b'{"thermal": 1, "voter": "panel-3"}')
            wait_for(lambda: read_votes(tmp_path, "lab"))
    assert [(each.room, each.thermal, each.moment.readings) for each in read_votes(tmp_path)] == [
        ("lab", 1, STUFFY)
    ]
    assert "lab: The vote cannot be read" in caplog.text


@pytest.mark.parametrize(("away", "teaches"), [(60, True), (3600, False)])
def test_a_vote_that_is_sent_while_the_node_is_down_has_readings_unless_that_was_long(
    tmp_path, mosquitto, monkeypatch, away, teaches
):
    with running(tmp_path, mosquitto, votes={}) as agent:
        wait_for(lambda: agent.voting._caught_up.is_set() and made(agent))
    single("roomgrade/lab/vote", "2", qos=1, hostname="127.0.0.1", port=mosquitto.port)
    monkeypatch.setattr(time, "time", lambda clock=time.time: clock() + away)
    with running(tmp_path, mosquitto, votes={}):
        (kept,) = wait_for(lambda: read_votes(tmp_path / "data"))
    assert (kept.thermal, "temperature_c" in kept.moment.readings) == (2, teaches)


@pytest.mark.parametrize(("people", "basis"), [(2, 0), (25, 1)])
def test_votes_by_mqtt_teach_a_room_once_enough_people_have_sent_them(tmp_path, mosquitto, people, basis):
    with listening(tmp_path, mosquitto) as voting, mosquitto.subscribe("none") as buttons:
        for name in range(people):
            buttons.publish("roomgrade/lab/vote", f'{{"thermal": 3, "voter": {name}}}')
        wait_for(lambda: len(read_votes(tmp_path)) == people)
        voting.cast("lab", Ballot(None, ("noisy",), 0))
        assert (taught(voting, "lab")["vote_basis"], voting.learning("lab")["voters"]) == (basis, people)


def test_the_rooms_of_a_log_borrow_as_a_nodes_do(voting, clock):
    crowd(voting, "lab", -1)
    columns = {name: np.full(26, float(value)) for name, value in STUFFY.items()}
    votes, rooms = np.r_[[-1] * 24, np.nan, np.nan], np.r_[[1] * 25, 0]
    found = lesson_columns(grader("office"), columns, np.arange(26.0), votes, rooms=rooms)
    voting.follow()
    for row, room in ((24, "lab"), (25, "next-door")):
        on_a_node = voting.columns(room, STUFFY["temperature_c"])
        assert {name: found[name][row] for name in LESSON} == pytest.approx(on_a_node, abs=0.002)


def test_a_log_learns_as_the_grader_does_and_only_from_the_past():
    office, air, votes = grader("office"), np.linspace(21, 25, 100), np.full(100, np.nan)
    votes[10:70:2] = -1
    found = lesson_columns(office, {"temperature_c": air}, 1e9 + np.arange(100.0), votes)
    assert np.isnan(found["vote_offset"][:11]).all()
    assert found["vote_basis"][11:].tolist() == [0] * 38 + [1] * 51
    whole = office.learn({"temperature_c": air}, votes).lesson.columns(air)
    for name in LESSON:
        assert found[name][69:] == pytest.approx(whole[name][69:], abs=0.002)
    alone = lesson_columns(office, {"temperature_c": air}, np.arange(100.0), votes, ["ann"] * 100)
    assert not np.nansum(alone["vote_basis"])


@pytest.mark.slow
def test_five_thousand_rooms_that_have_each_learnt_grade_in_one_batch(tmp_path):
    rooms = {f"r{index}": f"b{index % 10}" for index in range(5000)}
    with closing(VoteStore(tmp_path)) as store:
        sample = vote("v")
        store.add_all(
            Vote(room, sample.time, str(person), index % 7 - 3, (), sample.moment)
            for index, room in enumerate(rooms)
            for person in range(20)
        )
    with voting_in(tmp_path, rooms) as voting:
        rows = [STUFFY | voting.columns(room, 23) for room in rooms]
    thermal = [each["domains"]["thermal"] for each in grader("office").grade_each(rows)]
    assert {each["basis"] for each in thermal} == {"votes"}
    assert np.corrcoef([each["sensation"] for each in thermal], np.arange(5000) % 7)[0, 1] > 0.99


def test_a_running_node_grades_by_votes_and_goes_on_when_the_thermometer_is_missing(tmp_path):
    with running(tmp_path, votes={}) as agent:

        def newest():
            return agent.live.records().get("lab") or {"readings": {}}

        wait_for(lambda: "temperature_c" in newest()["readings"])
        crowd(agent.voting, "lab", -2)
        wait_for(lambda: newest()["domains"]["thermal"].get("basis") == "votes")
        record = newest()
    assert record["learning"]["voters"] >= 20
    assert "cool" in record["advice"]
    assert grader("office").grade(row_of(record)).to_dict()["domains"] == record["domains"]
    with running(tmp_path, parts=["mhz19"], votes={}, data_dir=str(tmp_path / "other")) as agent:
        agent.voting.store.add_all(read_votes(tmp_path / "data"))
        agent.voting.cast("lab", Ballot(0))
        wait_for(lambda: "learning" in newest())

"""The context is one, however the rows come: in a log, cut anywhere, or replayed."""

import json

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from edge_agent.config import parse_config
from edge_agent.errors import InputError
from edge_agent.history import context
from edge_agent.history.grading import grade_log
from edge_agent.service.agent import Agent
from tests.context.rig import eventful, frame
from tests.support.nodes import journal, settings


def test_a_log_can_be_cut_anywhere_and_rooms_do_not_mix(monkeypatch):
    rooms = {f"r{seed}": eventful(seed, 80).drop("^outdoor.*$") for seed in range(3)}
    log = pl.concat(each.with_columns(room=pl.lit(name)) for name, each in rooms.items())
    outdoor = eventful(0, 80).select("time", "^outdoor.*$")
    whole = grade_log(log, outdoor=outdoor)
    for name, each in rooms.items():
        alone = grade_log(each, outdoor=outdoor)
        assert whole.filter(room=name).select(alone.columns).drop("room").equals(alone.drop("room"))
    for rows in (23, 400):
        monkeypatch.setattr(context, "_ROWS", rows)
        assert grade_log(log, outdoor=outdoor).equals(whole)


def test_a_log_and_its_replay_agree_record_for_record(tmp_path, roomgrade):
    log = eventful(1).with_columns(pm25_ugm3=3)  # It is frozen.
    votes = pl.Series([2.0 if row % 7 == 0 else None for row in range(len(log))])
    log.with_columns(vote=votes).write_csv(tmp_path / "log.csv")
    room = {"timezone": "Europe/Berlin", "profile": "classroom", "closed": "2027-03-05"}
    table = settings(tmp_path, [{"driver": "replay", "path": "log.csv"}], room=room)
    with Agent(parse_config(table, tmp_path)) as agent:
        agent.run()
    flags = [f"--{key}={value}" for key, value in room.items()]
    graded = map(json.loads, roomgrade("grade", "log.csv", "--format", "jsonl", *flags)[1].splitlines())
    played = journal(tmp_path)
    for line, record in zip(graded, played, strict=True):
        expected = {
            key: value for key, value in line.items() if key not in ("room", "seq", "timezone", "vote")
        }
        assert {key: record[key] for key in expected} == expected
    assert {each["window"] for each in played} == {None, "open", "close"}
    assert {"background_dba", "radon_mean_bqm3", "vote_offset"} <= {
        key for each in played for key in each["context"]
    }
    assert any(each["held"] for each in played)
    assert played[-1]["missing"]["pm25_ugm3"] == "unchanged"


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_graded_output_grades_again_to_the_same(tmp_path, roomgrade, form):
    eventful(3).with_columns(vote=pl.when(pl.row_index() % 7 == 0).then(2)).write_csv(
        source := tmp_path / "log.csv"
    )
    graded = tmp_path / f"graded.{form}"
    assert roomgrade("grade", source, "-o", graded)[0] == 0
    first, again = (grade_log(each).drop("room", "estimated") for each in (source, graded))
    assert_frame_equal(again.select(first.columns), first)


def test_one_call_grades_as_the_command_does(tmp_path, roomgrade):
    (log := eventful(4).rename({"radon_bqm3": "eTVOC (ppb)"})).write_csv(source := tmp_path / "log.csv")
    command = pl.read_csv(roomgrade("grade", source, "--format", "csv", "--profile", "home")[1].encode())
    for given in (source, log, pd.DataFrame(log.to_dict(as_series=False)).set_index("time")):
        assert grade_log(given, "home")["score"].to_list() == command["score"].to_list()


@pytest.mark.parametrize("wrong", [{"grader": 3}, {"closed": 3}, {"cooling": "none"}, {"timezone": 3}])
def test_a_wrong_argument_is_a_value_error(wrong):
    with pytest.raises(InputError):
        grade_log(frame(1, 30, co2_ppm=500), **wrong)


def test_a_column_with_no_readable_value_is_a_missing_sensor(tmp_path, roomgrade):
    (path := tmp_path / "log.csv").write_text("time,co2_ppm,temperature_c\n2027-03-01 09:00,ERR,23\n")
    assert roomgrade("grade", path, "-o", tmp_path / "again.csv")[0] == 0
    for each in (path, tmp_path / "again.csv"):
        assert grade_log(each).select("missing", "grade").row(0) == ("co2_ppm", "good")

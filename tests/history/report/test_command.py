"""The command: its options, its sources and its forms."""

import re

import pytest

from edge_agent import Grader
from edge_agent.core.record import timestamp
from edge_agent.history.report import subjects
from edge_agent.journal.writer import import_records
from edge_agent.periods import seconds
from edge_agent.votes.store import VoteStore
from edge_agent.votes.vote import Moment, Vote
from tests.support.logs import OFFICE, days, log
from tests.support.nodes import Command


def test_only_a_log_in_fahrenheit_is_reported_in_fahrenheit(report, save):
    words = report(
        save(log("Temp (°F)", lambda hour: 91, range(540, 600)), "attic.csv"),
        save(log("Temp (°C)", lambda hour: 30, range(540, 600)), "loft.csv"),
    )
    assert "typically 91.0 °F" in words and "typically 30.0 °C" in words


def test_days_can_be_chosen(report, roomgrade, save):
    path, chosen = save(OFFICE), ("--since", "2026-03-17", "--until", "2026-03-18")
    words = report(path, *chosen)
    assert "17 Mar 2026, 00:00 to Wed 18 Mar 2026, 23:50" in words and "No data is missing" in words
    assert roomgrade("grade", path, *chosen)[1].startswith("288 rows graded")
    assert len(roomgrade("grade", path, *chosen, "--format", "csv")[1].splitlines()) == 1 + 288


@pytest.mark.parametrize("command", ["grade", "report"])
@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--since", "2026-12-01"), "no readings"),
        (("--since", "March"), "Write a date such as"),
        (("--since", "2026-03-18", "--until", "2026-03-17"), "before --since"),
        (("--volume", "0"), "Give it in m³"),
        (("--volume", "nan"), "Give it in m³"),
        (("--cooling", "fan"), "mechanical"),
        (("--closed", "Easter"), "2027-02-15"),
        (("--output", "x.pdf"), "Name it"),
    ],
)
def test_wrong_options_are_refused_and_nothing_is_written(roomgrade, save, tmp_path, command, flags, said):
    status, _, message = roomgrade(command, save(log("co2", lambda hour: 500, days(1))), *flags)
    assert (status, said in message) == (2, True), message
    assert [each.name for each in tmp_path.iterdir()] == ["log.csv"]


@pytest.mark.parametrize("command", [("report",), ("grade",), ("grade", "--format", "csv")])
def test_grading_no_row_is_not_success(roomgrade, save, command):
    status, text, message = roomgrade(*command, save("time,lux\n2026-03-15 02:00,3\n2026-03-15 02:01,\n"))
    assert (status, text, "No row could be graded" in message) == (2, "", True)


def test_a_room_is_chosen_by_the_name_that_the_report_shows(figures, save):
    files = [save(log("co2", lambda hour, n=n: 500 * n, days(1)), f"Classroom_{n}.csv") for n in (1, 2, 3)]
    (found,) = figures(*files, "--room", "Classroom 1")["rooms"]
    assert (found["name"], found["readings"]["co2_ppm"]["max"]) == ("Classroom 1", 500)


def test_many_rooms_get_an_overview_that_names_the_worst_and_each_gets_a_page(report, save):
    rows = "".join(
        f"2026-03-16 09:{at}0,r{room:02},{900 + 30 * room}\n"
        for room in range(25)
        for at in range(3 + room // 24)
    )
    words = report(save("time,room,co2\n" + rows))
    assert "Mon 16 Mar 2026 to Mon 16 Mar 2026 21 rooms need attention, of 25." in words
    assert re.search("Most worth fixing Too little fresh air r24 .*? r23 .*? r22 .*? r21 ", words)
    assert words.count("Day by day") == 25


@pytest.mark.parametrize("named", [False, True])
def test_many_large_files_give_the_same_report_in_batches(figures, save, monkeypatch, named):
    """`named`: each file is one day of the same room, and they must be read together."""
    header, cell = ("room,", "Hall,") if named else ("", "")
    files = [
        save(
            log(f"{header}temp", lambda at, n=n: f"{cell}{20 + 2 * n}", range(n * 1440, n * 1440 + 1440, 30)),
            f"r{n}.csv",
        )
        for n in range(5)
    ]
    files.append(save(log("temp", lambda hour: 2, range(-14400, 7200, 60)), "garden.csv"))
    whole = figures(*files)
    monkeypatch.setattr("edge_agent.history.report.batches._BYTES", 100)
    assert figures(*files) | {"notes": []} == whole | {"notes": []}
    assert figures(*files, "--column", f"{files[4]}:temp=temperature:C")["rooms"] == whole["rooms"]
    assert len(whole["rooms"]) == (1 if named else 5) and "outdoor_c" in whole["rooms"][0]["readings"]


def test_in_chinese(report, roomgrade, save):
    words = report(save(OFFICE, "办公室.csv"), "--language", "zh").partition("数据的读取方式")[0]
    assert "差 在有记录的使用时间内，良占 30%、中占 20%、差占 50%。主要问题：新风不足。" in words
    assert {*re.findall("[A-Za-z]{4,}", words)} <= {"office", "TAIL", "LAeq", "Roomgrade", "TVOC"}
    assert "主要问题：新风不足" in roomgrade("grade", "办公室.csv", "--lang", "zh")[1]


@pytest.mark.parametrize(
    "text",
    [
        "time,co2\n2026-03-15 09:00,500\n",
        "time,rh\n2026-03-16 09:00,50\n2026-03-16 09:00,50\n",
        "time,co2_ppm,temperature_c\n2000-01-01 00:00,1e300,\n2026-03-16 09:00,500,490\n",
        "time,pm25_ugm3,illuminance_lx\n2000-01-01 00:00,900,1e30\n2026-03-16 09:00,5,1\n",
        "time,cri,cct_k,voc_index\n2026-03-16 09:00,60,9000,100\n2026-03-17 09:00,60,2000,100\n",
    ],
)
def test_odd_logs_get_a_report(report, save, tmp_path, text):
    assert "How to read this report" in report(save(text), "--profile", "bedroom", "--change", "2026-03-16")
    assert not re.search(r"\b(nan|inf)\b", re.sub('src="[^"]*', "", (tmp_path / "report.html").read_text()))


NODE = """data_dir = "data"
[[rooms]]
id = "lab"
name = "The lab"
profile = "home"
timezone = "Asia/Shanghai"
[[rooms.sensors]]
driver = "sht4x"
"""


@pytest.fixture
def journal(read, save, tmp_path):
    """Fills the node's journal with a log, whose blank cells are missing readings."""

    def fill(text):
        grader, rows = Grader("home"), read(text, timezone="Asia/Shanghai")
        (tmp_path / "data").mkdir()
        records = (
            grader.grade(row.values, row.local).to_dict()
            | {"room": "lab", "time": timestamp(row.time)}
            | {"missing": {name: "silent" for name in rows.quantities if name not in row.values}}
            for row in rows.rows()
        )
        import_records(tmp_path / "data", records)
        return "--config", save(NODE, "node.toml")

    return fill


def test_the_journal_gives_the_same_report_as_a_file(report, roomgrade, journal, save):
    assert "holds no records" in roomgrade("report", "--config", save(NODE, "node.toml"))[2]
    node = journal(OFFICE)
    from_file = report("log.csv", "--profile", "home", "--title", "The lab", "--since", "2026-03-17")
    from_journal = report(*node, "--since", "2026-03-17")
    assert from_journal.partition("How the data")[0] == from_file.partition("How the data")[0]
    assert "(Mon 09:00–10:00)" in report(*node, "--room", "the lab", "--hours", "Mon 9:00-10:00")
    for flags in (("-o", "data/journal.sqlite"), ("--column", "co2=ignore"), ("--room", "attic")):
        assert roomgrade("report", *node, *flags)[0] == 2


@pytest.mark.parametrize(("silent_from", "coverage"), [(36, 0.75), (0, 0)])
def test_a_node_whose_only_sensor_died_is_incomplete(figures, report, save, tmp_path, silent_from, coverage):
    def record(hour):
        alive = hour < silent_from
        found = Grader("home").grade({"pm25_ugm3": 3} if alive else {}).to_dict()
        missing = {} if alive else {"pm25_ugm3": "silent"}
        return found | {"room": "lab", "time": timestamp(1773619200 + 3600 * hour), "missing": missing}

    (tmp_path / "data").mkdir()
    import_records(tmp_path / "data", map(record, range(48)))
    (found,) = figures("--config", save(NODE, "node.toml"))["rooms"]
    assert (found["coverage"], found["grade"] == "excellent") == ({"pm25_ugm3": coverage}, False)
    assert "Incomplete: readings cover" in report("--config", "node.toml")


def test_a_room_that_falls_silent_beside_others_is_incomplete_but_not_one_measured_at_another_time(
    figures, save
):
    spans = {
        "a": days(12),
        "b": days(12),
        "c": days(12),
        "silent": days(5),
        "later": range(30_240, 36_000, 10),
    }
    found = figures(
        *(
            save(log("pm25", lambda hour: 3 + hour // 24 % 2, span), f"{name}.csv")
            for name, span in spans.items()
        )
    )
    assert {each["room"]: each["coverage"] for each in found["rooms"] if each["incomplete"]} == {
        "silent": {"pm25_ugm3": 0.5}
    }


def test_the_journal_knows_what_was_missing_and_what_people_said(figures, journal, tmp_path):
    node = journal(log("temp,co2", lambda hour: f"22.5,{500 if hour < 6 else ''}", days(2)))
    store, calm = VoteStore(tmp_path / "data"), Moment({"co2_ppm": 500}, levels={"air": 1})
    store.add_all(Vote("lab", 1773630000, voter, None, ("stuffy",), calm) for voter in "abc")
    store.close()
    (found,) = figures(*node)["rooms"]
    assert (found["grade"], found["coverage"]["co2_ppm"]) == (None, 0.125)
    assert [(each["kind"], each["overlooked"]) for each in found["votes"]["complaints"]] == [("stuffy", True)]


def test_a_report_just_after_a_replay_has_every_room_by_its_name(figures, save, tmp_path):
    replay = {"driver": "replay", "path": str(save(log("co2", lambda hour: 900 + hour, days(1))))}
    rooms = [{"id": f"r{at}", "name": name, "sensors": [replay]} for at, name in enumerate(("7 B", "化学室"))]
    with Command(tmp_path, {"data_dir": str(tmp_path / "data"), "rooms": rooms}) as node:
        assert node.end(None) == 0
    for flags, names in (((), ["7 B", "化学室"]), (("--room", "7 b"), ["7 B"])):
        found = figures("--config", "roomgrade.toml", *flags)["rooms"]
        assert [(room["name"], room["rows"]) for room in found] == [(name, len(days(1))) for name in names]


def test_the_figures_are_the_same_a_few_rows_at_a_time(figures, save, monkeypatch):
    whole = figures(file := save(OFFICE))
    monkeypatch.setattr(seconds, "_ROWS", 97)
    assert figures(file) == whole


@pytest.mark.parametrize("rows", [500, 100_000])
def test_a_room_is_judged_the_same_among_others(figures, save, monkeypatch, rows):
    monkeypatch.setattr(subjects, "_ROWS", rows)
    files = [
        save(OFFICE, "a.csv"),
        save(log("rh", lambda hour: 15 + hour, days(2)), "b.csv"),
        save(log("co2,occupied", lambda hour: f"{500 + 50 * hour},{hour > 12:d}", days(5)), "c.csv"),
    ]
    together = {room["room"]: room for room in figures(*files, "--until", "2026-03-17")["rooms"]}
    for name, file in zip("abc", files, strict=True):
        assert figures(file, "--until", "2026-03-17")["rooms"] == [together[name]]

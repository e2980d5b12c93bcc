"""The manual's examples run, its tables agree with the code, and its links lead somewhere."""

import doctest
import re
import textwrap
import tomllib
from pathlib import Path

import pytest
import typer
from pytest import approx

from edge_agent.cli import application
from edge_agent.comfort import grader, pmv
from edge_agent.comfort.profiles import load_profile
from edge_agent.config import NodeSettings, RoomSettings, parse_config
from edge_agent.emulators import Kit
from edge_agent.net.mqtt import BrokerSettings
from edge_agent.periods.checks import load_checks
from edge_agent.sensors import configure
from edge_agent.sensors.probe import read_once
from edge_agent.sinks.influx import InfluxSettings
from tests.support.rigs import Node
from tests.support.servers import wait_for

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
PROFILE, CHECKS, PLUGIN = DOCS / "grading.md", DOCS / "report.md", DOCS / "developing.md"
"""The pages whose TOML is not a node's configuration."""


def blocks(page, language):
    return [textwrap.dedent(each) for each in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)]


def commands(group=None, path=""):
    """Each command's long options, by its name."""
    found = {}
    for name, command in (group or typer.main.get_command(application([]))).commands.items():
        if hasattr(command, "commands"):
            found |= commands(command, f"{name} ")
        else:
            options = (each for each in command.params if each.opts[0].startswith("--"))
            found[path + name] = {name for each in options for name in (each.opts[0], *each.secondary_opts)}
    return found


def options(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def test_the_python_examples_run():
    pages = (ROOT / "README.md", DOCS / "python.md")
    results = [doctest.testfile(str(page), module_relative=False, encoding="utf-8") for page in pages]
    results += map(doctest.testmod, (grader, pmv))
    assert all(result.attempted and not result.failed for result in results)


def test_the_example_for_a_log_runs(tmp_path, monkeypatch, capsys):
    (code,) = (each for each in blocks(DOCS / "python.md", "python") if not each.startswith(">>>"))
    (tmp_path / "7b.csv").write_text("time,co2_ppm\n2027-03-01 09:00,1240\n")
    (tmp_path / "weather.csv").write_text("time,temperature_c\n2027-03-01 09:00,4\n")
    monkeypatch.chdir(tmp_path)
    exec(code)
    assert "fair" in capsys.readouterr().out


def test_the_worked_grade_has_the_graders_numbers():
    steps = PROFILE.read_text().partition("## A worked grade")[2].partition("\n#")[0]
    reading = {"temperature_c": 25.1, "humidity_pct": 44, "illuminance_lx": 200, "co2_ppm": 1240}
    record = grader.Grader().grade(reading).to_dict()
    thermal, air = record["domains"]["thermal"], record["domains"]["air"]
    figures = (
        f"{thermal['pmv']:+}, in an assumed {record['assumed']['clo']} clo",
        ", ".join(map(str, air["membership"])),
        f"**{record['grade']}**",
        f"**{record['score']:g}**",
        f"is {record['belief']}.",
    )
    assert not [figure for figure in figures if figure not in steps]


def test_the_example_profile_and_checks_load(tmp_path):
    profile, checks = tmp_path / "profile.toml", tmp_path / "checks.toml"
    profile.write_text(*blocks(PROFILE, "toml"))
    checks.write_text(*blocks(CHECKS, "toml"))
    assert load_profile(profile).night.bands["sound_dba"].high == (28, 33, 40)
    assert len(load_checks([checks]).limits) == len(load_checks().limits) + 1


@pytest.mark.parametrize(
    "example",
    [
        pytest.param(example, id=f"{page.stem} {number}")
        for page in PAGES
        if page not in (PROFILE, CHECKS, PLUGIN)
        for number, example in enumerate(blocks(page, "toml"), 1)
    ],
)
def test_every_configuration_example_loads(example, tmp_path):
    (tmp_path / "points.csv").write_text("room,quantity,address,object\nLab,co2,192.0.2.5,AI1\n")
    (tmp_path / "holidays.ics").write_text(
        "BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART;VALUE=DATE:20270405\nEND:VEVENT\nEND:VCALENDAR\n"
    )
    table = {"mqtt": {"url": "mqtt://broker.local"}, "rooms": {"sensors": [{"driver": "sht4x"}]}}
    table |= tomllib.loads(example)
    if isinstance(table["rooms"], dict):  # The example is of a room's sensors, or of no room.
        table["rooms"] = [{"id": "lab", **table["rooms"]}]
    assert parse_config(table, tmp_path).rooms


def test_the_configuration_page_has_every_key():
    page = (DOCS / "configuration.md").read_text()
    tables = (NodeSettings, RoomSettings, BrokerSettings, InfluxSettings)
    keys = {key for table in tables for key in table.__struct_fields__}
    assert not {key for key in keys if not re.search(rf"[`\[.]{key}[`\].]", page)}


def test_the_page_of_commands_has_each_command_with_just_its_options():
    page = (DOCS / "commands.md").read_text()
    shared = options(page.partition("| Options of both")[2].partition("\n#")[0])
    rows = re.findall(r"^\| `([a-z]+(?: [a-z]+)?)\b(.*)", page, re.MULTILINE)
    listed = {name: options(row) | (shared if name in ("grade", "report") else set()) for name, row in rows}
    assert listed == {name: its - {"--config"} for name, its in commands().items()}


def test_every_command_line_in_the_manual_has_real_options():
    real = commands()
    line = re.compile(r"(?:^ *|`|sudo (?:-u roomgrade )?)roomgrade ((?:votes )?[a-z]+)([^`#\n]*)", re.M)
    lines = [found for page in PAGES for found in line.findall(page.read_text())]
    assert len(lines) > 30
    assert not [(name, rest) for name, rest in lines if not options(rest) <= real[name]]


def test_the_table_of_drivers_gives_their_addresses():
    rows = re.findall(r"^\| `(\w+)`[^|]*\| (0x\w+|serial) \|", (DOCS / "sensors.md").read_text(), re.M)
    assert len(rows) == 15
    for name, link in rows:
        sensor = configure({"driver": name} | ({"port": "x"} if link == "serial" else {}))
        assert link == (f"0x{sensor.address:02X}" if hasattr(sensor, "address") else "serial")


def test_the_example_sensor_source_and_sink_work_from_another_package(tmp_path, monkeypatch, capfd):
    (code,), (project,) = blocks(PLUGIN, "python"), blocks(PLUGIN, "toml")
    (tmp_path / "my_package.py").write_text(code)
    (info := tmp_path / "my_package-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my_package\nVersion: 1\n")
    with (info / "entry_points.txt").open("w") as file:
        for group, points in tomllib.loads(project)["project"]["entry-points"].items():
            print(f"[{group}]", *(f"{name} = {kind}" for name, kind in points.items()), sep="\n", file=file)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")

    with Kit(["tmp117"], lambda: {"globe_c": 24}, stepped=True) as kit:  # It counts in half an LM75's step.
        kit.hardware.sleep(2)
        trial = read_once(configure({"driver": "lm75", "address": 0x49}), kit.hardware)
    assert trial.values == approx({"temperature_c": 12}, abs=0.1)
    settings = 'interval = 0.2\nprinter = {}\nrooms = [{ id = "lab", sensors = [{ driver = "meter" }] }]'
    with Node(tmp_path / "node", settings):
        wait_for(lambda: "CO2 is 1240 ppm" in capfd.readouterr().out)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)', page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert not [page.name for page in DOCS.glob("*.md") if f"(docs/{page.name})" not in readme]

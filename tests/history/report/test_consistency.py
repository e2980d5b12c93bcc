"""No two statements of a report contradict each other, on logs of any shape."""

import re

import numpy as np
import pytest

from edge_agent.core.quantities import GRADES
from edge_agent.history.report.words import good_or_better, percents, table, wholes
from tests.support.logs import log

LEVELS = {
    "temperature_c": (22.5, 25, 17, 31, 3),
    "humidity_pct": (45, 65, 20, 90),
    "co2_ppm": (500, 900, 1200, 2400, 6000),
    "hcho_ugm3": (10, 60, 300),
    "pm25_ugm3": (3, 20, 80),
    "illuminance_lx": (600, 0, 100),
    "sound_dba": (35, 50, 72),
    "voc_index": (100, 480),
    "occupied": (1, 0),
}


def random_log(random):
    """Spells at any level, with sensors that go blank and rows that go missing."""
    every, count = int(random.choice([5, 15, 60, 180, 1440])), int(random.integers(2, 500))
    names = [*random.choice([*LEVELS][:-1], random.integers(1, 5), replace=False), "occupied"]
    columns = {}
    for name in names[: -1 if random.random() < 0.7 else None]:
        columns[name] = cells = np.full(count, LEVELS[name][0], object)
        for _ in range(random.integers(4)):
            start = random.integers(1, count)
            cells[start : start + int(count ** random.random())] = random.choice([*LEVELS[name], ""])
    start, gap = random.integers(7 * 1440), random.integers(1, count) + np.arange(random.choice([0, 0, 40]))
    minutes = [int(start + row * every) for row in range(count) if row not in gap]
    cells = (",".join(str(each[(at - start) // every]) for each in columns.values()) for at in minutes)
    return log(",".join(columns), lambda hour: next(cells), minutes)


@pytest.mark.parametrize("seed", range(30))
def test_a_report_agrees_with_itself(room, report, roomgrade, seed):
    random = np.random.default_rng(seed)
    flags = "--profile", random.choice(["office", "classroom", "home", "bedroom"])
    found = room(random_log(random), *flags)
    words, grade, shares = report("log.csv", *flags), found["grade"], found["shares"]
    exceeded = [each for each in found["limits"] if each["met"] is False]
    hazards = [each for each in found["findings"] if each["cause"] in ("danger", "frost", "damp")]

    assert sum(shares.values()) == pytest.approx(1 if found["graded"] else 0, abs=0.001)
    worse = np.cumsum([*shares.values()][::-1])[::-1]
    if grade:
        level = GRADES.index(grade)
        assert all(worse[level + 1 :] < 0.0501)
        assert worse[level] >= 0.0499 or hazards or (level == 1 and (exceeded or found["incomplete"]))
        assert level < 2 or found["findings"]
        assert level > 1 or not hazards
        assert level or not (exceeded or found["incomplete"])
    for each in found["findings"]:
        if each not in hazards:
            assert each["hours"] <= found["occupied_hours"] + 0.01 and each["share"] <= 1
        assert ("worst" not in each) or (each["worst"] - each["typical"]) * (-1) ** (
            each["side"] == "low"
        ) >= 0
    for each in found["episodes"]:
        (of,) = (
            it
            for it in found["findings"]
            if it not in hazards and (it["factor"], it["side"]) == (each["factor"], each["side"])
        )
        assert each["hours"] <= of["hours"] + 0.01
        assert found["start"] <= each["start"] <= found["end"]
    for each in found["limits"]:
        assert each["days_over"] <= each["days"] and bool(each["days_over"]) == (each["met"] is False)
        if each["met"] is not None:
            assert (each["worst"] > each["max"]) != each["met"]
            assert each["worst"] <= found["readings"][each["quantity"]]["max"] + 0.01
        assert not each["met"] or found["coverage"][each["quantity"]] >= 0.5
    assert ("No data is missing" in words) == (not found["missing"])
    assert found["missing"] or not found["incomplete"]
    assert ("exceeded the" in words) == bool(exceeded)
    assert not (exceeded and "Nothing that was measured was outside" in words)
    assert not re.search(r"(?i)\b(nan|inf|none)\b|−0(\.0+)?(?![.\d])", words)

    # The headline, the page's table and the terminal give the same numbers.
    heading = "overall (incomplete)" if found["incomplete"] and not grade else "overall"
    row = r" (?:Graded for \S+ of the (?:occupied )?time )?(\S+ \S+ \S+ \S+)"
    cells = re.search(re.escape(heading.capitalize()) + row, words)[1]
    in_table = {name: cell for name, cell in zip(GRADES, cells.split(), strict=True) if cell != "–"}
    terminal = " ".join(roomgrade("grade", "log.csv", *flags)[1].split())
    assert " ".join([heading, *in_table.values()]) in terminal
    if grade and len(in_table) > 1:
        for text in (words, terminal):
            assert dict(re.findall(r"\b(excellent|good|fair|poor) for (\S+%)", text)) == in_table
        assert f"{grade.capitalize()}. The room was" in terminal


def test_percentages_add_up_and_are_never_rounded_to_none_or_all():
    for shares in np.random.default_rng(0).dirichlet([0.3] * 4, 300):
        shares = dict(zip(GRADES, shares.round(4).clip(1e-4).tolist(), strict=True))
        assert sum(wholes(shares).values()) == 100
        assert not {"0%", "100%"} & {*percents(shares).values(), good_or_better(shares)}


def test_both_languages_take_the_same_values():
    for key, pair in table().items():
        english, chinese = (sorted(re.findall(r"{([a-z]*)", text)) for text in pair)
        assert english == chinese, key

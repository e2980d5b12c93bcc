"""The three rules that every grade obeys, against limits written out here and not read from a profile."""

import json
import math
import sys
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_agent import Grader
from edge_agent.comfort.profiles import PROFILES
from edge_agent.core.quantities import DOMAINS, QUANTITIES
from tests.support.readings import USUAL, WORSENING, rooms

# (lowest, highest) for excellent, good and fair in an office.
OFFICE = {
    "thermal": {"pmv": [(-0.2, 0.2), (-0.5, 0.5), (-1, 1)], "humidity_pct": [(30, 60), (25, 70), (15, 80)]},
    "light": {
        "illuminance_lx": [(500, 2000), (300, 3000), (150, 5000)],
        "cri": [(90, 101), (80, 101), (70, 101)],
        "cct_k": [(3300, 5300), (2700, 6500), (2200, 7500)],
    },
    "sound": {"sound_dba": [(0, 40), (0, 55), (0, 65)]},
    "air": {
        "co2_ppm": [(0, 800), (0, 1000), (0, 1500)],
        "hcho_ugm3": [(0, 40), (0, 80), (0, 100)],
        "tvoc_ugm3": [(0, 300), (0, 500), (0, 1000)],
        "nox_ugm3": [(0, 25), (0, 100), (0, 200)],
        "pm25_ugm3": [(0, 15), (0, 25), (0, 50)],
    },
}
BANDS = {factor: bands for factors in OFFICE.values() for factor, bands in factors.items()}


@pytest.fixture(scope="module")
def grader():
    return Grader("office")


def level_of(factor, values):
    inside = sum((low <= values) & (values <= high) for low, high in BANDS[factor])
    return np.where(np.isnan(values), 0, 4 - inside)


def test_the_worst_factor_decides_a_domain_and_the_worst_domain_the_room(grader):
    columns = rooms(200_000, seed=1)
    graded = grader.grade_many(columns)
    columns["pmv"] = graded["pmv"]
    expected = {
        domain: np.max([level_of(factor, columns[factor]) for factor in factors], axis=0)
        for domain, factors in OFFICE.items()
    }
    for domain in DOMAINS:
        assert set(expected[domain]) == {0, 1, 2, 3, 4}
        np.testing.assert_array_equal(graded[f"{domain}_level"], expected[domain])
    expected["light"] -= expected["light"] > 1
    np.testing.assert_array_equal(graded["level"], np.max(list(expected.values()), axis=0))


def test_the_score_lies_in_its_grades_quarter_and_the_cause_is_a_worst_factor(grader):
    graded = grader.grade_many(rooms(20_000, seed=2), details=True)
    for prefix in ("", *(f"{domain}_" for domain in DOMAINS)):
        rows = np.flatnonzero(graded[f"{prefix}level"])
        level, score, cause = (graded[prefix + key][rows] for key in ("level", "score", "cause"))
        assert ((100 - 25 * level <= score) & (score <= 125 - 25 * level - 0.1 * (level > 1))).all()
        of_cause = np.array([graded[f"{factor}_level"][row] for factor, row in zip(cause, rows, strict=True)])
        eased = np.isin(cause, list(OFFICE["light"])) & (of_cause > 1) & (not prefix)
        np.testing.assert_array_equal(of_cause - eased, level)


@pytest.mark.parametrize("estimated", [(), tuple(USUAL)], ids=["direct", "estimates"])
@pytest.mark.parametrize(("factor", "best", "worst"), WORSENING)
def test_worsening_one_factor_never_improves_a_grade_or_a_score(grader, factor, best, worst, estimated):
    steps = 400
    columns = {name: column.repeat(steps) for name, column in rooms(40, seed=3).items()}
    columns[factor] = np.tile(np.linspace(best, worst, steps), 40)
    if factor == "temperature_c":
        columns["humidity_pct"][:] = 45  # At other humidities, neutral lies at another temperature.
    graded = grader.grade_many(columns, estimated=estimated)
    for prefix in ("", f"{QUANTITIES[factor].domain}_"):
        assert (np.diff(graded[f"{prefix}level"].reshape(-1, steps)) >= 0).all()
        assert (np.diff(graded[f"{prefix}score"].reshape(-1, steps)) <= 0).all()
    assert graded[f"{QUANTITIES[factor].domain}_level"][steps - 1] >= 3


@pytest.mark.parametrize("factor", [factor for factor in BANDS if factor not in OFFICE["thermal"]])
def test_a_limit_that_is_met_exactly_is_met(grader, factor):
    domain = QUANTITIES[factor].domain
    for level, (low, high) in enumerate(BANDS[factor], 1):
        for edge, past in ((low, low - 0.1), (high, high + 0.1)):
            if edge not in (0, 101):
                assert grader.grade_many({factor: [edge, past]})[f"{domain}_level"].tolist() == [
                    level,
                    level + 1,
                ]


@pytest.mark.parametrize("factor", [*OFFICE["air"], "sound_dba"])
def test_a_limit_that_is_barely_broken_is_the_cause_among_limits_that_are_just_met(grader, factor):
    for level in range(3):
        reading = {name: BANDS[name][level][1] for name in [*OFFICE["air"], "sound_dba"]}
        result = grader.grade(reading | {factor: reading[factor] + 0.01})
        assert (result.level, result.cause) == (level + 2, factor)


def test_every_factor_on_its_edge_at_once_is_still_the_better_grade(grader):
    reading = {factor: bands[1][factor != "cri"] for factor, bands in BANDS.items() if factor != "pmv"}
    assert grader.grade(reading | {"temperature_c": 22}).grade == "good"


def any_value(name):
    known = QUANTITIES[name]
    return st.floats() | st.floats(known.low, known.high) | st.sampled_from([known.low, known.high, 0, None])


GRADERS = {name: Grader(name) for name in PROFILES}


@pytest.mark.filterwarnings("error")
@settings(max_examples=400)
@given(
    st.sampled_from(PROFILES),
    st.fixed_dictionaries({}, optional={name: any_value(name) for name in QUANTITIES}),
    st.none() | st.datetimes(datetime(2020, 1, 1), datetime(2040, 1, 1)),
    st.sets(st.sampled_from(sorted(QUANTITIES)), max_size=3),
)
def test_any_reading_gives_a_finite_answer(profile, reading, time, estimated):
    record = GRADERS[profile].grade(reading, time, estimated).to_dict()
    json.dumps(record, allow_nan=False)
    assert (record["grade"] is None) == all(domain["grade"] is None for domain in record["domains"].values())
    assert record["grade"] is None or (0 <= record["score"] <= 100 and 0 < record["belief"] <= 1)
    assert ("temperature_c" in record["readings"]) == ("pmv" in record["domains"]["thermal"])


@pytest.mark.parametrize("factor", OFFICE["air"])
@pytest.mark.parametrize("value", [1e4, 1e12, 1e39, sys.float_info.max])
def test_a_huge_concentration_is_poor(grader, factor, value):
    record = grader.grade({"temperature_c": 22, "sound_dba": 30, factor: value}).to_dict()
    assert (record["grade"], record["score"], record["cause"]) == ("poor", 0, factor)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("co2_ppm", 0),
        ("co2_ppm", 150),
        ("humidity_pct", -5),
        ("pm25_ugm3", -1),
        ("co2_ppm", math.inf),
    ],
)
def test_an_impossible_value_is_missing_and_no_all_clear(grader, name, value):
    record = grader.grade({"temperature_c": 22, "sound_dba": 35, name: value}).to_dict()
    assert (record["grade"], record["partial"], record["missing"]) == ("good", True, {name: "out of range"})
    assert (record["readings"], record["held"]) == ({"temperature_c": 22, "sound_dba": 35}, {})
    column = np.append(np.full(40_000, math.nan), value)
    many = grader.grade_many({"temperature_c": 22, "sound_dba": 35, name: column})
    assert (many["partial"].sum(), *many["grade"][-2:]) == (1, "excellent", "good")


def test_a_lone_impossible_value_is_named_and_nan_is_just_not_measured(grader):
    assert "the reading of CO2 cannot be right" in grader.grade({"co2_ppm": 150}).to_dict()["advice"]
    assert grader.grade({"co2_ppm": math.nan}).to_dict() == grader.grade({}).to_dict()


@pytest.mark.parametrize("temperature", [-40, 5, 38, 60, 110])
def test_a_very_hot_or_cold_room_is_poor(grader, temperature):
    assert grader.grade({"temperature_c": temperature, "humidity_pct": 45}).grade == "poor"

"""A room in its context: the weather, the night, and its people."""

import doctest
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from pythermalcomfort.models import adaptive_en
from pythermalcomfort.psychrometrics import p_sat

from edge_agent import Grader
from edge_agent.comfort import adaptive, estimates, moisture
from edge_agent.comfort.advice import side_of
from edge_agent.comfort.moisture import vapour
from edge_agent.core.context import WINDOWS
from tests.support.public import public
from tests.support.readings import rooms_in_context

NOON, NIGHT = datetime(2027, 3, 1, 12), datetime(2027, 3, 1, 2)
GRADERS = {name: Grader(name) for name in ("office", "classroom", "home", "bedroom", "ward")}


def graded(profile, time=NOON, **reading):
    return GRADERS[profile].grade(reading, time).to_dict()


@pytest.mark.parametrize("humidity", [30, 45, 60])
@pytest.mark.parametrize(
    ("profile", "air", "mean", "grades", "side", "basis"),
    [
        ("office", 25, 0, ("good", "fair"), "high", "pmv"),
        ("office", 21.5, 5, ("excellent", "good"), "low", "pmv"),
        ("office", 21, 26, ("fair", "poor"), "low", "pmv"),
        ("classroom", 15, 3, ("poor",), "low", "pmv"),
        ("office", 17.5, 3, ("fair",), "low", "pmv"),
        ("home", 29, 24, ("good",), "high", "adaptive"),
    ],
)
def test_comfort_follows_the_weather(profile, air, mean, grades, side, basis, humidity):
    record = graded(
        profile, temperature_c=air, humidity_pct=humidity, outdoor_mean_c=mean, humidity_mean_pct=30
    )
    assert record["grade"] in grades
    assert (side_of("pmv", record, GRADERS[profile].profile), record["domains"]["thermal"]["basis"]) == (
        side,
        basis,
    )


def test_only_a_room_that_is_not_always_cooled_adapts():
    reading = {"temperature_c": 29, "outdoor_mean_c": 24}
    found = [Grader("home", cooling=each).grade_many(reading) for each in ("none", "mixed", "mechanical")]
    assert [(each["basis"][0], each["grade"][0]) for each in found] == [
        *[("adaptive", "good")] * 2,
        ("pmv", "poor"),
    ]
    assert len({each["pmv"][0] for each in found}) == 1


@pytest.mark.parametrize("mean", [20, 24, 28, 30])
@pytest.mark.parametrize(("profile", "coolest"), [("home", 22), ("bedroom", 22), ("classroom", 22.5)])
def test_a_room_that_may_be_air_conditioned_is_not_too_cool_for_the_weather(profile, coolest, mean):
    air = np.arange(15, 34, 0.25)
    found = GRADERS[profile].grade_many({"temperature_c": air, "outdoor_mean_c": mean}, NOON)
    assert found["level"][(air >= coolest) & (air <= 26)].max() <= 2
    assert found["level"][air < 18].min() >= 3
    steps = np.sign(np.diff(found["score"]))
    assert (np.diff(steps[steps != 0]) <= 0).all()  # It rises to one peak.


@pytest.mark.filterwarnings("ignore:.t_running_mean")
def test_the_adaptive_model_agrees_with_pythermalcomfort():
    random = np.random.default_rng(0)
    air, mean, speed = (random.uniform(*span, 20_000) for span in ((15, 34.9), (5, 35), (0, 1.5)))
    radiant = air + random.uniform(-4, 4, len(air))
    theirs = adaptive_en(air, radiant, mean, speed, round_output=False)
    columns = {"temperature_c": air, "radiant_c": radiant, "air_speed_ms": speed, "outdoor_mean_c": mean}
    ours, holds = Grader("home", cooling="none").grade_many(columns, details=True), ~np.isnan(theirs.tmp_cmf)
    assert ((ours["basis"] == "adaptive") == holds).all()
    met = [theirs.acceptability_cat_i, theirs.acceptability_cat_ii, theirs.acceptability_cat_iii]
    category = 4 - np.array(met, float)[:, holds].sum(axis=0)
    assert (ours["pmv_level"][holds] != category).sum() < 20  # Within half a millikelvin of an edge.


def test_clothing_is_the_fit_to_what_people_wore():
    votes = pd.read_csv(public("votes/field_votes.csv.gz")).dropna(subset=["clo", "outdoor_mean_c"])
    terms = adaptive.clothing_terms(votes.temperature_c.to_numpy(), votes.outdoor_mean_c.to_numpy())
    fit = np.linalg.lstsq(np.column_stack([np.ones(len(votes)), *terms]), votes.clo)[0]
    assert fit == pytest.approx(adaptive.CLOTHING, abs=0.005)


@pytest.mark.parametrize("profile", ["office", "home"])
@pytest.mark.parametrize("mean", [-20, 0, 12, 20, 33])
def test_a_warmer_room_never_has_a_cooler_pmv(profile, mean):
    found = GRADERS[profile].grade_many({"temperature_c": np.arange(5, 42, 0.25), "outdoor_mean_c": mean})
    assert (np.diff(found["pmv"]) >= 0).all()


@pytest.mark.parametrize("profile", ["bedroom", "ward", "home"])
@pytest.mark.parametrize("mean", [None, -5, 15, 24, 30])
def test_a_hot_or_cold_night_is_never_good(profile, mean):
    columns = {"temperature_c": [26.1, 28, 15.9], "outdoor_mean_c": mean, "air_speed_ms": [0.8, 0.1, 0.1]}
    found = GRADERS[profile].grade_many(columns | {"vote_offset": -2, "vote_basis": 1}, NIGHT, details=True)
    assert found["pmv_level"].min() >= 3
    assert found["pmv_low"].tolist() == [False, False, True]


def test_light_at_night():
    bright = graded("bedroom", NIGHT, illuminance_lx=300)
    assert (bright["grade"], "too bright for sleep" in bright["advice"]) == ("fair", True)
    assert graded("bedroom", NIGHT, illuminance_lx=300, occupied=0)["grade"] == "fair"
    assert graded("home", NIGHT, illuminance_lx=15, occupied=1)["advice"] == "Nothing needs doing."
    assert "add light" in graded("home", illuminance_lx=15)["advice"]


def test_a_bedside_lamp_and_the_dawn_are_no_fault():
    times = [f"2027-03-01T{time}" for time in ("22:30", "23:00", "05:59", "06:30")]
    found = GRADERS["bedroom"].grade_many({"illuminance_lx": [160] * 4}, times)
    assert found["light_level"].tolist() == [1, 4, 4, 1]


def test_a_cold_corner_grows_mould_but_not_in_a_shower():
    record = graded("home", temperature_c=20.5, humidity_pct=68, outdoor_c=-2)
    assert (record["level"] >= 3, record["cause"], "mould" in record["advice"]) == (
        True,
        "humidity_pct",
        True,
    )
    assert graded("home", temperature_c=20.5, humidity_pct=68, outdoor_c=17)["grade"] == "good"
    assert (
        graded("home", temperature_c=20.5, humidity_pct=68, outdoor_c=-2, humidity_mean_pct=45)["level"] == 2
    )
    assert graded("home", temperature_c=22, humidity_pct=40, outdoor_c=-2)["grade"] == "excellent"


def test_vapour_pressure_agrees_with_pythermalcomfort():
    air = np.arange(1.0, 45)
    assert vapour(air) == pytest.approx(p_sat(air), rel=0.003)


@pytest.mark.parametrize(
    ("profile", "reading", "grades"),
    [
        ("classroom", {"sound_dba": 67, "background_dba": 33}, ("excellent", "good")),
        ("classroom", {"sound_dba": 54, "in_use": 0}, ("poor",)),
        ("classroom", {"sound_dba": 67, "background_dba": 54}, ("poor",)),
        ("classroom", {"sound_dba": 85, "background_dba": 33}, ("poor",)),
        ("office", {"sound_dba": 66, "background_dba": 38}, ("good",)),
        ("office", {"sound_dba": 50, "background_dba": 49}, ("fair",)),
        ("office", {"sound_dba": 80, "background_dba": 38}, ("poor",)),
        ("office", {"sound_dba": 48, "sound_floor_dba": 48, "in_use": 0}, ("excellent",)),
    ],
)
def test_teaching_is_not_noise(profile, reading, grades):
    assert graded(profile, **reading)["grade"] in grades


def test_a_quiet_background_excuses_no_noise_in_a_bedroom_at_night():
    assert graded("bedroom", NIGHT, sound_dba=55, background_dba=25)["grade"] == "poor"


MILD = {
    "temperature_c": 22.5,
    "humidity_pct": 45,
    "co2_ppm": 600,
    "outdoor_c": 16,
    "outdoor_humidity_pct": 60,
}


@pytest.mark.parametrize(
    ("change", "window"),
    [
        ({}, None),
        ({"co2_ppm": 1300}, "open"),
        ({"co2_ppm": 1300, "outdoor_c": None}, None),
        ({"co2_ppm": 1900, "outdoor_pm25_ugm3": 150}, "close"),
        ({"co2_ppm": 1200, "outdoor_pm25_ugm3": 45}, "close"),
        ({"co2_ppm": 1900, "outdoor_pm25_ugm3": 45}, "open"),
        ({"co2_ppm": 6000, "outdoor_pm25_ugm3": 150}, "open"),
        ({"co_ppm": 30, "outdoor_pm25_ugm3": 150}, "open"),
        ({"pm25_ugm3": 90, "outdoor_pm25_ugm3": 8}, "open"),
        ({"temperature_c": 28}, "open"),
        ({"temperature_c": 28, "outdoor_c": 34}, "close"),
        ({"humidity_pct": 78, "outdoor_c": 8, "outdoor_humidity_pct": 95}, "open"),
        ({"humidity_pct": 78, "outdoor_c": 24, "outdoor_humidity_pct": 75}, "close"),
        ({"temperature_c": 17, "outdoor_c": 2}, "close"),
        ({"temperature_c": 16, "outdoor_c": 2, "co2_ppm": 1700}, "open"),
    ],
)
def test_the_window(change, window):
    assert graded("office", **MILD | change)["window"] == window


@pytest.mark.parametrize(
    ("name", "edge", "noise", "rest"),
    [
        ("co2_ppm", 1000, 60, {}),
        ("co2_ppm", 1500, 100, {"outdoor_pm25_ugm3": 45}),
        ("outdoor_pm25_ugm3", 35, 4, {"co2_ppm": 1200}),
        ("outdoor_pm25_ugm3", 55, 4, {"co2_ppm": 2000}),
        ("outdoor_c", 26, 0.5, {"temperature_c": 28}),
        ("outdoor_c", 29, 0.4, {"temperature_c": 28}),
        ("temperature_c", 26.4, 0.3, {}),
        ("humidity_pct", 70, 3, {}),
    ],
)
def test_the_window_does_not_flap(name, edge, noise, rest):
    def changes(remember):
        codes = [0]
        for value in np.random.default_rng(0).uniform(edge - noise, edge + noise, 60):
            codes += (
                GRADERS["office"]
                .window(MILD | rest | {name: value, "window_before": codes[-1] * remember})
                .tolist()
            )
        return np.count_nonzero(np.diff(codes[1:]))

    assert changes(remember=True) <= 1 < changes(remember=False)


def test_a_rooms_window_settles_and_is_the_same_by_either_call():
    grader, columns, code = GRADERS["home"], rooms_in_context(20_000, seed=2), 0
    for _ in range(3):
        before, code = code, grader.window(columns | {"window_before": code})
    assert (code == before).all()
    each_way = [grader.window(columns | {"window_before": code}) for code in range(len(WINDOWS))]
    np.testing.assert_array_equal(grader.window(columns, before=np.indices((3, 20_000))[0]), each_way)
    assert grader.grade_many(columns | {"window_before": code})["window"].tolist() == [
        WINDOWS[each] for each in code
    ]


def test_a_guess_at_co2_opens_no_window_into_smoke():
    reading = {"co2_ppm": 6000, "outdoor_pm25_ugm3": 150}
    assert GRADERS["office"].grade(reading, estimated=["co2_ppm"]).to_dict()["window"] == "close"


@pytest.mark.parametrize("module", [estimates, moisture])
def test_the_examples_in_the_source_run(module):
    found = doctest.testmod(module)
    assert found.attempted and not found.failed

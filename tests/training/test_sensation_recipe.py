import numpy as np
import pytest

from edge_agent.cli.train import train
from edge_agent.comfort.sensation import Sensation, shipped
from edge_agent.errors import InputError
from edge_agent.training.field import SEEN, by_grader, draws, error, fixed, read_field
from edge_agent.training.sensation import Samples
from tests.support.public import public

FIELD = "votes/field_votes.csv.gz"
HEADER = "study,building,profile,cooling,temperature_c,outdoor_mean_c,vote\n"


def test_the_recipe_finds_a_known_law_in_noisy_votes(tmp_path):
    rng = np.random.default_rng(0)
    air, outdoors = rng.uniform(19, 29, 3000).round(1), rng.uniform(0, 30, 3000).round(1)
    truth = 0.25 * (air - 21 - 0.2 * outdoors)
    rows = enumerate(zip(air, outdoors, np.rint(truth + rng.normal(0, 0.7, 3000)).clip(-3, 3), strict=True))
    lines = (f"{row % 3},{row % 3},office,none,{t},{out},{vote}\n" for row, (t, out, vote) in rows)
    (path := tmp_path / "field.csv").write_text(HEADER + "".join(lines))
    train("sensation", data=path, output=tmp_path)
    found = Samples(read_field(path), SEEN).expected(Sensation.read(tmp_path / "sensation-bsa-bp.json"))
    assert np.abs(found - truth).mean() < 0.1
    assert "3,000 votes from 3 buildings" in (tmp_path / "sensation-bsa-bp.md").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("temperature_c,vote\n22,1\n", "no column 'study'"),
        (HEADER + "1,1,ofice,none,22,,1\n", "Did you mean 'office'"),
        (HEADER + "1,1,office,none,72,,1\n", "temperature_c from 0 to 50"),
        (HEADER + "1,1,office,none,22,,warm\n", "vote has 'warm'"),
        (HEADER + "1,1,office,none,22,,1\n", "1,000 or more"),
        (HEADER, "field.csv|1,000 or more"),
        ("", "field.csv"),
    ],
)
def test_a_file_that_cannot_train_is_refused(tmp_path, text, message):
    (path := tmp_path / "field.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        train("sensation", data=path, output=tmp_path)
    assert not list(tmp_path.glob("*.json"))


def test_a_spreadsheets_file_reads_as_a_clean_one(tmp_path):
    (clean := tmp_path / "a.csv").write_text(text := HEADER + "1,2,office,none,22.5,,-1\n" * 2)
    saved = "\ufeffField votes\n" + text.title().replace(",", "; ").replace(".", ",").replace("\n", "\r\n")
    (typed := tmp_path / "b.csv").write_bytes(saved.encode())
    np.testing.assert_equal(read_field(typed), read_field(clean))


def test_the_grader_gives_what_the_recipe_measured_and_beats_pmv():
    field = read_field(public(FIELD))
    graded = np.empty((2, len(field["vote"])))
    for grader, rows in by_grader(field):
        found = grader.grade_many({name: field[name][rows] for name in SEEN})
        graded[:, rows] = found["sensation"], found["pmv"]
    assert np.abs(graded[0] - Samples(field, SEEN).expected(shipped())).max() < 0.011
    drawn = draws(field, 1, np.random.default_rng(5))
    assert error(field, drawn, fixed(graded[0])) < 0.6 * error(field, drawn, fixed(graded[1]))


@pytest.mark.slow
def test_the_command_rebuilds_the_shipped_network(tmp_path):
    train("sensation", data=public(FIELD), output=tmp_path)
    samples, rebuilt = (
        Samples(read_field(public(FIELD)), SEEN),
        Sensation.read(tmp_path / "sensation-bsa-bp.json"),
    )
    assert np.abs(samples.expected(rebuilt) - samples.expected(shipped())).mean() < 0.02

"""Fine-tunes a domain's FNN on a user's own labelled readings."""

from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator

from edge_agent.comfort import Array
from edge_agent.comfort.fusion.scale import Input, Scale
from edge_agent.comfort.fusion.sources import off_the_edges
from edge_agent.comfort.hours import minute_of_week
from edge_agent.comfort.networks.fnn import FNN
from edge_agent.comfort.networks.models import INPUTS
from edge_agent.comfort.networks.weights import Weights
from edge_agent.comfort.profiles import Profile
from edge_agent.comfort.rows import Rows
from edge_agent.core.quantities import GRADES
from edge_agent.errors import InputError
from edge_agent.history.log import LOCAL, Log
from edge_agent.training.fnn_gradient import memberships
from edge_agent.training.monotone import EPOCHS, FREE_EDGES, MonotoneFit
from edge_agent.training.recipes import median_grade
from edge_agent.training.trained import Follow, Trained

FEWEST_ROWS, MOST_ROWS = 20, 20_000
"""From more than the most, that many are drawn at random: they are plenty for a network of this size."""

_LABELS = {
    label: grade for grade, name in enumerate(GRADES) for label in (name, f"{grade + 1}", f"{grade + 1}.0")
}


class Labelled(NamedTuple):
    positions: Array
    """(inputs, rows), on the profile's scale and as the Grader shows them to the network."""
    grades: Array
    """From 0 to 3."""


def labelled(log: Log, label: str, domain: str, profile: Profile, path: Path) -> Labelled:
    """The rows of `log` that have a label and a direct measurement which counts in `domain`.

    The Grader weighs estimates apart and with slack, so it would not repeat what was learnt from them.
    """
    inputs = [Input(limit) for limit in INPUTS[domain]]
    factors = list(dict.fromkeys(one.factor for one in inputs))
    if not (names := [name for name in factors if name in log.quantities]):
        raise InputError(f"{path} has no column for {' or '.join(factors)}. Name one with --column.")
    if label not in log.frame:
        raise InputError(f"{path} has no column {label!r}. Name the column of grades with --label.")
    texts = [(text or "").strip().lower() for text in log.frame[label]]
    if wrong := next((text for text in texts if text and text not in _LABELS), None):
        raise InputError(f"{path} has {wrong!r} under {label!r}. Write {', '.join(GRADES)}, or 1 to 4.")
    grades = np.array([_LABELS.get(text, -1) for text in texts])

    estimated = pl.col("estimated").cast(pl.String)
    direct = (pl.when(~estimated.str.contains(name)).then(name) for name in names)
    matrix, _ = Rows(names)(log.frame.select(direct).to_numpy().T.astype(np.float64))
    positions = Scale(inputs, profile)(matrix)
    if profile.night and log.timed:
        at_night = profile.night.hours.take(minute_of_week(log.frame.select(LOCAL).to_series().to_numpy()))
        positions = np.where(at_night, Scale(inputs, profile.night)(matrix), positions)
    usable = (grades >= 0) & ~np.isnan(positions).all(0)
    if usable.sum() < FEWEST_ROWS:
        raise InputError(
            f"{path} has {usable.sum()} rows with both a grade and a reading of {domain} that is not an "
            f"estimate. Label at least {FEWEST_ROWS}."
        )
    return Labelled(off_the_edges(positions[:, usable]).astype(np.float64), grades[usable])


def tune(domain: str, start: FNN, data: Labelled, rng: Generator, follow: Follow) -> Trained:
    order = rng.permutation(len(data.grades))[:MOST_ROWS]
    held, used = np.split(order, [len(order) // 4])
    fit = MonotoneFit(data.positions[:, used], data.grades[used], FREE_EDGES)
    tuned = fit.network(follow("fine-tuning", fit.steps(start, rule_rate=0.02), EPOCHS).parameters)

    def error(network: FNN) -> str:
        outputs, grades = network(data.positions[:, held]), data.grades[held]
        wrong, square = median_grade(outputs) != grades, np.mean((outputs - memberships(grades)) ** 2)
        return f"{100 * wrong.mean():.1f} % wrong (mean squared error {square:.4f})"

    counts = ", ".join(f"{np.sum(data.grades[used] == grade):,} {name}" for grade, name in enumerate(GRADES))
    card = {
        "Model": "Fine-tuned on labelled readings. The edges could move, and the grade is still monotone.",
        "Data": f"{len(used):,} rows: {counts}.",
        "Range": "Use it with the profile that it was tuned under. It is untested far from its data.",
        "Measured error": f"On {len(held):,} held-out rows, drawn at random: before, {error(start)}; "
        f"after, {error(tuned)}.",
    }
    return Trained(
        Weights(domain, "fnn", asdict(tuned)), f"Fine-tuned fuzzy neural network for {domain}", card
    )

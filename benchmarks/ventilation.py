"""Air changes from CO2 in simulated rooms. `--airpeak` adds its best of 27 settings, which takes minutes."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, cpu_seconds, peer_python, report
from edge_agent.context.ventilation import Space, Trace, estimate
from tests.support.air import Room, simulate
from tests.support.floor import floor


def ours(trace):
    return estimate(Trace.of(*trace[:3]), Space())


def errors(rates, truths):
    """Percent, of the rooms that got an answer: the median and the 90th percentile."""
    found = [abs(rate / truth - 1) for rate, truth in zip(rates, truths, strict=True) if rate]
    return 100 * np.quantile(found, (0.5, 0.9))


def airpeak(traces, truths):
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, *(np.array(trace[:3]) for trace in traces))
        # Its chained assignments do nothing from pandas 3 on.
        command = peer_python("airpeak==1.0.5", "pandas<3"), Path(__file__).parent / "peers" / "decays.py"
        settings, seconds = json.loads(subprocess.check_output([*command, file.name]))
    answering = {
        name: rates for name, rates in settings.items() if np.count_nonzero(rates) >= len(truths) / 2
    }
    best = min(answering, key=lambda name: errors(answering[name], truths).sum())
    print(
        f"Airpeak's best: {best}. It answers for {np.count_nonzero(settings[best])} of {len(truths)} rooms."
    )
    return errors(settings[best], truths), seconds / len(truths)


def simulated(random):
    """Each kind of room, with the true rates and the traces."""
    for kind, count in (("classroom", 24), ("office", 100), ("meeting", 20), ("bedroom", 20)):
        rooms = [Room.random(random, kind, rough=number % 2) for number in range(count)]
        yield kind, [room.air_changes for room in rooms], [simulate(room, 12, random) for room in rooms]
    yield "open plan", *zip(*(floor(random, random.integers(15, 61)) for _ in range(100)), strict=True)


def rows():
    random = np.random.default_rng(2027)
    for kind, truths, traces in simulated(random):
        found, count = [*map(ours, traces)], len(traces)
        told = [(each.interval, truth) for each, truth in zip(found, truths, strict=True) if each]
        held = sum(low <= truth <= high for (low, high), truth in told)
        print(f"{kind}: answers for {len(told)} of {count} rooms; the interval holds the truth in {held}.")
        median, worst = errors([each and each.air_changes_h for each in found], truths)
        if kind == "classroom" and "--airpeak" in sys.argv:
            theirs, seconds = airpeak(traces, truths)
            yield Row("classroom: median error", median, "%", theirs[0], "Airpeak", 2)
            yield Row("classroom: 90th percentile", worst, "%", theirs[1], "Airpeak", 2)
            spent = cpu_seconds(lambda traces=traces: [*map(ours, traces)], rounds=1) / count
            yield Row("classroom: twelve days", 1000 * spent, "ms", 1000 * seconds, "Airpeak", 2)
        else:
            yield Row(f"{kind}: median error", median, "%", target=10)
            yield Row(f"{kind}: 90th percentile", worst, "%", target=25)
    year = simulate(Room(every_min=1), 365, random)
    yield Row("a year of one room, by the minute", cpu_seconds(lambda: ours(year), rounds=3), "s", target=5)


if __name__ == "__main__":
    report([*rows()])

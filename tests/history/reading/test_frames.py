from datetime import datetime

import pandas as pd
import polars as pl
import pytest

from edge_agent import Grader
from edge_agent.history import Options, read_log

TIMES = [datetime(2026, 1, 16, 9), datetime(2026, 1, 16, 10)]
CELLS = {"Temp (°F)": [68, 77], "lux": [1.234, None], "Occupancy": [True, False], "room": ["a", "a"]}


def indexed(zone=None):
    return pd.DataFrame(CELLS, pd.DatetimeIndex(TIMES, tz=zone))


FRAMES = {
    "polars": lambda: pl.DataFrame({"when": TIMES, **CELLS, "notes": [[1], [2]]}),
    "lazy": lambda: pl.LazyFrame({"time": TIMES, **CELLS}),
    "polars in a zone": lambda: pl.from_dict({"time": TIMES, **CELLS}).with_columns(
        pl.col("time").dt.replace_time_zone("Asia/Tokyo")
    ),
    "pandas": lambda: pd.DataFrame({"time": TIMES, **CELLS}),
    "an index": indexed,
    "an index in a zone that is level with UTC": lambda: indexed("Europe/London"),
    "an index with an offset": lambda: indexed("+08:00"),
    "periods": lambda: indexed().to_period("h"),
    "two levels": lambda: indexed().set_index("room", append=True),
    "nullable types": lambda: indexed().convert_dtypes(),
    "a log's own frame": lambda: read_log(indexed("Asia/Tokyo")).frame,
}


@pytest.mark.parametrize("kind", FRAMES)
def test_a_frame_is_read_as_its_file_would_be(machine_zone, kind):
    machine_zone("America/New_York")
    assert [(row.room, row.local, row.values) for row in read_log(FRAMES[kind]()).rows()] == [
        ("a", TIMES[0], {"temperature_c": 20, "illuminance_lx": 1.234, "occupied": 1}),
        ("a", TIMES[1], {"temperature_c": 25, "occupied": 0}),
    ]


def test_a_logs_own_frame_keeps_its_estimates():
    frame = read_log(pl.DataFrame({"time": TIMES, "TVOC ppb": [100, 200]})).frame
    assert read_log(frame).frame.equals(frame)


@pytest.mark.parametrize(
    "call",
    [
        *(lambda bad=bad: read_log(bad) for bad in (None, 5, [], [5], b"log.csv", {"co2": [600]}, "a\0")),
        lambda: read_log(pd.Series([600])),
        lambda: read_log(pd.DataFrame()),
        lambda: read_log(indexed(), {"timezone": "UTC"}),
        lambda: read_log(indexed(), progress=5),
        lambda: read_log(indexed(), Options(outdoor=5)),
        *(
            lambda bad=bad: Options(**{bad[0]: bad[1]})
            for bad in (
                ("columns", {"VOC": "tvoc:ppb"}),
                ("columns", [5]),
                ("rooms", "hall"),
                ("keep", None),
                ("timezone", 8),
                ("date_order", 1),
                ("decimal", 1),
                ("carry_minutes", "5"),
                ("carry_minutes", -1),
            )
        ),
    ],
)
def test_a_call_with_a_wrong_type_raises_value_error(call):
    with pytest.raises(ValueError, match=r"\w+ \w+"):
        call()


def test_a_logs_frame_is_sent_to_grade_log_so_that_its_estimates_are_kept(read):
    with pytest.raises(ValueError, match=r"give it to edge_agent\.history\.grade_log"):
        Grader().grade_many(read("time,tvoc ppb\n2026-03-16 09:00,600\n").frame)

"""Public data sets that do not ship. To test on them, put them in the folder that PUBLIC_DATA names."""

import os
from pathlib import Path

import pytest

SOURCES = {
    "logs/airpeak_classroom.csv": "example/data/sample_classroom_CO2_data.csv of EPFL-HOBEL/Airpeak",
    "logs/airthings_view.csv": "data/mh270_new.csv of c-mawn/hvac-VAV",
    "logs/awair_omni.csv": "a log in data/raw/awair of buds-lab/longitudinal-personal-thermal-comfort",
    "logs/sensing_influx_ui.csv": "a log in data/raw/sensing of the same",
    "logs/uci_office.txt": "datatraining.txt of LuisM78/Occupancy-detection-data",
    "votes/field_votes.csv.gz": "the field votes that models/sensation-bsa-bp.md describes",
}
"""Repositories are on GitHub."""


def public(name):
    if not (path := Path(os.environ.get("PUBLIC_DATA", ""), name)).is_file():
        pytest.skip(f"needs {SOURCES[name]}, as $PUBLIC_DATA/{name}")
    return path

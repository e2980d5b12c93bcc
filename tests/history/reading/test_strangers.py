"""Columns that are not what their headers seem to say, or whose headers say nothing known."""

import shlex

import pytest

from edge_agent.history.reading.questions import Questions
from tests.support.logs import log

T, DB = "temperature_c", "sound_dba"


def table(**columns):
    """Each column's values come in turn, from 09:00 on a Monday."""
    cycles = [each if isinstance(each, list) else [each] for each in columns.values()]

    def row(hour):
        return ",".join(str(each[round(hour * 60) % len(each)]) for each in cycles)

    return log(",".join(columns), row, range(540, 600))


def questions(read, content):
    with pytest.raises(Questions) as asked:
        read(content)
    return str(asked.value)


VARIED = [120, 135, 110, 150]
EVERYTHING = {"lux": 600, "dba": 35, "co2": 500, "pm25": 2, "TVOC (ppb)": 40}


@pytest.mark.parametrize("beside", [{}, EVERYTHING], ids=["heat", "everything"])
@pytest.mark.parametrize("header", ["FRM", "FRM1_IAQ", "Formaldeide", "FRM (ppb)", "FRM (mg/m3)"])
def test_an_unknown_column_that_varies_is_asked_about_and_never_leaves_a_whole_room(read, header, beside):
    content = table(temp=22, **beside, **{header: VARIED})
    _, answer = shlex.split(questions(read, content).splitlines()[-1])
    unknown = read(content, columns=[answer])
    assert answer.endswith("unknown") and unknown.measured[""] > {*unknown.quantities}
    assert read(content, columns=[f"{header}=hcho:ug/m3"]).frame["hcho_ugm3"].max() == 150
    ignored = read(content, columns=[f"{header}=ignore"])
    assert ignored.measured[""] == {*ignored.quantities}


def test_so_is_one_in_each_of_many_rooms(read):
    rooms = "Ash", "Elm", "Fir", "Oak", "Yew", "Lime", "Pine"
    columns = {f"{room} {name}": cells for room in rooms for name, cells in (("temp", 22), ("FRM", VARIED))}
    assert questions(read, table(**columns)).count("What is") == len(rooms)


def test_so_is_each_where_they_outnumber_the_readings(read):
    headers = "PIM", "TAT", "ZCM", "CLEAR", "EDI", "CAP", "FRM"
    content = table(temp=22, **dict.fromkeys(headers, VARIED))
    assert questions(read, content).count("What is") == len(headers)
    assert read(content, columns=[f"{each}=unknown" for each in headers]).measured[""] > {T}


def test_so_is_a_long_tables_series_unless_its_unit_says_otherwise(read):
    rows = (("temp", 22, "°C"), ("FRM", 120, ""), ("kettle", 900, "W"))
    content = "time,parameter,value,unit\n" + "".join("2026-03-16 09:00,{},{},{}\n".format(*r) for r in rows)
    assert "What is 'FRM'" in (asked := questions(read, content)) and "kettle" not in asked
    assert read(content, columns=["FRM=unknown"]).measured[""] > {T}


@pytest.mark.parametrize(
    "columns",
    [
        {"remark": ["ok", "wet"]},
        {"tick": [*range(20, 80)]},
        {"relay": [0, 255]},
        {"model": 340},
        {"checksum": [48_211, 9120, 61_007]},
        {"RSRP": [-90, -101, -85]},
        {"fan speed": VARIED, "Rainfall": VARIED, "timegap": VARIED},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_an_unknown_column_that_is_no_reading_is_only_noted(read, columns):
    assert read(table(temp=22, **columns)).measured == {"": {T}}


@pytest.mark.parametrize(
    ("header", "scale"),
    [("light_cozie", [9, 10, 11]), ("temperature", [-1, 0, 2, 3]), ("humidity", [1, 4, 7])],
)
def test_a_surveys_answers_are_not_taken_for_readings(read, header, scale):
    assert f"{header!r} has no unit, and only a few small" in questions(
        read, table(co2=600, **{header: scale})
    )


def test_small_numbers_with_a_unit_or_a_fraction_are_readings(read):
    assert read(table(lux=[9, 10, 11], temp=[4, 4.5])).quantities == [T, "illuminance_lx"]


def test_a_gas_sensors_own_temperature_is_not_the_gas(read):
    columns = {"O3 (ppb)": 10, "T_O3": 27, "RH_O3": 30}
    found = read(table(temp=22, rh=45, **columns))
    assert found.readings()[0] == {T: 22, "humidity_pct": 45, "o3_ugm3": pytest.approx(19.6, abs=0.1)}
    assert "Is 'T_O3' the room's Temperature?" in questions(read, table(**columns))
    assert read(table(S_CO2=600, T_CO2=1900)).rooms == ["S", "T"]


@pytest.mark.parametrize("sensor", ["CO2", "PM2.5"])
def test_a_pollutant_sensors_own_temperature_makes_no_room(read, sensor):
    columns = {sensor: 600, f"{sensor}_temp": 25, f"{sensor}_humidity": 35}
    for more, air in (({"temp": 22}, 22), ({}, 25)):
        log = read(table(**more, **columns))
        found = log.readings()[0]
        assert (len(log.rooms), found[T], found["humidity_pct"], len(found)) == (1, air, 35, 3)


def test_the_offered_line_does_not_rest_on_darkness_and_an_estimate(roomgrade, save):
    save(table(O3=3, T_O3=25, RH=32, lux=[0, 2], eCO2=400))
    status, _, said = roomgrade("grade", "log.csv")
    assert status == 2 and roomgrade(*shlex.split(said.splitlines()[-1])[1:])[0] == 0


@pytest.mark.parametrize(
    "content",
    [
        table(temp=22, SPL=70, weighting="C"),
        table(temp=22, **{"Level (dB)": 70, "Frequency Weighting": "Z", "Time weighting": "Fast"}),
        table(temp=22, Value=70, Unit="dB", Weight="dB(C)"),
        table(temp=22, **{"SPL C-weighted": 70}),
        table(temp=22, **{"Leq (Z)": 70}),
        "Weighting: C\n" + table(temp=22, SPL=70),
        "time,parameter,value,weighting\n2026-03-16 09:00,temp,22,\n2026-03-16 09:00,noise,70,C\n",
    ],
    ids=["column", "two columns", "beside a unit", "header", "letter", "title", "long"],
)
def test_sound_in_another_weighting_is_missing(read, content):
    found = read(content)
    assert found.quantities == [T] and found.measured == {"": {T, DB}}
    assert "empty" not in "".join(found.notes)


@pytest.mark.parametrize(
    ("content", "levels"),
    [
        (table(SPL=50, weighting="A"), {50}),
        (table(SPL=[50, 70], weighting=["A", "C"]), {50}),
        (table(**{"LAeq": 50, "Peak weighting": "C"}), {50}),
        ("Weighting: Z\n" + table(LAeq=50), {50}),
        (table(**{"Leq A": 50, "Leq C": 70}), {50}),
        (table(**{"Leq A": 50, "Leq B": 60, "Leq C": 70}), {50, 60, 70}),
    ],
    ids=["column", "by row", "of the peak", "of the bands", "letters", "rooms"],
)
def test_a_weighted_sound_is_read(read, content, levels):
    assert {*read(content).frame[DB].drop_nulls()} == levels

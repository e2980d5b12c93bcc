"""Bad cells, sparse rows, several rooms, and files that are not logs."""

# ruff: noqa: E501 (a file is easier to see on one line)

import gzip

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge_agent.errors import InputError
from edge_agent.history import Options, read_log
from edge_agent.history.reading import files


def table(header, *rows, minutes=1):
    stamps = (f"2026-03-16 {9 + at * minutes // 60:02}:{at * minutes % 60:02}" for at in range(len(rows)))
    return f"time;{header}\n" + "".join(f"{stamp};{row}\n" for stamp, row in zip(stamps, rows, strict=True))


def column(log, name):
    return [row.values.get(name) for row in log.rows()]


def test_a_quotation_mark_is_plain_text_in_a_file_that_quotes_no_cell(read):
    log = read(table("co2_ppm;note", '500;5" duct', "1900;", '700;6" gap'))
    assert column(log, "co2_ppm") == [500, 1900, 700]


@pytest.mark.parametrize(
    ("header", "cells", "values"),
    [
        ("co2_ppm", ["939.375", "1.520", "1,520", "1.520,5", "1 520", "1'520"], [939.375, 1520, 1520, 1520.5, 1520, 1520]),
        ("illuminance_lx", ["1.234", "12.5"], [1.234, 12.5]),
        ("illuminance_lx", ["1.234", "12,5"], [1234, 12.5]),
        ("illuminance_lx", ["1,234", "12.5"], [1234, 12.5]),
        ("illuminance_lx", ["1.234", "950"], [1234, 950]),
        ("temperature_c", ["21,125", "−2,5", "2.15E+01", '="22"'], [21.125, -2.5, 21.5, 22]),
        ("temperature_c", ["(4.5)", "4.5-", "2"], [-4.5, -4.5, 2]),
        ("hcho_ugm3", ["1,234", "12.5"], [1234, 12.5]),
        ("pm25_ugm3", ["<1", ">500", "NA", "inf", "-1"], [1, 500, None, None, None]),
        ("co2_ppm", ["600", "65535", "9999", "0", "-999", "610"], [600, None, None, None, None, 610]),
        ("co2_ppm", ["4000", "8000", "9999"], [4000, 8000, 9999]),
        ("co2_ppm", ["600", "30000", "50000"], [600, 30000, 50000]),
        ("temperature_c", ["21", "85", "-127", "-99.9", "999.9", "22"], [21, None, None, None, None, 22]),
    ],
)  # fmt: skip
def test_cells(read, header, cells, values):
    assert column(read(table(header, *cells)), header) == values


def test_an_open_decimal_mark_is_refused(read):
    text = table("lux", "1,234", "2,100")
    with pytest.raises(InputError, match="--decimal"):
        read(text)
    assert column(read(text, decimal="."), "illuminance_lx") == [1234, 2100]


def test_words_for_presence(read):
    assert column(read(table("co2;Occupancy", "500;on", "500;FALSE", "500;3")), "occupied") == [1, 0, 3]


def test_bad_cells_and_rows_are_counted_with_their_lines(read):
    text = "A title\n\n" + table(
        "co2;temp;rh", "500;21;40", "ERR;21;40", "-5;21;40", "500;0;0", "500;21;5;40", "?;21;40"
    )
    log = read(text + "\nsoon;500;21;40\n2026-03-16 10:00;600;2")
    assert log.notes[-7:] == [
        "Skipped 1 row: cut short at the end of the file (line 12).",
        "Skipped 1 row: more cells than the header has (line 8).",
        "Skipped 1 row: no readable time (line 11).",
        "Skipped 2 cells of 'co2': not a number (lines 5, 9).",
        "Skipped 1 cell of 'co2': not a possible value (line 6).",
        "Skipped 1 cell of 'temp': a sensor's fault code, so check the sensor (line 7).",
        "Skipped 1 cell of 'rh': a sensor's fault code, so check the sensor (line 7).",
    ]
    assert column(log, "co2_ppm") == [500, None, None, 500, None]
    assert column(log, "temperature_c") == [21, 21, 21, None, 21]


def test_a_title_row_about_the_device_is_not_the_header(read):
    log = read("Name;Long;Lat;ModuleName;ModuleType\nHome;2.3;48.8;Hall;Indoor\n" + table("CO2", "500"))
    assert column(log, "co2_ppm") == [500]


def test_one_row_and_a_footer(read):
    assert column(read(table("co2", "500") + "Total;500\n"), "co2_ppm") == [500]


def test_a_line_break_in_a_cell_counts_as_a_line(read):
    log = read(table("co2;note", '500;"one\ntwo"', "ERR;"))
    assert log.notes[-1] == "Skipped 1 cell of 'co2': not a number (line 4)."


def test_sparse_rows_are_joined_for_a_limited_time(read):
    text = table("co2;temp", "900;", *[";21"] * 4, minutes=6)
    assert column(read(text), "co2_ppm") == [900, 900, 900, None, None]
    assert column(read(text, carry_minutes=20), "co2_ppm") == [900, 900, 900, 900, None]


def test_a_slow_sensor_is_carried_to_its_next_reading(read):
    log = read(table("co2;temp", *["900;21", ";21", ";21"] * 6, minutes=20))
    assert set(column(log, "co2_ppm")) == {900}


def test_a_fast_sensor_that_dies_is_soon_missing_beside_a_slow_one(read):
    rows = [f"fast;co2;{900 + at % 2}" if at < 10 else "fast;temp;21" for at in range(20)]
    rows[3] = "slow;co2;700"
    log = read(table("room;parameter;value", *rows))
    assert [row.values.get("co2_ppm") for row in log.rows() if row.room == "fast"][8:12] == [901] * 3 + [None]
    assert log.measured == {"fast": {"co2_ppm", "temperature_c"}, "slow": {"co2_ppm"}}


def test_a_sensor_that_logs_only_changes_is_not_dead_while_it_is_steady(read):
    changes = {0: 20, 1: 20.1, 2: 20.2, 3: 20.3, 40: 20.4, 90: 20.5}
    rows = [
        f"sensor.temperature;{changes[at]}" if at in changes else f"sensor.co2;{600 + at}" for at in range(99)
    ]
    assert None not in column(read(table("entity_id;state", *rows)), "temperature_c")


@pytest.mark.parametrize(
    ("header", "cells", "quantity"),
    [("co2", ["900", "", "", ""], "co2_ppm"), ("co2", ["ERR"] * 4, "co2_ppm"), ("co2", ["900", "65535"], "co2_ppm"), ("Sound", ["0.08", "0.91"], "sound_dba"), ("Noise (dBC)", ["60", "61"], "sound_dba")],
)  # fmt: skip
def test_a_room_is_known_to_measure_what_cannot_be_read(read, header, cells, quantity):
    log = read(table(f"temp;{header}", *(f"21;{cell}" for cell in cells), minutes=30))
    assert (log.measured, column(log, quantity)[-1]) == ({"": {"temperature_c", quantity}}, None)


@pytest.mark.parametrize(("header", "cell", "missing"), [("Light", "on", False), ("CO", "off", False), ("CO", "on", True), ("CO", "1", True)])  # fmt: skip
def test_a_switch_is_no_sensor_but_an_alarm_that_sounds_is_not_passed_over(read, header, cell, missing):
    log = read(table(f"temp;{header}", f"21;{cell}"))
    assert (log.quantities, len(log.measured[""])) == (["temperature_c"], 1 + missing)


def test_our_own_records_keep_a_sensor_that_never_gave_a_reading(roomgrade, save):
    first = roomgrade("grade", save(table("temp;co2", "22;ERR")), "--format", "jsonl")[1]
    assert '"partial":true' in first
    assert roomgrade("grade", save(first, "again.jsonl"), "--format", "jsonl")[1] == first


def test_votes_are_never_carried_or_joined(read):
    text = "time,temp,Thermal sensation,voter\n" + "".join(
        f"2026-03-16 09:0{row}\n"
        for row in ["0,24,,", "1,,1,a", "1,,Slightly cool,b", "2,25,,", "3,,7,c", "4,25,,"]
    )
    log = read(text)
    assert log.frame.select("temperature_c", "vote", "voter").rows()[:4] == [
        (24, None, None),
        (24, 1, "a"),
        (24, -1, "b"),
        (25, None, None),
    ]
    assert "Skipped 1 cell of 'Thermal sensation': not a vote from -3 to 3 (line 6)." in log.notes


def test_motion_is_told_from_a_head_count(read):
    assert read(table("Hall CO2;Hall PIR;Lab CO2;Lab people", "500;1;600;2")).motion == {"Hall"}


def test_a_blank_in_a_full_table_is_not_filled(read):
    assert column(read(table("co2;temp", *["900;21"] * 4, ";21", "800;21")), "co2_ppm")[3:] == [
        900,
        None,
        800,
    ]


def test_unavailable_ends_a_value_and_presence_lasts(read):
    rows = ["sensor.co2;900", "binary_sensor.occupancy;on", "sensor.co2;unavailable", "sensor.temperature;21"]
    log = read(table("entity_id;state", *rows, *["sensor.temperature;21"] * 30, minutes=2))
    assert column(log, "co2_ppm")[:4] == [900, 900, None, None]
    assert column(log, "occupied")[-1] == 1


@pytest.mark.parametrize(
    "text",
    [
        table("Room;co2;temp", "Kitchen;500;20", "Study;1600;24"),
        table("Site;Device;co2;temp", "Home;Kitchen;500;20", "Home;Study;1600;24"),
        table("Kitchen CO2;Kitchen Temp;Study CO2;Study Temp", "500;20;1600;24"),
        table("Kitchen CO2;Kitchen Temp;Kitchen RH;Study CO2;Study Temp", "500;20;;1600;24"),
        table("Room;Parameter;Value", "Kitchen;co2;500", "Study;co2;1600", "Kitchen;temp;20", "Study;temp;24"),
        table("Sensor;Type;Value", "Kitchen;co2;500", "Study;co2;1600", "Kitchen;temp;20", "Study;temp;24"),
        table("entity_id;state", "sensor.kitchen_co2;500", "sensor.study_co2;1600", "sensor.kitchen_plug_temperature;20", "sensor.study_temperature;24"),
        ";Kitchen;;Study;\ntime;CO2;Temp;CO2;Temp\n2026-03-16 09:00;500;20;1600;24\n",
        "time;Wo;co2;temp\n" + "".join(f"2026-03-16 09:0{at};Kitchen;500;20\n2026-03-16 09:0{at};Study;1600;24\n" for at in range(3)),
    ],
)  # fmt: skip
def test_rooms_in_one_file_are_kept_apart(read, text):
    assert {row.room.lower(): row.values for row in read(text).rows()} == {
        "kitchen": {"co2_ppm": 500, "temperature_c": 20},
        "study": {"co2_ppm": 1600, "temperature_c": 24},
    }


def test_sets_of_readings_under_any_label_are_rooms(read):
    log = read(table("A Temp (°C);A Humidity (%RH);B Temp (°C);B Humidity (%RH)", "20;40;24;60"))
    assert [(row.room, *row.values.values()) for row in log.rows()] == [("A", 20, 40), ("B", 24, 60)]


def test_a_letter_in_a_rooms_name_is_not_a_unit(read):
    log = read(table("Series;Value", "Temperature C - 213;21", "Temperature C - C213;22"))
    assert log.rooms == ["213", "C213"]


def test_a_room_is_named_as_its_header_spells_it(read):
    assert read(table("Büro CO2;Küche CO2", "500;600")).rooms == ["Büro", "Küche"]


@pytest.mark.parametrize(
    ("header", "cells"),
    [("LAS;LAF90;LAeq", "50;40;52"), ("illuminance;illuminance_lux", "21000;126"), ("eCO2;CO2", "900;600"), ("Kiln temp;Temp", "40;21")],
)  # fmt: skip
def test_of_rivals_the_one_that_stands_for_the_room_is_read(read, header, cells):
    (row,) = read(table(header, cells)).rows()
    assert [*row.values.values()] == [float(cells.split(";")[-1])]


def test_one_room_can_be_chosen(read):
    text = table("room;co2", "a;500", "b;1600")
    assert column(read(text, rooms=["b"]), "co2_ppm") == [1600]
    with pytest.raises(InputError, match="Choose from: a, b"):
        read(text, rooms=["zzz"])


def test_several_files_are_several_rooms_unless_they_get_one_name(save):
    paths = [save(table("co2", "500"), "hall.csv"), save(table("temp;TVOC ppb", "21;100"), "lab.csv")]
    assert [(row.room, row.estimated) for row in read_log(paths).rows()] == [
        ("hall", ()),
        ("lab", ("tvoc_ugm3",)),
    ]
    assert read_log(paths, Options(rooms=["home"])).rooms == ["home"]
    assert column(read_log(paths, Options(rooms=["hall"])), "co2_ppm") == [500]
    assert len(read_log([paths[0], save(table("co2", "900"), "hall.txt")]).rooms) == 2


def test_two_monitors_in_one_room_are_graded_together(save):
    stuffy = save(table("co2", *["1600"] * 3, minutes=10), "one.csv")
    warm = save(table("temp;TVOC ppb", *["21;100"] * 6, minutes=5), "other.csv")
    rows = [*read_log([stuffy, warm], Options(rooms=["home"])).rows()]
    assert [(row.values, row.estimated) for row in rows] == [
        ({"temperature_c": 21, "co2_ppm": 1600, "tvoc_ugm3": 229}, ("tvoc_ugm3",))
    ] * 6


@pytest.mark.parametrize(("header", "second"), [("Temp;Temp 2", "Temp 2"), ("Temp;Temp", "Temp #2")])
def test_two_columns_that_could_each_be_the_rooms_are_refused(read, header, second):
    text = table(f"{header};co2", "21;30;500")
    with pytest.raises(InputError, match=f"--column '{second}=ignore'"):
        read(text)
    assert column(read(text, columns=[f"{second}=ignore"]), "temperature_c") == [21]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (bytes(range(256)) * 9, "known header"),
        (b"PK\x03\x04 and no more", "archive or a damaged workbook"),
        (gzip.compress(table("co2", *["500"] * 50).encode(), mtime=0)[:-20], "to the end"),
        ("time,co2\n", "no rows"),
        ('[{"time": 1773653400, "co2": 500}]', "JSON array"),
        ("No,time,temp\n1,2026-03-16 09:00,21,5\n", "more cells than the header"),
        ("2026-03-16 09:00,21,500\n", "No header names a reading"),
        ("time,pressure\n2026-03-16 09:00,1013\n", "no reading to grade.*'pressure'"),
        ("time,co2\n2026-03-16 09:00,none\n", "no reading to grade"),
        ('time,co2\n2026-03-16 09:00,"500\n2026-03-16 09:01,500\n', "Line 2 has a quotation mark"),
        (
            'time,co2,note\n2026-03-16 09:00,500,"a\nb"\n2026-03-16 09:01,500,5" duct\n',
            "Line 4 has a quotation",
        ),
        ("時間,溫度\n2026-03-16 09:00,21\n".encode("big5"), "as UTF-8"),
        ("time,temp,rh\n2026-03-16 09:00,21,5,40,5\n", "more cells than the header"),
        (
            "time,co2\n2026-03-16 09:00,500\n2026-03-16 09:01,500\nDatum,Temperatur\n2026-03-16 09:02,210\n",
            "line 4",
        ),
        ("time,co2" + ",x" * 3000 + "\n2026-03-16 09:00,500\n", "limit is 2,000"),
        ("time,co2\n" + "9" * 6_000_000, "line is over"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_no_log_is_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=f"log.csv: .*({message})"):
        read(content)


def test_limits_of_size(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="over 2 rows"):
        read(table("co2", "500", "500", "500"))
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="the limit for its kind"):
        read(table("co2", "500"))


HEADERS = [
    "time",
    "date",
    "co2",
    "temp",
    "rh",
    "room",
    "value",
    "entity_id",
    "unit",
    "timezone",
    "estimated",
    "belief",
    "lux",
    "hour",
    "*",
    "^a$",
    "offset",
]
CELLS = [
    "",
    "21",
    "500",
    "1,234",
    "x",
    "co2",
    "°F",
    '"',
    "03/04/26",
    "14:05",
    "2026-03-16 09:30",
    "1e400",
    "{}",
]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(HEADERS), min_size=1, max_size=5),
    st.lists(st.lists(st.sampled_from(CELLS), max_size=6), max_size=4),
)
def test_any_table_is_graded_or_refused(roomgrade, save, headers, rows):
    path = save("\n".join(";".join(row) for row in [headers, *rows]))
    assert roomgrade("grade", path)[0] in (0, 2)


def test_a_file_whose_rows_mostly_outgrow_the_header_is_not_graded_by_the_rest(read):
    early = "time,co2\n2026-03-16 08:00,500\n"
    late = "".join(f"2026-03-16 09:0{minute},21.5,1900\n" for minute in range(9))
    with pytest.raises(InputError, match=r"9 of 10 rows have more cells .* line 3\. Put a header"):
        read(early + late)
    assert read(f"{early}time,temp,co2\n{late}").frame["co2_ppm"].to_list() == [500, *[1900] * 9]

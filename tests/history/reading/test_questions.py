"""Every question comes at once, and the flags that end the message settle them all."""

import random
import re
import shlex

import pytest

from edge_agent.errors import InputError
from edge_agent.history import Options, read_log

T, RH, CO2 = "temperature_c", "humidity_pct", "co2_ppm"

# fmt: off
OPEN = {
    "several at once": (
        'time,HCHO,Temp,Temp,lux\n03/04/2026 09:00 IST,100,21,30,"1,234"\n', 5,
        [{T: 21, "illuminance_lx": 1234, "hcho_ugm3": 122.8}, {T: 30}]),
    "no header": (
        "2026-03-16 09:00,22.9,44.2,7.1,120.0,640.0\n", 5, [{T: 22.9, RH: 44.2, CO2: 640}]),
    "unknown words": ("Tijd;Waarde een\n2026-03-16 09:00;1900\n", 1, [{CO2: 1900}]),
    "numbered fields": ("created_at,field1\n2026-03-16 09:00:00 UTC,22.5\n", 1, [{T: 22.5}]),
    "an unknown gas": ("time,Temp,Kooldioxide (ppm)\n2026-03-16 09:00,21,1900\n", 1, [{T: 21, CO2: 1900}]),
    "dust": ("time,Temp,Dust\n2026-03-16 09:00,21,90\n", 1, [{T: 21, "pm25_ugm3": 90}]),
    "only extremes": ("time,Temp,CO2 min,CO2 max\n2026-03-16 09:00,21,450,1900\n", 1, [{T: 21, CO2: 1900}]),
    "only return air": ("time,Temp,Return CO2\n2026-03-16 09:00,21,1900\n", 1, [{T: 21, CO2: 1900}]),
    "only a unit": ("time,CO2,Annex (°C)\n2026-03-16 09:00,600,14\n", 1, [{T: 14, CO2: 600}]),
    "a worse rival": ("time,CO2,Annex CO2\n2026-03-16 09:00,600,1900\n", 1, [{CO2: 600}, {CO2: 1900}]),
    "VOC alone": ("time,Temp,tvoc\n2026-03-16 09:00,21,108\n", 1, [{T: 21, "tvoc_ugm3": 247.32}]),
    "raw light": ("time,Temp,LDR\n2026-03-16 09:00,21,610\n", 1, [{T: 21, "illuminance_lx": 610}]),
    "initials": ("time,Temp,Wing SA CO2\n2026-03-16 09:00,21,1900\n", 1, [{T: 21, CO2: 1900}]),
    "initials of two": ("time,SP Temp,NP Temp\n2026-03-16 09:00,30,21\n", 1, [{T: 30}, {T: 21}]),
    "no mere high": ("time,CO2,High CO2\n2026-03-16 09:00,600,1900\n", 1, [{CO2: 600}, {CO2: 1900}]),
    "low, high": ("time,Low Lab CO2,High Lab CO2\n2026-03-16 09:00,600,900\n", 2, [{CO2: 600}, {CO2: 900}]),
    "a room's name": ("time,CO2,Water lab temp\n2026-03-16 09:00,600,31\n", 1, [{CO2: 600, T: 31}]),
    "a bare percentage": ("time,°C,%\n2026-03-16 09:00,21,80\n", 1, [{T: 21, RH: 80}]),
    "dust indoors": ("time,Temp,PMin,PMout\n2026-03-16 09:00,21,90,5\n", 1, [{T: 21, "pm25_ugm3": 90}]),
    "a unit and a word": ("time,Hall (°C),Annex (°C)\n2026-03-16 09:00,21,14\n", 1, [{T: 21}, {T: 14}]),
    "no humidity in it": ("time,Temp,RH\n2026-03-16 09:00,21,\n", 1, [{T: 21}]),
    "T and a word": ("time,T_North,T_South\n2026-03-16 09:00,21,14\n", 2, [{T: 21}, {T: 14}]),
    "only operative": ("time,CO2,Operative temp\n2026-03-16 09:00,600,33\n", 1, [{CO2: 600, T: 33}]),
    "a chip's name": ("time,Temp,MH-Z19\n2026-03-16 09:00,21,1900\n", 1, [{T: 21, CO2: 1900}]),
    "one field unnamed": ("time,Temp,field3\n2026-03-16 09:00,21,1900\n", 1, [{T: 21, CO2: 1900}]),
    "another script": ("time,Temp,이산화탄소\n2026-03-16 09:00,21,1900\n", 1, [{T: 21, CO2: 1900}]),
    "rooms alone": ("time,Kitchen,Bedroom\n2026-03-16 09:00,21.5,16.5\n", 2, [{T: 21.5}, {T: 16.5}]),
    "rooms' CO2 alone": ("time,Kitchen,Bedroom\n2026-03-16 09:00,600,1900\n", 2, [{CO2: 600}, {CO2: 1900}]),
    "rooms' numbers alone": ("time,101,102\n2026-03-16 09:00,21.5,16.5\n", 2, [{T: 21.5}, {T: 16.5}]),
    "a time again": ("time,,Temp,%\n2026-03-16 09:00,46097.375,21,80\n", 1, [{T: 21, RH: 80}]),
    "a zone in the header": ("Time (IST),co2\n2026-03-16 09:00,600\n", 1, [{CO2: 600}]),
    "radon": ("time,radon\n2026-03-16 09:00,4.1\n", 1, [{"radon_bqm3": 151.7}]),
    "a clock alone": ("time,it's CO\n09:00,60\n", 2, [{"co_ppm": 60}]),
    "both scales": (
        "temp\n21\n22\n23\n68\n68\n77\n", 1, [{T: each} for each in (21, 22, 23, 20, 20, 25)]),
}
# fmt: on


def answers(flags):
    """As `Options` takes them."""
    words = shlex.split(flags)
    pairs = [*zip(words[::2], words[1::2], strict=True)]
    options = {flag[2:].replace("-", "_"): value for flag, value in pairs if flag != "--column"}
    return options | {"columns": [value for flag, value in pairs if flag == "--column"]}


def message_about(read, text):
    with pytest.raises(InputError) as refusal:
        read(text)
    return str(refusal.value)


def command_lines(message):
    """Each with the words that lead to it."""
    return dict(re.findall(r"(.*), run:\n  (.*)", message))


@pytest.mark.parametrize("case", OPEN)
def test_one_message_has_every_question_and_the_true_answers(read, case):
    text, count, expected = OPEN[case]
    firsts = re.findall(r"(?m)^\S.*\n    (--.*?)  +if ", message_about(read, text))
    assert len(firsts) == count
    assert [row.values for row in read(text, **answers(" ".join(firsts))).rows()] == expected


@pytest.mark.parametrize("case", OPEN)
def test_every_command_line_works_and_the_true_one_hides_nothing(read, case):
    text, _, expected = OPEN[case]
    true, *_ = [read(text, **answers(flags)) for flags in command_lines(message_about(read, text)).values()]
    for row, values in zip(true.rows(), expected, strict=True):
        assert row.values.items() <= values.items()
        assert true.measured[row.room] >= values.keys()


@pytest.mark.parametrize(
    ("header", "row", "lead"),
    [
        ("tvoc", "2026-03-16 09:00,21,108", "To grade only what is sure"),
        ("HCHO", "2026-03-16 09:00,21,0.06", "To grade only what is sure"),
        ("radon", "2026-03-16 09:00,21,40", "To grade only what is sure"),
        ("lux", '2026-03-16 09:00,21,"1,234"', "To grade only what is sure"),
        ("co2", "2026-03-16 09:00 IST,21,600", "To grade only what is sure"),
        ("co2", "03/04/2026 09:00,21,600", "If 03/04/2026 is 3 April 2026|If 03/04/2026 is 4 March 2026"),
    ],
)
def test_a_command_line_guesses_nothing_that_it_does_not_state(read, header, row, lead):
    lines = command_lines(message_about(read, text := f"time,Temp,{header}\n{row}\n"))
    assert "|".join(lines) == lead
    rows = [next(read(text, **answers(flags)).rows()) for flags in lines.values()]
    assert all(row.values == ({T: 21, CO2: 600} if header == "co2" else {T: 21}) for row in rows)
    dates = ["04-03 09", "03-04 09"] if lead.startswith("If") else ["03-16 09"]
    assert [f"{row.local:%m-%d %H}" for row in rows] == dates


def test_many_open_cases_get_one_line_that_states_each_answer(read):
    message = message_about(read, "time,tvoc\n03-04-05 09:00,108\n")
    assert [*command_lines(message)] == ["If 03-04-05 is 3 April 2005, and 'tvoc' is TVOC in ppb"]
    assert "Change each that is not" in message


# fmt: off
COLUMNS = {
    "Temp": 21, "temperature": 50, "Annex temp": 29, "Temp (°C)": 71, "RH": 40, "CO2": 600, "Annex CO2": 1900,
    "CO2 max": 1500, "CO2 min": 450, "Return CO2": 900, "Wing SA CO2": 800, "tvoc": 108, "Hall VOC": 0.4,
    "HCHO": 30, "nox": 7, "radon": 40, "LDR": 600, "lux": '"1,234"', "Dust": 90, "PM2.5 AQI": 60,
    "Sound": 0.4, "field1": 22.5, "field2": 45, "field3": 1200,
    "Outdoor humidity": 80, "dry bulb": 8, "Noise max": 70,
}
# fmt: on


def test_no_command_line_leads_to_another_question(read):
    draw, tried = random.Random(1), 0
    for _ in range(150):
        headers = draw.sample([*COLUMNS], draw.randint(1, 6))
        time = draw.choice(["2026-03-16 09:00", "03/04/2026 09:00", "2026-03-16 09:00 IST"])
        text = f"time,{','.join(headers)}\n{time},{','.join(str(COLUMNS[each]) for each in headers)}\n"
        try:
            read(text)
        except InputError as refusal:
            for flags in command_lines(str(refusal)).values():
                if "nox_index" not in flags:  # Then there is nothing to grade.
                    tried += bool(read(text, **answers(flags)).quantities)
    assert tried > 100


def test_the_command_line_in_the_message_works(roomgrade, save):
    save("time,temp,VOC\n03/04/2026 09:00,21,300\n", "my hall.csv")
    save("time,temp,VOC\n03/04/2026 09:00,50,0.3\n", "lab.csv")
    status, _, message = roomgrade("grade", "my hall.csv", "lab.csv", "--format", "csv")
    lead = "If 03/04/2026 is 3 April 2026, and 'temp' is Temperature in °F"
    name, *arguments = shlex.split(command_lines(message)[lead])
    assert (status, name) == (2, "roomgrade")
    status, table, notes = roomgrade(*arguments)
    header, *rows = (line.split(",") for line in table.splitlines())
    found = [[row[header.index(name)] for name in (T, "missing")] for row in rows]
    assert (status, found) == (0, [["21.0", "tvoc_ugm3"], ["10.0", "tvoc_ugm3"]])
    assert "as asked, so 03/04/2026 is 3 April 2026" in notes


def test_a_unit_that_only_a_flag_gives_is_said_to_be_unconfirmed(read):
    log = read("time,radon\n2026-03-16 09:00,4.1\n", columns=["radon=radon:pCi/L"])
    assert "in pCi/L as asked, which the file does not confirm" in " ".join(log.notes)


@pytest.mark.parametrize(
    ("header", "cells", "values"),
    [
        ("Temp,High Temp,Low Temp", "21,21.4,20.8", {T: 21}),
        ("Room 1 temp,Room 1 SA temp,Room 1 temp SP,AHU-1 SA temp", "21,14,22,13", {T: 21}),
        ("sen55_voc,sen55_nox", "83.5,1", {"voc_index": 83.5, "nox_index": 1}),
        ("tvoc,nox", "108,1", {"voc_index": 108, "nox_index": 1}),
        ("Temp,lux", '"21,125","1,250"', {T: 21.125, "illuminance_lx": 1.25}),
        ("Temp,RTC temp", "21,26", {T: 21}),
        (
            "r. Feuchte,Lighting sensor,Person count",
            "41,300,2",
            {RH: 41, "illuminance_lx": 300, "occupied": 2},
        ),
    ],
)
def test_what_the_file_settles_is_not_asked(read, header, cells, values):
    assert next(read(f"time,{header}\n2026-03-16 09:00,{cells}\n").rows()).values == values


def test_a_count_from_the_start_is_no_time_and_no_question(read):
    log = read("Timestamp_ms,CO2_ppm\n20020,822\n30019,774\n40021,790\n")
    assert (log.timed, len(log)) == (False, 3)


@pytest.mark.parametrize(
    ("header", "lacking"),
    [("PM2.5 AQI", "pm25_ugm3"), ("Sound_ADC", "sound_dba"), ("Light (0-1023)", "illuminance_lx")],
)
def test_a_reading_on_another_scale_leaves_the_room_incomplete(read, header, lacking):
    log = read(f"time,Temp,{header}\n2026-03-16 09:00,21,160\n")
    assert (log.quantities, log.measured[""]) == ([T], {T, lacking})


def test_a_unit_that_the_values_rule_out_is_not_offered(read):
    with pytest.raises(InputError) as refusal:
        read("time,HCHO,Temp (°C),Sound\n2026-03-16 09:00,60,71,0.4\n")
    assert not [each for each in ("mg/m3", "temperature:C", "Sound") if each in str(refusal.value)]


def test_an_abbreviation_is_a_zone_if_it_can_be_only_one(read, machine_zone):
    assert read("time,co2\n2026-03-16 09:00 EDT,600\n").frame["offset"][0] == -240
    assert read("Time (PST),co2\n2026-01-16 09:00,600\n").frame["offset"][0] == -480
    assert "in ACST" in read("time,co2\n2026-03-16 09:00 ACST,600\n").notes[0]
    machine_zone("Asia/Kolkata")
    assert read("time,co2\n2026-03-16 09:00 IST,600\n").frame["offset"][0] == 330


@pytest.mark.parametrize("header", ["Globe temperature", "Outdoor temperature", "People", "clo"])
def test_a_log_of_which_no_row_can_be_graded_is_refused(read, header):
    with pytest.raises(InputError, match="no reading to grade"):
        read(f"time,{header}\n2026-03-16 09:00,2\n")


def light_log(header, values):
    return f"Temp,{header}\n" + "".join(f"21,{each}\n" for each in values)


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("Light", [3, 500, 1023]),
        ("Light", range(0, 4000, 40)),
        ("Brightness", [each + 0.5 for each in range(0, 100, 3)]),
        ("Light", range(300, 800, 7)),
        ("Photoresistor", [12.5, 640]),
        ("light_raw", [0, 640]),
    ],
)
def test_a_raw_count_does_not_pass_for_lux(read, header, values):
    message = message_about(read, text := light_log(header, values))
    assert "may be a raw count" in message
    log = read(text, **answers(*command_lines(message).values()))
    assert (log.quantities, log.measured[""]) == ([T], {T, "illuminance_lx"})


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("Light", range(0, 700, 7)),
        ("Light", [each + 0.25 for each in range(400, 500)]),
        ("Light", [500] * 50),
        ("Light (lux)", [3, 500, 1023]),
        ("Illuminance", range(300, 800, 7)),
        ("BH1750 light", range(300, 800, 7)),
    ],
)
def test_light_that_behaves_as_lux_is_read(read, header, values):
    assert read(light_log(header, values)).frame["illuminance_lx"].to_list() == [*values]


def test_a_clock_that_changes_to_cdt_is_not_in_china(read):
    log = read("time,co2\n2026-03-08 01:00 CST,600\n2026-03-08 03:00 CDT,600\n")
    assert log.frame["offset"].to_list() == [-360, -300]


def test_a_files_name_tells_the_dates_order(save):
    path = save("time,co2\n03/04/2026 09:00,600\n", "export_2026-03-04.csv")
    assert next(read_log(path).rows()).local.month == 3


def test_another_export_of_the_same_kind_tells_the_dates_order(save):
    files = [save(f"time,co2\n03/{day}/2026 09:00,600\n", f"{day}.csv") for day in ("04", "24")]
    assert [row.local.month for row in read_log(files).rows()] == [3, 3]


def test_an_order_given_for_one_file_spares_another_that_refutes_it(save):
    files = save("time,co2\n03/04/2026 09:00,600\n", "a.csv"), save("date,co2\n04/24/2026,600\n", "b.csv")
    assert [row.local.month for row in read_log(files, Options(date_order="dmy")).rows()] == [4, 4]


def test_days_in_a_run_tell_the_dates_order(read):
    log = read("time,co2\n" + "".join(f"03/0{day}/2026 09:00,600\n" for day in (2, 4, 9)))
    assert [row.local.day for row in log.rows()] == [2, 4, 9]


def test_numbered_headers_and_a_number_called_time_are_no_question(read):
    log = read("1:Time,2:Temp,3:CO2\n2026-03-16 09:00,21,600\n")
    assert [(row.room, row.values) for row in log.rows()] == [("", {T: 21, CO2: 600})]
    assert len(read("time_of_flight,co2\n913,600\n17,610\n")) == 2

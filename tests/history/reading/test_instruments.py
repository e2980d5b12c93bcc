"""The ways in which sound meters, loggers and building systems name and arrange their columns."""

import shlex

import pytest

from edge_agent.errors import InputError

T, RH, CO2, PM, DB = "temperature_c", "humidity_pct", "co2_ppm", "pm25_ugm3", "sound_dba"
NINE = "2026-03-16 09:00"


def one_row(**columns):
    return "time;" + ";".join(columns) + f"\n{NINE};" + ";".join(map(str, columns.values())) + "\n"


def by_room(log):
    return {
        room: {name: its[name][0] for name in log.quantities if its[name].count()}
        for (room,), its in log.frame.group_by("room")
    }


# fmt: off
HEADERS = {
    "octaves by number": ({"Leq A": 61, "Leq 250": 55, "Leq 500": 52, "Leq 1000": 40}, {"": {DB: 61}}),
    "thirds": ({"1/3 LAeq 31.5": 21, "LAeq": 61, "1/3 LAeq 400": 50}, {"": {DB: 61}}),
    "bands in hertz": ({"LAeq 1kHz": 50, "LAeq": 61, "LZeq 63 Hz": 70}, {"": {DB: 61}}),
    "bands as bare numbers": ({"LAeq": 61, "31.5": 40, "63": 45, "125": 50}, {"": {DB: 61}}),
    "other levels": (
        {"LAeq [dB]": 61, "LCeq [dB]": 70, "LAIeq [dB]": 66, "LAFT5eq [dB]": 67, "LAF95.0% [dB]": 40,
         "LAE [dB]": 85, "LZPKmax [dB]": 99, "Prev_LAeq [dB]": 45}, {"": {DB: 61}}),
    "gliding levels": ({'LAeq5"': 40, "LAeq": 61, "LAeq15'": 50}, {"": {DB: 61}}),
    "the shortest period": ({"LAeq 1h": 45, "LAeq 15min": 61, "LAeq,8h": 40}, {"": {DB: 61}}),
    "an interval and the total": ({"Leq,total": 45, "Leq,1s": 61}, {"": {DB: 61}}),
    "intervals by room": (
        {"Hall LAeq": 44, "Hall LAeq,1s": 45, "Gym LAeq": 60, "Gym LAeq,1s": 70},
        {"Hall": {DB: 45}, "Gym": {DB: 70}}),
    "rooms numbered like bands": (
        {"Room 250 noise": 45, "Room 500 noise": 70, "Room 1000 noise": 55},
        {"250": {DB: 45}, "500": {DB: 70}, "1000": {DB: 55}}),
    "floors named like levels": ({"L10 CO2": 600, "L50 CO2": 1900}, {"L10": {CO2: 600}, "L50": {CO2: 1900}}),
    "dust by number and mass": ({"PM_N_2p5": 160, "PM_C_1": 20, "PM_C_2p5": 27}, {"": {PM: 27}}),
    "two lasers": ({"pm2_5_atm": 5, "pm2_5_atm_b": 80, "pm2_5_cf_1_b": 95}, {"": {PM: 80}}),
    "two lettered lasers": ({"pm2.5_atm_a": 80, "pm2.5_atm_b": 5}, {"": {PM: 80}}),
    "milliseconds": ({"MS": 0, "Temp": 21}, {"": {T: 21}}),
    "a lamp's power": ({"z1_Light(kW)": 3.5, "z1_S1(degC)": 21}, {"": {T: 21}}),
    "rooms with only a unit": (
        {"Bedroom (F)": 59, "Kids' Room (F)": 77}, {"Bedroom": {T: 15}, "Kids": {T: 25}}),
    "a room's percentage": (
        {"Lab Temp": 21, "Lab (%)": 80, "Hall Temp": 17}, {"Lab": {T: 21, RH: 80}, "Hall": {T: 17}}),
    "T and a room": ({"T_Hall": 21, "T_Lab": 16}, {"Hall": {T: 21}, "Lab": {T: 16}}),
    "a second CO": ({"CO_1": 2, "CO_2": 30}, {"1": {"co_ppm": 2}, "2": {"co_ppm": 30}}),
    "Japanese": ({"二酸化炭素濃度": 1900, "騒音": 61}, {"": {CO2: 1900, DB: 61}}),
}

LAYOUTS = {
    "an index from pandas": (f"Unnamed: 0,time,co2\n0,{NINE},900\n", {"": {CO2: 900}}),
    "a header as a comment": (f"#  1:Date 2:Time 3:Temp 4:CO2\n{NINE} 21 900\n", {"": {T: 21, CO2: 900}}),
    "a count in the header": (
        "7,,LAeq" + "".join(f",LZeq {at}00 Hz" for at in range(1, 21)) + f"\n0,{NINE},61" + ",40" * 20,
        {"": {DB: 61}}),
    "rooms above": (
        f"time,Hall,,Lab,\n,Temp,CO2,Temp,CO2\n{NINE},21,600,16,1900\n",
        {"Hall": {T: 21, CO2: 600}, "Lab": {T: 16, CO2: 1900}}),
    "rooms below": (f"time,Temp,Temp\n,Hall,Lab\n{NINE},21,16\n", {"Hall": {T: 21}, "Lab": {T: 16}}),
    "percentiles below": (
        f",LAeq [dB],LAeq Histogram [dB],LAeq Histogram [dB]\nDate & time,,L10,L90\n{NINE},61,65,40\n",
        {"": {DB: 61}}),
    "a value by any name": (
        f"time,point,logged,unit\n{NINE},Lab temp,59,°F\n{NINE},Lab CO2,1900,ppm\n",
        {"": {T: 15, CO2: 1900}}),
    "one number in two buildings": (
        "time,building,room,co2\n" + "".join(
            f"2026-03-16 {hour}:00,{row}\n" for hour in (10, 11)
            for row in ("N,1,600", "S,1,1900", "N,2,700", "S,2,800")),
        {"N 1": {CO2: 600}, "S 1": {CO2: 1900}, "N 2": {CO2: 700}, "S 2": {CO2: 800}}),
}
# fmt: on


@pytest.mark.parametrize("name", HEADERS)
def test_each_room_gets_the_column_that_stands_for_it(read, name):
    columns, rooms = HEADERS[name]
    assert by_room(read(one_row(**columns))) == rooms


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_is_read_without_a_question(read, name):
    text, rooms = LAYOUTS[name]
    assert by_room(read(text)) == rooms


def test_logs_side_by_side_keep_their_own_times(read):
    log = read(f"Time,Hall temp,Time,Lab temp\n{NINE},21,2026-03-17 22:02,15\n2026-03-16 09:05,22,,\n")
    assert [
        (room, f"{time:%d %H:%M}", value) for room, time, value in log.frame["room", "time", T].rows()
    ] == [
        ("Hall", "16 09:00", 21),
        ("Hall", "16 09:05", 22),
        ("Lab", "17 22:02", 15),
    ]


def test_a_clock_needs_no_leading_zeros(read):
    log = read("time,co2\n2026-3-6 9:7:5,600\n2026-3-6 9:10:0,1900\n")
    assert [f"{time:%H:%M:%S}" for time in log.frame["time"]] == ["09:07:05", "09:10:00"]


def test_the_outdoors_takes_the_scale_of_most_rooms(read):
    log = read(one_row(T_Hall=21, T_Lab=22, T_Bathroom=77, **{"OA-T": 23}))
    assert {*log.frame["outdoor_c"]} == {23}


def test_an_unplugged_probe_is_not_the_weather(read):
    rows = "".join(f"{1773651600 + 60 * at},21,0.00\n" for at in range(120))
    assert "outdoor_c" not in read("time,Temp,Ext temp\n" + rows).frame


@pytest.mark.parametrize(
    ("columns", "lacking"),
    [
        ({"CO2": ""}, CO2),
        ({"CO2": "NaN"}, CO2),
        ({"LCeq": 80}, DB),
        ({"L90": 70}, DB),
        ({"Leq 250": 55, "Leq 500": 52, "Leq 1000": 40}, DB),
    ],
)
def test_a_sensor_that_gives_nothing_to_grade_is_missing(read, columns, lacking):
    assert read(one_row(Temp=21, **columns)).measured == {"": {T, lacking}}


def test_an_empty_column_counts_against_its_own_room_until_it_is_ignored(read):
    text = one_row(**{"Hall temp": 21, "Hall CO2": "", "Lab temp": 22})
    assert read(text).measured == {"Hall": {T, CO2}, "Lab": {T}}
    assert read(text, columns=["Hall CO2=ignore"]).measured == {"Hall": {T}, "Lab": {T}}


@pytest.mark.parametrize(
    "text", [f"{NINE},21.5,45.5,85.5\n", one_row(Temp=21, field2=85.5), one_row(Temp=21, Шум=70)]
)
def test_a_nameless_column_is_asked_about_and_leaves_the_room_incomplete(read, text):
    with pytest.raises(InputError, match="If it is a reading") as refusal:
        read(text)
    columns = shlex.split(str(refusal.value).splitlines()[-1])[1::2]
    assert read(text, columns=columns).measured[""] >= {T, PM, DB}
    assert (
        PM not in read(text, columns=[each.replace("=unknown", "=ignore") for each in columns]).measured[""]
    )


@pytest.mark.parametrize("text", [one_row(Temp=21, RH=""), one_row(**{"Temp": 21, "%": 50})])
def test_the_offered_line_grades_a_room_whose_humidity_is_in_doubt(roomgrade, save, text):
    status, _, message = roomgrade("grade", save(text))
    assert status == 2
    assert roomgrade(*shlex.split(message.splitlines()[-1])[1:])[0] == 0

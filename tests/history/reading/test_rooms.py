"""Rooms and probes in headers and file names, and the outdoors beside them."""

import pytest

from edge_agent.errors import InputError
from edge_agent.history import Options, read_log

T, RH, CO2, LUX = "temperature_c", "humidity_pct", "co2_ppm", "illuminance_lx"


def table(header, *rows, hour=9):
    return f"time,{header}\n" + "".join(
        f"2026-03-16 {hour + at:02}:00,{row}\n" for at, row in enumerate(rows)
    )


def by_room(log):
    return {row.room: row.values for row in log.rows()}


# fmt: off
LAYOUTS = {
    "Pod 41|CO2,Pod 41|Lux,Pod 52|CO2,Pod 52|Lux": (
        "620,90,700,510", {"Pod 41": {CO2: 620, LUX: 90}, "Pod 52": {CO2: 700, LUX: 510}}),
    "Pod 41 CO2,Pod 41 (°C),Pod 52 CO2,Pod 52 T": (
        "620,17,700,22", {"Pod 41": {CO2: 620, T: 17}, "Pod 52": {CO2: 700, T: 22}}),
    "WingB_Hum,WingB_Temp,WingD_Hum,WingD_Temp": (
        "41,21,43,21", {"WingB": {RH: 41, T: 21}, "WingD": {RH: 43, T: 21}}),
    "WingA_CO2,WingB_CO2": ("620,1410", {"WingA": {CO2: 620}, "WingB": {CO2: 1410}}),
    "CO2_101,CO2_102,Temp": ("620,625,21", {"101": {CO2: 620, T: 21}, "102": {CO2: 625, T: 21}}),
    "Room 1 CO2,Room 2 CO2": ("620,625", {"1": {CO2: 620}, "2": {CO2: 625}}),
    "CO2_B,CO2_C,CO2_D": ("620,900,1500", {"B": {CO2: 620}, "C": {CO2: 900}, "D": {CO2: 1500}}),
    "Temp_B,Temp_C,Temp_F": ("17,21,25", {"B": {T: 17}, "C": {T: 21}, "F": {T: 25}}),
    "Temp E (°C),Temp F (°C)": ("17,21", {"E": {T: 17}, "F": {T: 21}}),
    "T_A,T_B,H_A,H_B": ("20,24,40,50", {"A": {T: 20, RH: 40}, "B": {T: 24, RH: 50}}),
    "co21,co22": ("600,1500", {"1": {CO2: 600}, "2": {CO2: 1500}}),
    "Ground floor temp,First floor temp": ("17,21", {"Ground floor": {T: 17}, "First floor": {T: 21}}),
    "Energy Centre CO2,Energy Centre Temp,Hall CO2": (
        "1900,21,600", {"Energy Centre": {CO2: 1900, T: 21}, "Hall": {CO2: 600}}),
    "T1,RH_1,T2,RH_2": ("21,41,16,68", {"1": {T: 21, RH: 41}, "2": {T: 16, RH: 68}}),
    "Temp,CO2,Annex Temp,Annex CO2": ("21,600,16,1900", {"": {T: 21, CO2: 600}, "Annex": {T: 16, CO2: 1900}}),
    "Hall CO2,Lab CO2,Humidity": ("600,900,75", {"Hall": {CO2: 600, RH: 75}, "Lab": {CO2: 900, RH: 75}}),
    "Garden room CO2,Study CO2": ("1900,600", {"Garden room": {CO2: 1900}, "Study": {CO2: 600}}),
    "P1_Temp,P2_Temp,P1_Light,P2_Light,P4_CO2,Room_Occupancy_Count": (
        "22,23,300,500,640,2", {"": {T: 22.5, LUX: 400, CO2: 640, "occupied": 2}}),
    "S1_Temp,S2_Temp,S3_CO2": ("22,29,640", {"S1": {T: 22, CO2: 640}, "S2": {T: 29, CO2: 640}}),
    "CO2 1,CO2 2": ("1000,1080", {"": {CO2: 1080}}),
    "scd30_temp,scd30_rh,bme280_temp,bme280_rh": ("22,40,23,42", {"": {T: 22.5, RH: 41}}),
    "scd_co2,scd_temp,bme_temp,bme_hum": ("900,24,22,44", {"": {T: 23, RH: 44, CO2: 900}}),
    "Temp_DHT,Hum_DHT,Temp_BMP": ("22,40,23", {"": {T: 22.5, RH: 40}}),
    "temperature,bmp_temperature": ("22,24", {"": {T: 23}}),
    "dps310_temp,sht40_temp,ltr559_lux,mcp9808_temp": ("23,22,300,22.5", {"": {T: 22.5, LUX: 300}}),
    "HTU21D_temp,MHZ19_co2,MHZ19_temp": ("22,900,27", {"": {T: 22, CO2: 900}}),
    "ESP1_temp,ESP2_temp": ("17,24", {"ESP1": {T: 17}, "ESP2": {T: 24}}),
    "DHT1_temp,DHT2_temp": ("17,24", {"DHT1": {T: 17}, "DHT2": {T: 24}}),
    "Hall SCD41 CO2,Hall SHT40 temp,Lab SCD41 CO2": (
        "900,22,500", {"Hall": {T: 22, CO2: 900}, "Lab": {CO2: 500}}),
    "temperature,temperature_from_humidity,humidity": ("22,24,40", {"": {T: 22, RH: 40}}),
    "SDS_P1,SDS_P2,BME280_temperature": ("12,6,22", {"": {T: 22, "pm10_ugm3": 12, "pm25_ugm3": 6}}),
    "LAeq,LAeq_dt": ("37,39", {"": {"sound_dba": 39}}),
}
# fmt: on


@pytest.mark.parametrize("header", LAYOUTS)
def test_rooms_and_probes_in_headers(read, header):
    cells, expected = LAYOUTS[header]
    assert by_room(read(table(header, cells))) == expected


def test_a_running_mean_is_known_by_its_values(read):
    log = read(table("Noise A,Noise B", "33,33", "37,39", "36,33"))
    assert by_room(log) == {"": {"sound_dba": 33}}
    assert "Left out 'Noise A': a running mean of 'Noise B'." in log.notes


def test_a_probe_stands_in_for_one_that_fails(read):
    log = read(table("CO2 1,CO2 2", "600,610", "ERR,620"))
    assert log.frame[CO2].to_list() == [610, 620]


def test_fault_codes_are_judged_by_each_rooms_own_readings(read):
    rows = ["sauna,80", "hall,21", "sauna,85", "hall,85"]
    assert read(table("room,temperature_c", *rows)).frame[T].to_list() == [80, 21, 85, None]


def test_a_room_is_chosen_by_its_name_however_it_is_spelt(save):
    paths = [save(table("co2", 500 + number), f"Classroom_{number}.csv") for number in (1, 2, 10)]
    assert by_room(read_log(paths, Options(rooms=["classroom 1"]))) == {"Classroom_1": {CO2: 501}}
    with pytest.raises(InputError, match="Did you mean 'Classroom_1'"):
        read_log(paths, Options(rooms=["Clasroom 1"]))


def test_exports_of_one_monitor_that_overlap_can_be_joined(save):
    paths = [save(table("co2", 500, 600), "one.csv"), save(table("co2", 600, 700, hour=10), "two.csv")]
    assert read_log(paths, Options(rooms=["Hall"])).rooms == ["Hall"]


def test_each_room_remembers_its_scale(save):
    paths = [save(table("Temp °F", 70), "hall.csv"), save(table("Temp °C", 21), "lab.csv")]
    assert read_log(paths).fahrenheit == {"hall"}


@pytest.mark.parametrize(
    "text",
    [
        table("Hall CO2,Lab CO2,Outdoor temp", "600,900,4", "600,900,"),
        table("room,co2,temp", "Outdoors,,4", "Hall,600,", "Lab,900,"),
        table("entity_id,state", "sensor.garden_temperature,4", "sensor.Hall_co2,600", "sensor.Lab_co2,900"),
    ],
)
def test_the_outdoors_is_shared_by_all_rooms_and_is_not_one(read, text):
    log = read(text)
    assert by_room(log) == {"Hall": {CO2: 600, "outdoor_c": 4}, "Lab": {CO2: 900, "outdoor_c": 4}}
    assert (len(log.outdoors), log.measured["Hall"]) == (1, {CO2})


@pytest.mark.parametrize("flagged", [True, False])
def test_a_file_of_the_outdoors_counts_while_it_is_fresh(save, flagged):
    room = save(table("temp", *[21] * 5), "hall.csv")
    weather = save(table("temperature_2m (°C),rh,tvoc", "2,90,5", "4,80,5", hour=7), "weather.csv")
    log = read_log(room, Options(outdoor=weather)) if flagged else read_log([room, weather])
    assert log.frame["outdoor_c"].to_list() == [4, 4, 4, None, None]
    assert log.outdoors["outdoor_humidity_pct"].to_list() == [90, 80]
    assert (log.frame[T].to_list(), log.measured) == ([21] * 5, {"": {T}})


def test_a_winter_with_no_unit_is_on_the_rooms_scale(read, save):
    assert by_room(read(table("temp,outside temp", "70,32")))[""]["outdoor_c"] == 0
    assert by_room(read(table("temp", 70), outdoor=save(table("temp", 32), "w.csv")))[""]["outdoor_c"] == 0


def test_a_note_that_several_files_share_is_said_once(save):
    files = [
        save(f"time,co2,{other}\n2026-03-16 09:00,600,1\n", f"{at}.csv") for at, other in enumerate("xxy")
    ]
    assert [note.partition(" '")[0] for note in read_log(files).notes] == [
        "Read", "Read", "0, 1: Left out", "2: Left out"
    ]  # fmt: skip


def test_the_chips_of_one_monitor_are_one_room(read):
    log = read("scd40_co2,scd40_temp,sen55_pm2_5,sen55_temp,door_pir,mic_occupied\n1900,25,3,22,0,1\n")
    assert [row.values for row in log.rows()] == [
        {"co2_ppm": 1900, "temperature_c": 23.5, "pm25_ugm3": 3, "occupied": 1}
    ]


def test_the_entities_of_one_esphome_device_are_one_room(read):
    states = {
        "co2": 900,
        "esp_temperature": 34,
        "scd40_temperature": 24,
        "sen55_temperature": 22,
        "sen55_humidity": 40,
        "pm_2_5mm_weight_concentration": 4,
    }
    rows = "".join(f"sensor.hall_{name},{state},2026-03-16T09:00:00Z\n" for name, state in states.items())
    log = read(f"entity_id,state,last_changed\n{rows}")
    assert [*by_room(log).values()] == [{T: 22, RH: 40, CO2: 900, "pm25_ugm3": 4}]

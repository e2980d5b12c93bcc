import ssl
import time

import pytest

from edge_agent.errors import InputError
from tests.support.servers import Certificates, free_port
from tests.support.sources import Home, sensing

CO2, DEGREES, RH = ("carbon_dioxide", "ppm"), ("temperature", "°C"), ("humidity", "%")


@pytest.fixture
def home(monkeypatch):
    monkeypatch.setattr("edge_agent.sensors.home_assistant.follower.SETTLE", 0.02)
    monkeypatch.setattr("edge_agent.sensors.remote.Remote.pauses", (0.02, 0.1))
    monkeypatch.setattr("edge_agent.sensors.link.GRACE", 0)
    with Home() as home:
        home.add("sensor.study_co2", "Study", 800, *CO2, device="Aranet")
        yield home


def values(home, *rooms, **keys):
    with sensing(*rooms or [("*", home.table | keys)]) as sensors:
        return {room: reading.values for room, reading in sensors.take().items()}


def trouble(sensors):
    return sensors.health()["drivers"]["home_assistant"]["error"]


def test_areas_become_rooms(home):
    home.add("sensor.t", "Guest bedroom", 68, "temperature", "°F", device="lumi.weather")
    home.add("sensor.b", None, 14, "battery", "%", device="lumi.weather", entry={"ec": 1})
    home.add("binary_sensor.m", "Guest bedroom", "on", "motion")
    home.add("sensor.lux", "Stairs", 20, "illuminance", "lx")
    home.add("sensor.nowhere", None, 2000, *CO2)
    home.areas["guest_bedroom"]["floor_id"] = "up"
    with sensing(("*", home.table)) as sensors:
        study, bedroom = map((readings := sensors.take()).pop, ("study", "guest_bedroom"))
        assert [each.battery for each in sensors.buffers() if each.battery] == [14]
    assert readings == {}
    assert (study.values, study.name, study.profile, study.partial) == (
        {"co2_ppm": 800},
        "Study",
        "home",
        False,
    )
    assert bedroom.values == pytest.approx({"temperature_c": 20, "occupied": 1})
    assert (bedroom.profile, bedroom.tags) == ("bedroom", {"floor": "Upstairs"})
    assert all(
        each.endswith(("list", "display", "config", "ping", "events", "entities")) for each in home.asked
    )


READ = [
    ("voc", 2.5, "volatile_organic_compounds_parts", "ppm", "tvoc_ugm3", 5725),
    ("voc", 0.3, "volatile_organic_compounds", "mg/m³", "tvoc_ugm3", 300),
    ("formaldehyde", 0.09, "volatile_organic_compounds", "mg/m³", "hcho_ugm3", 90),
    ("hcho", 40, None, "μg/m³", "hcho_ugm3", 40),
    ("sgp41_voc_index", 140, "aqi", None, "voc_index", 140),
    ("radon", 4, "radon", "pCi/L", "radon_bqm3", 148),
    ("boiler_co", 60, "carbon_monoxide", "ppm", "co_ppm", 60),
    ("first_floor_temperature", 293.15, "temperature", "K", "temperature_c", 20),
    ("noise", 41, "sound_pressure", "dB", "sound_dba", 41),
]


def test_each_entity_is_read_in_its_own_unit(home):
    for number, (name, value, kind, unit, *_) in enumerate(READ):
        home.add(f"sensor.{name}_{number}", f"A{number}", value, kind, unit)
    found = values(home)
    for number, (*_, quantity, true) in enumerate(READ):
        assert found[f"a{number}"] == pytest.approx({quantity: true})


def test_what_does_not_measure_the_room_is_left_out(home):
    for name in ("dew_point", "target_temperature", "supply_air_temperature", "floor_temperature", "cpu"):
        home.add(f"sensor.{name}", "Study", 5, *DEGREES)
    home.add("sensor.sgp30_eco2", "Study", 3000, *CO2, entry={"en": "eCO2"})
    home.add("sensor.taupunkt", "Study", 9, *DEGREES, entry={"en": "Kastepiste", "tk": "dew_point"})
    home.add("sensor.relay", "Study", 58, *DEGREES, entry={"ec": 1})
    home.add("sensor.phone", "Study", 31, *DEGREES, entry={"pl": "mobile_app"})
    home.add("sensor.cold", "Study", -19, *DEGREES, device="Freezer")
    for device, kind in (("Plug", "power"), ("Fern", "moisture")):
        home.add(f"sensor.{device}_a", "Study", 40, *DEGREES, device=device)
        home.add(f"sensor.{device}_b", "Study", 30, kind, device=device)
    home.add("sensor.own", "Study", 2500, *CO2, device="Own")
    home.devices["Own"]["manufacturer"] = "Roomgrade"
    assert values(home) == {"study": {"co2_ppm": 800}}
    assert values(home, entities={"sensor.own": "co2"}) == {"study": {"co2_ppm": 800}}
    assert values(home, entities={"sensor.cpu": "temperature"})["study"]["temperature_c"] == 5


def test_an_areas_name_is_not_its_sensors(home):
    home.add("sensor.max_room_co2", "Max room", 1900, *CO2)
    home.add("sensor.max_room_co2_max", "Max room", 3000, *CO2)
    home.add("sensor.grid_co2_intensity", "Max room", 310, None, "gCO2eq/kWh")
    with sensing(("*", home.table)) as sensors:
        room = sensors.take()["max_room"]
    assert (room.values, room.partial) == ({"co2_ppm": 1900}, False)


def test_two_homes_keep_their_rooms_apart(home):
    with Home() as flat:
        flat.add("sensor.co2", "Study", 1500, *CO2)
        with pytest.raises(InputError, match="room_prefix"):
            values(home, ("*", home.table), ("*", flat.table))
        rooms = values(home, ("*", home.table), ("*", flat.table | {"room_prefix": "flat-"}))
    assert rooms == {"study": {"co2_ppm": 800}, "flat-study": {"co2_ppm": 1500}}


def test_tls(tmp_path):
    certificates, context = Certificates(tmp_path), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates.server_cert, certificates.server_key)
    with Home(context) as home:
        home.add("sensor.co2", "Study", 800, *CO2)
        assert values(home, ca_file=str(certificates.ca)) == {"study": {"co2_ppm": 800}}
        with sensing(("*", home.table)) as sensors:
            assert "is not trusted" in trouble(sensors)


def test_several_sensors_never_hide_the_worst(home):
    home.add("sensor.z_co2", "Study", 2100, *CO2, device="Aranet")
    home.add("sensor.a", "Study", 21.5, *DEGREES)
    home.add("sensor.b", "Study", 15, *DEGREES)
    home.add("climate.valve", "Study", "heat", current_temperature=33)
    assert values(home) == {"study": {"co2_ppm": 2100, "temperature_c": 15}}
    home.areas["study"]["temperature_entity_id"] = "sensor.a"
    assert values(home)["study"]["temperature_c"] == 21.5


def test_a_thermostat_serves_in_home_assistants_unit_and_is_missed(home):
    home.config["unit_system"]["temperature"] = "°F"
    home.add("climate.hall", "Hall", "heat", current_temperature=68, temperature=75)
    home.add("climate.remote", "Den", "cool", current_temperature=None, temperature=75)
    with sensing(("*", home.table)) as sensors:
        assert (readings := sensors.take()).keys() == {"study", "hall"}
        assert readings["hall"].values == pytest.approx({"temperature_c": 20})
        home.set("climate.hall", "heat", current_temperature=None)
        sensors.until(lambda rooms: rooms["hall"].missing == {"temperature_c": "silent"})


def test_the_weather_is_the_outdoors_and_a_garden_sensor_comes_first(home):
    home.add("weather.cabin", None, "snowy", temperature=-20, humidity=99, temperature_unit="°C")
    home.add("weather.forecast_home", None, "rainy", temperature=41, humidity=80, temperature_unit="°F")
    home.add("sensor.city_pm", None, 70, "pm25", "μg/m³", entry={"pl": "waqi"})
    outside = {"temperature_c": 5, "humidity_pct": 80, "pm25_ugm3": 70}
    assert values(home)["(outdoors)"] == pytest.approx(outside)
    home.add("sensor.t", "Garden", 7, *DEGREES)
    with sensing(("*", home.table)) as sensors:
        readings = sensors.take()
    assert readings.keys() == {"study", "(outdoors)"}
    assert (readings["(outdoors)"].outdoors, readings["(outdoors)"].values["temperature_c"]) == (True, 7)
    with sensing(("study", {"driver": "home_assistant"}), outdoor={"sensors": [home.table]}) as sensors:
        assert sensors.take()["(outdoors)"].values == outside | {"temperature_c": 7}


def test_a_named_room_takes_its_area_and_skip_leaves_one_out(home):
    home.add("sensor.k", "Kitchen", 500, *CO2)
    home.add("sensor.g", "Garage", 500, *CO2)
    office = {"driver": "home_assistant", "area": "study"}
    rooms = [("*", home.table | {"skip": ["gar*"]}), ("office", office)]
    assert values(home, *rooms) == {"office": {"co2_ppm": 800}, "kitchen": {"co2_ppm": 500}}
    with sensing(("studdy", home.table)) as sensors:
        assert sensors.take()["studdy"].partial
        assert "Did you mean 'study'" in trouble(sensors)


def test_a_value_that_cannot_be_believed_is_missing(home):
    home.add("sensor.voc", "Study", 3, "volatile_organic_compounds_parts", "level")
    home.add("sensor.frozen", "Study", 21.3, *DEGREES, age=3 * 86_400)
    home.add("sensor.rh", "Study", "unknown", *RH)
    with sensing(("*", home.table)) as sensors:
        study = sensors.take()["study"]
        assert study.missing == {"tvoc_ugm3": "unread", "temperature_c": "stuck", "humidity_pct": "silent"}
        assert "sensor.voc has the unit 'level'" in study.fixes["tvoc_ugm3"]
        for state, reason in (("unavailable", "offline"), ("8,12", "garbled"), ("nan", "garbled")):
            home.set("sensor.study_co2", state)
            sensors.until(lambda rooms, reason=reason: rooms["study"].missing["co2_ppm"] == reason)
        home.set("sensor.study_co2", 900)
        home.set("sensor.frozen", 21.4)
        sensors.until(lambda rooms: rooms["study"].values == {"co2_ppm": 900, "temperature_c": 21.4})


def test_a_device_that_has_stopped_changing_is_missed_by_its_own_pace(home, monkeypatch):
    later, clock = [0], time.monotonic
    monkeypatch.setattr("edge_agent.sensors.Hardware.monotonic", staticmethod(lambda: clock() + later[0]))
    monkeypatch.setattr("edge_agent.sensors.home_assistant.follower.HEARTBEAT", 0.02)
    home.add("sensor.slow", "Den", 900, *CO2, device="Slow")
    with sensing(("*", home.table)) as sensors:
        for turn in range(1, 51):
            later[0] += 1800
            home.set("sensor.slow", 900 + turn) if turn % 8 == 2 else None
            home.set("sensor.study_co2", 800 + turn)
            sensors.until(lambda rooms, turn=turn: rooms["study"].values == {"co2_ppm": 800 + turn})
        later[0] += 2 * 3600
        rooms = sensors.until(lambda rooms: rooms["den"].values)
        assert rooms["study"].missing == {"co2_ppm": "silent"}
        home.set("sensor.study_co2", 700)
        sensors.until(lambda rooms: rooms["study"].values == {"co2_ppm": 700})


@pytest.mark.parametrize("changed", [False, True])
def test_a_devices_pace_outlives_a_restart(home, monkeypatch, changed):
    later, clock = [0], time.monotonic
    monkeypatch.setattr("edge_agent.sensors.Hardware.monotonic", staticmethod(lambda: clock() + later[0]))
    monkeypatch.setattr("edge_agent.sensors.home_assistant.follower.HEARTBEAT", 0.02)
    with sensing(("*", home.table)) as sensors:
        for turn in range(1, 51):
            later[0] += 1800
            home.set("sensor.study_co2", 800 + turn)
            sensors.until(lambda rooms, turn=turn: rooms["study"].values == {"co2_ppm": 800 + turn})
        later[0] += 3600
    home.set("sensor.study_co2", 700) if changed else None
    home.add("sensor.new", "Den", 900, *CO2, device="New")
    with sensing(("*", home.table), saved=sensors.changes()) as sensors:
        later[0] += 3600
        expected = {} if changed else {"co2_ppm": "silent"}
        sensors.until(lambda rooms: rooms["den"].values and rooms["study"].missing == expected)


def test_it_follows_the_registries(home):
    home.add("sensor.t", "Den", 21, *DEGREES)
    with sensing(("*", home.table)) as sensors:
        home.areas["den"]["name"] = "Library"
        home.devices["Aranet"]["area_id"] = "den"
        home.tell("device_registry_updated")
        rooms = sensors.until(lambda rooms: rooms.keys() == {"den"} and "co2_ppm" in rooms["den"].values)
        assert (rooms["den"].name, rooms["den"].values) == ("Library", {"co2_ppm": 800, "temperature_c": 21})

        # An integration that reloads takes its states away, and one that is deleted its entities.
        home.tell("subscribe_entities", {"r": ["sensor.study_co2"]})
        sensors.until(lambda rooms: rooms["den"].missing == {"co2_ppm": "offline"})
        del home.entities["sensor.study_co2"]
        home.tell("entity_registry_updated")
        sensors.until(lambda rooms: not rooms["den"].partial)


def test_while_it_is_down_its_rooms_are_offline_even_after_a_restart(home):
    with sensing(("*", home.table)) as sensors:
        home.config["state"] = "STARTING"
        home.hang_up()
        study = sensors.until(lambda rooms: rooms["study"].missing == {"co2_ppm": "offline"})["study"]
        assert [*study.causes.values()] == [f"Home Assistant at {home.table['url']}"]
    with sensing(("*", home.table), saved=sensors.changes()) as sensors:
        assert sensors.take()["study"].missing == {"co2_ppm": "offline"}
        home.set("sensor.study_co2", 950)
        home.config["state"] = "RUNNING"
        sensors.until(lambda rooms: rooms["study"].values == {"co2_ppm": 950})


def test_a_steady_value_does_not_expire(home):
    with sensing(("*", home.table | {"expiry": 0.3})) as sensors:
        sensors.until(lambda rooms: rooms["study"].ages["co2_ppm"] > 0.6)


def test_a_wrong_token_or_address_is_named(home):
    with sensing(("*", home.table | {"token": "wrong-word"})) as sensors:
        assert "refused the token" in trouble(sensors)
        assert "wrong-word" not in str(sensors.health())
    with sensing(("*", home.table | {"url": f"http://127.0.0.1:{free_port()}"})) as sensors:
        assert "Cannot reach" in trouble(sensors)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "needs url"),
        ({"url": "127.0.0.1:1", "token": "x"}, "http://HOST:8123"),
        ({"url": "http://127.0.0.1:1"}, "'token' is missing"),
        ({"entities": {"sensor.a": "c02"}}, "Unknown quantity"),
    ],
)
def test_bad_settings(keys, message):
    with pytest.raises(InputError, match=message), sensing(("*", {"driver": "home_assistant", **keys})):
        pass

"""A probe that hangs outdoors under a name that does not say so."""

import math

import pytest

from edge_agent.errors import InputError
from tests.support.logs import days, log


def weather(hour, late=0):
    return 6 + 5 * math.sin((hour - late - 9) * math.pi / 12)


def house(third, station=True):
    """Two heated rooms and a third probe, with or without a weather station's column."""

    def cells(hour):
        return f"21,40,19.5,45,{third(hour):.1f},80" + f",{weather(hour):.1f}" * station

    return log("T1,RH_1,T2,RH_2,T3,RH_3" + ",T_out" * station, cells, days(3, every=30))


def test_a_probe_that_keeps_up_with_the_weather_is_no_room(read):
    found = read(text := house(lambda hour: weather(hour) + 0.7))
    assert found.rooms == ["1", "2"]
    assert "Took '3' to be the outdoors, and not a room." in found.notes
    assert read(text, columns=["@3=indoors"]).rooms == ["1", "2", "3"]
    assert read(text, rooms=["3"]).rooms == ["3"]


@pytest.mark.parametrize("station", [True, False])
def test_an_unheated_room_is_still_graded(read, station):
    assert read(house(lambda hour: 8 + weather(hour, late=4) / 4, station)).rooms == ["1", "2", "3"]


def test_without_the_weather_a_probe_that_swings_like_it_is_asked_about(read):
    with pytest.raises(InputError, match=r"(?s)from 1 to 11 °C.*'@3=outdoors'.*'@3=indoors'"):
        read(text := house(weather, station=False))
    found = read(text, columns=["@3=outdoors"])
    assert (found.rooms, found.frame["outdoor_c"].max()) == (["1", "2"], 11)
    assert read(text, columns=["@3=indoors"]).rooms == ["1", "2", "3"]


def test_a_room_that_is_named_or_measures_its_air_is_never_taken_for_the_outdoors(read):
    def cells(hour):
        return f"21,{weather(hour):.1f},{weather(hour):.1f},900,{weather(hour):.1f}"

    text = log("Hall temp,Garage temp,Hut temp,Hut CO2,T_out", cells, days(3, every=30))
    assert read(text).rooms == ["Garage", "Hall", "Hut"]


def test_a_sensor_called_external_is_the_outdoors(read):
    found = read("time,sensor,temp\n2026-03-16 09:00,External,4\n2026-03-16 09:00,Gallery,20\n")
    assert [(row.room, row.values) for row in found.rows()] == [
        ("Gallery", {"temperature_c": 20, "outdoor_c": 4})
    ]

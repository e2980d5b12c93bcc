"""CO2 in simulated rooms whose air flow is known, with what makes it hard to tell from a real sensor."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

MONDAY = 1_767_571_200
"""5 January 2026, 00:00."""
HOURS = {"classroom": (8, 16), "office": (8, 18), "meeting": (8, 18), "bedroom": (22, 7)}
BREATH = {"classroom": 0.004, "office": 0.005, "meeting": 0.005, "bedroom": 0.0036}
"""Litres of CO2 a second, for each person."""


@dataclass
class Room:
    kind: str = "classroom"
    air_changes: float = 3.0
    leakage: float = 0.25
    people: int = 26
    volume: float = 180
    every_min: float = 5
    noise: float = 8
    lag_min: float = 2
    offset: float = 0
    stay: float = 0.15
    """The share of a class that stays through a break."""
    wander: float = 0.0
    """Comings and goings an hour in a lesson."""
    unmixed: float = 0.0
    """How far the air at the sensor strays from the room's, as a share of its CO2 above outdoors."""
    weather: float = 0.0
    """How much the air flow differs from day to day."""
    airing: float = 1.0
    """Times the air flow, in a break."""
    fan: tuple[float, float] | None = None
    """The hours between which the air flows. By default, while people are in."""

    @classmethod
    def random(cls, random, kind, rough):
        """`rough` adds imperfect mixing, drifting head counts, weather and open windows."""
        people, space = {
            "classroom": (random.integers(16, 33), random.uniform(5.5, 9)),
            "office": (random.integers(1, 13), random.uniform(18, 35)),
            "meeting": (random.integers(6, 15), random.uniform(5, 10)),
            "bedroom": (random.integers(1, 3), random.uniform(15, 30)),
        }[kind]
        low, high = {"bedroom": (0.3, 2.5), "office": (0.5, 4)}.get(kind, (0.6, 7))
        rate = float(np.exp(random.uniform(np.log(low), np.log(high))))
        room = cls(kind, rate, min(rate, random.uniform(0.08, 0.5)), int(people), people * space)
        room.every_min = random.choice([1, 2, 5, 5, 10, 15])
        room.noise, room.lag_min = random.uniform(3, 25), random.uniform(0.5, 5)
        room.offset, room.stay = random.uniform(-50, 70), random.uniform(0, 0.4)
        if rough:
            room.wander, room.unmixed = random.uniform(0, 3), random.uniform(0, 0.04)
            room.weather, room.airing = random.uniform(0, 0.2), random.choice([1, 1, 2.5])
        return room


class Trace(NamedTuple):
    times: np.ndarray
    co2: np.ndarray
    in_hours: np.ndarray
    people: np.ndarray


def _day(room, random):
    """The head count for each minute from midnight to noon of the next day, and which minutes are breaks."""
    heads, breaks = np.zeros(2160), np.zeros(2160, bool)

    def visit(start, end, spread, count):
        for _ in range(count):
            heads[int(random.normal(start, spread)) : int(random.normal(end, spread))] += 1

    if room.kind == "classroom":
        start, lesson = 490 + room.people % 4 * 10, (45, 50, 60, 90)[int(room.volume) % 4]
        present, home = random.binomial(room.people, 0.94), random.uniform(840, 950)
        while start + lesson < home:
            pause = 55 if 700 < start + lesson < 790 else random.choice([5, 10, 15, 20])
            if random.random() < 0.9:
                visit(start, start + lesson, 1.2, present - random.integers(3))
                for _ in range(random.poisson(room.wander * lesson / 60)):
                    heads[start + random.integers(lesson) : start + lesson] += random.choice([-2, -1, 1, 2])
            start += lesson + pause
            if start + lesson < home:
                heads[start - pause : start] += random.binomial(present, room.stay)
                breaks[start - pause : start] = True
    elif room.kind == "office":
        for _ in range(max(1, random.binomial(room.people, 0.85))):
            mine = np.zeros(2160)
            mine[int(random.normal(520, 20)) : int(random.normal(1020, 30))] = 1
            away = [(random.normal(735, 10), 50)] * (random.random() > room.stay)
            away += [
                (random.uniform(560, 980), random.uniform(10, 70)) for _ in range(int(room.wander + 0.5))
            ]
            for start, length in away:
                mine[int(start) : int(start + length)] = 0
            heads += mine
    elif room.kind == "meeting":
        start = 510 + random.integers(90)
        while start < 960:
            length = random.choice([30, 60, 60, 90, 120])
            visit(start, start + length, 2, random.integers(room.people // 2, room.people + 1))
            start += length + random.choice([10, 30, 60, 90])
    else:
        visit(random.normal(1370, 25), random.normal(1860, 20), 8, room.people)
    return heads.clip(0), breaks


def _lagged(values, keep, start):
    """Each value moves the last result towards it, but for the share `keep`."""
    found = []
    for value, share in zip(values.tolist(), np.broadcast_to(keep, len(values)).tolist(), strict=True):
        start = value + (start - value) * share
        found.append(start)
    return np.array(found)


def simulate(room, days, random, closed=(), scale=lambda day: 1.0):
    """From `MONDAY`. Nobody comes on the days numbered in `closed`, and `scale` changes a day's air flow."""
    count = days * 1440
    heads, rates = np.zeros(count + 720), np.full(count + 720, room.leakage)
    for day in range(days):
        if day in closed or (day % 7 > 4 and room.kind != "bedroom"):
            continue
        today, breaks = _day(room, random)
        minutes = slice(day * 1440, day * 1440 + 2160)
        heads[minutes] += today
        used = np.flatnonzero(today) if today.any() else [0]
        start, end = (int(60 * hour) for hour in room.fan) if room.fan else (used[0], used[-1] + 1)
        flow = room.air_changes * scale(day) * np.exp(random.normal(0, room.weather))
        rates[minutes][start:end] = flow * np.where(breaks[start:end], room.airing, 1)
    heads, rates = heads[:count], rates[:count]

    def wobble(minutes):
        keep = np.exp(-1 / minutes)
        return _lagged(random.normal(size=count), keep, 0) * np.sqrt((1 + keep) / (1 - keep))

    breath = BREATH[room.kind] * 3600 * 1000 / room.volume * (1 + room.unmixed * wobble(45))
    excess = _lagged(heads * breath / rates, np.exp(-rates / 60), 0) * (1 + room.unmixed * wobble(6))
    sensed = _lagged(excess, np.exp(-1 / room.lag_min), 0) + 420 + 5 * wobble(600) + room.offset
    minutes = np.arange(random.uniform(0, room.every_min), count - 1, room.every_min)
    co2 = np.interp(minutes, np.arange(count), sensed) + random.normal(0, room.noise, len(minutes))
    start, end = HOURS[room.kind]
    in_hours = (minutes / 60 - start) % 24 < (end - start) % 24
    in_hours &= (minutes // 1440 % 7 < 5) | (room.kind == "bedroom")
    return Trace(MONDAY + 60 * minutes, co2.round(), in_hours, heads[minutes.astype(int)])


def staffed(random, days, people=3, by_day=0, breaks=4, shifts=True, wind=0.08, weekends=True):
    """A control room: `people` round the clock, each with so many `breaks` a day, and more `by_day`."""
    minutes = np.arange(days * 1440)
    weekday = minutes // 1440 % 7 < 5
    in_hours = weekday & (abs(minutes / 60 % 24 - 13) < 5)
    heads = people + by_day * in_hours + shifts * random.choice([-1, 0, 0, 0, 1], days * 3).repeat(480)
    for start in random.choice(minutes, days * people * breaks):
        heads[start : start + random.integers(5, 30)] -= 1
    heads = heads.clip(0) * (weekday | weekends)
    rate, level = random.uniform(1, 5), random.uniform(150, 450)
    rates = rate * np.exp(np.interp(minutes, minutes[::240], random.normal(0, wind, days * 6)))
    excess = _lagged(heads / people * level * rate / rates, np.exp(-rates / 60), level)
    co2 = 420 + excess + random.normal(0, random.uniform(3, 15), len(minutes))
    return Trace(*(each[::5] for each in (MONDAY + 60.0 * minutes, co2.round(), in_hours, heads)))

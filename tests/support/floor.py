"""CO2 on a simulated office floor. It shares no code with `air.py`, and its people are harder to follow.

Each has habits and a breath of their own. Arrivals trail off late, and groups leave for meetings. The air is
moved by a timer, by presence or by the wind, and reaches the sensor through a second zone.
"""

import numpy as np

from tests.support.air import MONDAY, Trace


def _breathed(random, people, days):
    """Litres of CO2 a second, for each minute of each day."""
    breath, spread = random.normal(0.005, 0.0006, people), random.uniform(10, 45)
    habits, lunch_spread = random.normal(525 - 1.4 * spread, 0.7 * spread, people), random.uniform(5, 30)
    lunching, errands = random.uniform(0.3, 0.95), random.uniform(0.5, 4)
    there = np.zeros((days, people, 1440), bool)
    for day in (there[each] for each in range(days) if each % 7 < 5):
        for person in np.flatnonzero(random.random(people) < 0.8):
            start = habits[person] + random.gamma(4, 0.35 * spread)
            end = start + random.normal(505, 25)
            away = [
                (random.uniform(start, end), random.exponential(15)) for _ in range(random.poisson(errands))
            ]
            away += [(random.normal(735, lunch_spread), random.uniform(30, 65))] * (
                random.random() < lunching
            )
            day[person, int(start) : int(end)] = True
            for left, minutes in away:
                day[person, int(left) : int(left + minutes)] = False
        for start in random.choice([600, 660, 840, 900], random.poisson(1)):
            day[random.random(people) < random.uniform(0.1, 0.4), start : start + random.choice([30, 60])] = (
                False
            )
    return breath @ there


def floor(random, people, days=12):
    """Its air changes an hour, and its trace."""
    rate, breathed = np.exp(random.uniform(np.log(0.5), np.log(4))), _breathed(random, people, days)
    minutes = np.arange(days * 1440)
    hours, weekday = minutes / 60 % 24, minutes // 1440 % 7 < 5
    timer = weekday & (hours > random.uniform(6, 7.5)) & (hours < random.uniform(17.5, 20))
    presence = (breathed.cumsum(1) > 0) & (np.roll(breathed, 10, 1)[:, ::-1].cumsum(1)[:, ::-1] > 0)
    running = (timer, timer, presence.ravel(), True)[random.integers(4)]
    wind = np.exp(np.interp(minutes, minutes[::240], random.normal(0, 0.08, days * 6)))
    rates = np.where(running, rate * wind, random.uniform(0.1, 0.4)) / 60
    sources = breathed.ravel() * 6e4 / (people * random.uniform(20, 40))

    room = zone = sensed = 0.0
    (mixing, lag), excess = (1 - np.exp(-1 / random.uniform(0.5, 3, 2))).tolist(), []
    for source, each in zip(sources.tolist(), rates.tolist(), strict=True):
        room += (source - each * room) * (1 - each / 2)
        zone += (room - zone) * mixing
        sensed += (zone - sensed) * lag
        excess.append(sensed)
    co2 = np.array(excess) + 425 + 10 * np.cos((hours - 5) / 12 * np.pi)
    co2 = co2 * random.normal(1, 0.02) + random.normal(random.normal(0, 30), random.uniform(3, 15), len(co2))
    columns = (
        MONDAY + 60.0 * minutes,
        co2.round(),
        weekday & (hours >= 8) & (hours < 18),
        breathed.ravel() / 0.005,
    )
    every = random.choice([1, 5, 5, 10])
    return rate, Trace(*(each[::every] for each in columns))

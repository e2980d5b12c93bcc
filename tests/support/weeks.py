"""Weeks of a node's history, graded and journalled as it would have."""

from datetime import timedelta

from edge_agent.config import parse_config
from edge_agent.records.build import Observation
from edge_agent.sensors import Reading
from edge_agent.service.node import Node

STEP = timedelta(minutes=30)
_HEALTHY = {"co2_ppm": 500, "temperature_c": 23.0, "humidity_pct": 45}


def table(folder, rooms, tags):
    """A configuration whose rooms are in use for 50 hours a week."""
    common = {"timezone": "UTC", "hours": "Mon-Fri 08:00-18:00"}
    return {
        "node": "test",
        "interval": STEP.seconds,
        "trust_clock": True,
        "data_dir": str(folder / "data"),
        "rooms": [
            {"id": id, "name": id.title(), "tags": tags.get(id, {}), **common}
            | {"sensors": [{"driver": "mqtt", "topic": f"sensors/{id}", "quantity": "co2_ppm"}]}
            for id in rooms
        ],
    }


def live_through(settings, rooms, start, end):
    """Each of `rooms` gives, for a time, what differs from a healthy room, or None for no record."""
    node = Node(parse_config(settings | {"alerts": {"enabled": False}}))
    for time in (start + STEP * step for step in range((end - start) // STEP)):
        healthy = {name: value + time.hour % 2 / 100 for name, value in _HEALTHY.items()}  # Not frozen.
        observations = [
            Observation(
                room, Reading(healthy | values, [], {}, {}, False), time.timestamp(), time, time.timestamp()
            )
            for room in node.live.rooms().values()
            if (values := rooms[room.id](time)) is not None
        ]
        node.pipeline.process(observations)
        node.sync()
    node.stop()

"""`roomgrade init`."""

import sys
from typing import Annotated

import typer

from edge_agent.cli._flags import repeated
from edge_agent.cli.run import DEFAULT_CONFIG, ConfigOption
from edge_agent.cli.scan import BusOption
from edge_agent.errors import Failure, InputError


def init(
    config: ConfigOption = DEFAULT_CONFIG,
    room: Annotated[
        str | None, typer.Option(metavar="NAME", help="The default is the machine's name.")
    ] = None,
    profile: Annotated[
        str | None, typer.Option(metavar="KIND", help="The default suits the sensors.")
    ] = None,
    mqtt: Annotated[str | None, typer.Option(metavar="URL", help="The broker to publish to.")] = None,
    serial: Annotated[
        list[str] | None, repeated("--serial", "SENSOR=PORT", "A serial sensor, as in mhz19=/dev/serial0.")
    ] = None,
    source: Annotated[
        list[str] | None,
        repeated(
            "--source",
            "KIND[=WHERE]",
            "A system that has sensors: home_assistant=URL, bacnet=SPREADSHEET, or an MQTT preset "
            "such as zigbee2mqtt.",
        ),
    ] = None,
    token_file: Annotated[
        str | None, typer.Option(metavar="PATH", help="A file with Home Assistant's token, or ttn's API key.")
    ] = None,
    outdoor: Annotated[
        str | None, typer.Option(metavar="LAT,LON", help="Take this place's weather from open-meteo.com.")
    ] = None,
    buses: BusOption = None,
) -> None:
    """Write a configuration for wired sensors, and for systems that have their own. At a terminal, ask."""
    import shlex
    import socket

    from edge_agent.commissioning import choices, draft, interview
    from edge_agent.commissioning.survey import show, survey
    from edge_agent.core.settings import user_path
    from edge_agent.sensors import Hardware

    config, asking = user_path(config).absolute(), sys.stdin.isatty()
    draft.require_unused(config)
    wired = [choices.serial_table(choice) for choice in serial or ()]
    broker = choices.broker_table(mqtt) if mqtt else {}
    token = {"file": str(user_path(token_file).absolute())} if token_file else None
    sources = [choices.source_table(choice, token) for choice in source or ()]
    outdoors = choices.outdoor_table(outdoor) if outdoor else None

    found = survey(Hardware(), buses)
    if found.parts or not sources:
        show(found)
        print()
    wired = [choices.with_stable_port(table, found.ports) for table in wired]
    if asking and not wired:
        wired = interview.ask_ports(found.ports)
    sensors = [*(part.table for _, part in found.parts if part.table), *wired]
    if asking and not sources:
        sources = interview.ask_sources()
    if not (sensors or sources):
        raise Failure(
            "There is no sensor to configure, so nothing was written. Check the wiring, name serial sensors "
            "with --serial, or name a system that has sensors, as in --source zigbee2mqtt."
        )
    drivers = {table["driver"] for table in sources}
    listens = any(table["driver"] == "mqtt" and "broker" not in table for table in sources)
    for table in sources:
        if table["driver"] == "home_assistant" and not (token or asking):
            raise InputError(
                "Home Assistant needs a long-lived access token. Name its file with --token-file."
            )
        if table["driver"] == "home_assistant":
            table["token"] = token or interview.ask_token()

    rooms = []
    if sensors:
        room = room or (interview.ask_room(socket.gethostname()) if asking else socket.gethostname())
        kind = profile or (interview.ask_profile() if asking else "office")
        rooms.append(draft.wired_room(room, kind, sensors, found.ports))
    for table in sources:
        unknown = asking and not profile and table["driver"] == "bacnet"
        rooms.append(
            draft.found_rooms(table, interview.ask_profile("Most rooms' kind") if unknown else profile)
        )
    if asking:
        broker = broker or interview.ask_broker(needed=listens)
        if not (outdoors or "home_assistant" in drivers):  # It has a weather of its own.
            outdoors = interview.ask_outdoors()
    if listens and not broker:
        raise InputError("These sensors report to an MQTT broker. Name it with --mqtt.")

    text = draft.draft(broker, outdoors, rooms)
    draft.write_new(config, text)
    check = "sudo -u roomgrade roomgrade check"
    if config != DEFAULT_CONFIG:
        check = f"roomgrade check --config {shlex.quote(str(config))}"
    print(f"Wrote {config}. Read it through, then try it with: {check}")

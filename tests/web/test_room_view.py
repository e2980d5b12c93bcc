"""What a room's page says of each kind of record, and its chart, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE, button
from tests.support.gallery import FINE, ROOMS, SINK, VENTILATION, WEATHER, furnish, sensor, without
from tests.support.nodes import running
from tests.support.scene import NOW, Scene, record, records


@pytest.fixture
def scene(tmp_path):
    with Scene(tmp_path, interval=2) as running:
        running.live.age = lambda: 0.0
        yield running


def row(page, quantity):
    return page.locator(f"[data-quantity={quantity}]")


def test_an_incomplete_room_says_so_and_shows_what_is_held(scene, visit):
    furnish(scene)
    page = visit("#/rooms/incomplete")
    expect(page.locator(".verdict")).to_have_text("GoodIncompleteMissing: CO2")
    expect(page.locator("#pulse")).to_have_text("Incomplete")
    expect(page.locator("[data-domain=air] header")).to_have_text("AirIncomplete")
    expect(row(page, "co2_ppm")).to_have_text(re.compile("CO2560 ppm.*Offline · Its last value still counts"))
    expect(page.locator(".sensors li").first).to_contain_text("heard 11 minutes agoOffline")

    page.evaluate("location.hash = '#/rooms/dead'")
    expect(page.locator(".verdict")).to_have_text("No sensor is reportingBy its last values:Poor")
    expect(page.locator("#pulse")).to_have_text("Silent")


def test_no_sensor_is_working_while_the_records_have_stopped(scene, visit):
    scene.add()
    scene.health = {"sensors": {"sensors": [sensor("lab", "desk")], "drivers": {}}}
    page = visit()
    expect(page.locator("main")).to_contain_text("Working")
    scene.stall(600)
    expect(page.locator("main")).not_to_contain_text("Working")


def test_a_danger_is_announced_and_outlasts_the_records(scene, visit):
    scene.add(readings=FINE | {"temperature_c": 38.0})
    page = visit()
    expect(page.locator(".hero")).to_contain_text("not a certified CO alarm")
    scene.add(**ROOMS["danger"])
    expect(page.get_by_role("alert")).to_have_text("Danger: Carbon monoxide 150 ppm. Act now.")
    expect(page.locator(".hero h2")).to_have_text("Danger")
    expect(page.locator(".hero")).to_contain_text("not a certified CO alarm")
    expect(page).to_have_title(re.compile("^Danger · "))
    scene.stall(600)
    expect(page.get_by_role("alert")).to_contain_text("Danger when last heard")


def test_hazards_ages_the_outdoors_ventilation_and_health(scene, visit):
    furnish(scene)
    page = visit("#/rooms/everything")
    for hazard in ("co_ppm", "o3_ugm3", "pm10_ugm3", "radon_bqm3"):
        expect(row(page, hazard).locator(".scale")).to_be_visible()
    expect(row(page, "radon_bqm3")).to_contain_text(
        "Measured 25 minutes ago · Judged by its mean of days, 140"
    )
    expect(row(page, "radon_bqm3").locator(".on")).to_have_attribute("data-grade", "good")
    expect(page.locator(".window")).to_have_text("Opening a window helps now.")
    expect(page.locator(".outdoors")).to_contain_text("Temperature12.5 °C")
    expect(page.locator(".ventilation")).to_contain_text("2.1 an hourlikely 1.8 to 2.4For each person4.6 L/s")
    expect(page.locator(".heading")).to_contain_text("Battery low")
    parts = page.locator(".parts li")
    expect(parts).to_contain_text(
        ["battery 9% · heard 25 minutes agoBattery low", "open_meteoOutdoorsWorking"]
    )
    expect(parts).to_contain_text(["Open-MeteosourceConnected", "outlasts an outage of 17 days"])
    expect(parts).to_contain_text(
        ["MQTT alertsNothing sent yet", "InfluxDB cloud9 sent", "Notifications night9 sent"]
    )


def test_a_fan_that_is_off_for_part_of_the_day_is_named(scene, visit):
    scene.add(ventilation=VENTILATION)
    card = visit().locator(".ventilation")
    expect(card).to_contain_text("likely 1.8 to 2.4")
    expect(card).not_to_contain_text("timer")
    scene.add(ventilation=VENTILATION | {"interval": [0.3, 2.4]})
    expect(card).to_contain_text("check its timer")


def test_what_is_not_known_of_the_surroundings_is_said(scene, visit):
    scene.add()
    page = visit()
    expect(page.locator(".surroundings .card")).to_contain_text(["weather is not known", "Cannot tell yet"])
    scene.add(readings=FINE | {"outdoor_mean_c": 4.0}, assumed={"outdoor_mean_c": 4.0})
    expect(page.locator(".outdoors")).to_contain_text("4.0 °CAssumed")
    scene.add(readings=FINE | WEATHER | {"outdoor_pm25_ugm3": 120.0})
    expect(page.locator(".window")).to_have_text("Keep the windows closed.")


def test_the_thermal_card_follows_the_basis(scene, visit):
    scene.add(**ROOMS["adaptive"])
    page = visit()
    warmth, footer = row(page, "pmv"), page.locator("[data-domain=thermal] footer")
    expect(warmth).to_have_text("WarmthA little warm By what people expect in this weather")
    expect(warmth.locator(".on")).to_have_attribute("data-grade", "good")
    expect(footer).to_contain_text(re.compile(r"PMV, not used for the grade \+1\.\d\d"))

    scene.add(readings=FINE | {"vote_basis": 1, "vote_offset": 0.9, "vote_slope": 0})
    thermal = scene.live.records()["lab"]["domains"]["thermal"]
    assert abs(thermal["pmv"]) < 0.2 < 0.5 < thermal["sensation"] < 1
    expect(warmth).to_contain_text(f"Warmth, by votes+{thermal['sensation']:.2f}")
    expect(warmth.locator(".on")).to_have_attribute("data-grade", "fair")


def test_a_record_of_the_first_release_shows(scene, visit):
    scene.add()
    old = {
        key: value for key, value in record().items() if key not in ("danger", "held", "window", "context")
    }
    del old["domains"]["thermal"]["basis"], old["domains"]["thermal"]["sensation"]
    scene.live.update([old])
    scene.remember([old])
    page = visit()
    expect(page.locator(".hero h2")).to_have_text("Fair")
    expect(row(page, "pmv")).to_contain_text("Warmth (PMV)")
    expect(page.locator(".extremes")).to_contain_text("Highest 38")
    expect(page.locator(".outdoors")).to_have_count(0)


def test_no_value_is_rounded_onto_its_limit(scene, visit):
    scene.add(
        readings={"illuminance_lx": 299.6, "tvoc_ugm3": 210.0, "hcho_ugm3": 80.4}, estimated=["hcho_ugm3"]
    )
    scene.add("hall", readings={"illuminance_lx": 299.6})
    page = visit("#/rooms/lab")
    expect(page.locator(".value")).to_have_text(["299.6 lx", "≈ 80.4 µg/m³", "210 µg/m³"])
    page.get_by_role("link", name="All rooms").click()
    expect(page.locator(".tile[data-key=hall]")).to_contain_text("Illuminance 299.6 lx")


def test_an_error_is_not_taken_for_silence(tmp_path, visit):
    with Scene(tmp_path, interval=2, password="sesame") as locked:
        locked.add()
        page = visit(url=locked.page.url.replace("//", "//wall:sesame@"), expected=["429"])
        expect(page.locator(".hero h2")).to_be_visible()
        for _ in range(10):
            locked.http.get("/", auth=("", "mistyped"))
        expect(page.get_by_role("alert")).to_contain_text("Too many wrong passwords")
        page.close()


def test_alerts_fail_with_their_broker(tmp_path, mosquitto, visit):
    with running(tmp_path / "node", mosquitto, interval=0.5, web={"listen": "127.0.0.1:0"}) as node:
        page = visit(url=node.page.url)
        expect(page.locator(".delivery li").first).to_contain_text("Up to date")
        mosquitto.stop()
        expect(page.locator(".delivery li", has_text="MQTT alerts")).to_contain_text("Failing")
        page.close()


def test_each_named_sink_has_its_own_state(scene, visit):
    scene.add(**without(FINE, "co2_ppm"))
    down = SINK | {"connected": False, "error": "No route."}
    sinks = {"mqtt": SINK, "mqtt_alerts": SINK, "mqtt-far-off": down, "mqtt-far-off_alerts": down}
    scene.health = scene.health | {"sinks": sinks}
    rows = [
        "MQTT9 sentUp to date",
        "MQTT alerts9 sentUp",
        "MQTT far-off9 sentFailing",
        "off alerts9 sentFailing",
    ]
    expect(visit().locator(".delivery li")).to_contain_text(rows)


def remember_an_hour(scene):
    """An eighth of it excellent, an eighth good, and three eighths each fair and poor."""
    levels = [500.0, 900.0, 1200.0, 1200.0, 1200.0, 1600.0, 2150.0, 1600.0]
    times = range(int(NOW) - 3510, int(NOW), 22)
    scene.remember(records("lab", [{"co2_ppm": levels[index // 20]} for index in range(160)], times))


def test_the_chart_has_an_address_its_extremes_and_shares_that_add_up(scene, visit):
    scene.add()
    remember_an_hour(scene)
    page = visit()
    page.get_by_label("Quantity").select_option("co2_ppm")
    button(page, "Week").click()
    assert page.url.endswith("#/?quantity=co2_ppm&span=week")
    page.reload()
    expect(button(page, "Week")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".extremes")).to_contain_text("Highest 2150 ppm on 3 Mar, 10:15")
    expect(page.locator(".finding")).to_contain_text("Past week, in use:PoorIncomplete")
    assert sum(int(each[:-1]) for each in page.locator(".shares strong").all_inner_texts()) == 100
    shares = page.evaluate("import('./static/format.js').then((f) => f.percentages([1, 1, 3, 3]))")
    assert shares == [13, 13, 37, 37]
    scene.add(readings={"co2_ppm": 2600.0})
    expect(page.locator(".extremes")).to_contain_text("Highest 2600 ppm on 3 Mar, 10:30")


@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=str)
def test_the_readout_is_whole_wherever_one_points(scene, visit, size):
    scene.add()
    remember_an_hour(scene)
    page = visit("#/?quantity=co2_ppm&span=hour", size)
    expect(page.locator(".extremes")).to_contain_text("2150")
    page.locator(".plot").scroll_into_view_if_needed()
    plot = page.locator(".u-over").bounding_box()
    for along in (0.05, 0.45, 0.55, 0.85, 0.98):
        page.mouse.move(plot["x"] + along * plot["width"], plot["y"] + 50)
        expect(page.locator(".tip")).to_be_visible()
        tip = page.locator(".tip").evaluate(
            "(tip) => [tip.offsetLeft, tip.offsetLeft + tip.offsetWidth, tip.scrollWidth - tip.clientWidth]"
        )
        assert 0 <= tip[0] < tip[1] - 60 < plot["width"] - 59 and tip[2] == 0


def test_a_finger_drags_the_cursor(scene, visit):
    scene.add()
    remember_an_hour(scene)
    page = visit("#/?quantity=co2_ppm&span=hour", PHONE, has_touch=True)
    expect(page.locator(".extremes")).to_contain_text("2150")
    page.locator(".plot").scroll_into_view_if_needed()
    plot, screen = page.locator(".u-over").bounding_box(), page.context.new_cdp_session(page)
    for event, along, value in (
        ("touchStart", 0.08, 500),
        ("touchMove", 0.45, 1200),
        ("touchMove", 0.82, 2150),
    ):
        finger = {"x": plot["x"] + along * plot["width"], "y": plot["y"] + 50}
        screen.send("Input.dispatchTouchEvent", {"type": event, "touchPoints": [finger]})
        expect(page.locator(".tip strong")).to_have_text(f"{value} ppm")

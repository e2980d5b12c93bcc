"""The building view in Chromium."""

import pytest
from playwright.sync_api import expect

from edge_agent.net.mqtt import BrokerSettings
from tests.support.browser import button
from tests.support.gallery import FINE, furnish, without
from tests.support.scene import Scene, record
from tests.support.servers import wait_for


@pytest.fixture
def scene(tmp_path):
    with Scene(tmp_path) as running:
        running.live.age = lambda: 0.0
        yield running


def test_each_tile_reads_true(scene, visit):
    furnish(scene)
    scene.add("held", **without(FINE | {"co2_ppm": 1400.0}, "co2_ppm"))
    page = visit()
    expect(page.locator(".tile")).to_contain_text(
        [
            "DangerCarbon monoxide 150 ppm",
            "PoorCO2 3200 ppmScore 0Was excellent just now",
            "FairIncompleteLast known: CO2 1400 ppm",
            "FairCO2 1240 ppm",
            "GoodA little warm 29.0 °C",
            "GoodIncompleteScore 74",
            "ExcellentScore 80",
            "SilentNo readingsLast known: CO2 1800 ppm",
        ]
    )
    expect(page.locator(".groups h2").first).to_contain_text("not a certified CO alarm")
    expect(page.locator("main")).to_contain_text("A battery is low in Physics")
    page.get_by_role("searchbox").fill("excellent")
    expect(page.locator(".tile")).to_have_count(1)
    expect(page.get_by_role("alert")).to_have_text("Danger in Danger")


def test_a_dead_floor_raises_a_notice_that_leads_to_it(scene, visit):
    for wing in "ab":
        scene.add(wing, tags={"floor": "2", "wing": wing})
    for index in range(50):
        tags = {"floor": "3", "door": str(index), "wing": "ab"[index % 2]}
        scene.add(f"r{index}", tags=tags, **without({"co2_ppm": 600.0}, "co2_ppm"))
    page = visit("#/?q=nothing")
    expect(page.locator(".notice")).to_contain_text("No readings from 50 rooms, including all of floor 3")
    button(page, "Show").click()
    expect(page.locator(".tile[data-grade=silent]")).to_have_count(50)


def test_noise_moves_no_tile_from_under_a_finger_but_a_real_change_does(scene, visit):
    def report(**levels):
        for name, co2 in levels.items():
            scene.add(name, name=name, readings={"co2_ppm": float(co2)})

    report(a=1220, b=1200, c=610, d=590)
    page = visit()
    expect(page.locator(".tile .name")).to_have_text([*"abcd"])
    report(c=590, d=610, a=1200, b=1221)
    expect(page.locator(".tile[data-key=b]")).to_contain_text("1221 ppm")
    assert page.locator(".tile .name").all_inner_texts() == [*"abcd"]
    report(b=1450)
    expect(page.locator(".tile .name")).to_have_text([*"bacd"])


def test_the_way_back_keeps_the_place_in_the_list(scene, visit):
    scene.add_estate(400)
    page = visit()
    button(page, "Show more").click()
    tile = page.locator(".tile").nth(200)
    for way_back in (page.go_back, page.get_by_role("link", name="All rooms").click):
        tile.scroll_into_view_if_needed()
        place = tile.bounding_box()
        tile.click()
        expect(page.locator(".hero")).to_be_visible()
        way_back()
        expect(tile).to_be_focused()
        assert tile.bounding_box() == place


def test_the_heading_follows_the_filter_and_a_vanished_tag_is_explained(scene, visit):
    scene.add_estate(20)
    page = visit("#/?tag.floor=2&q=room")
    expect(page.locator(".heading")).to_contain_text("floor: 2 · “room”4 of 20")
    for tag in ("wing=East", "floor=9"):
        page.evaluate(f"location.hash = '#/?tag.{tag}'")
        expect(page.locator(".groups")).to_contain_text(f"No room has the tag “{tag.replace('=', ' ')}”")
    button(page, "Show all rooms").click()
    expect(page.locator(".heading")).to_have_text("All rooms20 rooms")


def test_each_of_two_rooms_with_one_id_opens(tmp_path, mosquitto, visit):
    with Scene(tmp_path, mqtt=BrokerSettings(url=mosquitto.url), other_nodes=True) as watching:
        client = mosquitto.subscribe("unused")

        def both_heard():
            for node, co2 in (("north & 1", 3000.0), ("south", 450.0)):
                client.publish("roomgrade/hall/state", record("hall", {"co2_ppm": co2}, node=node))
            return watching.get("/api/building")["total"] == 2

        wait_for(both_heard)
        page = visit(url=watching.page.url)
        expect(page.locator(".notice")).to_contain_text("Several nodes use one room id")
        for node, grade in (("north & 1", "Poor"), ("south", "Excellent")):
            page.locator(".tile", has_text=f"node {node}").click()
            expect(page.locator(".hero h2")).to_have_text(grade)
            page.go_back()
        page.close()

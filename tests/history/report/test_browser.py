"""The report in Chromium: it needs nothing else, and nothing is cut off or overlaps."""

import numpy as np
import polars as pl
import pytest

from tests.support.logs import OFFICE, log
from tests.support.school import classroom, day, table
from tests.support.servers import require

# Every piece of text and every picture, as boxes.
FAULTS = """() => {
  const boxes = [], faults = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode, range = new Range();
    range.selectNode(node);
    for (const box of range.getClientRects()) if (node.data.trim() && box.width > 1) boxes.push([box, node]);
  }
  for (const node of document.querySelectorAll("svg, img, .bar"))
    if (node.checkVisibility()) boxes.push([node.getBoundingClientRect(), node]);
  const name = (node) => (node.data ?? node.tagName).trim().slice(0, 40);
  const page = document.body.getBoundingClientRect();
  boxes.sort((a, b) => a[0].top - b[0].top);
  boxes.forEach(([box, node], place) => {
    if (box.left < Math.max(page.left, 0) || box.right > Math.min(page.right, innerWidth))
      faults.push(`off: ${name(node)}`);
    for (const [other, its] of boxes.slice(place + 1, place + 40)) {
      const across = Math.min(box.right, other.right) - Math.max(box.left, other.left);
      const down = Math.min(box.bottom, other.bottom) - other.top;
      if (its !== node && across > 1 && down > 0.4 * Math.min(box.height, other.height))
        faults.push(`${name(node)} over ${name(its)}`);
    }
  });
  if (document.documentElement.scrollWidth > innerWidth) faults.push("scrolls sideways");
  return faults;
}"""


@pytest.fixture(scope="module")
def page():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium")).new_page()


@pytest.mark.parametrize("language", ["en", "zh"])
def test_nothing_is_cut_off_or_overlaps(page, report, save, tmp_path, language):
    random = np.random.default_rng(0)
    repaired = table(classroom(random, air_changes=1), 28, random, scale=lambda day: 1 + 3 * (day > 13))
    repaired.with_columns(vote=pl.when(pl.row_index() % 300 == 0).then(-2)).write_csv(tmp_path / "7b.csv")
    long = save(
        log("pm25,co_ppm", lambda hour: f"{hour % 70},{hour % 61}", range(0, 400 * 1440, 360)), "long.csv"
    )
    office = save(OFFICE, "Gemeinschaftsunterkunftsverwaltungszimmer_im_zweiten_Obergeschoss.csv")
    report(office, "7b.csv", long, "--language", language, "--change", day(14), "--volume", 180)
    page.goto((tmp_path / "report.html").as_uri())
    for width in (360, 720, 1280, 1920):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(FAULTS) == [], width
    page.click("table a[href='#room-2']")
    assert page.evaluate("Math.abs(document.querySelector('#room-2').getBoundingClientRect().top) < 2")


def test_it_needs_nothing_else_and_names_stay_text(page, report, save, tmp_path):
    name, requests = "<img src=x onerror=alert(1)>{{7*7}}", []
    report(save(OFFICE), "--room", name)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address := (tmp_path / "report.html").as_uri())
    assert ([each for each in requests if not each.startswith("data:")], page.inner_text("h1")) == (
        [address],
        name,
    )
    assert page.locator("figure svg").count() == 7


def test_the_heat_map_has_a_pixel_for_each_hour(page, report, save, tmp_path):
    report(save(log("pm25", lambda hour: 90 if hour == 34 else 5 - hour % 2, range(0, 200 * 1440, 60))))
    page.goto((tmp_path / "report.html").as_uri())
    poor = """(image) => {
      const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext("2d");
      canvas.drawImage(image, 0, 0);
      const pixels = new Uint32Array(canvas.getImageData(0, 0, image.naturalWidth, 24).data.buffer);
      const red = [...pixels.keys()].filter((at) => pixels[at] === 0xff2c3fcf);
      return [image.naturalWidth, image.naturalHeight, red];
    }"""
    assert [each.evaluate(poor) for each in page.locator(".map img").all()] == [
        [100, 24, [1001]],
        [100, 24, []],
    ]

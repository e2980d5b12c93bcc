// The cards on the air that reaches a room: the weather outside, and how much of it comes in.

import { h, icon } from "./dom.js";
import { about, measure, number } from "./format.js";
import { addWords, t } from "./words.js";

addWords({
  outdoors: ["Outdoors", "室外"],
  "no outdoors": [
    "The weather is not known, so the window gets no advice and clothing is assumed from the room’s temperature.",
    "没有室外数据，因此不提供开窗建议，服装按室温假定。",
  ],
  "window either": ["The window makes little difference now.", "此刻开窗与否影响不大。"],
  "short outdoor_c": ["Temperature", "温度"],
  "short outdoor_mean_c": ["Mean of recent days", "近日平均温度"],
  "short outdoor_humidity_pct": ["Humidity", "湿度"],
  "short outdoor_pm25_ugm3": ["PM2.5", "细颗粒物"],
  "short outdoor_co2_ppm": ["CO2", "二氧化碳"],
  ventilation: ["Ventilation", "通风量"],
  "from CO2": ["From the last week’s CO2", "由近一周的二氧化碳推算"],
  "cannot tell": [
    "Cannot tell yet. It takes a few days on which people raise the CO2.",
    "暂时无法判断。需要几天有人使用、二氧化碳有升降的数据。",
  ],
  "fan timer": [
    "These hold while the fan runs. It seems to be off for part of the time in use: check its timer.",
    "以上为风机运行时的数值。使用期间风机似有一段时间未运行：请检查定时器。",
  ],
  air_changes_h: ["Air changes in use", "有人时换气次数"],
  litres_s_person: ["For each person", "人均新风量"],
  empty_air_changes_h: ["When empty", "无人时换气次数"],
  missing_m3_h: ["Air that is missing", "尚缺新风量"],
  capacity: ["Enough for", "可满足人数"],
  "an hour": ["an hour", "次/时"],
  people: [(count) => (count === 1 ? "person" : "people"), "人"],
  likely: [(range) => `likely ${range}`, (range) => `可能为 ${range}`],
});

const figure = (label, text, unit, note) =>
  h(
    "div",
    h("dt", label),
    h("dd.value", h("strong", text), " ", h("small", unit)),
    note && h("dd.note", note),
  );

function card(name, aside, figures, otherwise, remark) {
  return h(
    `section.card.${name}${figures.length ? "" : ".unmeasured"}`,
    h("header", h("h2", icon(name), t(name)), figures.length > 0 && aside && h("span.note", aside)),
    figures.length ? h("dl.figures", figures) : h("p.note", otherwise),
    remark && h("p.note", remark),
  );
}

/** A record of an earlier release, which knew no weather, has no `window` and gets no card. */
export function outdoorsCard({ readings, assumed, window }) {
  if (window === undefined) return;
  const known = Object.keys(about.quantities).filter(
    (name) => name.startsWith("outdoor_") && name in readings,
  );
  const figures = known.map((name) => {
    const { text, unit } = measure(name);
    return figure(t(`short ${name}`), text(readings[name]), unit, name in assumed && t("assumed"));
  });
  const advises = "outdoor_c" in readings || "outdoor_pm25_ugm3" in readings;
  return card("outdoors", advises && t(`window ${window ?? "either"}`), figures, t("no outdoors"));
}

export function ventilationCard({ record, health }) {
  const found = record.ventilation ?? {};
  const mayTell = health && "co2_ppm" in record.readings && !record.estimated.includes("co2_ppm");
  if (!record.ventilation && !mayTell) return;
  const range = found.interval && t("likely", t("range", ...found.interval.map((end) => number(end, 1))));
  const figures = [
    ["air_changes_h", 1, t("an hour"), range],
    ["litres_s_person", 1, "L/s"],
    ["empty_air_changes_h", 1, t("an hour")],
    ["missing_m3_h", 0, "m³/h"],
    ["capacity", 0, t("people", found.capacity)],
  ]
    .filter(([name]) => found[name] != null)
    .map(([name, places, unit, note]) => figure(t(name), number(found[name], places), unit, note));
  // Only a badly set timer gives an interval that reaches so low.
  const timed = found.interval?.[0] < found.air_changes_h / 2;
  return card("ventilation", t("from CO2"), figures, t("cannot tell"), timed && t("fan timer"));
}

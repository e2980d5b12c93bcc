// Whether the sensors deliver, and whether the records get where they are sent.

import { h } from "./dom.js";
import { badge, duration, NOTABLE_AGE, number } from "./format.js";
import { addWords, plural, t } from "./words.js";

addWords({
  sensors: ["Sensors", "传感器"],
  "sensor ok": ["Working", "正常"],
  "sensor silent": ["Silent", "无响应"],
  "sensor offline": ["Offline", "离线"],
  "sensor unread": ["Unit not known", "单位未知"],
  "sensor no data": ["No data", "无数据"],
  "sensor unplugged": ["Unplugged", "已断开"],
  "sensor warming up": ["Warming up", "预热中"],
  "sensor stuck": ["Stuck", "读数停滞"],
  "sensor unchanged": ["Unchanged for too long", "长时间不变"],
  "sensor garbled": ["Garbled", "数据错乱"],
  "sensor faulty": ["Faulty", "故障"],
  "sensor out of range": ["Out of range", "超出量程"],
  "sensor drifting": ["Drifting", "漂移"],
  battery: [(share) => `battery ${share}`, (share) => `电量 ${share}`],
  "low battery": ["Battery low", "电量低"],
  "heard ago": [(age) => `heard ${age} ago`, (age) => `${age}前上报`],
  source: ["source", "数据来源"],
  connected: ["Connected", "已连接"],
  connecting: ["Connecting", "连接中"],
  "on this node": [(count) => `${count} on this node`, (count) => `本节点 ${count} 个`],
  errors: [(text, count) => `${text} ${plural(count, "error", "errors")}`, (text) => `${text} 次错误`],
  delivery: ["Delivery", "数据投递"],
  alerts: ["alerts", "告警"],
  notify: ["Notifications", "通知"],
  "nothing sent": ["Nothing sent yet", "尚未发送"],
  delivered: [(count) => `${count} sent`, (count) => `已发送 ${count} 条`],
  waiting: [(count) => `${count} waiting`, (count) => `${count} 条待发`],
  oldest: [(age) => `the oldest for ${age}`, (age) => `最久已等待${age}`],
  lost: [(count) => `${count} lost`, (count) => `丢失 ${count} 条`],
  rejected: [(count) => `${count} refused`, (count) => `被拒 ${count} 条`],
  failing: ["Failing", "失败"],
  "catching up": ["Catching up", "补发中"],
  "up to date": ["Up to date", "已同步"],
  journal: ["Journal", "本地记录"],
  recording: ["Recording", "记录中"],
  megabytes: [(used, limit) => `${used} of ${limit} MB`, (used, limit) => `已用 ${used} / ${limit} MB`],
  outlasts: [(time) => `outlasts an outage of ${time}`, (time) => `可承受${time}的中断`],
  unsaved: [(count) => `${count} not saved`, (count) => `${count} 条未保存`],
  damaged: [(count) => `${count} damaged`, (count) => `${count} 条损坏`],
  elsewhere: [
    "This room’s history and sensors are on the page of its own node.",
    "该房间的历史和传感器状态，请在其所属节点的页面查看。",
  ],
  "other nodes": ["Other nodes", "其他节点"],
  conflict: ["Conflict", "冲突"],
});

const SENSOR_LOOKS = { ok: "good", "warming up": "silent", drifting: "fair" };
const NAMES = {
  mqtt: "MQTT",
  influxdb: "InfluxDB",
  webhook: "Webhook",
  home_assistant: "Home Assistant",
  bacnet: "BACnet",
  open_meteo: "Open-Meteo",
};
const nameOf = (kind) => NAMES[kind] ?? t(kind);

const card = (title, rows) =>
  rows.length > 0 && h(`section.card.${title}`, h("h2", t(title)), h("ul.parts", rows));
const row = (name, notes, state, why) =>
  h(
    "li",
    h("span", h("b", name), h("span.note", notes.filter(Boolean).join(" · "))),
    state,
    why && h("p.why", sentence(why)),
  );
/** The node writes commands in backticks. */
const sentence = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
const counted = (key, count) => count > 0 && t(key, number(count), count);
const sensorBadge = (state) => badge(SENSOR_LOOKS[state] ?? "poor", t(`sensor ${state}`));

/**
 * A large node lists only some of its sensors, the unwell first. Other rooms get its totals.
 * While the records are `old`, no sensor is vouched for.
 */
export function sensorsCard({ sensors: { sensors, states = {}, drivers = {} } }, old) {
  const totals = Object.entries(states).map(([state, count]) =>
    row(counted("on this node", count), [], sensorBadge(state)),
  );
  const sources = Object.entries(drivers).map(([name, { connected, error }]) => {
    const state = error
      ? ["poor", "failing"]
      : connected === false
        ? ["silent", "connecting"]
        : ["good", "connected"];
    return row(nameOf(name), [t("source")], badge(state[0], t(state[1])), error);
  });
  const unlisted = sensors.every(({ outdoors }) => outdoors);
  const own = sensors.filter(({ state }) => !old || state !== "ok").map(sensorRow);
  return card("sensors", [...own, ...(unlisted && !old ? totals : []), ...sources]);
}

function sensorRow({ sensor, driver, state, detail, errors, age_s: age, battery_pct: battery, ...flags }) {
  const place = sensor.startsWith(`${driver} at `) && sensor.slice(driver.length + 4).replace(/^\/\S*\//, "");
  const notes = [
    flags.outdoors && t("outdoors"),
    counted("errors", errors),
    battery != null && t("battery", number(battery / 100, 0, { style: "percent" })),
    age >= NOTABLE_AGE && t("heard ago", duration(age)),
    place,
  ];
  const look = state === "ok" && flags.low_battery ? badge("fair", t("low battery")) : sensorBadge(state);
  return row(place ? driver : sensor, notes, look, state !== "ok" && detail);
}

export function deliveryCard({ sinks = {}, journal, conflicts = [] }) {
  return card("delivery", [
    ...Object.keys(sinks).map((name) => sinkRow(name, sinks)),
    ...(journal ? [journalRow(journal)] : []),
    ...conflicts.map((conflict) => row(t("other nodes"), [], badge("fair", t("conflict")), conflict)),
  ]);
}

/** A sink is called `kind` or `kind-name`. One with `_alerts` after that shares the other's connection. */
function sinkRow(name, sinks) {
  const sink = sinks[name];
  const host = name.endsWith("_alerts") && sinks[name.slice(0, -"_alerts".length)];
  const [kind, ...own] = (host ? name.slice(0, -"_alerts".length) : name).split("-");
  const failing = sink.error || sink.connected === false;
  const behind = sink.oldest_age > 60;
  const waiting = (behind || failing) && counted("waiting", sink.pending);
  const [look, state] = [
    failing && ["poor", "failing"],
    behind && ["fair", "catching up"],
    sink.delivered === 0 && ["none", "nothing sent"],
    ["good", "up to date"],
  ].find(Boolean);
  return row(
    [nameOf(kind), own.join("-"), host && t("alerts")].filter(Boolean).join(" "),
    [
      counted("delivered", sink.delivered),
      waiting,
      waiting && sink.oldest_age && t("oldest", duration(sink.oldest_age)),
      counted("lost", sink.lost),
      counted("rejected", sink.rejected),
    ],
    badge(look, t(state)),
    sink.error,
  );
}

function journalRow({ bytes, limit, hours, unsaved, damaged, error }) {
  const megabytes = (size) => number(size / 1e6, size < 1e7 ? 1 : 0);
  const notes = [
    t("megabytes", megabytes(bytes), megabytes(limit)),
    hours != null && t("outlasts", duration(3600 * hours)),
    error && counted("unsaved", unsaved),
    counted("damaged", damaged),
  ];
  return row(t("journal"), notes, error ? badge("poor", t("failing")) : badge("good", t("recording")), error);
}

/** The brokers and servers that sensors are read through and that are in trouble, as [driver, sentence]. */
export const lostSources = (health) =>
  Object.entries(health?.sensors?.drivers ?? {})
    .filter(([, { error, connected }]) => error && !connected)
    .map(([name]) => [name, t("source lost", nameOf(name))]);

export function deliveryErrors({ sinks = {}, journal }) {
  return [...new Set([...Object.values(sinks), journal].map((each) => each?.error))].filter(Boolean);
}

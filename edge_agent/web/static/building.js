// Every room, dangers and the worst occupied ones first. The node filters and sorts, so only one screenful travels.

import { remember, settings } from "./address.js";
import { fill, h, icon, menu, picker } from "./dom.js";
import { about, badge, number } from "./format.js";
import { deliveryErrors, lostSources } from "./health.js";
import { placeOf, tile } from "./tile.js";
import { addWords, plural, t, tagName } from "./words.js";

addWords({
  "all rooms": ["All rooms", "全部房间"],
  rooms: [(text, count) => `${text} ${plural(count, "room", "rooms")}`, (text) => `${text} 个房间`],
  "some rooms": [(some, all) => `${some} of ${all}`, (some, all) => `${some} / ${all} 个房间`],
  "show all": ["Show all rooms", "显示全部房间"],
  show: ["Show", "查看"],
  search: ["Search rooms, tags and nodes", "搜索房间、标签或节点"],
  "by grade": ["Show one grade only", "按等级筛选"],
  "any tag": [(key) => `${key}: all`, (key) => `${key}：全部`],
  "one tag": [(key, value) => `${key}: ${value}`, (key, value) => `${key}：${value}`],
  "danger rooms": [
    "Danger: act now. Roomgrade is not a certified CO alarm.",
    "危险：请立即处理。Roomgrade 不是经认证的一氧化碳报警器。",
  ],
  "danger in": [(names) => `Danger in ${names}`, (names) => `以下房间有危险：${names}`],
  was: [(grade) => `Was ${grade.toLowerCase()} just now`, (grade) => `刚才为“${grade}”`],
  "last known": ["Last known:", "最后读数："],
  "occupied rooms": ["Occupied, worst first", "有人的房间，最差的在前"],
  "empty rooms": ["Empty now, worst first", "无人的房间，最差的在前"],
  "silent rooms": ["Silent", "无信号的房间"],
  "silent for": [(age) => `Last heard ${age} ago`, (age) => `${age}前最后一次上报`],
  "silent nodes": [
    (count, names) => `${count} ${plural(count, "node is", "nodes are")} silent: ${names}`,
    (count, names) => `${count} 个节点无信号：${names}`,
  ],
  "unread rooms": [
    (count, where) => `No readings from ${count} ${plural(count, "room", "rooms")}${where}`,
    (count, where) => `${count} 个房间没有读数${where}`,
  ],
  "all of": [(places) => `, including all of ${places}`, (places) => `，包括 ${places} 的全部房间`],
  namely: [(names) => `: ${names}`, (names) => `：${names}`],
  "low batteries": [(names) => `A battery is low in ${names}`, (names) => `以下房间的传感器电量低：${names}`],
  "shared ids": [
    (ids) => `Several nodes use one room id, and each is shown: ${ids}`,
    (ids) => `多个节点使用了相同的房间编号，均已显示：${ids}`,
  ],
  "all silent": ["No room is sending records.", "所有房间都已停止上报。"],
  "no broker": [
    "The broker does not answer, so other nodes cannot be heard.",
    "MQTT 服务器无响应，收不到其他节点的数据。",
  ],
  "delivery fails": [(error) => `Delivery is failing. ${error}`, (error) => `数据投递失败。${error}`],
  refused: [
    (count) => `Messages from other nodes that were malformed or past a limit: ${count}`,
    (count) => `来自其他节点、格式有误或超出限制的消息：${count} 条`,
  ],
  "no rooms": [
    "No room has appeared yet. Each one shows here when its first reading arrives.",
    "还没有房间。收到第一条读数后，房间会显示在这里。",
  ],
  "no such tag": [
    (tags) => `No room has the tag “${tags}”. It may have been renamed or removed.`,
    (tags) => `没有房间带有标签“${tags}”。它可能已被改名或删除。`,
  ],
  "no match": ["No room matches.", "没有符合条件的房间。"],
  showing: [(shown, all) => `Showing ${shown} of ${all}`, (shown, all) => `显示 ${shown} 个，共 ${all} 个`],
  "show more": ["Show more", "显示更多"],
});

const BATCH = 60;
/** A score must move by so much to move its tile, or noise would shuffle them under the finger. */
const SLACK = 3;
const RANKED = ["poor", "fair", "good"];

/** How the building was left, for the way back from a room. */
let place = { filters: "" };
export const buildingAddress = () => `#/?${place.filters}`;

export function buildingView({ signal, refresh }) {
  if (![...about.grades, "none", "silent", "danger", "incomplete"].includes(settings().get("state")))
    remember("state", "");
  let filters = settings();
  let back = place.filters === `${filters}` && place;
  const search = h("input", { type: "search", maxlength: 200, oninput: () => filter("q", search.value) });
  search.value = filters.get("q") ?? "";
  const [heading, states, menus, nodes, groups, more] = [
    "div.heading",
    "div",
    "div.menus",
    "div",
    "div.groups",
    "div.more",
  ].map((kind) => h(kind));
  const tools = h("div.tools", h("label.search", icon("search"), search), menus);
  const element = h("div.building", heading, nodes, states, tools, groups, more);
  let limit = back.limit ?? BATCH;
  let opened;
  let ranked = new Map();
  groups.onclick = ({ target }) => (opened = target.closest(".tile")?.dataset.key);
  signal.addEventListener("abort", () => {
    if (element.isConnected) place = { filters: `${filters}`, limit, top: scrollY, opened };
  });

  function filter(name, value) {
    remember(name, value);
    [filters, limit] = [settings(), BATCH];
    refresh();
  }

  function showOnly(state) {
    [...filters.keys()].forEach((name) => remember(name, ""));
    search.value = "";
    filter("state", state);
  }

  function tagMenu([key, values]) {
    const chosen = filters.get(`tag.${key}`);
    const sorted = [...new Set([...values, chosen])]
      .filter(Boolean)
      .sort(new Intl.Collator(undefined, { numeric: true }).compare);
    const options = [
      ["", t("any tag", tagName(key))],
      ...sorted.map((value) => [value, t("one tag", tagName(key), value)]),
    ];
    return menu(key, options, chosen, (value) => filter(`tag.${key}`, value));
  }

  /** The node's order, except that rooms of one grade go by the scores at which they were last ranked. */
  function settled(rooms) {
    const key = ({ node, id }) => `${node}/${id}`;
    const rank = (room, was = ranked.get(key(room))) =>
      Math.abs(room.score - was) < SLACK ? was : room.score;
    ranked = new Map(rooms.map((room) => [key(room), rank(room)]));
    const byScore = ({ group, state, score }) => group !== "danger" && score && RANKED.includes(state);
    const runs = new Map();
    for (const room of rooms) {
      const run = byScore(room) ? `${room.group} ${room.state}` : room;
      runs.set(run, [...(runs.get(run) ?? []), room]);
    }
    const order = (a, b) => ranked.get(key(a)) - ranked.get(key(b)) || key(a).localeCompare(key(b));
    return [...runs.values()].flatMap((run) => run.sort(order));
  }

  function draw(building, offline) {
    const { total, matching, counts } = building;
    const rooms = settled(building.rooms);
    const title = described(filters);
    document.title = `${title || t("all rooms")} · Roomgrade`;
    search.placeholder = search.ariaLabel = t("search");
    element.classList.toggle("old", offline);
    tools.hidden = states.hidden = total === 0;
    fill(
      heading,
      h("h1", title || t("all rooms")),
      h(
        "ul.tags",
        h("li", title ? t("some rooms", number(matching), number(total)) : t("rooms", number(total), total)),
      ),
      title && h("button.button", { onclick: () => showOnly(""), "data-key": "all" }, t("show all")),
    );
    fill(nodes, notices(building, showOnly));
    const options = Object.entries(counts)
      .filter(([state, count]) => count || about.grades.includes(state) || state === filters.get("state"))
      .sort(([a], [b]) => (b === "danger") - (a === "danger"))
      .map(([state, count]) => [
        state,
        h("span.count", { "data-grade": count ? state : "none" }, badge(state), h("strong", number(count))),
      ]);
    fill(
      states,
      picker("counts", t("by grade"), options, filters.get("state"), (state) =>
        filter("state", state === filters.get("state") ? "" : state),
      ),
    );
    fill(menus, Object.entries(building.tags).map(tagMenu));
    fill(
      groups,
      ["danger", "occupied", "empty", "silent"].map((group) => {
        const members = rooms.filter((room) => room.group === group);
        return (
          members.length > 0 && h("section", h("h2", t(`${group} rooms`)), h("ul.tiles", members.map(tile)))
        );
      }),
      matching === 0 && h("p.message", whyEmpty(building)),
    );
    const showMore = () => {
      limit += 4 * BATCH;
      refresh();
    };
    fill(
      more,
      rooms.length < matching && [
        h("p.note", t("showing", number(rooms.length), number(matching))),
        rooms.length < about.most_rooms &&
          h("button.button", { onclick: showMore, "data-key": "more" }, t("show more")),
      ],
      building.others?.refused > 0 && h("p.note", t("refused", number(building.others.refused))),
    );
    if (back) {
      scrollTo(0, back.top ?? 0);
      groups.querySelector(`[data-key="${CSS.escape(back.opened)}"]`)?.focus({ preventScroll: true });
      back = false;
    }
    const { dangers } = building;
    return { ...trouble(building), danger: dangers.count > 0 && t("danger in", named(dangers)) };
  }

  return {
    element,
    draw,
    address: () => `api/building?${filters}&limit=${limit}`,
    seconds: () => Math.min(Math.max(about.interval, 2), 10),
  };
}

/** The filters in words, or nothing if there are none. */
function described(filters) {
  const words = ([name, value]) =>
    name.startsWith("tag.")
      ? t("one tag", tagName(name.slice(4)), value)
      : (name === "state" && t(value)) || (name === "q" && value.trim() && `“${value.trim()}”`);
  return [...filters].map(words).filter(Boolean).join(" · ");
}

const named = ({ count, names }) => names.join(t("comma")) + (count > names.length ? "…" : "");

function whyEmpty({ total, unknown_tags: unknown }) {
  if (!total) return t("no rooms");
  return Object.keys(unknown).length ? t("no such tag", placeOf(unknown)) : t("no match");
}

function trouble({ all_silent: silent, health }) {
  if (silent) return { word: t("stale"), sentence: t("all silent") };
  const lost = lostSources(health);
  if (lost.length) return { word: t("stale"), sentence: lost.map(([, sentence]) => sentence).join(" ") };
}

function notices(building, showOnly) {
  const {
    silent_nodes: nodes,
    silent_rooms: rooms,
    silent_places: places,
    low_batteries: batteries,
  } = building;
  const { others, shared, health } = building;
  const where = places.length ? t("all of", places.map(placeOf).join("; ")) : t("namely", named(rooms));
  return [
    others?.connected === false && t("no broker"),
    nodes.length > 0 &&
      t("silent nodes", nodes.length, named({ count: nodes.length, names: nodes.slice(0, 12) })),
    rooms.count > 0 && [
      h("span", t("unread rooms", rooms.count, where)),
      h("button.button", { onclick: () => showOnly("silent"), "data-key": "silent" }, t("show")),
    ],
    batteries.count > 0 && t("low batteries", named(batteries)),
    shared.count > 0 && t("shared ids", named(shared)),
    ...(health.conflicts ?? []).slice(0, 3),
    ...deliveryErrors(health).map((error) => t("delivery fails", error)),
  ].map((sentence) => sentence && h("p.notice.mild", icon("fair"), sentence));
}

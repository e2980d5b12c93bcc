// The history card: which span and quantity to draw, its extremes, the span's grade, and the download.

import { remember, settings } from "./address.js";
import { chart } from "./chart.js";
import { fill, h, icon, menu, picker } from "./dom.js";
import { about, badge, CLOCK, DATE, measure, moment, number, percentages } from "./format.js";
import { poll } from "./poll.js";
import { addWords, t } from "./words.js";

addWords({
  history: ["History", "历史"],
  span: ["Time span", "时间范围"],
  quantity: ["Quantity", "指标"],
  hour: ["Hour", "小时"],
  day: ["Day", "日"],
  week: ["Week", "周"],
  month: ["Month", "月"],
  download: ["Download these records as CSV", "下载这些记录（CSV）"],
  "no history": ["Nothing was recorded in this time.", "这段时间没有记录。"],
  "history failed": ["The history cannot be read just now.", "暂时无法读取历史记录。"],
  highest: ["Highest", "最高"],
  lowest: ["Lowest", "最低"],
  at: [(time) => `on ${time}`, (time) => `（${time}）`],
  "in the hour from": [(time) => `in the hour from ${time}`, (time) => `（${time} 起的一小时内）`],
  "past hour": ["Past hour, in use:", "近一小时使用期间："],
  "past day": ["Past day, in use:", "近一日使用期间："],
  "past week": ["Past week, in use:", "近一周使用期间："],
  "past month": ["Past month, in use:", "近一月使用期间："],
  "period rule": [
    "The worst grade that was reached for 5% of the time in use.",
    "使用时间中累计达到 5% 的最差等级。",
  ],
  "too little": ["Too little data", "数据不足"],
  covers: [(share) => `Incomplete: readings cover ${share}`, (share) => `数据不全：读数仅覆盖 ${share}`],
  exceeded: [(names) => `Over a health limit: ${names}`, (names) => `超出健康限值：${names}`],
  "was acute": [(names) => `At a dangerous level: ${names}`, (names) => `曾达危险水平：${names}`],
  "was damp": ["Damp for days while empty", "空置期间连日潮湿"],
  "nobody in": ["The room was not in use in what was recorded.", "有记录的时间内房间未被使用。"],
  gap: ["No data", "无数据"],
  range: [(low, high) => `${low} to ${high}`, (low, high) => `${low} 至 ${high}`],
  chart: [
    (label, low, high) => `${label} over time, from ${low} to ${high}. The arrow keys read single values.`,
    (label, low, high) => `${label}随时间的变化，范围 ${low} 至 ${high}。可用方向键逐点查看。`,
  ],
});

/** Gives the card's `element`, and `follow(record)`, to call with each new record. */
export function historyCard(id, signal) {
  const parts = ["header", "div.plot", "p.message", "p.extremes", "div.summary"];
  const [header, plot, message, extremes, summary] = parts.map((kind) => h(kind));
  const drawChart = chart(plot, signal);
  let span = about.spans.find((each) => each === settings().get("span")) ?? "day";
  let wanted = settings().get("quantity") ?? "score";
  let history, failed, field;

  function draw() {
    const fields = Object.keys(history?.series ?? {});
    field = fields.includes(wanted) ? wanted : fields[0];
    const quantities = fields.map((each) => [each, titleOf(measure(each))]);
    const spans = about.spans.map((each) => [each, t(each)]);
    const link = { href: `api/rooms/${id}/history.csv?span=${span}`, download: "", title: t("download") };
    fill(
      header,
      h("h2", t("history")),
      h("div", field && menu(t("quantity"), quantities, field, chooseField)),
      picker("switch", t("span"), spans, span, chooseSpan),
      h("a.button", { ...link, "data-key": "csv" }, icon("download"), "CSV"),
    );
    plot.setAttribute("aria-busy", !failed && history?.span !== span);
    fill(message, failed ? t("history failed") : history && !field && t("no history"));
    drawExtremes();
    fill(summary, field && spanGrade(history));
    drawChart(field && history, field);
  }

  const drawExtremes = () =>
    fill(extremes, field && ["highest", "lowest"].map((end) => extreme(end, history, field)));

  /** The history is asked for seldom, and its highest value must not be under the present one. */
  function follow({ readings, score, domains, time }) {
    for (const [name, value] of Object.entries({ ...readings, score, pmv: domains.thermal.pmv })) {
      const [own, now] = [history?.series[name], { value, time: Date.parse(time) / 1000, exact: true }];
      if (!own || value == null) continue;
      if (value > own.highest.value) own.highest = now;
      if (value < own.lowest.value) own.lowest = now;
    }
    drawExtremes();
  }

  function chooseField(chosen) {
    remember("quantity", (wanted = chosen));
    draw();
  }

  function chooseSpan(chosen) {
    remember("span", (span = chosen));
    draw();
    refresh();
  }

  const refresh = poll({
    address: () => `api/rooms/${id}/history?span=${span}`,
    seconds: () => (history?.times.length > 1 ? Math.min(Math.max(history.step / 3, 5), 300) : 3),
    show(reply) {
      [history, failed] = [reply, false];
      draw();
    },
    fail(status) {
      if (status === 0 && history?.span === span) return; // The notice says that the node is gone.
      [history, failed] = [undefined, true];
      draw();
    },
    signal,
  });
  addEventListener("choice", draw, { signal });
  draw();
  const element = h("section.card.history", header, h("div.frame", plot, message), extremes, summary);
  return { element, follow };
}

const titleOf = ({ label, unit }) => (unit ? `${label} · ${unit}` : label);

function extreme(end, { series, periods }, field) {
  const { value, time, exact } = series[field][end];
  const when = moment(time, { ...DATE, ...CLOCK });
  const { full } = measure(field, periods.at(-1).bands[field]);
  return h("span", t(end), " ", h("strong", full(value)), " ", t(exact ? "at" : "in the hour from", when));
}

function spanGrade({ span, summary }) {
  if (!summary) return h("p.note", t("nobody in"));
  const { grade, seconds, coverage, whole, exceeded, dangers, damp } = summary;
  const named = (names) => names.map((name) => measure(name).label).join(t("comma"));
  const percent = (value) => number(value / 100, 0, { style: "percent" });
  const share = (value, amount) => (amount > 0 && value === 0 ? `<${percent(1)}` : percent(value));
  return [
    h(
      "p.finding",
      h("span", { title: t("period rule") }, t(`past ${span}`)),
      grade ? badge(grade) : badge("none", t("too little")),
      dangers.length > 0 && h("strong", t("was acute", named(dangers))),
      exceeded.length > 0 && h("strong", t("exceeded", named(exceeded))),
      damp && h("strong", t("was damp")),
      !whole && h("span.note", t("covers", share(Math.floor(100 * coverage), coverage))),
    ),
    grade &&
      seconds.some(Boolean) &&
      h(
        "p.shares",
        percentages(seconds).map((value, index) =>
          h("span", badge(about.grades[index]), h("strong", share(value, seconds[index]))),
        ),
      ),
  ];
}

// Answers about a draft: two wordings compared, hashtags, hours and similar posts.
import { chart, tip } from "/views/charts.js";
import { empty, h, notes, table } from "/views/dom.js";
import { count, decimal, percent, signature, zoneName } from "/views/format.js";
import { keyed, message, t } from "/views/language.js";
import { forecastReasons } from "/views/views/forecast.js";
import { postItem } from "/views/views/lists.js";
import { links } from "./controls.js";

export function comparison({ key, verdict, drafts }) {
  const names = [t("First wording"), t("Second wording")];
  return [
    h(`p.verdict.${key === "no_difference" ? "" : "good"}`, message(verdict)),
    table(drafts, [
      { title: t("Wording"), cell: (row) => [h("b", names[drafts.indexOf(row)]), forecastReasons(row)] },
      { title: t("Forecast"), numeric: true, cell: (row) => h("b", count(row.forecast)) },
      { title: t("80% range"), numeric: true, cell: (row) => `${count(row.low)}–${count(row.high)}` },
    ]),
    notes(drafts.map((row) => message(row.note)), signature(drafts[0])),
  ];
}

export function suggestions(rows, pick) {
  const fitting = rows.filter((row) => row.fits);
  const tag = (row) => [h("button.chip", { onclick: () => pick(row) }, row.written), h("p.hint", keyed("hashtags", row.reason_key, row.reason))];
  const columns = [
    { title: t("Hashtag"), cell: tag },
    { title: t("Uses"), numeric: true, cell: (row) => count(row.uses) },
    { title: t("Confidence"), numeric: true, cell: (row) => percent(row.confidence) },
  ];
  return fitting.length ? [table(fitting, columns), notes(message(rows[0].note), signature(rows[0]))] : empty(t("No hashtag fits this draft well."));
}

export function hours({ key, note, best, factors }) {
  if (key !== "found") return empty(message(note));
  const clock = (hour) => `${String(hour).padStart(2, "0")}:00`;
  const describe = (colours) => ({
    xAxis: { type: "category", data: factors.map((_, hour) => clock(hour)), axisLabel: { interval: 5 } },
    yAxis: { splitNumber: 2, axisLabel: { formatter: (value) => `${decimal(value)}×` } },
    tooltip: { formatter: ({ dataIndex }) => tip(clock(dataIndex), [t("Against the usual"), `${decimal(factors[dataIndex])}×`]) },
    series: { type: "bar", data: factors.map((value, hour) => ({ value, itemStyle: { color: best.includes(hour) ? colours.warm : colours.line } })) },
  });
  return [chart(t("Response by hour, in {zone}", { zone: zoneName() }), describe, { height: "130px" }), notes(message(note))];
}

export function similarPosts(rows) {
  return rows.length ? h("ol.posts", rows.map((row) => postItem(row, links.post))) : empty(t("No past post is like it."));
}

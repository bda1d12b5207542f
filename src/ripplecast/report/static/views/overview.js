// What the store holds: its counts, its volume over time, and the questions that it can answer.
import { chart, legend, tip } from "../charts.js";
import { badge, empty, figures, h, notes } from "../dom.js";
import { count, day, local, moment, percent, span, zoneName } from "../format.js";
import { message, t } from "../language.js";

const TICKS = { year: "{yyyy}", month: "{yyyy}-{MM}", day: "{MM}-{dd}", hour: "{HH}:{mm}", minute: "{HH}:{mm}" };

export function questionWords(question) {
  return {
    popularity: [t("Popularity"), t("How far will a post go?")],
    spread: [t("Spread"), t("Who reposts it next?")],
    influence: [t("Influence"), t("Who will join, and who sways them?")],
    search: [t("Search"), t("Which posts matter for a query?")],
    hashtags: [t("Hashtags"), t("Which hashtags fit a draft?")],
  }[question];
}

export function period(status) {
  const [from, to] = [day(status.coverage.start ?? status.first_post), day(status.last_post)];
  if (!from) return t("These posts have no calendar dates.");
  return from === to ? from : t("{from} to {to}", { from, to });
}

export function totals(status) {
  const row = figures(
    [t("Posts"), count(status.posts)],
    [t("Originals"), count(status.kinds.original)],
    [t("Reposts held"), count(status.kinds.repost)],
    [t("Authors"), count(status.authors)],
    [t("Cascades"), count(status.cascades.count)],
    status.follows > 0 && [t("Follows"), count(status.follows)],
  );
  return h("section.card.totals", row);
}

export function readiness(status) {
  const item = ({ question, ready, needs }) => {
    const [name, asks] = questionWords(question);
    const state = ready ? badge(t("Ready"), "good") : badge(t("Needs data"), "warn");
    return h("li", h("div.line", h("b", name), state), h("p.hint", ready ? asks : message(needs)));
  };
  return h("ul.readiness", status.questions.map(item));
}

export function volume(periods, status) {
  if (!periods.length) return empty(t("These posts have no calendar dates."));
  const unseen = stretches(periods, (one) => one.crawled === 0 || (one.posts == null && !one.capped));
  const partly = stretches(periods.slice(1, -1), (one) => one.crawled > 0 && one.crawled < 0.9 && !one.capped);
  const capped = stretches(periods, (one) => one.capped);
  const mixed = periods.some((one) => one.originals < one.posts);
  const every = span((Date.parse(periods[0].end) - Date.parse(periods[0].start)) / 1000);
  const bars = (color, value) => ({
    type: "bar",
    stack: "posts",
    barCategoryGap: "15%",
    barMaxWidth: 36,
    color,
    data: periods.map((one) => [(local(one.start) + local(one.end)) / 2, one.posts == null ? null : value(one)]),
  });
  const shade = (areas, color, opacity) => ({
    type: "line",
    data: [],
    markArea: { silent: true, itemStyle: { color, opacity }, data: areas.map((ends) => ends.map((x) => ({ xAxis: x }))) },
  });
  const describe = (colours) => ({
    xAxis: { type: "time", min: local(periods[0].start), max: local(periods.at(-1).end), splitNumber: 6, axisLabel: { formatter: TICKS } },
    yAxis: { minInterval: 1 },
    tooltip: { trigger: "axis", formatter: ([{ dataIndex }]) => periodTip(periods[dataIndex]) },
    series: [
      bars(colours.accent, (one) => one.originals),
      bars(colours.violet, (one) => one.posts - one.originals),
      shade(unseen, colours.faint, 0.3),
      shade(partly, colours.faint, 0.15),
      shade(capped, colours.warm, 0.16),
    ],
  });
  return [
    legend(
      [t("Originals"), "accent"],
      mixed && [t("Reposts and replies"), "violet"],
      unseen.length + partly.length > 0 && [t("Not crawled"), "shaded"],
      capped.length > 0 && [t("At the crawler's cap"), "band"],
    ),
    chart(t("Volume over time"), describe),
    notes(t("Each bar is {every}. Times are in {zone}.", { every, zone: zoneName() }), status.coverage.notes.map(message)),
  ];
}

function periodTip(one) {
  return tip(
    moment(one.start),
    [t("Posts"), one.posts == null ? t("Not crawled") : count(one.posts)],
    [t("Originals"), count(one.originals)],
    one.crawled > 0 && one.crawled < 1 && [t("Share crawled"), percent(one.crawled)],
  );
}

/** The [start, end] of each unbroken run of periods for which `holds`. */
function stretches(periods, holds) {
  const runs = [];
  for (const one of periods.filter(holds)) {
    if (runs.at(-1)?.[1] === local(one.start)) runs.at(-1)[1] = local(one.end);
    else runs.push([local(one.start), local(one.end)]);
  }
  return runs;
}

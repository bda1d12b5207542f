// A backtest: its leaderboard, its ablations and its calibration.
import { chart, legend, tip } from "../charts.js";
import { h, notes, table } from "../dom.js";
import { count, percent, score } from "../format.js";
import { message, t } from "../language.js";

const SHOWN = {
  popularity: ["spearman", "coverage"],
  spread: ["hits10", "hits100"],
  influence: ["ap", "f1"],
  search: ["map", "p30"],
  hashtags: ["precision_1", "recall_5"],
};
const METRICS = {
  msle: "MSLE", spearman: "Spearman", mrr: "MRR", hits10: "Hits@10", hits100: "Hits@100", auc: "AUC", ap: "AP",
  f1: "F1", ndcg10: "nDCG@10", map: "MAP", p30: "P@30", precision_1: "P@1", recall_5: "R@5",
};
const LINES = ["accent", "faint", "violet", "warm", "green", "rose"];
const SIGNIFICANT = 0.05;
const ROW_HEIGHT = 30;

const metricName = (name) => (name === "coverage" ? t("In 80% range") : (METRICS[name] ?? name));
const isAblation = (row) => row.model.includes(": ");

/** In a sentence, how `auto` did against `naive`. The backtest's `p` is against its first row. */
export function verdict({ table: rows, headline, lower_is_better: lower }) {
  const [naive, auto] = [rows[0], rows.find((row) => row.model === "auto")];
  if (auto?.[headline] == null || naive[headline] == null) return null;
  const values = { metric: metricName(headline), ours: score(auto[headline]), floor: score(naive[headline]), base: naive.model };
  if (!(auto.p < SIGNIFICANT)) return h("p.verdict", t("No detectable difference from {base}: {metric} {ours} against {floor}.", values));
  return auto[headline] < naive[headline] === lower
    ? h("p.verdict.good", t("auto beats {base}: {metric} {ours} against {floor}.", values))
    : h("p.verdict.warn", t("auto does worse than {base}: {metric} {ours} against {floor}.", values));
}

export function leaderboard(result) {
  const { headline, lower_is_better: lower } = result;
  const rows = ranked(result, (row) => !isAblation(row));
  const interval = (row) => `${score(row[`${headline}_low`])}–${score(row[`${headline}_high`])}`;
  const metric = (name) => ({ title: metricName(name), numeric: true, cell: (row) => (name === "coverage" ? percent : score)(row[name]) });
  const way = lower ? t("Lower {metric} is better.", { metric: metricName(headline) }) : t("Higher {metric} is better.", { metric: metricName(headline) });
  return [
    verdict(result),
    table(rows, [
      { title: t("Model"), cell: (row) => h("span.model", row.model) },
      { ...metric(headline), cell: (row) => h("b", score(row[headline])) },
      { title: t("95% interval"), numeric: true, cell: interval },
      ...SHOWN[result.question].map(metric),
      { title: t("CPU s"), numeric: true, cell: (row) => (row.train_cpu_s + row.ask_cpu_s).toFixed(1) },
    ]),
    notes(
      `${way} ${t("Tested on {n} held-out examples.", { n: count(rows[0]?.tested_on) })}`,
      message(result.description),
      result.table.filter((row) => row.note).map((row) => `${modelName(row.model)}: ${message(row.note)}`),
    ),
  ];
}

function ranked({ table: rows, headline, lower_is_better: lower }, keep) {
  const scored = rows.filter((row) => row[headline] != null && keep(row));
  return scored.sort((a, b) => (a[headline] - b[headline]) * (lower ? 1 : -1));
}

function modelName(label) {
  const [model, part] = label.split(": ");
  return part ? `${model}: ${message(part)}` : model;
}

/** Each model beside itself without each of its parts, with 95% intervals. */
export function ablation(result) {
  const whole = new Set(result.table.filter(isAblation).map((row) => row.model.split(": ")[0]));
  const rows = ranked(result, (row) => isAblation(row) || whole.has(row.model));
  if (!rows.length) return null;
  const name = result.headline;
  const ends = (row) => [row[`${name}_low`], row[`${name}_high`]];
  const describe = (colours) => ({
    xAxis: { scale: true, name: metricName(name), splitLine: { show: true, lineStyle: { color: colours.line } } },
    yAxis: { type: "category", inverse: true, splitLine: { show: false }, data: rows.map((row) => modelName(row.model)), axisLabel: { formatter: (label) => label, interval: 0 } },
    tooltip: {
      formatter: ({ dataIndex }) => {
        const row = rows[dataIndex];
        return tip(modelName(row.model), [metricName(name), score(row[name])], [t("95% interval"), ends(row).map(score).join("–")]);
      },
    },
    series: [
      ...rows.map((row, place) => ({ type: "line", silent: true, symbol: "none", color: colours.faint, data: ends(row).map((end) => [end, place]) })),
      {
        type: "scatter",
        z: 5,
        data: rows.map((row, place) => ({ value: [row[name], place], itemStyle: { opacity: 1, color: isAblation(row) ? colours.accent : colours.warm } })),
      },
    ],
  });
  return chart(t("Ablation"), describe, { height: `${rows.length * ROW_HEIGHT + 64}px` });
}

/** How often things happened, against the chance that the model gave them. */
export function calibration(result) {
  const bins = result.curves.calibration;
  if (!bins?.length) return null;
  const models = ranked(result, (row) => !isAblation(row)).map((row) => row.model).slice(0, LINES.length);
  const shown = bins.filter((bin) => models.includes(bin.model));
  const top = Math.min(1, Math.ceil(10 * Math.max(...shown.flatMap((bin) => [bin.predicted, bin.observed]))) / 10);
  const axis = (name) => ({ name, min: 0, max: top, axisLabel: { formatter: percent } });
  const describe = (colours) => ({
    xAxis: axis(t("Chance given")),
    yAxis: axis(t("How often it happened")),
    tooltip: {
      formatter: ({ seriesName, value }) =>
        tip(seriesName, [t("Chance given"), percent(value[0])], [t("How often it happened"), percent(value[1])], [t("Examples"), count(value[2])]),
    },
    series: [
      { type: "line", silent: true, symbol: "none", color: colours.faint, lineStyle: { type: "dashed", width: 1 }, data: [[0, 0], [top, top]] },
      ...models.map((name, place) => ({
        type: "line",
        name,
        symbol: "circle",
        symbolSize: 6,
        color: colours[LINES[place]],
        data: shown.filter((bin) => bin.model === name).map((bin) => [bin.predicted, bin.observed, bin.examples]),
      })),
    ],
  });
  return [legend(...models.map((name, place) => [name, LINES[place]])), chart(t("Calibration"), describe)];
}

// A forecast with its range and reasons, and the growth curve that leads to it.
import { chart, legend, tip } from "../charts.js";
import { empty, figures, h, notes } from "../dom.js";
import { HOUR, count, percent, signature, span } from "../format.js";
import { keyed, message, t } from "../language.js";

/** Reasons as a list, from [words, effect] pairs whose effect's sign gives the direction. */
export function reasonList(pairs) {
  const way = (effect) => (effect > 0 ? "up" : effect < 0 ? "down" : "level");
  return pairs.length > 0 && h("ul.reasons", pairs.map(([words, effect]) => h(`li.${way(effect)}`, words)));
}

export function forecastReasons(answer) {
  const pair = (key, place) => {
    const [name, way] = key.split(".");
    const english = answer.reasons[place];
    const subject = keyed("popularity", name, english.replace(/^(Raised|Lowered) by /, ""));
    if (!way) return [subject, 0];
    return way === "up" ? [t("Raised by {subject}", { subject }), 1] : [t("Lowered by {subject}", { subject }), -1];
  };
  return reasonList(answer.reason_keys.map(pair));
}

export function forecast(answer) {
  const title = answer.horizon_hours ? t("Forecast at {age}", { age: span(answer.horizon_hours * HOUR) }) : t("Forecast");
  return [
    figures(
      [t("So far"), count(answer.observed)],
      [title, h("span.lead", count(answer.forecast))],
      [t("80% range"), `${count(answer.low)}–${count(answer.high)}`],
      !(answer.observed >= answer.hot) && [t("Chance of {n} or more", { n: count(answer.hot) }), percent(answer.p_hot)],
    ),
    forecastReasons(answer),
    notes(message(answer.note), signature(answer)),
  ];
}

/** The forecast's `curve` where there is one, and otherwise the reposts that the tree holds. */
export function growth(curve, tree) {
  const held = tree.growth.filter((row) => row.seconds != null).map((row) => [row.seconds / HOUR, row.reposts]);
  const points = (name) => curve.filter((row) => row[name] != null).map((row) => [row.age_hours, row[name]]);
  const [observed, ahead] = curve ? [points("observed"), points("forecast")] : [held, []];
  if (!observed.length) return empty(t("No dated reposts are held, so there is no growth curve."));
  const [now, end] = [observed.at(-1)[0], (ahead.at(-1) ?? observed.at(-1))[0]];
  const later = ahead.length ? held.filter(([age]) => age > now && age <= end) : [];
  const band = (curve ?? []).filter((row) => row.forecast != null);
  const unit = end > 72 ? 24 : 1;
  const line = (data, color, more) => ({
    type: "line",
    showSymbol: data.length === 1,
    color,
    data: data.map(([age, value]) => [age / unit, value]),
    ...more,
  });
  const edge = { stack: "band", stackStrategy: "all", lineStyle: { width: 0 }, tooltip: { show: false }, symbol: "none" };
  const describe = (colours) => ({
    xAxis: { name: unit > 1 ? t("Days since posting") : t("Hours since posting"), min: 0 },
    yAxis: { minInterval: 1 },
    tooltip: { trigger: "axis", formatter: ([{ value }]) => pointTip(value[0] * unit, value[1], band) },
    series: [
      line(observed, colours.accent, { areaStyle: { opacity: 0.07 } }),
      line(ahead, colours.warm, { lineStyle: { type: "dashed" } }),
      line(later.length ? [observed.at(-1), ...later] : [], colours.faint),
      line(band.map((row) => [row.age_hours, row.low]), colours.warm, edge),
      line(band.map((row) => [row.age_hours, row.high - row.low]), colours.warm, { ...edge, areaStyle: { opacity: 0.16 } }),
    ],
  });
  const drawn = chart(t("Growth"), describe);
  const forecastKeys = ahead.length ? [[t("Forecast"), "warm"], [t("80% range"), "band"]] : [];
  return [legend([t("Reposts"), "accent"], ...forecastKeys, later.length > 0 && [t("What followed"), "faint"]), drawn];
}

function pointTip(age, value, band) {
  const row = band.find((candidate) => Math.abs(candidate.age_hours - age) < 1e-9);
  if (!row) return tip(span(age * HOUR), [t("Reposts"), count(value)]);
  const range = `${count(row.low)}–${count(row.high)}`;
  return tip(span(age * HOUR), [t("Forecast"), count(row.forecast)], [t("80% range"), range]);
}

// A post's growth so far, and the forecast's band from there on.
import { chart, legend, tip } from "../charts.js";
import { empty } from "../dom.js";
import { HOUR, count, span } from "../format.js";
import { t } from "../language.js";

const LEAST_POINTS = 3;
const LOG_FROM = 48; // hours: past this, a linear axis would squeeze the rise into its first pixels
const LOG_UNIT = 1 / 6;
const LOG_TICKS = [0, 1 / 6, 1, 6, 24, 7 * 24, 30 * 24, 365 * 24];

/** The forecast's `curve` where there is one, and otherwise the reposts that the tree holds. Ages are in hours. */
export function growth(curve, tree) {
  const held = tree.growth.filter((row) => row.seconds >= 0 && row.seconds != null).map((row) => [row.seconds / HOUR, row.reposts]);
  const observed = curve ? pastOf(curve, held) : held;
  if (!curve && held.length < LEAST_POINTS) return empty(t("Too few dated reposts are held for a growth curve."));
  const band = (curve ?? []).filter((row) => row.forecast != null);
  const [now, end] = [observed.at(-1)[0], band.at(-1)?.age_hours ?? observed.at(-1)[0]];
  const later = held.filter(([age]) => age > now && age <= end);
  const isLog = end > LOG_FROM;
  const place = (age) => (isLog ? Math.log1p(age / LOG_UNIT) : age);
  const ageAt = (x) => (isLog ? Math.expm1(x) * LOG_UNIT : x);
  const line = (points, color, more) => ({
    type: "line",
    showSymbol: points.length === 1,
    color,
    data: points.map(([age, value]) => [place(age), value, age]),
    ...more,
  });
  const ahead = (value) => band.map((row) => [row.age_hours, value(row)]);
  const edge = { stack: "band", stackStrategy: "all", lineStyle: { width: 0 }, tooltip: { show: false }, symbol: "none" };
  const describe = (colours) => ({
    xAxis: {
      name: isLog ? t("Time since posting, on a log scale") : t("Time since posting"),
      min: 0,
      max: place(end) || 1,
      axisLabel: {
        customValues: isLog ? LOG_TICKS.filter((age) => age <= end).map(place) : undefined,
        formatter: (x) => (x ? span(Math.round(ageAt(x) * HOUR)) : "0"),
      },
    },
    yAxis: { minInterval: 1 },
    tooltip: { trigger: "axis", formatter: ([{ value }]) => pointTip(value[2], value[1], band) },
    series: [
      line(observed, colours.accent, { areaStyle: { opacity: 0.07 } }),
      line(ahead((row) => row.forecast), colours.warm, { lineStyle: { type: "dashed" } }),
      line(later.length ? [observed.at(-1), ...later] : [], colours.faint),
      line(ahead((row) => row.low), colours.warm, edge),
      line(ahead((row) => row.high - row.low), colours.warm, { ...edge, areaStyle: { opacity: 0.16 } }),
    ],
  });
  const forecastKeys = band.length ? [[t("Forecast"), "warm"], [t("80% range"), "band"]] : [];
  const keys = legend([curve ? t("Reposts") : t("Reposts held"), "accent"], ...forecastKeys, later.length > 0 && [t("What followed"), "faint"]);
  return [keys, chart(t("Growth"), describe)];
}

/** The tree has finer points than the curve, where both count the same reposts. */
function pastOf(curve, held) {
  const seen = curve.filter((row) => row.observed != null).map((row) => [row.age_hours, row.observed]);
  const [now, total] = seen.at(-1);
  return held.at(-1)?.[1] === total ? [[0, 0], ...held.filter(([age]) => age < now), [now, total]] : seen;
}

function pointTip(age, value, band) {
  const row = band.find((candidate) => candidate.age_hours === age);
  if (!row) return tip(span(age * HOUR), [t("Reposts"), count(value)]);
  const range = `${count(row.low)}–${count(row.high)}`;
  return tip(span(age * HOUR), [t("Forecast"), count(row.forecast)], [t("80% range"), range]);
}

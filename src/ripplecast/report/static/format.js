// Numbers, times and names as people read them. A missing value is the empty string.
import { locale, t } from "./language.js";

export const HOUR = 3600;
const DAY = 24 * HOUR;
const formats = new Map();
let clock = { offset: 0, real: true };

/** Times are shown in the crawl's zone, and not at all where the data has no calendar. */
export function setClock(status) {
  clock = { offset: status.coverage.utc_offset, real: status.first_post != null };
}

export function zoneName() {
  return clock.offset ? t("Beijing time") : "UTC";
}

export function zoneSuffix() {
  return `+${String(clock.offset).padStart(2, "0")}:00`;
}

/** Milliseconds that read as the crawl's zone when taken for UTC. */
export function local(time) {
  return Date.parse(time) + clock.offset * HOUR * 1000;
}

export function moment(time) {
  return time && clock.real ? new Date(local(time)).toISOString().slice(0, 16).replace("T", " ") : "";
}

export function day(time) {
  return moment(time).slice(0, 10);
}

function formatted(value, options) {
  const key = locale() + JSON.stringify(options);
  if (!formats.has(key)) formats.set(key, new Intl.NumberFormat(locale(), options));
  return value == null ? "" : formats.get(key).format(value);
}

export function count(value) {
  return formatted(value, { maximumFractionDigits: 0 });
}

export function compact(value) {
  return formatted(value, { notation: "compact", maximumFractionDigits: 1 });
}

export function decimal(value) {
  return Math.abs(value) >= 1000 ? count(value) : formatted(value, { maximumSignificantDigits: 3 });
}

/** With its trailing zeros, so that a column of them reads evenly. */
export function score(value) {
  return formatted(value, { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
}

export function percent(share) {
  if (share > 0 && share < 1e-6) return "<0.0001%";
  if (share >= 0.995 && share < 1) return ">99%";
  return formatted(share, { style: "percent", maximumSignificantDigits: share < 1e-4 ? 1 : 2 });
}

export function span(seconds) {
  if (seconds == null) return "";
  const of = (unit) => formatted(seconds / unit, { maximumFractionDigits: seconds < 10 * unit ? 1 : 0 });
  if (seconds < 60) return t("{n} s", { n: count(seconds) });
  if (seconds < HOUR) return t("{n} min", { n: of(60) });
  return seconds < 2 * DAY ? t("{n} h", { n: of(HOUR) }) : t("{n} days", { n: of(DAY) });
}

export function account(row) {
  return row.name ?? row.author ?? row.user_id ?? row.author_id ?? t("Unknown account");
}

export function signature(answer) {
  if (!answer?.model) return null;
  if (!answer.examples) return t("Answered by {model}.", answer);
  return t("Answered by {model}, from {n} examples.", { model: answer.model, n: count(answer.examples) });
}

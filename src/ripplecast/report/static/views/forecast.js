// A forecast with its range and reasons.
import { figures, h, notes } from "../dom.js";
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
      answer.hot > (answer.observed ?? 1) && [t("Chance of {n} or more", { n: count(answer.hot) }), percent(answer.p_hot)],
      answer.p_any < 1 && [t("Chance of any"), percent(answer.p_any)],
      [t("Chance of the cap"), percent(answer.p_capped)],
    ),
    forecastReasons(answer),
    notes(message(answer.note), signature(answer)),
  ];
}

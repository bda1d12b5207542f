// Building pages. Strings only ever become text nodes, so users' markup stays text.
import { message, t } from "./language.js";

/** An element from `tag.class.class`, then optionally its properties, then its children. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  if (rest[0]?.constructor === Object) {
    const { style, ...properties } = rest.shift();
    Object.assign(element.style, style);
    Object.assign(element, properties);
  }
  return fill(element, rest);
}

/** Replace an element's children. Lists are flattened; null, false and undefined are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export function card(title, hint, ...body) {
  return h("section.card", h("header", h("h2", title), hint && h("p.hint", hint)), body);
}

export function empty(text) {
  return h("p.empty", text);
}

export function notes(...lines) {
  const kept = [...new Set(lines.flat().filter(Boolean))];
  return kept.length > 0 && h("ul.notes", kept.map((line) => h("li", line)));
}

export function badge(text, tone = "") {
  return h(`span.badge.${tone}`, text);
}

/** A row of figures from [label, value] pairs. One with no value is left out. */
export function figures(...pairs) {
  const known = pairs.filter((pair) => pair && pair[1] != null && pair[1] !== "");
  return h("dl.figures", known.map(([label, value]) => h("div", h("dt", label), h("dd", value))));
}

/** Columns are {title, cell(row), numeric}. One that is empty in every row is left out. */
export function table(rows, columns) {
  const cells = columns.map((column) => rows.map(column.cell));
  const shown = [...columns.keys()].filter((c) => cells[c].some((cell) => cell != null && cell !== ""));
  const kind = (c) => (columns[c].numeric ? "numeric" : "");
  const head = h("tr", shown.map((c) => h(`th.${kind(c)}`, { scope: "col" }, columns[c].title)));
  const body = rows.map((_, r) => h("tr", shown.map((c) => h(`td.${kind(c)}`, cells[c][r]))));
  return h("div.scrolls", h("table", h("thead", head), h("tbody", body)));
}

/** A value with a bar of its share, from 0 to 1, beside it. */
export function meter(share, label) {
  const bar = h("i", { style: { width: `${Math.max(2, Math.min(100, 100 * share))}%` } });
  return h("span.meter", h("span.track", bar), h("span", label));
}

export function why(error) {
  return empty(message(error.message));
}

/** A placeholder that becomes `draw(answer)`, or the reason why there is none. */
export function eventually(promise, draw) {
  const slot = h("div.slot", { ariaBusy: "true" }, h("div.waiting", { role: "status", ariaLabel: t("Loading") }));
  promise
    .then((answer) => fill(slot, draw(answer)), (error) => fill(slot, why(error)))
    .finally(() => (slot.ariaBusy = null));
  return slot;
}

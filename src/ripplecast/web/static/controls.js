// Form controls, and the links between pages.
import { h } from "/views/dom.js";
import { query } from "./api.js";

export function address(page, values = {}) {
  return `/#${page}${query(values) && "?"}${query(values)}`;
}

export const links = {
  post: (row) => address("post", { id: row.post_id }),
  tag: (row) => address("search", { query: `#${row.hashtag}#` }),
};

export function heading(title, hint, ...actions) {
  const words = h("div", h("h1", title), hint && h("p.subtitle", hint));
  return h("header.line.heading", words, actions.length > 0 && h("div.actions", actions));
}

export function field(label, control) {
  return h("label.field", h("span", label), control);
}

export function input(name, properties = {}) {
  return h("input", { name, autocomplete: "off", ...properties });
}

/** Options are [value, label] pairs. */
export function select(name, options, chosen, properties = {}) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", { name, ...properties }, options.map(option));
}

export function checkbox(name, label, properties = {}) {
  return h("label.check", h("input", { type: "checkbox", name, ...properties }), label);
}

export function button(label, onclick, style = "") {
  return h(`button.${style}`, { type: "button", onclick }, label);
}

/** `submit` is given the controls' values by name. */
export function form(selector, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(event.currentTarget)));
  };
  return h(`form${selector}`, { onsubmit }, children);
}

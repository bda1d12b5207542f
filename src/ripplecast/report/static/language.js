// English is written in place. Chinese is looked up: the interface by its English, answers by their stable keys.
import { INTERFACE } from "./zh/interface.js";
import { KEYED } from "./zh/keyed.js";
import { MESSAGES } from "./zh/messages.js";

const BLANK = /\{(\w+)\}/g;
const SENTENCE_END = /(?<=[.?])\s+(?=[A-Z`“\d-])/;
let chinese = false;

/** With no choice, the first of the browser's languages that we have. */
export function setLanguage(choice) {
  chinese = (choice ?? navigator.languages.find((tag) => /^(zh|en)/.test(tag)) ?? "en").startsWith("zh");
  document.documentElement.lang = locale();
}

export function locale() {
  return chinese ? "zh-CN" : "en";
}

export function otherLanguage() {
  return chinese ? { code: "en", name: "English" } : { code: "zh", name: "中文" };
}

export function t(english, values = {}) {
  return filled((chinese && INTERFACE[english]) || english, values);
}

/** The words for a reason or note that has a key. */
export function keyed(group, key, english, values = {}) {
  const words = chinese && KEYED[group]?.[key];
  return words ? filled(words, values) : message(english);
}

/** The words for a message that has no key, matched a sentence at a time. One that we lack stays in English. */
export function message(english) {
  if (!english) return english;
  if (!chinese) return english.replaceAll("`", "");
  return english.split(SENTENCE_END).map((sentence) => translated(sentence) ?? `${sentence} `).join("").trim();
}

const PATTERNS = Object.entries(MESSAGES)
  .sort(([a], [b]) => b.replace(BLANK, "").length - a.replace(BLANK, "").length) // the most specific first
  .map(([english, words]) => {
    const source = english.replace(/[.*+?^$()|[\]\\]/g, "\\$&").replace(BLANK, "(?<$1>.*?)");
    return [new RegExp(`^${source}$`, "s"), words];
  });

/** A blank named `part…` holds a phrase of ours, which is translated in turn. Other blanks are copied. */
function translated(sentence) {
  const [pattern, words] = PATTERNS.find(([candidate]) => candidate.test(sentence)) ?? [];
  if (!pattern) return null;
  const found = sentence.match(pattern).groups;
  return words.replace(BLANK, (_, name) => (name.startsWith("part") ? translated(found[name]) : null) ?? found[name]);
}

function filled(template, values) {
  return template.replace(BLANK, (blank, name) => (name in values ? (values[name] ?? "") : blank));
}

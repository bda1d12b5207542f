// English is written in place. Chinese is looked up: the interface by its English, answers by their stable keys.
import { REWORDED } from "./reworded.js";
import { ANSWERS } from "./zh/answers.js";
import { IMPORTS } from "./zh/imports.js";
import { INTERFACE } from "./zh/interface.js";
import { KEYED } from "./zh/keyed.js";
import { MODELS } from "./zh/models.js";

const BLANK = /\{(\w+)\}/g;
const SENTENCE_END = /(?<=[.?])\s+(?=[A-Z`“\d-])/;
const LONGEST_MATCHED = 1000; // characters of a sentence, since a pattern with many blanks is slow to fail
const UNITS = { d: "天", h: "小时", m: "分钟", s: "秒" };
const TO_ENGLISH = patterns(REWORDED);
const TO_CHINESE = patterns({ ...ANSWERS, ...MODELS, ...IMPORTS });
let chinese = false;

/** With no choice, the first of the browser's languages that we have. */
export function setLanguage(choice) {
  chinese = (choice ?? navigator.languages.find((tag) => /^(zh|en)/.test(tag)) ?? "en").startsWith("zh");
  document.documentElement.lang = locale();
}

export function addWords(words) {
  Object.assign(INTERFACE, words);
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
  return chinese && KEYED[group][key] ? filled(KEYED[group][key], values) : english;
}

/** The words for a message that has no key, matched a sentence at a time. One that we lack stays as it is. */
export function message(english) {
  if (!english) return english;
  const sentences = english.split(SENTENCE_END);
  if (chinese) return sentences.map((one) => matched(one, TO_CHINESE) ?? `${one} `).join("").trim();
  return sentences.map((one) => matched(one, TO_ENGLISH) ?? one).join(" ").replaceAll("`", "");
}

/** Sentences before the phrases that may begin them, and then the most specific first. */
function patterns(words) {
  const fixed = (template) => template.replace(BLANK, "").length;
  const source = (template) => template.replace(/[.*+?^$()|[\]\\]/g, "\\$&").replace(BLANK, "(?<$1>.*?)");
  const templates = Object.keys(words).sort((a, b) => b.endsWith(".") - a.endsWith(".") || fixed(b) - fixed(a));
  return templates.map((template) => [new RegExp(`^${source(template)}$`, "s"), words[template]]);
}

/** A blank named `part…` holds a phrase of ours, which is matched in turn. Other blanks are copied. */
function matched(sentence, among) {
  const [pattern, words] = (sentence.length < LONGEST_MATCHED && among.find(([one]) => one.test(sentence))) || [];
  if (!pattern) return null;
  const found = sentence.match(pattern).groups;
  return words.replace(BLANK, (_, name) => (name.startsWith("part") && matched(found[name], among)) || spelled(found[name]));
}

/** A duration such as `1h30m` in Chinese. */
function spelled(value) {
  if (!chinese || !/^(\d+[dhms])+$/.test(value)) return value;
  return value.replace(/(\d+)(\w)/g, (_, number, unit) => `${number} ${UNITS[unit]} `).trim();
}

function filled(template, values) {
  return template.replace(BLANK, (blank, name) => (name in values ? (values[name] ?? "") : blank));
}

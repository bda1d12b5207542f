// Search, with filters, highlights, reasons, and verdicts that training learns from.
import { empty, eventually, fill, h, notes, why } from "/views/dom.js";
import { count, signature, zoneSuffix } from "/views/format.js";
import { keyed, message, t } from "/views/language.js";
import { reasonList } from "/views/views/forecast.js";
import { postItem } from "/views/views/lists.js";
import { get, post, start } from "../api.js";
import { address, button, checkbox, field, form, heading, input, links, select } from "../controls.js";
import { jobCard } from "../jobs.js";

const PAGE = 20;
const MOST = 1000;
const FILTERS = ["since", "until", "author", "lang", "links", "recency", "copies"];

export function searchPage(status, values) {
  const { query = "" } = values;
  const value = (name) => ({ value: values[name] ?? "" });
  const any = ["", t("Any")];
  const box = input("query", { ...value("query"), type: "search", required: true, placeholder: t("Words, #hashtags or a \"phrase\""), ariaLabel: t("Search") });
  const filters = h(
    "details",
    { open: FILTERS.some((name) => values[name]) },
    h("summary", t("Filters")),
    h(
      "div.fields",
      field(t("From"), input("since", { type: "date", ...value("since") })),
      field(t("To"), input("until", { type: "date", ...value("until") })),
      field(t("Author"), input("author", value("author"))),
      field(t("Language"), select("lang", [any, ["zh", "中文"], ["en", "English"]], values.lang)),
      field(t("Links"), select("links", [any, ["true", t("With a link")], ["false", t("Without")]], values.links)),
      field(t("Prefer recent"), select("recency", [["", t("No")], ["6h", t("Last hours")], ["3d", t("Last days")]], values.recency)),
    ),
    checkbox("copies", t("List reposts and copies separately"), { checked: Boolean(values.copies) }),
  );
  const submit = (given) => location.assign(address("search", given));
  const controls = form(".card", submit, h("div.actions.grows", box, h("button.primary", t("Search"))), filters);
  return [heading(t("Search"), t("Among {n} posts with text.", { n: count(status.with_text) })), controls, query.trim() && results(values)].filter(Boolean);
}

function results({ query, since, until, author, lang, links: linked, recency, copies }) {
  const at = until && `${until}T23:59:59${zoneSuffix()}`;
  const asked = { query, at, since: since && `${since}T00:00:00${zoneSuffix()}`, author, lang, links: linked && linked === "true", recency, fold: !copies, why: true };
  const [holder, training] = [h("section.card"), h("div.stack.optional")];
  const ask = (top) => Promise.all([post("search", { ...asked, top }), get("judgments", { query, at })]);
  const learned = ({ result }) => h("div.line", h("p", t("It learned from {n} examples.", { n: count(result.examples) })), button(t("Search again"), () => show(PAGE)));
  const train = () => start("train", { question: "search" }).then((job) => fill(training, jobCard(job, learned)), (error) => fill(training, why(error)));

  const draw = (top, [rows, judged]) => {
    if (!rows.length) return empty(t("No post matches. Try other words, or fewer filters."));
    const grades = new Map(judged.map((one) => [one.post_id, one.grade]));
    const judge = (row, grade) => post("judgments", { query, at, post_id: row.post_id, grade });
    const more = () => ask(top + PAGE).then((answer) => fill(holder, draw(top + PAGE, answer)), (error) => fill(holder, why(error)));
    return [
      h("div.line", h("p.hint", t("Mark some results, then let the ranking learn from you.")), button(t("Learn from my marks"), train)),
      h("ol.posts.hits", rows.map((row) => hit(row, grades.get(row.post_id), judge))),
      rows.length === top && top < MOST && button(t("Show more"), more),
      notes(message(rows[0].note), signature(rows[0])),
    ];
  };
  const show = (top) => fill(holder, eventually(ask(top), (answer) => draw(top, answer)));
  show(PAGE);
  return [training, holder];
}

function hit(row, grade, judge) {
  const item = postItem(row, links.post, verdicts(grade, (chosen) => judge(row, chosen)), highlighted(row.text ?? "", row.spans));
  const reason = ({ key, text, effect }) => [keyed("search", `${key}.${effect < 0 ? "down" : "up"}`, text), effect];
  const folded = row.folded > 0 ? [[t("reposts or copies folded in: {n}", { n: count(row.folded) }), 0]] : [];
  item.firstChild.append(reasonList([...row.reasons.slice(0, 3).map(reason), ...folded]) || "");
  return item;
}

/** Spans count code points, which JavaScript's own indices do not. */
function highlighted(text, spans) {
  const [letters, parts] = [[...text], []];
  let done = 0;
  for (const { start: from, end } of spans) {
    parts.push(letters.slice(done, from).join(""), h("mark", letters.slice(Math.max(from, done), end).join("")));
    done = Math.max(done, end);
  }
  return [...parts, letters.slice(done).join("")];
}

function verdicts(grade, judge) {
  const press = (chosen) => buttons.forEach((one, place) => (one.ariaPressed = place === chosen));
  const choose = (chosen) => judge(chosen).then(() => press(chosen), (error) => fill(group, why(error)));
  const buttons = [t("Off topic"), t("Relevant"), t("Spot on")].map((label, place) => button(label, () => choose(place)));
  const group = h("div.segments", { role: "group", ariaLabel: t("Is this result relevant?") }, buttons);
  press(grade);
  return group;
}

// Train and compare models, as background jobs.
import { badge, card, empty, eventually, figures, fill, h, notes, table, why } from "/views/dom.js";
import { count, decimal, span } from "/views/format.js";
import { message, t } from "/views/language.js";
import { ablation, calibration, leaderboard } from "/views/views/accuracy.js";
import { questionWords } from "/views/views/overview.js";
import { follow, get, start } from "../api.js";
import { address, button, checkbox, field, heading, select } from "../controls.js";
import { jobCard } from "../jobs.js";

const FOLDED_FROM = 9; // models in a list that is too long to show at once

export function modelsPage(status, values) {
  const { question, ready, needs } = status.questions.find((one) => one.question === values.question) ?? status.questions[0];
  const tab = (one) =>
    h("a", { href: address("models", { question: one.question }), ariaCurrent: one.question === question ? "page" : null }, questionWords(one.question)[0]);
  const [jobs, saved] = [h("div.stack.optional"), h("div.slot", savedModels(status, question))];
  const begin = (kind, asked) =>
    start(kind, { question, ...asked })
      .then((job) => {
        jobs.prepend(jobCard(job, result));
        jobs.scrollIntoView({ block: "nearest" });
        return follow(job);
      })
      .then(async () => fill(saved, savedModels(await get("status"), question)))
      .catch((error) => jobs.prepend(why(error)));
  get("jobs").then((all) => jobs.append(...all.filter((job) => job.asked.question === question && !job.asked.needed).map((job) => jobCard(job, result))));
  const offer = eventually(get("models", { question }), (models) => chooser(status, question, models, begin));
  return [
    heading(t("Models"), t("Compare them on your own data, and keep the ones you want.")),
    h("nav.segments.tabs", status.questions.map(tab)),
    card(questionWords(question)[1], null, ready ? offer : empty(message(needs))),
    jobs,
    card(t("Saved in this store"), null, saved),
  ];
}

function chooser(status, question, models, begin) {
  const option = (model) =>
    h(
      "label.option",
      h("input", { type: "checkbox", name: "models", value: model.name, checked: model.name === "auto", disabled: !model.installed }),
      h("div", h("span.model.name", model.name), !model.installed && badge(t("needs the {extra} extra", model)), h("p.hint", message(model.summary))),
    );
  const shown = models.length < FOLDED_FROM ? models.length : 4;
  const rest = models.slice(shown);
  const element = h(
    "form.slot",
    h("div.options", models.slice(0, shown).map(option)),
    rest.length > 0 && h("details", h("summary", t("{n} more models", { n: rest.length })), h("div.options", rest.map(option))),
    question === "popularity" && taskFields(status),
    h("div.actions", button(t("Evaluate"), () => run("evaluate"), "primary"), button(t("Train and keep"), () => run("train")), checkbox("ablate", t("Also test without each part"))),
  );
  const run = (kind) => {
    const chosen = new FormData(element);
    const [observe, target, names] = [chosen.get("observe"), chosen.get("target"), chosen.getAll("models")];
    const wanted = names.length ? names : ["auto"];
    if (kind === "train") wanted.forEach((model) => begin(kind, { model, observe, target }));
    else begin(kind, { models: wanted, ablate: chosen.has("ablate"), observe, target });
  };
  return element;
}

function taskFields(status) {
  const windows = [["", t("From any age")], ["1h", t("From its first hour")], ["0", t("From a draft alone")]];
  const counters = [["reposts", t("Reposts")], ["likes", t("Likes")], ["replies", t("Replies")], ["views", t("Views")]];
  return h("div.fields", field(t("Forecast"), select("observe", windows, status.cascades.count ? "" : "0")), field(t("Counter"), select("target", counters)));
}

function result({ kind, result: found }) {
  if (kind === "train") {
    const fallback = found.fallback && t("With so little data, {model} answers in its place.", { model: found.fallback });
    return [figures([t("Examples"), count(found.examples)], [t("CPU s"), decimal(found.cpu_seconds)]), notes(fallback)];
  }
  const plot = (title, hint, drawn) => drawn && h("div.slot", h("header", h("h3", title), h("p.hint", hint)), drawn);
  const plots = [
    plot(t("Calibration"), t("On the diagonal, chances mean what they say."), calibration(found)),
    plot(t("Ablation"), t("The model without each of its parts, with 95% intervals."), ablation(found)),
  ];
  return [leaderboard(found), plots.some(Boolean) && h("div.columns.apart", plots)];
}

function savedModels(status, question) {
  const cards = status.models.filter((one) => one.question === question);
  if (!cards.length) return empty(t("None yet. A question trains the model that it needs when it is first asked."));
  const task = ({ observe, horizon, target }) => {
    const window = observe ? `${span(observe)} → ${span(horizon)}` : observe === 0 ? t("From a draft alone") : t("From any age");
    return target && `${window} · ${message(target)}`;
  };
  return table(cards, [
    { title: t("Model"), cell: (one) => [h("span.model.name", one.name), one.stale && badge(t("older than the data"), "warn"), h("p.hint", task(one.task))] },
    { title: t("Examples"), numeric: true, cell: (one) => count(one.examples) },
    { title: t("Trained"), numeric: true, cell: (one) => new Date(one.trained_at).toLocaleDateString("sv") },
  ]);
}

// Background jobs on the page: a card for each that the user began, and a strip for those that a question needed.
import { badge, fill, h, why } from "/views/dom.js";
import { count } from "/views/format.js";
import { message, t } from "/views/language.js";
import { questionWords } from "/views/views/overview.js";
import { follow, isActive, send, watch } from "./api.js";
import { button } from "./controls.js";

function title({ kind, asked }) {
  const values = { question: questionWords(asked.question)?.[0], model: asked.model, n: count(asked.files) };
  return {
    import: asked.files === 1 ? t("Import of one file") : t("Import of {n} files", values),
    train: t("{question}: training {model}", values),
    evaluate: t("{question}: backtest", values),
    report: t("Report"),
  }[kind];
}

export function progressBar(label, done, total) {
  return h("div.progress", { role: "status" }, h("progress", total > 1 ? { value: done, max: total } : {}), h("p.hint", label));
}

function progress(job) {
  const counted = job.steps.find((step) => step.total > 1);
  const idle = job.state === "waiting" ? t("Waiting for the job before it") : t("Working");
  return progressBar(job.steps.map((step) => message(step.description)).join(" › ") || idle, counted?.done, counted?.total);
}

/** A job's progress, then `draw(job)` for its result. */
export function jobCard(job, draw) {
  const [state, body] = [h("span"), h("div.slot")];
  const element = h("section.card.job", h("header.line", h("h2", title(job)), state), body);
  const end = (ended) => {
    const badges = { done: [t("Done"), "good"], failed: [t("Failed"), "bad"], cancelled: [t("Cancelled")] };
    fill(state, badge(...badges[ended.state]));
    fill(body, ended.state === "failed" && why(new Error(ended.error)), ended.result && draw(ended));
  };
  if (isActive(job)) {
    fill(state, button(t("Cancel"), () => send("DELETE", `jobs/${job.id}`), "quiet"));
    fill(body, progress(job));
    watch((changed) => changed.id !== job.id || (isActive(changed) && fill(body, progress(changed))));
  }
  follow(job).then(end, (error) => fill(body, why(error)));
  return element;
}

export function activityStrip() {
  const [strip, active] = [h("aside.activity", { hidden: true }), new Map()];
  watch((job) => {
    if (job.asked.needed && isActive(job)) active.set(job.id, job);
    else active.delete(job.id);
    const [first] = [...active.values()].sort((a, b) => (b.state === "running") - (a.state === "running"));
    strip.hidden = !first;
    fill(strip, first && [h("b", title(first)), h("p.hint", t("This happens only once.")), progress(first)]);
  });
  return strip;
}

// A draft, and what the store expects of it. The answers follow the typing.
import { card, empty, fill, h, why } from "/views/dom.js";
import { message, t } from "/views/language.js";
import { forecast } from "/views/views/forecast.js";
import { comparison, hours, similarPosts, suggestions } from "../advice.js";
import { get, post, upload } from "../api.js";
import { button, field, heading, input, select } from "../controls.js";
import { audience } from "../people.js";

const PAUSE = 450; // milliseconds after the last key
const LONGEST = 20000;
const draft = { text: "", second: null, author: "", target: null, picture: null }; // kept while other pages are shown

export function composePage(status) {
  const counters = { reposts: t("Reposts"), likes: t("Likes"), replies: t("Replies"), views: t("Views") };
  const targets = Object.entries(counters).filter(([name]) => status.counters[name] > 0 || name === "reposts");
  draft.target ??= "reposts";
  const panels = Object.fromEntries(["forecast", "hashtags", "hours", "similar", "audience"].map((name) => [name, panel()]));
  const ifReady = (question, ask) => {
    const { ready, needs } = status.questions.find((one) => one.question === question);
    return ready ? ask() : Promise.reject(new Error(needs));
  };

  const askHours = () => panels.hours.show(ifReady("popularity", () => get("popularity/hours", { target: draft.target })), hours);
  const update = () => {
    const { text, second, author, target, picture } = draft;
    const { hours: _, ...ofDraft } = panels;
    if (!text.trim() && !picture) return Object.values(ofDraft).forEach((one) => one.clear(t("Type a draft to see this.")));
    const about = { author: author.trim(), images: picture ? [picture.id] : [] };
    if (second?.trim() && text.trim()) panels.forecast.show(post("popularity/compare", { first: text, second, target, ...about }), comparison);
    else panels.forecast.show(ifReady("popularity", () => post("popularity", { text, target, ...about })), ([row]) => forecast(row));
    panels.hashtags.show(ifReady("hashtags", () => post("hashtags", { text, top: 6, ...about })), (rows) => suggestions(rows, pick));
    if (!text.trim()) return [panels.similar, panels.audience].forEach((one) => one.clear(t("Type a draft to see this.")));
    panels.similar.show(ifReady("search", () => post("search", { query: text, top: 5 })), similarPosts);
    panels.audience.show(ifReady("spread", () => post("spread", { text, author: about.author, top: 5 })), audience);
  };
  let timer;
  const typed = ({ target, isComposing }) => {
    draft[target.name] = target.value;
    clearTimeout(timer);
    if (!isComposing) timer = setTimeout(update, PAUSE);
  };
  const wording = (name, placeholder) => {
    const box = h("textarea", { name, value: draft[name] ?? "", rows: 5, maxLength: LONGEST, dir: "auto", placeholder, ariaLabel: placeholder, oninput: typed });
    box.addEventListener("compositionend", typed);
    return box;
  };
  const [first, second] = [wording("text", t("What do you want to say?")), wording("second", t("The second wording"))];
  const pick = (row) => {
    draft.text = first.value = `${first.value.trimEnd()} ${row.written} `.trimStart();
    update();
  };

  const compare = button("", () => {
    draft.second = draft.second == null ? (second.value = draft.text) : null;
    layOut();
    update();
  });
  const layOut = () => {
    second.hidden = draft.second == null;
    fill(compare, second.hidden ? t("Compare two wordings") : t("Keep only the first"));
  };
  const retarget = ({ target }) => {
    draft.target = target.value;
    askHours();
    update();
  };
  const author = input("author", { value: draft.author, placeholder: t("An account's name or id"), onchange: typed });
  const editor = h(
    "section.card",
    first,
    second,
    h("div.fields", field(t("Posting as"), author), field(t("Forecast its"), select("target", targets, draft.target, { onchange: retarget }))),
    h("div.actions", pictureControl(update), compare),
  );
  layOut();
  askHours();
  update();
  return [
    heading(t("Compose"), t("Try a post before you send it.")),
    h(
      "div.columns.compose",
      h("div.stack", editor, card(t("Hashtags"), t("Pick one to add it, and the forecast follows."), panels.hashtags.element), card(t("Similar past posts"), null, panels.similar.element)),
      h("div.stack", card(t("What to expect"), null, panels.forecast.element), card(t("A good hour"), null, panels.hours.element), card(t("Likely first audience"), null, panels.audience.element)),
    ),
  ];
}

/** Keeps its last answer, dimmed, until the latest one asked for has come. */
function panel() {
  const element = h("div.slot.live", h("div.waiting"));
  let latest;
  const settle = (promise, ...children) => {
    if (promise !== latest) return;
    fill(element, children);
    element.ariaBusy = null;
  };
  return {
    element,
    clear: (words) => settle((latest = null), empty(words)),
    show: (promise, draw) => {
      [latest, element.ariaBusy] = [promise, "true"];
      promise.then((answer) => settle(promise, draw(answer)), (error) => settle(promise, why(error)));
    },
  };
}

function pictureControl(changed) {
  const holder = h("span.actions");
  const set = (picture, fault) => {
    if (draft.picture && draft.picture !== picture) URL.revokeObjectURL(draft.picture.preview);
    draft.picture = picture;
    const attached = picture && [h("img.thumbnail", { src: picture.preview, alt: "" }), button(t("Remove the picture"), () => change(null))];
    fill(holder, attached ?? button(t("Attach a picture"), () => picker.click()), picker, fault && h("span.hint", message(fault.message)));
  };
  const change = (picture, fault) => {
    set(picture, fault);
    changed();
  };
  const onchange = () => {
    const [file] = picker.files;
    picker.value = "";
    upload(file, file.name).then((id) => change({ id, preview: URL.createObjectURL(file) }), (fault) => change(null, fault));
  };
  const picker = h("input", { type: "file", accept: "image/*", hidden: true, onchange });
  set(draft.picture);
  return holder;
}

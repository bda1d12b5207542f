// The report: the same views as the app, on answers that were frozen into the page.
import { card, empty, eventually, fill, h } from "./dom.js";
import { setClock } from "./format.js";
import { otherLanguage, setLanguage, t } from "./language.js";
import { leaderboard } from "./views/accuracy.js";
import { original, outlook, treeCard } from "./views/cascade.js";
import { dashboard } from "./views/dashboard.js";
import { period, questionWords } from "./views/overview.js";

const contents = JSON.parse(document.getElementById("contents").textContent);

function thawed({ answer, error }) {
  return error ? Promise.reject(new Error(error)) : Promise.resolve(answer);
}

function cascades() {
  if (!contents.cascades.length) {
    return h("section.card", empty(t("This data has counters but no reposts, so there are no trees to draw. Import the repost lists of some posts.")));
  }
  return contents.cascades.map(({ tree, curve, forecast }, place) =>
    h(
      "article.stack",
      h("h3.rank", t("Cascade {n}", { n: place + 1 })),
      original(tree),
      card(t("Growth and forecast"), null, outlook(tree, thawed(curve), thawed(forecast))),
      treeCard(tree),
    ),
  );
}

function accuracy(section) {
  const [name, asks] = questionWords(section.question);
  const task = { under_way: t("From a post's first hour to its first day"), draft: t("From a draft alone") }[section.task];
  return card(name, task ?? asks, eventually(thawed(section), leaderboard));
}

function render(language) {
  setLanguage(language);
  setClock(contents.status);
  document.title = `${t("Microblog report")} · ${period(contents.status)}`;
  const answers = ["volume", "posts", "hashtags", "rising", "influencers"].map((name) => [name, thawed(contents[name])]);
  const chapters = [
    ["overview", t("Overview"), null, dashboard(contents.status, Object.fromEntries(answers))],
    ["cascades", t("Top cascades"), t("The posts with the most reposts held."), cascades()],
    [
      "accuracy",
      t("Accuracy"),
      t("Each model was tested on data that it had not seen, beside naive, the simplest honest guess."),
      h("div.columns", contents.accuracy.map(accuracy)),
    ],
  ];
  const other = otherLanguage();
  const written = t("Written by ripplecast on {day}.", { day: contents.written_at.slice(0, 10) });
  fill(
    document.body,
    h(
      "header.top",
      h("span.brand", "ripplecast"),
      h("nav", chapters.map(([id, title]) => h("a", { href: `#${id}` }, title))),
      h("button.quiet", { lang: other.code, onclick: () => render(other.code) }, other.name),
    ),
    h(
      "main",
      h("header.cover", h("h1", t("Microblog report")), h("p", period(contents.status))),
      chapters.map(([id, title, hint, body]) =>
        h("section.stack.chapter", { id }, h("header", h("h2", title), hint && h("p.hint", hint)), body),
      ),
      h("footer.hint", written, " ", contents.anonymised && t("Accounts are shown by number, and names in posts are hidden.")),
    ),
  );
}

render(contents.language);

// The app's frame, and which page an address shows.
import { card, fill, h, why } from "/views/dom.js";
import { setClock } from "/views/format.js";
import { addWords, otherLanguage, setLanguage, t } from "/views/language.js";
import { get } from "./api.js";
import { address, field, form, input } from "./controls.js";
import { activityStrip } from "./jobs.js";
import { composePage } from "./pages/compose.js";
import { docsPage } from "./pages/docs.js";
import { importPage } from "./pages/import.js";
import { modelsPage } from "./pages/models.js";
import { overviewPage } from "./pages/overview.js";
import { postPage } from "./pages/post.js";
import { searchPage } from "./pages/search.js";
import { APP } from "./zh.js";

const strip = activityStrip();

function pages() {
  return {
    overview: [t("Overview"), overviewPage],
    post: [t("Post"), postPage],
    compose: [t("Compose"), composePage],
    search: [t("Search"), searchPage],
    models: [t("Models"), modelsPage],
    import: [t("Import"), importPage],
  };
}

async function render() {
  setLanguage(localStorage.getItem("language"));
  const [wanted, values] = location.hash.slice(1).split("?");
  const main = h("main");
  if (location.pathname === "/docs") return show(null, t("HTTP API"), fill(main, docsPage()));
  const name = Object.hasOwn(pages(), wanted) ? wanted : "overview";
  show(name, pages()[name][0], main);
  try {
    const status = await get("status");
    setClock(status);
    if (!status.posts && name !== "import") return location.replace(address("import"));
    fill(main, pages()[name][1](status, Object.fromEntries(new URLSearchParams(values))));
  } catch (error) {
    fill(main, error.status === 401 ? tokenForm() : why(error));
  }
}

function show(current, title, main) {
  const other = otherLanguage();
  const switchLanguage = () => {
    localStorage.setItem("language", other.code);
    render();
  };
  const tab = ([name, [label]]) => h("a", { href: address(name), ariaCurrent: name === current ? "page" : null }, label);
  const top = h(
    "header.top",
    h("a.brand", { href: address("overview") }, "ripplecast"),
    h("nav", Object.entries(pages()).map(tab)),
    h("div.actions", h("a.hint", { href: "/docs" }, "API"), h("button.quiet", { lang: other.code, onclick: switchLanguage }, other.name)),
  );
  document.title = `${title} · ripplecast`;
  fill(document.body, top, main, strip);
}

function tokenForm() {
  const submit = ({ token }) => {
    sessionStorage.setItem("token", token.trim());
    render();
  };
  const secret = input("token", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*" });
  const hint = sessionStorage.getItem("token") ? t("That token was not accepted.") : t("Whoever started it chose the token.");
  return card(t("This server needs a token"), hint, form(".fields", submit, field(t("Token"), secret), h("button.primary", t("Continue"))));
}

addWords(APP);
addEventListener("hashchange", render);
render();

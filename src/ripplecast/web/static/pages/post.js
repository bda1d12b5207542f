// One post: its growth and forecast, its tree, and who comes next.
import { card, empty, eventually, fill, h, notes } from "/views/dom.js";
import { count } from "/views/format.js";
import { message, t } from "/views/language.js";
import { original, outlook, treeCard } from "/views/views/cascade.js";
import { leadingPosts } from "/views/views/lists.js";
import { get, post } from "../api.js";
import { address, form, heading, input, links, select } from "../controls.js";
import { audience, exposed } from "../people.js";

export function postPage(status, { id }) {
  const open = ({ id: wanted }) => location.assign(address("post", { id: wanted.trim() }));
  const box = input("id", { value: id ?? "", required: true, placeholder: t("A post's id or link"), ariaLabel: t("A post's id or link") });
  const top = heading(t("Post"), null, form(".actions.grows", open, box, h("button", t("Open"))));
  if (!id) {
    const leading = eventually(get("top/posts", { top: 20 }), (rows) => leadingPosts(rows, links.post));
    const { largest, largest_id } = status.cascades;
    const tree = largest_id && h("a", { href: address("post", { id: largest_id }) }, t("The largest tree has {n} reposts.", { n: count(largest) }));
    return [top, card(t("Leading posts"), [t("Pick one, or find another under Search."), " ", tree], leading)];
  }
  return [top, eventually(get("tree", { post: id }), (tree) => cascade(status, tree, tree.post_id ?? id))];
}

function cascade(status, tree, id) {
  const ifReady = (question, draw) => {
    const { ready, needs } = status.questions.find((one) => one.question === question);
    return ready ? eventually(post(question, { post: id, top: 8 }), draw) : empty(message(needs));
  };
  const askAbout = (row) => post("influence", { post: id, user: row.user_id });
  return [
    original(tree),
    growthCard(tree, id),
    treeCard(tree),
    card(t("Likely next reposters"), t("Each one's chance of being the very next"), ifReady("spread", audience)),
    card(t("Exposed users"), t("They follow someone who has joined. Pick one to see who sways them."), ifReady("influence", (rows) => exposed(rows, askAbout))),
  ];
}

function growthCard(tree, id) {
  const body = h("div.slot");
  const show = (observe) => {
    const asked = { post: id, observe };
    const answer = post("popularity", asked).then(([row]) => row);
    const curve = answer.then(() => post("popularity/curve", asked));
    fill(body, outlook(tree, curve, answer), notes(observe && t("The model may have learned from this very post. For a fair test, see Models.")));
  };
  show("");
  const windows = [["", t("From now")], ["10m", t("From its first 10 minutes")], ["1h", t("From its first hour")], ["6h", t("From its first 6 hours")]];
  const choice = select("observe", windows, "", { ariaLabel: t("Forecast"), onchange: ({ target }) => show(target.value) });
  return h("section.card", h("header.line", h("h2", t("Growth and forecast")), tree.held > 0 && choice), body);
}

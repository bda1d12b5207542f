// One cascade: its original, its growth and forecast, its tree and its key spreaders.
import { legend } from "../charts.js";
import { badge, card, empty, eventually, figures, h, meter, notes, table } from "../dom.js";
import { account, count, decimal, span } from "../format.js";
import { message, t } from "../language.js";
import { forecast } from "./forecast.js";
import { growth } from "./growth.js";
import { byline } from "./lists.js";
import { treeCanvas } from "./tree-canvas.js";

export function original(tree) {
  const counted = tree.counted == null ? null : count(tree.counted) + (tree.counted_at_cap ? "+" : "");
  const shaped = tree.held > 0;
  return h(
    "section.card.original",
    byline(tree.original),
    tree.original.text ? h("p.text", { dir: "auto" }, tree.original.text) : h("p.hint", t("No text was collected.")),
    figures(
      [t("Counted reposts"), counted],
      [t("Reposts held"), count(tree.held)],
      shaped && [t("Accounts"), count(tree.accounts)],
      shaped && [t("Depth"), count(tree.depth)],
      shaped && [t("Structural virality"), decimal(tree.structural_virality)],
      [t("Half came within"), span(tree.half_time)],
    ),
  );
}

/** `curve` and `answer` are promises. Without a forecast, the growth is still drawn. */
export function outlook(tree, curve, answer) {
  return h("div.split", eventually(curve.catch(() => null), (rows) => growth(rows, tree)), eventually(answer, forecast));
}

export function treeCard(tree) {
  if (!tree.held) return card(t("Repost tree"), null, empty(t("None of its reposts are held. Import its repost list to see the tree.")));
  const keys = legend(
    [t("Original"), "ink"],
    [t("Key spreaders"), "warm"],
    [t("Direct reposts"), "accent"],
    [t("Reposts of reposts"), "violet"],
  );
  const cut = tree.nodes_left_out > 0 && t("The {n} reposts on the smallest branches are not drawn.", { n: count(tree.nodes_left_out) });
  return card(
    t("Repost tree"),
    t("Drag to move. Double-click, pinch or Ctrl-scroll to zoom."),
    h("div.split", h("div", keys, treeCanvas(tree.nodes)), spreaders(tree.spreaders)),
    notes(tree.notes.map(message), cut),
  );
}

function spreaders(rows) {
  if (!rows.length) return empty(t("No repost is known to have been reposted in turn."));
  const most = Math.max(...rows.map((row) => row.accounts));
  const name = (row) => [h("span.name", account(row)), row.inferred && badge(t("inferred"))];
  return table(rows, [
    { title: t("Key spreaders"), cell: name },
    { title: t("Direct"), numeric: true, cell: (row) => meter(row.accounts / most, count(row.accounts)) },
    { title: t("Downstream"), numeric: true, cell: (row) => count(row.downstream) },
  ]);
}

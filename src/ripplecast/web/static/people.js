// Who comes next: likely reposters, exposed users, and one user's ego network.
import { chart, legend, tip } from "/views/charts.js";
import { empty, eventually, fill, h, meter, notes, table } from "/views/dom.js";
import { account, count, percent, signature } from "/views/format.js";
import { keyed, message, t } from "/views/language.js";
import { reasonList } from "/views/views/forecast.js";

const MOST_NAMED = 5;

function chance(rows) {
  return { title: t("Chance"), numeric: true, cell: (row) => meter(row.probability / rows[0].probability, percent(row.probability)) };
}

export function audience(rows) {
  if (!rows.length) return empty(t("The store knows nobody who has not joined already."));
  const reason = (row) => keyed("spread", row.reason_key, row.reason, { user: row.reason_name, count: count(row.reason_count) });
  const who = (row) => h("div.reasoned", h("span.name", account(row)), h("span.hint", reason(row)));
  const newcomers = t("The chance that the next is someone new to the store is {share}.", { share: percent(rows[0].newcomer_share) });
  return [table(rows, [{ title: t("Account"), cell: who }, chance(rows)]), notes(newcomers, message(rows[0].note), signature(rows[0]))];
}

/** `askAbout(row)` promises that user's own answer. */
export function exposed(rows, askAbout) {
  if (!rows.length) return empty(t("Nobody is known to have seen it and not joined."));
  const detail = h("div");
  const choose = (row) => {
    for (const [other, pick] of picks) pick.ariaPressed = other === row;
    fill(detail, eventually(askAbout(row), sway));
  };
  const picks = new Map(rows.map((row) => [row, h("button.name.pick", { onclick: () => choose(row) }, account(row))]));
  choose(rows[0]);
  const columns = [
    { title: t("Account"), cell: (row) => picks.get(row) },
    { title: t("Neighbours joined"), numeric: true, cell: (row) => count(row.active_neighbours) },
    chance(rows),
  ];
  const total = t("{n} users are exposed in all.", { n: count(rows[0].exposed) });
  return h("div.columns.apart", h("div.slot", table(rows, columns), notes(total, signature(rows[0]))), detail);
}

function sway(answer) {
  const reason = ({ key, text, effect }) => [keyed("influence", `${key}.${effect < 0 ? "down" : "up"}`, text), effect];
  return [
    legend([account(answer), "ink"], [t("Has joined"), "warm"], [t("Has not"), "faint"]),
    egoNetwork(answer),
    reasonList(answer.reasons.slice(0, 3).map(reason)),
    notes(answer.notes.map((note) => keyed("influence_notes", note.key, note.text))),
  ];
}

/** The user in the middle, those who have joined on a ring around them, and the rest on a wider one. */
function egoNetwork({ nodes, edges, neighbours }) {
  const places = new Map(nodes.map((node, place) => [node.user_id, place]));
  const named = new Set(neighbours.slice(0, MOST_NAMED).map((one) => one.user_id));
  const strongest = Math.max(...neighbours.map((one) => one.sway), 1e-9);
  const rings = [true, false].map((active) => nodes.filter((node) => !node.ego && node.active === active));
  const position = (node) => {
    const ring = rings[node.active ? 0 : 1];
    const [angle, radius] = [0.5 + (2 * Math.PI * (ring.indexOf(node) + (node.active ? 0 : 0.4))) / ring.length, node.active ? 0.55 : 1];
    return node.ego ? [0, 0] : [radius * Math.cos(angle), radius * Math.sin(angle)];
  };
  const describe = (colours) => ({
    xAxis: { show: false, min: -1.1, max: 1.1 },
    yAxis: { show: false, min: -1.1, max: 1.1 },
    tooltip: {
      formatter: ({ dataIndex }) => {
        const node = nodes[dataIndex];
        return tip(account(node), node.sway > 0 && [t("Adds to the chance"), percent(node.sway)]);
      },
    },
    series: {
      type: "graph",
      coordinateSystem: "cartesian2d",
      edgeSymbol: ["none", "arrow"],
      edgeSymbolSize: 5,
      labelLayout: { hideOverlap: true },
      label: { position: "top", color: colours.ink, textBorderColor: colours.surface, textBorderWidth: 3, formatter: ({ dataIndex }) => account(nodes[dataIndex]) },
      data: nodes.map((node) => ({
        value: position(node),
        symbolSize: node.ego ? 18 : node.active ? 11 + (10 * Math.max(node.sway, 0)) / strongest : 8,
        itemStyle: { color: node.ego ? colours.ink : node.active ? colours.warm : colours.faint },
        label: { show: named.has(node.user_id) },
      })),
      links: edges.map((edge) => {
        const [source, target] = [places.get(edge.followee_id), places.get(edge.follower_id)];
        const sways = nodes[target].ego && nodes[source].active;
        const opacity = sways ? 0.9 : nodes[source].ego || nodes[target].ego ? 0.4 : 0.12;
        return { source, target, tooltip: { show: false }, lineStyle: { color: sways ? colours.warm : colours.faint, opacity } };
      }),
    },
  });
  return chart(t("Ego network"), describe, { height: "290px" });
}

// Leading and rising posts, hashtags and accounts. `link(row)` gives an address; a report has none.
import { empty, h, meter, notes, table } from "../dom.js";
import { account, compact, count, decimal, moment, signature } from "../format.js";
import { keyed, message, t } from "../language.js";

export function byline(post) {
  return h("p.byline", h("b", account(post)), h("span", moment(post.created_at)));
}

export function postItem(post, link, aside, text = post.text) {
  const words = text ? text : h("span.hint", t("No text was collected."));
  const body = link ? h("a.text", { href: link(post), dir: "auto" }, words) : h("p.text", { dir: "auto" }, words);
  return h("li.post", h("div", byline(post), body), aside);
}

function tally(value, label) {
  return h("p.tally", h("b", value), h("span", label));
}

export function leadingPosts(posts, link) {
  const reposts = (post) => compact(Math.max(post.reposts ?? 0, post.held)) + (post.at_cap ? "+" : "");
  const aside = (post) => (post.reposts != null || post.held > 0) && tally(reposts(post), t("reposts"));
  return h("ol.posts", posts.map((post) => postItem(post, link, aside(post))));
}

export function risingPosts({ posts, notes: said }, link) {
  if (!posts.length) return empty(message(said.posts) ?? t("No post is rising."));
  const aside = (post) =>
    post.growth == null ? tally(decimal(post.per_hour), t("an hour")) : tally(`+${compact(post.growth < 1 ? post.growth : Math.round(post.growth))}`, t("to come"));
  const items = posts.map((post) => postItem(post, link, aside(post)));
  return [h("ol.posts", items), notes(message(said.posts), signature(posts[0]))];
}

function tag(row, link) {
  return link ? h("a.name", { href: link(row) }, `#${row.hashtag}`) : h("span.name", `#${row.hashtag}`);
}

export function leadingHashtags(rows, link) {
  if (!rows.length) return empty(t("No post has a hashtag."));
  return table(rows, [
    { title: t("Hashtag"), cell: (row) => tag(row, link) },
    { title: t("Posts"), numeric: true, cell: (row) => meter(row.posts / rows[0].posts, count(row.posts)) },
    { title: t("Authors"), numeric: true, cell: (row) => count(row.authors) },
  ]);
}

export function risingHashtags({ hashtags: rows, notes: said }, link) {
  if (!rows.length) return empty(message(said.hashtags) ?? t("No hashtag is in a surge."));
  return table(rows, [
    { title: t("Hashtag"), cell: (row) => tag(row, link) },
    { title: t("Usual"), numeric: true, cell: (row) => count(row.usual) },
    { title: t("Forecast"), numeric: true, cell: (row) => h("b", count(row.forecast)) },
    { title: t("80% range"), numeric: true, cell: (row) => `${count(row.low)}–${count(row.high)}` },
  ]);
}

export function influencers(rows) {
  if (!rows.length) return empty(t("Nobody has been reposted yet."));
  const forecast = rows[0].expected != null;
  const expected = (row) => forecast ? meter(row.expected / rows[0].expected, decimal(row.expected)) : null;
  return [
    table(rows, [
      { title: t("Account"), cell: (row) => h("span.name", account(row)) },
      { title: t("Expected to bring in"), numeric: true, cell: expected },
      { title: t("Brought in so far"), numeric: true, cell: (row) => count(row.brought_in) },
      { title: t("Counted reposts"), numeric: true, cell: (row) => (forecast ? null : count(row.counted_reposts)) },
      { title: t("Followers"), numeric: true, cell: (row) => compact(row.followers) },
    ]),
    notes(keyed("influence_notes", rows[0].note_key, rows[0].note)),
  ];
}

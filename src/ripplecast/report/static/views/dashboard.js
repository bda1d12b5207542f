// The overview's cards, in the order that both the app and the report show them.
import { card, eventually, h } from "../dom.js";
import { t } from "../language.js";
import { influencers, leadingHashtags, leadingPosts, risingHashtags, risingPosts } from "./lists.js";
import { readiness, totals, volume } from "./overview.js";

/** `answers` holds a promise for each of volume, posts, hashtags, rising and influencers. */
export function dashboard(status, answers, links = {}) {
  const part = (title, hint, answer, draw) => card(title, hint, eventually(answer, draw));
  const ahead = t("Most growth to come over the next day");
  return [
    totals(status),
    part(t("Volume over time"), null, answers.volume, (periods) => volume(periods, status)),
    card(t("What this data can answer"), null, readiness(status)),
    h(
      "div.columns",
      h(
        "div.stack",
        part(t("Leading posts"), t("The most reposted"), answers.posts, (posts) => leadingPosts(posts, links.post)),
        part(t("Influencers"), t("Accounts that bring in the most people"), answers.influencers, influencers),
      ),
      h(
        "div.stack",
        part(t("Rising posts"), ahead, answers.rising, (rising) => risingPosts(rising, links.post)),
        part(t("Leading hashtags"), t("The most used"), answers.hashtags, (rows) => leadingHashtags(rows, links.tag)),
        part(t("Rising hashtags"), ahead, answers.rising, (rising) => risingHashtags(rising, links.tag)),
      ),
    ),
  ];
}

// The overview, and the report that freezes it.
import { fill, h, why } from "/views/dom.js";
import { locale, t } from "/views/language.js";
import { dashboard } from "/views/views/dashboard.js";
import { period } from "/views/views/overview.js";
import { get, send, start } from "../api.js";
import { button, checkbox, form, heading, links } from "../controls.js";
import { jobCard } from "../jobs.js";

export function overviewPage(status) {
  const report = h("div.stack.optional");
  const write = ({ anonymise }) =>
    start("report", { anonymise: Boolean(anonymise), language: locale().slice(0, 2) }).then(
      (job) => fill(report, jobCard(job, download)),
      (error) => fill(report, why(error)),
    );
  const answers = {
    volume: get("volume"),
    posts: get("top/posts", { top: 8 }),
    hashtags: get("top/hashtags", { top: 8 }),
    rising: get("rising", { top: 5 }),
    influencers: get("influencers", { top: 8 }),
  };
  const actions = form(".actions", write, checkbox("anonymise", t("Hide names")), h("button", t("Write a report")));
  return [heading(t("Overview"), period(status), actions), report, dashboard(status, answers, links)];
}

function download(job) {
  const save = async () => {
    const href = URL.createObjectURL(await (await send("GET", `jobs/${job.id}/report`)).blob());
    h("a", { href, download: "ripplecast-report.html" }).click();
    URL.revokeObjectURL(href);
  };
  const size = (job.result.bytes / 1e6).toFixed(1);
  return h("div.line", h("p", t("One file of {size} MB, which opens offline.", { size })), button(t("Download"), save, "primary"));
}

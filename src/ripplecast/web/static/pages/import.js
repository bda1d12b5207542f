// Drop files, watch them go in, and read the account.
import { card, figures, fill, h, notes, table, why } from "/views/dom.js";
import { count } from "/views/format.js";
import { message, t } from "/views/language.js";
import { follow, get, start, upload } from "../api.js";
import { address, button, field, heading, input } from "../controls.js";
import { jobCard, progressBar } from "../jobs.js";

const MOST_LISTED = 60;
const HIDDEN_FILE = /(^|\/)\./;

export function importPage(status) {
  const [held, sending, history] = [h("span", holds(status)), h("div.stack.optional"), h("div.stack")];
  const options = h(
    "form.fields",
    field(t("Time zone of the files"), input("timezone", { placeholder: "Asia/Shanghai" })),
    field(t("When the counters were read"), input("counted_at", { placeholder: "2024-05-01 12:00" })),
    field(t("Text encoding"), input("encoding", { placeholder: "gbk" })),
    field(t("Your table's columns"), input("map", { placeholder: "text=正文, created_at=时间" })),
  );
  const take = async (found) => {
    try {
      const files = (await found).filter(([name]) => !HIDDEN_FILE.test(name));
      if (!files.length) return;
      const job = await sendAll(files, options, sending);
      fill(sending);
      history.prepend(jobCard(job, account));
      await follow(job);
      fill(held, holds(await get("status")));
    } catch (error) {
      fill(sending, why(error));
    }
  };
  get("jobs").then((jobs) => history.append(...jobs.filter((job) => job.kind === "import").map((job) => jobCard(job, account))));
  const more = h("details", h("summary", t("If a file is read wrongly")), options);
  return [heading(t("Import"), held), h("section.card", dropZone(take), more), sending, history];
}

function holds({ posts }) {
  return posts ? t("The store holds {n} posts.", { n: count(posts) }) : t("The store is empty. Begin here.");
}

async function sendAll(files, options, slot) {
  let id;
  for (const [done, [name, file]] of files.entries()) {
    fill(slot, card(t("Uploading"), null, progressBar(name, done, files.length)));
    id = await upload(file, name, id);
  }
  const { map, ...rest } = Object.fromEntries(new FormData(options));
  const pairs = map.split(/[,，]/).filter((pair) => pair.trim()).map((pair) => pair.split("=").map((side) => side.trim()));
  return start("import", { upload: id, ...rest, map: Object.fromEntries(pairs.map(([ours, theirs = ""]) => [ours, theirs])) });
}

function dropZone(take) {
  const picker = (properties) =>
    h("input", {
      type: "file",
      hidden: true,
      ...properties,
      onchange: ({ target }) => {
        take([...target.files].map((file) => [file.webkitRelativePath || file.name, file]));
        target.value = "";
      },
    });
  const [files, folder] = [picker({ multiple: true }), picker({ webkitdirectory: true })];
  const zone = h(
    "div.drop",
    h("h2", t("Drop files, folders or archives here")),
    h("p.hint", t("Weibo crawlers' output, X archives, Mastodon, Bluesky, research sets, or your own table. Importing a file twice changes nothing.")),
    h("div.actions", button(t("Choose files"), () => files.click(), "primary"), button(t("Choose a folder"), () => folder.click())),
    files,
    folder,
  );
  zone.ondragover = zone.ondragleave = zone.ondrop = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") take(dropped(event.dataTransfer));
  };
  return zone;
}

/** [name, file] for everything that was dropped, folders and all. */
async function dropped({ items }) {
  const each = [...items].filter((item) => item.kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry ? filesOf(entry) : [[item.getAsFile().name, item.getAsFile()]];
  });
  return (await Promise.all(each)).flat();
}

async function filesOf(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...settle) => entry.file(...settle))]];
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
    found.push(...(await Promise.all(some.map(filesOf))).flat());
  }
  return found;
}

function account({ result: rows }) {
  const total = (name) => rows.reduce((sum, row) => sum + row[name], 0);
  const worry = (row) => (row.error ? 3 : row.rejected ? 2 : row.format ? 1 : 0);
  const listed = rows.toSorted((a, b) => worry(b) - worry(a)).slice(0, MOST_LISTED);
  const file = (row) => [
    h("span.name", row.file),
    h("span.hint.format", message(row.format) ?? t("Skipped")),
    notes(message(row.error), row.notes.map(message)),
  ];
  const number = (title, name) => ({ title, numeric: true, cell: (row) => row.format && count(row[name]) });
  const totals = figures([t("New posts"), count(total("posts"))], [t("New accounts"), count(total("users"))], [t("New follows"), count(total("follows"))]);
  const onward = total("added") + total("merged") > 0 && h("a.button.primary", { href: address("overview") }, t("See the overview"));
  return [
    h("div.line", totals, onward),
    table(listed, [{ title: t("File"), cell: file }, number(t("Added"), "added"), number(t("Merged"), "merged"), number(t("Rejected"), "rejected")]),
    notes(rows.length > listed.length && t("And {n} more files.", { n: count(rows.length - listed.length) })),
  ];
}

// Calls to the HTTP API. One that needs a model waits for its training, which shows in the activity strip.
import { t } from "/views/language.js";

const POLL_SECONDS = 0.5;
const watchers = new Set();
const followed = new Map();

export class Refused extends Error {
  constructor(status, { error, field }) {
    super(error);
    Object.assign(this, { status, field });
  }
}

export async function send(method, path, body, type = "application/json") {
  const token = sessionStorage.getItem("token");
  const headers = {
    Prefer: "respond-async, lacks-as-answers",
    ...(body && { "Content-Type": type }),
    ...(token && { Authorization: `Bearer ${token}` }),
  };
  const response = await fetch(`/api/${path}`, { method, headers, body }).catch(() => {
    throw new Error(t("The server does not answer. Is `ripplecast serve` still running?"));
  });
  if (response.ok) return response;
  const failed = { error: t("The server failed. Its terminal has the details.") };
  throw new Refused(response.status, await response.json().catch(() => failed));
}

function given(values) {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value != null && value !== ""));
}

export function query(values) {
  return new URLSearchParams(given(values)).toString();
}

async function answered(request) {
  for (;;) {
    const response = await request();
    const answer = await response.json();
    if (answer?.lacks) throw new Error(answer.lacks);
    if (response.status !== 202) return answer;
    if ((await follow(answer)).state === "cancelled") throw new Error(t("Cancelled"));
  }
}

export function get(path, values = {}) {
  return answered(() => send("GET", `${path}?${query(values)}`));
}

export function post(path, values) {
  return answered(() => send("POST", path, JSON.stringify(given(values))));
}

export async function start(path, values) {
  return (await send("POST", path, JSON.stringify(given(values)))).json();
}

export async function upload(file, name, beside) {
  const response = await send("POST", `uploads?${query({ name, upload: beside })}`, file, "application/octet-stream");
  return (await response.json()).upload;
}

export function isActive(job) {
  return job.state === "waiting" || job.state === "running";
}

/** Resolves to the job as it ended. */
export function follow(job) {
  const poll = async () => {
    try {
      for (; isActive(job); job = await get(`jobs/${job.id}`, { wait: POLL_SECONDS })) announce(job);
      return job;
    } finally {
      followed.delete(job.id);
      announce(isActive(job) ? { ...job, state: "failed" } : job);
    }
  };
  if (!isActive(job)) return Promise.resolve(job);
  if (!followed.has(job.id)) followed.set(job.id, poll());
  return followed.get(job.id);
}

/** Call `watcher(job)` on each change to a followed job, until it returns false. */
export function watch(watcher) {
  watchers.add(watcher);
}

function announce(job) {
  for (const watcher of watchers) if (watcher(job) === false) watchers.delete(watcher);
}

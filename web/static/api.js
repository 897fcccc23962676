// Every request that the gallery makes. The browser adds the cookie of the sign-in link.

import { parameters } from "./route.js";

const WAIT_SECONDS = 20;
const UNREACHABLE = "kintag doesn’t answer. Is kintag up still running?";
const SIGNED_OUT = "This browser isn’t signed in. Open the link that kintag up printed.";

/** Its message is for the user. */
export class RequestError extends Error {}

async function call(path, { signal, ...query } = {}, options = {}) {
  const url = `/api/${path}?${parameters(query)}`;
  const response = await fetch(url, { signal, ...options }).catch((error) => {
    throw signal?.aborted ? error : new RequestError(UNREACHABLE);
  });
  if (response.status === 401) throw new RequestError(SIGNED_OUT);
  if (response.ok) return response.status === 204 ? undefined : response.json();
  // A proxy's errors aren't JSON.
  const problem = await response.json().catch(() => ({}));
  throw new RequestError(problem.detail ?? `${UNREACHABLE} (HTTP ${response.status})`);
}

function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  return call(path, {}, { method: "POST", headers, body: JSON.stringify(body) });
}

export const search = (query) => call("photos", query);
export const review = (paging) => call("photos/review", paging);
export const words = (start, limit) => call("tags", { start, limit });
export const photo = (id, signal) => call(`photos/${id}`, { signal });
export const why = (id, signal) => call(`photos/${id}/why`, { signal });
export const similar = (id, signal) => call(`photos/${id}/similar`, { signal });
export const thumbnailUrl = (id) => `/api/photos/${id}/thumbnail`;
export const previewUrl = (id) => `/api/photos/${id}/preview`;
/** `action` is confirm, reject or undo. */
export const correct = (photos, word, action) =>
  post(`photos/${action}`, { photos, words: [word] });

export const status = () => call("status");
export const problems = (limit) => call("problems", { limit });
export const failedJobs = async (limit) => (await call("jobs", { state: "failed", limit })).jobs;
export const retry = (job) => post("jobs/retry", { jobs: [job] });

export async function tag(file) {
  const headers = { "Content-Type": "application/octet-stream" };
  const upload = { method: "POST", headers, body: file };
  let [result] = (await call("jobs", { name: file.name, wait: WAIT_SECONDS }, upload)).jobs;
  while (["queued", "running"].includes(result.status)) {
    result = await call(`jobs/${result.job}`, { wait: WAIT_SECONDS });
  }
  return result;
}

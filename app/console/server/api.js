// Requests to the service. Addresses are relative, so the console also works under a proxy's prefix.

import { storedSecret } from "./secret.js";
import { worded } from "./words.js";

const LONGEST_PAGE = 1000;
const MOST_RETRIES = 3;
const RETRY_MS = 1000;

/** An RFC 9457 problem, with all its members. Its `message` is in the console's words. */
export class Problem extends Error {
  constructor(members) {
    super(worded(members).detail);
    Object.assign(this, members);
  }
}

/** Something that the user gave cannot be sent. */
export const refusal = (title, detail) => new Problem({ code: "invalid_request", isOwn: true, title, detail });

/** Fires "changed" when a request has changed something, and "refused" when the stored key has stopped working. */
export const connection = new EventTarget();

/** A template tag that keeps each value within its own segment of the path. */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export function pause(ms, signal) {
  return new Promise((resolve) => setTimeout(resolve, ms)).then(() => signal?.throwIfAborted());
}

export function formData(fields) {
  const data = new FormData();
  for (const [name, value] of given(fields)) for (const part of [value].flat()) data.append(name, part);
  return data;
}

export const get = (address, options) => send("GET", address, options).then((response) => response.json());
export const getBlob = (address, options) => send("GET", address, options).then((response) => response.blob());
export const post = (address, options) => change("POST", address, options).then((response) => response.json());
export const put = (address, options) => change("PUT", address, options).then((response) => response.json());
export const patch = (address, options) => change("PATCH", address, options).then((response) => response.json());
export const remove = (address) => change("DELETE", address);

/** A POST that only asks a question. */
export const ask = (address, options) => send("POST", address, options).then((response) => response.json());

/** The first `count` items of a paged list, and whether it has `more`. */
export async function getFirst(count, address, { query, signal } = {}) {
  const items = [];
  let cursor = "";
  while (cursor !== null && items.length < count) {
    const limit = Math.min(count - items.length, LONGEST_PAGE);
    const page = await get(address, { query: { ...query, limit, cursor }, signal });
    items.push(...page.items);
    cursor = page.next;
  }
  return { items, more: cursor !== null };
}

export const getAll = async (address, options) => (await getFirst(Infinity, address, options)).items;

/** POST a large form. Unlike fetch, XMLHttpRequest tells how much has gone. */
export function upload(address, form, { onProgress, signal }) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `v1/${address}`);
    request.setRequestHeader("Authorization", `Bearer ${storedSecret()}`);
    request.responseType = "json";
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onload = () =>
      request.status < 400 ? resolve(request.response) : reject(problemOf(request.status, request.response));
    request.onerror = () => reject(unreachable());
    request.onabort = () => reject(signal.reason);
    signal.addEventListener("abort", () => request.abort());
    request.send(form);
  });
}

async function change(method, address, options) {
  const response = await send(method, address, options);
  connection.dispatchEvent(new Event("changed"));
  return response;
}

async function send(method, address, options = {}) {
  const { query = {}, json, body, signal, only = {}, secret = storedSecret(), mostRetries = MOST_RETRIES } = options;
  const search = String(new URLSearchParams(given(query)));
  const headers = { Authorization: `Bearer ${secret}`, ...only, ...(json && { "Content-Type": "application/json" }) };
  const request = { method, headers, signal, body: json ? JSON.stringify(json) : body };
  for (let retries = 0; ; retries++) {
    const response = await fetch(`v1/${address}${search && "?"}${search}`, request).catch(() => {
      signal?.throwIfAborted();
      throw unreachable();
    });
    if (response.ok) return response;
    const problem = problemOf(response.status, await response.json().catch(() => null));
    // A busy server has done nothing with the request, so any method is safe to repeat.
    if (problem.code !== "busy" || retries === mostRetries) throw problem;
    await pause(RETRY_MS, signal);
  }
}

function given(fields) {
  return Object.entries(fields).filter(([, value]) => value !== undefined && value !== null && value !== "");
}

function problemOf(status, body) {
  if (status === 401) connection.dispatchEvent(new Event("refused"));
  if (body?.code) return new Problem(body);
  const detail = `The answer (HTTP ${status}) did not come from nearspan. Check the proxy in front of it.`;
  return new Problem({ status, code: "unreachable", title: "Something else answered", detail });
}

function unreachable() {
  const detail = "Check that nearspan is running and that this device is on its network, then try again.";
  return new Problem({ code: "unreachable", title: "The server cannot be reached", detail });
}

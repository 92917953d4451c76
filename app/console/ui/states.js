// Empty, loading and failed states.

import { worded } from "../server/words.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";

const SYMBOLS = { good: "check", info: "info", warn: "alert", bad: "alert" };
// Most answers come sooner, and the old content is better than a flash of a spinner.
const SPINNER_DELAY_MS = 150;

export const isAbort = (error) => error?.name === "AbortError";

/** Thrown when the user has backed out of an action. Like any abort, it ends the action and shows no failure. */
export const abandoned = () => AbortSignal.abort().reason;

export function verdict(tone, symbol, title, line, action) {
  return h(`div.verdict.${tone}`, h("span.emblem", icon(symbol)), h("div", h("h2", title), h("p", line)), action);
}

export function emptyState(symbol, title, text, ...buttons) {
  return h("div.empty", h("span.emblem", icon(symbol)), h("h2", title), h("p", text), h("div.actions", buttons));
}

export function loading(text = "Loading…") {
  return h("div.loading", { role: "status" }, h("span.spinner"), text);
}

export function notice(tone, title, ...body) {
  const role = tone === "bad" ? "alert" : undefined;
  return h(`div.notice.${tone}`, { role }, icon(SYMBOLS[tone]), h("div", title && h("strong", title), h("div", body)));
}

export function problemNotice(problem) {
  if (!problem.code) {
    console.error(problem);
    return notice("bad", "The console has failed", `${problem} Reload the page.`);
  }
  const { title, detail } = worded(problem);
  return notice("bad", title, detail);
}

export const badge = (text, tone = "neutral") => h(`span.badge.${tone}`, text);

/** Fill `element` with what `build` resolves to, or with its failure and a way to try again. */
export async function loadInto(element, build, signal) {
  const slow = setTimeout(() => signal?.aborted || fill(element, loading()), SPINNER_DELAY_MS);
  try {
    const content = await build();
    if (!signal?.aborted) fill(element, content);
  } catch (error) {
    if (isAbort(error) || signal?.aborted || error.status === 401) return;
    const again = h("button.button.plain", { onclick: () => loadInto(element, build, signal) }, "Try again");
    fill(element, h("div.stack.failure", problemNotice(error), h("div.actions", again)));
  } finally {
    clearTimeout(slow);
  }
}

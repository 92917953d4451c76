// Samples' pictures. They need the key, so each is fetched, and only once it has stayed in view for a moment.

import { getBlob, path, pause } from "../server/api.js";
import { h, showBlob } from "./dom.js";
import { icon } from "./icons.js";

const LINGER_MS = 60; // What a fast scroll flies past is never asked for.
const onVisibility = new WeakMap();
const observer = new IntersectionObserver(
  (entries) => entries.forEach((entry) => onVisibility.get(entry.target)(entry.isIntersecting)),
  { rootMargin: "200px" },
);

/** A subject with no sample yet has no `sampleId`. */
export function thumbnail({ name, kind }, sampleId, alt = "") {
  if (!sampleId || kind === "vector") return placeholder(sampleId ? "vector" : "people");
  return fetchedPicture(path`galleries/${name}/samples/${sampleId}/image`, alt, kind);
}

export function fetchedPicture(address, alt, kind) {
  const frame = h("span.thumbnail", { "data-kind": kind });
  let fetching;
  onVisibility.set(frame, async (inView) => {
    fetching?.abort();
    if (!inView) return;
    const { signal } = (fetching = new AbortController());
    try {
      await pause(LINGER_MS, signal);
      const blob = await getBlob(address, { signal });
      frame.replaceChildren(showBlob(h("img", { alt }), blob));
      observer.unobserve(frame);
    } catch (error) {
      if (signal.aborted) return;
      frame.title = error.message;
      frame.replaceChildren(icon("alert"));
    }
  });
  observer.observe(frame);
  return frame;
}

export const placeholder = (symbol) => h("span.thumbnail", icon(symbol));

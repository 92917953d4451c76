// Samples' pictures. They need the key, so each is fetched, and only once it has stayed in view for a moment.

import { getBlob, path, pause } from "../server/api.js";
import { h, showBlob } from "./dom.js";
import { icon } from "./icons.js";

const LINGER_MS = 60; // What a fast scroll flies past is never asked for.
const sightings = new WeakMap();
const observer = new IntersectionObserver(
  (entries) => entries.forEach((entry) => sightings.get(entry.target)(entry.isIntersecting)),
  { rootMargin: "200px" },
);

export function thumbnail(gallery, sampleId, alt = "") {
  if (gallery.kind === "vector") return placeholder("vector");
  const frame = h("span.thumbnail", { "data-kind": gallery.kind });
  let fetching;
  sightings.set(frame, async (inView) => {
    fetching?.abort();
    if (!inView) return;
    const { signal } = (fetching = new AbortController());
    try {
      await pause(LINGER_MS, signal);
      const blob = await getBlob(path`galleries/${gallery.name}/samples/${sampleId}/image`, { signal });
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

// Fetching what an element shows only once it has stayed in view for a moment.

import { pause } from "../server/api.js";

const LINGER_MS = 60; // What a fast scroll flies past is never asked for.
const onVisibility = new WeakMap();
const observer = new IntersectionObserver(
  (entries) => entries.forEach((entry) => onVisibility.get(entry.target)(entry.isIntersecting)),
  { rootMargin: "200px" },
);

/** `load(signal)` is aborted when `element` leaves the view, and runs again at each return until it has succeeded. */
export function whenInView(element, load, onFailure) {
  let fetching;
  onVisibility.set(element, async (inView) => {
    fetching?.abort();
    if (!inView) return;
    const { signal } = (fetching = new AbortController());
    try {
      await pause(LINGER_MS, signal);
      await load(signal);
      observer.unobserve(element);
    } catch (error) {
      if (!signal.aborted) onFailure?.(error);
    }
  });
  observer.observe(element);
  return element;
}

// Samples' pictures. They need the key, so each is fetched.

import { getBlob, path } from "../server/api.js";
import { fill, h, showBlob } from "./dom.js";
import { icon } from "./icons.js";
import { whenInView } from "./in-view.js";

/** A subject with no sample yet has no `sampleId`. */
export function thumbnail({ name, kind }, sampleId, alt = "") {
  if (!sampleId || kind === "vector") return placeholder(sampleId ? "vector" : "people");
  return fetchedPicture(path`galleries/${name}/samples/${sampleId}/image`, alt, kind);
}

export function fetchedPicture(address, alt, kind) {
  const frame = h("span.thumbnail", { "data-kind": kind });
  const load = async (signal) => fill(frame, showBlob(h("img", { alt }), await getBlob(address, { signal })));
  return whenInView(frame, load, (error) => (fill(frame, icon("alert")).title = error.message));
}

export const placeholder = (symbol) => h("span.thumbnail", icon(symbol));

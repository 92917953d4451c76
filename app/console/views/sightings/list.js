// Sightings as a table, newest first.

import { getAll, path } from "../../server/api.js";
import { button } from "../../ui/controls.js";
import { h, named } from "../../ui/dom.js";
import { clock, moment, score } from "../../ui/format.js";
import { pagedTable } from "../../ui/paged-table.js";
import { badge } from "../../ui/states.js";
import { correctSighting, DIRECTIONS } from "./corrections.js";
import { visitorLink } from "./visitors.js";

const CORRECTIONS = { added: "Added", changed: "Corrected" };

export function subjectCell({ subject, display_name: displayName }) {
  const also = displayName && displayName !== subject && [" ", h("span.muted", named(subject))];
  return [h("strong", named(displayName ?? subject)), also];
}

/** All of them, or those that `filters()` selects at each reading. */
export function sightingsTable(page, signal, empty, filters) {
  const admin = page.workspace.may("admin");
  const row = (sighting) => [
    who(page, sighting),
    [named(sighting.source), sighting.direction && [" ", badge(DIRECTIONS[sighting.direction])]],
    when(sighting),
    sighting.subject === null || sighting.score === null ? "–" : score(sighting.score),
    ...(admin ? [button("Correct", () => void correctSighting(page, sighting), { look: "plain.small" })] : []),
  ];
  const headings = ["Who", "Where", "When", "Score", ...(admin ? [""] : [])];
  const address = path`galleries/${page.gallery.name}/sightings`;
  const readAll = filters && (async () => getAll(address, { query: await filters(), signal }));
  return pagedTable({ address, readAll, signal, headings, row, empty });
}

function who(page, sighting) {
  const { subject, visitor, correction, note } = sighting;
  return [
    subject !== null ? subjectCell(sighting) : visitor ? visitorLink(page, visitor) : h("span.muted", "Unknown"),
    correction && [" ", badge(CORRECTIONS[correction])],
    note && h("p.hint", named(note)),
  ];
}

/** The list is in the order of first times, so that is the one that leads. */
function when({ first_seen: first, last_seen: last }) {
  return [moment(first), moment(last) !== moment(first) && h("span.muted", ` to ${clock(last)}`)];
}

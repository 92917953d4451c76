// Which key changed what.

import { h, named } from "../ui/dom.js";
import { moment } from "../ui/format.js";
import { pageHeader } from "../ui/layout.js";
import { pagedTable } from "../ui/paged-table.js";
import { emptyState } from "../ui/states.js";
import { adminsOnly } from "./keys.js";

export async function auditPage({ workspace, signal }) {
  if (!workspace.may("admin")) return adminsOnly();
  const row = (entry) => [
    moment(entry.time),
    named(entry.key_name),
    h("strong", entry.action.replaceAll("_", " ")),
    entry.gallery,
    entry.subject === null ? entry.subject_id !== null && h("span.muted", "erased") : named(entry.subject),
  ];
  const headings = ["When", "Key", "Action", "Gallery", "Subject"];
  const empty = emptyState("clock", "Nothing has been changed yet", "Make a gallery, and it shows here.");
  return [
    pageHeader("Audit trail", "Which key changed what, newest first. Erased names are gone from here too."),
    await pagedTable({ address: "audit", signal, headings, row, empty }),
  ];
}

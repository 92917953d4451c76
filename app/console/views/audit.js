// Which key changed what.

import { auditLink, go } from "../routes.js";
import { getAll, path } from "../server/api.js";
import { actions, button, field, form, input, linkButton, select, submitButton } from "../ui/controls.js";
import { confirmDanger } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { counted, instant, shortId } from "../ui/format.js";
import { card, pageHeader } from "../ui/layout.js";
import { pagedTable } from "../ui/paged-table.js";
import { badge, emptyState } from "../ui/states.js";
import { adminsOnly, keyLabel, reachOf } from "./keys.js";
import { calledIn } from "./people/names.js";
import { UNDOING, undoNaming } from "./sightings/visitors.js";

const ACTIONS = {
  create_gallery: "Made a gallery",
  delete_gallery: "Erased a gallery",
  enroll: "Enrolled",
  import: "Started an import",
  export: "Exported",
  set_metadata: "Changed details",
  rename_subject: "Renamed a subject",
  set_display_name: "Changed a display name",
  set_expires: "Changed a last day",
  retire_subject: "Retired a subject",
  export_subject: "Exported a subject’s own data",
  merge_subject: "Merged two subjects",
  delete_subject: "Erased a subject",
  delete_sample: "Erased a sample",
  train: "Started training",
  activate_model: "Served a model",
  delete_model: "Deleted a model",
  evaluate: "Started a comparison",
  cancel_job: "Cancelled a job",
  keep_sightings: "Changed what is kept of sightings",
  add_sighting: "Added a sighting",
  change_sighting: "Corrected a sighting",
  remove_sighting: "Removed a sighting",
  enroll_visitor: "Named a visitor",
  delete_visitor: "Erased a visitor",
  unenroll_visitor: "Undid a visitor’s naming",
  create_key: "Made a key",
  update_key: "Changed a key",
  revoke_key: "Revoked a key",
  replace_admin_key: "Replaced the first admin key",
};
const FILTERS = ["action", "gallery", "search", "subject_id", "key", "reference"];
const HEADINGS = ["When", "Key", "Action", "Gallery", "Subject"];

export async function auditPage({ workspace, route, signal }) {
  if (!workspace.may("admin")) return adminsOnly();
  const query = Object.fromEntries(FILTERS.map((name) => [name, route.query.get(name) ?? ""]));
  const filtered = Object.values(query).some(Boolean);
  const empty = filtered
    ? emptyState("search", "Nothing matches", "An erased subject has no name here. Look for the erasure’s reference.")
    : emptyState("clock", "Nothing has been changed yet", "Make a gallery, and it shows here.");
  // What cannot be a gallery's name or a reference matches nothing, and the form stays to mend it.
  const nothing = (problem) => (problem.code === "invalid_request" ? empty : Promise.reject(problem));
  const row = (entry) => cells(workspace, entry);
  const [keys, entries] = await Promise.all([
    getAll("keys", { signal }),
    pagedTable({ address: "audit", query, signal, headings: HEADINGS, row, empty }).catch(nothing),
  ]);
  return [
    pageHeader("Audit trail", "Which key changed what, newest first. An erased subject keeps a number, and no name."),
    card(null, filterForm(query, filtered, [workspace.key, ...keys], workspace.galleries)),
    entries,
  ];
}

function filterForm(query, filtered, keys, galleries) {
  function apply(data) {
    const typed = data.get("gallery").trim();
    const letters = (name) => name.toLowerCase().replace(/[\s_-]/g, "");
    const meant = galleries.filter(({ name }) => letters(name) === letters(typed));
    if (meant.length === 1) data.set("gallery", meant[0].name);
    go(auditLink([...data].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value)));
  }
  const names = h(
    "datalist",
    { id: "gallery-names" },
    galleries.map(({ name }) => h("option", { value: name })),
  );
  const gallery = input("gallery", { value: query.gallery });
  gallery.setAttribute("list", names.id);
  const keyNames = new Map(keys.map(({ id, name }) => [id, `${name} (${shortId(id)})`]));
  if (query.key && !keyNames.has(query.key)) keyNames.set(query.key, shortId(query.key));
  const text = (name, label) => field(label, input(name, { value: query[name] }));
  const choice = (name, label, options) =>
    field(label, select(name, [["", "Any"], ...options], { value: query[name] }));
  return form(
    apply,
    h(
      "div.fields.filters",
      choice("action", "Action", Object.entries(ACTIONS)),
      choice("key", "Key", keyNames),
      field("Gallery", gallery),
      names,
      text("search", "Subject"),
      query.subject_id && text("subject_id", "Subject’s number"),
      text("reference", "Reference"),
      actions(submitButton("Filter"), filtered && linkButton("Clear", auditLink(), { look: "quiet" })),
    ),
  );
}

function cells(workspace, entry) {
  const title = h("strong", ACTIONS[entry.action] ?? entry.action.replaceAll("_", " "));
  return [
    instant(entry.time),
    h("a", { href: auditLink({ key: entry.key_id }) }, keyLabel(entry.key_id, entry.key_name)),
    [title, erasure(entry), undoButton(workspace, entry), particulars(entry)],
    [entry.gallery, entry.gallery_erased && [" ", badge("erased")]],
    subjectOf(entry),
  ];
}

/** The Sightings tab offers it only until it is left, and a wrong name may be noticed days later. */
function undoButton(workspace, { action, gallery, subject, details }) {
  if (action !== "enroll_visitor" || subject === null) return null;
  const submit = () => undoNaming(workspace, path`galleries/${gallery}/visitors/${details.visitor}`);
  const ask = () => confirmDanger({ title: "Undo this naming?", verb: "Undo it", submit }, h("p", UNDOING));
  return [" ", button("Undo…", ask, { look: "plain.small" })];
}

function erasure({ id, erasure_pending: pending }) {
  if (pending === null) return null;
  return [" ", pending ? badge("under way", "warn") : badge("done", "good"), h("p.hint.reference", `Reference ${id}`)];
}

function particulars({
  details: { key_id: keyId, key_name: keyName, role, galleries, samples, version, merged, ...more },
}) {
  const parts = [
    keyId && keyLabel(keyId, keyName ?? "A key"),
    role,
    galleries !== undefined && reachOf(galleries),
    samples !== undefined && counted(samples, "sample"),
    version && `model ${version}`,
    merged && `took in no. ${merged}`,
    more.values_dropped && `${counted(more.values_dropped, "differing detail")} dropped`,
    more.keep_sightings_days === null && "turned off, and all erased",
    more.keep_sightings_days && `kept for ${counted(more.keep_sightings_days, "day")}`,
    more.keep_sightings_days && `${more.keep_unknown_faces ? "with" : "without"} unknown faces`,
    more.sightings && `${counted(more.sightings, "sighting")} erased`,
    more.first_seen && `seen ${instant(more.first_seen)}`,
    more.was_subject_id && `was no. ${more.was_subject_id}`,
    more.direction && (more.was_direction ? `${more.direction}, was ${more.was_direction}` : more.direction),
    more.expires !== undefined && (more.expires ?? "none"),
  ].filter(Boolean);
  return (
    parts.length &&
    h(
      "p.hint",
      parts.map((part, place) => [place && " · ", part]),
    )
  );
}

function subjectOf({ gallery, subject, subject_id: number, merged_into: mergedInto }) {
  if (number === null) return null;
  const history = h(
    "a",
    { href: auditLink({ gallery, subject_id: number }), title: "All their entries" },
    `no. ${number}`,
  );
  const who = subject === null ? h("span.muted", "erased") : calledIn({ name: gallery }, subject);
  return [who, h("p.hint", history, mergedInto && `, since merged into no. ${mergedInto}`)];
}

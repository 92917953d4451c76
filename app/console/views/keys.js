// Making, changing and revoking keys.

import { auditLink, HOME } from "../routes.js";
import { patch, path, post, refusal, remove } from "../server/api.js";
import { actions, button, checkbox, choices, field, input, linkButton } from "../ui/controls.js";
import { askDialog, confirmDanger, openDialog } from "../ui/dialog.js";
import { h, named } from "../ui/dom.js";
import { moment, shortId } from "../ui/format.js";
import { pageHeader } from "../ui/layout.js";
import { pagedTable } from "../ui/paged-table.js";
import { badge, emptyState, notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";

const ROLES = [
  {
    value: "recognize",
    title: "recognize",
    line: "Only names and verifies, with five candidates at most. For a kiosk.",
  },
  { value: "enroll", title: "enroll", line: "Also browses, enrols, imports, trains and compares." },
  { value: "admin", title: "admin", line: "Also renames, erases and exports, and makes galleries and keys." },
];

export function adminsOnly() {
  const advice = "Forget this key and give an admin’s, or ask an admin.";
  return emptyState("key", "This page needs an admin key", advice, linkButton("See the galleries", HOME));
}

/** A key's name, with what tells it from a namesake. */
export const keyLabel = (id, name) => [named(name), " ", h("small.reference", shortId(id))];

export const reachOf = (galleries) => (galleries ? galleries.join(", ") || "no gallery" : "all galleries");

export async function keysPage({ workspace, signal }) {
  if (!workspace.may("admin")) return adminsOnly();
  const row = (key) => [
    [h("strong", keyLabel(key.id, key.name)), " ", key.id === workspace.key.id && badge("in use here", "good")],
    badge(key.role),
    [reachOf(key.galleries), key.source !== null && [", at ", named(key.source)]],
    moment(key.created),
    actions(
      linkButton("Trail", auditLink({ key: key.id }), { look: "quiet.small" }),
      button("Edit", () => edit(workspace, key), { look: "plain.small", ariaLabel: `Edit ${key.name}` }),
      button("Revoke", () => revoke(key), { look: "wary.small", ariaLabel: `Revoke ${key.name}` }),
    ),
  ];
  const add = button("New key", () => newKey(workspace), { look: "primary", symbol: "plus" });
  const empty = emptyState(
    "key",
    "No keys have been made",
    "Press “New key”, and keep the first admin key to yourself.",
  );
  return [
    pageHeader("Keys", "Give each program or person their own, with no more rights than they need.", add),
    await pagedTable({ address: "keys", signal, headings: ["Name", "Role", "Galleries", "Made", ""], row, empty }),
  ];
}

async function newKey(workspace) {
  const submit = (data) => post("keys", { json: { ...keyRequest(data), role: data.get("role") } });
  const made = await askDialog(
    { title: "New key", verb: "Make the key", submit },
    nameField(""),
    choices("role", "Role", ROLES, "recognize"),
    galleryBoxes(workspace, []),
    sourceField(null),
  );
  if (made) await showSecret(made.key);
}

function edit(workspace, key) {
  const submit = (data) => patch(path`keys/${key.id}`, { json: keyRequest(data) });
  return askDialog(
    { title: ["Edit ", named(key.name)], verb: "Save", submit },
    nameField(key.name),
    galleryBoxes(workspace, key.galleries),
    sourceField(key.source),
    h("p.hint", "The change counts at once. The secret stays the same."),
  );
}

function nameField(value) {
  return field("What is it for?", input("name", { value, required: true, maxLength: 200, placeholder: "front door" }));
}

function sourceField(source) {
  const hint = "Only for a CompreFace client, such as Double Take: whoever it sees is recorded as seen here.";
  return field("Source", input("source", { value: source ?? "", maxLength: 200 }), hint);
}

function galleryBoxes(workspace, reach) {
  // A key may name a gallery that is yet to be made.
  const names = new Set([...workspace.galleries.map(({ name }) => name), ...(reach ?? [])]);
  return h(
    "fieldset.checks",
    h("legend.label", "Galleries"),
    workspace.key.galleries === null && checkbox("all", "All, and those made later", { checked: reach === null }),
    [...names].map((name) => checkbox("galleries", name, { value: name, checked: reach?.includes(name) })),
  );
}

function keyRequest(data) {
  const galleries = data.has("all") ? null : data.getAll("galleries");
  if (galleries?.length === 0) throw refusal("No gallery is ticked", "Tick those that it may use.");
  return { name: data.get("name"), galleries, source: data.get("source").trim() || null };
}

function showSecret(secret) {
  const shown = input("secret", { value: secret, readOnly: true, className: "secret", onfocus: () => shown.select() });
  const copy = button("Copy", () => navigator.clipboard.writeText(secret).then(() => toast("Copied.")), {
    symbol: "copy",
  });
  return openDialog("Your new key", (close) => [
    notice("warn", null, "Copy it now. The server keeps only a hash, so it cannot be shown again."),
    field("Key", shown, "A CompreFace client takes it as its x-api-key, if it is limited to one gallery of faces."),
    actions(isSecureContext && copy, button("Done", close, { look: "primary" })),
  ]);
}

function revoke({ id, name }) {
  return confirmDanger(
    { title: ["Revoke ", keyLabel(id, name), "?"], verb: "Revoke the key", submit: () => remove(path`keys/${id}`) },
    h("p", "Whatever uses it stops working at once. This cannot be undone."),
  );
}

// Making and revoking keys.

import { HOME, reload } from "../routes.js";
import { path, post, Problem, remove } from "../server/api.js";
import { actions, button, checkbox, choices, field, input, linkButton } from "../ui/controls.js";
import { askDialog, confirmDanger, openDialog } from "../ui/dialog.js";
import { h, named } from "../ui/dom.js";
import { moment } from "../ui/format.js";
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

export async function keysPage({ workspace, signal }) {
  if (!workspace.may("admin")) return adminsOnly();
  const row = (key) => [
    [h("strong", named(key.name)), " ", key.id === workspace.key.id && badge("in use here", "good")],
    badge(key.role),
    key.galleries ? key.galleries.join(", ") || "None" : "All",
    moment(key.created),
    actions(button("Revoke", () => revoke(key), { look: "wary.small", ariaLabel: `Revoke ${key.name}` })),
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
  const made = await askDialog(
    { title: "New key", verb: "Make the key", submit: (data) => post("keys", { json: keyRequest(data) }) },
    field("What is it for?", input("name", { required: true, maxLength: 200, placeholder: "front door" })),
    choices("role", "Role", ROLES, "recognize"),
    h(
      "fieldset.checks",
      h("legend.label", "Galleries"),
      workspace.key.galleries === null && checkbox("all", "All, and those made later"),
      workspace.galleries.map(({ name }) => checkbox("galleries", name, { value: name })),
    ),
  );
  if (!made) return;
  await showSecret(made.key);
  reload();
}

function keyRequest(data) {
  const galleries = data.has("all") ? null : data.getAll("galleries");
  if (galleries?.length === 0) {
    throw new Problem({
      code: "invalid_request",
      title: "No gallery is ticked",
      detail: "Tick those that it may use.",
    });
  }
  return { name: data.get("name"), role: data.get("role"), galleries };
}

function showSecret(secret) {
  const shown = input("secret", { value: secret, readOnly: true, className: "secret", onfocus: () => shown.select() });
  const copy = button("Copy", () => navigator.clipboard.writeText(secret).then(() => toast("Copied.")), {
    symbol: "copy",
  });
  return openDialog("Your new key", (close) => [
    notice("warn", null, "Copy it now. The server keeps only a hash, so it cannot be shown again."),
    field("Key", shown),
    actions(isSecureContext && copy, button("Done", close, { look: "primary" })),
  ]);
}

async function revoke(key) {
  const revoked = await confirmDanger(
    { title: ["Revoke ", named(key.name), "?"], verb: "Revoke the key", submit: () => remove(path`keys/${key.id}`) },
    "Whatever uses it stops working at once. This cannot be undone.",
  );
  if (revoked) reload();
}

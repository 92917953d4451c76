// A subject's metadata, which the console calls their details.

import { get, path, put, refusal } from "../../server/api.js";
import { actions, button, iconButton, input } from "../../ui/controls.js";
import { askDialog } from "../../ui/dialog.js";
import { h, named } from "../../ui/dom.js";
import { pairs } from "../../ui/layout.js";
import { called } from "../people/names.js";

export const isBlank = (value) => [undefined, null, ""].includes(value);
export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

export function metadataList(metadata) {
  const entries = Object.entries(metadata ?? {}).filter(([, value]) => !isBlank(value));
  return entries.length && pairs(entries.map(([name, value]) => [named(name), named(asText(value))]));
}

/** Resolves with `{ element, read() }`. A value that is no text, such as a number, keeps its type unless it is edited. */
export function metadataFields(metadata = {}) {
  const rows = h("div.stack");
  const readers = new WeakMap();

  function add(name = "", value = "") {
    const label = input("", { value: name, placeholder: "Department", ariaLabel: "Field" });
    const content = input("", { value: asText(value), placeholder: "Sales", ariaLabel: "Value" });
    const untouched = content.value;
    const remove = () => {
      row.remove();
      more.focus();
    };
    const row = h("div.spread", label, content, iconButton("trash", "Remove this field", remove));
    readers.set(row, () => [label.value.trim(), content.value === untouched ? value : content.value]);
    rows.append(row);
    return label;
  }

  function read() {
    const entries = [...rows.children].map((row) => readers.get(row)()).filter(([name, value]) => name || value);
    const names = entries.map(([name]) => name);
    const repeated = names.find((name, place) => names.indexOf(name) < place);
    if (names.includes("")) throw refusal("A field has no name", "Name it, or remove it.");
    if (repeated) throw refusal("Two fields have one name", `Rename one “${repeated}”, or remove it.`);
    return Object.fromEntries(entries);
  }

  for (const entry of Object.entries(metadata)) add(...entry);
  if (!rows.children.length) add();
  const more = button("Add a field", () => add().focus(), { look: "plain.small", symbol: "plus" });
  return { element: h("div.stack", rows, h("div", actions(more))), read };
}

/** `only` are the headers of the write's precondition. */
export function saveMetadata(gallery, name, metadata, only) {
  return put(path`galleries/${gallery.name}/subjects/${name}`, { json: { metadata }, only });
}

/** Only the fields that were edited are saved, so that what somebody else has changed meanwhile stays. */
export function editMetadata(gallery, subject) {
  const { name, metadata: opened } = subject;
  const fields = metadataFields(opened);
  let known = opened;

  async function submit() {
    const edited = fields.read();
    const now = await get(path`galleries/${gallery.name}/subjects/${name}`);
    const mine = changedFields(opened, edited);
    const disputed = changedFields(known, now.metadata).filter(
      (field) => mine.includes(field) && changedFields(edited, now.metadata).includes(field),
    );
    known = now.metadata;
    if (disputed.length) {
      const theirs = disputed.map((field) => `${field} is now “${asText(known[field] ?? "")}”.`).join(" ");
      throw refusal("Somebody else has changed the same field", `${theirs} Save again to replace that with yours.`);
    }
    const merged = { ...known, ...Object.fromEntries(mine.map((field) => [field, edited[field]])) };
    await saveMetadata(gallery, name, merged, { "If-Match": now.etag });
  }

  return askDialog(
    { title: ["Details of ", called(subject)], verb: "Save", submit },
    h("p.hint", "They come back with each recognition, to any key, and the search finds them."),
    fields.element,
  );
}

function changedFields(before, after) {
  return Object.keys({ ...before, ...after }).filter(
    (name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]),
  );
}

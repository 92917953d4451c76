// A field for a subject's name, which suggests the names that the gallery has.

import { get, path, pause } from "../../server/api.js";
import { field, input } from "../../ui/controls.js";
import { fill, h } from "../../ui/dom.js";

const SUGGESTIONS = 8;
export const TYPING_MS = 150;
export const LONGEST_NAME = 200;
const RULES = {
  required: true,
  maxLength: LONGEST_NAME,
  pattern: "[^\\/]*[^\\/\\s][^\\/]*",
  title: "Any name without a /",
};

export function subjectNameField(page, label, value) {
  const suggestions = h("datalist", { id: `names-${crypto.getRandomValues(new Uint32Array(1))}` });
  const control = input("subject", { ...RULES, value: value ?? "" });
  control.setAttribute("list", suggestions.id);
  let asking;
  control.addEventListener("input", async () => {
    asking?.abort();
    const { signal } = (asking = new AbortController());
    await pause(TYPING_MS, signal);
    const query = { search: control.value, limit: SUGGESTIONS };
    const found = await get(path`galleries/${page.gallery.name}/subjects`, { query, signal });
    fill(
      suggestions,
      found.items.map(({ name }) => h("option", { value: name })),
    );
  });
  return {
    element: h("div", field(label, control), suggestions),
    /** The name, which leaves the field, so that the next person is not enrolled under it by mistake. */
    take() {
      const name = control.value.trim();
      control.value = "";
      return name;
    },
  };
}

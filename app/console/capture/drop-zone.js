// Files, by dropping or by the browser's pickers. Each comes as `{ path, file }`; one from a folder has a "/" in its path.

import { actions, button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

export const PICTURES = "image/*,.pgm,.ppm,.heic,.heif";

export function picker(label, take, { symbol, ...properties }) {
  const chooser = h("input", { type: "file", hidden: true, ...properties });
  chooser.addEventListener("change", () => {
    const picked = [...chooser.files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
    chooser.value = ""; // Or choosing the same file again would be no change.
    take(picked);
  });
  return [button(label, () => chooser.click(), { symbol }), chooser];
}

export function dropZone(title, line, ...pickers) {
  return h("div.drop-zone", icon("upload"), h("strong", title), h("p.hint", line), actions(pickers));
}

/** Let files be dropped anywhere on `element`. */
export function acceptDrops(element, take) {
  element.addEventListener("dragover", () => element.classList.add("dropping"));
  element.addEventListener("dragleave", () => element.classList.remove("dropping"));
  element.addEventListener("drop", async ({ dataTransfer }) => {
    element.classList.remove("dropping");
    const items = [...dataTransfer.items].filter((item) => item.kind === "file");
    if (items.length) take((await Promise.all(items.map(filesOfItem))).flat());
  });
  return element;
}

function filesOfItem(item) {
  const entry = item.webkitGetAsEntry();
  const file = item.getAsFile();
  return entry?.isDirectory ? filesUnder(entry) : { path: file.name, file };
}

async function filesUnder(entry) {
  if (entry.isFile) return [{ path: entry.fullPath.slice(1), file: await new Promise(entry.file.bind(entry)) }];
  const reader = entry.createReader();
  const found = [];
  // A reader gives about a hundred entries at a time.
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length;) {
    found.push(await Promise.all(batch.map(filesUnder)));
  }
  return found.flat(2);
}

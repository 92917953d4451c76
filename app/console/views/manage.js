// Exporting and erasing a gallery.

import { go, HOME } from "../routes.js";
import { getAll, getBlob, path } from "../server/api.js";
import { actions, button, field, input } from "../ui/controls.js";
import { confirmDanger } from "../ui/dialog.js";
import { fill, h, saveBlob } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { card } from "../ui/layout.js";
import { notice } from "../ui/states.js";
import { keyLabel } from "./keys.js";

export function managePage(page) {
  const { name } = page.gallery;
  const download = async () => saveBlob(await getBlob(path`galleries/${name}/export`), `${name}.zip`);
  return h(
    "div.columns",
    card(
      "Export",
      h(
        "p.muted",
        "A zip of every subject and sample. It leaves out sightings, attendance and models. Drop it on another gallery’s Enrol tab to copy this one.",
      ),
      actions(button("Download the export", download, { symbol: "download" })),
    ),
    card(
      "Erase",
      h("p.muted", "Removes the gallery with its subjects, samples and models, and cancels its jobs."),
      actions(button("Erase this gallery", () => erase(page), { look: "wary", symbol: "trash" })),
    ),
  );
}

async function erase(page) {
  const { name } = page.gallery;
  const keys = (await getAll("keys")).filter((key) => key.galleries?.includes(name));
  const loss = h("p");
  page.watch(
    ({ subjects, samples }) => `${counted(subjects, "subject")}, ${counted(samples, "sample")}`,
    (contents) => fill(loss, `This removes ${contents}, every model, sighting and saved comparison, for good.`),
  );
  const submit = async () => {
    await page.workspace.erasures.erase(path`galleries/${name}`);
    go(HOME);
  };
  await confirmDanger(
    { title: `Erase ${name}?`, verb: "Erase the gallery", submit },
    loss,
    keys.length && keysLosing(keys),
    field(
      "Type its name to confirm",
      input("name", { required: true, pattern: name, title: name, autocapitalize: "none" }),
    ),
  );
}

function keysLosing(keys) {
  const entry = ({ id, name, galleries }) =>
    h("li", keyLabel(id, name), galleries.length === 1 && ", which has no other");
  const advice = "A new gallery of the same name stays closed to them, until you edit them under Keys.";
  return notice("warn", "These keys lose this gallery", h("ul", keys.map(entry)), h("p", advice));
}

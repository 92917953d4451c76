// Exporting and erasing a gallery.

import { go, HOME } from "../routes.js";
import { getBlob, path, remove } from "../server/api.js";
import { actions, button, field, input } from "../ui/controls.js";
import { askDialog } from "../ui/dialog.js";
import { h, saveBlob } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { card } from "../ui/layout.js";
import { toast } from "../ui/toast.js";

export function managePage(page) {
  const { name } = page.gallery;
  const download = async () => saveBlob(await getBlob(path`galleries/${name}/export`), `${name}.zip`);
  return h(
    "div.columns",
    card(
      "Export",
      h(
        "p.muted",
        "A zip of every sample, without the models. Drop it on another gallery’s Enrol tab to copy this one.",
      ),
      actions(button("Download the export", download, { symbol: "download" })),
    ),
    card(
      "Erase",
      h("p.muted", "Removes the gallery with its subjects, samples and models, and cancels its jobs."),
      actions(button("Erase this gallery", () => erase(page.gallery), { look: "wary", symbol: "trash" })),
    ),
  );
}

async function erase({ name, subjects, samples }) {
  const erased = await askDialog(
    {
      title: `Erase ${name}?`,
      verb: "Erase the gallery",
      look: "danger",
      submit: () => remove(path`galleries/${name}`),
    },
    h("p", `This removes ${counted(subjects, "subject")}, ${counted(samples, "sample")} and every model, for good.`),
    field(
      "Type its name to confirm",
      input("name", { required: true, pattern: name, title: name, autocapitalize: "none" }),
    ),
  );
  if (!erased) return;
  toast(`Erased ${name}.`);
  go(HOME);
}

// The faces in one picture, and their vectors.

import { ask, formData } from "../../server/api.js";
import { worded } from "../../server/words.js";
import { actions, button } from "../../ui/controls.js";
import { h, saveBlob } from "../../ui/dom.js";
import { counted, percent } from "../../ui/format.js";
import { card } from "../../ui/layout.js";
import { badge, notice } from "../../ui/states.js";
import { missingNetworks } from "../networks.js";
import { answerSlot, pictureSlot } from "./slot.js";

export function facesCard({ workspace, signal }) {
  const slot = pictureSlot("Choose a picture", () => answer.show(detect));
  const answer = answerSlot(signal);
  const send = (route, signal) => ask(route, { body: formData({ files: slot.file }), signal });

  async function detect(signal) {
    const { results } = await send("detect", signal);
    const faces = results.filter((result) => result.box);
    if (!faces.length) return notice("info", ...Object.values(worded(results[0].error)));
    slot.picture.mark(
      faces.map(({ box, landmarks }, place) => ({
        box,
        landmarks,
        label: `Face ${place + 1}`,
        short: String(place + 1),
      })),
    );
    return [
      h("h3", counted(faces.length, "face")),
      h("ul.files", { tabIndex: 0, ariaLabel: "Faces" }, faces.map(row)),
      missingNetworks(workspace.networks, ["encoder"]) ??
        actions(button("Download their vectors", download, { symbol: "download" })),
    ];
  }

  async function download() {
    saveBlob(new Blob([JSON.stringify(await send("embed"))], { type: "application/json" }), "vectors.json");
  }

  return card("Find faces", slot.element, answer.element);
}

function row({ box: [x, y, width, height], confidence, warnings, error }, place) {
  const notes = [`${width} × ${height} pixels, at ${x}, ${y}`, ...warnings, error && worded(error).detail].filter(
    Boolean,
  );
  return h(
    "li",
    h(
      "div",
      h("strong", `Face ${place + 1}`),
      notes.map((note) => h("p.hint", note)),
    ),
    confidence !== null && badge(`confidence ${percent(confidence)}`),
  );
}

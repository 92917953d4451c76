// Whether a gallery keeps sightings and unknown faces, and for how long.

import { patch, path } from "../../server/api.js";
import { checkbox, field, input } from "../../ui/controls.js";
import { askDialog, confirmDanger } from "../../ui/dialog.js";
import { fill, h } from "../../ui/dom.js";
import { counted } from "../../ui/format.js";
import { abandoned, notice } from "../../ui/states.js";
import { missingNetworks } from "../networks.js";

const USUAL_DAYS = 30;

export function editSettings({ gallery, workspace }) {
  const { name, kind, keep_sightings_days: keptDays, keep_unknown_faces: keptFaces } = gallery;
  const lacking = missingNetworks(workspace.networks, ["encoder"]);
  const on = checkbox("on", "Keep sightings", { checked: true });
  const days = input("days", { type: "number", min: 0, step: "any", required: true, value: keptDays ?? USUAL_DAYS });
  const faces = checkbox("faces", "Keep unknown faces, to name them later", {
    checked: keptFaces,
    disabled: Boolean(lacking) && !keptFaces,
  });
  const details = h("fieldset.stack", field("Days to keep them", days), kind === "face" && [faces, lacking]);
  const warning = h("div.slot");

  function loss() {
    if (!on.control.checked) return keptDays && "Every sighting and visitor will be erased, and all attendance with them.";
    return [
      days.valueAsNumber < keptDays && `Sightings older than ${counted(days.valueAsNumber, "day")} will be erased.`,
      keptFaces && !faces.control.checked && "Every visitor’s pictures will be erased.",
    ]
      .filter(Boolean)
      .join(" ");
  }

  function update() {
    details.hidden = details.disabled = !on.control.checked;
    fill(warning, loss() && notice("warn", null, loss()));
  }

  const submit = async (data) => {
    const json = {
      keep_sightings_days: data.has("on") ? days.valueAsNumber : null,
      keep_unknown_faces: data.has("faces"),
    };
    const save = () => patch(path`galleries/${name}`, { json });
    if (!loss()) return save();
    const advice = "This cannot be undone. To keep the attendance, cancel and save its file first.";
    const question = { title: "Erase what is no longer kept?", verb: "Erase for good", submit: save };
    if (!(await confirmDanger(question, h("p", loss()), h("p", advice)))) throw abandoned();
  };
  return askDialog(
    { title: "Sightings", verb: "Save", submit },
    h("p.muted", "This is a record of people’s movements. Tell them, and keep it no longer than you need."),
    h("div.stack", { oninput: update }, on, details, warning),
  );
}

// Enrolling from the webcam: a few pictures, a little apart in pose, since near-copies teach a model nothing.

import { Webcam } from "../../capture/webcam.js";
import { pause } from "../../server/api.js";
import { actions, form, submitButton } from "../../ui/controls.js";
import { fill, h } from "../../ui/dom.js";
import { calledIn } from "../people/names.js";
import { enrollPictures } from "./pictures.js";

const FACE_POSES = [
  "Look at the camera",
  "Turn a little to the left",
  "And a little to the right",
  "Lift your chin a little",
  "Smile",
];
const HAND_POSES = ["Hold the back of your hand in the outline", "Spread your fingers", "Now hold them together"];
const OTHER_POSES = ["Hold it in the frame", "Take it away, and put it back", "Again", "Again", "Once more"];
const POSE_MS = 1400;

export function posingForm(page, name, reports) {
  const { kind } = page.gallery;
  const poses = kind.startsWith("face") ? FACE_POSES : kind === "hand" ? HAND_POSES : OTHER_POSES;
  const webcam = new Webcam(kind, page.signal);
  const shoot = submitButton(`Take ${poses.length} pictures`, { symbol: "camera" });
  const trigger = actions(shoot, h("p.hint", "Follow the prompts. It takes a few seconds."));
  trigger.hidden = true;
  webcam.addEventListener("change", () => {
    trigger.hidden = !webcam.running;
    if (webcam.running) (element.querySelector("input:invalid") ?? shoot).focus({ preventScroll: true });
  });

  async function* frames() {
    try {
      for (const [place, pose] of poses.entries()) {
        fill(webcam.overlay, h("p.prompt", { role: "status" }, h("b", `${place + 1}/${poses.length}`), pose));
        await pause(POSE_MS);
        if (!webcam.running) return;
        yield webcam.frame(`webcam-${place + 1}.jpg`);
      }
    } finally {
      fill(webcam.overlay);
    }
  }

  async function submit() {
    if (!webcam.running) return webcam.start();
    const subject = await name.confirmed();
    await reports.add(calledIn(page.gallery, subject), async (body) => {
      const kept = await enrollPictures(page, body, { subject, files: frames(), total: poses.length });
      if (kept && name.typed() === subject) name.set(""); // Or the next person would be enrolled under it by mistake.
    });
  }

  const element = form(submit, name.element, webcam.element, trigger);
  return element;
}

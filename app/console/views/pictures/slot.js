// A place for one picture, and a place for the answer about it.

import { boxedPicture } from "../../capture/boxes.js";
import { acceptDrops, dropZone, picker, PICTURES } from "../../capture/drop-zone.js";
import { actions } from "../../ui/controls.js";
import { fill, h, reveal } from "../../ui/dom.js";
import { loadInto } from "../../ui/states.js";

/** Once a picture is given, the slot has its `file` and `picture`, and calls `onChange`. */
export function pictureSlot(label, onChange) {
  const slot = { element: h("div.stack") };
  async function take([picked]) {
    if (!picked) return;
    const picture = await boxedPicture(picked.file);
    Object.assign(slot, { file: picked.file, picture });
    fill(slot.element, picture.element, actions(choose));
    onChange();
  }
  const choose = picker(label, take, { accept: PICTURES, symbol: "image" });
  acceptDrops(fill(slot.element, dropZone("Drop a picture", null, choose)), take);
  return slot;
}

/** `show(build)` fills it with what `build(signal)` resolves to. A later call supersedes an earlier one. */
export function answerSlot(pageSignal) {
  const element = h("div.stack.slot", { role: "status" });
  let asking;
  async function show(build) {
    asking?.abort();
    asking = new AbortController();
    const signal = AbortSignal.any([asking.signal, pageSignal]);
    await loadInto(fill(element), () => build(signal), signal);
    if (!signal.aborted) reveal(element.firstElementChild);
  }
  return { element, show };
}

// A picture with boxes on it.

import { fill, h, showBlob } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

const FACE_PIXELS = 160;
const FACE_MARGIN = 0.15;

/** Each mark is `{ box: [x, y, width, height], landmarks, label, tone, chosen, choose }`. `choose` makes it a button. */
export function boxElements(marks, size, mirrored = false) {
  return marks.map(({ box: [x, y, width, height], landmarks, label, tone = "neutral", chosen, choose }) => {
    const place = {
      "--left": (mirrored ? size.width - x - width : x) / size.width,
      "--top": y / size.height,
      "--across": width / size.width,
      "--down": height / size.height,
    };
    const dot = ([across, down]) => h("i", { "--left": (across - x) / width, "--top": (down - y) / height });
    const caption = [h("bdi", label), landmarks?.map(dot)];
    if (!choose) return h(`div.box.${tone}`, place, caption);
    return h(`button.box.${tone}`, { ...place, type: "button", onclick: choose, ariaPressed: chosen }, caption);
  });
}

/** Resolves with `{ element, mark(marks) }`. The browser turns a photo upright, as the server does. */
export async function boxedPicture(file) {
  const image = showBlob(h("img", { alt: file.name }), file);
  const visible = await image.decode().then(
    () => true,
    () => false,
  );
  if (!visible) return unseenPicture(file);
  const size = { width: image.naturalWidth, height: image.naturalHeight };
  const overlay = h("div.overlay");
  return {
    element: h("div.stage", h("div.scene", { "--aspect": size.width / size.height }, image, overlay)),
    mark: (marks) => fill(overlay, boxElements(marks, size)),
  };
}

/** The part of a picture around `box`, or all of it. Resolves with null for a format that the browser cannot show. */
export async function faceOf(file, box) {
  const bitmap = await createImageBitmap(file).catch(() => null);
  if (!bitmap) return null;
  const [x, y, width, height] = box ?? [0, 0, bitmap.width, bitmap.height];
  const margin = box ? FACE_MARGIN * width : 0;
  const part = [x - margin, y - margin, width + 2 * margin, height + 2 * margin];
  const size = { width: Math.round((FACE_PIXELS * part[2]) / part[3]), height: FACE_PIXELS };
  const canvas = h("canvas.chosen-face", { ...size, role: "img", ariaLabel: "What will be enrolled" });
  canvas.getContext("2d").drawImage(bitmap, ...part, 0, 0, size.width, size.height);
  bitmap.close();
  return canvas;
}

/** The server reads formats that browsers do not, such as PGM and TIFF. Their faces are told apart by position. */
function unseenPicture(file) {
  const list = h("div.actions");
  const entry = ({ box: [x, y], label, chosen, choose }) =>
    h("button.button.plain", { type: "button", onclick: choose, ariaPressed: chosen }, `${label} at ${x}, ${y}`);
  return {
    element: h("div.stage.off", icon("image"), h("p.hint", `This browser cannot show ${file.name}.`), list),
    mark: (marks) => fill(list, marks.filter((mark) => mark.choose).map(entry)),
  };
}

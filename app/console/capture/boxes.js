// A picture with boxes on it.

import { fill, h, showBlob } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

const FACE_PIXELS = 160;
const FACE_MARGIN = 0.15;
const LABEL_SHARE = { across: 0.3, down: 0.07 }; // Of a picture's width, on a phone.

/**
 * Each mark is `{ box: [x, y, width, height], landmarks, label, short, tone, chosen, choose }`. `choose` makes it a
 * button, and `short` stands in for a label that would hide another.
 */
export function boxElements(marks, size, mirrored = false) {
  return marks.map(({ box: [x, y, width, height], landmarks, label, short, tone = "neutral", chosen, choose }, own) => {
    const place = {
      "--left": (mirrored ? size.width - x - width : x) / size.width,
      "--top": y / size.height,
      "--across": width / size.width,
      "--down": height / size.height,
    };
    const dot = ([across, down]) => h("i", { "--left": (across - x) / width, "--top": (down - y) / height });
    const isCrowded =
      short && marks.some((other, place) => place !== own && labelsMeet(marks[own].box, other.box, size));
    const caption = [isCrowded ? h("bdi.short", short) : h("bdi", label), landmarks?.map(dot)];
    const isLow = (size.height - y - height) / size.width < LABEL_SHARE.down; // A label under it would be cut off.
    const look = `box.${tone}${isLow ? ".low" : ""}`;
    if (!choose) return h(`div.${look}`, place, caption);
    const name = isCrowded && !label.includes(short) ? `${short} ${label}` : label;
    const control = { type: "button", onclick: choose, ariaPressed: chosen, ariaLabel: name, title: label };
    return h(`button.${look}`, { ...place, ...control }, caption);
  });
}

function labelsMeet([x, y, width, height], [otherX, otherY, otherWidth, otherHeight], size) {
  const across = Math.abs(x + width / 2 - otherX - otherWidth / 2) / size.width;
  return across < LABEL_SHARE.across && Math.abs(y + height - otherY - otherHeight) / size.width < LABEL_SHARE.down;
}

/** Marks in the order of reading, each with its number as `short`. */
export function numbered(marks) {
  const rows = [];
  for (const mark of marks.toSorted((a, b) => a.box[1] - b.box[1])) {
    const [, top, , height] = rows.at(-1)?.[0].box ?? [];
    if (mark.box[1] < top + height) rows.at(-1).push(mark);
    else rows.push([mark]);
  }
  const ordered = rows.flatMap((row) => row.toSorted((a, b) => a.box[0] - b.box[0]));
  return ordered.map((mark, place) => ({ ...mark, short: String(place + 1) }));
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
export async function faceOf(file, box, alt = "What will be enrolled") {
  const bitmap = await createImageBitmap(file).catch(() => null);
  if (!bitmap) return null;
  const [x, y, width, height] = box ?? [0, 0, bitmap.width, bitmap.height];
  const margin = box ? FACE_MARGIN * width : 0;
  const part = [x - margin, y - margin, width + 2 * margin, height + 2 * margin];
  const size = { width: Math.round((FACE_PIXELS * part[2]) / part[3]), height: FACE_PIXELS };
  const canvas = h("canvas.chosen-face", { ...size, ...(alt && { role: "img", ariaLabel: alt }) });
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

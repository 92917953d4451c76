// A picture with boxes on it.

import { fill, h, showBlob } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/** Each mark is `{ box: [x, y, width, height], label, tone, chosen, choose }`. One with `choose` is a button. */
export function boxElements(marks, size, mirrored = false) {
  return marks.map(({ box: [x, y, width, height], label, tone = "neutral", chosen, choose }) => {
    const place = {
      "--left": (mirrored ? size.width - x - width : x) / size.width,
      "--top": y / size.height,
      "--across": width / size.width,
      "--down": height / size.height,
    };
    const caption = h("bdi", label);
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

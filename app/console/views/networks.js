// Which face networks the server uses, or what is lost without them.

import { h } from "../ui/dom.js";
import { card, pairs } from "../ui/layout.js";
import { notice } from "../ui/states.js";

const LOSSES = {
  detector: "Faces that are turned, masked or small are often missed.",
  encoder: "People are seldom recognised from one ordinary photo each, and visitors cannot be grouped.",
};

export function networksCard(networks) {
  const describe = ({ name, licence }) => [name, licence && h("p.hint", licence)];
  const used = [
    ["Finds faces", networks.detector ? describe(networks.detector) : "The built-in cascades"],
    ["Describes faces", networks.encoder ? describe(networks.encoder) : "The built-in texture matcher"],
  ];
  return card("Face networks", pairs(used), missingNetworks(networks, Object.keys(LOSSES)));
}

/** For a gallery's page: nothing, unless its kind would gain from a network that the server lacks. */
export function networksNotice({ gallery, workspace }) {
  return missingNetworks(workspace.networks, gallery.kind === "face" ? Object.keys(LOSSES) : []);
}

export function missingNetworks(networks, needed) {
  const missing = needed.filter((role) => !networks[role]);
  if (!missing.length) return null;
  return notice(
    "warn",
    "This server has no face networks",
    h("p", missing.map((role) => LOSSES[role]).join(" ")),
    h(
      "p",
      [
        "To add the networks, stop the server and start it with ",
        h("code", "make run"),
        " while it is online, or run ",
      ],
      [h("code", "nearspan networks fetch"), " where it is installed. Nothing has to be enrolled again."],
    ),
  );
}

// Which networks the server uses, or what is lost without them.

import { disclosure } from "../ui/controls.js";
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
    ["Tells people from photos", networks.liveness ? describe(networks.liveness) : "Nothing"],
    [
      "Finds hands",
      networks.hands?.map(describe) ?? ["Nothing. To add it: ", h("code", "nearspan networks fetch hands")],
    ],
  ];
  return card("Networks", pairs(used), missingLiveness(networks));
}

/** For a gallery's page: nothing, unless its kind would gain from a network that the server lacks. */
export function networksNotice({ gallery, workspace }) {
  if (gallery.kind !== "face") return null;
  return [missingNetworks(workspace.networks), missingLiveness(workspace.networks)];
}

/** The same, for a page on which liveness plays no part. */
export const missingFaceNetworks = ({ gallery, workspace }) =>
  gallery.kind === "face" && missingNetworks(workspace.networks);

function missingLiveness({ liveness }) {
  if (liveness) return null;
  const command = h("code", "nearspan networks fetch liveness");
  const how = h(
    "p",
    "This server has no liveness network. Run ",
    command,
    " where it is installed, and start it again.",
  );
  return notice("warn", "Printed photos will pass for the person", how);
}

export function missingNetworks(networks, needed = Object.keys(LOSSES)) {
  const missing = needed.filter((role) => !networks[role]);
  if (!missing.length) return null;
  return notice(
    "warn",
    "This server has no face networks",
    h("p", missing.map((role) => LOSSES[role]).join(" ")),
    disclosure(
      "How to add them",
      h(
        "p",
        ["Stop the server and start it with ", h("code", "make run"), " while it is online, or run "],
        [h("code", "nearspan networks fetch"), " where it is installed. Nothing has to be enrolled again."],
      ),
    ),
  );
}

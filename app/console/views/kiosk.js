// Setting up a tablet at a door: a few choices, and then the codes that it scans.

import { galleryLink, KEYS } from "../routes.js";
import { get, path, post } from "../server/api.js";
import { actions, button, checkbox, field, form, input, linkButton, select, submitButton } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { h, named } from "../ui/dom.js";
import { card } from "../ui/layout.js";
import { notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";
import { missingFaceNetworks } from "./networks.js";

export const KIOSK_KINDS = ["face", "hand"];
const DIRECTIONS = [
  ["", "Do not record it"],
  ["ask", "Ask, with buttons for In and Out"],
  ["in", "Everybody is coming in"],
  ["out", "Everybody is going out"],
];
const OWN_MACHINE = ["localhost", "127.0.0.1", "[::1]"];

export async function kioskPage({ gallery, workspace, signal }) {
  const { addresses } = await get("https", { signal });
  const here = new URL(".", location).href.replace(/\/$/, "");
  const reachesTablets = location.protocol === "https:" && !OWN_MACHINE.includes(location.hostname);
  const offered = [...new Set([...(reachesTablets || !addresses.length ? [here] : []), ...addresses])];
  const unchecked = whyUnchecked(gallery, workspace.networks);
  const submit = async (data) => {
    const json = {
      name: data.get("name"),
      address: data.get("address"),
      direction: data.get("direction") || null,
      liveness: data.has("unchecked") ? "off" : "require",
    };
    showCodes(json.name, await post(path`galleries/${gallery.name}/kiosks`, { json }));
  };
  const name = input("name", { required: true, maxLength: 200, placeholder: "front door" });
  const address = input("address", { type: "url", required: true, value: offered[0] });
  address.setAttribute("list", "kiosk-addresses");
  const setUp = form(
    submit,
    field("Where does it stand?", name, "Its sightings, its door events and its key bear this name."),
    field("Which way are people going?", select("direction", DIRECTIONS)),
    field("The server’s address, as the tablet reaches it", address),
    h(
      "datalist",
      { id: "kiosk-addresses" },
      offered.map((value) => h("option", { value })),
    ),
    !reachesTablets && !addresses.length && httpsAdvice(),
    unchecked && notice("warn", "A photo will pass", unchecked),
    unchecked && checkbox("unchecked", "Run this kiosk without a liveness check", { required: true }),
    !gallery.keep_sightings_days && sightingsAdvice(gallery),
    actions(submitButton("Make its link")),
  );
  const about = "A tablet greets people by name, and records each visit once. It shows nothing of anybody else.";
  const stopping = h("p.hint", "To stop a kiosk, ", h("a", { href: KEYS }, "revoke its key"), ".");
  return [
    missingFaceNetworks({ gallery, workspace }),
    h("div.kiosk-form", card("Set up a kiosk", h("p.muted", about), setUp, stopping)),
  ];
}

function whyUnchecked({ kind }, networks) {
  if (kind === "hand") return "Nothing can tell a hand from a photo of it. Do not let this kiosk alone open a lock.";
  const fetching = h("code", "nearspan networks fetch liveness");
  return !networks.liveness && ["The server has no liveness network. Run ", fetching, " there, and start it again."];
}

function httpsAdvice() {
  const starting = h("code", "nearspan serve --https 8443");
  const line = ["Start the server with ", starting, ". Until then, a kiosk works only on the server’s own machine."];
  return notice("warn", "A tablet gives its camera only to HTTPS", line);
}

function sightingsAdvice({ name }) {
  const turnOn = h("a", { href: galleryLink(name, "sightings") }, "turn sightings on");
  return notice("info", null, "This gallery keeps no record of visits. For attendance, ", turnOn, ".");
}

function showCodes(name, { link, qr, authority }) {
  const shown = input("link", { value: link, readOnly: true, className: "secret", onfocus: () => shown.select() });
  const copy = () => navigator.clipboard.writeText(link).then(() => toast("Copied."));
  const tryHere = Object.assign(linkButton("Open it here", link, { look: "plain" }), { target: "_blank" });
  const opening = step(
    authority ? "2. Open the kiosk" : "Scan this with the tablet",
    h("img.qr", { src: qr, alt: "The QR code of the kiosk’s link" }),
    h("p", "Allow the camera, and touch the page once to fill the screen."),
    field("Link", shown),
    notice("warn", null, "The link holds the kiosk’s key, and cannot be shown again. Keep it private."),
  );
  const content = (close) => [
    h("div.kiosk-steps", authority && trusting(authority), opening),
    actions(
      isSecureContext && button("Copy the link", copy, { symbol: "copy" }),
      tryHere,
      button("Done", close, { look: "primary" }),
    ),
  ];
  openDialog(["Kiosk: ", named(name)], content, authority ? "broad" : "narrow");
}

function trusting({ link, qr, fingerprint }) {
  const how = (device, steps) => h("p", h("strong", `${device}: `), steps);
  return step(
    "1. Have the tablet trust this server, once",
    h("img.qr", { src: qr, alt: "The QR code of the server’s certificate" }),
    h("p", "Scan this, pass the browser’s warning, and save ", h("a", { href: link }, "the certificate"), "."),
    how("iPad", "install the profile in Settings, then turn it on under General, About, Certificate Trust Settings."),
    how("Android", "search Settings for “CA certificate”, and choose the file."),
    h("p.hint", "Its SHA-256 fingerprint must be ", h("span.reference", fingerprint)),
  );
}

const step = (title, ...children) => h("section.stack", h("h3", title), children);

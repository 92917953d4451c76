// A kiosk's settings. They come in its link's fragment, which a browser never sends, and are then kept on the tablet.

const STORED = "nearspan.kiosk";
const NEEDED = ["key", "gallery", "source"];

/** The settings in the address, or else those that were kept, or null. The address is left without the key. */
export function readSettings() {
  keepSettings(location.href);
  history.replaceState(null, "", location.pathname);
  return parsed(localStorage.getItem(STORED) ?? "");
}

/** Whether `link` is a kiosk's. If so, it replaces what was kept. */
export function keepSettings(link) {
  const fragment = link.trim().split("#")[1] ?? "";
  if (!parsed(fragment)) return false;
  localStorage.setItem(STORED, fragment);
  return true;
}

function parsed(fragment) {
  const given = Object.fromEntries(new URLSearchParams(fragment));
  if (!NEEDED.every((name) => given[name])) return null;
  return {
    ...given,
    kind: given.kind === "hand" ? "hand" : "face",
    liveness: given.liveness === "off" ? "off" : "require",
  };
}

// All that a kiosk says. A message has a `tone`, a `title`, and perhaps a `line`, a `name` and a `symbol`.

const guide = (title, line) => ({ tone: "guide", title, line });
const refusal = (title, line) => ({ tone: "bad", symbol: "close", title, line });
const fault = (symbol, title, line) => ({ tone: "fault", symbol, title, line });
const BY_ITSELF = "The kiosk will carry on by itself.";

export const WORDS = {
  starting: fault("camera", "Starting…", "If the browser asks for the camera, allow it."),
  hold: guide("Hold still"),
  choose: guide("Press In or Out"),
  done: { tone: "good", symbol: "check", title: "Thank you", line: "Next, please." },
  unset: fault("key", "This kiosk is not set up", "In the console, open a gallery’s Kiosk tab, and scan its code."),
  badLink: fault("key", "That is not a kiosk’s link", "Copy the whole link from the gallery’s Kiosk tab."),
  insecure: fault("alert", "The camera needs HTTPS", "Start the server with --https 8443, and make a new link."),
  outdated: fault("alert", "This browser is too old", "Update it, and open the kiosk again."),
  revoked: fault("key", "This kiosk has been switched off", "Its key was revoked. An admin can set it up again."),
};

export function invitation(kind, lacksChoice) {
  const step = kind === "hand" ? "Show the back of your hand" : "Look at the camera";
  if (lacksChoice) return { tone: "idle", title: "Press In or Out", line: `Then ${step.toLowerCase()}.` };
  return { tone: "idle", title: step, line: kind === "hand" ? "Hold it flat, with the fingers apart." : undefined };
}

export function advice({ advice: name, detail }, kind) {
  const hand = kind === "hand";
  return {
    alone: guide(hand ? "One hand, please" : "One at a time, please"),
    closer: guide(hand ? "Bring your hand closer" : "Come a little closer"),
    centre: guide(hand ? "Move your hand to the middle" : "Move into the circle"),
    back: guide("Step back a little"),
    still: guide("Hold still", "The picture is blurred."),
    light: guide("More light is needed", "The camera sees no colour."),
    poor: guide("Nearly there", detail),
  }[name];
}

/** Of a result, only the named person's own name is ever shown: no candidate, score or metadata. */
export function answerTo({ subject, display_name: name, error }, direction) {
  if (subject !== null) {
    const title = direction === "out" ? "Goodbye," : "Welcome,";
    return { tone: "good", symbol: "check", title, name: name ?? subject };
  }
  if (error?.code === "not_live") return refusal("That did not look live", "Look at the camera yourself, in even light.");
  return refusal("Not recognised", "Try again, or ask for help.");
}

export function cameraFault(reason) {
  const lines = {
    NotAllowedError: ["The camera is not allowed", "Allow it for this site in the browser’s settings."],
    NotFoundError: ["No camera was found", `Plug one in. ${BY_ITSELF}`],
    NotReadableError: ["The camera is in use", `Close the other app that has it. ${BY_ITSELF}`],
  };
  return fault("camera", ...(lines[reason] ?? ["The camera has stopped", BY_ITSELF]));
}

export function serverFault({ code, message }) {
  const lines = {
    unreachable: ["The server cannot be reached", `Check the network. ${BY_ITSELF}`],
    busy: ["The server is busy", BY_ITSELF],
    forbidden: ["This kiosk may not use its gallery", "An admin can change its key in the console."],
    gallery_not_found: ["This kiosk’s gallery is gone", "An admin can set it up again."],
    not_trained: ["Nobody is enrolled yet", BY_ITSELF],
    no_networks: ["The server lacks a network", "An admin can run “nearspan networks fetch”, and restart it."],
  };
  return fault("alert", ...(lines[code] ?? [code ? "The server cannot answer" : "The kiosk has failed", message]));
}

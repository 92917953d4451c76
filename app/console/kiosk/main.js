// The kiosk: it looks at the camera for ever, tells the server that it is there, and says what is wrong meanwhile.

import { Camera, CameraLost } from "./camera.js";
import { Screen } from "./screen.js";
import { Failure, Server } from "./server.js";
import { keepSettings, readSettings } from "./settings.js";
import { fillScreenWhenTouched, keepOfflineCopy, stayAwake } from "./tablet.js";
import { Visits } from "./visits.js";
import { cameraFault, serverFault, WORDS } from "./words.js";

const HEARTBEAT_MS = 5000;
const RETRY_MS = 2000;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const screen = new Screen();
const settings = readSettings();

// A new link, opened over the running page, changes only the fragment.
addEventListener("hashchange", () => location.reload());

if (!isSecureContext) screen.show(WORDS.insecure);
else if (!HTMLVideoElement.prototype.requestVideoFrameCallback) screen.show(WORDS.outdated);
else if (!settings) askForLink(WORDS.unset);
else run().then(() => askForLink(WORDS.revoked));

function askForLink(message) {
  screen.show(message);
  screen.askForLink((link) => (keepSettings(link) ? location.reload() : screen.show(WORDS.badLink)));
}

/** Resolves when the key has been revoked. Every other fault is shown, and waited out. */
async function run() {
  const camera = new Camera(settings.kind);
  const server = new Server(settings);
  const visits = new Visits(settings, camera, server, screen);
  const letSleep = stayAwake();
  screen.equip(settings, camera.video, (direction) => visits.press(direction));
  screen.show(WORDS.starting);
  fillScreenWhenTouched();
  keepOfflineCopy();

  let heardAt = null; // Null until the server has answered, at the start and after each fault.
  async function step() {
    if (heardAt === null) {
      const networks = await server.networks();
      visits.tellsPeopleApart = Boolean(settings.kind === "hand" ? networks.hands : networks.encoder);
    }
    try {
      await camera.advance();
    } catch (error) {
      await server.heartbeat(false);
      throw error;
    }
    if (heardAt === null || performance.now() - heardAt > HEARTBEAT_MS) {
      await server.heartbeat(true);
      heardAt = performance.now();
    }
    return visits.look();
  }

  for (;;) {
    try {
      await pause(await step());
    } catch (error) {
      if (error.code === "unauthorized") break;
      if (!(error instanceof CameraLost || error instanceof Failure)) console.error(error);
      screen.show(error instanceof CameraLost ? cameraFault(error.reason) : serverFault(error));
      heardAt = null;
      visits.interrupt();
      await pause(RETRY_MS);
    }
  }
  camera.stop();
  letSleep();
}

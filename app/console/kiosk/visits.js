// Visits: each person is guided into place, asked about once, and then left alone until somebody else is there.

import { follows, place } from "./placement.js";
import { Failure } from "./server.js";
import { advice, answerTo, invitation, WORDS } from "./words.js";

const FRAMES = 3; // Together they are one attempt. Asking frame by frame would give a stranger many.
// Somebody has left once they have been missing for so long and from so many frames. One miss is a turned head.
const GONE_MS = 700;
const GONE_FRAMES = 2;
const STRANGE_FRAMES = 2; // In a queue nobody is ever missing, and so many frames of another person end the visit.
const COMPARABLE = [undefined, "closer", "centre"]; // With other advice, a frame is too poor to tell people apart by.
const GREETING_MS = 3000;
const CHOICE_MS = 10000; // In or Out is forgotten after this, so that it does not pass to the next person.
const RECHECK_MS = 5000; // An empty scene is looked at this often, even if it seems unchanged.
const UNUSABLE = 422; // The status for a frame in which nothing can be compared.
// The pause before the next look.
const PAUSES_MS = { empty: 100, guiding: 30, answered: 250 };

export class Visits {
  #settings;
  #camera;
  #server;
  #screen;
  #visit = null;
  #choice = null;
  #lookedAt = -Infinity;

  /** Whether the server's `compare` can be relied on. Without it, only a gap ends a visit. */
  tellsPeopleApart = false;

  constructor(settings, camera, server, screen) {
    this.#settings = settings;
    this.#camera = camera;
    this.#server = server;
    this.#screen = screen;
  }

  /** Somebody has pressed In, Out, or with no direction, Try again. Each starts a new visit. */
  press(direction) {
    if (this.#visit?.asked && !this.#visit.answer) return; // A double tap, while the question is under way.
    if (this.#visit?.answer) this.#visit = null;
    this.#choice = direction ? { direction, at: performance.now() } : null;
    this.#lookedAt = -Infinity;
    this.#screen.mark(direction);
  }

  /** After a fault, frames from before it are not asked about. Whoever has had an answer is not asked again. */
  interrupt() {
    if (!this.#visit?.answer) this.#visit = null;
    this.#lookedAt = -Infinity;
  }

  /** Deal with the camera's present picture. Resolves with the pause before the next. */
  async look() {
    if (this.#choice && since(this.#choice.at) > CHOICE_MS) this.#forgetChoice();
    if (this.#visit || this.#camera.changed || since(this.#lookedAt) > RECHECK_MS) {
      this.#lookedAt = performance.now();
      const frame = this.#camera.frame();
      const placed = place(await this.#server.find(frame), this.#camera.size, this.#settings.kind);
      if (!placed) this.#miss();
      else await this.#see(frame, placed);
    }
    const visit = this.#visit;
    if (!visit) this.#screen.show(invitation(this.#settings.kind, this.#lacksChoice));
    else if (visit.answer) this.#screen.show(this.#standingAnswer(visit));
    if (visit?.frames.length && !this.#lacksChoice) return 0; // They are holding still, and waiting.
    return PAUSES_MS[visit ? (visit.answer && !visit.strange ? "answered" : "guiding") : "empty"];
  }

  get #lacksChoice() {
    return this.#settings.direction === "ask" && !this.#choice;
  }

  #forgetChoice() {
    this.#choice = null;
    this.#screen.mark(null);
  }

  #miss() {
    const visit = this.#visit;
    if (!visit) return;
    visit.frames = [];
    visit.missedAt ??= performance.now();
    if (++visit.misses >= GONE_FRAMES && since(visit.missedAt) >= GONE_MS) this.#visit = null;
  }

  async #see(frame, placed) {
    const visit = (this.#visit ??= { frames: [], box: placed.box, strange: 0 });
    if (placed.advice || !follows(placed.box, visit.box)) visit.frames = [];
    Object.assign(visit, { box: placed.box, misses: 0, missedAt: null });
    if (visit.answer) return this.#checkWhoStays(visit, frame, placed);
    if (placed.advice) return this.#screen.show(advice(placed, this.#settings.kind));
    visit.frames = [...visit.frames, frame].slice(-FRAMES);
    if (this.#lacksChoice) return this.#screen.show(WORDS.choose);
    this.#screen.show({ ...WORDS.hold, progress: visit.frames.length / FRAMES });
    if (visit.frames.length === FRAMES) await this.#ask(visit);
  }

  async #ask(visit) {
    const direction = this.#choice?.direction ?? this.#settings.direction;
    visit.asked = visit.frames.at(-1);
    const result = await this.#server.identify(visit.frames, direction).catch((error) => {
      if (error.code !== "mixed_frames") throw error;
    });
    if (!result) return this.interrupt(); // Somebody stepped in meanwhile, and nobody has had an answer.
    Object.assign(visit, { frames: [], answer: answerTo(result, direction), answeredAt: performance.now() });
    this.#forgetChoice();
  }

  async #checkWhoStays(visit, frame, placed) {
    if (!this.tellsPeopleApart || !COMPARABLE.includes(placed.advice)) return;
    try {
      visit.strange = (await this.#server.same(visit.asked, frame)) ? 0 : visit.strange + 1;
    } catch (error) {
      if (error instanceof Failure && error.status === UNUSABLE) return;
      throw error;
    }
    if (visit.strange >= STRANGE_FRAMES && this.#visit === visit) this.#visit = null;
  }

  /** A name goes from the screen after a moment, and at the first sign that somebody else is reading it. */
  #standingAnswer({ answer, answeredAt, strange }) {
    if (strange) return WORDS.hold;
    if (answer.tone !== "good") return { ...answer, again: this.#settings.direction !== "ask" };
    return since(answeredAt) < GREETING_MS ? answer : WORDS.done;
  }
}

const since = (time) => performance.now() - time;

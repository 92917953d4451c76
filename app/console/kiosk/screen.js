// What is on the kiosk's screen. Its elements are made once, and only their text and marks change.

import { fill, h, named } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

const CLOCK_MS = 1000;
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DIRECTIONS = { in: "In", out: "Out" };

export class Screen {
  #emblem = h("div.emblem");
  #porthole = h("div.porthole", h("div.outline", icon("hand")), this.#emblem);
  #title = h("h1");
  #line = h("p");
  #controls = h("div.controls");
  #source = h("bdi");
  #shown = null;

  constructor() {
    const clock = h("time");
    const tick = () => {
      const now = CLOCK.format();
      if (clock.textContent !== now) clock.textContent = now;
    };
    tick();
    setInterval(tick, CLOCK_MS);
    const words = h("section", h("div.words", { role: "status" }, this.#title, this.#line), this.#controls);
    fill(document.body, h("header", this.#source, clock), h("main", h("div.ring", this.#porthole), words));
  }

  /** Add the camera's picture and the buttons. `press` gets the direction, or nothing for Try again. */
  equip({ source, kind, direction }, video, press) {
    const choice = ([value, label]) => h("button.choice", { value, onclick: () => press(value) }, label);
    const again = h("button.again", { onclick: () => press() }, "Try again");
    this.#source.textContent = source;
    document.body.dataset.kind = kind;
    this.#porthole.prepend(video);
    fill(this.#controls, direction === "ask" ? Object.entries(DIRECTIONS).map(choice) : again);
    this.mark(null);
  }

  /** For a tablet that cannot scan, and for an iPad's home screen, which shares nothing with its browser. */
  askForLink(use) {
    const link = h("input", { type: "text", ariaLabel: "The kiosk’s link", placeholder: "Or paste its link" });
    link.autocomplete = "off";
    const onsubmit = (event) => {
      event.preventDefault();
      use(link.value);
    };
    fill(this.#controls, h("form", { onsubmit }, link, h("button", "Start")));
  }

  mark(direction) {
    for (const button of this.#controls.querySelectorAll(".choice")) {
      button.setAttribute("aria-pressed", button.value === direction);
    }
  }

  show(message) {
    const signature = JSON.stringify(message);
    if (signature === this.#shown) return;
    this.#shown = signature;
    const { tone, title, name, line = "", symbol, progress = 0, again = false } = message;
    Object.assign(document.body.dataset, { tone, again });
    document.body.style.setProperty("--progress", progress);
    fill(this.#title, title, name && [" ", named(name)]);
    this.#line.textContent = line;
    fill(this.#emblem, symbol && icon(symbol));
  }
}

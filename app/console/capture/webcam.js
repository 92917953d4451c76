// The webcam: a preview, frames as files, and what to do when the browser will not give it.

import { actions, button, iconButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { notice } from "../ui/states.js";
import { HAND_ADVICE, handOutline } from "./hand-outline.js";

const WANTED = { width: { ideal: 960 }, height: { ideal: 720 } };
const JPEG_QUALITY = 0.92;
// A gallery of faces or hands finds its subject in a picture. These kinds get the part of the frame within a guide.
const GUIDE_ASPECTS = { face_crop: 6 / 7, knuckle: 2, image: 1 };
const GUIDE_SHARE = 0.7;
const REFUSALS = {
  NotAllowedError: [
    "The webcam is not allowed",
    "Allow the camera for this site, beside the address bar, and try again.",
  ],
  NotFoundError: ["No webcam was found", "Plug one in and try again, or use picture files."],
  NotReadableError: ["The webcam is in use", "Close the other program that has it, and try again."],
};

/** Fires "change" when it has started or stopped. It stops for good when `signal` aborts. */
export class Webcam extends EventTarget {
  #video = h("video", { muted: true, playsInline: true, ariaLabel: "What the webcam sees" });
  #stream = null;
  #kind;
  #signal;

  /** A layer over the video, for boxes and prompts. */
  overlay = h("div.overlay");
  element = h("div.stack");

  constructor(kind, signal) {
    super();
    this.#kind = kind;
    this.#signal = signal;
    signal.addEventListener("abort", () => this.stop());
    this.#showOff();
  }

  get running() {
    return this.#stream !== null;
  }

  get size() {
    return { width: this.#video.videoWidth, height: this.#video.videoHeight };
  }

  /** A camera that faces its user is shown as a mirror would. The frames themselves never are. */
  get mirrored() {
    return this.#settings.facingMode !== "environment" && !["knuckle", "image"].includes(this.#kind);
  }

  get #settings() {
    return this.#stream.getVideoTracks()[0].getSettings();
  }

  async start(choice = { facingMode: "user" }) {
    if (!isSecureContext) return;
    this.#release();
    try {
      const stream = await navigator.mediaDevices.getUserMedia({ video: { ...WANTED, ...choice } });
      this.#release();
      this.#video.srcObject = this.#stream = stream;
      this.#signal.throwIfAborted();
      stream.getVideoTracks()[0].addEventListener("ended", () => this.stop());
      const devices = await navigator.mediaDevices.enumerateDevices();
      await this.#video.play();
      this.#showOn(devices.filter((device) => device.kind === "videoinput"));
    } catch (error) {
      this.#release();
      const advice = REFUSALS[error.name] ?? [
        "The webcam did not start",
        `${error.message} Use picture files instead.`,
      ];
      this.#showOff(notice("bad", ...advice));
    }
    this.dispatchEvent(new Event("change"));
  }

  stop() {
    if (!this.running) return;
    this.#release();
    this.#showOff();
    this.dispatchEvent(new Event("change"));
  }

  async frame(filename) {
    const { width, height } = this.#guide() ?? this.size;
    const canvas = h("canvas", { width, height });
    canvas.getContext("2d").drawImage(this.#video, (width - this.size.width) >> 1, (height - this.size.height) >> 1);
    const blob = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", JPEG_QUALITY));
    return new File([blob], filename, { type: blob.type });
  }

  #guide() {
    const aspect = GUIDE_ASPECTS[this.#kind];
    if (!aspect) return null;
    const width = GUIDE_SHARE * Math.min(this.size.width, this.size.height * aspect);
    return { width: Math.round(width), height: Math.round(width / aspect) };
  }

  #release() {
    this.#stream?.getTracks().forEach((track) => track.stop());
    this.#stream = null;
  }

  #showOn(cameras) {
    const guide = this.#guide();
    const place = cameras.findIndex((camera) => camera.deviceId === this.#settings.deviceId);
    const next = () => this.start({ deviceId: { exact: cameras[(place + 1) % cameras.length].deviceId } });
    const tools = h(
      "div.stage-tools",
      cameras.length > 1 && iconButton("swap", "Use the next camera", next),
      iconButton("close", "Stop the webcam", () => this.stop()),
    );
    const outline =
      guide &&
      h("div.crop-guide", { "--across": guide.width / this.size.width, "--down": guide.height / this.size.height });
    this.#video.classList.toggle("mirrored", this.mirrored);
    const scene = h(
      "div.scene",
      { "--aspect": this.size.width / this.size.height },
      this.#video,
      this.#kind === "hand" ? handOutline() : outline,
      this.overlay,
    );
    fill(this.overlay);
    const advice = this.#kind === "hand" ? HAND_ADVICE : guide && "Fill the frame, the same way each time.";
    fill(this.element, h("div.stage", scene, tools), advice && h("p.hint", advice));
  }

  #showOff(refusal) {
    const start = button("Start the webcam", () => this.start(), { look: "primary", symbol: "camera" });
    const invitation = h(
      "div.stage.off",
      icon("camera"),
      actions(start),
      h("p.hint", "Pictures go only to this server."),
    );
    fill(this.element, isSecureContext ? [invitation, refusal] : httpsAdvice());
  }
}

function httpsAdvice() {
  return notice(
    "warn",
    "The webcam needs HTTPS",
    h("p", `Browsers give it only to https:// pages and to localhost, and this page is ${location.origin}.`),
    h(
      "ul",
      h("li", "On the server’s own machine, open ", h("code", `http://localhost:${location.port || 80}`), "."),
      h("li", "From elsewhere, start it with ", h("code", "nearspan serve --https 8443"), "."),
      h("li", "Or choose picture files. On a phone, that also offers the camera."),
    ),
  );
}

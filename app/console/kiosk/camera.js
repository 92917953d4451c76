// The kiosk's camera: fresh frames, whether the scene has changed, and a `CameraLost` for every way in which it fails.

import { h } from "../ui/dom.js";

// A face needs few pixels, and each one costs time. A hand's creases need many.
const WANTED = { face: [640, 480], hand: [1280, 960] };
const JPEG_QUALITY = 0.92;
const RGBA = { format: "RGBA" };
const STALLED_MS = 3000;
// The scene has changed where, in a thumbnail, so many pixels differ by so many levels.
const THUMBNAIL = { width: 32, height: 24 };
const CHANGED_PIXELS = 8;
const CHANGED_LEVELS = 16;

/** `reason` is the name of the browser's error, or "stalled". */
export class CameraLost extends Error {
  constructor(reason) {
    super(reason);
    this.reason = reason;
  }
}

export class Camera {
  video = h("video", { muted: true, playsInline: true, disablePictureInPicture: true, ariaHidden: "true" });
  #wanted;
  // One of each for the page's whole life: a canvas for each frame would fill a tablet's memory between collections.
  #picture = h("canvas").getContext("2d", { willReadFrequently: true });
  #sensor = h("canvas").getContext("2d", { willReadFrequently: true });
  #pixels = null;
  #frame = h("canvas").getContext("2d", { willReadFrequently: true });
  #thumbnail = h("canvas", THUMBNAIL).getContext("2d", { willReadFrequently: true });
  #lastSent = null;

  constructor(kind) {
    this.#wanted = WANTED[kind];
  }

  get size() {
    const { width, height } = this.#frame.canvas;
    return { width, height };
  }

  /** Wait for the camera's next picture, starting it if need be. A frozen picture is never taken for a new one. */
  async advance() {
    try {
      if (!this.video.srcObject) await this.#start();
      await this.#nextPicture();
      await this.#take();
    } catch (error) {
      this.stop();
      throw error instanceof CameraLost ? error : new CameraLost(error.name);
    }
  }

  /** Whether the picture differs from the last one that `frame` gave. */
  get changed() {
    const now = this.#sampled();
    if (!this.#lastSent) return true;
    let count = 0;
    for (let green = 1; green < now.length; green += 4) {
      count += Math.abs(now[green] - this.#lastSent[green]) > CHANGED_LEVELS;
    }
    return count >= CHANGED_PIXELS;
  }

  /** The whole picture as a JPEG, not mirrored. Liveness is judged from what surrounds a face too. */
  frame() {
    const whole = this.#picture.canvas;
    const scale = Math.min(1, this.#wanted[1] / Math.min(whole.width, whole.height));
    const [width, height] = [whole.width, whole.height].map((side) => Math.round(side * scale));
    resize(this.#frame, width, height);
    this.#frame.drawImage(whole, 0, 0, width, height);
    this.#lastSent = this.#sampled();
    // Not toBlob: a browser does that when it is idle, which can be a second later.
    const bytes = atob(this.#frame.canvas.toDataURL("image/jpeg", JPEG_QUALITY).split(",")[1]);
    const data = new Uint8Array(bytes.length);
    for (let at = 0; at < bytes.length; at++) data[at] = bytes.charCodeAt(at);
    return data;
  }

  stop() {
    for (const track of this.video.srcObject?.getTracks() ?? []) track.stop();
    this.video.srcObject = this.#lastSent = null;
  }

  async #start() {
    const [width, height] = this.#wanted;
    const stream = await navigator.mediaDevices.getUserMedia({ video: { width, height, facingMode: "user" } });
    this.video.srcObject = stream;
    this.video.classList.toggle("mirrored", stream.getVideoTracks()[0].getSettings().facingMode !== "environment");
    this.video.play().catch(() => {}); // If it does not play, no picture comes.
  }

  #nextPicture() {
    return new Promise((resolve, reject) => {
      if (!this.video.srcObject.active) throw new CameraLost("stalled");
      const waiting = this.video.requestVideoFrameCallback(() => resolve(clearTimeout(timer)));
      const timer = setTimeout(() => {
        this.video.cancelVideoFrameCallback(waiting);
        reject(new CameraLost("stalled"));
      }, STALLED_MS);
    });
  }

  /** Chromium keeps a copy of each picture that is drawn from a video, so the pixels are copied where that works. */
  async #take() {
    const { videoWidth: width, videoHeight: height } = this.video;
    resize(this.#picture, width, height);
    const frame = globalThis.VideoFrame && new VideoFrame(this.video);
    try {
      if (canCopy(frame, width)) await this.#copy(frame);
      else this.#picture.drawImage(this.video, 0, 0);
    } finally {
      frame?.close();
    }
  }

  /** A copy lies as the sensor does, and is turned here as the video is. */
  async #copy(frame) {
    const { width, height } = frame.visibleRect;
    if (resize(this.#sensor, width, height) || !this.#pixels) this.#pixels = new ImageData(width, height);
    await frame.copyTo(this.#pixels.data, RGBA);
    this.#sensor.putImageData(this.#pixels, 0, 0);
    const { canvas } = this.#picture;
    const centred = new DOMMatrix().translate(canvas.width / 2, canvas.height / 2);
    this.#picture.setTransform(centred.scale(frame.flip ? -1 : 1, 1).rotate(frame.rotation ?? 0));
    this.#picture.drawImage(this.#sensor.canvas, -width / 2, -height / 2);
    this.#picture.resetTransform();
  }

  #sampled() {
    this.#thumbnail.drawImage(this.#picture.canvas, 0, 0, THUMBNAIL.width, THUMBNAIL.height);
    return this.#thumbnail.getImageData(0, 0, THUMBNAIL.width, THUMBNAIL.height).data;
  }
}

/** Returns whether the size had to change. */
function resize({ canvas }, width, height) {
  const differs = canvas.width !== width || canvas.height !== height;
  if (differs) Object.assign(canvas, { width, height });
  return differs;
}

/** Some browsers copy only in the camera's own format, and some turn the video without saying so. */
function canCopy(frame, videoWidth) {
  if (!frame?.format) return false;
  const { width, height } = frame.visibleRect;
  return (frame.rotation % 180 ? height : width) === videoWidth && frame.allocationSize(RGBA) === 4 * width * height;
}

"""A kiosk's tablet, before whose camera a test can put any pictures."""

import base64
import io
import json
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.support.server import ok

# The camera is a canvas, which shows each of `pictures` in turn. With none it shows a wall.
CAMERA = """(() => {
  const canvas = Object.assign(document.createElement("canvas"), { width: 640, height: 480 });
  const paint = canvas.getContext("2d");
  const camera = (window.camera = { pictures: [], streams: [], refusal: null, frozen: false, locks: 0 });
  const turn = window.cameraTurn;
  let tick = 0;
  setInterval(() => {
    if (camera.frozen) return;
    const picture = camera.pictures[Math.floor(tick++ / 3) % camera.pictures.length];
    paint.fillStyle = "#9a9488";
    paint.fillRect(0, 0, canvas.width, canvas.height);
    if (picture) paint.drawImage(picture, 0, 0, canvas.width, canvas.height);
  }, 66);
  camera.show = async (files) => {
    const decode = (text) => createImageBitmap(new Blob([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))]));
    const [old, fresh] = [camera.pictures, await Promise.all(files.map(decode))];
    camera.pictures = fresh;
    if (fresh[0] && fresh[0].width !== canvas.width) [canvas.width, canvas.height] = [fresh[0].width, fresh[0].height];
    old.forEach((picture) => picture.close());
  };
  if (!navigator.mediaDevices) return;
  // As a tablet's that stands on its side: the frames hold the picture turned back, and say how to turn it.
  function turned() {
    const track = new MediaStreamTrackGenerator({ kind: "video" });
    const writer = track.writable.getWriter();
    const sensor = new OffscreenCanvas(480, 640).getContext("2d");
    sensor.translate(240, 320);
    sensor.rotate((-turn.rotation * Math.PI) / 180);
    sensor.scale(turn.flip ? -1 : 1, 1);
    const filming = setInterval(() => {
      if (track.readyState === "ended") return clearInterval(filming); // The kiosk restarts a camera that stalls.
      sensor.drawImage(canvas, -320, -240);
      writer.write(new VideoFrame(sensor.canvas, { timestamp: performance.now() * 1000, ...turn }));
    }, 66);
    return new MediaStream([track]);
  }
  navigator.mediaDevices.getUserMedia = async () => {
    if (camera.refusal) throw new DOMException("", camera.refusal);
    camera.streams.push(turn ? turned() : canvas.captureStream());
    return camera.streams.at(-1);
  };
  const request = navigator.wakeLock.request.bind(navigator.wakeLock);
  navigator.wakeLock.request = (type) => (camera.locks++, request(type));
})()"""


def jpeg(image):
    file = io.BytesIO()
    image.convert("RGB").save(file, "JPEG", quality=95)
    return file.getvalue()


class Tablet:
    def __init__(self, console, gallery, turn=None, **choices):
        self.console, self.page, self.gallery = console, console.page, gallery
        self.made = ok(gallery.api.post(f"{gallery.path}/kiosks", json={"name": "front door", **choices}), 201)
        self.questions = []
        console.url = self.made["link"].partition("/kiosk")[0]
        self.page.on("request", self._requested)
        self.page.add_init_script(f"window.cameraTurn = {json.dumps(turn)};{CAMERA}")
        self.page.goto(self.made["link"])

    def _requested(self, request):
        address = urlsplit(request.url)
        if address.path.endswith("/classify"):
            self.questions.append({name: value for name, [value] in parse_qs(address.query).items()})

    def show(self, *files):
        self.page.evaluate("camera.show", [base64.b64encode(file).decode() for file in files])

    def says(self, text):
        expect(self.page.locator("h1")).to_have_text(text)

    def linger(self, looks=5):
        """Until the kiosk has looked so many more times."""
        for _ in range(looks):
            self.page.wait_for_event("response", lambda response: "/detect" in response.url)

    def leave(self, invitation="Look at the camera"):
        self.show()
        self.says(invitation)

    def sightings(self):
        return self.gallery.api.everything(f"{self.gallery.path}/sightings")

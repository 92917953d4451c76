"""Using the console as a person does: by the words on its controls."""

from urllib.parse import urlsplit

from PIL import Image
from playwright.sync_api import expect

from nearspan import datasets
from tests.support.pictures import encoded
from tests.support.server import KEY, ok, wait_until

HOSTILE = "<img src=x onerror=alert(1)>"
FILMED = 0  # the synthetic subject before the webcam
FILM_SIZE = (640, 480)


def write_film(path, subject=FILMED, takes=range(20, 60)):
    """A looping video for Chromium's fake webcam: grey frames of 4:2:0, two a second."""
    width, height = FILM_SIZE
    with path.open("wb") as film:
        film.write(f"YUV4MPEG2 W{width} H{height} F2:1 Ip A1:1 C420jpeg\n".encode())
        for take in takes:
            luma = datasets.photo(subject, take).resize(FILM_SIZE).point(lambda value: 16 + value * 219 // 255)
            film.write(b"FRAME\n" + luma.tobytes() + b"\x80" * (width * height // 2))
    return path


def upload(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def photo(*subjects, take=9):
    """A PNG of these subjects side by side, in the same pose and size."""
    scenes = [datasets.photo(subject, take) for subject in subjects]
    group = Image.new("L", (sum(scene.width for scene in scenes), scenes[0].height))
    for place, scene in enumerate(scenes):
        group.paste(scene, (place * scene.width, 0))
    return encoded(group)


def photo_gallery(api, names):
    """A trained gallery of the kind `face`, in which names[n] is the synthetic subject n."""
    gallery = api.gallery("face")
    for subject, name in enumerate(names):
        files = [("files", (f"{take}.png", photo(subject, take=take))) for take in range(4)]
        ok(api.post(f"{gallery.path}/enroll", data={"subject": name}, files=files), 201)
    ok(gallery.train())
    return gallery


class Console:
    def __init__(self, page, url):
        self.page, self.url, self.faults = page, url, []
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("dialog", self._alerted)
        page.on("console", self._logged)
        page.on("request", self._requested)
        # Playwright intercepts pickers only some time after the first listener, and a key press can outrun that.
        page.on("filechooser", lambda _: None)

    def _alerted(self, dialog):
        self.faults.append(f"a {dialog.type} dialog opened")
        dialog.dismiss()

    def _logged(self, message):
        # Chromium logs every answer of 400 or more, and those are the console's to handle.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.faults.append(message.text)

    def _requested(self, request):
        if not request.url.startswith((f"{self.url}/", "blob:", "data:")) or urlsplit(request.url).path == "/x":
            self.faults.append(f"asked for {request.url}")

    def open(self, gallery=None, tab="", key=KEY):
        self.page.goto(f"{self.url}/#/galleries/{gallery.name}/{tab}" if gallery else f"{self.url}/")
        self.type("API key", key)
        self.press("Continue")
        expect(self.page.locator(".page h1, .page h2").first).to_be_visible()

    @property
    def front(self):
        """The topmost dialog, or else the page."""
        return self.page.locator("body, dialog[open]").last

    def button(self, name):
        return self.front.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).last.click()

    def type(self, label, text):
        self.front.get_by_label(label, exact=True).fill(text)

    def tab(self, title):
        self.page.get_by_role("navigation", name="Gallery").get_by_role("link", name=title).click()
        expect(self.page.locator(".tabs [aria-current]")).to_have_text(title)

    def choose(self, button, files):
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(files)

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def sees_verdict(self, text):
        expect(self.page.locator(".verdict h2")).to_have_text(text)

    def sees_pictures(self, selector, count):
        """So many images, all of which the browser could decode."""
        images = self.page.locator(selector)
        expect(images).to_have_count(count)
        for image in images.all():
            expect(image).not_to_have_js_property("naturalWidth", 0)

    def lacks(self, text):
        expect(self.page.get_by_text(text)).to_have_count(0)

    def drop(self, *paths):
        """Drop files and folders from the disk on the drop zone."""
        zone = self.page.locator(".drop-zone").bounding_box()
        devtools = self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        dragged = {"x": zone["x"] + 20, "y": zone["y"] + 20, "data": data}
        for step in ("dragEnter", "dragOver", "drop"):
            devtools.send("Input.dispatchDragEvent", {"type": step, **dragged})

    def hold(self, pattern, method):
        """Keep such requests from the server. Returns a function that waits for the first, and gives its route."""
        held = []
        self.page.route(
            pattern, lambda route: held.append(route) if route.request.method == method else route.fallback()
        )
        return lambda: wait_until(lambda: self.page.evaluate("1") and held)[0]

    def allow_webcam(self):
        self.page.context.grant_permissions(["camera"])

"""A newcomer's first visit in the system's Firefox. Playwright drives only its own build, so Marionette drives this."""

import base64
import gc
import json
import shutil

import pytest
from marionette_driver import By, Wait, errors
from marionette_driver.marionette import Marionette

from tests.console.driving import FILMED, HOSTILE, photo
from tests.support.server import KEY, Server, free_port

pytestmark = pytest.mark.slow
PATIENCE_SECONDS = 60
# Marionette turns off updates, telemetry and safe browsing. With no names resolved, nothing else can call out either.
QUIET = {"network.dns.disabled": True, "network.proxy.type": 0, "network.trr.mode": 5}
QUIET |= {"dom.push.connection.enabled": False, "app.normandy.enabled": False}
WATCH_FOR_FAULTS = """
    window.faults = [];
    addEventListener("error", (event) => faults.push(event.message));
    addEventListener("securitypolicyviolation", (event) => faults.push(event.violatedDirective));
    addEventListener("unhandledrejection", (event) => event.defaultPrevented || faults.push(String(event.reason)));
"""
# Firefox's own fake webcam shows only colours.
FILM_AS_WEBCAM = """
    navigator.mediaDevices.getUserMedia = async () => {
        const frames = FRAMES.map((src) => Object.assign(new Image(), { src }));
        await Promise.all(frames.map((frame) => frame.decode()));
        const canvas = Object.assign(document.createElement("canvas"), { width: 640, height: 480 });
        const now = () => frames[Math.floor(Date.now() / 500) % frames.length];
        const draw = () => canvas.getContext("2d").drawImage(now(), 0, 0, 640, 480);
        draw();
        setInterval(draw, 100);
        return canvas.captureStream();
    };
"""


class Firefox:
    """Using the console by the words on its controls."""

    def __init__(self, marionette):
        self.marionette = marionette

    def run(self, script):
        return self.marionette.execute_script(script, sandbox=None)

    def until(self, condition, what):
        passing = (errors.NoSuchElementException, errors.StaleElementException)
        return Wait(self.marionette, PATIENCE_SECONDS, ignored_exceptions=passing).until(condition, message=what)

    def use(self, xpath, action):
        self.until(lambda browser: action(browser.find_element(By.XPATH, xpath)) or True, xpath)

    def press(self, words):
        self.use(f"(//button|//a)[normalize-space()='{words}'][not(ancestor::*[@hidden])]", lambda found: found.click())

    def type(self, label, text):
        self.use(f"//label[span='{label}']//input", lambda found: found.send_keys(text))

    def choose(self, button, file):
        self.use(
            f"//button[normalize-space()='{button}']/following::input[1]", lambda found: found.send_keys(str(file))
        )

    def sees(self, text, within="body"):
        self.until(lambda browser: text in browser.find_element(By.CSS_SELECTOR, within).text, f"{text} in {within}")


@pytest.fixture
def firefox(tmp_path):
    found = shutil.which("firefox-esr") or shutil.which("firefox")
    if not found:
        pytest.skip("there is no firefox on PATH")
    files = {"workspace": str(tmp_path), "gecko_log": str(tmp_path / "firefox.log")}
    marionette = Marionette(port=free_port(), app="fxdesktop", bin=found, headless=True, prefs=QUIET, **files)
    try:
        marionette.start_session({"strictFileInteractability": False})  # The console hides its file inputs.
        marionette.set_window_rect(width=1280, height=900)
        yield Firefox(marionette)
    finally:
        marionette.cleanup()
        marionette.instance = None
        gc.collect()  # Its profile cleans up when it is collected, which fails if Python is exiting by then.


def test_a_newcomer_is_led_from_nothing_to_their_recognised_face(firefox, tmp_path):
    frames = [f"data:image/png;base64,{base64.b64encode(photo(FILMED, take=take)).decode()}" for take in range(20, 32)]
    (tmp_path / "bram.png").write_bytes(photo(5))
    with Server(tmp_path / "server") as fresh:
        firefox.marionette.navigate(fresh.url)
        firefox.run(WATCH_FOR_FAULTS + FILM_AS_WEBCAM.replace("FRAMES", json.dumps(frames)))
        firefox.type("API key", KEY)
        firefox.press("Continue")
        firefox.type("Gallery name", "staff")
        firefox.press("Make the gallery")
        firefox.type("Subject’s name", HOSTILE)
        firefox.press("Start the webcam")
        firefox.press("Take 5 pictures")
        firefox.sees("pictures.", ".report [role=status]")
        firefox.press("Try it")
        firefox.sees("Who is it?")
        firefox.press("Start the webcam")
        firefox.sees(HOSTILE, ".verdict.good")
        assert firefox.run("return document.querySelector('.box').textContent") == HOSTILE
        firefox.choose("Choose a picture", tmp_path / "bram.png")
        firefox.press("Enrol it…")
        firefox.use("//dialog//canvas/following::input[1]", lambda found: found.clear())
        firefox.type("Subject’s name", "Bram")
        firefox.use("//dialog//button[@type='submit']", lambda found: found.click())
        firefox.sees("Bram", ".verdict.good")
        firefox.press("Subjects")
        firefox.sees("Bram", ".tiles")
        assert firefox.run("return window.faults") == []
        assert {subject["name"] for subject in fresh.api.everything("/v1/galleries/staff/subjects")} == {
            HOSTILE,
            "Bram",
        }

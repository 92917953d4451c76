import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.driving import Console, write_film

QUIET = ("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking")
QUIET += ("--disable-component-update", "--disable-sync", "--no-proxy-server")
# A name for this machine that is not "localhost" makes a page an insecure context. No other name resolves.
NAMES = "--host-resolver-rules=MAP nearspan.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
PATIENCE_MS = 60_000


@pytest.fixture(scope="package")
def film(tmp_path_factory):
    return write_film(tmp_path_factory.mktemp("webcam") / "face.y4m")


@pytest.fixture(scope="module")  # Playwright keeps an event loop running, beside which no other test can start one.
def browser(film):
    found = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not found:
        pytest.skip("there is no chromium on PATH")
    webcam = ("--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={film}")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=found, args=[*QUIET, NAMES, *webcam])
        yield launched
        launched.close()


@pytest.fixture
def console(browser, server):
    """A fresh tab. Any script error, alert, breach of the security policy or request elsewhere fails the test."""
    window = {"width": 1280, "height": 800}
    context = browser.new_context(viewport=window, reduced_motion="reduce", timezone_id="Asia/Tokyo")
    context.set_default_timeout(PATIENCE_MS)
    tab = Console(context.new_page(), server.url)
    yield tab
    context.close()
    assert not tab.faults, "\n".join(tab.faults)


@pytest.fixture(scope="package")
def networked(unstarted, networks):
    """A server with face networks."""
    with unstarted(env={"NEARSPAN_NETWORKS_DIR": str(networks)}) as running:
        yield running

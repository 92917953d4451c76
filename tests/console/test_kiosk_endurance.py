"""A kiosk's memory over many visits. For docs/kiosk.md's figures, set NEARSPAN_TEST_VISITS and pass -s."""

import os
import statistics

import psutil
import pytest

from tests.console.tablet import Tablet
from tests.support.server import ok

VISITS = int(os.environ.get("NEARSPAN_TEST_VISITS", 16))
STAGES = 4
# From a face's coming before the camera to the answer's being on the screen.
TIMING = """() => {
  const show = camera.show;
  let shownAt;
  window.waits = [];
  camera.show = (files) => show(files).then(() => (shownAt = performance.now()));
  const note = (_, __, title = document.querySelector("h1").textContent) =>
    title.startsWith("Welcome") && waits.push(performance.now() - shownAt);
  new MutationObserver(note).observe(document.querySelector("h1"), { childList: true });
}"""


@pytest.mark.slow
@pytest.mark.timeout(600 + 10 * VISITS)
@pytest.mark.parametrize("turn", [None, {"rotation": 90}], ids=["upright", "turned"])
def test_its_memory_stays_flat(browser, console, networked, liveness_networks, shared_data, turn):
    gallery, people = networked.api.gallery("face"), {}
    for person in ("w01", "w02", "w04", "w07"):
        first, *people[person] = (file.read_bytes() for file in sorted((shared_data / "webcam" / person).iterdir())[:4])
        ok(gallery.api.post(f"{gallery.path}/enroll", params={"subject": person}, content=first), 201)
    tablet = Tablet(console, gallery, turn)
    tablet.page.evaluate(TIMING)
    page, whole = tablet.page.context.new_cdp_session(tablet.page), browser.new_browser_cdp_session()
    page.send("Performance.enable")

    def weigh():
        page.send("HeapProfiler.collectGarbage")
        metrics = {one["name"]: one["value"] for one in page.send("Performance.getMetrics")["metrics"]}
        processes = [psutil.Process(one["id"]) for one in whole.send("SystemInfo.getProcessInfo")["processInfo"]]
        weights = {name: metrics[name] for name in ("JSHeapUsedSize", "Nodes", "JSEventListeners")}
        return weights | {"resident": sum(one.memory_info().rss for one in processes)}

    stages = []
    for visit in range(VISITS):
        person = [*people][visit % len(people)]
        tablet.show(*people[person])
        tablet.says(f"Welcome, {person}")
        tablet.leave()
        if (visit + 1) % (VISITS // STAGES) == 0:
            stages.append(weigh())
            print(f"after {visit + 1} visits: {stages[-1]}")
    print(f"median wait: {statistics.median(tablet.page.evaluate('waits')):.0f} ms")
    first, last = stages[0], stages[-1]
    assert len(tablet.questions) == VISITS
    assert last["Nodes"] <= first["Nodes"] and last["JSEventListeners"] <= first["JSEventListeners"]
    assert last["JSHeapUsedSize"] - first["JSHeapUsedSize"] < 1_000_000
    assert last["resident"] - first["resident"] < 80_000_000

import pytest

from tests.console.driving import upload
from tests.support.server import ok
from tests.support.sightings import keep

pytestmark = pytest.mark.slow


def test_the_overview_says_that_prints_will_pass_without_the_network(console):
    console.open()
    console.sees("Printed photos will pass")


def test_a_print_is_refused_on_the_try_tab_and_listed_among_the_attempts(
    console, networked, liveness_networks, shared_data
):
    api, held_up = networked.api, (shared_data / "prints/w02/visit1-3.jpg").read_bytes()
    gallery, live = api.gallery("face"), (shared_data / "webcam/w02/visit1-1.jpg").read_bytes()
    ok(api.post(f"{gallery.path}/enroll?subject=Ada", content=live), 201)
    ok(keep(gallery))
    console.url = networked.url
    console.open(gallery, "try")
    console.choose("Choose a picture", upload("print.jpg", held_up))
    console.sees_verdict("Ada")
    console.page.get_by_label("Liveness").select_option("check")
    console.sees_verdict("Not live")
    ok(api.post(f"{gallery.path}/classify?source=door", content=held_up))
    console.tab("Sightings")
    console.sees("A photo or a screen")

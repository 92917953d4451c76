"""A key with a source, by which Double Take's traffic makes sightings, visitors and passages."""

import io
from itertools import islice

from PIL import Image

from tests.support.server import ok
from tests.support.sightings import keep, listed, passages


def test_a_keys_source_records_people_and_their_crops_and_refuses_a_print(
    face_server, service_on, liveness_networks, shared_data
):
    service, api = service_on(face_server), face_server.api
    gallery = service.gallery

    def frame(name):
        return (shared_data / f"{name}.jpg").read_bytes()

    def best(picture):
        return ok(service.recognize(picture))["result"][0]

    for name in ("w01", "w02", "w04", "w07"):
        ok(service.add(name, frame(f"webcam/{name}/visit1-1")), 201)
    ok(keep(gallery, keep_unknown_faces=True))
    live, held_up = frame("webcam/w02/visit1-5"), frame("prints/w02/visit1-3")
    assert best(held_up)["subjects"][0]["subject"] == "w02" and listed(gallery) == []

    [key] = [one for one in api.everything("/v1/keys") if one["galleries"] == [gallery.name]]
    assert ok(api.patch(f"/v1/keys/{key['id']}", json={"source": "drive"}))["source"] == "drive"
    with passages(gallery) as events:
        assert best(held_up)["subjects"] == [{"subject": "unknown", "similarity": 0.0}]
        box, crop = best(live)["box"], io.BytesIO()
        corners = box["x_min"] - 15, box["y_min"] - 15, box["x_max"] + 15, box["y_max"] + 15
        Image.open(io.BytesIO(live)).crop(corners).save(crop, "JPEG", quality=90)
        assert best(crop.getvalue())["subjects"][0]["subject"] == "w02"
        best(frame("webcam/w14/visit3-3"))
        whole, cropped, stranger = islice(events, 3)
    assert [one["subject"] for one in (whole, cropped, stranger)] == ["w02", "w02", None]
    assert (whole["live"], cropped["live"]) == (True, None)
    found = [(one["subject"], one["source"], bool(one["visitor"])) for one in listed(gallery)]
    assert found == [(None, "drive", True), ("w02", "drive", False)]
    assert [one["subject"] for one in api.everything(f"{gallery.path}/attempts")] == ["w02"]

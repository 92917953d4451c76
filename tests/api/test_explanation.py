import base64
import io

import numpy as np
import pytest
from PIL import Image

from tests.support.pictures import picture
from tests.support.server import ok


def pixels(url):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.removeprefix("data:image/png;base64,")))), float)


@pytest.fixture(scope="module")
def faces(server):
    return server.api.gallery(subjects=7, train={"method": "mnsmc"})


def test_an_explanation_shows_the_framed_probe_and_every_subjects_error(faces):
    (result,) = ok(faces.classify(2, explain=True))["results"]
    explanation = result["explanation"]
    sent = Image.open(io.BytesIO(picture("face_crop", 2, 9))).resize((32, 32), Image.Resampling.BILINEAR)
    assert (pixels(explanation["seen"]) == np.asarray(sent)).all()
    assert len(explanation["errors"]) == 7
    assert explanation["errors"][:5] == [
        {"subject": c["subject"], "error": c["distance"]} for c in result["candidates"]
    ]


def test_an_enrolled_picture_is_rebuilt_exactly_and_a_stranger_worse_than_a_subject(faces):
    def missed(subject, take):
        explanation = ok(faces.classify(subject, (take,), explain=True))["results"][0]["explanation"]
        assert explanation["reconstruction_kind"] == "subject"
        return np.abs(pixels(explanation["seen"]) - pixels(explanation["reconstruction"])).mean()

    assert 0 == missed(2, 0) < missed(2, 9) < missed(40, 9)


def test_nothing_is_explained_unasked_and_combined_frames_are_explained_once(faces):
    assert ok(faces.classify(2))["results"][0].get("explanation") is None
    (result,) = ok(faces.classify(2, (8, 9), explain=True, combine=True))["results"]
    assert result["explanation"]["errors"][0]["subject"] == "s2"


def test_a_bad_file_among_good_ones_shifts_no_explanation(api, faces):
    files = [("files", ("a.png", data)) for data in (b"no picture", *(picture("face_crop", s, 0) for s in (3, 5)))]
    results = ok(api.post(f"{faces.path}/classify", files=files, params={"explain": True}))["results"]
    assert [r.get("explanation") and r["explanation"]["errors"][0]["subject"] for r in results] == [None, "s3", "s5"]


def test_nomr_shows_the_nom(api):
    gallery = api.gallery(subjects=2, takes=1, train={"method": "nomr"})
    explanation = ok(gallery.classify(1, explain=True))["results"][0]["explanation"]
    assert explanation["reconstruction_kind"] == "nom"
    assert pixels(explanation["reconstruction"]).shape == pixels(explanation["seen"]).shape == (96, 84)


def test_a_vector_has_errors_and_no_pictures(api):
    explanation = ok(api.gallery("vector", subjects=3, train={}).classify(1, explain=True))["results"][0]["explanation"]
    assert (explanation["seen"], explanation["reconstruction"], explanation["errors"][0]["subject"]) == (
        None,
        None,
        "s1",
    )

"""Finding and encoding with real networks."""

import io

import cv2
import numpy as np
import onnxruntime
import pytest
from PIL import Image, ImageDraw

from nearspan.core.domain import Box, Limits
from nearspan.faces import NOMINAL_LANDMARKS, FaceFinder, Networks
from nearspan.networks import graphs, heads

PEOPLE = ("p000", "p002", "p004", "p006")


@pytest.fixture(scope="module")
def finder(networks):
    return FaceFinder(Networks.open(networks))


@pytest.fixture(scope="module")
def photos(shared_data):
    return [Image.open(shared_data / "photos" / person / "01.jpg").convert("RGB") for person in PEOPLE]


def opened(finder, image):
    data = io.BytesIO()
    image.save(data, "JPEG", quality=92)
    return finder.open(data.getvalue(), Limits())


def embedding(finder, image):
    photo = opened(finder, image)
    return photo.cut(photo.find()[0])[1].embedding


def placed(photo, size, corner, shade="grey"):
    scene = Image.new("RGB", size, shade)
    scene.paste(photo, corner)
    return scene


def masked(photo):
    photo = photo.copy()
    ImageDraw.Draw(photo).polygon([88, 132, 125, 124, 162, 132, 156, 168, 125, 186, 94, 168], (20, 20, 20))
    return photo


def test_the_joined_heads_give_what_the_detectors_file_gives(finder, networks):
    batch = np.random.default_rng(0).uniform(0, 255, (1, 3, 640, 640)).astype(np.float32)
    model = graphs.parsed(finder.networks.detector.file)
    heads.join_heads(model)
    assert [len(node.output) for node in model.graph.node if node.op_type == "Split"] == [4, 4, 4]
    expected = onnxruntime.InferenceSession(networks / "detector.onnx").run(None, {"input": batch})
    for given, wanted in zip(finder.networks.detector.session.run(batch), expected, strict=True):
        assert np.allclose(given, wanted, atol=1e-4)


def test_boxes_and_embeddings_are_those_of_opencvs_own_code(finder, networks, photos):
    detector = cv2.FaceDetectorYN.create(str(networks / "detector.onnx"), "", (250, 250), 0.6)
    recogniser = cv2.FaceRecognizerSF.create(str(networks / "encoder.onnx"), "")
    for photo in photos:
        rgb = np.asarray(photo)
        bgr = np.ascontiguousarray(rgb[..., ::-1])
        rows, faces = detector.detect(bgr)[1], finder.networks.detector.detect(rgb, 0.6)
        assert len(faces) == len(rows)
        row, face = rows[0], faces[0]
        assert face.box(250, 250) == pytest.approx(row[:4], abs=1)
        assert face.landmarks.ravel() == pytest.approx(row[4:14], abs=0.01)
        assert face.confidence == pytest.approx(row[14], abs=1e-4)
        theirs = recogniser.feature(recogniser.alignCrop(bgr, row)).ravel()
        theirs = theirs / np.linalg.norm(theirs)
        assert finder.embed(rgb, face.landmarks) @ theirs > 0.999
        # The whole path looks again, more closely, and encodes the region that it keeps.
        assert opened(finder, photo).find()[0].box(250, 250) == pytest.approx(row[:4], abs=10)
        assert embedding(finder, photo) @ theirs > 0.93


CHANGES = {
    "dim": (lambda photo: photo.point(lambda level: level // 6), 0.85),
    "backlit": (lambda photo: placed(photo.point(lambda level: level // 5 + 10), (640, 480), (99, 99), "white"), 0.85),
    "squeezed": (lambda photo: photo.resize((172, 250)), 0.7),
    "panorama": (lambda photo: placed(photo, (9000, 1500), (7000, 600)), 0.9),
    "on its side": (lambda photo: photo.rotate(90), 0.85),
    "on its other side": (lambda photo: placed(photo, (640, 480), (300, 20)).rotate(270, expand=True), 0.85),
    "on its head": (lambda photo: photo.rotate(180), 0.85),
    "leaning": (lambda photo: photo.rotate(45, Image.Resampling.BICUBIC), 0.85),
    "masked": (masked, 0.39),
    "at the edge": (lambda photo: placed(photo, (640, 480), (-92, 100)), 0.75),
    "small": (lambda photo: placed(photo.resize((90, 90)), (1920, 1080), (1500, 200)), 0.7),
    "filling a large photo": (lambda photo: photo.crop((75, 65, 175, 190)).resize((1600, 2000)), 0.85),
    "grey": (lambda photo: photo.convert("L"), 0.8),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_face_is_found_and_encoded_alike_when_it_is(finder, photos, change):
    changed, least_cosine = CHANGES[change]
    plain = np.array([embedding(finder, photo) for photo in photos])
    cosines = np.array([embedding(finder, changed(photo)) for photo in photos]) @ plain.T
    assert cosines.argmax(1).tolist() == list(range(len(photos)))
    assert cosines.diagonal().min() > least_cosine


def test_everybody_in_a_crowd_is_found_once_down_to_the_back_row(finder, photos):
    crowd, centres = Image.new("RGB", (1920, 1080), "grey"), []
    for side, top in ((300, 760), (120, 500), (64, 300), (40, 150)):
        for number, left in enumerate(range(20, 1600, side + 100)):
            crowd.paste(photos[number % 4].crop((50, 40, 200, 210)).resize((side, side * 17 // 15)), (left, top - 40))
            centres.append((left + side / 2, top - 40 + side * 0.57))
    photo = opened(finder, crowd)
    faces = photo.find()
    assert [sum(np.hypot(f.x - x, f.y - y) < f.size / 2 for f in faces) for x, y in centres] == [1] * len(centres)
    assert len(faces) == len(centres)
    assert len(photo.find(min_face=120)) == 4 and photo.find(min_confidence=0.99) == []
    (boxed,) = photo.find_in(Box(*faces[-1].box(1920, 1080)))
    assert (boxed.x, boxed.y) == pytest.approx((faces[-1].x, faces[-1].y), abs=3)


def test_pictures_of_no_face_have_none(finder, shared_data):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (200, 260, 3), np.uint8))
    others = [*sorted((shared_data / "knuckles").glob("*/01.*"))[:10], *sorted(shared_data.glob("formats/exif/*"))[:1]]
    for source in (noise, Image.new("RGB", (1, 1)), Image.new("L", (5000, 3)), *others):
        assert finder.open(source, Limits()).find() == []


def test_a_region_that_the_cascades_cut_is_encoded_like_its_photo(finder, photos):
    for image in photos:
        photo = opened(FaceFinder(), image)
        pixels, before = photo.cut(photo.find()[0])
        after = finder.analyse(pixels)
        assert (before.finder, after.finder) == ("cascades", finder.name)
        assert 0 < np.abs(after.landmarks - NOMINAL_LANDMARKS).mean() < 8
        assert after.embedding @ embedding(finder, image) > 0.93


def test_a_tight_crop_has_the_landmarks_of_its_photo(finder, photos):
    for image in photos:
        face = opened(finder, image).find()[0]
        x, y, width, height = face.box(250, 250)
        landmarks = finder.crop_landmarks(np.asarray(image.crop((x, y, x + width, y + height)).convert("L")))
        assert np.abs(landmarks + np.array([x, y]) - face.landmarks).mean() < 0.04 * face.size


def test_a_small_face_is_found_on_a_seam_between_tiles_and_beside_a_large_one(finder, photos):
    scene = placed(photos[0].resize((1200, 1200)), (3000, 2000), (1700, 700))
    scene.paste(photos[1].resize((100, 100)), (1340 - 50, 1340 - 50))
    photo = opened(finder, scene)
    assert [face.x for face in photo.find(min_face=32)] == pytest.approx([2300, 1340], abs=30)


def test_a_face_that_the_scan_doubts_is_found_beside_a_sure_one(finder, shared_data):
    scene = placed(Image.open(shared_data / "photos" / "p022" / "07.jpg"), (9000, 1500), (1800, 625))
    assert [face.x for face in opened(finder, scene).find()] == pytest.approx([1923, 1839], abs=15)

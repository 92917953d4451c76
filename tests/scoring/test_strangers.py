"""Strangers stay unknown whatever has been enrolled, and members are not turned away for no good reason."""

from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from nearspan import Recognizer, datasets
from nearspan.errors import PoorQuality
from nearspan.recipes.kinds import FaceCrop
from tests.support.galleries import labels_of, named, trained_on, vectors

face, knuckle = cache(datasets.face), cache(datasets.knuckle)
STAFF, WEARER, STRANGERS = range(14), 50, range(100, 140)
WALL = datasets.knuckle(999, 0).resize(datasets.FACE_SIZE).point(lambda value: 3 * value - 330)


def drawn_on(picture, shape, corners, shade):
    picture = picture.copy()
    for box in corners:
        getattr(ImageDraw.Draw(picture), shape)(box, shade)
    return picture.filter(ImageFilter.GaussianBlur(0.4))


def before_a_wall(picture):
    return Image.composite(picture, WALL, drawn_on(Image.new("L", picture.size), "ellipse", [(7, 0, 89, 116)], 255))


TRAITS = {
    "sunglasses": lambda picture: drawn_on(picture, "ellipse", [(12, 34, 46, 60), (50, 34, 84, 60)], 15),
    "mask": lambda picture: drawn_on(picture, "polygon", [(10, 66, 48, 58, 86, 66, 78, 104, 48, 112, 18, 104)], 235),
    "blur": lambda picture: picture.filter(ImageFilter.GaussianBlur(4)),
    "tiny": lambda picture: picture.resize((13, 15), Image.Resampling.BILINEAR),
    "backdrop": before_a_wall,
}


def takes(subjects, count, draw=face, first=0):
    pairs = [(subject, take) for subject in subjects for take in range(first, first + count)]
    return [draw(*pair) for pair in pairs], [subject for subject, _ in pairs]


def fitted(pictures, names, kind="face_crop", **choices):
    return Recognizer(kind, networks=None, **choices).fit(pictures, names)


def share_named(recognizer, pictures, names=None):
    answers = recognizer.predict(pictures)
    return np.mean(np.equal(answers, names) if names else [answer is not None for answer in answers])


@pytest.fixture(scope="module")
def staff():
    return fitted(*takes(STAFF, 3))


@pytest.mark.parametrize("retrained", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("trait", TRAITS)
def test_strangers_are_not_named_for_what_they_share_with_one_member(staff, trait, retrained):
    change, (pictures, names) = TRAITS[trait], takes(STAFF, 3)
    own, wearers = [change(face(WEARER, take)) for take in range(3)], [change(face(who, 0)) for who in STRANGERS]
    recognizer = fitted(pictures + own, names + [WEARER] * 3) if retrained else staff
    if not retrained:
        staff.enroll(own, [WEARER] * 3)
    try:
        assert share_named(recognizer, wearers) <= 0.05
        assert np.mean([recognizer.verify(wearer, WEARER).match for wearer in wearers]) <= 0.05
        assert recognizer.identify([change(face(WEARER, 5))]).answers[0].matches[0].subject == WEARER
        assert share_named(recognizer, *takes(STAFF, 1, first=3)) > 0.9
    finally:
        recognizer.remove(WEARER)


@pytest.mark.slow
@pytest.mark.parametrize(
    "cover",
    [("ellipse", [(87, 102, 123, 130), (127, 102, 163, 130)], "black"), ("rectangle", [(85, 134, 165, 190)], "azure")],
)
def test_a_network_accepts_no_more_claims_for_a_cover_that_both_faces_wear(networks, shared_data, cover):
    albums = [sorted(folder.iterdir()) for folder in sorted((shared_data / "photos").iterdir())]
    recognizer = Recognizer("face", networks=networks)

    def covered(paths):
        return [recognizer.modality.probes(drawn_on(Image.open(path), *cover), max_faces=1)[0] for path in paths]

    recognizer.fit([path for album in albums[:30] for path in album[:2]], np.repeat(range(30), 2))
    strangers, claims = covered(album[0] for album in albums[40:]), []
    for wearer in range(30, 40):
        recognizer.enroll(covered(albums[wearer][:2]), [wearer] * 2)
        claims += [recognizer.verify(stranger, wearer).match for stranger in strangers]
        recognizer.remove(wearer)
    assert np.mean(claims) <= 0.02
    assert share_named(recognizer, [album[5] for album in albums[:30]], list(range(30))) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("subjects", [2, 4])
def test_a_backdrop_names_no_strangers_where_too_few_are_enrolled_for_it_to_look_odd(shared_data, subjects):
    albums = [[*map(Image.open, sorted(folder.iterdir()))] for folder in sorted((shared_data / "orl").iterdir())]
    walled = [[before_a_wall(crop.resize(WALL.size)) for crop in album[:3]] for album in albums]
    strangers, shares = [crop for album in walled[20:] for crop in album], []
    for first in range(0, 20, 4):
        others = [crop for album in albums[first + 1 : first + subjects] for crop in album[:3]]
        shares.append(share_named(fitted(walled[first] + others, np.repeat(range(subjects), 3)), strangers))
    assert np.mean(shares) <= 0.03


def test_a_member_in_sunglasses_is_named_from_the_rest_of_the_face(staff):
    pictures, names = takes(STAFF, 1, first=3)
    assert share_named(staff, map(TRAITS["sunglasses"], pictures), names) > 0.9


def test_a_household_knows_its_own_and_nobody_else():
    home = fitted(*takes(range(4), 3))
    assert share_named(home, *takes(range(4), 3, first=3)) == 1
    assert share_named(home, takes(STRANGERS, 1)[0]) <= 0.025


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("cosine", [0.85, 0.9])
def test_one_subjects_embeddings_may_share_a_mean_with_everybodys(cosine, samples):
    def embeddings(labels, seed):
        own = vectors(labels, seed, noise=0.5, length=128)
        return own + np.float32(np.sqrt(1.25 * cosine / (1 - cosine))) * np.resize([1, -1], 128).astype(np.float32)

    index = trained_on(embeddings(labels_of([0], samples), 0), labels_of([0], samples)).index
    assert named(index, embeddings(np.arange(1, 501), 1)) <= 0.01
    assert named(index, embeddings(labels_of([0], 50), 2)) > 0.9


@pytest.mark.parametrize("samples", [1, 3])
@pytest.mark.parametrize("seed", range(4))
def test_people_enrolled_under_two_names_do_not_lock_the_others_out(seed, samples):
    people = 1000 * seed + np.arange(50)
    labels = labels_of(range(61), samples)
    trained = trained_on(vectors(np.r_[people, people[:11]][labels], length=128), labels)
    assert named(trained.index, vectors(labels_of(people, 2), 1, length=128)) >= 0.95
    assert named(trained.index, vectors(np.arange(9000, 9500), 2, length=128)) <= 0.02
    assert "one person under two names" in trained.quality.note


def test_faces_enrolled_under_two_names_lock_nobody_out(staff):
    (pictures, names), (again, twins) = takes(STAFF, 3), takes(range(3), 3, first=3)
    doubled = fitted(pictures + again, names + [f"{name} again" for name in twins])
    assert share_named(doubled, *takes(range(3, 14), 1, first=3)) > 0.9
    assert "two names" in doubled.quality.note
    assert "two names" not in (staff.quality.note or "")


@pytest.mark.slow
def test_a_fused_models_report_tells_of_one_person_under_two_names(networks, shared_data):
    albums = [sorted(folder.iterdir()) for folder in sorted((shared_data / "photos").iterdir())[:12]]
    photos = [path for album in albums for path in album[:2]] + albums[0][2:4]
    assert "two names" in Recognizer("face", networks=networks).fit(photos, np.repeat(range(13), 2)).quality.note


def test_black_strokes_on_white_are_recognised():
    def signature(subject, take):
        points = np.random.default_rng(subject).uniform(6, 58, 12) + np.random.default_rng([subject, take]).normal(
            0, 0.7, 12
        )
        page = Image.new("L", (64, 64), 255)
        ImageDraw.Draw(page).line(points.tolist(), 0)
        return page

    assert share_named(fitted(*takes(range(12), 4, signature), "image"), *takes(range(12), 2, signature, 4)) >= 0.9


@pytest.mark.slow
def test_a_knuckle_is_named_with_a_plaster_over_a_third():
    def covered(subject, take):
        return drawn_on(knuckle(subject, take), "rectangle", [(0, 0, 73, 110)], 40)

    hands = fitted(*takes(range(40), 4, knuckle), "knuckle")
    assert share_named(hands, *takes(range(40), 1, covered, 4)) >= 0.9
    assert share_named(hands, takes(STRANGERS, 1, covered)[0]) <= 0.05


@pytest.mark.parametrize(
    "people", [(100, 100, 100, 100, 1), (100, 101, 102, 103, 1), (1, 1, 2, 2), (1, 1, 1, 1, 2), (1, 100)]
)
def test_frames_of_different_people_get_no_name_and_the_reason(staff, people):
    frames = [face(subject, 3 + take) for take, subject in enumerate(people)]
    (answer,) = staff.identify(frames, combine=True).answers
    assert (answer.subject, answer.reason.code) == (None, "mixed_frames")
    decision = staff.verify_frames(frames, 1)
    assert not decision.match and decision.score < decision.threshold
    assert staff.identify(frames, false_match_rate=1, combine=True).answers[0].subject is not None


def test_frames_of_one_member_are_named(staff):
    assert staff.identify(takes([1], 5, first=3)[0], combine=True).answers[0].subject == 1


@pytest.mark.parametrize(("kind", "side"), [("face_crop", 11), ("knuckle", 8), ("image", 2)])
def test_a_picture_of_a_few_pixels_is_refused(kind, side):
    with pytest.raises(PoorQuality, match=f"{side}×{side}"):
        fitted([face(0, 0).crop((20, 30, 50, 60)).resize((side, side))], [0], kind)


@pytest.mark.parametrize(("trait", "word"), [("blur", "blurred"), ("tiny", "tiny")])
def test_a_poor_crop_is_enrolled_with_a_warning(trait, word):
    assert word in FaceCrop().sample(TRAITS[trait](face(0, 0))).warnings[0]
    assert FaceCrop().sample(face(0, 0)).warnings == ()


def test_a_training_that_turns_most_members_away_says_what_to_do():
    labels = labels_of(range(20), 3)
    poor, good = (trained_on(vectors(labels, noise=noise), labels).quality for noise in (2, 0.3))
    assert poor.rejected > 0.5 and "To name more: enrol 8 or more samples" in poor.note
    assert good.note is None


def test_two_real_fingers_are_named_on_a_later_visit_and_others_are_not(shared_data):
    folders = sorted((shared_data / "knuckles").iterdir())
    fingers = [sorted(folder.iterdir()) for folder in folders if folder.name in ("050_right index", "051_right index")]
    recognizer = Recognizer("knuckle").fit([*fingers[0][:6], *fingers[1][:6]], ["a"] * 6 + ["b"] * 6)
    named = recognizer.predict([*fingers[0][6:], *fingers[1][6:]])
    assert named[:6].count("a") + named[6:].count("b") >= 10
    strangers = recognizer.predict([min(folder.iterdir()) for folder in folders[130:]])
    assert len(strangers) - strangers.count(None) <= 0.02 * len(strangers)

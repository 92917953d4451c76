import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearspan.core.domain import subject_name
from nearspan.errors import AmbiguousLayout, InvalidRequest
from nearspan.files.entries import Entry, clean_path, content_of
from nearspan.files.layouts import plan


def planned(paths, subject_from=None, kind="face"):
    paths = map(clean_path, paths.split("|"))
    return plan([Entry(path, 1, content_of(path, bytes)) for path in paths], kind, subject_from)


def subjects(*arguments):
    return "|".join(subject for _, subject in planned(*arguments).items)


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("ann/1.jpg|bob/1.jpg", "ann|bob"),
        ("a/b/ann/1.jpg|a/b/anna/1.jpg|a/b/ann-b/1.jpg|a/README.md", "ann|anna|ann-b"),
        ("ann/1.jpg|ann/2.jpg", "ann|ann"),
        ("ann/1.jpg|ann/2.jpg|ann/front.jpg|ann/side.jpg", "ann|ann|ann|ann"),
        ("team/ann/portrait.jpg", "ann"),
        ("ann/IMG_2031.JPG|ann/PXL_20240101_1200.jpg|ann/Ann at home.jpg", "ann|ann|ann"),
        ("001_right index/01ROI.jpg|001_right index/02ROI.jpg", "001_right index|001_right index"),
        (" ann /1.jpg|bob/1.jpg", "ann|bob"),
    ],
)
def test_one_folder_per_subject_needs_no_hint(paths, expected):
    assert subjects(paths) == expected


@pytest.mark.parametrize(
    "paths",
    [
        "ann.jpg",
        "ann.jpg|bob.jpg",
        "team/ann.jpg|team/bob.jpg",
        "team/s1_1.jpg|team/s1_2.jpg|team/s2_1.jpg",
        "Photos/1001.jpg|Photos/1002.jpg",
        "visit1/ann/1.jpg|visit2/ann/1.jpg",
        "ann/left/1.jpg|bob/left/1.jpg",
        "ann/1.jpg|ann/old/2.jpg",
        "team/ann.jpg|team/bob.jpg|team/old/cat.jpg|team/new/dan.jpg",
        "new/E1001.jpg|new/E1002.jpg|new/E1003.jpg",
        "new/E01.jpg|new/E02.jpg",
        "new/1001.jpg|new/1002.jpg",
        "new/OPS-001.jpg|new/OPS-002.jpg",
        "new/E1001.jpg",
        "badges/1.jpg|badges/2.jpg",
    ],
)
def test_any_other_layout_is_not_guessed(paths):
    with pytest.raises(AmbiguousLayout, match="subject_from"):
        planned(paths)


def test_the_refusal_shows_what_each_choice_then_gives():
    paths = "all/v1/ann/x_1.jpg|all/v1/bob/y_1.jpg|all/v2/ann/x_2.jpg"
    with pytest.raises(AmbiguousLayout, match=r"'leaf' gives 2 \(ann, bob\)") as raised:
        planned(paths)
    options = raised.value.extras["options"]
    assert options == {
        "top": ["v1", "v2"],
        "leaf": ["ann", "bob"],
        "path": ["v1_ann", "v1_bob", "v2_ann"],
        "filename": ["x", "y"],
    }
    for choice, names in options.items():
        assert sorted(set(subjects(paths, choice).split("|"))) == names


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("Ann_Lee_0001.jpg|Ann_Lee (2).jpg|bob-1.jpg|J. Smith.png", "Ann_Lee|Ann_Lee|bob|J. Smith"),
        ("id_001.jpg|id_002.jpg", "id_001|id_002"),
        ("s1.jpg|s2.jpg|1001.jpg", "s1|s2|1001"),
        ("ann_1.jpg|ann_2.jpg|ann_3.jpg", "ann|ann|ann"),
        ("ann_06.jpg|ann_07.jpg|bob_06.jpg", "ann|ann|bob"),
        ("OPS-1001.jpg|OPS-1002.jpg", "OPS-1001|OPS-1002"),
        ("OPS-001.jpg|OPS-002.jpg", "OPS-001|OPS-002"),
    ],
)
def test_a_file_name_loses_its_counter_unless_that_is_the_name(paths, expected):
    assert subjects(paths, "filename") == expected


@pytest.mark.parametrize(
    ("paths", "prefixes"),
    [
        ("OPS-1001.jpg|OPS-1002.jpg|HR-2001.jpg", "OPS|OPS|HR"),
        ("OPS-001.jpg|OPS-002.jpg|HR-003.jpg", "OPS|OPS|HR"),
        ("John Smith 1042.jpg|John Smith 2077.jpg|Ann Lee.jpg", "John Smith|John Smith|Ann Lee"),
        ("John Smith (17).jpg|John Smith (42).jpg|Ann Lee (23).jpg", "John Smith|John Smith|Ann Lee"),
    ],
)
def test_a_number_that_could_be_a_persons_own_is_asked_about(paths, prefixes):
    with pytest.raises(AmbiguousLayout) as raised:
        planned(paths, "filename")
    assert list(raised.value.extras["options"]) == ["stem", "prefix"]
    assert (subjects(paths, "stem"), subjects(paths, "prefix")) == (paths.replace(".jpg", ""), prefixes)


def test_a_stray_picture_beside_the_subjects_folders_is_skipped_with_a_warning():
    result = planned("team/logo.png|team/ann/1.jpg|team/bob/1.jpg")
    assert [note.path for note in result.skipped] == [note.path for note in result.warnings] == ["team/logo.png"]


def test_only_choices_that_differ_are_offered():
    with pytest.raises(AmbiguousLayout) as raised:
        planned("new/E1001.jpg|new/E1002.jpg")
    assert raised.value.extras["options"] == {"top": ["new"], "filename": ["E1001", "E1002"]}


@pytest.mark.parametrize(
    ("paths", "subject_from", "guessed"),
    [
        ("ann/1.jpg|ann/2.jpg", None, True),
        ("ann/1.jpg|ann/2.jpg", "top", False),
        ("ann/1.jpg|ann/2.jpg|bob/1.jpg", None, False),
        ("sales/E1001.jpg|sales/E1002.jpg|stores/E2001.jpg", None, True),
        ("ann_1.jpg|ann_2.jpg", "filename", True),
        ("ann.jpg|bob.jpg", "filename", False),
    ],
)
def test_a_plan_says_when_the_pictures_should_be_asked(paths, subject_from, guessed):
    assert planned(paths, subject_from).guessed == guessed


def test_files_that_cannot_be_placed_fail_alone():
    result = planned("ann/1.jpg|bob/1.jpg|../up/1.jpg|/etc/1.jpg|C:\\x\\1.jpg|a\tb/1.jpg|loose.jpg", "top")
    assert [subject for _, subject in result.items] == ["ann", "bob"]
    assert [path for path, _ in result.failed] == ["../up/1.jpg", "/etc/1.jpg", "/x/1.jpg", "a\tb/1.jpg", "loose.jpg"]


def test_two_paths_never_become_one_subject():
    with pytest.raises(InvalidRequest, match="one subject"):
        planned("a_b/c/1.jpg|a/b_c/1.jpg", "path")


def test_a_vector_gallery_takes_npy_files_and_skips_pictures():
    assert subjects("ann/a.npy|bob/b.NPY|cat/1.jpg", None, "vector") == "ann|bob"
    with pytest.raises(InvalidRequest, match="no pictures"):
        planned("ann/a.npy")


@given(
    st.lists(st.text("ab1_ ./\\\0é", max_size=12), min_size=1, max_size=6),
    st.sampled_from([None, "top", "leaf", "path", "filename", "stem", "prefix"]),
)
def test_every_file_is_placed_skipped_or_failed(names, subject_from):
    try:
        result = planned("|".join(f"{name}x.jpg" for name in names), subject_from)
    except (AmbiguousLayout, InvalidRequest):
        return
    assert len(result.items) + len(result.skipped) + len(result.failed) == len(names)
    assert all(subject_name(subject) == subject for _, subject in result.items)

"""Galleries that are too small to measure their own offsets, with the test networks at a webcam."""

import pytest

from nearspan import Recognizer

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("member", ["w01", "w04", "w07"])
def test_more_frames_of_a_lone_member_name_them_as_often_and_no_stranger(shared_data, networks, member):
    recognizer, frames = Recognizer("face", networks=networks), sorted((shared_data / "webcam").glob("*/*.jpg"))
    own = [frame for frame in frames if frame.parent.name == member]
    later = [frame for frame in own if not frame.name.startswith("visit1")]
    strangers = [frame for frame in frames if frame not in own and frame.stem.endswith("-1")]
    from_one = recognizer.fit(own[:1], [member]).predict(later).count(member)
    assert recognizer.fit(own[:5], 5 * [member]).predict(later).count(member) >= from_one
    assert recognizer.predict(strangers).count(member) == 0

"""Reading video files, and dropping a live source's frames."""

import time
from contextlib import closing

import cv2
import numpy as np
import pytest
from PIL import Image

from nearspan.video.reader import open_video
from tests.support.cameras import Camera


def counting(path, codec, rate, seconds):
    """A video whose grey level is ten times its time in seconds."""
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*codec), rate, (64, 48))
    for number in range(rate * seconds):
        writer.write(np.full((48, 64, 3), round(10 * number / rate), np.uint8))
    writer.release()
    return str(path)


@pytest.mark.parametrize(
    ("name", "codec", "rate"), [("a.mp4", "mp4v", 30), ("Zoë %d.avi", "MJPG", 2), ("a.mkv", "mp4v", 25)]
)
def test_a_files_frames_come_with_their_own_times(tmp_path, name, codec, rate):
    said = []
    with closing(open_video(counting(tmp_path / name, codec, rate, 8), 0.45, said.append)) as frames:
        levels, times = np.array([(pixels.mean(), seconds) for pixels, seconds in frames]).T
    assert said == [] and times[0] == 0 and times[-1] > 7.4
    assert np.diff(times) == pytest.approx(0.48, abs=0.03) and levels == pytest.approx(10 * times, abs=5)


def test_a_file_that_is_cut_short_says_where_it_ends(tmp_path):
    path, said = tmp_path / "a.avi", []
    counting(path, "MJPG", 25, 20)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with closing(open_video(str(path), 1, said.append)) as frames:
        assert 8 <= len(list(frames)) <= 12
    assert len(said) == 1 and "of its 20 s" in said[0]


def test_a_slow_reader_gets_the_newest_frame_and_no_backlog():
    with Camera("http", Image.new("L", (64, 48), 0)) as camera, closing(open_video(camera.address, 0, print)) as video:
        frames = (frame for frame in video if frame[0] is not None)
        next(frames)
        time.sleep(0.5)
        resumed = time.time()
        assert sum(next(frames)[1] < resumed - 0.01 for _ in range(4)) <= 1

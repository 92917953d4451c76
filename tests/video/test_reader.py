"""Reading video as recorders write it."""

import threading
import time
from contextlib import closing, suppress
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from benchmarks.harness.videos import encode
from nearspan.errors import UnsupportedFormat
from nearspan.video.area import Area
from nearspan.video.frame import Frame
from nearspan.video.reader import open_video
from tests.support.cameras import Camera

INTERLACED = {"flags": "+ildct+ilme"}
CHART = cv2.resize(np.random.default_rng(0).integers(40, 215, (3, 4, 3), np.uint8), (128, 96))  # in BGR


def counting(path, rate, seconds, **options):
    """A grainy video whose mean level is 20 more than ten times its time in seconds."""
    grain = np.random.default_rng(0).integers(0, 41, (7, 48, 64, 1)).repeat(3, -1)
    pictures = ((grain[n % 7] + round(10 * n / rate)).astype(np.uint8) for n in range(round(rate * seconds)))
    return encode(path, pictures, rate, **options)


def read(path, every=0.0, frame_rate=None):
    """The frames, and what was said."""
    said = []
    with closing(open_video(str(path), every, said.append, frame_rate)) as frames:
        return list(frames), said


def shown_times(frames):
    return np.array([(frame.part().mean() - 20) / 10 for frame in frames])


def difference(frame, bgr):
    assert frame.size == bgr.shape[1::-1]
    return np.abs(frame.part().astype(int) - bgr[..., ::-1]).mean()


@pytest.mark.parametrize(
    ("name", "rate", "options"),
    [
        ("a.mp4", 30, {"bf": "3"}),
        ("Zoë %d.avi", 2, {"codec": "mjpeg", "pixel_format": "yuvj420p"}),
        ("a.avi", 25, {"bf": "2"}),
        ("a.mkv", 25, {}),
        ("a.ts", 25, {}),
        ("bare.h264", 10, {}),
    ],
)
def test_a_files_frames_come_with_their_own_times(tmp_path, name, rate, options):
    frames, said = read(counting(tmp_path / name, rate, 8, **options), 0.45)
    times = np.array([frame.seconds for frame in frames])
    assert said == [] and times[0] == 0 and times[-1] > 7.4
    assert np.diff(times) == pytest.approx(0.5, abs=0.07) and times == pytest.approx(shown_times(frames), abs=0.4)


@pytest.mark.parametrize(("kind", "notes"), [("ts", 1), ("h264", 0)])
def test_joined_files_keep_each_its_own_frame_rate(tmp_path, kind, notes):
    parts = [counting(tmp_path / f"{rate}.{kind}", rate, seconds) for rate, seconds in ((25, 4), (2, 20))]
    (joined := tmp_path / f"joined.{kind}").write_bytes(b"".join(part.read_bytes() for part in parts))
    frames, said = read(joined)
    assert [frame.seconds for frame in frames[100:]] == pytest.approx(4 + np.arange(40) / 2, abs=0.51)
    assert len(said) == notes


def test_a_stream_that_states_no_frame_rate_takes_the_one_that_is_given(tmp_path):
    path = counting(tmp_path / "bare.mjpeg", 5, 4, codec="mjpeg", pixel_format="yuvj420p")
    with closing(open_video(str(path), 0, print)) as video:
        assert not video.knows_its_times
    assert [frame.seconds for frame in read(path, frame_rate=5)[0]] == pytest.approx(np.arange(20) / 5)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", INTERLACED),
        ("a.ts", {"codec": "mpeg2video", "b": "2M", **INTERLACED}),
        ("a.mkv", {"pixel_format": "yuv422p10le", **INTERLACED}),
        ("a.mkv", {"codec": "ffv1", "pixel_format": "bgr0"}),
        ("a.avi", {"codec": "mjpeg", "b": "5M", "pixel_format": "yuvj422p"}),
    ],
)
def test_interlaced_and_unusual_pictures_come_out_as_they_went_in(tmp_path, name, options):
    frames, said = read(encode(tmp_path / name, [CHART] * 3, **options))
    assert said == [] and len(frames) == 3 and difference(frames[-1], CHART) < 3


@pytest.mark.parametrize(("colorspace", "color_range"), [("ITU709", "MPEG"), ("ITU709", "JPEG"), ("ITU601", "MPEG")])
def test_colours_follow_the_frames_own_tags(colorspace, color_range):
    decoded = av.VideoFrame.from_ndarray(CHART, "bgr24")
    tagged = decoded.reformat(format="yuv444p", dst_colorspace=colorspace, dst_color_range=color_range)
    assert difference(Frame(tagged, 0), CHART) < 1


def test_what_moved_between_two_fields_is_not_combed(tmp_path):
    woven = CHART.copy()
    woven[1::2] = np.roll(CHART, 24, axis=1)[1::2]
    path = encode(tmp_path / "a.mp4", [woven] * 2, pixel_format="yuv422p", **INTERLACED)
    assert difference(read(path)[0][0], CHART) < 3


@pytest.mark.parametrize("size", [(64, 96), (128, 48)])
def test_pixels_that_are_not_square_are_made_so(tmp_path, size):
    path = encode(tmp_path / "a.mp4", [cv2.resize(CHART, size)] * 2, aspect=f"{3 * size[1] * 128}/{3 * size[0] * 96}")
    assert difference(read(path)[0][0], CHART) < 3


def test_a_rotation_tag_is_obeyed(tmp_path):
    with av.open(str(path := tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("libx264", 25, {"crf": "15"}, width=128, height=96)
        stream.set_display_rotation(90)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(CHART, "bgr24")), *stream.encode()])
    assert difference(read(path)[0][0], np.rot90(CHART)) < 3


@given(st.integers(0, 3), st.integers(0, 10), st.integers(0, 10))
@settings(max_examples=20, derandomize=True, deadline=None)
def test_a_part_is_that_part_of_the_whole_in_any_turn(turns, left, top):
    frame, area = Frame.of(CHART, 0).turned(turns), Area(left / 16, top / 16, (left + 6) / 16, (top + 4) / 16)
    whole = np.rot90(CHART, turns)[..., ::-1].astype(int)
    assert np.abs(frame.part(area) - whole[area.slices(*whole.shape[:2])]).mean() < 2.5


@pytest.mark.parametrize("kind", ["mp4", "mkv", "ts"])
def test_damage_is_skipped_and_said(tmp_path, kind):
    data = bytearray((path := counting(tmp_path / f"a.{kind}", 25, 20)).read_bytes())
    data[len(data) // 4 : len(data) // 4 + 16384] = bytes(16384)
    path.write_bytes(data)
    frames, said = read(path, 0.5)
    assert len(frames) > 30 and frames[-1].seconds == pytest.approx(shown_times(frames)[-1], abs=0.4)
    assert frames[-1].seconds > 19.4 and len(said) == 1 and "damaged near" in said[0]


@pytest.mark.parametrize("kind", ["avi", "mkv"])
def test_a_file_that_is_cut_short_says_where_it_ends(tmp_path, kind):
    path = counting(tmp_path / f"a.{kind}", 25, 20)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    frames, said = read(path, 1)
    assert 8 <= len(frames) <= 12 and "of its 20 s" in said[-1]


@given(st.data())
@settings(max_examples=30, derandomize=True, deadline=None)
def test_a_spoiled_file_gives_frames_in_order_or_a_clear_error(tmp_path_factory, data):
    kind = data.draw(st.sampled_from(["mp4", "mkv", "ts", "avi", "h264"]))
    content = bytearray((path := counting(tmp_path_factory.mktemp("video") / f"a.{kind}", 5, 2)).read_bytes())
    start, junk = data.draw(st.integers(0, len(content))), data.draw(st.binary(min_size=1, max_size=300))
    content[start : start + len(junk)] = junk
    path.write_bytes(content)
    with suppress(UnsupportedFormat):
        frames = read(path)[0]
        assert (np.diff([frame.seconds for frame in frames]) >= 0).all() and frames[-1].part().ndim == 3


def test_a_file_whose_sound_is_longer_is_not_cut_short(tmp_path):
    with av.open(str(path := tmp_path / "a.mkv"), "w") as container:
        video, audio = container.add_stream("libx264", 2, width=128, height=96), container.add_stream("pcm_s16le", 8000)
        for _ in range(4):
            container.mux(video.encode(av.VideoFrame.from_ndarray(CHART, "bgr24")))
        container.mux(video.encode())
        for second in range(9):
            sound = av.AudioFrame.from_ndarray(np.zeros((1, 16000), np.int16), "s16", "stereo")
            sound.sample_rate, sound.pts, sound.time_base = 8000, 8000 * second, Fraction(1, 8000)
            container.mux(audio.encode(sound))
    frames, said = read(path)
    assert (len(frames), said) == (4, [])


def test_a_slow_reader_gets_the_newest_frame_and_no_backlog():
    with Camera("http", Image.new("L", (64, 48), 0)) as camera, closing(open_video(camera.address, 0, print)) as video:
        frames = filter(None, video)
        next(frames)
        time.sleep(0.5)
        resumed = time.time()
        assert sum(next(frames).seconds < resumed - 0.01 for _ in range(4)) <= 1


@pytest.mark.parametrize(
    "camera", [INTERLACED, pytest.param({"missed": 1, "g": "240"}, marks=pytest.mark.slow, id="keyframes 12 s apart")]
)
def test_an_rtsp_stream_is_read_without_complaint(camera):
    said, picture = [], Image.fromarray(CHART[..., ::-1])
    with Camera("rtsp", picture, **camera) as rtsp, closing(open_video(rtsp.address, 0, said.append)) as video:
        frame = next(frame for frame in video if frame or said)
    assert said == [] and difference(frame, CHART) < 3


@pytest.mark.parametrize("device", ["7", "/dev/v4l/by-id/usb-Door_Camera-video-index0"])
def test_a_local_camera_is_first_opened_on_the_callers_thread(monkeypatch, device):
    class Capture:
        def __init__(self, *_):
            threads.append(threading.current_thread())

        isOpened = grab = release = lambda _: time.sleep(0.01) or True

        def retrieve(self):
            return True, CHART

    threads = []
    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    with closing(open_video(device, 0, print)) as video:
        assert difference(next(filter(None, video)), CHART) < 3
    assert threads == [threading.current_thread()]

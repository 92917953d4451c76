"""Videos in which people walk past a camera, made from still photos."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

RATE = 25
# The High profile, with no B-frames, a keyframe every 50, and at most 4 Mbit/s.
AS_A_CAMERA = {"preset": "superfast", "bf": "0", "g": "50", "crf": "20", "maxrate": "4M", "bufsize": "4M"}
SENSOR_NOISE, NOISE_FRAMES = 2.0, 5
GROWTH, MOST_SWAY = 1.4, 6  # over a passage; and in degrees


@dataclass(frozen=True)
class Walk:
    """A photo that comes nearer as it moves. Places are shares of the frame, and `height` is the photo's at the end."""

    subject: str
    photo: Image.Image
    start: float
    seconds: float
    source: tuple[float, float]
    target: tuple[float, float]
    height: float

    def draw(self, frame: NDArray[np.uint8], seconds: float) -> None:
        done = (seconds - self.start) / self.seconds
        if not 0 <= done < 1:
            return
        height, width = frame.shape[:2]
        photo = np.asarray(self.photo.convert("RGB"))[..., ::-1]
        scale = self.height * height / self.photo.height * GROWTH ** (done - 1)
        middle = np.divide(self.photo.size, 2)
        warp = cv2.getRotationMatrix2D(tuple(middle), MOST_SWAY * np.sin(5 * seconds), scale)
        place = (np.add(self.source, np.subtract(self.target, self.source) * done)) * (width, height)
        left, top = np.maximum(place - 0.7 * scale * max(self.photo.size), 0).astype(int).tolist()
        reach = int(1.4 * scale * max(self.photo.size))
        part = frame[top : top + reach, left : left + reach]
        warp[:, 2] += place - middle - (left, top)
        if part.size:
            part[:] = cv2.warpAffine(photo, warp, part.shape[1::-1], part.copy(), borderMode=cv2.BORDER_TRANSPARENT)


def frames(backdrop: Image.Image, walks: Sequence[Walk], seconds: float) -> Iterator[NDArray[np.uint8]]:
    """In BGR, RATE to the second, with a camera's noise."""
    still = np.asarray(backdrop.convert("RGB"))[..., ::-1].copy()
    shape = (NOISE_FRAMES, *still.shape[:2], 1)
    noises = (SENSOR_NOISE * np.random.default_rng(0).standard_normal(shape, np.float32)).round().astype(np.int8)
    noises = noises.repeat(3, axis=-1)
    for number in range(round(seconds * RATE)):
        frame = still.copy()
        for walk in walks:
            walk.draw(frame, number / RATE)
        yield np.asarray(cv2.add(frame, noises[number % NOISE_FRAMES], dtype=cv2.CV_8U), np.uint8)


def write_video(path: Path, backdrop: Image.Image, walks: Sequence[Walk], seconds: float) -> Path:
    return encode(path, frames(backdrop, walks, seconds))


def encode(
    path: Path, pictures: Iterable[NDArray[np.uint8]], rate: float = RATE, codec: str = "libx264", **options: str
) -> Path:
    """BGR pictures as a video: by default in H.264, as a camera writes it. `options` are FFmpeg's."""
    with av.open(str(path.absolute()), "w") as container:
        options = {**(AS_A_CAMERA if codec == "libx264" else {}), **options}
        stream = container.add_stream(codec, Fraction(rate), options)
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.pix_fmt = options.get("pixel_format", "yuv420p")
        for number, pixels in enumerate(pictures):
            if number == 0:
                stream.codec_context.height, stream.codec_context.width = pixels.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "bgr24")))
        container.mux(stream.encode())
    return path

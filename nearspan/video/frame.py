"""One frame of a video. It stays in the decoder's own planes, and only the parts that are looked at become RGB."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace
from numpy.typing import NDArray

from nearspan.video.area import WHOLE, Area

Pixels = NDArray[np.uint8]
Outline = NDArray[np.int16]

OUTLINE_SIZE = (48, 27)
STILL = 7  # levels by which no cell of an outline changes, unless something moves
BYTE_PLANES = {f"yuv{j}{sampling}p" for j in ("", "j") for sampling in (411, 420, 422, 440, 444)}
# The shares of red and blue in the luma, by the numbers of H.273: BT.709 and BT.2020. The rest are taken for BT.601.
LUMA_SHARES, USUAL_LUMA_SHARES = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}, (0.299, 0.114)


@dataclass(frozen=True)
class Frame:
    """Sizes and areas are those of the picture as it is shown: upright, and with square pixels."""

    decoded: av.VideoFrame
    seconds: float
    """Since any moment."""
    pixel_ratio: float = 1.0
    """A stored pixel's width over its height."""
    turns: int = 0
    """The quarter turns anticlockwise that make the stored picture upright."""

    @classmethod
    def of(cls, pixels: Pixels, seconds: float) -> Self:
        """From (height, width, 3) pixels in OpenCV's order, BGR."""
        return cls(av.VideoFrame.from_ndarray(pixels, "bgr24"), seconds)

    @cached_property
    def size(self) -> tuple[int, int]:
        # The short way is stretched, so that no detail is lost.
        width = round(self.decoded.width * max(self.pixel_ratio, 1))
        height = round(self.decoded.height / min(self.pixel_ratio, 1))
        return (height, width) if self.turns % 2 else (width, height)

    def turned(self, turns: int) -> Self:
        return replace(self, turns=self.turns + turns) if turns else self

    def part(self, area: Area = WHOLE, scale: float = 1.0) -> Pixels:
        """An area in RGB, with `scale` pixels for each of the frame's."""
        import cv2

        shares = area.right - area.left, area.bottom - area.top
        size = [max(round(share * side * scale), 1) for share, side in zip(shares, self.size, strict=True)]
        stored, size = area.turned(-self.turns), size[::-1] if self.turns % 2 else size
        planes = [plane[stored.slices(*plane.shape)] for plane in self._planes]
        if self.decoded.interlaced_frame and _is_combed(planes[0]):
            planes = [plane[::2] for plane in planes]
        to_rgb = _to_rgb(self._planar.colorspace, self._planar.color_range == ColorRange.JPEG)
        pixels = cv2.transform(cv2.merge([resized(plane, size) for plane in planes]), to_rgb)
        turn = (None, cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE)[self.turns % 4]
        return np.asarray(pixels if turn is None else cv2.rotate(pixels, turn), np.uint8)

    @cached_property
    def outline(self) -> Outline:
        """The mean levels of a coarse grid, which a camera's noise leaves still and a passing head does not."""
        import cv2

        sampled = cv2.resize(self._planes[0], [4 * side for side in OUTLINE_SIZE], interpolation=cv2.INTER_LINEAR)
        return np.rot90(cv2.resize(sampled, OUTLINE_SIZE, interpolation=cv2.INTER_AREA), self.turns).astype(np.int16)

    @cached_property
    def _planar(self) -> av.VideoFrame:
        if self.decoded.format.name in BYTE_PLANES:
            return self.decoded
        return self.decoded.reformat(format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range="JPEG")

    @cached_property
    def _planes(self) -> list[Pixels]:
        return [
            np.ndarray((plane.height, plane.width), np.uint8, memoryview(plane), strides=(plane.line_size, 1))
            for plane in self._planar.planes
        ]


def differs(one: Outline, other: Outline, area: Area) -> bool:
    """Whether something has moved in an area, between two outlines."""
    cells = area.slices(*one.shape)
    return one.shape != other.shape or np.abs(one[cells] - other[cells]).max() >= STILL


def resized(pixels: Pixels, size: list[int]) -> Pixels:
    """`size` is the width and the height."""
    import cv2

    # Interpolating averages two pixels each way, and would skip the rest.
    while min(pixels.shape[1] / size[0], pixels.shape[0] / size[1]) > 2.5:
        pixels = np.asarray(cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR), np.uint8)
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR), np.uint8)


def _is_combed(luma: Pixels) -> bool:
    """Whether the two fields show different moments: a row is then more like the next but one than like the next."""
    rows = luma[:, ::4].astype(np.int16)
    return bool(np.abs(rows[1:-1] - rows[:-2]).sum() > np.abs(rows[2:] - rows[:-2]).sum())


@cache
def _to_rgb(colorspace: int, is_full_range: bool) -> NDArray[np.float64]:
    """The (3, 4) matrix from (Y, Cb, Cr, 1) to RGB."""
    red, blue = LUMA_SHARES.get(colorspace, USUAL_LUMA_SHARES)
    luma = np.array([red, 1 - red - blue, blue])
    from_rgb = np.array([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])
    spans, black = ((255, 255, 255), 0) if is_full_range else ((219, 224, 224), 16)
    matrix = np.linalg.inv(from_rgb) * 255 / spans
    return np.column_stack([matrix, -matrix @ (black, 128, 128)])

"""A kept region to the core's input."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nearspan import faces
from nearspan.features.impulses import without_impulses
from nearspan.recipes import Recipe


def frame(pixels: NDArray[np.uint8], recipe: Recipe) -> NDArray[np.uint8]:
    """Grey, equalised if the recipe says so, then resized with the bilinear filter that the published figures need."""
    assert recipe.size is not None, "vectors are not framed"
    grey = pixels if pixels.ndim == 2 else np.asarray(Image.fromarray(pixels).convert("L"))
    # The published methods are left to meet noise as they did in their papers.
    if recipe.representation == "texture":
        grey = without_impulses(grey)
    image = Image.frombuffer("L", grey.shape[::-1], np.ascontiguousarray(grey), "raw", "L", 0, 1)
    inner = faces.inner_box(*image.size) if recipe.kind == "face" else None
    if recipe.equalize:
        table = _equalising_table(image.crop(inner) if inner else image)
        image = Image.frombuffer("L", image.size, grey.tobytes().translate(table), "raw", "L", 0, 1)
    width, height = recipe.size
    framed = image.resize((width, height), Image.Resampling.BILINEAR, box=inner)
    return np.frombuffer(framed.tobytes(), np.uint8).reshape(height, width)


def _equalising_table(image: Image.Image) -> bytes:
    """The mapping of `ImageOps.equalize`, without its loop in Python."""
    counts = np.fromiter(image.histogram(), np.int64, 256)
    darker = counts.cumsum() - counts
    step = darker[counts.nonzero()[0][-1]] // 255
    return np.minimum((darker + step // 2) // step, 255).astype(np.uint8).tobytes() if step else bytes(range(256))

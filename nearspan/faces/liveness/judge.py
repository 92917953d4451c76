"""The verdict on one face: the network's odds, believed only as far as the picture allows.

The limits are stated choices, made on four people of NUAA. `python -m benchmarks.liveness` reports on the others.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nearspan.faces.face import Face
from nearspan.faces.liveness.network import LivenessNetwork
from nearspan.faces.liveness.verdicts import LIVE, PICTURE, Verdict
from nearspan.faces.photos import Photo
from nearspan.faces.quality import LEAST_SHARPNESS, SMALLEST_GOOD, sharpness
from nearspan.faces.registration import inner_box

# Log odds. Live faces had 0.4 or more and prints -4.7 or less, but a poor picture took live faces down to -4.4.
LIVE_FROM, LIKELY_PICTURED, SURELY_PICTURED = -1.2, -3.0, -6.0
# Under the first of each pair the odds count only where they are sure, and under the second where they are likely.
LEAST_ROOM, AMPLE_ROOM = 1.45, 1.8  # the picture's shorter side, in faces' sizes
AMPLE_SHARPNESS = 0.53
LEAST_COLOUR = 0.02  # see `colourfulness`
COLOUR_SAMPLES = 48  # along each side
TINT_TERMS = 6  # of the polynomial that gives a tint from the brightness


def judge(network: LivenessNetwork, photo: Photo, face: Face, region: NDArray[np.uint8]) -> Verdict:
    """`region` is what `photo.register` gave for the face. Nothing is decoded again."""
    picture = photo.picture
    if picture.image.mode != "RGB" or colourfulness(picture.image) < LEAST_COLOUR:
        return Verdict(None, "grey")
    odds = network.log_odds(picture.image, face.moved(picture.scale))
    if odds < SURELY_PICTURED:
        return PICTURE
    is_clear = not LIKELY_PICTURED <= odds < LIVE_FROM
    if face.size < SMALLEST_GOOD:
        return Verdict(None, "small")
    if min(picture.size) / face.size < (LEAST_ROOM if is_clear else AMPLE_ROOM):
        return Verdict(None, "close")
    kept = Image.fromarray(region)
    grey = np.asarray(kept.crop(inner_box(*kept.size)).convert("L"), np.float32)
    if sharpness(grey) < (LEAST_SHARPNESS if is_clear else AMPLE_SHARPNESS):
        return Verdict(None, "blurred")
    return LIVE if odds >= LIVE_FROM else PICTURE


def colourfulness(image: Image.Image) -> float:
    """How much the colour varies beyond what brightness explains, as a share of how much the brightness does.

    So a tinted infrared picture counts as grey, and a dim colour one does not. It takes the whole picture, or a grey
    print would pass for a grey camera.
    """
    sparse = image.resize((COLOUR_SAMPLES, COLOUR_SAMPLES), Image.Resampling.NEAREST).reduce(2)
    pixels = np.asarray(sparse.convert("YCbCr"), np.float64).reshape(-1, 3)
    powers = np.vander(pixels[:, 0] / 128 - 1, TINT_TERMS)
    chroma = pixels[:, 1:] - powers @ np.linalg.lstsq(powers, pixels[:, 1:])[0]
    return float(chroma.std() / max(pixels[:, 0].std(), 1))

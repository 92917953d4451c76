"""Any pixel layout to 8 bits of grey or RGB. Pillow's `convert` alone clips deep pictures and drops alpha."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageFile
from PIL.TiffImagePlugin import PHOTOMETRIC_INTERPRETATION, TiffImageFile

from nearspan.errors import UnreadableImage
from nearspan.files.formats import read_header

# Sensors put 8, 10, 12 or 14 bits in a 16-bit file, and no header says so.
SENSOR_MAXIMA = (2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1)
# Fractions that span fewer levels than this run from -1 to 1, are standardised, or overshoot 1 after a resampling.
FEWEST_FLOAT_LEVELS = 32
BACKGROUND = "white"
WHITE_IS_ZERO = 0
# Pillow keeps the high byte of 16-bit colour. Read in the other byte order, that is the low byte.
OTHER_BYTE_ORDER = {"16B": "16L", "16L": "16B", "16N": "16B" if np.little_endian else "16L"}
PREMULTIPLIED = {"La": "LA", "RGBa": "RGBA"}
PACKED_GREY_SCALE = {"L;2": 85, "L;4": 17}


def load_pixels(header: ImageFile.ImageFile, data: bytes, mode: str) -> Image.Image:
    """Decode an opened picture to `mode`, "L" or "RGB", with anything transparent laid on white."""
    if header.format == "PPM" and header.tile[0].codec_name == "ppm":
        return _from_deep(_netpbm_samples(header, data)).convert(mode)
    layout = _layout(header)
    header.load()
    return _flattened(header, mode, layout, data)


def image_pixels(image: Image.Image, mode: str) -> Image.Image:
    """The same for a picture that is in memory already. It may be changed."""
    return _flattened(image, mode, image.mode, b"")


def array_pixels(array: NDArray[np.generic]) -> Image.Image:
    """An array of any depth as an 8-bit picture. Floats may run to 1 or to 255, or lie about 0."""
    if array.dtype.kind not in "biuf" or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,), (4,)):
        raise UnreadableImage(
            f"A {array.dtype} array of shape {array.shape} is no picture. "
            "Give (height, width) for grey, or (height, width, 3) for RGB."
        )
    array = array[..., 0] if array.shape[2:] == (1,) else array
    return Image.fromarray(array) if array.dtype in (np.uint8, np.bool_) else _from_deep(array)


def _flattened(header: Image.Image, mode: str, layout: str, data: bytes) -> Image.Image:
    image = header.convert(PREMULTIPLIED[header.mode]) if header.mode in PREMULTIPLIED else header
    alpha = _alpha(image, layout, data)
    if image.mode.startswith(("I", "F")):
        image = _from_deep(np.asarray(image))
        if isinstance(header, TiffImageFile) and header.tag_v2.get(PHOTOMETRIC_INTERPRETATION) == WHITE_IS_ZERO:
            image = ImageChops.invert(image)  # Pillow does so only up to 8 bits.
    elif _is_deep_colour(layout) and np.asarray(image)[..., :3].max() <= SENSOR_MAXIMA[-2] >> 8:
        image = _from_deep(_deep_colour(header, data))
    elif image.mode == "LAB":
        image = image.convert("RGB")
    image.info.pop("transparency", None)
    if image.mode != mode:
        image = image.convert(mode)
    if alpha is not None:
        image.paste(BACKGROUND, mask=ImageChops.invert(alpha))
    return image


def _layout(header: ImageFile.ImageFile) -> str:
    """Pillow's name for how the file stores a pixel. It is forgotten once the picture is loaded."""
    if header.format not in ("PNG", "TIFF") or not header.tile:
        return header.mode
    args = header.tile[0].args
    return str(args[0] if isinstance(args, tuple) else args)


def _is_deep_colour(layout: str) -> bool:
    return layout.startswith("RGB") and layout[-3:] in OTHER_BYTE_ORDER


def _alpha(image: Image.Image, layout: str, data: bytes) -> Image.Image | None:
    if "A" in image.getbands() and image.mode != "LAB":
        return image.getchannel("A")
    if not image.has_transparency_data:
        return None
    if image.mode in ("P", "1"):
        return image.convert("RGBA").getchannel("A")
    # One colour stands for "transparent", in the file's own depth.
    key = image.info["transparency"]
    if layout in PACKED_GREY_SCALE and key <= 255 // PACKED_GREY_SCALE[layout]:
        key *= PACKED_GREY_SCALE[layout]
    samples = _deep_colour(image, data) if _is_deep_colour(layout) else np.asarray(image)
    return Image.fromarray((np.atleast_3d(samples) != np.array(key, np.uint16)).any(axis=2))


def _deep_colour(high_bytes: Image.Image, data: bytes) -> NDArray[np.uint16]:
    low_bytes = read_header(data)
    layout = _layout(low_bytes)
    swapped = layout[:-3] + OTHER_BYTE_ORDER[layout[-3:]]
    low_bytes.tile = [
        tile._replace(args=(swapped, *tile.args[1:]) if isinstance(tile.args, tuple) else swapped)
        for tile in low_bytes.tile
    ]
    samples = np.asarray(high_bytes)[..., :3].astype(np.uint16)
    samples <<= 8
    samples |= np.asarray(low_bytes)[..., :3]
    return samples


def _netpbm_samples(header: ImageFile.ImageFile, data: bytes) -> NDArray[np.generic]:
    """A binary PGM or PPM whose maximum is not 255, which Pillow would decode one sample at a time."""
    _, _, offset, args = header.tile[0]
    assert isinstance(args, tuple)
    maximum, bands = args[-1], len(header.getbands())
    samples = np.frombuffer(data, ">u2" if maximum > 255 else "u1", header.width * header.height * bands, offset)
    samples = samples.reshape(header.height, header.width, *([bands] if bands > 1 else []))
    return samples if maximum == SENSOR_MAXIMA[-1] else samples / np.float32(max(maximum, samples.max()))


def _from_deep(samples: NDArray[np.generic]) -> Image.Image:
    """Scale to 8 bits from the narrowest usual range that holds the samples."""
    lowest, highest = min(float(samples.min()), 0.0), float(samples.max())
    if not np.isfinite(highest - lowest):
        raise UnreadableImage("The picture holds values that are not finite. Save it with 8 or 16 bits a sample.")
    ranges = (1, *SENSOR_MAXIMA) if samples.dtype.kind == "f" else SENSOR_MAXIMA
    span = next((top for top in ranges if highest - lowest <= top), highest - lowest)
    if 1 < highest - lowest < FEWEST_FLOAT_LEVELS and (samples % 1).any():
        span = highest - lowest
    scaled = np.empty(samples.shape, np.uint8)
    # In strips, so that a large picture has no floating-point copy.
    for start in range(0, len(samples), 256):
        scaled[start : start + 256] = (samples[start : start + 256].astype(np.float64) - lowest) * (255 / span) + 0.5
    return Image.fromarray(scaled)

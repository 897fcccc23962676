"""From a file's bytes to an upright sRGB picture, decoding no more pixels than are needed."""

import io
import warnings
from importlib import import_module

import pillow_heif
from PIL import ExifTags, Image

from ..errors import InputError
from .pixels import to_srgb
from .raw import is_raw, open_raw

MAX_PIXELS = 260_000_000
"""Of a picture as it is decoded. A JPEG is decoded at an eighth of its width and height."""

_JXL_SIGNATURES = (b"\xff\x0a", b"\0\0\0\x0cJXL ")
# Pillow reads many more, some of them by running other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "AVIF", "HEIF")
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

pillow_heif.register_heif_opener(decode_threads=1, depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = None


def decode(data: bytes, size: int) -> Image.Image:
    """The picture in 8-bit RGB, reduced as far as leaves about `size` pixels a side."""
    if not data:
        raise InputError("the file is empty. Copy it again.")
    try:
        with warnings.catch_warnings(action="ignore"):
            image = open_raw(data, size) if is_raw(data) else _open(data)
            image.draft(None, (size, size))
            if image.width * image.height > MAX_PIXELS:
                raise InputError("the picture is too large. Tag a smaller copy.")
            image.load()
            turn = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
            image = to_srgb(image, size)
            return image if turn is None else image.transpose(turn)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"the file is damaged ({error}). Copy it again.") from error


def _open(data: bytes) -> Image.Image:
    if data.startswith(_JXL_SIGNATURES):
        import_module("pillow_jxl")
        return Image.open(io.BytesIO(data), formats=["JXL"])
    return Image.open(io.BytesIO(data), formats=_FORMATS)

"""Finding the XMP, IPTC and EXIF blocks in a photo's file, without decoding its picture."""

import io
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import pillow_heif
from PIL import ExifTags, Image, IptcImagePlugin

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "AVIF")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*")
_XMP_START, _XMP_END = b"<x:xmpmeta", b"</x:xmpmeta>"
# Datasets of IPTC's application record.
_TITLE, _KEYWORDS, _DATE, _TIME, _HEADLINE, _CAPTION = 5, 25, 55, 60, 105, 120


@dataclass
class Blocks:
    """A file's XMP packet, and the texts of its IPTC and then its EXIF."""

    xmp: bytes | None = None
    keywords: list[str] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)
    captions: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)


def read_blocks(data: bytes) -> Blocks:
    """All that can be read. Pillow's parsers raise errors of every kind on damaged blocks."""
    blocks = Blocks()
    info: dict[str, Any] = {}
    with warnings.catch_warnings(action="ignore"):
        with suppress(Exception):
            info = _open(data, blocks)
        with suppress(Exception):
            # Most RAW formats are TIFF files that Pillow can't open, but whose tags it can read.
            _add_exif(blocks, data if data.startswith(_TIFF_SIGNATURES) else info["exif"])
    packet = info.get("xmp")
    blocks.xmp = packet.strip(b"\0 \r\n\t") if isinstance(packet, bytes) else _find_xmp(data)
    return blocks


def _open(data: bytes, blocks: Blocks) -> dict[str, Any]:
    if pillow_heif.is_supported(data[:32]):
        return pillow_heif.open_heif(data).info
    image = Image.open(io.BytesIO(data), formats=_FORMATS)
    with suppress(Exception):
        _add_iptc(blocks, IptcImagePlugin.getiptcinfo(image) or {})
    return {str(key): value for key, value in image.info.items()}


def _find_xmp(data: bytes) -> bytes | None:
    """XMP is made to be found in a file of any format, by its first and last tags."""
    start = data.find(_XMP_START)
    end = data.find(_XMP_END, start) if start >= 0 else -1
    return data[start : end + len(_XMP_END)] if end >= 0 else None


def _add_iptc(blocks: Blocks, datasets: dict[tuple[int, int], Any]) -> None:
    def texts(number: int) -> list[str]:
        value = datasets.get((2, number))
        return [_text(each) for each in (value if isinstance(value, list) else [value]) if each]

    blocks.keywords += texts(_KEYWORDS)
    blocks.titles += texts(_TITLE) + texts(_HEADLINE)
    blocks.captions += texts(_CAPTION)
    blocks.dates += [date + "".join(texts(_TIME)) for date in texts(_DATE)]


def _add_exif(blocks: Blocks, block: bytes) -> None:
    tags = ExifTags.Base
    exif = Image.Exif()
    exif.load(block)

    def windows(tag: int) -> str:
        return bytes(exif.get(tag, b"")).decode("utf-16-le", "replace")

    details = exif.get_ifd(ExifTags.IFD.Exif)
    original, digitised = (
        str(details.get(tag, "")) for tag in (tags.DateTimeOriginal, tags.DateTimeDigitized)
    )
    # Programs often leave the time out of IPTC's date.
    blocks.dates = [original, *blocks.dates, digitised]
    blocks.keywords += windows(tags.XPKeywords).split(";")
    blocks.titles.append(windows(tags.XPTitle))
    # Pillow takes EXIF's text for Latin-1.
    blocks.captions.append(_text(exif.get(tags.ImageDescription, "").encode("latin-1")))
    blocks.captions.append(windows(tags.XPSubject))


def _text(raw: bytes) -> str:
    """IPTC and EXIF hold UTF-8 or, from older programs, Windows-1252, and seldom say which."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("cp1252", "replace")

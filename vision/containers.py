"""What can be told about a file from its structure, before any pixels are decoded."""

from collections.abc import Iterator

_JXL_CODESTREAM = b"\xff\x0a"
_JXL_CONTAINER = b"\0\0\0\x0cJXL "
_JXL_RATIOS = (1, 12 / 10, 4 / 3, 3 / 2, 16 / 9, 5 / 4, 2)
_MAX_BOXES = 1000


def is_jxl(data: bytes) -> bool:
    return data.startswith((_JXL_CODESTREAM, _JXL_CONTAINER))


def ends_early(data: bytes) -> bool:
    """Whether a HEIC, AVIF or JPEG XL file is cut off, even if its thumbnail is whole."""
    pictures = (b"meta", b"mdat", b"jxlc", b"jxlp")
    return any(kind in pictures and end > len(data) for kind, _, end in _boxes(data))


def jxl_size(data: bytes) -> tuple[int, int]:
    """Width and height, which the JPEG XL plugin tells only after it has decoded everything."""
    skipped = {b"jxlc": 0, b"jxlp": 4}
    start = next((at + skipped[kind] for kind, at, _ in _boxes(data) if kind in skipped), 0)
    bits = int.from_bytes(data[start + len(_JXL_CODESTREAM) : start + 16], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, taken = divmod(bits, 1 << count)
        return taken

    def side() -> int:
        return 8 * (take(5) + 1) if small else take((9, 13, 18, 30)[take(2)]) + 1

    small = take(1)
    height, ratio = side(), take(3)
    return int(height * _JXL_RATIOS[ratio - 1]) if ratio else side(), height


def _boxes(data: bytes) -> Iterator[tuple[bytes, int, int]]:
    """The kind of each outer box of an ISO media file, and where its content starts and ends."""
    if data[4:8] not in (b"ftyp", b"JXL "):
        return
    start = 0
    for _ in range(_MAX_BOXES):
        length, header = int.from_bytes(data[start : start + 4]), 8
        if length == 1:
            length, header = int.from_bytes(data[start + 8 : start + 16]), 16
        yield data[start + 4 : start + 8], start + header, start + length
        start += length
        if length < header or start >= len(data):
            return

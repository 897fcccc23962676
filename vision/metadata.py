"""The keywords, names, title, caption and date that people and cameras gave a photo."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from unicodedata import normalize

from ..errors import InputError
from . import xmp
from .blocks import Blocks, read_blocks

MAX_KEYWORDS = 1000
MAX_KEYWORD_LENGTH = 200
MAX_TEXT_LENGTH = 10_000

_PEOPLE_LEVELS = frozenset(
    (
        *("people", "persons", "faces", "names", "who", "personen", "gesichter", "personnes"),
        *("personas", "persone", "pessoas", "personer", "osoby", "люди", "人物", "사람"),
    )
)
_REGIONS = "{http://www.metadataworkinggroup.com/schemas/regions/}"
_WINDOWS_NAME = "{http://ns.microsoft.com/photo/1.2/t/Region#}PersonDisplayName"
_PERSON_SHOWN = "{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}PersonInImage"
_HEADLINE = "{http://ns.adobe.com/photoshop/1.0/}Headline"
_DATE_TAKEN = "{http://ns.adobe.com/exif/1.0/}DateTimeOriginal"
_DATE_CREATED = "{http://ns.adobe.com/photoshop/1.0/}DateCreated"
_DATE_DIGITISED = "{http://ns.adobe.com/xap/1.0/}CreateDate"

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ufffe\uffff]")
_DATE = re.compile(r"(\d{4})[-:/]?(\d\d)?[-:/]?(\d\d)?[T ]?(\d\d)?:?(\d\d)?:?(\d\d)?")
# What cameras put where the caption belongs.
_CAMERA_CAPTION = re.compile(
    r"(\w+ )?(digital (still )?camera|dsc|camera pictures)|default|dcim[\\/].*", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Metadata:
    """What a photo's file and sidecar say, less kintag's own output."""

    keywords: tuple[str, ...] = ()
    people: tuple[str, ...] = ()
    """Names from face regions and People hierarchies. They are not among the keywords."""
    title: str | None = None
    caption: str | None = None
    taken: datetime | None = None
    """By the clock of the place, with no time zone."""
    flat: tuple[str, ...] = field(default=(), repr=False, compare=False)
    """The words that stand only in a flat list, where other programs copy kintag's tags to."""

    def has_most_of(self, written: Iterable[str]) -> bool:
        """Whether the flat list looks as if a program had copied these tags to it."""
        keys = _keys(written)
        return 2 * len(keys & _keys(self.flat)) >= len(keys)

    def own_keywords(self, written: Iterable[str], given: Iterable[str]) -> tuple[str, ...]:
        """The keywords, knowing what kintag has `written` and the user had `given` before."""
        flat = _keys(self.flat)
        echoes = (flat - _keys(self.keywords)) | (flat & _keys(written))
        return _distinct((*self.keywords, *self.flat), echoes - _keys(given))


@dataclass
class _Found:
    """Everything that was read, with the most trusted first."""

    flat: list[str] = field(default_factory=list)
    paths: list[list[str]] = field(default_factory=list)
    people: list[str] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)
    captions: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)


def read_metadata(data: bytes, sidecar: bytes | None = None) -> Metadata:
    """Merge a sidecar with the XMP, IPTC and EXIF in a file. A damaged part counts as empty."""
    blocks = read_blocks(data)
    found = _Found()
    for packet in filter(None, (sidecar, blocks.xmp)):
        with suppress(InputError):
            _add_xmp(found, xmp.parse(packet))
    _add_blocks(found, blocks)

    flat = [word for word in map(_clean, found.flat) if not _is_path(word)]
    paths = [_levels(path) for path in found.paths]
    paths += [_levels(re.split("[|/]", word)) for word in found.flat if _is_path(_clean(word))]
    ours = [path for path in paths if path and path[0].lower() == xmp.OWN_ROOT]
    theirs = [path for path in paths if path and path[0].lower() != xmp.OWN_ROOT]
    echoes = _keys([xmp.OWN_ROOT, *(path[-1] for path in ours)])
    names = [path[-1] for path in theirs if _keys(path[:-1]) & _PEOPLE_LEVELS]
    people = _distinct([*map(_clean, found.people), *names], set())
    # darktable files its own bookkeeping, such as the format, under its name.
    levels = [level for path in theirs if path[0] != "darktable" for level in path]
    keywords = [word for word in flat if _key(word) not in echoes] + levels
    captions = (text for text in map(_clean, found.captions) if not _CAMERA_CAPTION.fullmatch(text))
    return Metadata(
        _distinct(keywords, _keys(people)),
        people,
        _first(map(_clean, found.titles)),
        _first(captions),
        next(_dates(found.dates), None),
        _distinct(flat, _keys([xmp.OWN_ROOT, *people, *levels])),
    )


def _add_xmp(found: _Found, root: xmp.Element) -> None:
    found.flat += xmp.values(root, xmp.SUBJECT)
    for name, separator in xmp.HIERARCHIES.items():
        found.paths += [path.split(separator) for path in xmp.values(root, name)]
    found.people += xmp.values(root, _PERSON_SHOWN)
    for item in root.iterfind(f".//{_REGIONS}RegionList/*/{xmp.RDF}li"):
        kind, name = (xmp.field(item, _REGIONS + part) for part in ("Type", "Name"))
        if kind in ("Face", "", "Pet"):
            (found.flat if kind == "Pet" else found.people).append(name)
    for item in root.iterfind(f".//{{*}}Regions/*/{xmp.RDF}li"):
        found.people.append(xmp.field(item, _WINDOWS_NAME))
    found.titles += xmp.values(root, f"{xmp.DC}title") + xmp.values(root, _HEADLINE)
    found.captions += xmp.values(root, f"{xmp.DC}description")
    for name in (_DATE_TAKEN, _DATE_CREATED, _DATE_DIGITISED):
        found.dates += xmp.values(root, name)


def _add_blocks(found: _Found, blocks: Blocks) -> None:
    # IPTC cuts a keyword off at 64 bytes, and XMP then has it whole.
    whole = {word.encode()[:64].decode(errors="ignore") for word in found.flat}
    found.flat += [word for word in blocks.keywords if word not in whole]
    found.titles += blocks.titles
    found.captions += blocks.captions
    found.dates += blocks.dates


def _clean(text: str) -> str:
    return " ".join(normalize("NFC", _CONTROLS.sub(" ", text[:MAX_TEXT_LENGTH])).split())


def _is_path(word: str) -> bool:
    """Some programs put a whole path among the flat keywords. A slash may be part of a word."""
    top, slash, _ = word.lower().partition("/")
    return "|" in word or (bool(slash) and (top == xmp.OWN_ROOT or top in _PEOPLE_LEVELS))


def _levels(path: Iterable[str]) -> list[str]:
    return [level for level in map(_clean, path) if level]


def _key(word: str) -> str:
    return word.casefold()


def _keys(words: Iterable[str]) -> set[str]:
    return set(map(_key, words))


def _distinct(words: Iterable[str], without: set[str]) -> tuple[str, ...]:
    spellings: dict[str, str] = {}
    for word in words:
        if 0 < len(word) <= MAX_KEYWORD_LENGTH and _key(word) not in without:
            spellings.setdefault(_key(word), word)
    return tuple(spellings.values())[:MAX_KEYWORDS]


def _first(texts: Iterable[str]) -> str | None:
    return next(filter(None, texts), None)


def _dates(texts: Iterable[str]) -> Iterator[datetime]:
    for text in texts:
        if match := _DATE.match(text.strip()):
            year, month, day, hour, minute, second = (int(part or 0) for part in match.groups())
            # A camera whose clock was never set writes zeros.
            with suppress(ValueError):
                yield datetime(year, month or 1, day or 1, hour, minute, second)

"""XMP as photo programs write it: safe parsing, and the values of a property."""

from collections.abc import Iterator

from lxml import etree

from ..errors import InputError

Element = etree._Element

MAX_XMP_BYTES = 32_000_000
OWN_ROOT = "kintag"
"""The top of the hierarchy that holds kintag's tags."""

OWN_NAMESPACE = "{urn:kintag:xmp/}"

RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
DC = "{http://purl.org/dc/elements/1.1/}"
SUBJECT = f"{DC}subject"
LIGHTROOM_PATHS = "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject"
DIGIKAM_PATHS = "{http://www.digikam.org/ns/1.0/}TagsList"
HIERARCHIES = {
    LIGHTROOM_PATHS: "|",
    DIGIKAM_PATHS: "/",
    "{http://ns.microsoft.com/photo/1.0/}LastKeywordXMP": "/",
    "{http://ns.microsoft.com/photo/1.0}LastKeywordXMP": "/",
    "{http://ns.iview-multimedia.com/mediapro/1.0/}CatalogSets": "|",
}
"""The properties that list keywords as paths, each with its separator."""

_WAY_OUT = "Have the program that made it write it again, or delete it."


def parse(packet: bytes) -> Element:
    """A packet's root. Nothing outside the packet is read, and no entity is expanded."""
    if len(packet) > MAX_XMP_BYTES:
        raise InputError(f"it is larger than {MAX_XMP_BYTES // 10**6} MB. {_WAY_OUT}")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False)
    try:
        root = etree.fromstring(packet, parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"it is not well-formed XML ({error.msg}). {_WAY_OUT}") from error
    if root.getroottree().docinfo.internalDTD is not None:
        raise InputError(f"it has a DOCTYPE, which XMP doesn't allow. {_WAY_OUT}")
    if next(root.iter(f"{RDF}RDF"), None) is None:
        raise InputError(f"it is not XMP. {_WAY_OUT}")
    return root


def descriptions(root: Element) -> list[Element]:
    """The elements that hold the photo's own properties, and not those of its ingredients."""
    return [each for rdf in root.iter(f"{RDF}RDF") for each in rdf.iterfind(f"{RDF}Description")]


def items(root: Element, name: str) -> Iterator[Element]:
    """The elements that hold a property's values: the items of its list, or else itself."""
    for description in descriptions(root):
        for element in description.iterfind(name):
            listed = element.findall(f"*/{RDF}li") or [element]
            yield from sorted(listed, key=lambda item: "x-default" not in item.values())


def values(root: Element, name: str) -> list[str]:
    """A property's texts, with that of the default language first."""
    attributes = [description.get(name) for description in descriptions(root)]
    texts = (*attributes, *(item.text for item in items(root, name)))
    return [text for text in texts if text and text.strip()]


def field(structure: Element, name: str) -> str:
    """A field of a structure, which may be an attribute or an element, at any depth."""
    for element in structure.iter(etree.Element):
        if value := element.text if element.tag == name else element.get(name):
            return value
    return ""


def is_ours(path: str | None, separator: str) -> bool:
    """Whether a keyword's path lies in kintag's hierarchy."""
    return (path or "").partition(separator)[0].strip().lower() == OWN_ROOT


def says_more_than_our_tags(root: Element) -> bool:
    """False for a sidecar that kintag made, until another program adds to it."""
    names = {
        name
        for each in descriptions(root)
        for name in (*map(str, each.attrib), *(str(child.tag) for child in each))
    }
    return any(
        not name.startswith((RDF, OWN_NAMESPACE)) for name in names - HIERARCHIES.keys()
    ) or any(
        not is_ours(path, separator)
        for name, separator in HIERARCHIES.items()
        for path in values(root, name)
    )

"""Putting tags under the `kintag` hierarchy of an XMP packet, and touching nothing else."""

import re
from collections.abc import Collection, Iterable, Sequence

from lxml import etree

from ..corpus.words import fold
from ..errors import InputError
from ..vision import xmp
from ..vision.xmp import Element

FORMAT = 1
"""The version of what kintag puts into a sidecar."""

_FORMAT = f"{xmp.OWN_NAMESPACE}Format"
_TOOLKIT = "{adobe:ns:meta/}xmptk"
_BLANK = b"""<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="kintag">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
 </rdf:RDF>
</x:xmpmeta>
"""
# The separators of hierarchies, and what XML can't hold.
_UNWRITABLE = re.compile("[|/\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def leaves(words: Iterable[str]) -> list[str]:
    """Tags as a sidecar holds them. They are sorted, so that a change of score changes nothing."""
    return sorted({_UNWRITABLE.sub("-", " ".join(word.split())) for word in words} - {""})


def with_tags(
    packet: bytes | None, words: Sequence[str], own: Collection[str] | None
) -> bytes | None:
    """A sidecar with these `leaves` as kintag's tags. None stands for there being no sidecar.

    A tag that goes also leaves the flat keywords, if a program has plainly copied it there and
    it is not among the user's `own`. Where those aren't known, the flat keywords all stay.
    """
    root = xmp.parse(packet if packet and packet.strip() else _BLANK)
    if any(each.strip() != str(FORMAT) for each in xmp.values(root, _FORMAT)):
        raise InputError("a newer kintag wrote to it. Upgrade kintag.")
    before = etree.tostring(root)
    dropped: set[str] = set()
    for name, separator in xmp.HIERARCHIES.items():
        dropped |= _prune(root, name, separator, words)
    if own is not None:
        _prune_flat(root, dropped, words, own)
    if words:
        _add(root, xmp.LIGHTROOM_PATHS, words)
        # Where digiKam's own list is there, programs prefer it to Lightroom's.
        if xmp.values(root, xmp.DIGIKAM_PATHS):
            _add(root, xmp.DIGIKAM_PATHS, words)
        if not xmp.values(root, _FORMAT):
            _new_property(root, _FORMAT, "kintag").text = str(FORMAT)
    else:
        _remove_format(root)
    if etree.tostring(root) == before:
        return packet
    if not words and root.get(_TOOLKIT) == "kintag" and not xmp.says_more_than_our_tags(root):
        return None
    declared = (packet or _BLANK).lstrip(b"\xef\xbb\xbf").startswith(b"<?xml")
    return etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=declared) + b"\n"


def _prune(root: Element, name: str, separator: str, words: Sequence[str]) -> set[str]:
    """Remove the entries of ours that aren't among `words`, and return their words."""
    dropped = set()
    for item in list(xmp.items(root, name)):
        word = (item.text or "").partition(separator)[2]
        if xmp.is_ours(item.text, separator) and word not in words and (word or not words):
            dropped.add(fold(word))
            _remove(item)
    return dropped


def _prune_flat(
    root: Element, dropped: set[str], words: Sequence[str], own: Collection[str]
) -> None:
    flat = [(item, fold(item.text or "")) for item in xmp.items(root, xmp.SUBJECT)]
    copies = {f"{xmp.OWN_ROOT}{separator}{word}" for word in dropped for separator in "|/"}
    # A program that flattens a hierarchy copies its top as well.
    if any(word == xmp.OWN_ROOT for _, word in flat):
        copies |= (dropped - set(map(fold, own))) | (set() if words else {xmp.OWN_ROOT})
    for item, word in flat:
        if word in copies:
            _remove(item)


def _add(root: Element, name: str, words: Sequence[str]) -> None:
    present = set(xmp.values(root, name))
    paths = [f"{xmp.OWN_ROOT}{xmp.HIERARCHIES[name]}{word}" for word in words]
    if missing := [path for path in paths if path not in present]:
        listed = _list_of(root, name)
        for path in missing:
            _append(listed, f"{xmp.RDF}li").text = path


def _list_of(root: Element, name: str) -> Element:
    """A property's list. A lone value, which some programs write, becomes its first item."""
    lone = xmp.values(root, name)
    for description in xmp.descriptions(root):
        if (listed := description.find(f"{name}/*")) is not None:
            return listed
    for description in xmp.descriptions(root):
        description.attrib.pop(name, None)
        for element in description.findall(name):
            description.remove(element)
    listed = _append(_new_property(root, name, "lr"), f"{xmp.RDF}Bag")
    for text in lone:
        _append(listed, f"{xmp.RDF}li").text = text
    return listed


def _new_property(root: Element, name: str, prefix: str) -> Element:
    if not xmp.descriptions(root):
        _append(next(root.iter(f"{xmp.RDF}RDF")), f"{xmp.RDF}Description").set(
            f"{xmp.RDF}about", ""
        )
    description = xmp.descriptions(root)[0]
    namespace = etree.QName(name).namespace or ""
    known = namespace in description.nsmap.values()
    return _append(description, name, None if known else {prefix: namespace})


def _remove_format(root: Element) -> None:
    for description in xmp.descriptions(root):
        description.attrib.pop(_FORMAT, None)
        for element in description.findall(_FORMAT):
            _remove(element)


def _append(parent: Element, tag: str, prefixes: dict[str, str] | None = None) -> Element:
    """A last child, on a line of its own."""
    depth = sum(1 for _ in parent.iterancestors())
    closing = "\n" + " " * depth
    if len(parent):
        closing, parent[-1].tail = parent[-1].tail, parent.text
    else:
        parent.text = closing + " "
    child = etree.SubElement(parent, tag, nsmap=prefixes)
    child.tail = closing
    return child


def _remove(element: Element) -> None:
    """Remove an element, and the list and the property that it leaves empty."""
    parent, previous = element.getparent(), element.getprevious()
    assert parent is not None
    if previous is not None:
        previous.tail = element.tail
    parent.remove(element)
    if not len(parent) and parent.tag != f"{xmp.RDF}Description":
        _remove(parent)

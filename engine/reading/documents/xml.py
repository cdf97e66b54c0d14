"""XML as a tree of elements. Nothing that it refers to is fetched or expanded."""

import re
from xml.etree.ElementTree import Element, ParseError

from engine.errors import SightcastError

_OPENING = re.compile(r"\s*<([?!]|[\w:-]+(\s+[\w:-]+\s*=[^>]*)?/?>\s*<)")


def is_xml(text: str) -> bool:
    return bool(_OPENING.match(text))


def parse_xml(text: str) -> Element:
    """Namespaces are taken off the names of the elements."""
    from defusedxml import DefusedXmlException, ElementTree

    try:
        root = ElementTree.fromstring(text.strip(), forbid_dtd=True)
    except DefusedXmlException as error:
        raise SightcastError("The XML declares a DTD or entities, which are not read.") from error
    except ParseError as error:
        line = error.position[0]
        raise SightcastError(f"The XML is damaged or incomplete at line {line}.") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def text_at(parent: Element, path: str) -> str:
    return (parent.findtext(path) or "").strip()

"""Build XML with ElementTree, which escapes all text."""

import re
from decimal import Decimal
from xml.etree import ElementTree as ET

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")  # XML 1.0 cannot represent these


def create_element(tag: str, /, *content: ET.Element | str, **attributes: str) -> ET.Element:
    """Return an element whose children and text are `content`."""
    element = ET.Element(tag, attributes)
    element.extend(item for item in content if isinstance(item, ET.Element))
    element.text = CONTROL_CHARACTERS.sub("", "".join(item for item in content if isinstance(item, str)))
    return element


def serialize_xml(root: ET.Element) -> bytes:
    ET.indent(root)
    return bytes(ET.tostring(root, encoding="utf-8", xml_declaration=True))


def format_number(number: float) -> str:
    """Return `number` with a decimal point, an ASCII minus, and no exponent or thousands separator."""
    return format(Decimal(f"{number:.15g}"), "f")

"""Read a sheet's hidden rows and vertically merged cells from the workbook's XML.

Calamine reads the values, but reports neither hidden rows nor, for an ods file, merged cells.
"""

import posixpath
import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import XMLParser, fromstring
from zipfile import ZipFile

from coursekit.errors import CourseError

UNSUPPORTED_WORKBOOK_MESSAGE = "hidden rows cannot be detected in this workbook format. Save it as xlsx."
ODS_NAMESPACE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
MAX_SHEET_ROW_COUNT = 2**20


@dataclass
class Layout:
    """Row numbers start at 1. Column indexes start at 0, at the first non-empty column."""

    hidden: set[int] = field(default_factory=set)
    merged: dict[int, dict[int, int]] = field(default_factory=dict)  # the last row, by first row and column


def read_layout(workbook: ZipFile, sheet: str, column_offset: int) -> Layout:
    handler: _LayoutHandler
    if "xl/workbook.xml" in workbook.namelist():
        member, handler = _find_sheet_member(workbook, sheet), _ExcelHandler(sheet, column_offset)
    elif "content.xml" in workbook.namelist():
        member, handler = "content.xml", _OpenDocumentHandler(sheet, column_offset)
    else:
        raise CourseError(UNSUPPORTED_WORKBOOK_MESSAGE)
    parser = XMLParser(target=handler)  # builds no tree, so a long sheet takes no memory
    with workbook.open(member) as xml:
        while chunk := xml.read(2**20):
            parser.feed(chunk)
    return handler.layout


def _find_sheet_member(workbook: ZipFile, sheet: str) -> str:
    sheets = fromstring(workbook.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    (relationship_id,) = (
        value
        for element in sheets
        if element.get("name") == sheet
        for key, value in element.items()
        if key.endswith("}id")
    )
    relationships = fromstring(workbook.read("xl/_rels/workbook.xml.rels"))
    (target,) = (
        relationship.attrib["Target"]
        for relationship in relationships
        if relationship.get("Id") == relationship_id
    )
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


class _LayoutHandler:
    def __init__(self, sheet: str, column_offset: int) -> None:
        self.sheet, self.column_offset = sheet, column_offset
        self.row_number, self.layout = 0, Layout()

    def add_merged_range(self, first_row: int, last_row: int, column: int) -> None:
        if last_row > first_row and column >= self.column_offset:
            self.layout.merged.setdefault(first_row, {})[column - self.column_offset] = last_row


class _ExcelHandler(_LayoutHandler):
    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag.endswith("}row"):
            self.row_number = int(attributes.get("r", self.row_number + 1))
            if attributes.get("hidden") in ("1", "true") or float(attributes.get("ht", 1)) == 0:
                self.layout.hidden.add(self.row_number)
        elif tag.endswith("}mergeCell") and (
            match := re.match(r"([A-Z]+)(\d+):[A-Z]+(\d+)", attributes["ref"])
        ):
            column = sum(
                26**exponent * (ord(letter) - ord("@")) for exponent, letter in enumerate(match[1][::-1])
            )
            self.add_merged_range(int(match[2]), int(match[3]), column - 1)


class _OpenDocumentHandler(_LayoutHandler):
    """One XML file holds every sheet, and one element can represent many repeated rows."""

    is_in_sheet, column = False, 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == f"{ODS_NAMESPACE}table":
            self.is_in_sheet = attributes.get(f"{ODS_NAMESPACE}name") == self.sheet
        elif self.is_in_sheet and tag == f"{ODS_NAMESPACE}table-row":
            first, self.column = self.row_number + 1, 0
            self.row_number += int(attributes.get(f"{ODS_NAMESPACE}number-rows-repeated", 1))
            if attributes.get(f"{ODS_NAMESPACE}visibility", "visible") != "visible":
                self.layout.hidden.update(range(first, min(self.row_number, first + MAX_SHEET_ROW_COUNT) + 1))
        elif self.is_in_sheet and tag.endswith("table-cell"):  # includes covered-table-cell
            height = int(attributes.get(f"{ODS_NAMESPACE}number-rows-spanned", 1))
            self.add_merged_range(self.row_number, self.row_number + height - 1, self.column)
            self.column += int(attributes.get(f"{ODS_NAMESPACE}number-columns-repeated", 1))

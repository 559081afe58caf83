"""Reject columns that identify people, by their heading or by the format of their values."""

import re
from collections import Counter
from collections.abc import Sequence

from coursekit.errors import CourseError
from coursekit.importers.body import sample_filled_cells
from coursekit.importers.header import normalize_cell

IDENTIFIER_HEADING = (
    r"u?id|(student|pupil|candidate|patient|matric\w*|roll|phone) (no|nr|num|number|code)|matrikel\w*"
)
PERSON_HEADING = (
    r"(sur|fore|first|last|full|user|nick|vor|nach)?names?|e?mail( address)?|login|initials|nom|prénom"
    r"|nombre|apellidos?|(cog)?nome|naam|student|pupil|candidate|patient|participant|person|who"
    r"|имя|фамилия|фио|姓名|氏名|名前|이름"
)
IDENTIFIER_VALUE = re.compile(r"[A-Za-z]{0,3}\d{6,}|0\d{3,}")
MIN_SAME_WIDTH_FRACTION = 0.8  # a spreadsheet drops leading zeros, which shortens some identifiers


def has_identifier_values(cells: Sequence[object]) -> bool:
    """Test for fixed-width codes: six or more digits, or a leading zero. Rounded amounts are not codes."""
    values = [normalize_cell(cell) for cell in sample_filled_cells(cells)]
    widths = Counter(len(value) for value in values if IDENTIFIER_VALUE.fullmatch(value))
    is_fixed_width = bool(widths) and max(widths.values()) >= MIN_SAME_WIDTH_FRACTION * len(values)
    return is_fixed_width and sum(value.endswith("0") for value in values) <= len(values) / 2


def reject_identifier(name: str, cells: Sequence[object], is_text: bool) -> None:
    """Raise for an identifier column. Only the heading can reveal short codes or repeated names."""
    heading = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()
    # Among numbers, "Student" is an identifier, but "Cost per student" is not.
    prefix = "(.* )?" if is_text else ""
    if re.fullmatch(rf"(.* )?({IDENTIFIER_HEADING})|{prefix}({PERSON_HEADING})", heading):
        reason = f"the heading '{name}' suggests names or identifiers"
    elif has_identifier_values(cells):
        example = normalize_cell(sample_filled_cells(cells)[0])
        reason = f"column '{name}' has fixed-width codes such as {example}, which suggests identifiers"
    else:
        return
    raise CourseError(
        f"{reason}, and the column would be published. Choose another column or, if it identifies nobody, "
        f'add --not-identifier "{name}".'
    )

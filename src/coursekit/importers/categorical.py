"""Parse a text column as groups, and reject groups that could identify a person once published."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

from coursekit.errors import CourseError
from coursekit.importers.header import normalize_cell
from coursekit.importers.numeric import MISSING_MARKERS, get_cell_text

MAX_GROUP_COUNT = 8  # more do not fit on a slide
MIN_GROUP_SIZE = 3  # in a group of two, each member could infer the other's values
MAX_LABEL_LENGTH = 60


def read_groups(
    name: str, cells: Sequence[object], row_numbers: Sequence[int]
) -> tuple[list[str], list[str]]:
    """Return each row's group ("" if missing) and notes. Case and a final period are ignored."""
    label_by_key: dict[str, str] = {}
    group_by_cell, notes = {}, []
    for cell, count in Counter(map(get_cell_text, cells)).most_common():
        label = normalize_cell(cell)
        if label.lower() in MISSING_MARKERS - {"none"}:  # "None" is a valid treatment group
            group_by_cell[cell] = ""
            if label:
                notes.append(f"in column '{name}', '{label}' counts as missing ({count:,} of the rows).")
            continue
        key = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        group_by_cell[cell] = label_by_key.setdefault(key, label)
        if group_by_cell[cell] != label:
            notes.append(f"in column '{name}', '{label}' was read as '{group_by_cell[cell]}'.")
    groups = [group_by_cell[get_cell_text(cell)] for cell in cells]
    filled_count, labels = len(groups) - groups.count(""), list(label_by_key.values())
    is_personal = any(re.search(r"\S@\S|\d{6}", label) or len(label) > MAX_LABEL_LENGTH for label in labels)
    if is_personal or len(labels) > max(filled_count / 2, 2):
        raise CourseError(
            f"column '{name}' is neither numbers nor a few groups: "
            f"row {row_numbers[groups.index(labels[0])]} has '{labels[0][:MAX_LABEL_LENGTH]}', "
            f"one of {len(labels):,} different values. Names, identifiers and comments are never "
            "published. If these are measurements, leave only the number in each cell."
        )
    if len(labels) > MAX_GROUP_COUNT:
        raise CourseError(
            f"column '{name}' has {len(labels):,} groups. Merge them into {MAX_GROUP_COUNT} or fewer."
        )
    return groups, notes


def reject_small_groups(groups: Mapping[str, Sequence[str]], row_numbers: Sequence[int]) -> None:
    """Raise for a small group or a rare combination of groups, whose members' values could be inferred."""
    for names in [*([name] for name in groups), list(groups)]:
        combinations = list(zip(*(groups[name] for name in names), strict=True))
        for labels, size in Counter(combinations).items():
            if size < MIN_GROUP_SIZE and any(labels):
                pairs = zip(names, labels, strict=True)
                condition = " and ".join(f"'{name}' is '{label}'" for name, label in pairs)
                raise CourseError(
                    f"{condition} in row {row_numbers[combinations.index(labels)]} and "
                    f"{['no', 'one'][size - 1]} other, which could identify someone. Merge small groups, or "
                    "exclude rows with --skip-rows. If the rows are not people, add --small-groups."
                )

"""Classify rows by their unselected cells: as summaries, as irregular, or as observations."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from coursekit.importers.body import SAMPLE_SIZE
from coursekit.importers.identifiers import has_identifier_values
from coursekit.importers.numeric import is_text
from coursekit.importers.summary_rows import ALPHA_IRREGULAR, ALPHA_LABELLED, ALPHA_UNLABELLED
from lessonlib.inputs import FloatArray

SUMMARY_LABEL = re.compile(
    r"\b((sub)?tota(l|ls|le|les|ux|al)|sum|summa|suma|somm[ae]|mean|average|avg|median[ae]?|médiane|overall"
    r"|std|stdev|deviation|variance|m(ax|in)imum|highest|lowest|possible|out of|moyenne|m[eé]dia|promedio"
    r"|gemiddelde?|średnia|razem|итого|всего|среднее)\b|gesamt|summe\b|mittelwert|durchschnitt|[合小总總][計计]|平均"
    r"|\b(max|min|full|total|pass)\W*(marks?|points?|pts|scores?|grades?)\b|\b(marks|points) available"
)
MAX_LABEL_LENGTH = 40  # longer text is a comment


class CellType(IntEnum):
    EMPTY = 0
    NUMBER = 1
    CODE = 2
    TEXT = 3


def find_labelled_rows(columns: Sequence[Sequence[object]]) -> dict[int, str]:
    """Return a reason, by row index, for each row with a label such as "Class average"."""
    reasons: dict[int, str] = {}
    for cells in columns:
        texts = [cell.strip().casefold() if isinstance(cell, str) else "" for cell in cells]
        counts = Counter(text for text in texts if not text.isdigit())
        labels = {
            label
            for label, count in counts.items()
            if len(label) <= MAX_LABEL_LENGTH and SUMMARY_LABEL.search(label)
            if count < 3 or len(counts) > len(cells) / 2  # otherwise "Average" is one of a few ratings
        }
        reasons |= {i: f"is labelled '{cells[i]}'" for i, text in enumerate(texts) if text in labels}
    return reasons


def find_unnumbered_rows(first_column: Sequence[object]) -> dict[int, str]:
    """Return a reason, by row index, for each text cell in a column of row numbers, codes or dates."""
    sample = [str(cell).strip() for cell in first_column[:: len(first_column) // SAMPLE_SIZE + 1]]
    pattern, count = Counter(re.sub(r"\d+", "0", text) for text in sample).most_common(1)[0]
    if "0" not in pattern or min(count, len(set(sample))) < 0.75 * len(sample):
        return {}
    return {
        index: f"has '{str(cell)[:MAX_LABEL_LENGTH]}' where other rows have a number"
        for index, cell in enumerate(first_column)
        if not re.search(r"\d", str(cell)) and is_text(cell)
    }


def find_unidentified_rows(columns: Sequence[Sequence[object]]) -> dict[int, str]:
    """Return a reason, by row index, for a first or last row that lacks the identifier of the other rows."""
    return {
        index: "has no identifier, unlike the other rows"
        for cells in columns
        for index in (0, len(cells) - 1)
        if _classify_cell(cells[index]) in (CellType.EMPTY, CellType.TEXT) and has_identifier_values(cells)
    }


def compute_alphas(context_columns: Sequence[Sequence[object]], row_count: int) -> FloatArray:
    """Return each row's significance level, which is higher if its cells differ in type from other rows'."""
    alphas = np.full(row_count, ALPHA_UNLABELLED)
    for cells in context_columns:
        types = np.array([_classify_cell(cell) for cell in cells])
        modal_type = np.bincount(types).argmax()
        alphas = np.maximum(alphas, ALPHA_LABELLED * (types == CellType.TEXT))
        if np.mean(types == modal_type) > 0.6:
            alphas = np.maximum(alphas, ALPHA_IRREGULAR * (types != modal_type))
    return alphas


def confirms_observation(cells: Sequence[object], index: int) -> bool:
    """Test whether the cell at `index` is a group, an email address, a code or a non-summary value."""
    cell = cells[index]
    cell_type, value = _classify_cell(cell), _parse_number(cell)
    if cell_type == CellType.TEXT:
        is_group = is_text(cell) and cells.count(cell) > 2 and len(set(cells)) < len(cells) / 2
        return is_group or "@" in str(cell)
    others = [*cells[:index], *cells[index + 1 :]]
    same_type_count = sum(_classify_cell(other) == cell_type for other in others)
    if cell_type == CellType.EMPTY or same_type_count < len(others) / 2:
        return False
    values = np.array([number for number in map(_parse_number, others) if math.isfinite(number)])
    if math.isnan(value) or not len(values):
        return True
    statistics = (values.mean(), np.median(values), values.sum(), len(values))
    return all(abs(value - statistic) > 0.6 for statistic in statistics)


def _classify_cell(cell: object) -> CellType:
    text = str(cell).strip()
    if not text:
        return CellType.EMPTY
    return CellType.NUMBER if text[0].isdigit() else CellType.CODE if text[-1].isdigit() else CellType.TEXT


def _parse_number(cell: object) -> float:
    try:
        return float(str(cell).strip(" %$€£").replace(",", "."))
    except ValueError:
        return math.nan

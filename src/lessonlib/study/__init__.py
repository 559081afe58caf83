"""Generate the sentences, tables and figures of the lecture that `course new --data` writes."""

from lessonlib.study.linear import LinearStudy
from lessonlib.study.logistic import LogisticStudy, is_yes_or_no
from lessonlib.study.poisson import PoissonStudy, is_count

__all__ = ["LinearStudy", "LogisticStudy", "PoissonStudy", "is_count", "is_yes_or_no"]

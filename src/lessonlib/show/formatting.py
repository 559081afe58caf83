"""Numbers and names that render correctly in a slide's text, maths and notes."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from lessonlib.inputs import validate_integer

MINUS = "−"

# One number, or an array or Series that holds exactly one.
type Scalar = SupportsFloat | ArrayLike


@dataclass(frozen=True, repr=False)
class Markdown:
    """Markdown to be used as written. Quarto would escape a plain string, and so break any maths in it."""

    source: str
    plain: str | None = None  # what `print` shows, if that differs

    def _repr_markdown_(self) -> str:
        return self.source

    def __repr__(self) -> str:
        return self.source if self.plain is None else self.plain

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)


@dataclass(frozen=True, repr=False)
class Number(Markdown):
    """A formatted number. `float` gives the displayed value, for arithmetic that must add up on a slide."""

    value: float = math.nan

    def __float__(self) -> float:
        return self.value


def num(value: Scalar, decimals: int = 2, sig: int | None = None) -> Number:
    """Round a number to `decimals` places, or to `sig` significant digits.

    >>> num(-77.099), num(-0.001), num(-4.9604e-6, sig=3), num(3.988e-39, sig=2)
    (−77.10, 0.00, −0.00000496, 4.0 × 10⁻³⁹)
    """
    number = _validate_scalar(value)
    if not math.isfinite(number):
        return Number("undefined" if math.isnan(number) else MINUS * (number < 0) + "∞", value=number)
    if sig is None and abs(number) < 1e15:
        digits = f"{round(number, decimals):z.{max(decimals, 0)}f}"
        return Number(digits.replace("-", MINUS), value=float(digits))
    mantissa, exponent = _split_scientific(number, 3 if sig is None else sig)
    rounded = Decimal(f"{mantissa}e{exponent}")
    formatted = f"{rounded:f}" if -8 < exponent < 12 else f"{mantissa} × 10{format_superscript(exponent)}"
    return Number(formatted.replace("-", MINUS) if number else "0", value=float(rounded))


def sci(value: Scalar, sig: int = 3) -> Number:
    r"""Format a number in scientific notation, in TeX: for use inside `$...$` only.

    >>> print(sci(-4.9604e-6).source)
    -4.96 \times 10^{-6}
    """
    number = _validate_scalar(value)
    if number == 0 or not math.isfinite(number):
        return num(number, 0)
    mantissa, exponent = _split_scientific(number, sig)
    plain = f"{mantissa} × 10{format_superscript(exponent)}".replace("-", MINUS)
    return Number(rf"{mantissa} \times 10^{{{exponent}}}", plain, float(f"{mantissa}e{exponent}"))


def signed(value: Scalar, decimals: int = 2, sig: int | None = None) -> Number:
    """Format a term of an equation with its sign in front, so that "+ −0.12" never appears.

    >>> signed(1.749), signed(-0.116)
    (+ 1.75, − 0.12)
    """
    formatted = num(value, decimals, sig)
    return Number(
        f"{MINUS if formatted.value < 0 else '+'} {formatted.source.lstrip(MINUS)}", value=formatted.value
    )


def percent(value: Scalar, decimals: int = 0) -> Number:
    """Format a proportion as a percentage.

    >>> percent(0.634), percent(0.9512, 1)
    (63%, 95.1%)
    """
    formatted = num(100 * _validate_scalar(value), decimals)
    if math.isnan(formatted.value):
        return formatted
    return Number(
        rf"{formatted}\%", f"{formatted}%", formatted.value / 100
    )  # a bare % starts a comment in TeX


def p_value(p: Scalar, decimals: int = 3, *, relation: bool = False) -> Number:
    """Format a p-value, never rounded to zero. With `relation` it starts with = or <, to follow "p".

    >>> p_value(0.2224), p_value(0.00022), p_value(0.2224, relation=True)
    (0.222, < 0.001, = 0.222)
    """
    number, minimum = _validate_scalar(p), 10.0**-decimals
    if number < 0 or number > 1:
        raise ValueError(f"p must be in [0, 1]; got {number}")
    if number < minimum:
        return Number(f"< {num(minimum, decimals)}", value=number)
    formatted = num(number, decimals)
    return Number(f"= {formatted}", value=formatted.value) if relation else formatted


def text(value: object) -> Markdown:
    r"""Escape any value as one line of Markdown: nothing in it becomes maths, code, a link or a tag.

    >>> print(text("a|b <i>").source)
    a\|b \<i\>
    """
    plain = " ".join(str(value).split())
    # "(" is harmless by itself, whereas "\(" opens maths in some Markdown parsers.
    return Markdown(re.sub(r"[!-')-+\-./:-@\[-`{-~]", r"\\\g<0>", plain), plain)


def format_superscript(power: int) -> str:
    return str(power).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))


def _split_scientific(number: float, sig: int) -> tuple[str, int]:
    mantissa, exponent = f"{number:z.{validate_integer(sig, 'sig', 1) - 1}e}".split("e")
    return mantissa, int(exponent)


def _validate_scalar(value: Scalar) -> float:
    array = np.asarray(value)
    if array.size != 1:
        raise ValueError(f"expected one number, not {array.size}; pick one, as in fit.coef[1]")
    if not hasattr(array.item(), "__float__"):
        raise ValueError(f"expected a number, not {value!r}")
    return float(array.item())

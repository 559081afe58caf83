"""Format a model's terms in mathematical notation: `I(area**2)` as area², in plain text or in TeX."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from lessonlib.show.formatting import MINUS, format_superscript

SUM, PRODUCT, POWER, ATOM = range(4)  # operator precedence, lowest first
# Each operator in plain text and in TeX.
OPERATORS: dict[type, tuple[str, str]] = {
    ast.Add: ("+", "+"),
    ast.Sub: (MINUS, "-"),
    ast.Mult: ("×", r"\times"),
    ast.Div: ("/", "/"),
    ast.FloorDiv: ("//", "//"),
    ast.Mod: ("mod", r"\bmod"),
    ast.BitAnd: ("and", r"\text{ and }"),
    ast.BitOr: ("or", r"\text{ or }"),
    ast.Eq: ("=", "="),
    ast.NotEq: ("≠", r"\ne"),
    ast.Lt: ("<", r"\lt"),
    ast.LtE: ("≤", r"\le"),
    ast.Gt: (">", r"\gt"),
    ast.GtE: ("≥", r"\ge"),
}
MATH_MODE_SYMBOLS = {plain: f"{{{tex}}}" for plain, tex in OPERATORS.values() if plain in "<>≤≥"} | {
    "%": r"{\%}"
}


class TermFactor(NamedTuple):
    """One factor of the product that makes a column: an expression, or one of its levels."""

    expression: ast.expr
    level: Any = None


@dataclass(frozen=True)
class TermFormatter:
    """A formatter of terms that substitutes `symbols` for the variables."""

    symbols: Mapping[str, str]
    tex: bool = False

    def format_product(self, factors: Sequence[TermFactor]) -> str:
        formatted = [self._format_factor(factor) for factor in factors]
        if len(formatted) == 1 and not self.tex:
            return formatted[0][0]
        return (r"\," if self.tex else " × ").join(_parenthesize(item, POWER) for item in formatted)

    def format_expression(self, node: ast.expr) -> str:
        return self._format_node(node)[0]

    def _format_factor(self, factor: TermFactor) -> tuple[str, int]:
        text, precedence = self._format_node(factor.expression)
        if factor.level is None:
            return text, precedence
        if factor.level is not True:
            level = self._format_name(str(factor.level))
            # A short level such as "yes" needs its variable's name.
            is_descriptive = self.tex and isinstance(factor.level, str) and len(factor.level) > 3
            text, precedence = (
                (level if is_descriptive else f"{_parenthesize((text, precedence), PRODUCT)} = {level}"),
                SUM,
            )
        return (f"[{text}]", ATOM) if self.tex else (text, precedence)

    def _format_node(self, node: ast.expr) -> tuple[str, int]:
        match node:
            case ast.Name(name) | ast.Call(ast.Name("Q"), [ast.Constant(str(name))]) if name in self.symbols:
                return self.symbols[name], ATOM
            case ast.Call(ast.Name("I" | "C"), [operand, *_]):
                return self._format_node(operand)
            case ast.Constant(value):
                return self._format_name(value) if isinstance(value, str) else str(value), ATOM
            case ast.BinOp(left, ast.Pow(), right):
                base, power = _parenthesize(self._format_node(left), ATOM), self._format_node(right)
                if self.tex:
                    return f"{base}^{{{power[0]}}}", POWER
                return base + (
                    format_superscript(int(power[0]))
                    if power[0].isdecimal()
                    else f"^{_parenthesize(power, ATOM)}"
                ), POWER
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]) if (
                type(operator) in OPERATORS
            ):
                precedence = (
                    PRODUCT if isinstance(operator, ast.Mult | ast.Div | ast.FloorDiv | ast.Mod) else SUM
                )
                is_logical = isinstance(operator, ast.BitAnd | ast.BitOr)
                sides = (
                    _parenthesize(self._format_node(left), precedence + is_logical),
                    _parenthesize(self._format_node(right), precedence + 1),
                )
                return f" {OPERATORS[type(operator)][self.tex]} ".join(sides), precedence
            case ast.UnaryOp(ast.USub(), operand):
                return OPERATORS[ast.Sub][self.tex] + _parenthesize(self._format_node(operand), PRODUCT), SUM
            case ast.UnaryOp(ast.Invert(), operand):
                return (r"\text{not }" if self.tex else "not ") + _parenthesize(
                    self._format_node(operand), ATOM
                ), SUM
            case ast.Subscript(operand, ast.Constant(int(position))):
                return f"{_parenthesize(self._format_node(operand), ATOM)}[{position}]", ATOM
            case ast.Call(
                ast.Name(name) | ast.Attribute(ast.Name("np" | "numpy" | "pd"), name), operand, keywords
            ):
                return self._format_call(name, operand, keywords), ATOM
            case ast.Call(ast.Attribute(first, name), rest, keywords):
                return self._format_call(name, [first, *rest], keywords), ATOM
        return self._format_name(ast.unparse(node)), ATOM if isinstance(
            node, ast.List | ast.Attribute
        ) else SUM

    def _format_call(self, name: str, positional: Sequence[ast.expr], keywords: Sequence[ast.keyword]) -> str:
        options = [
            f"{self._format_name(str(option.arg))}={self.format_expression(option.value)}"
            for option in keywords
        ]
        arguments = ", ".join([*map(self.format_expression, positional), *options])
        return (
            rf"\sqrt{{{arguments}}}"
            if self.tex and name == "sqrt"
            else f"{self._format_name(name)}({arguments})"
        )

    def _format_name(self, name: str) -> str:
        return format_tex_text(name) if self.tex else name


def format_tex_text(name: str) -> str:
    """Format a name as upright TeX text, dropping special characters: renderers escape them differently."""
    sanitized = " ".join(re.sub(r"[^\w()\[\]+\-–.,/=<>≤≥%]|_", " ", name).split())
    tokens = filter(None, re.split("([<>≤≥%])", sanitized))
    return "".join(MATH_MODE_SYMBOLS.get(token, rf"\text{{{token}}}") for token in tokens) or r"\text{}"


def _parenthesize(formatted: tuple[str, int], minimum: int) -> str:
    text, precedence = formatted
    return text if precedence >= minimum else f"({text})"

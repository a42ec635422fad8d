"""Two ways to write the parts of a formula: text that reads as NumPy, and LaTeX."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from mlpjet.columns.messages import quoted
from mlpjet.graph.nodes import Shape

Index = tuple[int | str, ...]
COMPARISON, SUM, PRODUCT, ATOM = range(4)


class Term(NamedTuple):
    """`binding` says how tightly its outermost operator binds, and so when it needs brackets."""

    text: str
    binding: int = ATOM


class Line(NamedTuple):
    """`left = right`, then a remark. Without `left`, it is a remark alone."""

    left: str = ""
    right: str = ""
    remark: str = ""


class Text:
    dots, arrow = "...", "->"
    signs: ClassVar[dict[str, str]] = {}

    def words(self, text: str) -> str:
        return text

    def name(self, name: str) -> str:
        return name if name.isidentifier() else quoted(name)

    def symbol(self, letter: str, index: Index = ()) -> Term:
        if len(index) > 1 or any(isinstance(each, str) for each in index):
            return Term(f"{letter}[{','.join(map(str, index))}]")
        return Term(letter + "".join(map(str, index)))

    def number(self, value: float) -> Term:
        return Term(f"{value + 0.0:.6g}", PRODUCT if value < 0 else ATOM)

    def array(self, values: np.ndarray) -> str:
        items = (self.array(each) if each.ndim else self.number(each).text for each in values)
        return f"[{', '.join(items)}]"

    def shape(self, shape: Shape) -> str:
        return str(shape)

    def bracketed(self, term: Term, unless_binding: int) -> str:
        return term.text if term.binding >= unless_binding else f"({term.text})"

    def call(self, function: str, *arguments: Term) -> Term:
        return Term(f"{function}({', '.join(each.text for each in arguments)})")

    def operation(self, a: Term, sign: str, b: Term) -> Term:
        binding = {"+": SUM, "-": SUM, ">": COMPARISON, ">=": COMPARISON}.get(sign, PRODUCT)
        if sign == "+" and b.text.startswith("-") and b.binding == PRODUCT:
            return Term(f"{self.bracketed(a, SUM)} - {b.text[1:]}", SUM)
        left = self.bracketed(a, max(binding, SUM))
        return Term(f"{left} {self.signs.get(sign, sign)} {self.bracketed(b, binding + 1)}", binding)

    def page(self, sections: Sequence[Sequence[Line]]) -> str:
        return "\n\n".join("\n".join(self._section(lines)) for lines in sections)

    def _section(self, lines: Sequence[Line]) -> list[str]:
        equations = [f"{line.left} = {line.right}" if line.left else "" for line in lines]
        width = max((len(each) for each in equations if len(each) <= 60), default=0)
        return [
            f"{equation:<{width}}  # {line.remark}"
            if equation and line.remark
            else equation or f"# {line.remark}"
            for equation, line in zip(equations, lines, strict=True)
        ]


_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


class Latex(Text):
    dots, arrow = r"\cdots", r"\to"
    signs: ClassVar[dict[str, str]] = {"@": r"\,", "*": r"\cdot", ">=": r"\ge"}

    def words(self, text: str) -> str:
        return rf"\text{{{text.translate(_ESCAPES)}}}"

    def name(self, name: str) -> str:
        return self.words(super().name(name))

    def symbol(self, letter: str, index: Index = ()) -> Term:
        stem = letter if len(letter) == 1 else self.words(letter)
        return Term(f"{stem}_{{{','.join(map(str, index))}}}" if index else stem)

    def number(self, value: float) -> Term:
        plain = super().number(value)
        digits, _, power = plain.text.partition("e")
        return Term(rf"{digits} \times 10^{{{int(power)}}}", PRODUCT) if power else plain

    def array(self, values: np.ndarray) -> str:
        rows = (
            " & ".join(self.number(each).text for each in row) for row in values.reshape(-1, values.shape[-1])
        )
        return r"\begin{bmatrix} " + r" \\ ".join(rows) + r" \end{bmatrix}"

    def shape(self, shape: Shape) -> str:
        return r"\mathbb{R}^{" + r" \times ".join(map(str, shape)) + "}"

    def operation(self, a: Term, sign: str, b: Term) -> Term:
        return Term(rf"\frac{{{a.text}}}{{{b.text}}}") if sign == "/" else super().operation(a, sign, b)

    def page(self, sections: Sequence[Sequence[Line]]) -> str:
        rows = (" \\\\\n".join(map(self._row, lines)) for lines in sections)
        return "\\begin{aligned}\n" + " \\\\[1.5ex]\n".join(rows) + "\n\\end{aligned}"

    def _row(self, line: Line) -> str:
        if not line.left:
            return f"& {line.remark}"
        return f"{line.left} &= {line.right}" + (rf" \qquad {line.remark}" if line.remark else "")

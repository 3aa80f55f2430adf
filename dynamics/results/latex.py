"""Tables for LaTeX, in which digits line up and each figure shows how it is known."""

from __future__ import annotations

import numbers
import os
import re
from collections.abc import Hashable, Iterable, Mapping
from decimal import Decimal
from itertools import groupby
from typing import Any

from dynamics.results.decimals import NEAREST, latex_number
from dynamics.results.differences import Labelled
from topo.errors import whole_number
from topo.runtime import replacing

_ESCAPES = str.maketrans(
    {c: "\\" + c for c in "&%$#_{}"}
    | {c: "{" + c + "}" for c in "[*"}  # at the start of a row, \\ would take these for its own
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\`{}"}
    | {"σ": r"$\sigma$", "−": "$-$"}
)
_TWO_MARGINS = "^{+"  # as `latex_estimate` writes a lopsided bar; no escaped text holds it
_KEY = {
    "exact": "Plain numbers are exact.",
    "bounded": "$[a, b]$ is a proved interval.",
    "estimated": r"$x \pm e$ is an estimate with its 95\% bar.",
    "lopsided": r"$x^{+a}_{-b}$ is an estimate whose 95\% bar runs from $x - b$ to $x + a$.",
}


def to_latex(
    columns: Mapping[Any, Mapping[Any, Any] | Iterable[Any]],
    path: str | os.PathLike[str] | None = None,
    *,
    index: str = "round",
    digits: int = 3,
    caption: str | None = None,
    label: str | None = None,
) -> str:
    r"""Write probabilities as a LaTeX table, which needs the package `booktabs`.

    Figures line up at the decimal point. A proved interval is in square brackets, an estimate
    has its 95% bar after ±, and a key below says so. All text is escaped.

    Args:
        columns: Maps each heading to its cells: a mapping by row, or a list for rows 1, 2, ...
            Headings that are pairs (group, name) are grouped. A cell is a `Probability`, a
            `Difference`, a number, text, or `None`.
        path: A file to write the table to.
        index: The heading of the rows' names.
        digits: How many significant digits to show. Ends are rounded outwards.
        caption: With a caption or a label, the table floats.
        label: The name for `\ref`.

    >>> from dynamics import Probability
    >>> to_latex({"error": [Probability.exact(0.25)]}).splitlines()[4]
    '1 & $0$ & $.250$ \\\\'
    """
    digits = whole_number(digits, "digits", 1)
    if not hasattr(columns, "items") or not len(columns):
        raise ValueError("the columns must map each heading to its probabilities")
    cells = {heading: _by_row(heading, column) for heading, column in columns.items()}
    rows = dict.fromkeys(row for column in cells.values() for row in column)
    kinds = {x.kind for c in cells.values() for x in c.values() if isinstance(x, Labelled)}
    body = [_line(row, (_cell(c.get(row), digits) for c in cells.values())) for row in rows]
    if any(_TWO_MARGINS in line for line in body):
        kinds.add("lopsided")
    lines = [
        rf"\begin{{tabular}}{{l{' r@{}l' * len(cells)}}}",
        r"\toprule",
        *_headings(index, list(cells)),
        r"\midrule",
        *body,
        r"\bottomrule",
        *(
            rf"\multicolumn{{{1 + 2 * len(cells)}}}{{l}}{{\footnotesize {text}}} \\"
            for kind, text in _KEY.items()
            if kind in kinds and kinds != {"exact"}
        ),
        r"\end{tabular}",
    ]
    if caption is not None or label is not None:
        if label is not None and not re.fullmatch(r"[\w:./ +-]+", label):
            raise ValueError(f"a label may hold letters, digits and :./+-_, unlike {label!r}")
        top = [r"\begin{table}", r"\centering", rf"\caption{{{_escaped(caption or '')}}}"]
        lines = [
            *top,
            *([rf"\label{{{label}}}"] if label else []),
            r"\smallskip",
            *lines,
            r"\end{table}",
        ]
    text = "\n".join(lines) + "\n"
    if path is not None:
        with replacing(path) as scratch:
            scratch.write_text(text, "utf-8", errors="backslashreplace")
    return text


def _by_row(heading: Hashable, column: Any) -> dict[Hashable, Any]:
    if hasattr(column, "items"):
        return dict(column.items())
    if isinstance(column, str) or not isinstance(column, Iterable):
        raise ValueError(f"the column {heading!r} must be a list or a mapping, not {column!r}")
    return dict(enumerate(column, 1))


def _headings(index: str, headings: list[Hashable]) -> list[str]:
    pairs = [x if isinstance(x, tuple) and len(x) == 2 else ("", x) for x in headings]
    names = _line(index, (_across(name, 1) for _, name in pairs))
    groups = [(group, len(list(run))) for group, run in groupby(group for group, _ in pairs)]
    if [group for group, _ in groups] == [""]:
        return [names]
    rules, start = [], 2
    for group, count in groups:
        rules += [rf"\cmidrule(lr){{{start}-{start + 2 * count - 1}}}"] * (group != "")
        start += 2 * count
    return [_line("", (_across(*group) for group in groups)), " ".join(rules), names]


def _line(name: object, cells: Iterable[str]) -> str:
    line = " & ".join([_escaped(name), *cells])
    return line + (r" \\[2pt]" if _TWO_MARGINS in line else r" \\")  # or two such rows would touch


def _cell(cell: object, digits: int) -> str:
    """Fill the two columns of the table that meet at the decimal point."""
    import pandas

    if pandas.isna(cell) is True:
        return "&"
    if isinstance(cell, Labelled):
        text = cell.latex(digits).strip("$")
    elif isinstance(cell, bool) or not isinstance(cell, numbers.Real):
        return _across(cell, 1)
    elif isinstance(cell, numbers.Integral):
        text = str(cell)
    elif abs(float(cell)) < 1e15:
        text = latex_number(Decimal(float(cell)), digits, NEAREST)
    else:
        return _across(cell, 1)
    point = re.match(r"\D*\d+", text).end()  # type: ignore[union-attr]
    rest = text[point:]
    return f"${text[:point]}$ & " + (f"${'{}' * (rest[0] != '.')}{rest}$" if rest else "")


def _across(text: object, count: int) -> str:
    return rf"\multicolumn{{{2 * count}}}{{c}}{{{_escaped(text)}}}"


def _escaped(text: object) -> str:
    return "".join(c if c.isprintable() else " " for c in str(text)).translate(_ESCAPES)

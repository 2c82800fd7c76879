"""Tables in CSV, Markdown and LaTeX, in which a user's text stays text."""

import csv
import html
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxgames._internal.files import write_whole, written_whole
from jaxgames.errors import unknown

SUFFIXES = (".md", ".tex", ".csv")
_NAMED_IN_LATEX = {
    "\\": "backslash",
    "~": "asciitilde",
    "^": "asciicircum",
    "<": "less",
    ">": "greater",
    "|": "bar",
}
_IN_LATEX = str.maketrans(
    {x: f"\\{x}" for x in "&%$#_{}"} | {x: rf"\text{name}{{}}" for x, name in _NAMED_IN_LATEX.items()}
)
_FORMULA = re.compile(r"[=@]|[+-](?![\d.]+(e[+-]?\d+)?$)")
"""Text that a spreadsheet would run."""


def write_csv(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """Writes a table. Floats keep six significant digits, and a cell that a row lacks is empty."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    with written_whole(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
        lines = [names, *([row.get(name, "") for name in names] for row in rows)]
        csv.writer(file, lineterminator="\n").writerows(map(cell, line) for line in lines)


def cell(value: Any) -> Any:
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"
    return f"{value:.6g}" if isinstance(value, float) else value


def write_text_table(path: Path, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise unknown("ending for a table", path.suffix, SUFFIXES)
    write_whole(path, (markdown if path.suffix.lower() == ".md" else latex)(header, rows).encode())


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def escaped(text: str) -> str:
        """A bracket alone, or a line between letters, means nothing there."""
        marks = r"[\\`*|~$]|(?<!\w)_+|_+(?![^\W_])|\](?=[(\[])"
        return re.sub(
            marks, lambda x: "\\" + "\\".join(x[0]), html.escape(" ".join(text.split()), quote=False)
        )

    lines = [map(escaped, header), ["---"] * len(header), *(map(escaped, row) for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def latex(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """For the package booktabs."""

    def line(cells: Sequence[str]) -> str:
        texts = [re.sub(r"(?<![\w-])-(?=\d)", "$-$", " ".join(x.split()).translate(_IN_LATEX)) for x in cells]
        return (
            f"{{{texts[0]}}} & {' & '.join(texts[1:])} \\\\"  # A first [ or * would belong to the \\ above.
        )

    top = [rf"\begin{{tabular}}{{{'l' * len(header)}}}", r"\toprule", line(header), r"\midrule"]
    return "\n".join([*top, *map(line, rows), r"\bottomrule", r"\end{tabular}", ""])

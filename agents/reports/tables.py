"""CSV files that a spreadsheet opens safely."""

import csv
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxgames._internal.files import written_whole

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

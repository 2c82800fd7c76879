"""Games and tables as the commands print them."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from jaxgames.registry import changed_options


def describe(game: Any) -> str:
    """A game's name and rule set, with any option that differs from that rule set's default."""
    changed = [f"{key}={value}" for key, value in changed_options(game).items()]
    return ", ".join([game.name, *([f"{game.rules} rules"] if game.rule_sets else []), *changed])


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    """The first `text_columns` are set left, and the rest right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number, name in enumerate(header):
        table.add_column(name, justify="left" if number < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    # A file has no width, so its rows stay on one line.
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(
        table
    )

"""`jaxgames list`"""

import inspect
import json
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import typer

from jaxgames._internal import plugins
from jaxgames.agents import available_players
from jaxgames.agents.core.registry import LEARNERS
from jaxgames.agents.models.applying import fields_of
from jaxgames.agents.models.modules import NETWORKS
from jaxgames.agents.runs.config_files import read_settings, shipped_configs
from jaxgames.errors import unknown
from jaxgames.registry import default_games, options_of
from jaxgames.scripts.commands import options
from jaxgames.scripts.commands.reproduce import STUDIES
from jaxgames.scripts.reporting.terminal import print_table

Rows = list[dict[str, Any]]


def _summary(kind: Any) -> str:
    """The first sentence of its own docstring. A dataclass with none is given its signature."""
    text = inspect.cleandoc(vars(kind).get("__doc__") or "").split("\n\n")[0]
    return "" if text.startswith(f"{kind.__name__}(") else " ".join(text.split()).split(". ")[0].rstrip(".")


def _each(kind: str, registry: Mapping[str, Any]) -> list[tuple[str, Any]]:
    return [(name, registry[name]) for name in plugins.names(kind, registry)]


def _configs() -> Rows:
    settings = {name: read_settings(path) for name, path in shipped_configs().items()}
    return [
        {"name": name, "game": keys["game"], "learner": keys["learner"]} for name, keys in settings.items()
    ]


_KINDS: dict[str, Callable[[], Rows]] = {
    "games": lambda: [
        {"name": x.name, "seats": x.num_players, "actions": x.num_actions, "options": list(options_of(x))}
        for x in default_games()
    ],
    "players": lambda: [{"game": x.name, "players": list(available_players(x))} for x in default_games()],
    "learners": lambda: [
        {"name": name, "about": _summary(x.given_class)} for name, x in _each("learner", LEARNERS)
    ],
    "networks": lambda: [
        {
            "name": name,
            "options": [field for field in fields_of(x) if field != "num_actions"],
            "about": _summary(x),
        }
        for name, x in _each("network", NETWORKS)
    ],
    "configs": _configs,
    "studies": lambda: [{"name": name} for name in STUDIES],
}


def list_names(
    kind: Annotated[
        str | None, typer.Argument(metavar="[KIND]", help=f"{', '.join(_KINDS)}. By default, all.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    if kind is not None and kind.lower() not in _KINDS:
        raise unknown("kind", kind, _KINDS)
    found = {name: rows() for name, rows in _KINDS.items() if kind is None or name == kind.lower()}
    if as_json:
        print(json.dumps(found))
        return
    for number, (name, rows) in enumerate(found.items()):
        if kind is None:
            print("\n" * bool(number) + name.title() + "\n")
        cells = ([", ".join(x) if isinstance(x, list) else str(x) for x in row.values()] for row in rows)
        print_table(list(rows[0]), cells, text_columns=len(rows[0]))

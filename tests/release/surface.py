"""What programs can rely on, as JSON: names, parameters, flags and config keys. Defaults may change."""

import dataclasses
import importlib
import inspect
import json

import typer

import jaxgames
from jaxgames.agents import available_players
from jaxgames.agents.runs.config import validate
from jaxgames.agents.runs.config_files import shipped_configs
from jaxgames.scripts.cli import app

MODULES = ("", ".agents", ".blackjack", ".conformance", ".interop", ".pictures", ".records")
LEARNERS = ("tabular_q", "rule_selection", "minmax_rl", "card_q", "ntuple_td", "alpha_zero")
# Of the games' members, those that the manual lists.
GAME_MEMBERS = {
    *("init", "step", "observe", "legal_action_mask", "random_action", "resample_hidden", "scores"),
    *("position_key", "from_moves", "symmetries", "count_actions", "nth_action", "final_value"),
}
GAME_CONSTANTS = ("name", "num_players", "num_actions", "observation_shape", "max_steps", "max_final_value")


def parameters(function):
    """Each as it is written in a call's signature, in order and without its type or default."""
    found = inspect.signature(function).parameters.values()
    return [
        f"{x.kind.name.lower()} {x.replace(annotation=x.empty, default=x.empty)}"
        + "=" * (x.default is not x.empty)
        for x in found
        if x.name != "self"
    ]


def of_class(kind):
    own = {name for base in kind.__mro__ if base.__module__.startswith("jaxgames") for name in vars(base)}
    members = {name: getattr(kind, name) for name in sorted(own) if not name.startswith("_")}
    is_made = dataclasses.is_dataclass(kind) or hasattr(kind, "_fields") or kind.__name__ == "Sample"
    found = {name: parameters(x) if inspect.isfunction(x) else {} for name, x in members.items()}
    # flax gives every module two more arguments, whose defaults print as addresses.
    made = [x for x in parameters(kind) if " parent=" not in x] if is_made else []
    return found | {"()": made}


def of_name(thing):
    if inspect.isclass(thing):
        return of_class(thing)
    return parameters(thing) if inspect.isfunction(thing) else {}


def names():
    modules = (importlib.import_module(f"jaxgames{suffix}") for suffix in MODULES)
    return {m.__name__: {name: of_name(getattr(m, name)) for name in m.__all__} for m in modules}


def games():
    def of_game(game):
        return {
            "options": parameters(type(game)),
            "players": dict.fromkeys(available_players(game), True),
            **{name: parameters(getattr(game, name)) for name in sorted(GAME_MEMBERS) if hasattr(game, name)},
            **{name: repr(getattr(game, name)) for name in GAME_CONSTANTS if hasattr(game, name)},
        }

    return {name: of_game(jaxgames.make(name)) for name in jaxgames.available_games()}


def commands():
    def of_command(command):
        arguments = [x for x in command.params if x.param_type_name == "argument"]
        flags = {
            flag: {"is_flag": x.is_flag, "repeats": x.multiple}
            for x in command.params
            if x not in arguments
            for flag in x.opts
        }
        return {
            "arguments": [f"{x.metavar} {x.nargs}" + "=" * (not x.required) for x in arguments],
            **flags,
        }

    return {name: of_command(command) for name, command in typer.main.get_command(app).commands.items()}


def configs():
    dumps = {name: validate({"game": "othello", "learner": name}).model_dump() for name in LEARNERS}
    keys = {name: dict.fromkeys(dump, True) for name, dump in dumps.items()}
    return {"keys": keys, "shipped": dict.fromkeys(shipped_configs(), True)}


PARTS = {part.__name__: part for part in (names, games, commands, configs)}

if __name__ == "__main__":
    print(json.dumps({name: part() for name, part in PARTS.items()}, indent=1))

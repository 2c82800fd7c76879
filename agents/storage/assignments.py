"""Settings as a command line gives them: `key=value`."""

import tomllib
from collections.abc import Iterable
from typing import Any

from jaxgames.errors import InputError


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Reads `key=value` texts. A value is TOML, but a string needs no quotes."""
    parsed = {}
    for assignment in assignments:
        key, text = split_assignment(assignment)
        parsed[key] = parse_value(text)
    return parsed


def split_assignment(assignment: str) -> tuple[str, str]:
    key, equals, text = (part.strip() for part in assignment.partition("="))
    if not (key and equals):
        raise InputError(f"{assignment!r} is not of the form key=value")
    return plain_key(key), text


def parse_value(text: str) -> Any:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        return tomllib.loads(f"value = {'0' * text.startswith('.')}{text}")["value"]  # TOML refuses .5
    except tomllib.TOMLDecodeError:
        return text


def plain_key(key: str) -> str:
    return key.lower().replace("-", "_")

"""The error for mistakes that a user can put right."""

import contextlib
import importlib.util
from collections.abc import Iterable, Iterator
from numbers import Integral


class InputError(ValueError):
    """Raised when a name, a value or a file is wrong. The message is one line that names the cause."""


class DamagedError(InputError):
    """A file is no longer as it was written."""


class NoTreeError(InputError):
    """A game does not list its deals, or its whole tree is too large to hold."""


class MissingExtraError(ModuleNotFoundError):
    """An optional library is not installed."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> InputError:
    return InputError(f"unknown {kind} {name!r}; valid choices: {', '.join(choices) or 'none'}")


@contextlib.contextmanager
def about_file(path: object) -> Iterator[None]:
    """Whatever goes wrong with the file is an `InputError` that names it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8 text; save it as UTF-8") from None
    except InputError as error:  # The file's own text must not drive a terminal.
        shown = "".join(x if x.isprintable() else ascii(x)[1:-1] for x in str(error))
        raise InputError(f"{path}: {shown}") from None


@contextlib.contextmanager
def errors_at(place: str) -> Iterator[None]:
    """Names the place, if any, in an `InputError`, as in "line 3, ply 2 ..."."""
    try:
        yield
    except InputError as error:
        gap = ", " if str(error).startswith("ply ") else ": "
        raise InputError(f"{place}{gap}{error}".removeprefix(gap)) from None


def require_extra(extra: str, *libraries: str) -> None:
    for library in libraries:
        if importlib.util.find_spec(library) is None:
            raise MissingExtraError(
                f"{library} is not installed; run pip install 'jaxgames[{extra}]'", name=library
            )


def check_count(name: str, value: object, most: int, least: int = 1) -> None:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} must be an integer from {least} to {most:,}, not {value!r}")


def refuse_batch(shape: tuple[int, ...]) -> None:
    """A batch could broadcast against a game's constants, and give a plausible wrong answer."""
    if shape:
        raise TypeError(f"this takes one game, not a batch of {list(shape)}; use jax.vmap")

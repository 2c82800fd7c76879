"""`help()` on any public name says what each argument and field is, and what comes back."""

import dataclasses
import importlib
import inspect
import re

import pytest

import jaxgames

MODULES = [
    "jaxgames",
    *(f"jaxgames.{name}" for name in ("agents", "blackjack", "cards", "conformance", "interop")),
]


def public_objects():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            found = getattr(module, name)
            if inspect.isfunction(found) or inspect.isclass(found):
                yield f"{module.__name__}.{name}", found


PUBLIC = dict(public_objects())
METHODS = {
    f"{name}.{method}": getattr(kind, method)
    for name, kind in PUBLIC.items()
    if inspect.isclass(kind)
    for method, function in vars(kind).items()
    # flax adds `replace` to each of its dataclasses.
    if inspect.isfunction(function) and not method.startswith("_") and method != "replace"
}


def undocumented(names, text):
    return [name for name in names if not re.search(rf"^\s+\**{name}: \S", text, re.MULTILINE)]


@pytest.mark.parametrize("name", [name for name, x in (PUBLIC | METHODS).items() if inspect.isfunction(x)])
def test_a_function_explains_its_arguments_and_its_result(name):
    function = (PUBLIC | METHODS)[name]
    text, signature = inspect.getdoc(function) or "", inspect.signature(function)
    assert text
    assert undocumented(signature.parameters.keys() - {"self"}, text) == []
    assert signature.return_annotation is None or "Returns:" in text


CLASSES = {name: x for name, x in PUBLIC.items() if inspect.isclass(x)}
CLASSES |= {name: type(jaxgames.make(name)) for name in jaxgames.available_games()}


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_explains_its_fields(name):
    kind = CLASSES[name]
    fields = [x.name for x in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    fields = getattr(kind, "_fields", [field for field in fields if field not in ("parent", "name")])
    assert not kind.__doc__.startswith(f"{kind.__name__}(")  # What a dataclass has when it has no docstring.
    assert undocumented(fields, "\n".join(base.__doc__ or "" for base in kind.__mro__)) == []

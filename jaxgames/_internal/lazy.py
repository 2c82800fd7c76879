"""A package whose public names are imported at their first use, so that a command starts quickly."""

import importlib
import importlib.util
from typing import Any

import lazy_loader


def public_names(package: str, file: str) -> tuple[Any, ...]:
    """The package's `__getattr__`, `__dir__` and `__all__`, from the `__init__.pyi` beside its file."""
    get_public, list_public, names = lazy_loader.attach_stub(package, file)

    def get(name: str) -> Any:
        """A submodule too, as in `jaxgames.records.Games` after a plain `import jaxgames`."""
        if (
            name not in names
            and name.isidentifier()
            and name[0] != "_"
            and importlib.util.find_spec(f"{package}.{name}")
        ):
            return importlib.import_module(f"{package}.{name}")
        return get_public(name)

    return get, list_public, names

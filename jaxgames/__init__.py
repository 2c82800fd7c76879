"""Classic games as pure JAX functions. Players and learners are in `jaxgames.agents`."""

from pathlib import Path as _Path

from jaxgames._internal import cores as _cores
from jaxgames._internal import lazy as _lazy
from jaxgames._internal import plugins as _plugins

__version__ = "0.2.0"

# In a clone, `agents`, `configs` and `scripts` are linked into this folder. Git may write a link as a file.
if _Path(__file__).with_name("agents").is_file():
    __path__.append(str(_Path(__file__).parents[1]))

__getattr__, __dir__, __all__ = _lazy.public_names(__name__, __file__)
_plugins.CATALOGS["game"] = "jaxgames.catalog"
_cores.keep_a_spare_thread()

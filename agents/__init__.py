"""Players and learners."""

from jaxgames._internal import lazy as _lazy
from jaxgames._internal import plugins as _plugins

__getattr__, __dir__, __all__ = _lazy.public_names(__name__, __file__)
_plugins.CATALOGS["player"] = "jaxgames.agents.players.catalog"
_plugins.CATALOGS["learner"] = _plugins.CATALOGS["network"] = "jaxgames.agents.catalog"

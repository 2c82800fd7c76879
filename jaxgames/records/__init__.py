"""Games in files."""

from jaxgames.records.files import read_games, write_games
from jaxgames.records.position_files import read_positions
from jaxgames.records.record import Games
from jaxgames.records.wthor import WthorGames, read_wthor

__all__ = ["Games", "WthorGames", "read_games", "read_positions", "read_wthor", "write_games"]

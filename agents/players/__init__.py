"""The shipped players, and loading any player by its name or path."""

from pathlib import Path

SHIPPED = Path(__file__).with_name("shipped")

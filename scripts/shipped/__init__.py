"""The commands that make the tables that ship with the package."""

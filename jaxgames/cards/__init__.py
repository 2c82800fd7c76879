"""Trick-taking games for three: one core, and each game as a few rules over it."""

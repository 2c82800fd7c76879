"""The state and the rules of any trick-taking game."""

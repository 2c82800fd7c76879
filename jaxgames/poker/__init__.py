"""Two small poker games, with the actions, observations and chips of OpenSpiel."""

"""The whole tree of a small game, and what it gives exactly: values, best responses and NashConv."""

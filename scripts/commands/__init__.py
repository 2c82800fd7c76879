"""One module for each command. The list is here, so that `--help` imports none of them, nor JAX."""

COMMANDS = {
    "train": (
        "train.train",
        "Train a player or a whole sweep, and save it with its config, metrics and learning curve.",
    ),
    "evaluate": (
        "evaluate.evaluate",
        "Play a match, and print the player's wins, draws and losses with 95% intervals.",
    ),
    "exploit": (
        "exploit.exploit",
        "Print how exploitable a player is: exactly in a small card game, and otherwise a lower bound.",
    ),
    "compare": (
        "compare.compare",
        "Say whether runs or sweeps beat the first, with a figure and a table. Rate a lone run's snapshots.",
    ),
    "export": ("export.export", "Write a network player as a function that needs only JAX."),
    "reproduce": (
        "reproduce.reproduce",
        "Rerun a published study, and write a report with its data and figures.",
    ),
    "solve": (
        "solve.solve",
        "Print perfect play: the exact score of each move in a position, or a whole optimal strategy.",
    ),
    "grade": ("grade.grade", "Print how far a player is from perfect play."),
    "bench": (
        "bench.bench",
        "Time the games beside other libraries, in steps a second, with compile time apart.",
    ),
    "play": ("play.play", "Play the games in your browser, against the shipped players or your own."),
    "gtp": ("gtp.gtp", "Play Othello by the Go Text Protocol, on standard input and output."),
    "list": (
        "listing.list_names",
        "List the games, players, learners, networks, configs and studies, with any that you import.",
    ),
}
"""By name: the module and its function, and what the command does."""

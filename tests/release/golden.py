"""What a key gives: in each game, from each shipped player, and from a few updates of each learner."""

import hashlib
import json

import jax
import numpy as np

import jaxgames
from jaxgames import agents
from tests.helpers import keys, random_games, take

GAMES = {
    "blackjack": jaxgames.make("blackjack"),
    "blackjack, sutton_barto": jaxgames.make("blackjack", rules="sutton_barto"),
    "blackjack, casino": jaxgames.make("blackjack", rules="casino"),
    "blackjack, casino, one deck": jaxgames.make("blackjack", rules="casino", decks=1, hit_soft_17=True),
    "connect_four": jaxgames.make("connect_four"),
    "othello": jaxgames.make("othello"),
    "euchre": jaxgames.make("euchre"),
    "euchre, full": jaxgames.make("euchre", rules="full"),
    "sergeant_major": jaxgames.make("sergeant_major"),
    "sergeant_major, full": jaxgames.make("sergeant_major", rules="full"),
}
_CARD_PLAYERS = {"euchre": "basic mlp best", "sergeant_major": "mlp best"}
PLAYERS = [
    f"{game}: {player}"
    for game, players in {
        "blackjack": "random greedy smart optimal best",
        "blackjack, casino": "optimal",
        "connect_four": "leftmost ntuple best",
        "othello": "hp1 hp2 swh ngnet ntuple best",
        "euchre, full": "basic",
        "sergeant_major, full": "basic",
        **_CARD_PLAYERS,
    }.items()
    for player in players.split()
]
_BOARD = GAMES["connect_four"]
LEARNERS = {
    "tabular_q": agents.TabularQ(
        _BOARD, final_exploration=0.0, exploration_games=40, batch_size=16, capacity=2048
    ),
    "tabular_q, traces": agents.TabularQ(
        GAMES["blackjack"], update_rule="sarsa", trace_decay=0.5, batch_size=16, capacity=512
    ),
    "rule_selection": agents.RuleSelection(GAMES["blackjack"], batch_size=256),
    "minmax_rl": agents.MinMaxRL(_BOARD, agents.NGNet(8), decay_games=20, batch_size=4),
    "minmax_rl, td": agents.MinMaxRL(_BOARD, agents.MLP(4), "rl2", None, None, "td", 0.01, 1.0, batch_size=4),
    "card_q": agents.CardQ(GAMES["euchre"], units=4, decay_games=10, batch_size=2),
    "ntuple_td": agents.NTupleTD(_BOARD, ("1x4",), decay_games=40, batch_size=8),
    "alpha_zero": agents.AlphaZero(_BOARD, units=8, simulations=2, decay_games=20, batch_size=4, steps=2),
}


def positions(game, count):
    """Unfinished ones, spread evenly over random games."""
    games = jax.device_get(random_games(game))
    which, plies = np.nonzero(games.live)
    chosen = np.linspace(0, len(plies) - 1, count).astype(int)
    return take(games.states, (which[chosen], plies[chosen]))


def digest(array):
    array = np.ascontiguousarray(array + np.zeros((), array.dtype))  # −0.0 becomes 0.0.
    return f"{array.dtype}{list(array.shape)} {hashlib.sha256(array.tobytes()).hexdigest()[:16]}"


def of_game(name):
    """Only what the contract shows, so the words of a state are free to change."""
    game, seats = GAMES[name], np.arange(GAMES[name].num_players, dtype=np.int32)

    def shown(state):
        return {
            "observations": jax.vmap(game.observe, (None, 0))(state, seats),
            "masks": game.legal_action_mask(state),
            "movers": state.current_player,
            "position_keys": game.position_key(state),
            "scores": game.scores(state),
        }

    games = random_games(game)
    found = jax.jit(jax.vmap(shown))(positions(game, 2000))
    found |= {"actions": games.actions, "rewards": games.rewards, "live": games.live}
    return {field: digest(array) for field, array in jax.device_get(found).items()}


@jax.jit
def moves(policy, states, keys):
    return jax.vmap(policy)(states, keys)


def released_best(game):
    """It has grown stronger, and is built here from the parts that it had."""
    settings = {"connect_four": (9, 6, 2_500_000), "othello": (6, 46, 3_000_000)}
    if game.name not in settings:
        return agents.load("pimc" if game.shares_wins else "best", game)
    depth, solve_from, budget = settings[game.name]
    search = agents.AlphaBetaPolicy(game, agents.load("ntuple", game).value, depth)
    return agents.load("best", game).replace(search=search, solve_from=solve_from, budget=budget, book=None)


def of_player(name):
    game_name, player = name.split(": ")
    game = GAMES[game_name]
    count = 6 if player == "best" and game.num_players > 1 else 64
    policy = released_best(game) if player == "best" else agents.load(player, game)
    return " ".join(map(str, moves(policy, positions(game, count), keys(count)).tolist()))


def of_learner(name):
    """The metrics of three updates, and the sum of the magnitudes in each leaf of the state after them."""
    learner = LEARNERS[name]
    trained = jax.jit(agents.train, static_argnums=2)(learner, jax.random.key(0), 3 * learner.batch_size)
    state, metrics = jax.device_get(trained)
    sums = [np.abs(leaf.astype(float)).sum().item() for leaf in jax.tree.leaves(state)]
    return {"state": sums, **{metric: values.tolist() for metric, values in metrics.items()}}


if __name__ == "__main__":
    parts = {"games": (of_game, GAMES), "players": (of_player, PLAYERS), "learners": (of_learner, LEARNERS)}
    print(json.dumps({part: {x: of(x) for x in names} for part, (of, names) in parts.items()}, indent=1))

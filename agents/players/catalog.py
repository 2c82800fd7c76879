"""Registers the players that we ship."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from jaxgames.agents.players import SHIPPED
from jaxgames.agents.players.blackjack import greedy_player, read_player, smart_player
from jaxgames.agents.players.cards import BasicPolicy, knows_the_bids
from jaxgames.agents.players.opening_book import OpeningBook
from jaxgames.agents.players.othello import DiscRatioPolicy, square_weights_player
from jaxgames.agents.players.registry import Maker, register_player
from jaxgames.agents.players.scripted import LeftmostPolicy, RandomPolicy
from jaxgames.agents.players.strongest import SolvingPolicy, ZeroValue
from jaxgames.agents.search.alpha_beta import AlphaBetaPolicy
from jaxgames.agents.search.pimc import DealSearchPolicy
from jaxgames.blackjack import solve
from jaxgames.blackjack.hi_lo import hi_lo_player
from jaxgames.blackjack.lasting import with_flat_bets
from jaxgames.boards.game import BoardGame
from jaxgames.core import Game, Policy
from jaxgames.core.solvers import PositionSolver
from jaxgames.registry import changed_options, variant_name

CONNECT_FOUR_BOOK = SHIPPED / "connect_four_book.npz"
CONNECT_FOUR_SOLVE_FROM, CONNECT_FOUR_BUDGET = 6, 4_000_000
"""The book ends where the solver wins with these, so a change needs a new book."""


def _network(name: str) -> Callable[[Game], Any]:
    def load(game: Game) -> Policy:
        from jaxgames.agents.runs import players  # Slow to import, and most players have no file.

        return players.load_policy(SHIPPED / f"{name}{players.SUFFIX}", game)

    return load


def _is_usual(game: Game) -> bool:
    """The shipped networks and tables are for the usual board."""
    return not changed_options(game)


def _best_on_a_board(
    network: str, nodes: int, solve_from: int, budget: int, book: Path | None = None
) -> Maker:
    """Alpha-beta over an n-tuple network, with the solver where it reaches. Other boards have no network."""

    def best(game: Any) -> Policy:
        if not _is_usual(game):
            return SolvingPolicy(game, AlphaBetaPolicy(game, ZeroValue(), 4), 0, budget)
        search = AlphaBetaPolicy(game, _network(network)(game).value, None, nodes)
        return SolvingPolicy(game, search, solve_from, budget, OpeningBook.read(book, game) if book else None)

    return best


def _card_network(player: str) -> Callable[[Any], Any]:
    """Each rule set has its own. It reads no history, so it plays a game that keeps one too."""

    def network(game: Any) -> Any:
        return _network(f"{variant_name(game)}_{player}")(dataclasses.replace(game, history=False))

    return network


def _register_card_players(name: str, deals: int, trust: float) -> None:
    mlp = _network(f"{name}_mlp")

    def pimc(game: Any) -> Policy:
        return DealSearchPolicy(game, mlp(game), BasicPolicy(game), 4, deals, trust)

    def best(game: Any) -> Policy:
        """A search would gain against `basic`, and lose to the network."""
        return _card_network("ppo" if game.pre_play else "mixed")(game)

    _register(name, {"mlp": mlp, "pimc": pimc, "ppo": _card_network("ppo"), "best": best})


def _has_usual_cards(game: Any) -> bool:
    return _is_usual(dataclasses.replace(game, history=False))


def _best_at_oh_hell(game: Any) -> Policy:
    """Its weights suit every option."""
    policy = _network("oh_hell_any")(type(game)())
    return policy.replace(game=game, actor=dataclasses.replace(policy.actor, game=game))


def _equilibrium(game: Game) -> Policy:
    from jaxgames.agents.learners.cfr import solved  # Slow to import, as every learner is.

    return solved(game)


def _register(game: str | None, makers: dict[str, Maker], suits: Any = None) -> None:
    for name, make in makers.items():
        register_player(name, game, suits)(make)


# Each game's players, from the weakest to the strongest.
_register(None, {"random": RandomPolicy})
_register(
    None,
    {
        "solver": lambda game: SolvingPolicy(
            game, AlphaBetaPolicy(game, ZeroValue(), min(4, game.max_steps)), 0, 1_000_000
        )
    },
    lambda game: isinstance(game.solver, PositionSolver) and not isinstance(game, BoardGame),
)
_register(None, {"basic": BasicPolicy}, knows_the_bids)
_register("blackjack", {"greedy": with_flat_bets(greedy_player), "smart": with_flat_bets(smart_player)})
_register("blackjack", {"optimal": solve})
_register("blackjack", {"hi_lo": hi_lo_player}, lambda game: game.has_rounds)
_register("blackjack", {"best": lambda game: hi_lo_player(game) if game.has_rounds else solve(game)})
_register("connect_four", {"leftmost": LeftmostPolicy})
_register("connect_four", {x: _network(f"connect_four_{x}") for x in ("ntuple", "alpha_zero")}, _is_usual)
_CONNECT_FOUR_BEST = _best_on_a_board(
    "connect_four_ntuple", 500_000, CONNECT_FOUR_SOLVE_FROM, CONNECT_FOUR_BUDGET, CONNECT_FOUR_BOOK
)
_register("connect_four", {"best": _CONNECT_FOUR_BEST})
_OTHELLO: dict[str, Maker] = {
    "hp1": DiscRatioPolicy,
    "hp2": square_weights_player,
    "swh": lambda game: square_weights_player(game).replace(noise=0.0, plies=1),
    "ngnet": _network("ngnet"),
    **{x: _network(f"othello_{x}") for x in ("ntuple", "patterns", "alpha_zero")},
}
_register("othello", _OTHELLO, _is_usual)
_register("othello", {"best": _best_on_a_board("othello_patterns", 700_000, solve_from=44, budget=4_000_000)})
_register_card_players("euchre", deals=64, trust=0.2)
_register_card_players("sergeant_major", deals=32, trust=1.0)
_register("oh_hell", {"ppo": _card_network("ppo")}, _has_usual_cards)
_register("oh_hell", {"best": _best_at_oh_hell})
_register("five_hundred", {"ppo": _card_network("ppo"), "best": _card_network("mixed")})

_register("kuhn_poker", {"best": _equilibrium})
_register("leduc_poker", {"best": _equilibrium})

PLAYER_FILES: dict[str, tuple[str, Callable[[Any, Path], Policy]]] = {
    "blackjack": ("chart.csv or Rules.txt", with_flat_bets(read_player))
}
"""Files of players that are one game's alone: their usual names, and their reader."""


def caution(game: Game, opponents: Sequence[str]) -> str | None:
    """What to know before trusting a result against these opponents."""
    if (game.name, getattr(game, "rules", None)) == ("euchre", "full") and "random" in opponents:
        return (
            "random bids far more than it can make, so even a player that never bids wins about 95% against "
            "it; for a telling result, make basic the opponent"
        )
    if game.name == "five_hundred" and "random" in opponents:
        return "random bids far more than it can make; for a telling result, make basic the opponent"
    return None

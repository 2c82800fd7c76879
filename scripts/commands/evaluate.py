"""`jaxgames evaluate`"""

import dataclasses
import itertools
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import jax
import jax.numpy as jnp
import numpy as np
import typer

import jaxgames
from jaxgames.agents.players.catalog import caution
from jaxgames.agents.players.loading import load
from jaxgames.boards.game import BoardGame
from jaxgames.core import num_teams
from jaxgames.errors import InputError
from jaxgames.evaluation.intervals import Interval, score_interval
from jaxgames.evaluation.matches import MAX_GAMES, match_games
from jaxgames.evaluation.ratings import RoundRobin, pairings, play_round_robin
from jaxgames.evaluation.schedule import seating_for
from jaxgames.evaluation.variety import OPENING, checked_opening, varied
from jaxgames.records.files import writer_for
from jaxgames.records.record import check_room
from jaxgames.scripts.commands import options
from jaxgames.scripts.reporting.terminal import describe, print_table, progress_bar


def evaluate(
    game_name: options.GameName,
    player: options.Player,
    opponents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[OPPONENT]...",
            help="One for all the other seats, or one for each.",
            show_default="random",
        ),
    ] = None,
    games: Annotated[int, typer.Option(min=2, max=MAX_GAMES, help="How many games to play.")] = 10_000,
    seat: Annotated[
        int | None, typer.Option(help="The player's seat; 0 moves first.", show_default="each in turn")
    ] = None,
    seed: options.Seed = 0,
    all_pairs: Annotated[
        bool, typer.Option("--round-robin", help="Every player meets every other, for ratings.")
    ] = False,
    opening: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=60,
            help="Board games: this many first plies are random.",
            show_default=f"0, or {OPENING} in a round robin",
        ),
    ] = None,
    epsilon: Annotated[
        float,
        typer.Option(
            "--epsilon", "--slips", min=0, max=1, help="Every player makes this share of its moves at random."
        ),
    ] = 0.0,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the games in a new .jsonl, .pgn or .txt file.")
    ] = None,
    rules: options.Rules = None,
    game_options: options.GameOptions = None,
    as_json: options.Json = False,
    duplicate: Annotated[
        bool, typer.Option("--duplicate", help="Play the same deals from every seat, for paired intervals.")
    ] = False,
) -> None:
    game = options.make_game(game_name, rules, game_options, player)
    opening = checked_opening(game, opening if all_pairs else opening or 0)
    randomness = f", the first {opening} plies at random" * bool(opening) + f", epsilon {epsilon:g}" * bool(
        epsilon
    )

    def seated(name: str) -> jaxgames.Policy:
        return varied(game, load(name, game), epsilon, opening)

    if all_pairs:
        if seat is not None or save:
            raise InputError("a round robin is many matches in every seat, so it has no --seat or --save")
        if duplicate:
            raise InputError("the ratings of a round robin need independent games, so it has no --duplicate")
        names = [player, *(opponents or [])]
        _show_round_robin(game, names, list(map(seated, names)), games, seed, randomness, as_json)
        return
    others = game.num_players - 1
    names = opponents or ["random"][:others]
    if len(names) > others > 0:
        raise InputError(
            f"{game.name} seats {others} opponent(s), not {len(names)}; for more, add --round-robin"
        )
    policies = list(map(seated, names))
    opponent = policies[0] if len(policies) == 1 and others else policies
    match = game, seated(player), opponent, jax.random.key(seed), games, seat, duplicate
    result = _saved_match(save, [player, *names], *match) if save else jaxgames.match(*match)
    note = caution(game, names)
    if as_json:
        if note:
            print(f"note: {note}", file=sys.stderr)
        print(json.dumps({**dataclasses.asdict(result), "score": result.score}))
        return
    seating = (
        ("each deal from every seat" if duplicate else "each seat in turn")
        if seat is None
        else f"seat {seat}"
    )
    against = f"{_company(game, [player, *names], seat or 0)}, {seating}" if names else ""
    print(f"{describe(game)}: {player}{against}, {games:,} games{randomness}\n")
    rows = [
        _row("wins", result.win, result.win_interval),
        _row("draws", result.draw, result.draw_interval),
        _row("losses", result.loss, result.loss_interval),
        _row("mean return", result.mean_return, result.return_interval, "+.4f"),
    ]
    if game.num_players == 2:
        low, high = score_interval(result.score * games, games)
        if isinstance(result, jaxgames.DuplicateResult):
            low, high = result.score_interval
        if isinstance(game, BoardGame):  # It pays only ±1, so this interval holds even after a clean sweep.
            rows[3] = _row("mean return", result.mean_return, (2 * low - 1, 2 * high - 1), "+.4f")
        rows.append(_row("score (a draw is half)", result.score, (low, high)))
    if game.shares_wins:
        rows[:2] = [_row("wins (1/k if shared by k)", result.win, result.win_interval)]
    print_table(["", "result", "95% interval"], rows)
    if isinstance(result, jaxgames.DuplicateResult) and result.equivalent_games:
        print(f"\nAn ordinary match needs about {result.equivalent_games:,} games for as narrow an interval.")
    if result.forfeits:
        print(f"\n{result.forfeits:,} games ended on an illegal action.")
    if note:
        print(f"\nNote: {note}.")


def _seated_names(game: jaxgames.Game, names: list[str], seat: int) -> list[str]:
    return [names[policy] for policy in seating_for(game, seat, len(names))]


def _company(game: jaxgames.Game, names: list[str], seat: int) -> str:
    """The player's partners and opponents, in the order of play."""
    seated = _seated_names(game, names, seat)
    others = [(seat + places) % game.num_players for places in range(1, game.num_players)]
    partners = "".join(f" with {seated[x]}" for x in others if game.teams[x] == game.teams[seat])
    return (
        f"{partners} against {' and '.join(seated[x] for x in others if game.teams[x] != game.teams[seat])}"
    )


def _saved_match(
    path: Path,
    names: list[str],
    game: jaxgames.Game,
    player: Any,
    opponent: Any,
    key: jax.Array,
    games: int,
    seat: int | None,
    duplicate: bool,
) -> jaxgames.MatchResult:
    """`names` are the player's, and then those of its one opponent or of all the other seats."""
    writer_for(game, path)
    check_room(game, games)
    if path.exists():
        raise InputError(f"{path} exists already; remove it, or choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)
    result, played, seats = match_games(game, player, opponent, key, games, seat, duplicate)
    tags = [dict(zip(game.seat_names, _seated_names(game, names, x), strict=True)) for x in seats]
    kept = jaxgames.Games(played, played.rewards.sum(axis=1), jnp.ones(games, bool), tags)
    jaxgames.write_games(game, kept, path)
    return result


def _show_round_robin(
    game: jaxgames.Game,
    names: list[str],
    players: list[jaxgames.Policy],
    games: int,
    seed: int,
    randomness: str,
    as_json: bool,
) -> None:
    matches, done = len(pairings(game, len(names))), itertools.count(1)
    with progress_bar("matches", matches) as show:
        found = play_round_robin(game, players, jax.random.key(seed), games, lambda: show(next(done)))
    if as_json:
        scores = np.where(np.isnan(found.scores), np.array(None), found.scores).tolist()
        figures = {"scores": scores, "ratings": found.ratings.tolist(), "intervals": found.intervals.tolist()}
        print(json.dumps({"games": games, "players": names, **figures}))
        return
    rivals = num_teams(game) - 1
    copies = {2: "two", 3: "three", 4: "four"}.get(rivals, rivals)
    meaning = "score against the column" if rivals == 1 else f"wins against {copies} of the column"
    print(f"{game.name}: the row's {meaning}, over {games:,} games{randomness}\n")
    print_table(*cross_table(names, found))


def cross_table(names: Sequence[str], found: RoundRobin) -> tuple[list[str], list[list[str]]]:
    """The header and the rows, the strongest first."""
    order = np.argsort(-found.ratings)
    rows = [
        [
            names[row],
            *("-" if row == column else f"{found.scores[row, column]:.1%}" for column in order),
            "{:+.0f} [{:+.0f}, {:+.0f}]".format(found.ratings[row], *found.intervals[row]),
        ]
        for row in order
    ]
    return ["", *(names[column] for column in order), "rating [95% interval]"], rows


def _row(label: str, value: float, interval: Interval, style: str = ".2%") -> list[str]:
    return [label, f"{value:{style}}", f"{interval[0]:{style}} to {interval[1]:{style}}"]

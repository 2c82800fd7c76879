"""`jaxgames evaluate`"""

import dataclasses
import itertools
import json
import sys
from pathlib import Path
from typing import Annotated

import jax
import jax.numpy as jnp
import numpy as np
import typer

import jaxgames
from jaxgames._internal.files import written_new
from jaxgames._internal.progress import progress_bar
from jaxgames.agents.players.catalog import caution
from jaxgames.agents.players.loading import load
from jaxgames.core import num_teams
from jaxgames.errors import InputError
from jaxgames.evaluation.intervals import Interval
from jaxgames.evaluation.matches import MAX_GAMES, Seat, play_match, repeats_text, warn_of_repeats
from jaxgames.evaluation.ratings import pairings, play_round_robin
from jaxgames.evaluation.schedule import seating_for
from jaxgames.policies import trained_seat
from jaxgames.records.files import writer_for
from jaxgames.records.record import check_room
from jaxgames.scripts.commands import options
from jaxgames.scripts.reporting.ratings import NO_BOUND, cross_table
from jaxgames.scripts.reporting.terminal import describe, print_table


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
        str | None,
        typer.Option(
            metavar="N|all",
            help="The player's seat; 0 moves first.",
            show_default="all in turn, or the one that it trained in",
        ),
    ] = None,
    seed: options.Seed = 0,
    all_pairs: Annotated[
        bool, typer.Option("--round-robin", help="Every player meets every other, for ratings.")
    ] = False,
    opening: options.Opening = None,
    epsilon: Annotated[
        float,
        typer.Option(min=0, max=1, help="Every player makes this share of its moves at random."),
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
    game = options.make_game(game_name, rules, game_options, player, *(opponents or []))
    if all_pairs:
        if seat is not None or save:
            raise InputError("a round robin is many matches in every seat, so it has no --seat or --save")
        if duplicate:
            raise InputError("the ratings of a round robin need independent games, so it has no --duplicate")
        names = [player, *(opponents or [])]
        _show_round_robin(game, names, games, seed, opening, epsilon, as_json)
        return
    others = game.num_players - 1
    names = opponents or ["random"][:others]
    if len(names) > others > 0:
        raise InputError(
            f"{game.name} seats {others} opponent(s), not {len(names)}; for more, add --round-robin"
        )
    own, *policies = (load(name, game) for name in [player, *names])
    opponent = policies[0] if len(policies) == 1 and others else policies
    if save:
        _prepare_file(game, save, games)
    result, _, played, seats = play_match(
        game, own, opponent, jax.random.key(seed), games, _seat(seat), duplicate, opening, epsilon, bool(save)
    )
    if save and played:
        tags = [
            dict(zip(game.seat_names, _seated_names(game, [player, *names], x), strict=True)) for x in seats
        ]
        kept = jaxgames.Games(played, played.rewards.sum(axis=1), jnp.ones(games, bool), tags)
        with written_new(save) as path:
            jaxgames.write_games(game, kept, path)
        if path != save:
            print(f"note: {save} was made during the match, so the games are in {path}", file=sys.stderr)
    notes = [
        note
        for note in (result.distinct_games and repeats_text(result.distinct_games), caution(game, names))
        if note
    ]
    if as_json:
        for note in notes:
            print(f"note: {note}", file=sys.stderr)
        print(json.dumps({**dataclasses.asdict(result), "score": result.score}))
        return
    seating = _seating_text(result, is_chosen=seat is not None, is_own=trained_seat(own) is not None)
    against = f"{_company(game, [player, *names], result.seat or 0)}, {seating}" if names else ""
    print(f"{describe(game)}: {player}{against}, {games:,} games{_randomness(result.opening, epsilon)}\n")
    _print_result(game, result)
    for note in notes:
        print(f"\nNote: {note}.")


def _seat(text: str | None) -> Seat:
    if text is None or text.lower() == "all":
        return None if text is None else "all"
    if not text.isdecimal():
        raise InputError(f"--seat must be a number from 0, or all, not {text!r}")
    return int(text)


def _seating_text(result: jaxgames.MatchResult, is_chosen: bool, is_own: bool) -> str:
    if result.seat is not None:
        reason = " as in training" if is_own else ", since the opponent trained in the other"
        return f"seat {result.seat}" + f"{reason} (--seat all plays every seat)" * (not is_chosen)
    if result.opening:
        return "each opening from every seat"
    return (
        "each deal from every seat" if isinstance(result, jaxgames.DuplicateResult) else "each seat in turn"
    )


def _randomness(opening: int, epsilon: float) -> str:
    plies = "ply" if opening == 1 else f"{opening} plies"
    return f", the first {plies} at random" * bool(opening) + f", epsilon {epsilon:g}" * bool(epsilon)


def _print_result(game: jaxgames.Game, result: jaxgames.MatchResult) -> None:
    rows = [
        _row("wins", result.win, result.win_interval),
        _row("draws", result.draw, result.draw_interval),
        _row("losses", result.loss, result.loss_interval),
        _row("mean return", result.mean_return, result.return_interval, "+.4f"),
    ]
    if game.num_players == 2:
        rows.append(_row("score (a draw is half)", result.score, result.score_interval))
    if game.shares_wins:
        rows[:2] = [_row("wins (1/k if shared by k)", result.win, result.win_interval)]
    if isinstance(result, jaxgames.RoundsResult):
        rows = [
            _row("return per round", result.return_per_round, result.per_round_interval, "+.4f"),
            _row("return per unit staked", result.return_per_unit, result.per_unit_interval, "+.4f"),
            _row("return per game", result.mean_return, result.return_interval, "+.4f"),
        ]
    print_table(["", "result", "95% interval"], rows)
    if isinstance(result, jaxgames.RoundsResult):
        print(
            f"\nThe games had {result.rounds:,} rounds, with a mean bet of {result.mean_bet:.2f}. The "
            f"standard deviation of one is {result.standard_deviation:.2f}."
        )
        print("The intervals are over whole games.")
    if isinstance(result, jaxgames.DuplicateResult) and result.equivalent_games:
        print(f"\nAn ordinary match needs about {result.equivalent_games:,} games for as narrow an interval.")
    if result.forfeits:
        print(f"\n{result.forfeits:,} games ended on an illegal action.")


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


def _prepare_file(game: jaxgames.Game, path: Path, games: int) -> None:
    writer_for(game, path)
    check_room(game, games)
    if path.exists():
        raise InputError(f"{path} exists already; remove it, or choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)


def _show_round_robin(
    game: jaxgames.Game,
    names: list[str],
    games: int,
    seed: int,
    opening: int | None,
    epsilon: float,
    as_json: bool,
) -> None:
    players, key, done = [load(name, game) for name in names], jax.random.key(seed), itertools.count(1)
    with progress_bar("matches", len(pairings(game, len(names)))) as show:
        found = play_round_robin(game, players, key, games, opening, epsilon, lambda: show(next(done)))
    if as_json:
        arrays = {name: getattr(found, name) for name in ("scores", "ratings", "intervals", "lead_intervals")}
        figures = {name: np.where(np.isfinite(x), x, np.array(None)).tolist() for name, x in arrays.items()}
        variety = {"opening": found.opening, "distinct_games": found.distinct_games}
        print(json.dumps({"games": games, "players": names, **variety, **figures}))
        warn_of_repeats(found.distinct_games)
        return
    rivals = num_teams(game) - 1
    copies = {2: "two", 3: "three", 4: "four"}.get(rivals, rivals)
    meaning = "score against the column" if rivals == 1 else f"wins against {copies} of the column"
    randomness = _randomness(found.opening, epsilon)
    if found.opening and opening is None and "random" in names:
        randomness += "; random's games have no such opening"
    print(f"{describe(game)}: the row's {meaning}, over {games:,} games{randomness}\n")
    print_table(*cross_table(names, found))
    if np.isinf(found.intervals).any():
        print(f"\n{NO_BOUND}")
    if found.distinct_games:
        print(f"\nNote: {repeats_text(found.distinct_games)}.")


def _row(label: str, value: float, interval: Interval, style: str = ".2%") -> list[str]:
    return [label, f"{value:{style}}", f"{interval[0]:{style}} to {interval[1]:{style}}"]

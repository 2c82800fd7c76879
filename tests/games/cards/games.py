"""Recorded card games, and their replay by the referee."""

import functools

import jax
import jax.numpy as jnp
import numpy as np

import jaxgames
from tests.games.cards.referee import Deal, Referee
from tests.helpers import by_ply, keys, over, views

VARIANTS = [
    jaxgames.make(name, rules=rules) for name in ("euchre", "sergeant_major") for rules in ("simple", "full")
]
GAMES = 48


@functools.cache
def recorded(game):
    """States and actions as [GAMES, max_steps + 1]. Half of the games bid low, to make their contracts."""

    def play(key, is_timid):
        def step(state, key):
            action_key, pass_key, step_key = jax.random.split(key, 3)
            action = game.random_action(state, action_key)
            if (game.name, game.rules) == ("euchre", "full"):
                mask = game.legal_action_mask(state)
                timid = jnp.where(mask[53] & jax.random.bernoulli(pass_key, 0.3), 53, 52)
                action = jnp.where(is_timid & mask[52], timid, action)
            return game.step(state, action, step_key), (state, action)

        return jax.lax.scan(step, game.init(key), jax.random.split(key, game.max_steps + 1))[1]

    return over(play, keys(GAMES), np.arange(GAMES) % 2 == 0)


def cards_in(flags):
    return set(np.flatnonzero(flags).tolist())


@functools.cache
def recorded_views(game):
    return by_ply(functools.partial(views, game), recorded(game)[0])


def replay(game, number):
    """Yields the ply, the referee and its legal actions, which are None at the end."""
    actions, seen = recorded(game)[1], recorded_views(game)[number]
    referee = Referee(
        game.name, game.rules, first_leader=int(seen[0, :, 160].argmin()) - (game.num_actions == 56) * 2
    )
    running, ply = referee.play(), 0
    legal = next(running)
    while True:
        if legal is None:
            trump = next(iter(cards_in(seen[ply, 0, 156:160])), None)
            legal = running.send(Deal([cards_in(view[:52]) for view in seen[ply]], trump))
        yield ply, referee, legal
        ply += 1
        try:
            legal = running.send(int(actions[number, ply - 1]))
        except StopIteration:
            yield ply, referee, None
            return

"""Markus Thill's database of the usual board's positions with 12 discs, from `bitbully-databases`.

A record is a big-endian int32, the position's code, and a signed byte. The records are sorted by code, and
have only one of two mirror images. The byte is 100 less the plies to the end for a win of the mover, the
negative of that for a loss, and 0 for a draw. Positions that are decided at once are left out.
"""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames._internal import control_flow
from jaxgames._internal.batching import computed_once
from jaxgames.boards.bitboard import Bitboard
from jaxgames.boards.game import Size
from jaxgames.errors import require_extra

DISCS, SIZE = 12, Size(6, 7)


@functools.cache
def entries() -> jax.Array:
    """int32[positions, 2]: each code, and the mover's score."""
    require_extra("book", "bitbully_databases")
    from bitbully_databases import BitBullyDatabases

    records = np.fromfile(BitBullyDatabases.get_database_path("12-ply-dist"), np.dtype(">i4, i1"))
    codes, values = (records[field].astype(np.int32) for field in ("f0", "f1"))
    scores = np.sign(values) * ((SIZE.cells + 2 - DISCS - (100 - abs(values))) // 2)
    with jax.ensure_compile_time_eval():
        return jnp.asarray(np.stack([codes, scores], axis=1))


def look_up(entries: jax.Array, mine: Bitboard, occupied: Bitboard) -> tuple[jax.Array, jax.Array]:
    """Whether the position, which has 12 discs, is among the entries; and if so, the mover's score."""
    codes = jnp.stack([_code(mine, occupied, range(SIZE.columns)[::step]) for step in (1, -1)])

    def rows(places: jax.Array) -> jax.Array:
        return computed_once(entries[jnp.minimum(places, len(entries) - 1)])

    def bisect(number: jax.Array, places: jax.Array) -> jax.Array:
        further = places + (1 << (steps - 1 - number))
        return jnp.where(rows(further)[:, 0] <= codes, further, places)

    steps = len(entries).bit_length()
    found = rows(control_flow.fori_loop(jnp.int32(0), jnp.int32(steps), bisect, jnp.zeros(2, jnp.int32)))
    matches = found[:, 0] == codes
    return matches.any(), jnp.where(matches[0], found[0, 1], found[1, 1])


def _code(mine: Bitboard, occupied: Bitboard, columns: range) -> jax.Array:
    """Each column from the bottom up: 10 for the mover's disc, 11 for the other's, and a 0 to end it."""
    code = jnp.uint32(0)
    for column in columns:
        for row in range(SIZE.rows):
            is_own, is_taken = (x.contains(np.array(column), np.array(row)) for x in (mine, occupied))
            code = jnp.where(is_taken, code << 2 | jnp.uint32(3) - is_own.astype(jnp.uint32), code)
        code <<= 1
    return lax.bitcast_convert_type(code << 1, jnp.int32)

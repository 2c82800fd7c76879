"""Small integers that live in the bits of a state's words."""

import dataclasses
from collections.abc import Callable
from typing import Any, Self, cast

import jax
import jax.numpy as jnp

from jaxgames._internal.bits import u32


class Field:
    """A class attribute that reads some bits of a uint32 word as an int32.

    Args:
        word: The name of the attribute that holds the word.
        start: The field's lowest bit.
        width: Its number of bits.
    """

    def __init__(self, word: str, start: int, width: int) -> None:
        self.word, self.start, self.mask = word, start, 2**width - 1

    def __get__(self, owner: Any, kind: Any = None) -> jax.Array:
        if owner is None:  # Read from the class, as `help` does.
            return cast(Any, self)
        return (getattr(owner, self.word) >> self.start & self.mask).astype(jnp.int32)

    def written(self, word: jax.Array, value: Any) -> jax.Array:
        """The word with this field set to the value's lowest bits."""
        value = jnp.asarray(value).astype(u32) & self.mask
        return word & ~u32(self.mask << self.start) | value << self.start


class FieldRow:
    """Fields side by side in one word. It is read and written as a function of the index.

    Args:
        word: The name of the attribute that holds the word.
        start: The lowest bit of field 0.
        width: The number of bits in each field.
        count: The number of fields.
    """

    def __init__(self, word: str, start: int, width: int, count: int) -> None:
        self.word, self.start, self.width = word, start, width
        self.fields = [Field(word, start + index * width, width) for index in range(count)]

    def __get__(self, owner: Any, kind: Any = None) -> Callable[[Any], jax.Array]:
        def read(index: Any) -> jax.Array:
            shifted = getattr(owner, self.word) >> jnp.asarray(self.start + index * self.width, u32)
            return (shifted & 2**self.width - 1).astype(jnp.int32)

        return read

    def written(self, word: jax.Array, values: Callable[[int], Any]) -> jax.Array:
        """The word with each field set to `values(index)`."""
        for index, field in enumerate(self.fields):
            word = field.written(word, values(index))
        return word


class SeatField:
    """The same bits of each seat's own word. It is read and written as a function of the seat.

    Args:
        word: The name of the attribute that holds the tuple of words.
        start: The field's lowest bit.
        width: Its number of bits.
        signed: Whether it is in two's complement.
    """

    def __init__(self, word: str, start: int, width: int, signed: bool = False) -> None:
        self.word, self.field = word, Field(word, start, width)
        self.sign = 2 ** (width - 1) if signed else 0

    def __get__(self, owner: Any, kind: Any = None) -> Callable[[Any], jax.Array]:
        def read(seat: Any) -> jax.Array:
            words = getattr(owner, self.word)
            word = words[seat] if isinstance(seat, int) else words[0]
            for number in () if isinstance(seat, int) else range(1, len(words)):
                word = jnp.where(seat == number, words[number], word)
            return ((word >> self.field.start & self.field.mask).astype(jnp.int32) ^ self.sign) - self.sign

        return read

    def written(self, words: tuple[jax.Array, ...], values: Callable[[int], Any]) -> tuple[jax.Array, ...]:
        """The words with each seat's field set to `values(seat)`."""
        return tuple(self.field.written(word, values(seat)) for seat, word in enumerate(words))


class HasFields:
    """A base for frozen dataclasses that have packed fields."""

    def updated(self, **changes: Any) -> Self:
        """`dataclasses.replace`, which also takes the names of packed fields.

        Args:
            **changes: New values by name, applied in order. A seat's field takes a function of the seat.

        Returns:
            The changed copy.
        """
        owner: Any = self
        for name, value in changes.items():
            field = vars(type(self)).get(name)
            if isinstance(field, Field | FieldRow | SeatField):
                name, value = field.word, field.written(getattr(owner, field.word), value)
            owner = dataclasses.replace(owner, **{name: value})
        return owner

"""Calls any flax module, whatever variables and modes it has."""

import dataclasses
import inspect
from typing import Any

import jax
from flax import linen as nn

_TRAINING_FLAGS = ("train", "training", "is_training")


def fields_of(module: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(module) if field.name not in ("parent", "name")]


def reads_observations(network: nn.Module) -> bool:
    return "num_actions" in fields_of(network)


def init_network(network: nn.Module, key: jax.Array, *inputs: Any) -> tuple[Any, Any]:
    """Its parameters, and its other variables, such as BatchNorm's statistics, or None if it has none."""
    variables = dict(network.init(key, *inputs, **_mode(network, False)))
    return variables.pop("params"), variables or None


def apply_network(network: nn.Module, params: Any, variables: Any, *inputs: Any) -> Any:
    """As a player does: with the running statistics, and no dropout."""
    return network.apply({"params": params, **(variables or {})}, *inputs, **_mode(network, False))


def apply_in_training(
    network: nn.Module, params: Any, variables: Any, inputs: jax.Array, key: jax.Array, *memory: Any
) -> tuple[Any, Any]:
    """The outputs, and the new `variables`."""
    outputs, changed = network.apply(
        {"params": params, **(variables or {})},
        inputs,
        *memory,
        **_mode(network, True),
        mutable=list(variables or ()),
        rngs={"dropout": key},
    )
    return outputs, dict(changed) or None


def has_training_mode(network: nn.Module) -> bool:
    return bool(_mode(network, True))


def _mode(network: nn.Module, is_training: bool) -> dict[str, Any]:
    arguments = inspect.signature(type(network).__call__).parameters
    return {flag: is_training for flag in _TRAINING_FLAGS if flag in arguments}

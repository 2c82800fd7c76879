"""Members spread over devices and hosts. Every process of `jax.distributed` makes the same calls."""

import json
import os
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax import lax
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxgames._internal import sharding, stopping
from jaxgames._internal.batching import default_device
from jaxgames.errors import InputError

SECONDS_FOR_OTHERS = 60.0
"""How long a process that is asked to stop waits for the others. If it left first, none could save."""
_MESSAGE_BYTES = 16384  # One size, so that it compiles once.


def is_leader() -> bool:
    return jax.process_index() == 0


def share(value: Any) -> list[Any]:
    """Every process's value, which is a little JSON. It waits for them all."""
    if jax.process_count() == 1:
        return [value]
    message = np.frombuffer(json.dumps(value).ljust(_MESSAGE_BYTES).encode(), np.uint8)
    try:
        with stopping.grace_period(SECONDS_FOR_OTHERS):
            return [json.loads(row.tobytes()) for row in multihost_utils.process_allgather(message)]
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        raise InputError("lost touch with another process; start them all again with --resume") from error


def everywhere(work: Callable[[], Any]) -> list[Any]:
    """Every process's result. A mistake or a failed write in one is raised in all, so that none waits."""
    if jax.process_count() == 1:
        return [work()]
    outcome: dict[str, Any]
    try:
        outcome = {"result": work()}
    except InputError as error:
        outcome = {"mistake": str(error)[:2000]}
    except OSError as error:
        outcome = {"system": [error.errno, error.strerror, error.filename and os.fspath(error.filename)]}
    outcomes = share(outcome)
    for outcome in outcomes:
        if "mistake" in outcome:
            raise InputError(outcome["mistake"])
        if "system" in outcome:
            raise OSError(*outcome["system"])
    return [outcome["result"] for outcome in outcomes]


def on_leader(work: Callable[[], Any]) -> Any:
    """Only the first process does the work, and all get its result."""
    return everywhere(lambda: work() if is_leader() else None)[0]


def leave() -> None:
    """After a signal. The other processes wait for this one."""
    if jax.distributed.is_initialized():
        with stopping.grace_period(SECONDS_FOR_OTHERS):
            jax.distributed.shutdown()


def all_devices() -> list[Any]:
    """Those of the default device's kind, by process. In a lone process the default device comes first."""
    default, is_alone = default_device(), jax.process_count() == 1
    return sorted(jax.devices(default.platform), key=lambda x: (x.process_index, is_alone and x != default))


class Placement:
    """Room for `members`. Each array has a row for each, and each device an equal share of the rows."""

    def __init__(self, members: int, on_every_device: bool = False) -> None:
        devices = all_devices()
        self.width = -(-members // len(devices))
        """The rows on each device."""
        if jax.process_count() == 1 and not on_every_device:
            devices = devices[: -(-members // self.width)]
        self.devices = len(devices)
        own = [place for place, device in enumerate(devices) if device.process_index == jax.process_index()]
        self.own_rows = np.arange(own[0] * self.width, (own[-1] + 1) * self.width)
        """Those on this process's devices."""
        self._mesh = Mesh(np.array(devices), sharding.AXIS)
        self._by_row = NamedSharding(self._mesh, PartitionSpec(sharding.AXIS))

    def spread(self, function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        """`function(shared, own)` over the rows of `own`. No device ever waits for another."""

        def on_one_device(shared: Any, rows: Any) -> Any:
            if self.width > 1:
                return jax.vmap(function, (None, 0))(shared, rows)
            result = function(shared, jax.tree.map(lambda x: x[0], rows))  # Faster than a `vmap` of one.
            return jax.tree.map(lambda x: x[None], result)

        if self.devices == 1:
            return on_one_device
        whole, by_row = PartitionSpec(), self._by_row.spec
        return jax.shard_map(
            on_one_device, mesh=self._mesh, in_specs=(whole, by_row), out_specs=by_row, check_vma=False
        )

    def together(self, function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        """The same for one member, whose batches all the devices share. Each row gets the result."""

        def on_all_devices(shared: Any, rows: Any) -> Any:
            with jax.sharding.use_abstract_mesh(self._mesh.abstract_mesh):
                result = function(shared, sharding.replicated(row_of(rows, 0)))
            copies = jax.tree.map(lambda x: lax.broadcast(x, (self.devices,)), result)
            return lax.with_sharding_constraint(copies, self._by_row)

        return on_all_devices

    def shapes(self, one_row: Any) -> Any:
        rows = self.width * self.devices
        return jax.tree.map(
            lambda x: jax.ShapeDtypeStruct((rows, *x.shape), x.dtype, sharding=self._by_row), one_row
        )

    def put(self, own_rows: Any) -> Any:
        return jax.tree.map(lambda x: jax.make_array_from_process_local_data(self._by_row, x), own_rows)

    def put_shared(self, tree: Any) -> Any:
        whole = NamedSharding(self._mesh, PartitionSpec())
        return jax.tree.map(lambda x: jax.make_array_from_process_local_data(whole, np.asarray(x)), tree)


def fetch(tree: Any, copy: bool = True) -> Any:
    """This process's rows, in numpy. With no `copy` they may be views, to drop before the next donation."""

    def own_rows(array: jax.Array) -> np.ndarray:
        shards = sorted(array.addressable_shards, key=lambda shard: shard.index[0].start or 0)
        if len(shards) == 1 and not copy:
            return np.asarray(shards[0].data)
        return np.concatenate([shard.data for shard in shards])

    return jax.tree.map(own_rows, tree)


def row_of(tree: Any, row: int) -> Any:
    return jax.tree.map(lambda leaf: leaf[row, ...], tree)

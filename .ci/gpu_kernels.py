"""Counts the kernels of a program for an H100. That needs JAX's CUDA plugin, but no device."""

import re
from unittest import mock

import jax
from jax.experimental import topologies

H100 = """
platform_name: "CUDA"
gpu_device_info {
  cuda_compute_capability { major: 9 }
  core_count: 132  fpus_per_core: 128  clock_rate_ghz: 1.98
  threads_per_warp: 32  threads_per_block_limit: 1024  threads_per_core_limit: 2048
  block_dim_limit_x: 2147483647  block_dim_limit_y: 65535  block_dim_limit_z: 65535
  registers_per_core_limit: 65536  registers_per_block_limit: 65536
  shared_memory_per_block: 49152  shared_memory_per_block_optin: 232448  shared_memory_per_core: 233472
  device_memory_size: 85000000000  memory_bandwidth: 3350000000000  l2_cache_size: 52428800
}
"""
KERNEL = re.compile(r" (?:fusion|custom-call|copy|sort)\(")


def compiled_text(function, *arguments):
    (device,) = topologies.get_topology_desc("h100", "cuda", target_config=H100, topology="1x1x1").devices
    there = jax.sharding.SingleDeviceSharding(device)
    shapes = jax.eval_shape(lambda: arguments)
    shapes = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=there), shapes)
    jax.clear_caches()  # They may hold a trace with the CPU's barriers.
    with mock.patch("jaxgames._internal.batching.is_for_cpu", return_value=False):
        return jax.jit(function).lower(*shapes).compile().as_text()


def count(text):
    """A kernel in a loop or a branch counts once. The GPU waits for its host at each of the last two."""
    fused = set(re.findall(r" fusion\(.*calls=(%[\w.-]+)", text))
    computations = re.findall(r"^(?:ENTRY )?(%[\w.-]+) [^\n]*\{\n(.*?)^\}", text, re.MULTILINE | re.DOTALL)
    lines = [line for name, body in computations if name not in fused for line in body.splitlines()]
    return {
        "kernels": sum(bool(KERNEL.search(line)) for line in lines),
        "loops_of_unknown_length": sum(" while(" in x and "known_trip_count" not in x for x in lines),
        "branches": sum(" conditional(" in line for line in lines),
    }

import subprocess
import sys

import pytest

pytestmark = pytest.mark.broad
START = """
import pathlib, sys, jax
from jaxgames.scripts import compilation_cache
compilation_cache.MAX_BYTES = 10_000
compilation_cache.use(folder := pathlib.Path(sys.argv[1]))
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
"""
COMPILE_MANY = (
    START
    + """
for number in range(10):
    jax.jit(lambda x: x + number)(1)
"""
)
COMPILE_THRICE = (
    START
    + """
for number in range(3):
    jax.clear_caches()
    jax.jit(abs)(1)
    [entry] = folder.glob("*-cache")
    print(entry.stat().st_size > 10)
    if number == 0:
        entry.write_bytes(entry.read_bytes()[:10])
"""
)


def test_an_entry_that_was_cut_short_is_written_again_in_silence(tmp_path):
    done = subprocess.run([sys.executable, "-c", COMPILE_THRICE, tmp_path], capture_output=True, text=True)
    assert done.stdout.split() == ["True"] * 3, done.stderr
    assert "Error reading" not in done.stderr


def test_entries_without_a_time_of_use_make_way_for_a_bounded_cache(tmp_path):
    (tmp_path / "older-cache").write_bytes(bytes(10))
    done = subprocess.run([sys.executable, "-c", COMPILE_MANY, tmp_path], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    sizes = [path.stat().st_size for path in tmp_path.glob("*-cache")]
    assert 0 < len(sizes) < 9
    assert sum(sizes) <= 10_000

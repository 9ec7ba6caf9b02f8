import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import pytest

from pvgenome.jit import _cache, compiled

pytestmark = pytest.mark.slow

SCRIPT = """
import torch
from pvgenome.kernels._points import measure
print(measure(torch.full((1, 4), 2.0))[0].item())
"""


def run(**environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-c", SCRIPT]
    return subprocess.run(command, env=inherited | environment, capture_output=True, text=True, check=True).stdout


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME is Linux's")
def test_compiled_code_is_kept_outside_the_install_and_loaded_again(tmp_path):
    first, second = (run(XDG_CACHE_HOME=str(tmp_path), NUMBA_DEBUG_CACHE="1") for _ in range(2))
    assert list(Path("pvgenome").rglob("*.nbc"))
    assert ("data saved" in first, "data saved" in second, "data loaded" in second) == (True, False, True)
    assert first.split()[-1] == second.split()[-1] == "16.0"


@pytest.mark.slow
def test_a_cache_folder_that_cannot_be_made_is_no_error(tmp_path):
    Path("file").touch()
    assert (
        run(XDG_CACHE_HOME=str(tmp_path / "file"), NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator") == "16.0\n"
    )


def test_threads_that_meet_a_kernel_together_use_one_cache_folder(monkeypatch, tmp_path):
    folders = []
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(_cache, "_Cache", lambda _: (time.sleep(0.02), folders.append(numba.config.CACHE_DIR)))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(compiled, [flipped] * 4))
    assert {Path(folder).parent for folder in folders} == {tmp_path}
    assert str(tmp_path) == numba.config.CACHE_DIR


def flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes(64) + content[middle + 64 :]


@pytest.mark.parametrize(
    ("pattern", "damage"), [("*.nbi", lambda _: b""), ("*.nbc", lambda content: content[:99]), ("*.nbc", flipped)]
)
def test_a_damaged_cache_is_replaced(monkeypatch, tmp_path, pattern, damage):
    def double(x):
        return 2 * x

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    compiled(double)(1)
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    for hits in (0, 1):
        function = compiled(double)
        assert (function(21), len(function.stats.cache_hits)) == (42, hits)

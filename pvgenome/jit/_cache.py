"""The machine code of compiled loops, kept on disk. A cache that is damaged or cannot be written only costs time."""

import functools
import hashlib
import pickle
import threading
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching, serialize

_SEQUENCE_PACKAGES = "jit", "align", "structure", "library", "features", "genome"  # each uses those before it
_SETTING = threading.Lock()  # numba's cache folder is global, and annotate's threads meet a kernel at the same time


def cached(dispatcher: Any) -> Any:
    """Keep its machine code in the user's cache, which a read-only install has too."""
    version = _version(Path(dispatcher.py_func.__code__.co_filename).parent)
    with _SETTING:
        chosen = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(Path(chosen or platformdirs.user_cache_dir("pvgenome"), version))
        try:
            dispatcher._cache = _Cache(dispatcher.py_func)  # what enable_caching does with numba's own class
        except RuntimeError:
            pass  # no folder can be written, so each process compiles
        finally:
            numba.config.CACHE_DIR = chosen
    return dispatcher


@functools.cache
def _version(package: Path) -> str:
    """numba notices a change to a loop's own file, but not to those of the loops and constants that it uses."""
    used = _SEQUENCE_PACKAGES[: _SEQUENCE_PACKAGES.index(package.name)] if package.name in _SEQUENCE_PACKAGES else ()
    folders = [*(package.parent / name for name in used), package]
    sources = [
        *package.parent.glob("_track_layout.py"),
        *(path for own in folders for path in sorted(own.glob("*.py"))),
    ]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


class _CheckedCode(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Stores code with zlib's checksum, because LLVM ends the process if it is given damaged code."""

    def reduce(self, cres: Any) -> bytes:
        return zlib.compress(serialize.dumps(super().reduce(cres)), 1)

    def rebuild(self, target_context: Any, payload: bytes) -> Any:
        return super().rebuild(target_context, pickle.loads(zlib.decompress(payload)))


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _CheckedCode

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(sig, data)

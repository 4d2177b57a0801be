"""A bounded folder of compiled libraries, which any number of processes may share."""

import contextlib
import fcntl
import os
from collections.abc import Callable
from pathlib import Path

from tvm.error import InvalidInputError, TVMError
from tvm.runtime import Module, load_module

_DEFAULT_BYTES = 10 * 10**9


def load_or_compile(key: str, compile_to: Callable[[Path], Module]) -> Module:
    """The library of that key, in hexadecimal. `compile_to` must write its file atomically."""
    folder, most_bytes = _folder(), _most_bytes()
    path = folder / f"{key}.so"
    if module := _load(path):
        return module
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Keys share a few locks, so that none ever has to be deleted.
        lock = (folder / f"{key[0]}.lock").open("w")
    except OSError as error:
        raise InvalidInputError(
            f"cannot keep compiled models in {folder}: {error.strerror}. Set TVM_CACHE_DIR"
        ) from None
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        module = _load(path) or compile_to(path)
    _trim(folder, most_bytes)
    return module


def _folder() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("TVM_CACHE_DIR") or caches / "libtvm" / "compiled")


def _most_bytes() -> int:
    text = os.environ.get("TVM_CACHE_BYTES") or str(_DEFAULT_BYTES)
    if not text.isdecimal():
        raise InvalidInputError(f"TVM_CACHE_BYTES must be a number of bytes, but is {text!r}")
    return int(text)


def _load(path: Path) -> Module | None:
    """A library that is damaged, or that another process has just removed, counts as absent."""
    try:
        module = load_module(path)
    except TVMError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return module


def _trim(folder: Path, most_bytes: int) -> None:
    """Removes those that were used longest ago. A process that has one loaded keeps it."""
    entries = []
    for path in folder.glob("[0-9a-f]" * 64 + ".so"):
        with contextlib.suppress(FileNotFoundError):
            status = path.stat()
            entries.append((status.st_mtime_ns, status.st_size, path))
    total = 0
    for _, size, path in sorted(entries, reverse=True):
        total += size
        if total > most_bytes:
            path.unlink(missing_ok=True)

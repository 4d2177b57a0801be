"""Temporary folders."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path

__all__ = ["TempDirectory", "tempdir"]


class TempDirectory:
    """A new folder, which goes when this object does unless `keep_for_debug` is set."""

    def __init__(
        self, custom_path: str | os.PathLike[str] | None = None, keep_for_debug: bool | None = None
    ) -> None:
        if custom_path:
            os.mkdir(custom_path)  # It fails on a folder that exists, which is not ours to remove.
        self.temp_dir = os.path.abspath(custom_path or tempfile.mkdtemp())
        self._finalizer = weakref.finalize(self, _remove, self.temp_dir, os.getpid())
        if keep_for_debug:
            self._finalizer.detach()

    @property
    def path(self) -> Path:
        return Path(self.temp_dir)

    def relpath(self, name: str) -> str:
        """The path of a file in it."""
        return os.path.join(self.temp_dir, name)

    def listdir(self) -> list[str]:
        return os.listdir(self.temp_dir)

    def remove(self) -> None:
        self._finalizer()

    def __truediv__(self, name: str | os.PathLike[str]) -> Path:
        return self.path / name

    def __enter__(self) -> "TempDirectory":
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


def _remove(folder: str, owner: int) -> None:
    """A forked child leaves the folder to its parent."""
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


def tempdir(
    custom_path: str | os.PathLike[str] | None = None, keep_for_debug: bool | None = None
) -> TempDirectory:
    """A new TempDirectory."""
    return TempDirectory(custom_path, keep_for_debug)

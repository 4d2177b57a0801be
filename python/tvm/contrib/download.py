"""Fetches the models and data that examples name."""

import os
import tempfile
import urllib.request
from collections.abc import Sequence
from pathlib import Path

from tvm.contrib.cc import FilePath
from tvm.error import InvalidInputError

__all__ = ["download", "download_testdata"]


def download(url: str, path: FilePath, overwrite: bool = False) -> None:
    """Leaves a file that is already there, unless `overwrite`. A failure leaves no part of one."""
    path = Path(path)
    if path.exists() and not overwrite:
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            whole, _ = urllib.request.urlretrieve(url, Path(folder, path.name))
            os.replace(whole, path)
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"cannot download {url} to {path}: {error}") from None


def download_testdata(
    url: str, relpath: FilePath, module: str | Sequence[str] | None = None, overwrite: bool = False
) -> str:
    """The path of a copy under TEST_DATA_ROOT_PATH or ~/.tvm_test_data, in the folder `module`."""
    root = os.environ.get("TEST_DATA_ROOT_PATH") or Path.home() / ".tvm_test_data"
    path = Path(root, *([module] if isinstance(module, str) else module or ()), relpath)
    download(url, path, overwrite)
    return str(path)

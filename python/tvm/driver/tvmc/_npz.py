"""NumPy's .npz files. Its own functions confuse some names, such as "file" and "x.npy"."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tvm.error import InvalidInputError

Array = np.ndarray[Any, Any]


def is_numpy_type(dtype: np.dtype[np.generic]) -> bool:
    """Whether it is NumPy's own, and not one of ml_dtypes, for which the format has no name."""
    return dtype.type.__module__ == "numpy"


def bytes_of(dtype: np.dtype[np.generic]) -> str:
    return f"V{dtype.itemsize}"


def read_npz(path: Path) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(path) as archive:
            return {
                member.removesuffix(".npy"): np.lib.format.read_array(archive.open(member))
                for member in archive.namelist()
            }
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise InvalidInputError(f"{path} is not an .npz file of plain arrays: {error}") from error


def write_npz(path: Path, arrays: Mapping[str, Array]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                plain = array if is_numpy_type(array.dtype) else array.view(bytes_of(array.dtype))
                np.lib.format.write_array(member, plain, allow_pickle=False)

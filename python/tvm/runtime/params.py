"""Named tensors in Apache TVM's parameter format."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from tvm import _runtime
from tvm._runtime import Tensor
from tvm.error import InvalidInputError
from tvm.runtime._tensor import as_tensor

__all__ = [
    "load_param_dict",
    "load_param_dict_from_file",
    "save_param_dict",
    "save_param_dict_to_file",
]


def save_param_dict(params: Mapping[str, Any]) -> bytes:
    """The bytes of a parameter file that holds these tensors or arrays."""
    return _runtime.save_params(_named_tensors(params))


def save_param_dict_to_file(params: Mapping[str, Any], path: str | os.PathLike[str]) -> None:
    """Write a parameter file. If that fails, a file already there is left whole."""
    _runtime.save_params_to_file(_named_tensors(params), path)


def load_param_dict(param_bytes: bytes | bytearray) -> dict[str, Tensor]:
    """The tensors in the bytes of a parameter file."""
    return _load(_runtime.load_params, bytes(param_bytes), "the parameter data")


def load_param_dict_from_file(path: str | os.PathLike[str]) -> dict[str, Tensor]:
    """The tensors in a parameter file."""
    return _load(_runtime.load_params_from_file, path, str(path))


def _load(
    read: Callable[[Any], list[tuple[str, Tensor]]], source: Any, subject: str
) -> dict[str, Tensor]:
    try:
        return dict(read(source))
    except UnicodeDecodeError as error:
        raise InvalidInputError(
            f"{subject} is damaged: the name {error.object!r} is not UTF-8."
        ) from None


def _named_tensors(params: Mapping[str, Any]) -> list[tuple[str, Tensor]]:
    for name in params:
        if not isinstance(name, str):
            raise InvalidInputError(f"a parameter's name must be a string, but one is {name!r}.")
    return [(name, as_tensor(array)) for name, array in params.items()]

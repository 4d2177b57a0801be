"""Calls compiled functions on other frameworks' tensors."""

from collections.abc import Callable
from typing import Any

__all__ = ["to_pytorch_func"]


def to_pytorch_func(tvm_func: Callable[..., Any]) -> Callable[..., Any]:
    """The function itself, since every compiled one takes PyTorch's tensors without a copy."""
    return tvm_func

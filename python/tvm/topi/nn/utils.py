"""The padding of a window, with a number for each side."""

from collections.abc import Sequence
from typing import Any

from tvm.topi.nn._window import window_pads

__all__ = ["get_pad_tuple", "get_pad_tuple1d", "get_pad_tuple3d", "get_pad_tuple_generic"]


def get_pad_tuple(padding: Any, kernel: Sequence[int]) -> tuple[Any, ...]:
    """The beginnings and then the ends: for two axes, the top, left, bottom and right."""
    return tuple(window_pads(padding, kernel))


get_pad_tuple1d = get_pad_tuple3d = get_pad_tuple_generic = get_pad_tuple

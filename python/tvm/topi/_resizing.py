"""Resizing over one to three axes, in Relax's operators."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tvm import te, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.te._variables import are_equal
from tvm.topi._composition import composed

CUBIC_ALPHA = -0.75
"""That of topi's cubic interpolation. Relay has -0.5."""


def _places(shape: Sequence[Any], layout: str, window: str) -> list[int]:
    if sorted(layout) != sorted(f"NC{window}") or len(layout) != len(shape):
        raise InvalidInputError(f'"{layout}" is not an order of NC{window} for {list(shape)}')
    return [layout.index(axis) for axis in window]


def _scaled(shape: Sequence[Any], layout: str, scales: Mapping[str, float]) -> list[Any]:
    """The size of each axis in `scales`, to the nearest whole number."""
    sizes = []
    for place, scale in zip(_places(shape, layout, "".join(scales)), scales.values(), strict=True):
        if scale <= 0:
            raise InvalidInputError(f"a scale must be positive, but is {scale}")
        size, is_whole = shape[place], scale == int(scale)
        if not (is_whole or isinstance(size, int | tir.IntImm)):
            raise UnsupportedError(f"the symbolic size {size} needs a whole scale, not {scale}")
        sizes.append(size * int(scale) if is_whole else int(int(size) * scale + 0.5))
    return sizes


def resized(
    op: Any,
    x: Any,
    window: str,
    size: Any,
    layout: str,
    method: str,
    transformation: str,
    rounding: str = "",
    cubic_alpha: float = -0.5,
    cubic_exclude: int = 0,
    out_dtype: Any = None,
) -> Any:
    """`op` is `relax.op`, and `window` has the letters of the axes that `size` is for."""
    shape, dtype = list(x.struct_info.shape), str(out_dtype or x.struct_info.dtype)
    places = _places(shape, layout, window)
    sizes = list(size) if isinstance(size, list | tuple) else [size] * len(window)
    if len(sizes) != len(window):
        raise InvalidInputError(f"size is {size}, but there are {len(window)} spatial axes")
    if any(isinstance(length, int) and length < 0 for length in sizes):
        raise InvalidInputError(f"size is {size}, but cannot be negative")
    options = method, transformation, rounding, cubic_alpha, cubic_exclude
    # Apache TVM interpolates integers as floats, and truncates the result.
    x = op.astype(x, dtype if "float" in dtype or method == "nearest_neighbor" else "float32")
    if len(window) == 2:
        return op.astype(op.image.resize2d(x, sizes, None, layout, *options), dtype)
    for place, length in zip(places, sizes, strict=True):
        row = [math.prod(shape[:place]), 1, shape[place], math.prod(shape[place + 1 :])]
        x = op.image.resize2d(op.reshape(x, row), [1, length], None, "NHWC", *options)
        shape[place] = length
    return op.astype(op.reshape(x, shape), dtype)


def resampled(data: te.Tensor, compute: Callable[..., Any], output_shape: Any) -> Any:
    """`composed`, whose result must have `output_shape` if there is one."""
    result = composed("resize", compute, data)
    if output_shape is not None and not are_equal(result.shape, output_shape):
        raise InvalidInputError(f"output_shape is {output_shape}, but the result is {result}")
    return result


def upsampled(
    op: Any,
    x: Any,
    scales: Mapping[str, float],
    layout: str,
    method: str,
    transformation: str,
    cubic_alpha: float = -0.5,
) -> Any:
    """`method` may be named for its rank, as in "bilinear"."""
    size = _scaled(list(x.struct_info.shape), layout, scales)
    plain = method.removeprefix("bi").removeprefix("tri")
    return resized(
        op, x, "".join(scales), size, layout, plain, transformation, cubic_alpha=cubic_alpha
    )

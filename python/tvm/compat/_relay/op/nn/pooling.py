"""Maxima and averages over windows."""

from collections.abc import Callable, Sequence
from typing import Any

from tvm import relax, topi
from tvm.compat._relay.op.definition import operator
from tvm.compat._relay.values import by_topi, dtype_of, shape_of
from tvm.error import InvalidInputError
from tvm.topi.nn._pooling import Window, pool_over

__all__ = [
    "adaptive_avg_pool1d",
    "adaptive_avg_pool2d",
    "adaptive_avg_pool3d",
    "adaptive_max_pool1d",
    "adaptive_max_pool2d",
    "adaptive_max_pool3d",
    "avg_pool1d",
    "avg_pool2d",
    "avg_pool3d",
    "global_avg_pool1d",
    "global_avg_pool2d",
    "global_avg_pool3d",
    "global_max_pool1d",
    "global_max_pool2d",
    "global_max_pool3d",
    "max_pool1d",
    "max_pool2d",
    "max_pool3d",
]

Sizes = int | Sequence[int]


def _require_order(layout: str, window: str, data: Any) -> None:
    if sorted(layout) != sorted(f"NC{window}") or len(layout) != len(shape_of(data)):
        raise InvalidInputError(f'"{layout}" is not an order of NC{window} for {shape_of(data)}')


def _rearranged(result: Any, layout: str, out_layout: str) -> Any:
    if not out_layout:
        return result
    if sorted(layout) != sorted(out_layout):
        raise InvalidInputError(f'out_layout "{out_layout}" is not an order of "{layout}"')
    return relax.op.permute_dims(result, [layout.index(axis) for axis in out_layout])


def _pool(kind: str, window: str) -> Callable[..., Any]:
    name = f"{kind}_pool{len(window)}d"

    def convert(
        data: Any,
        pool_size: Sizes = 1,
        strides: Sizes = 1,
        dilation: Sizes = 1,
        padding: Sizes = 0,
        layout: str = f"NC{window}",
        out_layout: str = "",
        ceil_mode: bool = False,
        count_include_pad: bool = False,
    ) -> Any:
        """Unlike Relax's, `ceil_mode` keeps a last window that starts beyond the data."""
        _require_order(layout, window, data)
        steps = Window(
            len(window), pool_size, strides, dilation, padding, ceil_mode, keeps_last=True
        )
        if steps.can_be_empty or (kind == "avg" and "float" not in dtype_of(data)):
            result = by_topi(pool_over, data, steps, kind, layout, count_include_pad)
        else:
            options = pool_size, strides, padding, dilation, ceil_mode, count_include_pad
            result = getattr(relax.op.nn, name)(data, *options, layout)
        return _rearranged(result, layout, out_layout)

    return operator(f"nn.{name}")(convert)


def _adaptive(data: Any, kind: str, window: str, size: Any, layout: str, out_layout: str) -> Any:
    _require_order(layout, window, data)
    axes = [layout.index(axis) for axis in window]
    sizes = [size] * len(axes) if isinstance(size, int) else list(size or ())
    sizes *= len(axes) if len(sizes) == 1 else 1
    if not sizes:
        result = data
    elif kind == "avg" and "float" in dtype_of(data):
        result = getattr(relax.op.nn, f"adaptive_avg_pool{len(axes)}d")(data, sizes, layout)
    elif sizes == [1] * len(axes):
        result = (relax.op.max if kind == "max" else relax.op.mean)(data, axes, True)
    else:
        pools = topi.nn.adaptive_pool1d, topi.nn.adaptive_pool, topi.nn.adaptive_pool3d
        result = by_topi(pools[len(axes) - 1], data, sizes, kind, layout)
    return _rearranged(result, layout, out_layout)


def _adaptive_pool(kind: str, window: str) -> Callable[..., Any]:
    def convert(
        data: Any,
        output_size: Sizes | None = None,
        layout: str = f"NC{window}",
        out_layout: str = "",
    ) -> Any:
        return _adaptive(data, kind, window, output_size, layout, out_layout)

    return operator(f"nn.adaptive_{kind}_pool{len(window)}d")(convert)


def _global_pool(kind: str, window: str) -> Callable[..., Any]:
    def convert(data: Any, layout: str = f"NC{window}", out_layout: str = "") -> Any:
        return _adaptive(data, kind, window, 1, layout, out_layout)

    return operator(f"nn.global_{kind}_pool{len(window)}d")(convert)


_WINDOWS = ("W", "HW", "DHW")
max_pool1d, max_pool2d, max_pool3d = (_pool("max", each) for each in _WINDOWS)
avg_pool1d, avg_pool2d, avg_pool3d = (_pool("avg", each) for each in _WINDOWS)
adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = (
    _adaptive_pool("max", each) for each in _WINDOWS
)
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = (
    _adaptive_pool("avg", each) for each in _WINDOWS
)
global_max_pool1d, global_max_pool2d, global_max_pool3d = (
    _global_pool("max", each) for each in _WINDOWS
)
global_avg_pool1d, global_avg_pool2d, global_avg_pool3d = (
    _global_pool("avg", each) for each in _WINDOWS
)

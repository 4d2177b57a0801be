"""Maxima and averages over windows."""

from collections.abc import Callable
from typing import Any

from tvm import te
from tvm.error import InvalidInputError
from tvm.topi._definition import apply, inverse, view
from tvm.topi.nn._padding import for_each_axis, layout_order, spatial_axes, window_pads


def _is_max(pool_type: str) -> bool:
    if pool_type not in ("max", "avg"):
        raise InvalidInputError(f'pool_type must be "max" or "avg", not "{pool_type}"')
    return pool_type == "max"


def _pool(default_layout: str) -> Callable[..., te.Tensor]:
    def function(
        data: te.Tensor,
        kernel: Any,
        stride: Any,
        dilation: Any,
        padding: Any,
        pool_type: str,
        ceil_mode: bool = False,
        layout: str = default_layout,
        count_include_pad: bool = True,
    ) -> te.Tensor:
        """The "max" or "avg" of each window. `padding` has the beginnings and then the ends."""
        order = layout_order(layout, default_layout, data)
        rank = data.ndim - 2
        window = for_each_axis("the kernel", kernel, rank)
        dilations = for_each_axis("the dilation", dilation, rank)
        spans = [(size - 1) * step + 1 for size, step in zip(window, dilations, strict=True)]
        return apply(
            "max_pool" if _is_max(pool_type) else "average_pool",
            [view(data).permuted(order)],
            f"pool_{pool_type}",
            stage_names={"sum_pool": "pool_sum"},
            order=inverse(order),
            window=window,
            strides=for_each_axis("the stride", stride, rank),
            dilations=dilations,
            pads=window_pads(padding, spans),
            ceil_mode=bool(ceil_mode),
            count_padding=bool(count_include_pad),
        )

    return function


pool1d, pool2d, pool3d = map(_pool, ("NCW", "NCHW", "NCDHW"))


def global_pool(data: te.Tensor, pool_type: str, layout: str = "NCHW") -> te.Tensor:
    """The "max" or "avg" of each channel of each image. The spatial axes stay, with length 1."""
    axes = tuple(layout_order(layout, "NC" + spatial_axes(data), data)[2:])
    operator = "max" if _is_max(pool_type) else "mean"
    return apply(operator, [data], f"adaptive_pool_{pool_type}", axes=axes, keepdims=True)

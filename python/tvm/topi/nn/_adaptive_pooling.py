"""Maxima and averages over windows that are sized to cover an image."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from tvm import te, tir
from tvm.error import InvalidInputError
from tvm.topi._definition import apply
from tvm.topi.nn._pooling import is_maximum
from tvm.topi.nn._window import for_each_axis, layout_order, spatial_axes


def global_pool(data: te.Tensor, pool_type: str, layout: str = "NCHW") -> te.Tensor:
    """The "max" or "avg" of each channel of each image. The spatial axes stay, with length 1."""
    axes = tuple(layout_order(layout, "NC" + spatial_axes(data), data)[2:])
    operator = "max" if is_maximum(pool_type) else "mean"
    return apply(operator, [data], f"adaptive_pool_{pool_type}", axes=axes, keepdims=True)


def _adaptive_pool(default_layout: str) -> Callable[..., te.Tensor]:
    def function(
        data: te.Tensor, output_size: Any, pool_type: str, layout: str = default_layout
    ) -> Any:
        """The "max" or "avg" of each of that many windows, which together cover the image."""
        axes = layout_order(layout, default_layout, data)[2:]
        counts = dict(zip(axes, for_each_axis("output_size", output_size, len(axes)), strict=True))
        if min(counts.values()) < 1:
            raise InvalidInputError(f"output_size is {output_size}, but must be positive")
        if set(counts.values()) == {1}:
            return global_pool(data, pool_type, layout)
        return _over_bins(data, counts, is_maximum(pool_type))

    return function


def _over_bins(data: te.Tensor, counts: dict[int, int], is_max: bool) -> Any:
    shape = [counts.get(axis, size) for axis, size in enumerate(data.shape)]
    offsets = {
        axis: te.reduce_axis((0, tir.ceildiv(data.shape[axis], count) + 1), "rv")
        for axis, count in counts.items()
    }

    def bins(indices: Sequence[Any]) -> dict[int, tuple[Any, Any]]:
        return {
            axis: (
                indices[axis] * data.shape[axis] // count,
                tir.ceildiv((indices[axis] + 1) * data.shape[axis], count),
            )
            for axis, count in counts.items()
        }

    def reduced(*indices: Any) -> Any:
        place, inside = list(indices), []
        for axis, (begin, end) in bins(indices).items():
            place[axis] = te.min(begin + offsets[axis], end - 1)
            inside.append(begin + offsets[axis] < end)
        reducer = te.max if is_max else te.sum
        return reducer(data(*place), axis=list(offsets.values()), where=te.all(*inside))

    if is_max:
        return te.compute(shape, reduced, "adaptive_pool_max")
    total = te.compute(shape, reduced, "adaptive_pool_sum")

    def average(*indices: Any) -> Any:
        cells: Any = math.prod(end - begin for begin, end in bins(indices).values())
        return tir.div(total(*indices), cells.astype(data.dtype))

    return te.compute(shape, average, "adaptive_pool_avg")


adaptive_pool1d, adaptive_pool, adaptive_pool3d = map(_adaptive_pool, ("NCW", "NCHW", "NCDHW"))

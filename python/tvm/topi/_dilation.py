"""Greyscale dilation: the greatest sum of a pixel and its weight, over a window of each channel."""

from collections.abc import Callable
from typing import Any

from tvm import te
from tvm.error import InvalidInputError
from tvm.te._variables import are_equal
from tvm.topi._definition import inverse, view
from tvm.topi.nn._padding import pad
from tvm.topi.nn._window import for_each_axis, layout_order, window_pads


def _dilation(layout: str, filter_layout: str) -> Callable[..., te.Tensor]:
    def function(
        input: te.Tensor,
        filter: te.Tensor,
        stride: Any,
        padding: Any,
        dilations: Any,
        out_dtype: Any = None,
    ) -> Any:
        """The padding is zeros."""
        order, dtype = layout_order(layout, "NCHW", input), out_dtype or input.dtype
        weights = view(filter, dtype).permuted(layout_order(filter_layout, "IHW", filter))
        channels, *window = weights.shape
        if not are_equal([channels], [input.shape[order[1]]]):
            raise InvalidInputError(f"dilation2d: {filter} needs the channels of {input}")
        steps, gaps = for_each_axis("stride", stride, 2), for_each_axis("dilations", dilations, 2)
        spans = [(size - 1) * gap + 1 for size, gap in zip(window, gaps, strict=True)]
        pads, places = window_pads(padding, spans), inverse(order)
        before, after = ([[0, 0, *side][i] for i in places] for side in (pads[:2], pads[2:]))
        image = view(pad(input, before, after), dtype).permuted(order)
        offsets = [te.reduce_axis((0, size), "offset") for size in window]

        def element(*indices: Any) -> Any:
            batch, channel, *at = (indices[axis] for axis in order)
            pixel = (at[i] * steps[i] + offsets[i] * gaps[i] for i in (0, 1))
            total = image.element(batch, channel, *pixel) + weights.element(channel, *offsets)
            return te.max(total, axis=offsets)

        counts = [(image.shape[2 + i] - spans[i]) // steps[i] + 1 for i in (0, 1)]
        shape = [*image.shape[:2], *counts]
        return te.compute([shape[place] for place in places], element, "dilation2d")

    return function


dilation2d_nchw, dilation2d_nhwc = _dilation("NCHW", "IHW"), _dilation("NHWC", "HWI")

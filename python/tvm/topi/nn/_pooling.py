"""Maxima and averages over windows."""

from collections.abc import Callable
from typing import Any

from tvm import te, tir
from tvm.error import InvalidInputError
from tvm.topi._definition import View, apply, inverse, view
from tvm.topi.nn._window import for_each_axis, layout_order, window_pads
from tvm.topi.utils import simplify


def is_maximum(pool_type: str) -> bool:
    if pool_type not in ("max", "avg"):
        raise InvalidInputError(f'pool_type must be "max" or "avg", not "{pool_type}"')
    return pool_type == "max"


class Window:
    """In Apache TVM a window may lie wholly in the padding.

    `ceil_mode` drops a last one that starts beyond the data, unless `keeps_last`, as in Relay.
    """

    def __init__(
        self,
        rank: int,
        kernel: Any,
        stride: Any,
        dilation: Any,
        padding: Any,
        ceil_mode: bool,
        keeps_last: bool = False,
    ) -> None:
        self.ceil_mode, self.keeps_last = bool(ceil_mode), keeps_last
        cells = for_each_axis("the kernel", kernel, rank)
        strides = for_each_axis("the stride", stride, rank)
        dilations = for_each_axis("the dilation", dilation, rank)
        spans = [(size - 1) * step + 1 for size, step in zip(cells, dilations, strict=True)]
        self.steps: dict[str, Any] = {"window": cells, "strides": strides, "dilations": dilations}
        self.pads = window_pads(padding, spans)
        self.overhangs = [step - 1 if ceil_mode else 0 for step in strides]
        ends = [end + more for end, more in zip(self.pads[rank:], self.overhangs, strict=True)]
        self.covered_pads = [*self.pads[:rank], *ends]
        sides = zip(self.covered_pads if keeps_last else self.pads, spans * 2, strict=True)
        self.can_be_empty = any(isinstance(pad, int) and pad >= span for pad, span in sides)


def _average(image: View, window: Window, counts_padding: bool, dtype: str) -> View:
    """Unlike the compiler's own, it takes integers, and gives 0 for a window with no elements."""
    rank, sizes, pads = len(window.overhangs), image.shape[2:], window.covered_pads
    total = apply("sum_pool", [image], "pool_sum", pads=pads, **window.steps)
    if counts_padding:
        sizes = [size + sum(window.pads[axis::rank]) for axis, size in enumerate(sizes)]
        pads = [*[0] * rank, *window.overhangs]
    one = te.const(1, dtype)
    ones = View([1, 1, *sizes], lambda *_: one)
    count = apply("sum_pool", [ones], "pool_count", pads=pads, **window.steps)
    return View(total.shape, lambda *i: tir.div(total(*i), te.max(count(0, 0, *i[2:]), one)))


def _maximum(image: View, window: Window, dtype: str) -> View:
    """A window with no elements gives the lowest finite number."""
    largest = apply("max_pool", [image], "pool_largest", pads=window.covered_pads, **window.steps)
    return View(largest.shape, lambda *i: te.max(largest(*i), te.min_value(dtype)))


def pool_over(
    data: te.Tensor, window: Window, pool_type: str, layout: str, counts_padding: bool
) -> Any:
    order = layout_order(layout, "NC" + "DHW"[-len(window.overhangs) :], data)
    image, is_max = view(data).permuted(order), is_maximum(pool_type)
    if not window.can_be_empty and (is_max or "float" in data.dtype):
        return apply(
            "max_pool" if is_max else "average_pool",
            [image],
            f"pool_{pool_type}",
            stage_names={"sum_pool": "pool_sum"},
            order=inverse(order),
            pads=window.pads,
            ceil_mode=window.ceil_mode,
            count_padding=bool(counts_padding),
            **window.steps,
        )
    if is_max:
        pooled = _maximum(image, window, data.dtype)
    else:
        pooled = _average(image, window, counts_padding, data.dtype)
    shape = list(pooled.shape)
    if window.ceil_mode and not window.keeps_last:
        for axis, stride in enumerate(window.steps["strides"], 2):
            is_beyond = (shape[axis] - 1) * stride >= image.shape[axis] + window.pads[axis - 2]
            shape[axis] = simplify(shape[axis] - is_beyond.astype(shape[axis].dtype))
    result = View(shape, pooled.element).permuted(inverse(order))
    return te.compute(result.shape, result.element, f"pool_{pool_type}")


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
    ) -> Any:
        """The "max" or "avg" of each window. `padding` has the beginnings and then the ends."""
        window = Window(len(default_layout) - 2, kernel, stride, dilation, padding, ceil_mode)
        return pool_over(data, window, pool_type, layout, count_include_pad)

    return function


pool1d, pool2d, pool3d = map(_pool, ("NCW", "NCHW", "NCDHW"))

"""Resamples boxes of images."""

from collections.abc import Sequence
from typing import Any

from tvm import te, tir
from tvm.error import InvalidInputError
from tvm.te._variables import are_equal
from tvm.topi._definition import View, apply, inverse, view
from tvm.topi.nn._window import for_each_axis, layout_order


def crop_and_resize(
    data: te.Tensor,
    boxes: te.Tensor,
    box_indices: te.Tensor,
    crop_size: Sequence[int],
    layout: str = "NCHW",
    method: str = "bilinear",
    extrapolation_value: float | None = None,
    out_dtype: Any = None,
) -> Any:
    """A box is (top, left, bottom, right), where 0 and 1 are the first and last pixels.

    A place outside the image gives `extrapolation_value`, or with None the nearest pixel.
    """
    if method not in ("bilinear", "nearest_neighbor"):
        raise InvalidInputError(f'method must be "bilinear" or "nearest_neighbor", not "{method}"')
    if box_indices.ndim != 1 or not are_equal(boxes.shape, [*box_indices.shape, te.const(4)]):
        raise InvalidInputError(f"crop_and_resize: {boxes} needs 4 numbers for each {box_indices}")
    order = layout_order(layout, "NCHW", data)
    real = "float64" if data.dtype == "float64" else "float32"
    images = view(data, real).permuted(order)
    batch, channels, *sizes = images.shape
    counts = for_each_axis("crop_size", list(crop_size), 2)
    numbers = View([batch], lambda number: number.astype("int64"))
    checked_indices = apply("take", [numbers, box_indices], "box_image", axis=0)

    def place(box: Any, axis: int, index: Any) -> Any:
        """Weighing the two edges makes the first and last places exact."""
        count = counts[axis]
        share = index.astype(real) / (count - 1) if count > 1 else te.const(0.5, real)
        low, high = boxes[box, axis].astype(real), boxes[box, axis + 2].astype(real)
        return (low * (1 - share) + high * share) * (sizes[axis] - 1).astype(real)

    def taps(at: Any, size: Any) -> list[tuple[Any, Any]]:
        below = te.floor(at + 0.5 if method == "nearest_neighbor" else at)
        weights = [1] if method == "nearest_neighbor" else [1 - (at - below), at - below]
        pixel = te.max(te.min(below, size.astype(real)), te.const(-1, real)).astype("int64")
        return [(te.max(te.min(pixel + i, size - 1), 0), x) for i, x in enumerate(weights)]

    def element(box: Any, channel: Any, row: Any, column: Any) -> Any:
        y, x = place(box, 0, row), place(box, 1, column)
        value = sum(
            images.element(checked_indices[box], channel, top, left) * down * across
            for top, down in taps(y, sizes[0])
            for left, across in taps(x, sizes[1])
        )
        if extrapolation_value is not None:
            is_inside = te.all(y >= 0, y <= sizes[0] - 1, x >= 0, x <= sizes[1] - 1)
            value = tir.Select(is_inside, value, te.const(extrapolation_value, real))
        return view(value, out_dtype or data.dtype).element()

    result = View([boxes.shape[0], channels, *counts], element).permuted(inverse(order))
    return te.compute(result.shape, result.element, "crop_and_resize")

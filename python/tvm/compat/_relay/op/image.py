"""Relay's operators on images."""

from collections.abc import Callable, Sequence
from typing import Any

from tvm import relax
from tvm.compat._relay.op.definition import operator
from tvm.topi._resizing import resized

__all__ = ["resize1d", "resize2d", "resize3d"]


def _resize(window: str) -> Callable[..., Any]:
    def convert(
        data: Any,
        size: int | Sequence[int],
        roi: Sequence[float] | None = None,
        layout: str = f"NC{window}",
        method: str = "linear",
        coordinate_transformation_mode: str = "half_pixel",
        rounding_method: str = "",
        cubic_alpha: float = -0.5,
        cubic_exclude: int = 0,
        extrapolation_value: float = 0.0,
        out_dtype: str | None = None,
    ) -> Any:
        """`roi` and `extrapolation_value` belong to "tf_crop_and_resize", which is refused."""
        options = coordinate_transformation_mode, rounding_method, cubic_alpha, cubic_exclude
        return resized(relax.op, data, window, size, layout, method, *options, out_dtype=out_dtype)

    return operator(f"image.resize{len(window)}d")(convert)


resize1d, resize2d, resize3d = map(_resize, ("W", "HW", "DHW"))

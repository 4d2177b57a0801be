"""Relay's operators on images."""

from collections.abc import Sequence
from typing import Any

from tvm import relax
from tvm.compat._relay.expr import operator

__all__ = ["resize2d"]


@operator("image.resize2d")
def resize2d(
    data: Any,
    size: Sequence[int],
    roi: Sequence[float] | None = None,
    layout: str = "NCHW",
    method: str = "linear",
    coordinate_transformation_mode: str = "half_pixel",
    rounding_method: str = "",
    cubic_alpha: float = -0.5,
    cubic_exclude: int = 0,
    extrapolation_value: float = 0.0,
    out_dtype: str | None = None,
) -> Any:
    usual_rounding = "round" if coordinate_transformation_mode == "align_corners" else "floor"
    return relax.op.image.resize2d(
        data,
        list(size),
        roi,
        layout,
        method,
        coordinate_transformation_mode,
        rounding_method or usual_rounding,
        cubic_alpha,
        cubic_exclude,
        extrapolation_value,
        out_dtype or None,
    )

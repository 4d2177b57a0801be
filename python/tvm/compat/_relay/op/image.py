"""Relay's operators on images."""

from collections.abc import Callable, Sequence
from typing import Any

from tvm import relax, topi
from tvm.compat._relay.computed_sizes import is_computed, sizes_in
from tvm.compat._relay.op.definition import operator
from tvm.compat._relay.values import by_topi
from tvm.error import UnsupportedError
from tvm.topi._resizing import resized

__all__ = [
    "affine_grid",
    "crop_and_resize",
    "dilation2d",
    "grid_sample",
    "resize1d",
    "resize2d",
    "resize3d",
]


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
        size = sizes_in(size) if is_computed(size) else size
        return resized(relax.op, data, window, size, layout, method, *options, out_dtype=out_dtype)

    return operator(f"image.resize{len(window)}d", may_vary="size")(convert)


resize1d, resize2d, resize3d = map(_resize, ("W", "HW", "DHW"))


@operator("image.crop_and_resize", 3)
def crop_and_resize(
    data: Any,
    boxes: Any,
    box_indices: Any,
    crop_size: Sequence[int],
    layout: str,
    method: str = "bilinear",
    extrapolation_value: float = 0,
    out_dtype: str | None = None,
) -> Any:
    options = crop_size, layout, method, extrapolation_value, out_dtype
    return by_topi(topi.image.crop_and_resize, data, boxes, box_indices, *options)


@operator("image.affine_grid")
def affine_grid(data: Any, target_shape: Sequence[int]) -> Any:
    return relax.op.image.affine_grid(data, target_shape)


@operator("image.grid_sample", 2)
def grid_sample(
    data: Any,
    grid: Any,
    method: str = "bilinear",
    layout: str = "NCHW",
    padding_mode: str = "zeros",
    align_corners: bool = True,
) -> Any:
    return relax.op.image.grid_sample(data, grid, method, layout, padding_mode, align_corners)


@operator("image.dilation2d", 2)
def dilation2d(
    data: Any,
    weight: Any,
    strides: Sequence[int] = (1, 1),
    padding: Sequence[int] = (0, 0),
    dilations: Sequence[int] = (1, 1),
    data_layout: str = "NCHW",
    kernel_layout: str = "IHW",
    out_dtype: str = "",
) -> Any:
    offered = {
        ("NCHW", "IHW"): topi.image.dilation2d_nchw,
        ("NHWC", "HWI"): topi.image.dilation2d_nhwc,
    }
    if (layouts := (data_layout, kernel_layout)) not in offered:
        raise UnsupportedError(f"the layouts must be one of {list(offered)}, not {layouts}")
    return by_topi(offered[layouts], data, weight, strides, padding, dilations, out_dtype)

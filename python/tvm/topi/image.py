"""Operators that resample images."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tvm import te
from tvm.error import UnsupportedError
from tvm.topi._composition import composed
from tvm.topi._cropping import crop_and_resize
from tvm.topi._dilation import dilation2d_nchw, dilation2d_nhwc
from tvm.topi._resizing import CUBIC_ALPHA, resampled, resized
from tvm.topi.utils import get_const_tuple

__all__ = [
    "affine_grid",
    "crop_and_resize",
    "dilation2d_nchw",
    "dilation2d_nhwc",
    "grid_sample",
    "resize1d",
    "resize2d",
    "resize3d",
]


def _resize(window: str) -> Callable[..., te.Tensor]:
    def function(
        data: te.Tensor,
        roi: Any,
        size: int | Sequence[int],
        layout: str = f"NC{window}",
        method: str = "linear",
        coordinate_transformation_mode: str = "half_pixel",
        rounding_method: str = "",
        bicubic_alpha: float = CUBIC_ALPHA,
        bicubic_exclude: int = 0,
        extrapolation_value: float = 0.0,
        out_dtype: Any = None,
        output_shape: Any = None,
    ) -> Any:
        """`roi` and `extrapolation_value` belong to "tf_crop_and_resize", which is refused."""
        sizes = get_const_tuple(size if isinstance(size, Iterable) else [size] * len(window))
        if not all(isinstance(each, int) for each in sizes):
            raise UnsupportedError(f"resize: size must be constants, but is {size}")
        sampling = method, coordinate_transformation_mode, rounding_method
        options = window, sizes, layout, *sampling, bicubic_alpha, bicubic_exclude, out_dtype
        return resampled(data, lambda op, x: resized(op, x, *options), output_shape)

    return function


resize1d, resize2d, resize3d = map(_resize, ("W", "HW", "DHW"))


def affine_grid(data: te.Tensor, target_shape: Sequence[int], align_corners: bool = True) -> Any:
    """[batch, coordinate, *target_shape]: where each matrix takes each pixel, from -1 to 1."""
    options = get_const_tuple(target_shape), align_corners
    return composed("affine_grid", lambda op, x: op.image.affine_grid(x, *options), data)


def grid_sample(
    data: te.Tensor,
    grid: te.Tensor,
    method: str = "bilinear",
    layout: str = "NCHW",
    padding_mode: str = "zeros",
    align_corners: bool = True,
) -> Any:
    """The data at the places of a grid such as `affine_grid` gives."""
    options = method, layout, padding_mode, align_corners
    return composed("grid_sample", lambda op, *x: op.image.grid_sample(*x, *options), data, grid)

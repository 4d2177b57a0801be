"""Operators that resample images."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tvm import te
from tvm.error import UnsupportedError
from tvm.topi._resizing import CUBIC_ALPHA, resampled, resized
from tvm.topi.utils import get_const_tuple

__all__ = ["resize1d", "resize2d", "resize3d"]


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

"""Operators on images."""

from typing import Annotated, Any

from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.resize import Method, resize_axes
from tvm.relax.frontend._lowering.resize_coordinates import Axis
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._definition import operator
from tvm.relax.op._layouts import rearranged
from tvm.relax.op._parameters import DType, Shape, Tensor, choice

__all__ = ["resize2d"]

_METHODS = {"nearest_neighbor": "nearest", "linear": "linear", "cubic": "cubic"}
_TRANSFORMATIONS = (
    "half_pixel",
    "align_corners",
    "asymmetric",
    "pytorch_half_pixel",
    "tf_half_pixel_for_nn",
)
_ROUNDINGS = ("round", "floor", "ceil", "round_prefer_floor", "round_prefer_ceil")


@operator("image.resize2d")
def resize2d(
    data: Tensor,
    size: Shape,
    roi: Annotated[Any, tuple] = None,
    layout: str = "NCHW",
    method: str = "linear",
    coordinate_transformation_mode: str = "half_pixel",
    rounding_method: str = "round",
    cubic_alpha: float = -0.75,
    cubic_exclude: int = 0,
    extrapolation_value: float = 0.0,
    out_dtype: DType = None,
) -> Term:
    """`roi` and `extrapolation_value` belong to "tf_crop_and_resize", which is not supported."""
    if len(size) not in (1, 2):
        raise InvalidInputError(f"size is {size}, but needs a height and a width")
    mode = choice(
        "coordinate_transformation_mode", coordinate_transformation_mode, _TRANSFORMATIONS
    )
    rounding = rounding_method or ("round" if mode == "align_corners" else "floor")
    if choice("rounding_method", rounding, _ROUNDINGS) == "round":
        rounding = "round_prefer_ceil"
    x = rearranged(data, layout, "NCHW").cast(out_dtype or data.dtype)
    sides = zip((2, 3), x.shape[2:], (size[0], size[-1]), strict=True)
    axes = [Axis(index, length, resized, (resized, length)) for index, length, resized in sides]
    chosen = Method(
        _METHODS[choice("method", method, list(_METHODS))],
        mode,
        rounding,
        exclude_outside=bool(cubic_exclude) and method == "cubic",
        cubic_coefficient=cubic_alpha,
    )
    return rearranged(Term(x.node, resize_axes(x, axes, chosen)), "NCHW", layout)

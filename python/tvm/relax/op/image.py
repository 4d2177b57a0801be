"""Operators on images."""

from collections.abc import Callable
from typing import Annotated, Any

from tvm.error import InvalidInputError
from tvm.relax._expr import Call
from tvm.relax._values import require_shape
from tvm.relax.frontend._lowering.resize import Method, resize_axes
from tvm.relax.frontend._lowering.resize_coordinates import Axis
from tvm.relax.frontend._lowering.sampling import sampled_at_grid, transformed_grid
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._definition import operator
from tvm.relax.op._layouts import rearranged, spatial_axes
from tvm.relax.op._parameters import DType, Shape, Tensor, choice

__all__ = ["affine_grid", "grid_sample", "resize2d", "resize3d"]

_METHODS = {"nearest_neighbor": "nearest", "linear": "linear", "cubic": "cubic"}
_TRANSFORMATIONS = (
    "half_pixel",
    "align_corners",
    "asymmetric",
    "pytorch_half_pixel",
    "tf_half_pixel_for_nn",
)
_ROUNDINGS = ("round", "floor", "ceil", "round_prefer_floor", "round_prefer_ceil")


def _resize(rank: int, usual_rounding: str) -> Callable[..., Call]:
    ours = "NC" + spatial_axes(rank)

    def emit(
        data: Tensor,
        size: Shape,
        roi: Annotated[Any, tuple] = None,
        layout: str = ours,
        method: str = "linear",
        coordinate_transformation_mode: str = "half_pixel",
        rounding_method: str = usual_rounding,
        cubic_alpha: float = -0.75,
        cubic_exclude: int = 0,
        extrapolation_value: float = 0.0,
        out_dtype: DType = None,
    ) -> Term:
        """`roi` and `extrapolation_value` belong to "tf_crop_and_resize", which is refused."""
        if len(size) not in (1, rank):
            raise InvalidInputError(f"size is {size}, but needs one size or {rank}")
        mode = choice(
            "coordinate_transformation_mode", coordinate_transformation_mode, _TRANSFORMATIONS
        )
        rounding = rounding_method or ("round" if mode == "align_corners" else "floor")
        if choice("rounding_method", rounding, _ROUNDINGS) == "round":
            rounding = "round_prefer_ceil"
        x = rearranged(data, layout, ours).cast(out_dtype or data.dtype)
        sides = enumerate(zip(x.shape[2:], size * (rank // len(size)), strict=True), 2)
        axes = [Axis(index, old, new, (new, old)) for index, (old, new) in sides]
        chosen = Method(
            _METHODS[choice("method", method, list(_METHODS))],
            mode,
            rounding,
            exclude_outside=bool(cubic_exclude) and method == "cubic",
            cubic_coefficient=cubic_alpha,
        )
        return rearranged(Term(x.node, resize_axes(x, axes, chosen)), ours, layout)

    return operator(f"image.resize{rank}d")(emit)


resize2d, resize3d = _resize(2, "round"), _resize(3, "")


@operator("image.grid_sample")
def grid_sample(
    data: Tensor,
    grid: Tensor,
    method: str = "bilinear",
    layout: str = "NCHW",
    padding_mode: str = "zeros",
    align_corners: bool = False,
) -> Term:
    """The grid's coordinates lie along its axis 1, as `affine_grid` gives them."""
    rank = len(data.shape) - 2
    if rank not in (2, 3) or len(grid.shape) != rank + 2:
        raise InvalidInputError(f"the grid {grid.shape} does not suit the data {data.shape}")
    ours = "NC" + spatial_axes(rank)
    x = rearranged(data, layout, ours)
    require_shape("the grid [batch, coordinate, ...]", grid, [x.shape[0], rank, *grid.shape[2:]])
    points = grid.transpose(0, *range(2, rank + 2), 1)
    mode = choice("method", method, ("nearest", "bilinear", "bicubic")).removeprefix("bi")
    padding = choice("padding_mode", padding_mode, ("zeros", "border", "reflection"))
    samples = sampled_at_grid(x, points, mode, padding, align_corners)
    return rearranged(Term(x.node, samples), ours, layout)


@operator("image.affine_grid")
def affine_grid(data: Tensor, size: Shape, align_corners: bool = True) -> Term:
    """[batch, coordinate, *size], from a matrix for each item of the batch."""
    image = size * 2 if len(size) == 1 else size
    if (rank := len(image)) not in (2, 3):
        raise InvalidInputError(f"size is {size}, but needs two or three sizes")
    require_shape("the matrices", data, [*(data.shape[:1] or [1]), rank, rank + 1])
    return transformed_grid(data, image, align_corners).transpose(0, rank + 1, *range(1, rank + 1))

"""Resizing: one axis at a time, each by a table as long as that axis."""

import math
from dataclasses import dataclass

from tvm._compiler import GraphValue
from tvm.relax.frontend._lowering.emitter import Size
from tvm.relax.frontend._lowering.interpolation import RADIUS, filter_weights, rounded_to
from tvm.relax.frontend._lowering.resize_coordinates import Axis, Position, position_of
from tvm.relax.frontend._lowering.term import Term, is_same_size, real_dtype

_LARGEST_REPEAT = 32
"""Whole factors up to this need no table. They are tried in turn, as sizes may be symbolic."""


@dataclass(frozen=True)
class Method:
    """In the terms of ONNX's Resize. The defaults are its meaning before opset 11."""

    mode: str
    transformation: str = "asymmetric"
    rounding: str = "floor_up_ceil_down"
    antialias: bool = False
    exclude_outside: bool = False
    cubic_coefficient: float = 0.0
    extrapolation: float = 0.0


def _whole_factor(axis: Axis, method: Method) -> int | None:
    """The factor, if each pixel is just repeated that often."""
    if isinstance(axis.scale, Term) or axis.region is not None:
        return None
    above, below = axis.scale
    factors = range(1, _LARGEST_REPEAT + 1)
    factor = next((each for each in factors if is_same_size(above, below * each)), None)
    if factor in (1, None):
        return factor
    if method.rounding.startswith("floor"):
        repeats = method.transformation in ("asymmetric", "tf_half_pixel_for_nn")
    else:
        is_centered = method.transformation.endswith(("half_pixel", "half_pixel_symmetric"))
        repeats = is_centered and method.rounding.startswith("round")
    return factor if repeats and method.mode == "nearest" else None


def _nearest(axis: Axis, position: Position, rounding: str) -> Term:
    below, remainder, unit = position
    if rounding == "floor":
        return below
    if rounding.startswith("round"):
        goes_up = remainder * 2 > unit if rounding.endswith("floor") else remainder * 2 >= unit
    else:
        goes_up = remainder > 0
    if rounding == "floor_up_ceil_down":
        goes_up &= axis.real_scale(below.node, "float32") < 1
    return below + goes_up.cast("int64")


def _interpolated(x: Term, axis: Axis, position: Position, method: Method, dtype: str) -> Term:
    node, rank = x.node, x.value.rank
    radius: Size = RADIUS[method.mode]
    stretch = Term.of(node, 1, dtype)
    if method.antialias:
        stretch = axis.real_scale(node, dtype).at_most(1)
        reach = (RADIUS[method.mode] / stretch).apply("ceil")
        radius = reach.where(Term.of(node, axis.resized) > 0, 1).size(minimum=1)
    offsets = Term.count(node, 2 * radius, 0, rank + 1) - (radius - 1)
    indices = position.below + offsets
    distances = (offsets - position.remainder.cast(dtype) / position.unit) * stretch
    weights = filter_weights(method.mode, distances, method.cubic_coefficient)
    if method.exclude_outside:
        weights = weights.where((indices >= 0) & (indices < axis.length), 0)
    if method.exclude_outside or method.antialias:
        weights /= weights.apply("sum", axes=(0,), keepdims=True)
    return x.apply("interpolate", indices, weights, axis=axis.index)


def _cost_order(axis: Axis) -> tuple[bool, int]:
    """The last axis is read one element at a time, so it is resized when the tensor is least."""
    growth = axis.resized - axis.length
    shrinks = isinstance(growth, int) and growth < 0
    return not shrinks, axis.index if shrinks else -axis.index


def resize_axes(x: Term, axes: list[Axis], method: Method) -> GraphValue:
    node, original_dtype = x.node, x.dtype
    dtype, rank = real_dtype(x.dtype), x.value.rank
    repeats = [1] * rank
    outside: list[Term] = []
    for axis in sorted(axes, key=_cost_order):
        if factor := _whole_factor(axis, method):
            repeats[axis.index] = factor
            continue
        pixels = Term.count(node, axis.resized, axis.index, rank)
        precision = "float32" if method.mode == "nearest" else dtype
        position = position_of(pixels, axis, method.transformation, precision)
        if axis.region is not None:
            outside.append((position.below < 0) | (_nearest(axis, position, "ceil") >= axis.length))
        if method.mode == "nearest":
            x = x.apply("pick", _nearest(axis, position, method.rounding), axis=axis.index)
        else:
            x = _interpolated(x, axis, position, method, dtype)
    if math.prod(repeats) > 1:
        x = x.apply("repeat", repeats=tuple(repeats))
    for is_outside in outside:
        x = Term.of(node, method.extrapolation, dtype).cast(x.dtype).where(is_outside, x)
    return rounded_to(x, original_dtype)

"""Resize and Upsample: one axis at a time, each by a table as long as that axis."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from tvm._compiler import GraphValue, larger_size
from tvm.error import InvalidInputError
from tvm.relax.frontend.onnx._node import MAX_SIZE, Converter, Node, Size, product
from tvm.relax.frontend.onnx._operators.interpolation import RADIUS, filter_weights, rounded_to
from tvm.relax.frontend.onnx._operators.resize_coordinates import Axis, Position, position_of
from tvm.relax.frontend.onnx._tensors import constant
from tvm.relax.frontend.onnx._term import Term, is_same_size, real_dtype

_LARGEST_EXACT_DENOMINATOR = 1024
"""A scale such as 0.75 is that very fraction. One such as 0.6 is not, and is used as a float."""
_LARGEST_REPEAT = 32
"""Whole factors up to this need no table. They are tried in turn, as sizes may be symbolic."""


@dataclass(frozen=True)
class _Method:
    """The defaults are the meaning that the operators had before opset 11."""

    mode: str
    transformation: str = "asymmetric"
    rounding: str = "floor_up_ceil_down"
    antialias: bool = False
    exclude_outside: bool = False
    cubic_coefficient: float = 0.0
    extrapolation: float = 0.0


def _elements(node: Node, name: str, tensor: GraphValue, count: int) -> list[Term]:
    node.builder.require_equal(product(tensor.shape), count, f"{name} has {{}} values, not {{}}")
    vector = Term(node, tensor).reshape([count])
    return [vector.part(0, index, 1).reshape([]) for index in range(count)]


def _by_scale(node: Node, axis: int, scale: Term) -> Axis:
    length, known = node.input(0).shape[axis], scale.value.scalar_value
    if known is not None:
        if not 0 < known < MAX_SIZE:
            raise InvalidInputError(f"the scale {known} is out of range")
        numerator, denominator = known.as_integer_ratio()
        if denominator <= _LARGEST_EXACT_DENOMINATOR:
            return Axis(axis, length, length * numerator // denominator, (numerator, denominator))
    resized = (scale * length).where(scale > 0, -1).size(minimum=-1)
    node.builder.require_different(resized, -1, f"the scale of axis {axis} is not positive")
    return Axis(axis, length, larger_size(resized, 0), scale)


def _by_sizes(node: Node, axes: tuple[int, ...], tensor: GraphValue, policy: str) -> list[Axis]:
    sizes, lengths = node.sizes(tensor), [node.input(0).shape[axis] for axis in axes]
    if len(sizes) != len(axes):
        raise InvalidInputError(f"it has {len(sizes)} sizes for {len(axes)} axes")
    ratios = list(zip(sizes, lengths, strict=True))
    if policy != "stretch" and axes:
        above, below = (Term.of(node, size) for size in ratios[0])
        for size, length in ratios[1:]:
            ours, theirs = above * length, below * size
            keep = ours <= theirs if policy == "not_larger" else ours >= theirs
            above, below = above.where(keep, size), below.where(keep, length)
        sizes = [((above * 2 * length + below) // (below * 2)).size() for length in lengths]
        ratios = [(above.size(), below.size())] * len(axes)
    return [Axis(*each) for each in zip(axes, lengths, sizes, ratios, strict=True)]


def _whole_factor(axis: Axis, method: _Method) -> int | None:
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


def _interpolated(x: Term, axis: Axis, position: Position, method: _Method, dtype: str) -> Term:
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


def _resized(node: Node, axes: list[Axis], method: _Method) -> GraphValue:
    x = Term(node, node.input(0))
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
    return rounded_to(x, node.input(0).dtype)


def _scaled_axes(node: Node, axes: tuple[int, ...], scales: GraphValue) -> list[Axis]:
    each = _elements(node, "scales", scales, len(axes))
    return [_by_scale(node, axis, scale) for axis, scale in zip(axes, each, strict=True)]


def upsample(node: Node) -> GraphValue:
    scales = node.optional(1) or constant(np.array(node.attribute("scales"), np.float32))
    # Exporters wrote "bilinear", the name that the mode had before opset 7.
    mode = node.choice("mode", "nearest", "linear", "bilinear").removeprefix("bi")
    axes = _scaled_axes(node, tuple(range(node.input(0).rank)), scales)
    return _resized(node, axes, _Method(mode))


def _method(node: Node) -> _Method:
    transformations = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
    transformations += ["tf_crop_and_resize", "tf_half_pixel_for_nn"]
    transformations += ["half_pixel_symmetric"] if node.opset >= 19 else []
    return _Method(
        node.choice("mode", "nearest", "linear", "cubic"),
        node.choice("coordinate_transformation_mode", *transformations),
        node.choice("nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
        node.choice("antialias", 0, 1),
        node.choice("exclude_outside", 0, 1),
        node.attribute("cubic_coeff_a"),
        node.attribute("extrapolation_value"),
    )


def resize(node: Node) -> GraphValue:
    if node.opset < 11:
        return upsample(node)
    rank, method = node.input(0).rank, _method(node)
    listed = node.axes(node.attribute("axes") or range(rank), rank)
    policy = node.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")
    scales, sizes = node.optional(2), node.optional(3)
    if sizes is not None and sizes.shape != [0]:
        if scales is not None:
            node.builder.require_equal(product(scales.shape), 0, "it has both scales and sizes")
        axes = _by_sizes(node, listed, sizes, policy)
    elif scales is not None:
        axes = _scaled_axes(node, listed, scales)
    else:
        raise InvalidInputError("it has neither scales nor sizes")
    if method.transformation == "tf_crop_and_resize":
        bounds = _elements(node, "roi", node.input(1), 2 * len(axes))
        for axis, start, end in zip(axes, bounds, bounds[len(axes) :], strict=False):
            if (start.value.scalar_value, end.value.scalar_value) != (0, 1):
                axis.region = start, end
    return _resized(node, axes, method)


CONVERTERS: dict[str, Converter] = {"Resize": resize, "Upsample": upsample}

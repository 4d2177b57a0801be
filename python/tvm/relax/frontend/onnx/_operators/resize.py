"""Resize and Upsample."""

from __future__ import annotations

import numpy as np

from tvm._compiler import GraphValue, larger_size
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import MAX_SIZE, product
from tvm.relax.frontend._lowering.resize import Method, resize_axes
from tvm.relax.frontend._lowering.resize_coordinates import Axis
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._tensors import constant

_LARGEST_EXACT_DENOMINATOR = 1024
"""A scale such as 0.75 is that very fraction. One such as 0.6 is not, and is used as a float."""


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


def _scaled_axes(node: Node, axes: tuple[int, ...], scales: GraphValue) -> list[Axis]:
    each = _elements(node, "scales", scales, len(axes))
    return [_by_scale(node, axis, scale) for axis, scale in zip(axes, each, strict=True)]


def upsample(node: Node) -> GraphValue:
    scales = node.optional(1) or constant(np.array(node.attribute("scales"), np.float32))
    # Exporters wrote "bilinear", the name that the mode had before opset 7.
    mode = node.choice("mode", "nearest", "linear", "bilinear").removeprefix("bi")
    axes = _scaled_axes(node, tuple(range(node.input(0).rank)), scales)
    return resize_axes(Term(node, node.input(0)), axes, Method(mode))


def _method(node: Node) -> Method:
    transformations = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
    transformations += ["tf_crop_and_resize", "tf_half_pixel_for_nn"]
    transformations += ["half_pixel_symmetric"] if node.opset >= 19 else []
    return Method(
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
    return resize_axes(Term(node, node.input(0)), axes, method)


CONVERTERS: dict[str, Converter] = {"Resize": resize, "Upsample": upsample}

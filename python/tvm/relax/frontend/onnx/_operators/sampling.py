"""Operators that read an image at places that come from data, and those that crop it."""

from tvm._compiler import GraphValue, larger_size
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size, product
from tvm.relax.frontend._lowering.sampling import sampled, sampled_at_grid, transformed_grid
from tvm.relax.frontend._lowering.term import Term, real_dtype
from tvm.relax.frontend._lowering.transposed import pointwise_conv, with_bias
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.checks import require_shape
from tvm.relax.frontend.onnx._operators.transposed import sweeps_of


def grid_sample(node: Node) -> GraphValue:
    x, grid = (Term(node, value) for value in node.inputs())
    if x.value.rank < 3 or grid.value.rank != x.value.rank:
        raise InvalidInputError(f"the grid {grid.shape} does not suit the input {x.shape}")
    batch, _, *image = x.shape
    points = grid.shape[1:-1]
    require_shape(node, "the grid", grid.value, [batch, *points, len(image)])
    prefix = "bi" if node.opset < 20 else ""
    mode = node.choice("mode", f"{prefix}linear", f"{prefix}cubic", "nearest").removeprefix("bi")
    aligns = node.choice("align_corners", 0, 1)
    padding = node.choice("padding_mode", "zeros", "border", "reflection")
    return sampled_at_grid(x, grid, mode, padding, aligns)


def affine_grid(node: Node) -> GraphValue:
    theta, sizes = Term(node, node.input(0)), node.sizes(node.input(1))
    rank, aligns = len(sizes) - 2, node.choice("align_corners", 0, 1)
    if rank not in (2, 3):
        raise InvalidInputError(f"the size {sizes} is not that of images or volumes")
    require_shape(node, "theta", theta.value, [sizes[0], rank, rank + 1])
    return transformed_grid(theta, sizes[2:], aligns).value


def deform_conv(node: Node) -> GraphValue:
    """Samples each window's cells, and then multiplies them by the weights as one product."""
    x, weight, offsets = (Term(node, node.input(index)) for index in range(3))
    groups, offset_groups = node.attribute("group"), node.attribute("offset_group")
    if x.value.rank < 3 or weight.value.rank != x.value.rank or offset_groups < 1:
        raise InvalidInputError(f"its weight {weight.shape} or groups do not suit {x.shape}")
    (batch, channels, *image), (filters, _, *window) = x.shape, weight.shape
    sweeps, rank, cells = sweeps_of(node, window), len(image), product(window)
    positions = [sweep.positions(length) for sweep, length in zip(sweeps, image, strict=True)]
    dtype = real_dtype(x.dtype)

    def of_each_cell(name: str, tensor: Term, count: int) -> Term:
        require_shape(node, name, tensor.value, [batch, offset_groups * cells * count, *positions])
        return tensor.cast(dtype).reshape([batch, offset_groups, *window, count, *positions])

    offsets = of_each_cell("offset", offsets, rank)
    points = [batch, offset_groups, 1, cells * product(positions)]
    places = []
    for axis, sweep in enumerate(sweeps):
        cell = Term.count(node, sweep.cells, axis, 2 * rank + 1) * sweep.dilation
        start = Term.count(node, positions[axis], axis, rank) * sweep.stride - sweep.pad_begin
        places.append((offsets.part(2 + rank, axis, 1) + (start + cell)).reshape(points))
    grouped = x.reshape([batch, offset_groups, channels // offset_groups, *image])
    columns = sampled(grouped, places, "linear", "zeros")
    if mask := node.optional(4):
        columns *= of_each_cell("mask", Term(node, mask), 1).reshape(points)
    columns = columns.cast(x.dtype).reshape([batch, channels * cells, *positions])
    matrix = weight.reshape([filters, weight.shape[1] * cells])
    return with_bias(pointwise_conv(columns, matrix, groups), node.optional(3))


def roi_align(node: Node) -> GraphValue:
    x, boxes, images = (Term(node, value) for value in node.inputs())
    transformations = ["half_pixel"] * (node.opset >= 16) + ["output_half_pixel"]
    is_centered = node.choice("coordinate_transformation_mode", *transformations) == "half_pixel"
    samples = node.attribute("sampling_ratio")
    if samples < 0:
        raise InvalidInputError(f"sampling_ratio is {samples}")
    boxes = boxes.cast(real_dtype(x.dtype)) * node.attribute("spatial_scale")
    pooled = x.apply(
        "roi_align",
        boxes - 0.5 if is_centered else boxes,
        images,
        bins=(node.attribute("output_height"), node.attribute("output_width")),
        samples=samples,
        least_side=float("-inf") if is_centered else 1.0,
        maximum=node.choice("mode", "avg", "max") == "max",
    )
    return pooled.cast(x.dtype).value


def max_roi_pool(node: Node) -> GraphValue:
    x, rows = (Term(node, value) for value in node.inputs())
    require_shape(node, "rois", rows.value, [product(rows.shape[:1]), 5])
    boxes = rows.part(1, 1, 4).cast(real_dtype(x.dtype)) * node.attribute("spatial_scale")
    rounded_outward = (abs(boxes) + 0.5).apply("floor") * boxes.apply("sign")
    images = rows.part(1, 0, 1).reshape(rows.shape[:1])
    bins = tuple(node.attribute("pooled_shape"))
    return x.apply("max_roi_pool", rounded_outward, images, bins=bins).cast(x.dtype).value


def center_crop_pad(node: Node) -> GraphValue:
    x, sizes = node.input(0), node.sizes(node.input(1))
    axes = node.axes(node.attribute("axes") or range(x.rank), x.rank)
    if len(sizes) != len(axes):
        raise InvalidInputError(f"it has {len(sizes)} sizes for {len(axes)} axes")
    pads: list[Size] = [0] * (2 * x.rank)
    for axis, size in zip(axes, sizes, strict=True):
        growth = size - x.shape[axis]
        pads[axis] = larger_size(growth, 0) // 2 - larger_size(0 - growth, 0) // 2
        pads[x.rank + axis] = growth - pads[axis]
    return node.emit("pad", x, pads=pads, mode="constant")


CONVERTERS: dict[str, Converter] = {
    "AffineGrid": affine_grid,
    "CenterCropPad": center_crop_pad,
    "DeformConv": deform_conv,
    "GridSample": grid_sample,
    "MaxRoiPool": max_roi_pool,
    "RoiAlign": roi_align,
}

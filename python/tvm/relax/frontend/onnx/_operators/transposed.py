"""The operators that undo a sliding window: ConvTranspose, Col2Im and MaxUnpool."""

from collections.abc import Sequence

from tvm._compiler import GraphValue, larger_size
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size, product
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend._lowering.transposed import Sweep, overlap_add, transposed_conv, with_bias
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.checks import require_shape

_LARGEST_STEP = 2**31 - 1


def _listed(node: Node, name: str, count: int, least: int) -> list[int]:
    values: list[int] = node.attribute(name) or [least] * count
    if len(values) != count or not all(least <= value <= _LARGEST_STEP for value in values):
        raise InvalidInputError(f"{name} is {values}, but needs {count} values of {least} or more")
    return values


def sweeps_of(node: Node, window: Sequence[Size]) -> list[Sweep]:
    rank = len(window)
    declared = node.attribute("kernel_shape") or window
    if len(declared) != rank or rank == 0:
        raise InvalidInputError(f"the window {list(declared)} does not suit the operands")
    for size, cells in zip(declared, window, strict=True):
        node.builder.require_equal(size, cells, "kernel_shape has {} where the weight has {}")
        node.builder.require_different(cells, 0, "the window is empty")
    strides, dilations = (_listed(node, name, rank, 1) for name in ("strides", "dilations"))
    pads = _listed(node, "pads", 2 * rank, 0)
    axes = zip(window, strides, dilations, pads[:rank], pads[rank:], strict=True)
    return [Sweep(*each) for each in axes]


def _padded_to_fit(node: Node, sweeps: list[Sweep]) -> tuple[list[Sweep], list[Size]]:
    """The sweeps with the pads that the node means at their beginnings, and the result's sizes."""
    rank, positions = len(sweeps), node.input(0).shape[2:]
    mode = node.choice("auto_pad", "NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER")
    if mode not in ("NOTSET", "") and any(node.attribute("pads", [])):
        raise InvalidInputError("it has both pads and auto_pad")
    wanted = node.attribute("output_shape")
    if wanted and len(wanted) == rank + 2:  # Some exporters list the batch and channels too.
        wanted = wanted[2:]
    if wanted and (len(wanted) != rank or min(wanted) < 0):
        raise InvalidInputError(f"output_shape is {wanted}, but the input has {rank} spatial axes")
    fitted, image = [], []
    for axis, extra in enumerate(_listed(node, "output_padding", rank, 0)):
        sweep = sweeps[axis]
        length = sweep.length(positions[axis]) + extra
        if wanted or mode.startswith("SAME"):
            whole = length + sweep.pad_begin + sweep.pad_end
            length = wanted[axis] if wanted else positions[axis] * sweep.stride
            total = larger_size(whole - length, 0)
            sweep = sweep._replace(pad_begin=(total + int(mode != "SAME_UPPER")) // 2)
        node.builder.require_equal(larger_size(length, 0), length, "its pads exceed the result")
        fitted.append(sweep)
        image.append(length)
    return fitted, image


def conv_transpose(node: Node) -> GraphValue:
    x, weight = Term(node, node.input(0)), Term(node, node.input(1))
    groups = node.attribute("group")
    if x.value.rank < 3 or weight.value.rank != x.value.rank or groups < 1:
        raise InvalidInputError(
            f"the weight {weight.shape} with group={groups} does not suit the input {x.shape}"
        )
    channels, filters, *window = weight.shape
    node.builder.require_equal(x.shape[1], channels, "the input has {} channels, but the weight {}")
    message = f"the {{}} channels do not divide into {groups} groups"
    node.builder.require_equal(channels, channels // groups * groups, message)
    weight = weight.reshape([groups, channels // groups, filters, *window])
    sweeps, image = _padded_to_fit(node, sweeps_of(node, window))
    return with_bias(transposed_conv(x, weight, groups, sweeps, image), node.optional(2))


def col2im(node: Node) -> GraphValue:
    x, image, window = node.input(0), node.sizes(node.input(1)), node.sizes(node.input(2), 1)
    if x.rank != 3 or len(image) != len(window):
        raise InvalidInputError(f"the input {x.shape}, image {image} and block {window} do not fit")
    sweeps = sweeps_of(node, window)
    positions = [sweep.positions(length) for sweep, length in zip(sweeps, image, strict=True)]
    batch, rows, blocks = x.shape
    node.builder.require_equal(blocks, product(positions), "it has {} blocks, but the image has {}")
    windows = Term(node, x).reshape([batch, rows // product(window), *window, *positions])
    summands = windows.cast("int32") if x.dtype == "bool" else windows
    return overlap_add(summands, sweeps, image).cast(x.dtype).value


def max_unpool(node: Node) -> GraphValue:
    x, indices, given = Term(node, node.input(0)), Term(node, node.input(1)), node.optional(2)
    sweeps = sweeps_of(node, node.attribute("kernel_shape"))
    if x.value.rank != len(sweeps) + 2:
        raise InvalidInputError(f"kernel_shape does not suit the input {x.shape}")
    require_shape(node, "the indices", indices.value, x.shape)
    image = [sweep.length(count) for sweep, count in zip(sweeps, x.shape[2:], strict=True)]
    shape = x.shape[:2] + image if given is None else node.sizes(given)
    if len(shape) != x.value.rank:
        raise InvalidInputError(f"output_shape is {shape}, but the input is {x.shape}")
    zeros, count = x.like(0).apply("broadcast_to", shape=[product(shape)]), [product(x.shape)]
    flat = zeros.apply(
        "scatter", indices.reshape(count), x.reshape(count), axis=0, reduction="none"
    )
    return flat.reshape(shape).value


CONVERTERS: dict[str, Converter] = {
    "Col2Im": col2im,
    "ConvTranspose": conv_transpose,
    "MaxUnpool": max_unpool,
}

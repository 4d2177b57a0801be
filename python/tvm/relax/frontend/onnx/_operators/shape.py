"""Operators that rearrange elements."""

from collections.abc import Sequence

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import MAX_SIZE, Size, product, scalar
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.run_time_axes import AxisSet, fixed_count, run_time_axes


def reshape(node: Node) -> GraphValue:
    return node.emit(
        "reshape_inferring",
        node.input(0),
        shape=node.sizes(node.input(1), minimum=-1),
        copy_zeros=not node.attribute("allowzero", 0),
    )


def as_matrix(node: Node, x: GraphValue, axis: int) -> GraphValue:
    return node.reshape(x, [product(x.shape[:axis]), product(x.shape[axis:])])


def flatten(node: Node) -> GraphValue:
    x = node.input(0)
    return as_matrix(node, x, x.rank if node.attribute("axis") == x.rank else node.axis(x.rank))


def squeeze(node: Node) -> GraphValue:
    x = node.input(0)
    if (vector := run_time_axes(node, 1)) is not None:
        chosen = AxisSet(node, vector, x.rank)
        shape = chosen.removed_from(x.shape)
        for size in chosen.sizes_on(x.shape):
            node.builder.require_equal(size, 1, "one of its axes has the size {}, not {}")
        return node.reshape(x, shape)
    given = node.integers("axes", 1)
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    axes = node.axes(given or ones, x.rank)
    for axis, size in enumerate(x.shape):
        if axis in axes:
            node.builder.require_equal(size, 1, f"axis {axis} has the size {{}}, not {{}}")
        elif not given:
            message = f"axis {axis} was kept, but its size is now 1: name the axes to squeeze"
            node.builder.require_different(size, 1, message)
    return node.reshape(x, [size for axis, size in enumerate(x.shape) if axis not in axes])


def unsqueeze(node: Node) -> GraphValue:
    x = node.input(0)
    if (vector := run_time_axes(node, 1)) is not None:
        chosen = AxisSet(node, vector, x.rank + fixed_count(vector))
        return node.reshape(x, chosen.inserted_in(x.shape))
    given = node.integers("axes", 1) or []
    shape = x.shape
    for axis in sorted(node.axes(given, x.rank + len(given))):
        shape.insert(axis, 1)
    return node.reshape(x, shape)


def transpose(node: Node) -> GraphValue:
    x = node.input(0)
    order = node.attribute("perm", range(x.rank)[::-1])
    return node.emit("transpose", x, axes=node.axes(order, x.rank))


def concat(node: Node) -> GraphValue:
    return node.emit("concat", *node.inputs(), axis=node.axis(node.input(0).rank))


def stack(node: Node, items: Sequence[GraphValue], axis: int) -> GraphValue:
    """Joins them along a new axis."""
    layers = [node.reshape(x, [*x.shape[:axis], 1, *x.shape[axis:]]) for x in items]
    return node.emit("concat", *layers, axis=axis)


def split(node: Node) -> list[GraphValue]:
    x = node.input(0)
    axis = node.axis(x.rank)
    length, count = x.shape[axis], len(node.outputs)
    sizes = node.integers("split", 1, minimum=0)
    if not sizes and node.has("num_outputs"):
        if node.attribute("num_outputs") != count:
            raise InvalidInputError(f"num_outputs is not the number of its outputs, {count}")
        size = (length + (count - 1)) // count
        sizes = [size] * (count - 1) + [length - size * (count - 1)]
    sizes = sizes or [length // count] * count
    if len(sizes) != count:
        raise InvalidInputError(f"it has {len(sizes)} sizes for {count} outputs")
    return node.builder.emit("split", [x], axis=axis, sizes=sizes)


def _slice_numbers(node: Node, value: GraphValue) -> list[Size]:
    if not value.has_elements:
        # The extremes of int64 mean "to the end", but a symbol cannot hold them.
        value = node.cast(value, "int64")
        value = node.emit("maximum", value, scalar(-MAX_SIZE, value))
        value = node.emit("minimum", value, scalar(MAX_SIZE, value))
    return node.builder.elements(value, -MAX_SIZE)


def slice_node(node: Node) -> GraphValue:
    x = node.input(0)
    given = {"starts": node.optional(1), "ends": node.optional(2), "steps": node.optional(4)}
    tensors = {name: value for name, value in given.items() if value is not None}
    axes: Sequence[Size] | None = range(x.rank)
    if (vector := run_time_axes(node, 3)) is None:
        axes = node.integers("axes", 3)
    else:
        chosen, whole = AxisSet(node, vector, x.rank), {"starts": 0, "ends": MAX_SIZE, "steps": 1}
        tensors = {name: chosen.spread(value, whole[name]) for name, value in tensors.items()}
    lists = {name: _slice_numbers(node, value) for name, value in tensors.items()}
    lists = lists or {name: node.attribute(name) for name in ("starts", "ends")}
    count = len(lists["starts"])
    lists["steps"] = lists.get("steps") or [1] * count
    return node.emit("strided_slice", x, axes=node.axes(axes or range(count), x.rank), **lists)


def expand(node: Node) -> GraphValue:
    return node.emit("expand", node.input(0), shape=node.sizes(node.input(1)))


def tile(node: Node) -> GraphValue:
    return node.emit("tile", node.input(0), repeats=node.sizes(node.input(1)))


def _pads_of_every_axis(node: Node, rank: int) -> list[Size]:
    if (vector := run_time_axes(node, 3)) is not None:
        chosen, flat = (
            AxisSet(node, vector, rank),
            node.reshape(node.input(1), [2 * vector.shape[0]]),
        )
        halves = node.builder.emit("split", [flat], axis=0, sizes=vector.shape * 2)
        spread = node.emit("concat", *(chosen.spread(half, 0) for half in halves), axis=0)
        return node.sizes(spread, -MAX_SIZE)
    given = node.integers("pads", 1) or []
    listed = node.integers("axes", 3)
    axes = node.axes(range(rank) if listed is None else listed, rank)
    if len(given) != 2 * len(axes):
        raise InvalidInputError(f"it has {len(given)} pads for {len(axes)} axes")
    pads: list[Size] = [0] * (2 * rank)
    for number, axis in enumerate(axes):
        pads[axis], pads[rank + axis] = given[number], given[len(axes) + number]
    return pads


def pad(node: Node) -> GraphValue:
    x = node.input(0)
    pads = _pads_of_every_axis(node, x.rank)
    fill = scalar(node.attribute("value"), x) if node.has("value") else node.optional(2)
    inputs = [x] if fill is None else [x, fill]
    return node.emit("pad", *inputs, pads=pads, mode=node.attribute("mode"))


def _image_and_block(node: Node) -> tuple[GraphValue, int, bool]:
    x, block = node.input(0), node.attribute("blocksize")
    if x.rank != 4 or not 0 < block < 2**20:
        raise InvalidInputError(f"it cannot move blocks of size {block} in the shape {x.shape}")
    return x, block, node.choice("mode", "DCR", "CRD") == "DCR"


def depth_to_space(node: Node) -> GraphValue:
    x, block, block_is_outer = _image_and_block(node)
    batch, channels, height, width = x.shape
    depth = channels // (block * block)
    parts = [block, block, depth] if block_is_outer else [depth, block, block]
    order = (0, 3, 4, 1, 5, 2) if block_is_outer else (0, 1, 4, 2, 5, 3)
    moved = node.emit("transpose", node.reshape(x, [batch, *parts, height, width]), axes=order)
    return node.reshape(moved, [batch, depth, height * block, width * block])


def space_to_depth(node: Node) -> GraphValue:
    x, block, block_is_outer = _image_and_block(node)
    batch, channels, height, width = x.shape
    rows, columns = height // block, width // block
    blocks = node.reshape(x, [batch, channels, rows, block, columns, block])
    order = (0, 3, 5, 1, 2, 4) if block_is_outer else (0, 1, 3, 5, 2, 4)
    moved = node.emit("transpose", blocks, axes=order)
    return node.reshape(moved, [batch, channels * (block * block), rows, columns])


CONVERTERS: dict[str, Converter] = {
    "Concat": concat,
    "DepthToSpace": depth_to_space,
    "Expand": expand,
    "Flatten": flatten,
    "Pad": pad,
    "Reshape": reshape,
    "Slice": slice_node,
    "SpaceToDepth": space_to_depth,
    "Split": split,
    "Squeeze": squeeze,
    "Tile": tile,
    "Transpose": transpose,
    "Unsqueeze": unsqueeze,
}

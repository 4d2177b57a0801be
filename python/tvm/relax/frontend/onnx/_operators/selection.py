"""Unique and NonMaxSuppression, which sort, and whose sizes depend on data."""

from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import is_floating, product, scalar
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.checks import require_all, require_shape
from tvm.relax.frontend.onnx._operators.creation import positions


def _ascending_order(builder: GraphBuilder, vector: GraphValue) -> GraphValue:
    """Equal elements keep their order."""
    return builder.emit("top_k", [vector], axis=0, k=vector.shape, largest=False)[1]


def _order_of_rows(node: Node, matrix: GraphValue) -> GraphValue:
    """Lexicographic, by a stable sort on each column from the last to the first."""
    count, width = matrix.shape
    if width == 1:
        return _ascending_order(node.builder, node.reshape(matrix, [count]))
    always, last = GraphValue.scalar("bool", 1), node.builder.from_elements([width - 1], [])

    def sort_by_column(builder: GraphBuilder, params: list[GraphValue]) -> list[GraphValue]:
        trip, _, order = params
        (column,) = builder.emit("take", [matrix, *builder.emit("subtract", [last, trip])], axis=1)
        (keys,) = builder.emit("take", [column, order], axis=0)
        return [always, *builder.emit("take", [order, _ascending_order(builder, keys)], axis=0)]

    trips = node.builder.from_elements([width], [])
    return node.builder.emit_loop(trips, always, [positions(node, count, 0, 1)], sort_by_column)[0]


def _begins_a_run(node: Node, rows: GraphValue) -> GraphValue:
    """Whether each row differs from the one before it. As in NumPy, NaNs are all one value."""
    numbers = positions(node, rows.shape[0], 0, 1)
    previous = node.emit("take", rows, node.emit("subtract", numbers, scalar(1, numbers)), axis=0)
    same = node.emit("equal", rows, previous)
    if is_floating(rows.dtype):
        both_nan = node.emit("and", node.emit("is_nan", rows), node.emit("is_nan", previous))
        same = node.emit("or", same, both_nan)
    differs = node.emit("not", node.emit("min", same, axes=(1,)))
    return node.emit("or", differs, node.emit("equal", numbers, scalar(0, numbers)))


def _put_back(node: Node, values: GraphValue, order: GraphValue) -> GraphValue:
    """Undoes the taking of `values` in that order."""
    return node.emit("scatter", values, order, values, axis=0, reduction="none")


def unique(node: Node) -> list[GraphValue]:
    x = node.input(0)
    if not node.has("axis"):
        x = node.reshape(x, [product(x.shape)])
    axis = node.axis(x.rank)
    rows = node.emit("transpose", x, axes=(axis, *(i for i in range(x.rank) if i != axis)))
    rows = node.reshape(rows, [x.shape[axis], product(rows.shape[1:])])
    rows = node.cast(rows, "uint8" if x.dtype == "bool" else x.dtype)

    order = _order_of_rows(node, rows)
    begins_run = _begins_a_run(node, node.emit("take", rows, order, axis=0))
    starts = node.emit("nonzero", begins_run)
    count = starts.shape[1]
    starts = node.reshape(starts, [count])
    firsts = node.emit("take", order, starts, axis=0)
    bounds = node.emit("concat", starts, node.builder.from_elements(order.shape, [1]), axis=0)
    ends = node.emit("slice", bounds, begins=[1], extents=[count], steps=[1])
    counts = node.emit("subtract", ends, starts)
    runs = node.emit("cumsum", node.cast(begins_run, "int64"), axis=0)
    inverse = _put_back(node, node.emit("subtract", runs, scalar(1, runs)), order)

    if not node.choice("sorted", 1, 0):
        by_first = _ascending_order(node.builder, firsts)
        firsts, counts = (node.emit("take", each, by_first, axis=0) for each in (firsts, counts))
        renumbered = _put_back(node, positions(node, count, 0, 1), by_first)
        inverse = node.emit("take", renumbered, inverse, axis=0)
    return [node.emit("take", x, firsts, axis=axis), firsts, inverse, counts]


def _corners(node: Node, boxes: GraphValue) -> GraphValue:
    """The two least coordinates of each box, and then the two greatest."""
    first, second = node.builder.emit("split", [boxes], axis=2, sizes=[2, 2])
    if node.choice("center_point_box", 0, 1):
        half = node.emit("multiply", second, scalar(0.5, boxes))
        low, high = node.emit("subtract", first, half), node.emit("add", first, half)
    else:
        low, high = node.emit("minimum", first, second), node.emit("maximum", first, second)
    return node.emit("concat", low, high, axis=2)


def _candidates(node: Node, scores: GraphValue, threshold: GraphValue | None) -> GraphValue:
    """The boxes that pass the threshold, best first, and then -1. Only those are sorted."""
    if threshold is None:
        return node.builder.emit("top_k", [scores], axis=2, k=scores.shape[2:], largest=True)[1]
    threshold = node.reshape(threshold, [])
    passes = node.emit("greater", scores, threshold)
    counts = node.emit("sum", node.cast(passes, "int64"), axes=(2,))
    most = node.emit("maximum", node.emit("max", counts, axes=(0, 1)), scalar(0, counts))
    scores = node.emit("where", passes, scores, threshold)
    best, numbers = node.builder.emit("top_k", [scores], axis=2, k=node.sizes(most), largest=True)
    return node.emit("where", node.emit("greater", best, threshold), numbers, scalar(-1, numbers))


def non_max_suppression(node: Node) -> GraphValue:
    boxes, scores = node.input(0), node.input(1)
    if scores.rank != 3:
        raise InvalidInputError(f"the scores must have rank 3, but have the shape {scores.shape}")
    images, _, count = scores.shape
    require_shape(node, "the boxes", boxes, [images, count, 4])
    limit = node.optional(2) or GraphValue.scalar("int64", 0)
    overlap = node.optional(3) or scalar(0, boxes)
    above = node.emit("greater_equal", overlap, scalar(0, overlap))
    below = node.emit("less_equal", overlap, scalar(1, overlap))
    require_all(node, node.emit("and", above, below), "iou_threshold is not between 0 and 1")

    corners = _corners(node, node.reshape(boxes, [images, count, 4]))
    candidates = _candidates(node, scores, node.optional(4))
    kept = node.emit("suppress_overlaps", corners, candidates, limit, overlap)
    found = node.emit("nonzero", node.emit("greater_equal", kept, scalar(0, kept)))
    found = node.emit("transpose", found, axes=(1, 0))
    image_and_class, _ = node.builder.emit("split", [found], axis=1, sizes=[2, 1])
    numbers = node.reshape(node.emit("gather_nd", kept, found), [found.shape[0], 1])
    return node.emit("concat", image_and_class, numbers, axis=1)


CONVERTERS: dict[str, Converter] = {"NonMaxSuppression": non_max_suppression, "Unique": unique}

"""Unique and NonMaxSuppression, which sort, and whose sizes depend on data."""

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import product, scalar
from tvm.relax.frontend._lowering.unique import unique
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.checks import require_all, require_shape


def unique_node(node: Node) -> list[GraphValue]:
    x = node.input(0)
    if not node.has("axis"):
        x = node.reshape(x, [product(x.shape)])
    return unique(node, x, node.axis(x.rank), bool(node.choice("sorted", 1, 0)))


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


CONVERTERS: dict[str, Converter] = {"NonMaxSuppression": non_max_suppression, "Unique": unique_node}

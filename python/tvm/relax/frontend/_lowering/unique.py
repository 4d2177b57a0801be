"""The distinct slices of a tensor, which are found by sorting."""

from tvm._compiler import GraphBuilder, GraphValue
from tvm.relax.frontend._lowering.emitter import Emitter, is_floating, product, scalar
from tvm.relax.frontend._lowering.term import Term


def _ascending_order(builder: GraphBuilder, vector: GraphValue) -> GraphValue:
    """Equal elements keep their order."""
    return builder.emit("top_k", [vector], axis=0, k=vector.shape, largest=False)[1]


def _order_of_rows(node: Emitter, matrix: GraphValue) -> GraphValue:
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
    return node.builder.emit_loop(trips, always, [Term.count(node, count).value], sort_by_column)[0]


def _begins_a_run(node: Emitter, rows: GraphValue) -> GraphValue:
    """Whether each row differs from the one before it. As in NumPy, NaNs are all one value."""
    numbers = Term.count(node, rows.shape[0]).value
    previous = node.emit("take", rows, node.emit("subtract", numbers, scalar(1, numbers)), axis=0)
    same = node.emit("equal", rows, previous)
    if is_floating(rows.dtype):
        both_nan = node.emit("and", node.emit("is_nan", rows), node.emit("is_nan", previous))
        same = node.emit("or", same, both_nan)
    differs = node.emit("not", node.emit("min", same, axes=(1,)))
    return node.emit("or", differs, node.emit("equal", numbers, scalar(0, numbers)))


def _put_back(node: Emitter, values: GraphValue, order: GraphValue) -> GraphValue:
    """Undoes the taking of `values` in that order."""
    return node.emit("scatter", values, order, values, axis=0, reduction="none")


def unique(node: Emitter, x: GraphValue, axis: int, is_sorted: bool) -> list[GraphValue]:
    """The slices, where each first is, which of them each of x's is, and how often each occurs."""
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

    if not is_sorted:
        by_first = _ascending_order(node.builder, firsts)
        firsts, counts = (node.emit("take", each, by_first, axis=0) for each in (firsts, counts))
        renumbered = _put_back(node, Term.count(node, count).value, by_first)
        inverse = node.emit("take", renumbered, inverse, axis=0)
    return [node.emit("take", x, firsts, axis=axis), firsts, inverse, counts]

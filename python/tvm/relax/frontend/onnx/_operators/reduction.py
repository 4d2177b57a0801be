"""Reductions, scans and selections along axes."""

from collections.abc import Callable
from dataclasses import dataclass

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size, is_floating, scalar
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.run_time_axes import AxisSet, run_time_axes


@dataclass(frozen=True)
class Reducer:
    """Reduces over some axes."""

    node: Node
    axes: tuple[int, ...]
    keepdims: bool

    def __call__(self, operator: str, x: GraphValue, keepdims: bool = False) -> GraphValue:
        return self.node.emit(operator, x, axes=self.axes, keepdims=keepdims or self.keepdims)


Rule = Callable[[Node, Reducer, GraphValue], GraphValue]


def reduced(node: Node, rule: Rule, x: GraphValue) -> GraphValue:
    """Applies the rule over the axes that the node names."""
    none_means_all = not node.attribute("noop_with_empty_axes", 0)
    keepdims = node.attribute("keepdims")
    given = run_time_axes(node, 1)
    if given is None:
        axes = node.integers("axes", 1) or (range(x.rank) if none_means_all else [])
        return rule(node, Reducer(node, tuple(sorted(node.axes(axes, x.rank))), keepdims), x)

    # Each axis becomes a kept one and a reduced one, of which one has the size 1.
    chosen = AxisSet(node, given, x.rank, none_means_all)
    kept = chosen.sizes_off(x.shape)
    shape = kept if keepdims else chosen.removed_from(x.shape)
    pairs: list[Size] = [
        size for pair in zip(kept, chosen.sizes_on(x.shape), strict=True) for size in pair
    ]
    reduce = Reducer(node, tuple(range(1, len(pairs), 2)), keepdims=False)
    return node.reshape(rule(node, reduce, node.reshape(x, pairs)), shape)


def widened(node: Node, x: GraphValue) -> GraphValue:
    """In a type in which a formula of several steps neither overflows nor rounds early."""
    if not is_floating(x.dtype):
        return node.cast(x, "float64")
    return x if x.dtype == "float64" else node.cast(x, "float32")


def plain(operator: str) -> Converter:
    return lambda node: reduced(node, lambda _, reduce, x: reduce(operator, x), node.input(0))


def formula(rule: Rule, exact: bool = False) -> Converter:
    """An `exact` one stays in the integers if it is given integers."""

    def convert(node: Node) -> GraphValue:
        x = node.input(0)
        wide = x if exact and not is_floating(x.dtype) else widened(node, x)
        return node.cast(reduced(node, rule, wide), x.dtype)

    return convert


def sum_of_magnitudes(node: Node, reduce: Reducer, x: GraphValue) -> GraphValue:
    return reduce("sum", node.emit("abs", x))


def sum_of_squares(node: Node, reduce: Reducer, x: GraphValue) -> GraphValue:
    return reduce("sum", node.emit("multiply", x, x))


def euclidean_norm(node: Node, reduce: Reducer, x: GraphValue) -> GraphValue:
    return node.emit("sqrt", sum_of_squares(node, reduce, x))


def log_sum_exp(node: Node, reduce: Reducer, x: GraphValue) -> GraphValue:
    largest = reduce("max", x, keepdims=True)
    # Subtracting an infinity from itself would give NaN.
    is_inf = node.emit("is_inf", largest, positive=True, negative=True)
    shift = node.emit("where", is_inf, scalar(0, x), largest)
    total = reduce("sum", node.emit("exp", node.emit("subtract", x, shift)))
    return node.emit("add", node.emit("log", total), node.reshape(shift, total.shape))


def arg_extreme(operator: str) -> Converter:
    return lambda node: node.emit(
        operator,
        node.input(0),
        axis=node.axis(node.input(0).rank),
        keepdims=node.attribute("keepdims"),
        last=node.attribute("select_last_index", 0),
    )


def scan(node: Node, operator: str) -> GraphValue:
    x = node.input(0)
    flags = {name: node.attribute(name) for name in ("exclusive", "reverse")}
    if (given := run_time_axes(node, 1)) is not None:
        node.builder.require_equal(given.shape[0], 1, "it has {} axes, but takes {}")
        lines = node.reshape(x, AxisSet(node, given, x.rank).around(x.shape))
        return node.reshape(node.emit(operator, lines, axis=1, **flags), x.shape)
    axes = node.axes(node.integers("axis", 1) or [], x.rank)
    if len(axes) != 1:
        raise InvalidInputError(f"it takes one axis, but has {len(axes)}")
    return node.emit(operator, x, axis=axes[0], **flags)


def log_cumsum_exp(node: Node) -> GraphValue:
    return node.emit("log_cumsum_exp", node.input(0), axis=node.axis(node.input(0).rank))


def top_k(node: Node) -> list[GraphValue]:
    node.attribute("sorted")  # Unsorted results may come in any order, so also in this one.
    x = node.input(0)
    return node.builder.emit(
        "top_k",
        [x],
        axis=node.axis(x.rank),
        k=node.integers("k", 1, minimum=0),
        largest=node.attribute("largest", 1),
    )


CONVERTERS: dict[str, Converter] = {
    "ArgMax": arg_extreme("argmax"),
    "ArgMin": arg_extreme("argmin"),
    "CumProd": lambda node: scan(node, "cumprod"),
    "CumSum": lambda node: scan(node, "cumsum"),
    "LogCumSumExp": log_cumsum_exp,
    "ReduceL1": formula(sum_of_magnitudes, exact=True),
    "ReduceL2": formula(euclidean_norm),
    "ReduceLogSum": formula(lambda node, reduce, x: node.emit("log", reduce("sum", x))),
    "ReduceLogSumExp": formula(log_sum_exp),
    "ReduceMax": plain("max"),
    "ReduceMean": plain("mean"),
    "ReduceMin": plain("min"),
    "ReduceProd": plain("prod"),
    "ReduceSum": plain("sum"),
    "ReduceSumSquare": formula(sum_of_squares, exact=True),
    "TopK": top_k,
}

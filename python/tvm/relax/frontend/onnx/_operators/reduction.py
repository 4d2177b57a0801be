"""Reductions, scans and selections along axes."""

from collections.abc import Callable

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend.onnx._node import Converter, Node, scalar
from tvm.relax.frontend.onnx._tensors import is_floating


class Reducer:
    """Reduces over the axes that a node names."""

    def __init__(self, node: Node) -> None:
        rank = node.input(0).rank
        none_means_none = node.attribute("noop_with_empty_axes", 0)
        axes = node.integers("axes", 1) or ([] if none_means_none else range(rank))
        self._node = node
        self._axes = tuple(sorted(node.axes(axes, rank)))
        self._keepdims = node.attribute("keepdims")

    def __call__(self, operator: str, x: GraphValue, keepdims: bool = False) -> GraphValue:
        return self._node.emit(operator, x, axes=self._axes, keepdims=keepdims or self._keepdims)


def widened(node: Node, x: GraphValue) -> GraphValue:
    """In a type in which a formula of several steps neither overflows nor rounds early."""
    if not is_floating(x.dtype):
        return node.cast(x, "float64")
    return x if x.dtype == "float64" else node.cast(x, "float32")


def plain(operator: str) -> Converter:
    return lambda node: Reducer(node)(operator, node.input(0))


def formula(rule: Callable[[Node, GraphValue], GraphValue], exact: bool = False) -> Converter:
    """An `exact` one stays in the integers if it is given integers."""

    def convert(node: Node) -> GraphValue:
        x = node.input(0)
        wide = x if exact and not is_floating(x.dtype) else widened(node, x)
        return node.cast(rule(node, wide), x.dtype)

    return convert


def sum_of_magnitudes(node: Node, x: GraphValue) -> GraphValue:
    return Reducer(node)("sum", node.emit("abs", x))


def sum_of_squares(node: Node, x: GraphValue) -> GraphValue:
    return Reducer(node)("sum", node.emit("multiply", x, x))


def log_sum_exp(node: Node, x: GraphValue) -> GraphValue:
    reduce = Reducer(node)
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
    axes = node.axes(node.integers("axis", 1) or [], x.rank)
    if len(axes) != 1:
        raise InvalidInputError(f"it takes one axis, but has {len(axes)}")
    flags = {name: node.attribute(name) for name in ("exclusive", "reverse")}
    return node.emit(operator, x, axis=axes[0], **flags)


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
    "ReduceL1": formula(sum_of_magnitudes, exact=True),
    "ReduceL2": formula(lambda node, x: node.emit("sqrt", sum_of_squares(node, x))),
    "ReduceLogSum": formula(lambda node, x: node.emit("log", Reducer(node)("sum", x))),
    "ReduceLogSumExp": formula(log_sum_exp),
    "ReduceMax": plain("max"),
    "ReduceMean": plain("mean"),
    "ReduceMin": plain("min"),
    "ReduceProd": plain("prod"),
    "ReduceSum": plain("sum"),
    "ReduceSumSquare": formula(sum_of_squares, exact=True),
    "TopK": top_k,
}

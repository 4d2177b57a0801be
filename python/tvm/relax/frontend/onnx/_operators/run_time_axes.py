"""Axes that only a call knows. They decide sizes, which become symbols, but never a rank."""

from collections.abc import Sequence

from tvm._compiler import GraphValue
from tvm.error import UnsupportedError
from tvm.relax.frontend._lowering.emitter import MAX_SIZE, Size, check_rank, product, scalar
from tvm.relax.frontend.onnx._node import Node
from tvm.relax.frontend.onnx._operators.checks import require_all
from tvm.relax.frontend.onnx._operators.creation import positions


def run_time_axes(node: Node, index: int) -> GraphValue | None:
    """That input as a vector of int64, unless it is absent or its elements are known now."""
    axes = node.optional(index)
    if axes is None or product(axes.shape) == 0:
        return None
    if axes.has_elements and all(isinstance(each, int) for each in node.sizes(axes, -MAX_SIZE)):
        return None
    return node.reshape(node.cast(axes, "int64"), [product(axes.shape)])


def fixed_count(axes: GraphValue) -> int:
    (count,) = axes.shape
    if not isinstance(count, int):
        raise UnsupportedError("its result has no fixed rank, as the number of its axes may vary")
    return count


class AxisSet:
    """Some of the axes of a shape, as a bool for each."""

    def __init__(self, node: Node, axes: GraphValue, rank: int, none_means_all: bool = False):
        check_rank(rank, "its result")
        self._node, self._axes, self._rank = node, axes, rank
        count = node.builder.from_elements(axes.shape, [])
        column = node.reshape(axes, [*axes.shape, 1])
        numbers = positions(node, rank, 0, 1)
        from_end = node.emit("subtract", numbers, scalar(rank, numbers))
        matches = [node.emit("equal", column, each) for each in (numbers, from_end)]
        self._flags = node.emit("max", node.emit("or", *matches), axes=(0,))
        found = node.emit("sum", node.cast(self._flags, "int64"), axes=(0,))
        message = f"its axes are not distinct, or not in range for rank {rank}"
        require_all(node, node.emit("equal", found, count), message)
        if none_means_all:
            self._flags = node.emit("or", self._flags, node.emit("equal", count, scalar(0, count)))

    def sizes_on(self, shape: Sequence[Size]) -> list[Size]:
        """The shape, with 1 for the other axes."""
        return self._node.sizes(self._where(self._vector(shape), self._constant(1)))

    def sizes_off(self, shape: Sequence[Size]) -> list[Size]:
        """The shape, with 1 for these axes."""
        return self._node.sizes(self._where(self._constant(1), self._vector(shape)))

    def removed_from(self, shape: Sequence[Size]) -> list[Size]:
        node = self._node
        wanted = positions(node, max(self._rank - fixed_count(self._axes), 0), 0, 2)
        is_earlier = node.emit("less_equal", self._others_so_far(), wanted)
        sources = node.emit("sum", node.cast(is_earlier, "int64"), axes=(1,))
        return node.sizes(node.emit("take", self._vector(shape), sources, axis=0))

    def inserted_in(self, shape: Sequence[Size]) -> list[Size]:
        """A shape that lacks these axes, with 1 for each."""
        sources = self._where(self._constant(0), self._others_so_far())
        return self._node.sizes(self._node.emit("take", self._vector([1, *shape]), sources, axis=0))

    def spread(self, values: GraphValue, default: int) -> GraphValue:
        """From a number for each of these axes, in their own order, to one for every axis."""
        node = self._node
        defaults = self._vector([default] * self._rank)
        values = node.reshape(node.cast(values, "int64"), self._axes.shape)
        return node.emit(
            "scatter", defaults, self._axes, values, axis=0, reduction="none", from_end=True
        )

    def around(self, shape: Sequence[Size]) -> list[Size]:
        """For a single axis: the number of elements before it, along it and after it."""
        node, sizes, one = self._node, self._vector(shape), self._constant(1)
        reached = node.emit("cumsum", node.cast(self._flags, "int64"), axis=0)
        is_before = node.emit("equal", reached, self._constant(0))
        is_after = node.emit("not", node.emit("or", is_before, self._flags))
        parts = [
            node.emit("prod", node.emit("where", part, sizes, one), axes=(0,), keepdims=True)
            for part in (is_before, self._flags, is_after)
        ]
        return node.sizes(node.emit("concat", *parts, axis=0))

    def _others_so_far(self) -> GraphValue:
        return self._node.emit("cumsum", self._where(self._constant(0), self._constant(1)), axis=0)

    def _where(self, on: GraphValue, off: GraphValue) -> GraphValue:
        return self._node.emit("where", self._flags, on, off)

    def _vector(self, sizes: Sequence[Size]) -> GraphValue:
        return self._node.builder.from_elements(sizes, [len(sizes)])

    @staticmethod
    def _constant(number: int) -> GraphValue:
        return GraphValue.scalar("int64", number)

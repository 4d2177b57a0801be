"""Writes a loop whose carried values may change in shape, in length or in presence.

What changes is found by writing the body. It starts from the types of the initial values, and when
a result does not fit them they are widened and the body is written again. So all that stays the
same stays known to the compiler.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import TVMError
from tvm.relax.frontend._lowering.emitter import Emitter
from tvm.relax.frontend._lowering.term import is_same_size
from tvm.relax.frontend.onnx._values import Value, as_tensor, structure_of, tensors_of, with_tensors
from tvm.relax.frontend.onnx._widening import widened

if TYPE_CHECKING:
    from tvm.relax.frontend.onnx._node import Node

Body = Callable[[GraphBuilder, GraphValue, Sequence[Value]], tuple[GraphValue, list[Value]]]
"""Takes the trip number and the carried values. Gives whether to go on, and the next carried values
followed by those to stack."""


@dataclass
class CarriedTypes:
    """What is known so far of one loop. A loop around it that is written again keeps this."""

    node: Node
    widest: Sequence[Value]
    changing: set[tuple[int, int]] = field(default_factory=set)
    """The position among the values' tensors, and the axis, of each size that changes."""
    saw_first_trip: bool = False

    def widen(self, before: Sequence[Value], after: Sequence[Value]) -> bool:
        """Makes room for what a trip does, and says whether that took any change."""
        unused = Emitter(GraphBuilder())
        wider = _all_widened(unused, before, after)
        if list(map(structure_of, wider)) != list(map(structure_of, before)):
            self.widest, self.changing, self.saw_first_trip = wider, set(), False
            return True
        pairs = zip(
            tensors_of(before), tensors_of(_all_widened(unused, after, before)), strict=True
        )
        changing = {
            (position, axis)
            for position, (first, second) in enumerate(pairs)
            for axis, sizes in enumerate(zip(first.shape, second.shape, strict=False))
            if not is_same_size(*sizes)
        }
        known, self.changing = self.changing, self.changing | changing
        return self.changing != known


class _Widened(Exception):
    """Abandons the body that is being written."""


def first_trip(body: Body, initial: Sequence[Value]) -> tuple[GraphValue, list[Value]]:
    """For the types of its results. The nodes go nowhere."""
    return body(GraphBuilder(), GraphValue.scalar("int64", 0), initial)


def emit_loop(
    node: Node, max_trips: GraphValue, condition: GraphValue, initial: Sequence[Value], body: Body
) -> list[Value]:
    """Gives the last carried values, and then the stacks."""
    count = len(initial)
    key = (id(node.proto), *map(structure_of, initial))
    types = node.scope.loops.setdefault(key, CarriedTypes(node, initial))

    def write(builder: GraphBuilder, params: list[GraphValue]) -> list[GraphValue]:
        before = with_tensors(start, iter(params[2:]))
        proceed, results = body(builder, params[0], before)
        if types.widen(before, results[:count]):
            raise _Widened
        after = _all_widened(Emitter(builder), results[:count], before)
        stacked = [as_tensor(value, "a stacked value") for value in results[count:]]
        return [proceed, *tensors_of(after), *stacked]

    while True:
        start = _all_widened(node, initial, types.widest)
        tensors = tensors_of(start)
        axes = [
            [axis for axis in range(tensor.rank) if (position, axis) in types.changing]
            for position, tensor in enumerate(tensors)
        ]
        try:
            outputs = iter(node.builder.emit_loop(max_trips, condition, tensors, write, axes))
            return [*with_tensors(start, outputs), *outputs]
        except _Widened:
            continue
        except TVMError:
            # The initial values may not suit a branch that only later trips take.
            if types.saw_first_trip:
                raise
            types.saw_first_trip = True
            if not types.widen(start, first_trip(body, start)[1][:count]):
                raise


def _all_widened(emitter: Emitter, values: Sequence[Value], others: Sequence[Value]) -> list[Value]:
    return [widened(emitter, *pair) for pair in zip(values, others, strict=True)]

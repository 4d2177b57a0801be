"""A function that calls itself as its last step, which is how Relax writes a loop."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tvm import tir
from tvm._compiler import GraphBuilder, GraphValue
from tvm.relax._constant import const
from tvm.relax._expr import Call, Expr, Tuple
from tvm.relax._function import Function, If, SeqExpr
from tvm.relax._values import Value
from tvm.relax._walk import before_result, has_effect
from tvm.relax.frontend._lowering.emitter import MAX_SIZE
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.struct_info import ObjectStructInfo


@dataclass
class Loop:
    """Both functions have the recursive one's parameters."""

    step: Function
    """Gives whether it calls itself, and the arguments of that call or else its own."""
    ending: Function
    """Gives the result, from arguments for which it does not call itself."""

    def emit(self, frame: Any, call: Callable[..., Value], arguments: Sequence[Value]) -> Value:
        first = tuple(arguments)

        def trip(nested: GraphBuilder, params: list[GraphValue]) -> list[GraphValue]:
            with frame.within(nested):
                values = call(self.step, frame.from_tensors(first, iter(params[2:])))
                return [tensor for _, tensor in frame.tensors_of(values)]

        carried = [tensor for _, tensor in frame.tensors_of(first)]
        changing = list(_changing_axes(Tuple(self.step.params).struct_info, first))
        forever, starts = GraphValue.scalar("int64", MAX_SIZE), GraphValue.scalar("bool", 1)
        last = frame.builder.emit_loop(forever, starts, carried, trip, changing)
        return call(self.ending, frame.from_tensors(first, iter(last)))


def as_loop(function: Function, is_itself: Callable[[Expr], bool]) -> Loop | None:
    """None unless some of its branches end in a call of itself, and some do not.

    Also None if it has effects before it decides which.
    """
    done = Tuple([const(False), function.params])
    repeated: list[Expr] = []

    def split(sequence: SeqExpr) -> tuple[Expr, Expr | None]:
        """Its part of the step and of the ending. It has none of the second if it always recurs."""
        opening, last = before_result(sequence)
        if isinstance(last, Call) and is_itself(last.op):
            return SeqExpr([opening], Tuple([const(True), last.args])), None
        if not isinstance(last, If):
            return done, sequence
        parts = split(last.true_branch), split(last.false_branch)
        steps = [each for each, _ in parts]
        if all(each is done for each in steps):
            return done, sequence
        step = SeqExpr([opening], If(last.cond, *steps))
        reached = [each for _, each in parts if each is not None]
        if not reached:
            return step, None
        # The last trip runs the opening, and then so does the ending.
        repeated.append(SeqExpr([opening], last.cond))
        return step, SeqExpr([opening], If(last.cond, *reached) if reached[1:] else reached[0])

    step, ending = split(function.body)
    if step is done or ending is None or any(map(has_effect, repeated)):
        return None
    return Loop(*(Function(function.params, body, ObjectStructInfo()) for body in (step, ending)))


def _changing_axes(info: Any, value: Value) -> Iterator[list[int]]:
    """For each tensor that stands for the value, those whose sizes are not declared as fixed."""
    if isinstance(value, tuple) and value:
        for field in zip(getattr(info, "fields", [info] * len(value)), value, strict=False):
            yield from _changing_axes(*field)
    else:
        sizes = dict(enumerate(getattr(info, "_dimensions", None) or ()))
        axes = range(len(value.shape)) if isinstance(value, Term) else ()
        yield [axis for axis in axes if not isinstance(sizes.get(axis), tir.IntImm)]

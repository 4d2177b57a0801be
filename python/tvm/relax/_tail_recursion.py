"""A function that calls itself as its last step, which is how Relax writes a loop."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tvm import tir
from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import UnsupportedError
from tvm.relax._constant import const
from tvm.relax._expr import Call, Expr, Tuple
from tvm.relax._function import BindingBlock, Function, If, SeqExpr, VarBinding
from tvm.relax._values import Value
from tvm.relax._walk import has_effect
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
    """None unless it ends in a conditional, just one of whose branches ends in that call."""
    opening, choice = _before_result(function.body)
    if not isinstance(choice, If):
        return None
    branches = [choice.true_branch, choice.false_branch]
    endings = list(map(_before_result, branches))
    recurs = [isinstance(last, Call) and is_itself(last.op) for _, last in endings]
    if sum(recurs) != 1:
        return None
    if has_effect(SeqExpr([opening], choice.cond)):
        raise UnsupportedError("a function that calls itself can have effects only in its branches")
    block, call = endings[recurs.index(True)]
    again = SeqExpr([block], Tuple([const(True), call.args]))
    done = Tuple([const(False), function.params])
    step = If(choice.cond, *(again if each else done for each in recurs))
    bodies = (SeqExpr([opening], each) for each in (step, branches[recurs.index(False)]))
    return Loop(*(Function(function.params, body, ObjectStructInfo()) for body in bodies))


def _before_result(sequence: SeqExpr) -> tuple[BindingBlock, Any]:
    """The bindings that come first, and the expression whose value is the sequence's."""
    bindings, result = sequence._bindings, sequence.body
    while bindings and isinstance(bindings[-1], VarBinding) and bindings[-1].var is result:
        result = bindings.pop().value
    return BindingBlock(bindings), result


def _changing_axes(info: Any, value: Value) -> Iterator[list[int]]:
    """For each tensor that stands for the value, those whose sizes are not declared as fixed."""
    if isinstance(value, tuple) and value:
        for field in zip(getattr(info, "fields", [info] * len(value)), value, strict=False):
            yield from _changing_axes(*field)
    else:
        sizes = dict(enumerate(getattr(info, "_dimensions", None) or ()))
        axes = range(len(value.shape)) if isinstance(value, Term) else ()
        yield [axis for axis in axes if not isinstance(sizes.get(axis), tir.IntImm)]

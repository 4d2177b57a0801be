"""Keeps a packed function with effects from changing a tensor behind the graph's back.

The graph folds, shares and reorders its values, so a change to one would be seen by the wrong
readers, or hit a constant. The function gets a copy, and the call fails if that comes back changed.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tvm import te, tir
from tvm.relax._expr import Call, ExternFunc, Tuple, Var
from tvm.relax._function import Function
from tvm.relax._values import Frame, RunTimeFloat, Value
from tvm.relax._walk import before_result, post_order
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._kernel_calls import emit_kernel


def changeable_params(function: Function) -> list[Var]:
    """Those that it only passes to `call_packed`, or returns. No other reader can be misled."""
    opening, result = before_result(function.body)
    read: set[Var] = set()
    for node in post_order(opening, *(result.fields if isinstance(result, Tuple) else [result])):
        if not (isinstance(node, Call) and isinstance(node.op, ExternFunc)):
            read.update(part for part in node._parts() if isinstance(part, Var))
    return [param for param in function.params if param not in read]


@contextmanager
def guarded(lowering: Any, arguments: Sequence[Value]) -> Iterator[list[Value]]:
    """Gives the arguments for the call, which is to be emitted inside."""
    copies = {
        index: as_of_now(lowering, each)
        for index, each in enumerate(arguments)
        if isinstance(each, Term)
        and not isinstance(each, RunTimeFloat)
        and each.value.identity not in lowering.changeable
    }
    yield [copies.get(index, each) for index, each in enumerate(arguments)]
    for index, copy in copies.items():
        before, after = arguments[index], as_of_now(lowering, copy)
        are_both_nan = (before.equals(before) | after.equals(after)).apply("not")
        differs = (before.equals(after) | are_both_nan).apply("not").cast("int64")
        count = differs.apply("sum", axes=tuple(range(len(before.shape))), keepdims=False).size()
        message = (
            f"it changed {{}} elements of its argument {index}, but may change {{}}. Only a "
            "parameter that nothing but call_packed uses can be changed. To fill a tensor, use "
            "call_dps_packed"
        )
        lowering.builder.require_equal(count, 0, message)


def as_of_now(frame: Frame, x: Term) -> Term:
    """An update that does nothing. It keeps its turn, and copies x if anything else needs that."""
    buffer = tir.decl_buffer([te.size_var("size", "int64") for _ in x.shape], x.dtype, "tensor")
    nothing = tir.PrimFunc([buffer], tir.Evaluate(0))
    return emit_kernel(frame, nothing, [x], [], updated=0, has_effect=True)[0]

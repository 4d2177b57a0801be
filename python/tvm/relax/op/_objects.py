"""Values that a graph cannot hold: objects, functions, and tensors of no known rank or dtype.

Python keeps each while the program runs, and the graph has a ticket for it.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tvm.relax._run_time_objects import CALL, ELEMENTS, FIELDS, SIZES
from tvm.relax._values import Frame, Opaque, RunTimeFloat, Value, is_determined
from tvm.relax.frontend._lowering.emitter import MAX_SIZE, is_floating
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._kernel_calls import Output
from tvm.relax.op._packed_kernel import emit_packed
from tvm.relax.struct_info import (
    PrimStructInfo,
    ShapeStructInfo,
    TensorStructInfo,
    TupleStructInfo,
)

_TICKET: Output = "int64", []


def emit_call(
    frame: Frame,
    kind: str,
    name: str,
    arguments: Sequence[Value],
    outputs: Sequence[Output] = (),
    may_change: bool = False,
) -> tuple[Opaque, list[Term]]:
    """Gives what the callee returns, and the outputs that it fills. `CALL` has the kinds."""
    call, layouts, tensors = frame.call_ticket(), [], []
    for each in arguments:
        named = {} if isinstance(each, str) else dict(frame.tensors_of(each))
        layouts.append(each if isinstance(each, str) else list(named))
        tensors += [Term(frame, tensor) for tensor in named.values()]
    description = json.dumps([kind, name, layouts, may_change])
    given = [call, description, *tensors]
    *filled, ticket = emit_packed(frame, CALL, given, [*outputs, _TICKET], True)
    return Opaque(f"the result of {name}", ticket), filled


def opened(frame: Frame, subject: str, info: Any, value: Opaque) -> Value:
    """Checks its kind, rank and dtype. It stays an object unless `info` has all of those."""
    if not isinstance(info, TupleStructInfo | PrimStructInfo | ShapeStructInfo | TensorStructInfo):
        return value
    if info == TupleStructInfo([]):
        return ()
    call, ticket = frame.call_ticket(), value.ticket

    def elements(name: str, output: Output) -> Term:
        return emit_packed(frame, ELEMENTS, [ticket, subject, name], [output], True)[0]

    if isinstance(info, TupleStructInfo):
        tickets = [_TICKET] * len(info.fields)
        fields = enumerate(emit_packed(frame, FIELDS, [call, ticket, subject], tickets, True))
        return tuple(Opaque(f"field {i} of {value.subject}", each) for i, each in fields)
    if isinstance(info, PrimStructInfo):
        number = elements(" (relax number)", (info.dtype, [])).value
        if is_floating(info.dtype):
            return RunTimeFloat(frame, number)
        return frame.builder.elements(number, -MAX_SIZE)[0]
    dtype = info.dtype if isinstance(info, TensorStructInfo) else "shape"
    record_type: Output = "int64", [1 + max(info.ndim, 0)]
    (record,) = emit_packed(frame, SIZES, [ticket, subject, dtype, info.ndim], [record_type], True)
    sizes = frame.sizes(record.value)[1:]
    if not is_determined(info):
        return replace(value, sizes=sizes)
    return sizes if dtype == "shape" else elements("", (dtype, sizes))

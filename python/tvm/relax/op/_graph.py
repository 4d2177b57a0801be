"""The graph's own operators, as `libtvm.<name>`, for what Apache TVM has no name for.

An attribute that is a `Tuple` holds sizes, which may be symbolic.
"""

from typing import Any

from tvm import tir
from tvm._compiler import GraphBuilder, GraphValue, SymbolicSize
from tvm.error import InvalidInputError
from tvm.ir import Op
from tvm.relax._expr import Call, Tuple
from tvm.relax._values import Frame, Value, kind_of
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._definition import Definition


def define(name: str) -> None:
    if name not in Op._table:
        Definition(name, _emit_operator)


def _attributes(frame: Frame, call: Call) -> dict[str, Any]:
    return {
        name: [frame.number(each.value) for each in value] if isinstance(value, Tuple) else value
        for name, value in call.attrs.items()
    }


def _tensors(values: list[Value]) -> list[GraphValue]:
    for value in values:
        if not isinstance(value, Term):
            raise InvalidInputError(f"it takes tensors, not {kind_of(value)}")
    return [value.value for value in values]


def _results(frame: Frame, values: list[GraphValue]) -> Value:
    terms = tuple(Term(frame, each) for each in values)
    return terms[0] if len(terms) == 1 else terms


def _emit_operator(frame: Frame, call: Call, values: list[Value]) -> Value:
    name = call.op.name.removeprefix("libtvm.")
    return _results(frame, frame.builder.emit(name, _tensors(values), **_attributes(frame, call)))


def _emit_stages(frame: Frame, call: Call, values: list[Value]) -> Value:
    given = _attributes(frame, call)
    results = frame.builder.emit_function(given["function"], _tensors(values), given["sizes"])
    return _results(frame, results)


def _emit_from_elements(frame: Frame, call: Call, values: list[Value]) -> Value:
    given = _attributes(frame, call)
    tensor = frame.builder.from_elements(given["elements"], given["shape"])
    return Term(frame, tensor).cast(given["dtype"])


def _emit_elements(frame: Frame, call: Call, values: list[Value]) -> Value:
    (tensor,) = _tensors(values)
    return frame.builder.elements(tensor, call.attrs["minimum"], call.attrs["maximum"])


def _emit_check(frame: Frame, call: Call, values: list[Value]) -> Value:
    given = _attributes(frame, call)
    (holds,) = given["condition"]
    condition = holds.expr if isinstance(holds, SymbolicSize) else tir.const(bool(holds))
    frame.builder.require(condition, given["message"], given["values"])
    return ()


def _emit_loop(lowering: Any, call: Call, values: list[Value]) -> Value:
    """Takes the body, the most trips, whether to start, and the carried values."""
    body, (trips, condition, *carried) = values[0], _tensors(values[1:])

    def write(nested: GraphBuilder, params: list[GraphValue]) -> list[GraphValue]:
        with lowering.within(nested):
            return _tensors(lowering.call(body, [Term(lowering, each) for each in params]))

    results = lowering.builder.emit_loop(trips, condition, carried, write, call.attrs["changing"])
    return tuple(Term(lowering, each) for each in results)


def _emit_state(lowering: Any, call: Call, values: list[Value]) -> Value:
    """A tensor that lasts from one call to the next, and starts as the given constant."""
    return lowering.add_state(call.attrs["name"], *_tensors(values))


def _emit_set_state(lowering: Any, call: Call, values: list[Value]) -> Value:
    lowering.set_state(*_tensors(values))
    return ()


Definition("libtvm.te", _emit_stages)
Definition("libtvm.from_elements", _emit_from_elements)
Definition("libtvm.elements", _emit_elements)
Definition("libtvm.check", _emit_check, declares_result=True, is_pure=False)
Definition("libtvm.loop", _emit_loop, declares_result=True)
Definition("libtvm.state", _emit_state, declares_result=True, is_pure=False)
Definition("libtvm.set_state", _emit_set_state, declares_result=True, is_pure=False)

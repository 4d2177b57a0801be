"""Functions as values, with their last arguments given ahead of the call."""

from dataclasses import dataclass
from typing import Any

from tvm.error import InvalidInputError
from tvm.relax._expr import Call
from tvm.relax._values import Value, kind_of
from tvm.relax.op._definition import Definition
from tvm.relax.op._kernel_calls import as_arguments
from tvm.relax.op._packed_calls import listed_infos
from tvm.relax.struct_info import ObjectStructInfo


@dataclass(frozen=True)
class _Partial:
    function: Value
    last_arguments: tuple[Value, ...]


def make_closure(func: Any, args: Any) -> Call:
    """`args` follow those that the closure is invoked with."""
    return Call(_MAKE.op, [func, as_arguments(args)], None, [ObjectStructInfo()])


def invoke_closure(closure: Any, args: Any, sinfo_args: Any = None, *, ty_args: Any = None) -> Call:
    return _invocation(_INVOKE, closure, args, sinfo_args or ty_args)


def invoke_pure_closure(
    closure: Any, args: Any, sinfo_args: Any = None, *, ty_args: Any = None
) -> Call:
    return _invocation(_INVOKE_PURE, closure, args, sinfo_args or ty_args)


def _invocation(definition: Definition, closure: Any, args: Any, declared: Any) -> Call:
    return Call(definition.op, [closure, as_arguments(args)], None, listed_infos(declared))


def _emit_invoke(lowering: Any, call: Call, values: list[Value]) -> Value:
    closure, arguments = values
    if not isinstance(closure, _Partial):
        raise InvalidInputError(f"it takes the result of make_closure, not {kind_of(closure)}")
    return lowering.call(closure.function, [*arguments, *closure.last_arguments])


_MAKE = Definition("relax.make_closure", lambda _, call, x: _Partial(*x), declares_result=True)
_INVOKE = Definition("relax.invoke_closure", _emit_invoke, declares_result=True, is_pure=False)
_INVOKE_PURE = Definition("relax.invoke_pure_closure", _emit_invoke, declares_result=True)

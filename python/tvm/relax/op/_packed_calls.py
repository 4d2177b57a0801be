"""Calls of packed functions, which are looked up by name when the program runs."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

from tvm import tir
from tvm.error import InvalidInputError
from tvm.relax._expr import Call, Expr, ExternFunc, StringImm, Tuple, as_struct_info
from tvm.relax._function import Binding, SeqExpr
from tvm.relax._inference import declared_result, narrowed, size_variables, without_sizes
from tvm.relax._matching import matched
from tvm.relax._run_time_functions import CALL_AND_KEEP, CALL_PYTHON, TAKE_KEPT, result_type
from tvm.relax._values import Opaque, Value, is_determined, kind_of
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._definition import Definition
from tvm.relax.op._kernel_calls import (
    Output,
    as_arguments,
    as_declared,
    declared_outputs,
    emit_kernel,
    fields_of,
    in_place_attributes,
    outputs_of,
    updated_arguments,
)
from tvm.relax.op._objects import emit_call
from tvm.relax.op._packed_inputs import as_of_now, guarded
from tvm.relax.op._packed_kernel import emit_packed, is_plain
from tvm.relax.struct_info import ObjectStructInfo, StructInfo, TensorStructInfo, TupleStructInfo

_CALL_AND_COPY = "runtime.CallAndCopy"


def call_dps_packed(func: Any, args: Any, out_sinfo: Any = None, *, out_ty: Any = None) -> Call:
    """The function takes `args`, and then a tensor to fill for each result."""
    outputs = declared_outputs(out_sinfo or out_ty)
    return Call(_DPS.op, [_as_function(func), as_arguments(args)], None, [outputs])


def call_pure_packed(func: Any, *args: Any, sinfo_args: Any = None, ty_args: Any = None) -> Call:
    """The function has no effects, and returns what `sinfo_args` describes."""
    return Call(_PURE.op, [_as_function(func), *args], None, listed_infos(sinfo_args or ty_args))


def call_packed(func: Any, *args: Any, sinfo_args: Any = None, ty_args: Any = None) -> Call:
    """As `call_pure_packed`, but the call is always made, and in its turn."""
    return Call(_as_function(func), args, None, listed_infos(sinfo_args or ty_args))


def call_inplace_packed(
    func: Any,
    *args: Any,
    inplace_indices: int | Sequence[int],
    sinfo_args: Any = None,
    ty_args: Any = None,
) -> Call:
    """As `call_pure_packed`, but the function may change the arguments at those indices.

    Each tensor among them keeps its value: it is copied first if anything else still needs it.
    """
    call = call_pure_packed(func, *args, sinfo_args=sinfo_args, ty_args=ty_args)
    return call._with(op=_IN_PLACE.op, attrs=in_place_attributes(inplace_indices))


def call_py_func(func_name: Any, args: Any, out_sinfo: Any = None, *, out_ty: Any = None) -> Call:
    """Calls what "vm.builtin.register_py_func" was given under that name."""
    given: Any = as_arguments(args)
    fields = given.fields if isinstance(given, Tuple) else list(given)
    return call_pure_packed(CALL_PYTHON, func_name, *fields, sinfo_args=out_sinfo or out_ty)


def null_value() -> Call:
    """The object None."""
    return Call(_NULL.op, [], None, [ObjectStructInfo()])


def _as_function(func: Any) -> Expr:
    if isinstance(func, StringImm):
        return ExternFunc(func.value)
    return func if isinstance(func, Expr) else ExternFunc(func)


def listed_infos(infos: Any) -> list[StructInfo]:
    given = infos if isinstance(infos, list | tuple) else [infos]
    return [as_struct_info(each) for each in given if each is not None]


def _name_of(function: Value) -> str:
    if not isinstance(function, ExternFunc):
        raise InvalidInputError(f"it takes the name of a packed function, not {kind_of(function)}")
    return function.global_symbol


def _emit_dps(lowering: Any, call: Call, values: list[Value]) -> Value:
    function, arguments = values
    outputs = outputs_of(lowering, call)
    if isinstance(function, tir.PrimFunc):
        return as_declared(call, emit_kernel(lowering, function, arguments, outputs))
    name = _name_of(function)
    if all(map(is_plain, arguments)):
        return as_declared(call, emit_packed(lowering, name, arguments, outputs, False))
    return as_declared(call, emit_call(lowering, "packed", name, arguments, outputs)[1])


def with_narrowed_result(binding: Binding, sequence: SeqExpr) -> Expr:
    """Its value. A packed call gets the rank and dtype that it leaves to a match_cast."""
    value = binding.value
    if not (isinstance(value, Call) and (isinstance(value.op, ExternFunc) or value.op is _PURE.op)):
        return value
    info = narrowed(binding.var, sequence)
    if is_determined(value.struct_info) or not is_determined(info):
        return value
    # Only the match_cast gives its sizes their values.
    return value._with(sinfo_args=[without_sizes(info, size_variables(info))])


def emit_returning(lowering: Any, call: Call, values: list[Value], has_effect: bool) -> Value:
    function, *arguments = values
    name = _name_of(function)
    if has_effect:
        with guarded(lowering, arguments) as given:
            return _emit_any(lowering, name, call, given, has_effect)
    return _emit_any(lowering, name, call, arguments, has_effect)


def _emit_in_place(lowering: Any, call: Call, values: list[Value]) -> Value:
    function, *arguments = values
    indices = list(call.attrs["inplace_indices"])
    for index in updated_arguments(indices, len(fields_of(declared_result(call))), len(arguments)):
        if isinstance(arguments[index], Term):
            arguments[index] = as_of_now(lowering, arguments[index])
    return _emit_any(lowering, _name_of(function), call, arguments, has_effect=True)


def _emit_any(
    lowering: Any, name: str, call: Call, arguments: Sequence[Value], has_effect: bool
) -> Value:
    info, subject = declared_result(call), f"the result of {name}"
    is_dropped = isinstance(info, ObjectStructInfo) and lowering.call_input is None
    are_tensors = all(isinstance(x, TensorStructInfo) and is_determined(x) for x in fields_of(info))
    if not (all(map(is_plain, arguments)) and (are_tensors or is_dropped)):
        result, _ = emit_call(lowering, "packed", name, arguments, may_change=has_effect)
        return matched(lowering, [(subject, info)], [result])[0]
    results = _emit_copying(lowering, name, call, arguments, has_effect)
    if not has_effect:
        lowering.changes.add_pure_call(name, [each.value for each in results])
    return Opaque(subject) if is_dropped else as_declared(call, results)


def _emit_copying(
    lowering: Any, name: str, call: Call, arguments: Sequence[Value], has_effect: bool
) -> list[Term]:
    """A graph's tensors are planned ahead, so what the function returns is copied into them."""
    info = declared_result(call)
    if isinstance(info, ObjectStructInfo) or info == TupleStructInfo([]):
        return emit_packed(lowering, name, arguments, [], has_effect)
    if any(getattr(each, "shape", None) is None for each in fields_of(info)):
        return _emit_unshaped(lowering, name, arguments, fields_of(info))
    outputs = outputs_of(lowering, call)
    given = [name, len(outputs), *arguments]
    return emit_packed(lowering, _CALL_AND_COPY, given, outputs, has_effect)


def _emit_unshaped(
    lowering: Any, name: str, arguments: Sequence[Value], infos: Sequence[Any]
) -> list[Term]:
    """One call makes the results and gives their sizes, and a second hands them over."""
    declared = ", ".join(result_type(info.dtype, info.ndim) for info in infos)
    record_type: Output = "int64", [1 + sum(info.ndim for info in infos)]
    (record,) = emit_packed(
        lowering, CALL_AND_KEEP, [name, declared, *arguments], [record_type], True
    )
    sizes = iter(lowering.sizes(record.value)[1:])
    outputs = [(info.dtype, list(itertools.islice(sizes, info.ndim))) for info in infos]
    results = emit_packed(lowering, TAKE_KEPT, [record], outputs, True)
    return matched(lowering, [(f"the result of {name}", info) for info in infos], results)


_DPS = Definition("relax.call_dps_packed", _emit_dps, declares_result=True)
_PURE = Definition(
    "relax.call_pure_packed",
    functools.partial(emit_returning, has_effect=False),
    declares_result=True,
)
_IN_PLACE = Definition("relax.call_inplace_packed", _emit_in_place, declares_result=True)
_NULL = Definition(
    "relax.null_value",
    lambda frame, call, _: emit_call(frame, "operator", call.op.name, [])[0],
    declares_result=True,
)

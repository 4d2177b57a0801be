"""Calls of packed functions, which are looked up by name when the program runs."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

from tvm import te, tir
from tvm._compiler import SymbolicSize
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax._expr import Call, Expr, ExternFunc, StringImm, as_struct_info
from tvm.relax._function import Binding, SeqExpr
from tvm.relax._inference import declared_result, narrowed, size_variables, without_sizes
from tvm.relax._matching import matched
from tvm.relax._run_time_functions import CALL_AND_KEEP, TAKE_KEPT, result_type
from tvm.relax._values import Frame, OpaqueResult, RunTimeFloat, Value, is_determined, kind_of
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._definition import Definition
from tvm.relax.op._kernel_calls import (
    Output,
    as_arguments,
    as_declared,
    declared_outputs,
    emit_kernel,
    fields_of,
    outputs_of,
)
from tvm.relax.op._packed_inputs import guarded
from tvm.relax.struct_info import ObjectStructInfo, StructInfo, TensorStructInfo, TupleStructInfo
from tvm.tir._external import _first_element, packed_tensor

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


def _read_only(buffer: tir.Buffer) -> tir.PrimExpr:
    return packed_tensor(_first_element(buffer), False, *buffer.shape)


def emit_packed(
    frame: Frame, name: str, arguments: Sequence[Value], outputs: list[Output], has_effect: bool
) -> list[Term]:
    """One kernel, which passes the arguments and then the outputs."""
    inputs: list[Value] = []
    sizes: list[tuple[tir.Var, Value]] = []

    def variable(size: Value) -> Any:
        if not isinstance(size, SymbolicSize):
            return tir.const(size, "int64") if type(size) is int else size
        sizes.append((te.size_var(f"size{len(sizes)}", "int64"), size))
        return sizes[-1][0]

    def passed(value: Value) -> Any:
        if isinstance(value, Term) and not isinstance(value, RunTimeFloat):
            inputs.append(value)
            return te.placeholder(list(map(variable, value.shape)), value.dtype, "argument")
        if not isinstance(value, int | float | str | SymbolicSize):
            raise UnsupportedError(
                f"a packed function takes tensors, integers and literals, not {kind_of(value)}"
            )
        return tir.const(value, "float64") if isinstance(value, float) else variable(value)

    operands = list(map(passed, arguments))
    tensors = [each for each in operands if isinstance(each, te.Tensor)]
    # A kernel has at least one output.
    made = outputs or [("bool", [1])]

    def write(ins: Sequence[Any], outs: Sequence[Any]) -> Any:
        buffers = map(_read_only, ins)
        given = [next(buffers) if isinstance(each, te.Tensor) else each for each in operands]
        return tir.call_packed(name, *given, *outs[: len(outputs)])

    shapes = [tuple(map(variable, shape)) for _, shape in made]
    results = te.extern(shapes, tensors, write, name="result", dtype=[dtype for dtype, _ in made])
    written = list(results) if isinstance(results, list | tuple) else [results]
    func = te.create_prim_func([*tensors, *written, *(each for each, _ in sizes)])
    numbers = [size for _, size in sizes]
    return emit_kernel(frame, func, inputs, made, numbers, has_effect=has_effect)[: len(outputs)]


def _emit_dps(lowering: Any, call: Call, values: list[Value]) -> Value:
    function, arguments = values
    outputs = outputs_of(lowering, call)
    if isinstance(function, tir.PrimFunc):
        return as_declared(call, emit_kernel(lowering, function, arguments, outputs))
    return as_declared(call, emit_packed(lowering, _name_of(function), arguments, outputs, False))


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
    """A graph's tensors are planned ahead, so what the function returns is copied into them."""
    function, *arguments = values
    name, info = _name_of(function), declared_result(call)
    if has_effect:
        with guarded(lowering, arguments) as given:
            results = _emit_copying(lowering, name, call, given, has_effect)
    else:
        results = _emit_copying(lowering, name, call, arguments, has_effect)
        lowering.changes.add_pure_call(name, [each.value for each in results])
    return OpaqueResult(name) if isinstance(info, ObjectStructInfo) else as_declared(call, results)


def _emit_copying(
    lowering: Any, name: str, call: Call, arguments: Sequence[Value], has_effect: bool
) -> list[Term]:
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
    for info in infos:
        if not (isinstance(info, TensorStructInfo) and is_determined(info)):
            raise UnsupportedError(
                f"each result must be a tensor with a rank and a dtype, unlike {info}. Declare "
                "them in sinfo_args, or in a match_cast of the result"
            )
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

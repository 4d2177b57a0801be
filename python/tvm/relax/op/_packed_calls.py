"""Calls of packed functions, which are looked up by name when the program runs."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from tvm import te, tir
from tvm._compiler import SymbolicSize
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax._expr import Call, Expr, ExternFunc, StringImm, as_struct_info
from tvm.relax._inference import declared_result
from tvm.relax._matching import matched
from tvm.relax._run_time_functions import CALL_AND_KEEP, PRINT, TAKE_KEPT, result_type
from tvm.relax._values import Frame, RunTimeFloat, Value, is_determined, kind_of
from tvm.relax.frontend._lowering.emitter import MAX_SIZE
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


def print(*values: Any, format: Any = "") -> Call:
    """Prints when the program runs. `format` has a `{}` for each value."""
    return Call(_PRINT.op, [format, *values])


def assert_op(condition: Any, format_args: Any = None, format: Any = "") -> Call:
    """Fails the call unless the condition holds. `format` has a `{}` for each integer argument."""
    given = format_args if isinstance(format_args, list | tuple) else [format_args]
    return Call(_ASSERT.op, [condition, format, *(each for each in given if each is not None)])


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


def _emit_packed(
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
    return as_declared(call, _emit_packed(lowering, _name_of(function), arguments, outputs, False))


def emit_returning(lowering: Any, call: Call, values: list[Value], has_effect: bool) -> Value:
    """A graph's tensors are planned ahead, so what the function returns is copied into them."""
    function, *arguments = values
    name, info = _name_of(function), declared_result(call)
    if isinstance(info, ObjectStructInfo) or info == TupleStructInfo([]):
        _emit_packed(lowering, name, arguments, [], has_effect)
        return info if isinstance(info, ObjectStructInfo) else ()
    if any(getattr(each, "shape", None) is None for each in fields_of(info)):
        return as_declared(call, _emit_unshaped(lowering, name, arguments, fields_of(info)))
    outputs = outputs_of(lowering, call)
    given = [name, len(outputs), *arguments]
    return as_declared(call, _emit_packed(lowering, _CALL_AND_COPY, given, outputs, has_effect))


def _emit_unshaped(
    lowering: Any, name: str, arguments: Sequence[Value], infos: Sequence[Any]
) -> list[Term]:
    """One call makes the results and gives their sizes, and a second hands them over."""
    for info in infos:
        if not (isinstance(info, TensorStructInfo) and is_determined(info)):
            raise UnsupportedError(
                f"each result must be a tensor with a rank and a dtype, unlike {info}"
            )
    declared = ", ".join(result_type(info.dtype, info.ndim) for info in infos)
    record_type: Output = "int64", [1 + sum(info.ndim for info in infos)]
    (record,) = _emit_packed(
        lowering, CALL_AND_KEEP, [name, declared, *arguments], [record_type], True
    )
    sizes = iter(lowering.sizes(record.value)[1:])
    outputs = [(info.dtype, list(itertools.islice(sizes, info.ndim))) for info in infos]
    results = _emit_packed(lowering, TAKE_KEPT, [record], outputs, True)
    return matched(lowering, [(f"the result of {name}", info) for info in infos], results)


def _emit_print(frame: Frame, call: Call, values: list[Value]) -> Value:
    given, *shown = values
    places = itertools.count()
    texts = [_template_of(each, places) for each in shown]
    try:
        # It is formatted again when the program runs.
        escaped = given.replace("{{", "{{{{").replace("}}", "}}}}")
        template = escaped.format(*texts) if given else " ".join(texts)
    except (AttributeError, LookupError, ValueError):
        raise InvalidInputError(f"the format {given!r} does not fit {len(shown)} values") from None
    tensors = (Term(frame, x) for value in shown for _, x in frame.tensors_of(value))
    return tuple(_emit_packed(frame, PRINT, [template, *tensors], [], True))


def _template_of(value: Value, places: Iterator[int]) -> str:
    """With a field for each of its tensors."""
    if isinstance(value, tuple) and value:
        return f"({', '.join(_template_of(item, places) for item in value)})"
    return f"{{{next(places)}}}"


def _emit_assert(frame: Frame, call: Call, values: list[Value]) -> Value:
    message = values[1] or "the assertion does not hold" + ", {}" * len(values[2:])
    holds, *shown = (
        x.size(-MAX_SIZE) if isinstance(x, Term) else x for x in (values[0], *values[2:])
    )
    if isinstance(holds, SymbolicSize):
        frame.builder.require(holds.expr.astype("int64") != 0, message, shown)
    else:
        frame.builder.require(tir.const(bool(holds)), message, shown)
    return ()


_DPS = Definition("relax.call_dps_packed", _emit_dps, declares_result=True)
_PURE = Definition(
    "relax.call_pure_packed",
    functools.partial(emit_returning, has_effect=False),
    declares_result=True,
)
_PRINT = Definition("relax.print", _emit_print, declares_result=True, is_pure=False)
_ASSERT = Definition("relax.assert_op", _emit_assert, declares_result=True, is_pure=False)

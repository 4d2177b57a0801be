"""Calls of the loop IR's functions, which write into tensors that the caller makes."""

from collections.abc import Callable, Sequence
from typing import Any

from tvm import tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.ir import GlobalVar
from tvm.relax._expr import Call, Expr, ShapeExpr, Tuple, as_expr, as_struct_info
from tvm.relax._inference import declared_result
from tvm.relax._values import Frame, RunTimeFloat, Value, as_prim_expr, kind_of
from tvm.relax.frontend._lowering.emitter import Size, is_floating
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._definition import Definition
from tvm.relax.struct_info import StructInfo, TensorStructInfo, TupleStructInfo, expect

Output = tuple[str, list[Size]]
"""A dtype and a shape."""


def call_tir(
    gvar: GlobalVar, args: Any, out_sinfo: Any = None, tir_vars: Any = None, *, out_ty: Any = None
) -> Call:
    """The kernel's parameters are `args`, then a tensor for each result, then `tir_vars`."""
    operands = [expect(GlobalVar, gvar, "the kernel"), as_arguments(args)]
    if tir_vars is not None:
        operands.append(tir_vars if isinstance(tir_vars, Expr) else ShapeExpr(tir_vars))
    return Call(_CALL_TIR.op, operands, None, [declared_outputs(out_sinfo or out_ty)])


def call_tir_inplace(
    gvar: GlobalVar,
    args: Any,
    inplace_indices: int | Sequence[int],
    out_sinfo: Any = None,
    tir_vars: Any = None,
    *,
    out_ty: Any = None,
) -> Call:
    """For each result, `inplace_indices` has the argument that becomes it, or -1 for a new tensor.

    The argument itself keeps its value: it is copied first if anything else still needs it.
    """
    call = call_tir(gvar, args, out_sinfo or out_ty, tir_vars)
    return call._with(op=_IN_PLACE.op, attrs=in_place_attributes(inplace_indices))


def in_place_attributes(indices: int | Sequence[int]) -> dict[str, list[int]]:
    return {"inplace_indices": [indices] if isinstance(indices, int) else list(map(int, indices))}


def updated_arguments(indices: list[int], result_count: int, argument_count: int) -> list[int]:
    updated = [index for index in indices if index != -1]
    if len(indices) != result_count or not all(0 <= index < argument_count for index in updated):
        raise InvalidInputError(f"inplace_indices is {indices}, but needs a tensor for each result")
    if len(set(updated)) != len(updated):
        raise InvalidInputError(f"inplace_indices is {indices}, which repeats an argument")
    return updated


def as_arguments(args: Any) -> Expr:
    expr = as_expr(args)
    return expr if isinstance(expr.struct_info, TupleStructInfo) else Tuple([expr])


def declared_outputs(given: Any) -> StructInfo:
    listed = given if isinstance(given, list | tuple) else [given]
    infos = list(map(as_struct_info, listed))
    info = infos[0] if len(infos) == 1 else TupleStructInfo(infos)
    for output in fields_of(info):
        if not isinstance(output, TensorStructInfo) or output.shape is None or not output.dtype:
            raise InvalidInputError(f"each result must have a shape and a dtype, unlike {output}")
    return info


def fields_of(info: StructInfo) -> tuple[Any, ...]:
    return info.fields if isinstance(info, TupleStructInfo) else (info,)


def outputs_of(lowering: Any, call: Call) -> list[Output]:
    infos = fields_of(declared_outputs(call.sinfo_args))
    return [(info.dtype, lowering.evaluate(info.shape)) for info in infos]


def as_declared(call: Call, results: Sequence[Value]) -> Value:
    return tuple(results) if isinstance(declared_result(call), TupleStructInfo) else results[0]


def emit_kernel(
    frame: Frame,
    func: tir.PrimFunc,
    arguments: Sequence[Value],
    outputs: Sequence[Output],
    last_arguments: Sequence[Value] = (),
    updated: int | None = None,
    has_effect: bool = False,
) -> list[Term]:
    """Gives the argument at `updated`, if there is one, and then the outputs."""
    count = len(arguments) + len(outputs) + len(last_arguments)
    if len(func.params) != count:
        raise InvalidInputError(
            f"the kernel has {len(func.params)} parameters, but the arguments, results and "
            f"tir_vars are {count}"
        )
    given = [
        (x.dtype, x.shape) if isinstance(x, Term) and not isinstance(x, RunTimeFloat) else [x]
        for x in (*arguments, *last_arguments)
    ]
    given[len(arguments) : len(arguments)] = outputs
    sizes, values = [], []
    for param, argument in zip(func.params, given, strict=True):
        subject = '"' + param.name.replace("{}", "{ }") + '"'
        if isinstance(param, tir.Buffer):
            sizes += _paired_dimensions(subject, param, argument)
        elif isinstance(argument, tuple) or kind_of(argument[0]) != "a number":
            raise InvalidInputError(f"the kernel's parameter {subject} must be given a number")
        elif is_floating(param.dtype) and isinstance(argument[0], int | float):
            values.append((param, tir.const(argument[0], param.dtype)))
        elif isinstance(argument[0], float | Term):
            raise UnsupportedError(f"{subject} must be given an integer, or a constant of its type")
        else:
            sizes.append((param, argument[0], subject))

    inner = Frame(frame.builder)
    inner.match_sizes(sizes)
    values += [(variable, as_prim_expr(size)) for variable, size in inner.symbols.items()]
    inputs = [x.value for x in arguments if isinstance(x, Term)]
    position = None if updated is None else sum(isinstance(x, Term) for x in arguments[:updated])
    results = frame.builder.emit_prim_func(func, inputs, values, position, has_effect)
    return [Term(frame, each) for each in results]


def _paired_dimensions(subject: str, buffer: tir.Buffer, argument: Any) -> list[Any]:
    if not isinstance(argument, tuple):
        raise InvalidInputError(f"{subject} must be a tensor, but is {kind_of(argument[0])}")
    dtype, shape = argument
    if dtype != buffer.dtype or len(shape) != len(buffer.shape):
        raise InvalidInputError(
            f"{subject} must be {buffer.dtype}{list(buffer.shape)}, but is {dtype}{shape}"
        )
    pairs = enumerate(zip(buffer.shape, shape, strict=True))
    return [(ours, theirs, f"dimension {axis} of {subject}") for axis, (ours, theirs) in pairs]


def _emit_call_tir(lowering: Any, call: Call, values: list[Value]) -> Value:
    if len(values) < 2 or not (isinstance(values[0], tir.PrimFunc) and type(values[1]) is tuple):
        raise InvalidInputError("it takes a PrimFunc of the module and a tuple of arguments")
    func, arguments, *rest = values
    outputs = outputs_of(lowering, call)
    indices = list(call.attrs.get("inplace_indices", [-1] * len(outputs)))
    updated = updated_arguments(indices, len(outputs), len(arguments))
    if not all(type(arguments[index]) is Term for index in updated):
        raise InvalidInputError(f"inplace_indices is {indices}, but needs a tensor for each result")
    fresh = [output for output, index in zip(outputs, indices, strict=True) if index == -1]
    numbers = [number for shape in rest for number in shape]
    if copied := updated[1:]:
        func = _working_on_copies(func, copied, len(arguments))
        fresh = [(arguments[index].dtype, arguments[index].shape) for index in copied] + fresh
    results = emit_kernel(
        lowering, func, arguments, fresh, numbers, updated[0] if updated else None
    )
    changed, new = dict(zip(updated, results, strict=False)), iter(results[len(updated) :])
    kernel = getattr(call.args[0], "name_hint", "a kernel")
    for index, result in changed.items():
        lowering.changes.add_update(kernel, arguments[index].value, result.value)
    return as_declared(call, [next(new) if index == -1 else changed[index] for index in indices])


def _working_on_copies(func: tir.PrimFunc, positions: list[int], first_output: int) -> tir.PrimFunc:
    """A node updates only one input. Each other is copied into an output, ahead of the rest."""
    params, copying = list(func.params), []
    if len(params) < first_output or not all(isinstance(params[i], tir.Buffer) for i in positions):
        raise InvalidInputError("the kernel must have a buffer for each argument that it updates")
    changed: list[Any] = [params[position] for position in positions]
    for position, target in zip(positions, changed, strict=True):
        params[position] = source = tir.decl_buffer(target.shape, target.dtype, target.name)
        axes = [tir.Var("i", "int64") for _ in target.shape]
        loop: tir.Stmt = tir.BufferStore(target, tir.BufferLoad(source, axes), axes)
        for axis, extent in reversed(list(zip(axes, target.shape, strict=True))):
            loop = tir.For(axis, 0, extent, tir.ForKind.SERIAL, loop)
        copying.append(loop)
    params[first_output:first_output] = changed
    return tir.PrimFunc(params, tir.stmt_seq(*copying, func.body), attrs=func.attrs)


def carrying_call(kernel: tir.PrimFunc, name: str, call: Call) -> Call:
    """A `call_tir`, but of a kernel that it holds itself, where there is no module to add it to."""
    attrs = {"kernel": kernel, "name": name}
    return call._with(op=_CARRYING.op, args=call.args[1:], attrs=attrs)


def without_carried_kernel(call: Call, add: Callable[[tir.PrimFunc, str], GlobalVar]) -> Call:
    """The `call_tir` that a carrying call stands for. Any other call stays as it is."""
    if call.op is not _CARRYING.op:
        return call
    kernel = add(call.attrs["kernel"], call.attrs["name"])
    return call._with(op=_CALL_TIR.op, args=[kernel, *call.args], attrs=None)


def _emit_carrying(lowering: Any, call: Call, values: list[Value]) -> Value:
    return _emit_call_tir(lowering, call, [call.attrs.get("kernel"), *values])


_CARRYING = Definition("libtvm.call_kernel", _emit_carrying, declares_result=True)
_CALL_TIR = Definition("relax.call_tir", _emit_call_tir, declares_result=True)
_IN_PLACE = Definition("relax.call_tir_inplace", _emit_call_tir, declares_result=True)

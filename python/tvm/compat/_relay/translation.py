"""From a Relay function to a Relax one, which is also how its types are inferred."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import tvm
from tvm import relax
from tvm.compat._relay import ty
from tvm.compat._relay.expr import Call, Constant, Expr, Function, TupleGetItem, Var, in_order
from tvm.error import InvalidInputError, TVMError

#: The parameters of layers that can give a variable its type.
_WEIGHTS = {"alpha", "beta", "bias", "gamma", "moving_mean", "moving_var", "weight"}


@dataclass
class Untyped:
    """A variable that was declared with no type. `value` is Relax's, once it has one."""

    name: str
    value: Any = None


def shaped(operand: Any, shape: Sequence[Any], dtype: str) -> Any:
    """The operand. If it is a variable that has no type, it takes this one, if that is known."""
    if not isinstance(operand, Untyped):
        return operand
    if operand.value is None and any(size is None for size in shape):
        raise InvalidInputError(f'the variable "{operand.name}" needs a shape')
    if operand.value is None:
        operand.value = relax.Var(operand.name, relax.TensorStructInfo(list(shape), dtype))
    return operand.value


def typed(expr: Any) -> Any:
    """A variable for the expression's value, whose shape and dtype can be asked for."""
    return _builder().emit(expr)


def shape_of(value: Any) -> list[Any]:
    sizes = value.struct_info.shape
    return [int(size) if isinstance(size, int | tvm.tir.IntImm) else size for size in sizes]


def dtype_of(value: Any) -> str:
    return str(value.struct_info.dtype)


def translate(function: Function, given: Mapping[Var, Any] | None = None) -> Any:
    """`given` has a type, or else a constant array, for some of the parameters."""
    values: dict[Expr, Any] = {x: _parameter(x, (given or {}).get(x)) for x in function.params}
    builder = relax.BlockBuilder()
    with builder.function("main"):
        with builder.dataflow():
            for expr in in_order(function.body):
                if expr not in values:
                    values[expr] = _converted(expr, values)
            result = builder.emit_output(_value(values[function.body]))
        params = [_value(values[each]) for each in function.params]
        builder.emit_func_output(result, [x for x in params if isinstance(x, relax.Var)])
    for expr, value in values.items():
        expr._type = _relay_type(_value(value).struct_info)
    return builder.get()["main"]


def _parameter(param: Var, given: Any) -> Any:
    declared = param.type_annotation
    if given is not None and not isinstance(given, ty.Type):
        constant = Constant(given)
        if declared and not _fits(constant._type, declared):
            raise InvalidInputError(f"{param} is {declared}, but its value is {constant._type}")
        return relax.const(constant.data.numpy(), constant.data.dtype)
    if declared is None and given is None:
        return Untyped(param.name_hint)
    return relax.Var(param.name_hint, _struct_info(declared or given, param.name_hint))


def _fits(actual: Any, declared: Any) -> bool:
    if not isinstance(declared, ty.TensorType) or len(actual.shape) != len(declared.shape):
        return False
    pairs = zip(actual.shape, declared.shape, strict=True)
    return actual.dtype == declared.dtype and all(b in (a, ty.Any()) for a, b in pairs)


def _value(value: Any) -> Any:
    return shaped(value, [None], "")


def _converted(expr: Expr, values: dict[Expr, Any]) -> Any:
    if isinstance(expr, Var):
        raise InvalidInputError(f"{expr} is not among the function's params")
    if isinstance(expr, Constant):
        return relax.const(expr.data.numpy(), expr.data.dtype)
    if isinstance(expr, TupleGetItem):
        return typed(relax.TupleGetItem(_value(values[expr.tuple_value]), expr.index))
    if not isinstance(expr, Call):
        return _builder().normalize(relax.Tuple([_value(values[x]) for x in expr._operands]))
    arguments: dict[str, Any] = {}
    for key, given in expr._arguments.items():
        value = values[given] if isinstance(given, Expr) else given
        is_open = isinstance(value, Untyped) and value.value is None and key in _WEIGHTS
        arguments[key] = value if is_open else _value(value)
    try:
        return typed(expr._convert(**arguments))
    except TVMError as error:
        raise type(error)(f"relay.{expr.op.name}: {error}") from None


def _builder() -> Any:
    return relax.BlockBuilder.current()


def _struct_info(type_: Any, name: str) -> Any:
    if isinstance(type_, ty.TupleType):
        fields = [_struct_info(each, f"{name}_{i}") for i, each in enumerate(type_.fields)]
        return relax.TupleStructInfo(fields)
    sizes = [
        tvm.tir.Var(f"{name}_{axis}", "int64") if isinstance(size, ty.Any) else size
        for axis, size in enumerate(type_.shape)
    ]
    return relax.TensorStructInfo(sizes, type_.dtype)


def _relay_type(info: Any) -> ty.Type:
    if isinstance(info, relax.TupleStructInfo):
        return ty.TupleType(map(_relay_type, info.fields))
    sizes = [None] * info.ndim if info.shape is None else info.shape
    fixed = [x if isinstance(x, int | tvm.tir.IntImm) else ty.Any() for x in sizes]
    return ty.TensorType(fixed, info.dtype)

"""An operator of Relay is one function, which computes it in Relax and has its signature."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tvm import tir
from tvm.compat._relay.expr import Call, Constant, Expr
from tvm.compat._relay.values import Untyped, settled, typed
from tvm.error import InvalidInputError, TVMError, UnsupportedError
from tvm.ir import Op

Conversion = Callable[..., Any]

#: The parameters of layers that can give a variable its type.
_WEIGHTS = {"alpha", "beta", "bias", "gamma", "moving_mean", "moving_var", "tensor_b", "weight"}

_CONVERSIONS: dict[Op, tuple[Conversion, inspect.Signature]] = {}


def operator(
    name: str, operands: int = 1, may_vary: str = ""
) -> Callable[[Conversion], Callable[..., Any]]:
    """Its first few parameters are expressions, or lists of them, and the others are attributes.

    `may_vary` names those that can be expressions too, in their order.
    """

    def decorate(convert: Conversion) -> Callable[..., Any]:
        op, signature = Op(name), inspect.signature(convert)
        _CONVERSIONS[op] = convert, signature

        @functools.wraps(convert)
        def record(*args: Any, **kwargs: Any) -> Call:
            given = _bound(op, *args, **kwargs)
            exprs = [given.pop(key) for key in list(given)[:operands]]
            attrs = {key: _plain(value) for key, value in given.items()}
            exprs += [attrs.pop(key) for key in may_vary.split() if isinstance(attrs[key], Expr)]
            for key, value in attrs.items():
                items = value if isinstance(value, tuple) else [value]
                if any(isinstance(each, Expr | tir.PrimExpr) for each in items):
                    raise UnsupportedError(f"relay.{name}: {key} must be a constant")
            return Call(op, exprs, attrs)

        record.__name__ = record.__qualname__ = name.rpartition(".")[2]
        return record

    return decorate


def _bound(op: Op, /, *args: Any, **kwargs: Any) -> dict[str, Any]:
    try:
        bound = _CONVERSIONS[op][1].bind(*args, **kwargs)
    except TypeError as error:
        raise InvalidInputError(f"relay.{op.name}: {error}") from None
    bound.apply_defaults()
    return dict(bound.arguments)


def _plain(value: Any) -> Any:
    """In Python's own numbers and tuples."""
    if isinstance(value, Constant):
        value = value.data.numpy()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return tuple(map(_plain, value))
    return value.value if isinstance(value, tir.IntImm | tir.FloatImm) else value


def given_attributes(call: Call) -> dict[str, Any]:
    """Those that are not the operator's defaults."""
    parameters = _CONVERSIONS[call.op][1].parameters if call.op in _CONVERSIONS else {}
    defaults = {key: each.default for key, each in parameters.items()}
    return {key: x for key, x in call.attrs.items() if key not in defaults or x != defaults[key]}


def converted(call: Call, operands: Sequence[Any]) -> Any:
    """The call's value in Relax, from those of its arguments."""
    if call.op not in _CONVERSIONS:
        raise InvalidInputError(f"{call.op.name} is not an operator of Relay")
    convert, signature = _CONVERSIONS[call.op]
    names = [key for key in signature.parameters if key not in call.attrs]
    if len(operands) > len(names):
        raise InvalidInputError(f"relay.{call.op.name} cannot take {len(operands)} arguments")
    arguments = _bound(call.op, **dict(zip(names, operands, strict=False)), **call.attrs)
    for key, value in arguments.items():
        if not (isinstance(value, Untyped) and value.value is None and key in _WEIGHTS):
            arguments[key] = settled(value)
    try:
        return typed(convert(**arguments))
    except TVMError as error:
        raise type(error)(f"relay.{call.op.name}: {error}") from None
    except (TypeError, ValueError) as error:
        given = given_attributes(call)
        raise InvalidInputError(f"relay.{call.op.name} cannot take {given}: {error}") from error

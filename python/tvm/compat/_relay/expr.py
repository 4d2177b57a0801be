"""Relay's expressions. They are graphs: one that is used twice is computed once."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

import tvm
from tvm.compat._relay.ty import TensorType, Type
from tvm.error import InvalidInputError

__all__ = [
    "Call",
    "Constant",
    "Expr",
    "Function",
    "Tuple",
    "TupleGetItem",
    "TupleWrapper",
    "Var",
    "const",
    "var",
]


def _binary(name: str, swapped: bool = False) -> Callable[[Expr, Any], Expr]:
    def method(self: Expr, other: Any) -> Expr:
        if not isinstance(other, Expr):
            raise InvalidInputError(f"{other!r} is no Relay expression. Wrap it in relay.const")
        operands = (other, self) if swapped else (self, other)
        result: Expr = getattr(tvm.relay, name)(*operands)
        return result

    return method


class Expr:
    """It is itself alone, whatever it is made of."""

    _operands: Sequence[Expr] = ()
    _type: Type | None = None

    __add__, __radd__ = _binary("add"), _binary("add", swapped=True)
    __sub__, __rsub__ = _binary("subtract"), _binary("subtract", swapped=True)
    __mul__, __rmul__ = _binary("multiply"), _binary("multiply", swapped=True)
    __truediv__, __rtruediv__ = _binary("divide"), _binary("divide", swapped=True)
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")

    def __neg__(self) -> Any:
        return tvm.relay.negative(self)

    def astype(self, dtype: str) -> Any:
        return tvm.relay.cast(self, dtype)

    def same_as(self, other: object) -> bool:
        return self is other

    @property
    def checked_type(self) -> Any:
        """It is inferred when it is first asked for."""
        from tvm.compat._relay.translation import translate

        if self._type is None:
            translate(self._as_function())
        return self._type

    def astext(self, show_meta_data: bool = True) -> str:
        return self._as_function()._script("main")

    def __str__(self) -> str:
        return self.astext()

    def _as_function(self) -> Function:
        return Function(free_vars(self), self)


class Var(Expr):
    """One with no type gets it from the layer whose weight it is, or from an executor's caller."""

    def __init__(self, name_hint: str, type_annotation: Type | None = None) -> None:
        self.name_hint = str(name_hint)
        self.type_annotation = self._type = type_annotation

    def __repr__(self) -> str:
        return f"%{self.name_hint}"

    __str__ = __repr__


class Constant(Expr):
    def __init__(self, data: Any) -> None:
        self.data = tvm.runtime.tensor(data)
        self._type = TensorType(self.data.shape, self.data.dtype)


class Tuple(Expr):
    def __init__(self, fields: Sequence[Expr]) -> None:
        self.fields = self._operands = [_expression("Tuple", each) for each in fields]

    def __getitem__(self, index: int) -> Expr:
        return self.fields[index]

    def __len__(self) -> int:
        return len(self.fields)


class TupleGetItem(Expr):
    def __init__(self, tuple_value: Expr, index: int) -> None:
        self.tuple_value, self.index = _expression("TupleGetItem", tuple_value), index
        self._operands = [self.tuple_value]


class TupleWrapper:
    """What an operator with several results gives."""

    def __init__(self, tuple_value: Expr, size: int) -> None:
        self.tuple_value, self.size = tuple_value, size

    def astuple(self) -> Expr:
        return self.tuple_value

    def __getitem__(self, index: int) -> Expr:
        return TupleGetItem(self.tuple_value, range(self.size)[index])

    def __len__(self) -> int:
        return self.size

    def _as_function(self) -> Function:
        return self.tuple_value._as_function()


class Call(Expr):
    """What an operator gives. `convert` takes all its arguments, with Relax's expressions."""

    def __init__(
        self, name: str, convert: Callable[..., Any], arguments: Mapping[str, Any]
    ) -> None:
        self.op = SimpleNamespace(name=name)
        self.args = self._operands = [x for x in arguments.values() if isinstance(x, Expr)]
        self._attributes = {k: x for k, x in arguments.items() if not isinstance(x, Expr)}
        self.attrs = SimpleNamespace(**self._attributes)
        self._convert, self._arguments = convert, arguments


def operator(name: str, operands: int = 1) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Makes a Relay operator of a function that computes it in Relax.

    Its first few parameters are expressions, or lists of them. The others may be too.
    """

    def decorate(convert: Callable[..., Any]) -> Callable[..., Any]:
        signature = inspect.signature(convert)

        @functools.wraps(convert)
        def record(*args: Any, **kwargs: Any) -> Call:
            try:
                bound = signature.bind(*args, **kwargs)
            except TypeError as error:
                raise InvalidInputError(f"relay.{name}: {error}") from None
            bound.apply_defaults()
            for key in list(bound.arguments)[:operands]:
                bound.arguments[key] = _expression(name, bound.arguments[key])
            return Call(name, convert, bound.arguments)

        return record

    return decorate


def _expression(user: str, value: Any) -> Expr:
    if isinstance(value, list | tuple):
        return Tuple(value)
    if isinstance(value, TupleWrapper):
        return value.astuple()
    if not isinstance(value, Expr) or isinstance(value, Function):
        raise InvalidInputError(f"relay.{user} takes expressions, but was given {value!r}")
    return value


class Function(Expr):
    """An IRModule can hold one."""

    def __init__(
        self,
        params: Sequence[Var],
        body: Any,
        ret_type: Type | None = None,
        type_params: Sequence[Any] | None = None,
        attrs: Mapping[str, Any] | None = None,
    ) -> None:
        self.params, self.body = list(params), _expression("Function", body)
        self.ret_type, self.type_params, self.attrs = ret_type, list(type_params or ()), attrs
        if not all(isinstance(each, Var) for each in self.params):
            raise InvalidInputError(f"a Function's params are relay.vars, not {params!r}")

    @property
    def checked_type(self) -> Any:
        """It has `arg_types` and `ret_type`."""
        ret_type = self.body.checked_type
        return SimpleNamespace(arg_types=[x.checked_type for x in self.params], ret_type=ret_type)

    def with_attr(self, attr_key: str, attr_value: Any) -> Function:
        """Attributes are labels, and change nothing."""
        attrs = {**(self.attrs or {}), attr_key: attr_value}
        return Function(self.params, self.body, self.ret_type, self.type_params, attrs)

    def _as_function(self) -> Function:
        return self

    def _script(self, name: str) -> str:
        from tvm.compat._relay.listing import listing

        return listing(self, name)

    def _structural_equal(self, other: object, map_free_vars: bool = False) -> bool:
        from tvm.compat._relay.listing import structure

        return isinstance(other, Function) and structure(self) == structure(other)

    def _structural_hash(self) -> int:
        return sum(1 for _ in in_order(self.body))


def in_order(root: Expr) -> Iterator[Expr]:
    """Each expression once, after its operands. A chain may be long."""
    seen: set[Expr] = set()
    stack = [(root, False)]
    while stack:
        expr, operands_done = stack.pop()
        if operands_done:
            yield expr
        elif expr not in seen:
            seen.add(expr)
            stack += [(expr, True), *((each, False) for each in reversed(expr._operands))]


def free_vars(expr: Any) -> list[Var]:
    """The variables that no function binds, in the order in which they are first used."""
    if isinstance(expr, Function):
        return [each for each in free_vars(expr.body) if each not in expr.params]
    return [each for each in in_order(_expression("free_vars", expr)) if isinstance(each, Var)]


def var(
    name_hint: str,
    type_annotation: Type | str | None = None,
    shape: Sequence[Any] | None = None,
    dtype: str = "float32",
    span: object = None,
) -> Var:
    """A variable. A dtype in the place of its type makes it a scalar."""
    if type_annotation is not None and shape is not None:
        raise InvalidInputError("relay.var takes either type_annotation or shape")
    if isinstance(type_annotation, str):
        return Var(name_hint, TensorType((), type_annotation))
    return Var(name_hint, type_annotation if shape is None else TensorType(shape, dtype))


def const(value: Any, dtype: str | None = None, span: object = None) -> Constant:
    """Without a dtype, Python's and NumPy's 64-bit numbers become 32 bits wide, as in Relay."""
    if isinstance(value, tvm.runtime.Tensor):
        return Constant(value)
    array = np.asarray(value)
    narrow = {"float64": "float32", "int64": "int32"}.get(array.dtype.name, array.dtype)
    return Constant(array.astype(dtype or narrow))

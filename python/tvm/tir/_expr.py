"""Expressions, their Python operators, and the conversion of operands."""

from __future__ import annotations

import numbers
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tvm import _compiler
from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir import _dtype
from tvm.tir._node import MOST_LEVELS, Buffer, Object, make, node_class, nodes_in


def _operator(name: str, op: str) -> tuple[Callable[..., PrimExpr], Callable[..., PrimExpr]]:
    """The method for `a op b`, and the one for `b op a`."""

    def forward(a: PrimExpr, b: Any) -> Any:
        is_tensor = hasattr(b, "_as_operand") and getattr(b, "ndim", 0) > 0
        return NotImplemented if is_tensor else binary(name, op, a, b)

    return forward, lambda a, b: binary(name, op, b, a)


class PrimExpr(Object):
    """An expression. Python's operators build larger ones."""

    dtype: str
    _start_of: Buffer | None = None  # The buffer whose `data` this is.
    _is_identity = False  # Whether it is `x == x`, as a dictionary asks of its key.
    _tensors: Mapping[int, Any] = {}  # The te tensors that it reads, by their ids.
    __array_ufunc__ = None  # NumPy's scalars then leave their operators to ours.
    __hash__ = Object.__hash__

    __add__, __radd__ = _operator("+", "Add")
    __sub__, __rsub__ = _operator("-", "Sub")
    __mul__, __rmul__ = _operator("*", "Mul")
    __truediv__, __rtruediv__ = _operator("/", "Div")
    __floordiv__, __rfloordiv__ = _operator("//", "floordiv")
    __mod__, __rmod__ = _operator("%", "floormod")
    __and__, __rand__ = _operator("&", "bitwise_and")
    __or__, __ror__ = _operator("|", "bitwise_or")
    __xor__, __rxor__ = _operator("^", "bitwise_xor")
    __lshift__, __rlshift__ = _operator("<<", "shift_left")
    __rshift__, __rrshift__ = _operator(">>", "shift_right")
    __lt__, __gt__ = _operator("<", "LT")
    __le__, __ge__ = _operator("<=", "LE")

    @cached_property
    def _levels(self) -> int:
        return _compiler.measure(self)[0] if "_node" in vars(self) else 1

    def equal(self, other: Any, span: object = None) -> PrimExpr:
        """The comparison `self == other`."""
        return binary("==", "EQ", self, other)

    def __eq__(self, other: object) -> Any:
        return _equality("EQ", self, other)

    def __ne__(self, other: object) -> Any:
        return _equality("NE", self, other)

    def __neg__(self) -> PrimExpr:
        return binary(
            "-",
            "Sub",
            const(-0.0 if _dtype.is_float(self.dtype) else 0, self.dtype),
            self,
        )

    def __invert__(self) -> PrimExpr:
        if _dtype.is_float(self.dtype) or not _dtype.is_numeric(self.dtype):
            raise InvalidInputError(f"~ does not apply to {self}, which is {self.dtype}")
        return self ^ _compiler.make_int(self.dtype, -1)

    def astype(self, dtype: Any, span: object = None) -> PrimExpr:
        """The value converted to `dtype`. A float is truncated, and saturates."""
        name, value = _dtype.name_of(dtype), as_expr(self)
        if _dtype.lanes(name) > 1:
            value = make_expr("Broadcast", dtype=name, value=value)
        return make_expr("Cast", dtype=name, value=value)

    def __bool__(self) -> bool:
        if self._is_identity:
            return True
        raise InvalidInputError(
            f"{self} has no value until the function runs, so Python's if, and, or, not, min and "
            "max cannot use it. Use te.if_then_else, te.all, te.any, ~, te.min and te.max"
        )

    def __index__(self) -> int:
        raise InvalidInputError(f"{self} is not an integer constant")

    def __float__(self) -> float:
        raise InvalidInputError(
            f"{self} is not a constant. For functions of it, use te.exp and so on"
        )

    def _as_operand(self) -> PrimExpr:
        return self


class _Constant(PrimExpr):
    value: Any

    def __bool__(self) -> bool:
        return bool(self.value)

    def __float__(self) -> float:
        return float(self.value)

    def __hash__(self) -> int:
        return hash(self.value)


@node_class("IntImm")
class IntImm(_Constant):
    """An integer or bool constant."""

    def __init__(self, dtype: Any, value: int, span: object = None) -> None:
        name = _dtype.name_of(dtype)
        if _dtype.is_float(name) or _dtype.lanes(name) > 1:
            raise InvalidInputError(f"IntImm cannot have the type {dtype}")
        self._node = const(value, dtype)._node

    @property
    def value(self) -> int:
        bits: int = self._node.field("value")
        return bits % 2**64 if self.dtype == "uint64" else bits

    def __index__(self) -> int:
        return self.value

    def __repr__(self) -> str:
        return repr(bool(self.value) if self.dtype == "bool" else self.value)


@node_class("FloatImm")
class FloatImm(_Constant):
    """A floating-point constant."""

    def __init__(self, dtype: Any, value: float, span: object = None) -> None:
        name = _dtype.name_of(dtype)
        if not _dtype.is_float(name) or _dtype.lanes(name) > 1:
            raise InvalidInputError(f"FloatImm cannot have the type {dtype}")
        self._node = const(value, dtype)._node


@node_class("Variable")
class Var(PrimExpr):
    """A variable. It is itself alone, whatever its name."""

    if TYPE_CHECKING:
        name: str

    def __init__(self, name: str, dtype: Any, span: object = None) -> None:
        self._node = make("Variable", name=str(name), dtype=_dtype.name_of(dtype))._node


def derived(expr: PrimExpr, operands: Sequence[PrimExpr]) -> PrimExpr:
    """Records in a new expression what it inherits from its operands."""
    if isinstance(expr, _Constant):
        return expr
    expr._tensors = {key: tensor for x in operands for key, tensor in x._tensors.items()}
    expr._levels = 1 + max((x._levels for x in operands), default=0)
    if expr._levels > MOST_LEVELS:
        raise UnsupportedError(
            f"an expression is nested more than {MOST_LEVELS} deep. Use te.sum over a "
            "te.reduce_axis, or several calls of te.compute"
        )
    return expr


def make_expr(kind: str, /, **fields: Any) -> PrimExpr:
    """An expression from the compiler's own fields."""
    operands = [part for part in nodes_in(fields.values()) if isinstance(part, PrimExpr)]
    return derived(make(kind, **fields), operands)


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real | np.bool_)


def _type_of(value: object) -> str:
    """The type of an operand. Python's numbers are 32 bits wide where they can be."""
    if isinstance(value, PrimExpr):
        return value._as_operand().dtype
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        return _dtype.name_of(value.dtype)
    if isinstance(value, bool):
        return "bool"
    if isinstance(value, int):
        return next((t for t in ("int32", "int64") if value in _dtype.range_of(t)), "uint64")
    if isinstance(value, float):
        return "float32"
    if hasattr(value, "_as_operand"):
        return _type_of(value._as_operand())
    raise InvalidInputError(f"expected an expression or a number, but got {value!r}")


def _as_float(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        raise InvalidInputError("the constant is too large for any float") from None


def const(value: Any, dtype: Any = None, span: object = None) -> PrimExpr:
    """A constant. An integer type must be able to hold it."""
    if isinstance(value, _Constant):
        value, dtype = value.value, dtype or value.dtype
    if not _is_number(value):
        raise InvalidInputError(f"a constant must be a number, not {value!r}")
    name = _type_of(value) if dtype is None else _dtype.name_of(dtype)
    if _dtype.is_float(name):
        return _compiler.make_float(name, _as_float(value))
    is_whole = isinstance(value, int) or float(value).is_integer()
    if not is_whole or (integer := int(value)) not in _dtype.range_of(name):
        raise InvalidInputError(f"{name} cannot hold the constant {value}")
    return _compiler.make_int(name, integer - 2**64 if integer >= 2**63 else integer)


def as_expr(value: Any) -> PrimExpr:
    if hasattr(value, "_as_operand"):
        operand: PrimExpr = value._as_operand()
        return operand
    return const(value, _type_of(value))


def converted(value: Any, dtype: str) -> PrimExpr:
    """The value with the element type of `dtype`, and its own lanes."""
    element = _dtype.element(dtype)
    # By way of float32, a Python float would lose digits that float64 has.
    if isinstance(value, float):
        value = const(value, element if _dtype.is_float(element) else "float64")
    expr = as_expr(value)
    return expr if _dtype.element(expr.dtype) == element else expr.astype(element)


def promoted(*values: Any) -> list[PrimExpr]:
    """The operands, converted to their common type."""
    dtype = _type_of(values[0])
    for value in values[1:]:
        dtype = _dtype.promote(dtype, _type_of(value))
    exprs = [converted(x, dtype) for x in values]
    return [x if x.dtype == dtype else x.astype(dtype) for x in exprs]


def _warn_of_widened_shift(a: Any, b: Any) -> None:
    """Apache TVM gives a Python int the other operand's type, and so drops the high bits."""
    for number, other in (a, b), (b, a):
        dtype = _dtype.element(_type_of(other))
        if type(number) is int and _dtype.is_integer(dtype) and _dtype.bits(dtype) < 32:
            warnings.warn(
                f"<< between {dtype} and the Python int {number} gives int32 here, but {dtype} in "
                f"Apache TVM. To say which, write T.{dtype}({number}) or T.int32({number})",
                stacklevel=4,
            )


def binary(name: str, op: str, a: Any, b: Any) -> PrimExpr:
    """`name` is the user's spelling of the compiler's `op`."""
    if op == "shift_left":
        _warn_of_widened_shift(a, b)
    a, b = promoted(a, b)
    if name == "/" and not _dtype.is_float(a.dtype):
        raise InvalidInputError(f"{a} / {b} is ambiguous on {a.dtype}. Use //, or astype a float")
    is_logical = op.startswith("bitwise")
    if _dtype.is_float(a.dtype):
        applies = not is_logical and not op.startswith("shift")
    elif _dtype.element(a.dtype) == "bool":
        applies = is_logical or op in ("min", "max", "EQ", "NE", "LT", "LE")
    else:
        applies = _dtype.is_integer(a.dtype) or a.dtype == "handle" and op in ("EQ", "NE")
    if not applies:
        raise InvalidInputError(f"{name} does not apply to {a} and {b}, which are {a.dtype}")
    return derived(_compiler.make_binary(op, a, b), [a, b])


def _before_widening(value: Any) -> Any:
    """A buffer's shape is 64 bits wide, and must still equal the variables that were given."""
    is_cast = (
        isinstance(value, PrimExpr) and "_node" in vars(value) and value._node.kind() == "Cast"
    )
    is_widened = is_cast and (value.dtype, value.value.dtype) == ("int64", "int32")
    return value.value if is_widened else value


def _equality(op: str, a: PrimExpr, b: object) -> Any:
    if not _is_number(b) and not hasattr(b, "_as_operand"):
        return NotImplemented
    # This lets shapes be compared and variables be keys. A NaN, though, differs from itself.
    is_itself = _before_widening(a._as_operand()).same_as(_before_widening(b))
    if is_itself and not _dtype.is_float(a.dtype):
        return const(op == "EQ")
    comparison = binary("==" if op == "EQ" else "!=", op, a, b)
    if is_itself and op == "EQ" and isinstance(a, Var):
        comparison._is_identity = True
    return comparison

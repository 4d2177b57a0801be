"""Compound expressions, under upstream's names. Their constructors fold constants."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, ClassVar

from tvm import _compiler
from tvm.error import InvalidInputError
from tvm.tir import _dtype
from tvm.tir._expr import IntImm, PrimExpr, Var, as_expr, binary, converted, make_expr, promoted
from tvm.tir._node import Object, make, node_class


@node_class("StringImm")
class StringImm(PrimExpr):
    """The address of a constant text."""

    if TYPE_CHECKING:
        value: str

    def __new__(cls, value: str, span: object = None) -> Any:
        return make("StringImm", dtype="handle", value=value)

    def __eq__(self, other: object) -> bool:
        return self.value == (other.value if isinstance(other, StringImm) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.value)


class SizeVar(Var):
    """A variable that is never negative."""

    def __init__(self, name: str, dtype: Any, span: object = None) -> None:
        self._node = make("Variable", name=str(name), dtype=_dtype.name_of(dtype), min=0)._node


def as_operand(value: Any) -> PrimExpr:
    """As `as_expr`, where a text may stand too."""
    return StringImm(value) if isinstance(value, str) else as_expr(value)


@node_class("Binary")
class Binary(PrimExpr):
    """An operation on `a` and `b`. Shifts and bitwise operations on integers have no subclass."""

    _op: ClassVar[str]
    _subclasses: ClassVar[dict[str, type[Object]]] = {}
    if TYPE_CHECKING:
        op: str
        a: PrimExpr
        b: PrimExpr

    def __init_subclass__(cls, op: str) -> None:
        cls._op = op
        Binary._subclasses.setdefault(op, cls)

    def __new__(cls, a: Any, b: Any, span: object = None) -> Any:
        return binary(cls.__name__, cls._op, a, b)

    @classmethod
    def _class_for(cls, node: _compiler.Node) -> type[Object]:
        op = node.field("op")
        if op.startswith("bitwise") and not node.field("dtype").startswith("bool"):
            return Binary
        if op == "bitwise_xor" and not isinstance(node.field("b"), IntImm):
            return Binary
        return cls._subclasses.get(op, Binary)


class Add(Binary, op="Add"):
    """a + b"""


class Sub(Binary, op="Sub"):
    """a - b"""


class Mul(Binary, op="Mul"):
    """a * b"""


class Div(Binary, op="Div"):
    """The quotient, truncated on integers."""


class Mod(Binary, op="truncmod"):
    """The remainder, with the sign of `a`."""


class FloorDiv(Binary, op="floordiv"):
    """a // b"""


class FloorMod(Binary, op="floormod"):
    """a % b"""


class Min(Binary, op="min"):
    """The lesser."""


class Max(Binary, op="max"):
    """The greater."""


class EQ(Binary, op="EQ"):
    """a == b"""


class NE(Binary, op="NE"):
    """a != b"""


class LT(Binary, op="LT"):
    """a < b"""


class LE(Binary, op="LE"):
    """a <= b"""


class GT(Binary, op="LT"):
    """Builds `LT(b, a)`."""

    def __new__(cls, a: Any, b: Any, span: object = None) -> Any:
        return LT(b, a)


class GE(Binary, op="LE"):
    """Builds `LE(b, a)`."""

    def __new__(cls, a: Any, b: Any, span: object = None) -> Any:
        return LE(b, a)


def as_truth(name: str, value: Any) -> PrimExpr:
    """A bool, or a vector of them."""
    truth = as_expr(value)
    if _dtype.element(truth.dtype) != "bool":
        raise InvalidInputError(
            f"{name}: the condition {truth} is {truth.dtype}, not bool. Compare it with 0"
        )
    return truth


class And(Binary, op="bitwise_and"):
    """Whether both hold. Both are evaluated."""

    def __new__(cls, a: Any, b: Any, span: object = None) -> Any:
        return as_truth("and", a) & as_truth("and", b)


class Or(Binary, op="bitwise_or"):
    """Whether either holds. Both are evaluated."""

    def __new__(cls, a: Any, b: Any, span: object = None) -> Any:
        return as_truth("or", a) | as_truth("or", b)


class Not(Binary, op="bitwise_xor"):
    """Whether `a` is false."""

    def __new__(cls, a: Any, span: object = None) -> Any:
        return ~as_truth("not", a)


def _vector_of(scalar: PrimExpr, lanes: Any) -> str:
    return _dtype.name_of(_dtype.with_lanes(scalar.dtype, operator.index(lanes)))


@node_class("Ramp")
class Ramp(PrimExpr):
    """The vector base, base + stride, ..."""

    lanes = property(lambda self: _dtype.lanes(self.dtype))
    if TYPE_CHECKING:
        base: PrimExpr
        stride: PrimExpr

    def __new__(cls, base: Any, stride: Any, lanes: Any, span: object = None) -> Any:
        base, stride = promoted(base, stride)
        return make_expr("Ramp", dtype=_vector_of(base, lanes), base=base, stride=stride)


@node_class("Broadcast")
class Broadcast(PrimExpr):
    """A vector with one value in every lane."""

    lanes = property(lambda self: _dtype.lanes(self.dtype))
    if TYPE_CHECKING:
        value: PrimExpr

    def __new__(cls, value: Any, lanes: Any, span: object = None) -> Any:
        value = as_expr(value)
        return make_expr("Broadcast", dtype=_vector_of(value, lanes), value=value)


@node_class("Let")
class Let(PrimExpr):
    """`body`, in which `var` is `value`."""

    if TYPE_CHECKING:
        var: Var
        value: PrimExpr
        body: PrimExpr

    def __new__(cls, var: Var, value: Any, body: Any, span: object = None) -> Any:
        value = converted(value, as_variable("Let", var).dtype)
        return make_expr("Let", var=var, value=value, body=as_expr(body))


def as_variable(name: str, var: Any) -> Var:
    if not isinstance(var, Var):
        raise InvalidInputError(f"{name} binds a Var, not {var!r}")
    return var


class _Intrinsic(str):
    """The name of an operation, which also acts as upstream's `Op`."""

    name = property(lambda self: f"tir.{self}")

    def same_as(self, other: object) -> bool:
        return _unprefixed(other) == str(self)

    __eq__ = same_as
    __hash__ = str.__hash__

    def __ne__(self, other: object) -> bool:
        return not self.same_as(other)


def _unprefixed(op: object) -> str:
    return str(getattr(op, "name", op)).removeprefix("tirx.").removeprefix("tir.")


@node_class("Call")
class Call(PrimExpr):
    """A call of an intrinsic, such as "tir.exp"."""

    op = property(lambda self: _Intrinsic(self._node.field("op")))
    if TYPE_CHECKING:
        args: tuple[PrimExpr, ...]

    def __new__(cls, dtype: Any, op: Any, args: Any, span: object = None) -> Any:
        name = _unprefixed(op)
        if name not in _compiler.intrinsic_names():
            return _call_of_function(name, args)
        dtype = "void" if str(dtype or "") in ("", "void") else _dtype.name_of(dtype)
        return make_expr("Call", dtype=dtype, op=name, args=[as_operand(each) for each in args])


def _call_of_function(name: str, args: Any) -> Any:
    """Some of upstream's intrinsics are formulas here."""
    from tvm import tir

    if name in (*tir._math.__all__, *tir._op.__all__, "ret", "tvm_storage_sync"):
        return getattr(tir, name)(*args)
    raise InvalidInputError(f"Call: there is no intrinsic called {name!r}")

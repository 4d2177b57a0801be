"""The expressions of Relax that bind no variables."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from tvm import tir
from tvm.error import InvalidInputError
from tvm.ir._node import Attrs, RelaxExpr
from tvm.relax.struct_info import (
    FuncStructInfo,
    ObjectStructInfo,
    PrimStructInfo,
    ShapeStructInfo,
    StructInfo,
    TupleStructInfo,
    dtype_name,
    expect,
    expect_each,
)

Expr = RelaxExpr


def as_expr(value: Any) -> Expr:
    """A list or a tuple is a Tuple, a number a PrimValue, and a string a StringImm."""
    if isinstance(value, Expr):
        return value
    if isinstance(value, list | tuple):
        return Tuple(value)
    if isinstance(value, str):
        return StringImm(value)
    if isinstance(value, int | float | tir.PrimExpr):
        return PrimValue(value)
    raise InvalidInputError(
        f"expected a Relax expression, but got a {type(value).__name__}. "
        "To make one of an array, use relax.const"
    )


def as_struct_info(annotation: Any) -> StructInfo:
    """Also takes TVMScript's stand-ins, such as `R.Tensor(...)`."""
    if hasattr(annotation, "as_struct_info"):
        annotation = annotation.as_struct_info()
    return expect(StructInfo, annotation, "the annotation")


def _operator(name: str, reflected: bool = False) -> Callable[..., Call]:
    def method(*operands: Any) -> Call:
        function = getattr(importlib.import_module("tvm.relax.op"), name)
        call: Call = function(*(operands[::-1] if reflected else operands))
        return call

    return method


class ExprWithOp(Expr):
    """Python's operators make calls, and a number beside a tensor takes its dtype."""

    __array_ufunc__ = None  # NumPy's scalars then leave their operators to ours.

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __floordiv__, __rfloordiv__ = _operator("floor_divide"), _operator("floor_divide", True)
    __mod__, __rmod__ = _operator("mod"), _operator("mod", True)
    __pow__, __rpow__ = _operator("power"), _operator("power", True)
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __neg__, __matmul__, astype = _operator("negative"), _operator("matmul"), _operator("astype")

    def __call__(self, *args: Any, attrs: Mapping[str, Any] | None = None) -> Call:
        return Call(self, args, attrs)

    def __getitem__(self, index: int) -> Expr:
        info = self.struct_info
        if isinstance(info, TupleStructInfo) and isinstance(index, int):
            index = range(len(info.fields))[index]
        return TupleGetItem(self, index)

    def __iter__(self) -> Iterator[Expr]:
        fields = expect(TupleStructInfo, self.struct_info, "what is unpacked").fields
        return (self[index] for index in range(len(fields)))


class Var(ExprWithOp):
    """A variable. It is itself alone, whatever its name."""

    name_hint: str
    struct_info: Any

    def __init__(
        self, name_hint: str, struct_info: Any = None, span: Any = None, *, ty: Any = None
    ) -> None:
        given = ty if struct_info is None else struct_info
        info = ObjectStructInfo() if given is None else as_struct_info(given)
        name = name_hint.name_hint if isinstance(name_hint, Var) else name_hint
        self._assign(expect(str, name, "a variable's name"), info, span=span)

    @property
    def vid(self) -> Var:
        """The variable's identity, which is the object itself."""
        return self


class DataflowVar(Var):
    """A variable that only its own dataflow block sees."""


class Call(ExprWithOp):
    """`op` is an operator or a function. `sinfo_args` declare results that cannot be inferred."""

    op: Any
    args: tuple[Any, ...]
    attrs: Attrs
    sinfo_args: tuple[StructInfo, ...]

    def __init__(
        self,
        op: Expr,
        args: Sequence[Any],
        attrs: Mapping[str, Any] | None = None,
        sinfo_args: Sequence[StructInfo] | None = None,
        span: Any = None,
        *,
        ty_args: Sequence[StructInfo] | None = None,
    ) -> None:
        self._assign(
            expect(Expr, op, "what is called"),
            tuple(map(as_expr, expect_each(object, args, "the arguments"))),
            attrs if isinstance(attrs, Attrs) else Attrs(attrs),
            tuple(map(as_struct_info, sinfo_args or ty_args or ())),
            span=span,
        )

    @property
    def ty_args(self) -> tuple[StructInfo, ...]:
        return self.sinfo_args

    @cached_property
    def struct_info(self) -> Any:
        from tvm.relax._inference import struct_info_of_call

        for operand in operands_first(self, lambda each: "struct_info" in vars(each))[:-1]:
            operand.struct_info  # noqa: B018  Each is cached, so that none recurses far.
        return struct_info_of_call(self)


class Tuple(ExprWithOp):
    """Several values as one."""

    fields: tuple[Any, ...]

    def __init__(self, fields: Sequence[Any] | Tuple, span: Any = None) -> None:
        items = fields.fields if isinstance(fields, Tuple) else fields
        self._assign(tuple(map(as_expr, expect_each(object, items, "the fields"))), span=span)

    def __getitem__(self, index: int) -> Any:
        return self.fields[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    @cached_property
    def struct_info(self) -> Any:
        return TupleStructInfo([field.struct_info for field in self.fields])


class TupleGetItem(ExprWithOp):
    """One field of a tuple."""

    tuple_value: Any
    index: int

    def __init__(self, tuple_value: Expr, index: int, span: Any = None) -> None:
        self._assign(as_expr(tuple_value), expect(int, index, "a tuple's index"), span=span)

    @cached_property
    def struct_info(self) -> Any:
        info = self.tuple_value.struct_info
        if isinstance(info, ObjectStructInfo):
            return info
        fields = expect(TupleStructInfo, info, "what is indexed").fields
        if not 0 <= self.index < len(fields):
            raise InvalidInputError(f"a tuple of {len(fields)} has no field {self.index}")
        return fields[self.index]


class ShapeExpr(ExprWithOp):
    """A shape as a value."""

    values: tuple[Any, ...]

    def __init__(self, values: Sequence[Any], span: Any = None) -> None:
        info = ShapeStructInfo(() if values is None else values)
        self._assign(info.values, span=span)
        vars(self)["struct_info"] = info

    def __getitem__(self, index: Any) -> Any:
        return self.values[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values)

    def __len__(self) -> int:
        return len(self.values)


class PrimValue(Expr):
    """A number as a value. Python's integers are int64, and its floats float64."""

    value: Any

    def __init__(self, value: Any, span: Any = None) -> None:
        info = PrimStructInfo("float64" if isinstance(value, float) else None, value)
        self._assign(info.value, span=span)
        vars(self)["struct_info"] = info


class StringImm(Expr):
    """A string, for a packed function."""

    value: str
    struct_info = ObjectStructInfo()

    def __init__(self, value: str, span: Any = None) -> None:
        self._assign(expect(str, value, "the value"), span=span)


class DataTypeImm(Expr):
    """An element type, for a packed function."""

    value: str
    struct_info = ObjectStructInfo()

    def __init__(self, value: Any, span: Any = None) -> None:
        self._assign(dtype_name(value), span=span)


class ExternFunc(ExprWithOp):
    """A packed function, which is looked up by its name when the program runs."""

    global_symbol: str
    struct_info: Any

    def __init__(self, global_symbol: str, struct_info: Any = None, span: Any = None) -> None:
        info = FuncStructInfo.opaque_func() if struct_info is None else as_struct_info(struct_info)
        self._assign(expect(str, global_symbol, "the name"), info, span=span)


def operands_first(root: Any, is_done: Callable[[Any], bool] = lambda _: False) -> list[Any]:
    """The nested calls, tuples and fields, each once and after its own operands.

    A whole model may be one such expression, so this does not recurse.
    """
    order, seen, stack = [], set(), [(root, False)]
    while stack:
        expr, has_operands = stack.pop()
        if has_operands:
            order.append(expr)
        elif isinstance(expr, Call | Tuple | TupleGetItem):
            if id(expr) not in seen and not is_done(expr):
                seen.add(id(expr))
                stack += [(expr, True), *((part, False) for part in reversed(expr._parts()))]
    return order

"""Relay's expressions. They are graphs: one that is used twice is computed once."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

import tvm
from tvm.compat._relay.ty import IncompleteType, TensorType, Type
from tvm.error import InvalidInputError, UnsupportedError
from tvm.ir import Attrs, Op

__all__ = [
    "Call",
    "Constant",
    "Expr",
    "Function",
    "GlobalVar",
    "If",
    "Let",
    "Tuple",
    "TupleGetItem",
    "TupleWrapper",
    "Var",
    "bind",
    "const",
    "var",
]


def _binary(name: str, swapped: bool = False) -> Callable[[Expr, Any], Expr]:
    def method(self: Expr, other: Any) -> Expr:
        if not isinstance(other, Expr):
            raise InvalidInputError(f"{other!r} is no Relay expression. Wrap it in relay.const")
        return Call(Op.get(name), (other, self) if swapped else (self, other))

    return method


class Expr:
    """It is itself alone, whatever it is made of."""

    span = None
    _operands: Sequence[Expr] = ()
    _type: Type | None = None

    __add__, __radd__ = _binary("add"), _binary("add", swapped=True)
    __sub__, __rsub__ = _binary("subtract"), _binary("subtract", swapped=True)
    __mul__, __rmul__ = _binary("multiply"), _binary("multiply", swapped=True)
    __truediv__, __rtruediv__ = _binary("divide"), _binary("divide", swapped=True)
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")

    def __neg__(self) -> Call:
        return Call(Op.get("negative"), [self])

    def __call__(self, *args: Any) -> Call:
        return Call(self, args)

    def astype(self, dtype: str) -> Call:
        return Call(Op.get("cast"), [self], {"dtype": dtype})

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

    def __repr__(self) -> str:
        return self.astext()

    def _as_function(self) -> Function:
        return Function(tvm.relay.analysis.free_vars(self), self)

    def _rebuilt(self, *operands: Any) -> Expr:
        """One like it, of other operands."""
        return type(self)(*operands)

    def _structural_equal(self, other: object, map_free_vars: bool = False) -> bool:
        from tvm.compat._relay.structure import structure

        return isinstance(other, Expr) and (
            structure(self, map_free_vars) == structure(other, map_free_vars)
        )

    def _structural_hash(self) -> int:
        from tvm.compat._relay.structure import structure

        return len(structure(self, map_free_vars=True))


class Var(Expr):
    """One with no type gets it from the layer whose weight it is, or from a caller."""

    def __init__(
        self, name_hint: str, type_annotation: Type | None = None, span: Any = None
    ) -> None:
        if not isinstance(type_annotation, Type | None):
            raise InvalidInputError(f"the type of {name_hint} cannot be {type_annotation!r}")
        declared = None if isinstance(type_annotation, IncompleteType) else type_annotation
        self.name_hint, self.type_annotation, self._type = str(name_hint), declared, declared

    def __repr__(self) -> str:
        return f"%{self.name_hint}"


class GlobalVar(str, Expr):  # type: ignore[misc]
    """The name of a module's function."""

    def __new__(cls, name_hint: str, type_annot: Type | None = None) -> GlobalVar:
        return super().__new__(cls, name_hint)

    name_hint = property(str)


class Constant(Expr):
    def __init__(self, data: Any, span: Any = None) -> None:
        self.data = tvm.runtime.tensor(data)
        self._type = TensorType(self.data.shape, self.data.dtype)


class Tuple(Expr):
    def __init__(self, fields: Sequence[Expr], span: Any = None) -> None:
        self.fields = self._operands = [as_expr("Tuple", each) for each in fields]

    def __getitem__(self, index: int) -> Expr:
        return self.fields[index]

    def __len__(self) -> int:
        return len(self.fields)

    def _rebuilt(self, *operands: Any) -> Expr:
        return Tuple(operands)


class TupleGetItem(Expr):
    def __init__(self, tuple_value: Expr, index: int, span: Any = None) -> None:
        self.tuple_value, self.index = as_expr("TupleGetItem", tuple_value), index
        self._operands = [self.tuple_value]

    def _rebuilt(self, *operands: Any) -> Expr:
        return TupleGetItem(operands[0], self.index)


class TupleWrapper:
    """What an operator with several results gives."""

    def __init__(self, tuple_value: Expr, size: int) -> None:
        self.tuple_value, self.size = tuple_value, size

    def astuple(self) -> Expr:
        return self.tuple_value

    def astext(self) -> str:
        return self.tuple_value.astext()

    def __getitem__(self, index: int) -> Expr:
        return TupleGetItem(self.tuple_value, range(self.size)[index])

    def __len__(self) -> int:
        return self.size

    def _as_function(self) -> Function:
        return self.tuple_value._as_function()


class Call(Expr):
    """Of an operator, whose other parameters are `attrs`, or of a function."""

    def __init__(
        self,
        op: Any,
        args: Sequence[Any],
        attrs: Mapping[str, Any] | None = None,
        type_args: Sequence[Type] | None = None,
        span: Any = None,
    ) -> None:
        self.op: Any = op if isinstance(op, Op) else as_expr("Call", op)
        self.args = [as_expr(getattr(op, "name", "Call"), each) for each in args]
        self.attrs, self.type_args = Attrs(attrs), list(type_args or ())
        callee: list[Any] = [] if isinstance(op, Op) else [self.op]
        self._operands = callee + self.args

    def _rebuilt(self, *operands: Any) -> Expr:
        op, *args = [self.op, *operands] if isinstance(self.op, Op) else operands
        return Call(op, args, self.attrs)


class If(Expr):
    """Only the branch that is chosen runs."""

    def __init__(self, cond: Expr, true_branch: Expr, false_branch: Expr, span: Any = None) -> None:
        self._operands = [as_expr("If", each) for each in (cond, true_branch, false_branch)]
        self.cond, self.true_branch, self.false_branch = self._operands


class Let(Expr):
    """`body`, in which the variable has that value."""

    def __init__(self, variable: Var, value: Expr, body: Expr, span: Any = None) -> None:
        if not isinstance(variable, Var):
            raise InvalidInputError(f"a Let binds a relay.var, not {variable!r}")
        self.var, self.value, self.body = variable, as_expr("Let", value), as_expr("Let", body)
        self._operands = [self.value, self.var, self.body]

    def _rebuilt(self, *operands: Any) -> Expr:
        value, variable, body = operands
        return Let(variable, value, body)


class Function(Expr):
    """An IRModule can hold one, and so can an expression."""

    def __init__(
        self,
        params: Sequence[Var],
        body: Any,
        ret_type: Type | None = None,
        type_params: Sequence[Any] | None = None,
        attrs: Mapping[str, Any] | None = None,
        span: Any = None,
    ) -> None:
        self.params, self.body = list(params), as_expr("Function", body)
        if not all(isinstance(each, Var) for each in self.params):
            raise InvalidInputError(f"a Function's params are relay.vars, not {params!r}")
        if type_params:
            raise UnsupportedError("a Function takes no type_params. Leave its variables untyped")
        self.ret_type = None if isinstance(ret_type, IncompleteType) else ret_type
        self.type_params: list[Any] = []
        self.attrs, self._operands = Attrs(attrs), [*self.params, self.body]

    def with_attr(self, attr_key: str, attr_value: Any) -> Function:
        """Attributes are labels, and change nothing."""
        attrs = {**self.attrs, attr_key: attr_value}
        return Function(self.params, self.body, self.ret_type, None, attrs)

    def _as_function(self) -> Function:
        return self

    def _rebuilt(self, *operands: Any) -> Expr:
        return Function(operands[:-1], operands[-1], self.ret_type, None, self.attrs)

    def _script(self, name: str) -> str:
        from tvm.compat._relay.listing import listing

        return listing(self, name)


def as_expr(user: str, value: Any) -> Expr:
    if isinstance(value, list | tuple):
        return Tuple(value)
    if isinstance(value, TupleWrapper):
        return value.astuple()
    if isinstance(value, tvm.ir.GlobalVar):
        return GlobalVar(value)
    if isinstance(value, tvm.ir.RelaxExpr):
        raise UnsupportedError(
            f"relay.{user} cannot take Relax, which is what an imported model is. Use tvm.relax"
        )
    if not isinstance(value, Expr):
        raise InvalidInputError(f"relay.{user} takes expressions, but was given {value!r}")
    return value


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
        return Constant(value.numpy().astype(dtype) if dtype else value)
    array = np.asarray(value)
    narrow = {"float64": "float32", "int64": "int32"}.get(array.dtype.name, array.dtype)
    return Constant(array.astype(dtype or narrow))


def bind(expr: Expr, binds: Mapping[Var, Expr]) -> Any:
    """With expressions in the place of some variables. A function loses those among its params."""
    from tvm.compat._relay.traversal import rewritten

    if not isinstance(expr, Function):
        return rewritten(as_expr("bind", expr), lambda each: binds.get(each, each))
    body = bind(expr.body, binds)
    added = tvm.relay.analysis.free_vars(Tuple(list(binds.values())))
    kept = [each for each in expr.params if each not in binds]
    return expr._rebuilt(*dict.fromkeys(kept + added), body)

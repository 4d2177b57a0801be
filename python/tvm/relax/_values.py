"""What Relax's values are while a function is lowered into a graph.

A tensor is a `Term`, a tuple is a tuple, a shape is a list of sizes, and a number is a size, a
float or a `RunTimeFloat`. Anything that only Python can hold is an `Opaque`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tvm import _compiler, tir
from tvm._compiler import GraphBuilder, GraphValue, SymbolicSize
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax._sizes import as_dimension, substituted, variables_of
from tvm.relax.frontend._lowering.emitter import MAX_SIZE, Emitter, Size, is_floating
from tvm.relax.frontend._lowering.term import Term, is_same_size
from tvm.relax.struct_info import (
    PrimStructInfo,
    ShapeStructInfo,
    StructInfo,
    TensorStructInfo,
    TupleStructInfo,
)
from tvm.runtime._objects import OBJECT

Value = Any


class RunTimeFloat(Term):
    """A number that the caller passes."""


@dataclass
class Opaque:
    """An object, a function that the caller passes, or a tensor of no known rank or dtype."""

    subject: str
    ticket: Term | None = None
    """None in a function that is lowered without objects, where nothing may use it."""
    sizes: Sequence[Size] = ()
    """Those that it was just found to have."""


class NeedsObjects(UnsupportedError):
    """The function must be lowered again, with a ticket for its call."""


def has_objects(value: Value) -> bool:
    return any(map(has_objects, value)) if isinstance(value, tuple) else isinstance(value, Opaque)


def kind_of(value: Value) -> str:
    """For messages."""
    if isinstance(value, Opaque):
        return f"{value.subject}, which has no rank and dtype. Annotate it, or match_cast it"
    if isinstance(value, RunTimeFloat | int | float | SymbolicSize):
        return "a number"
    if isinstance(value, Term):
        return f"a tensor of {value.dtype}{value.shape}"
    if isinstance(value, tuple):
        return f"a tuple of {len(value)}"
    return f"the shape {value}" if isinstance(value, list) else f"a {type(value).__name__}"


def is_determined(info: StructInfo) -> bool:
    """Whether it has the dtypes and ranks that a graph's values must have."""
    if isinstance(info, TupleStructInfo):
        return all(map(is_determined, info.fields))
    if isinstance(info, TensorStructInfo):
        return bool(info.dtype) and info.ndim >= 0
    return isinstance(info, PrimStructInfo) or (
        isinstance(info, ShapeStructInfo) and info.ndim >= 0
    )


class Frame(Emitter):
    """A builder, and the sizes that Relax's symbolic variables stand for in it."""

    def __init__(self, builder: GraphBuilder) -> None:
        super().__init__(builder)
        self.symbols: dict[tir.Var, Size] = {}
        self.call_input: Term | None = None

    def call_ticket(self) -> Term:
        """Stands for the call that is running, which holds its objects."""
        if self.call_input is None:
            raise NeedsObjects("only a compiled function can have objects")
        return self.call_input

    def number(self, expr: tir.PrimExpr) -> Any:
        if isinstance(expr, tir.IntImm | tir.FloatImm):
            return bool(expr.value) if expr.dtype == "bool" else expr.value
        if is_floating(expr.dtype):
            raise UnsupportedError(f"the float {expr} must be a constant or a tensor")
        values = {}
        for variable in variables_of([expr]):
            if variable not in self.symbols:
                raise InvalidInputError(
                    f"the size {variable} has no value here. It must be a whole dimension of a "
                    "parameter, or of an earlier match_cast"
                )
            values[variable] = as_prim_expr(self.symbols[variable]).astype(variable.dtype)
        expr = substituted(expr, values)
        return _compiler.as_size(expr if expr.dtype == "bool" else expr.astype("int64"))

    def match_sizes(self, pairs: Sequence[tuple[tir.PrimExpr, Size, str]]) -> None:
        """Binds each pattern that is a new variable, and checks the others. Each has a subject."""
        for pattern, size, _ in pairs:
            if isinstance(pattern, tir.Var):
                self.symbols.setdefault(pattern, size)
        for pattern, size, subject in pairs:
            message = f"{subject} is {{}}, but must be {{}}"
            self.builder.require_equal(size, self.number(pattern), message)

    def conformed(self, tensor: Term, shape: Sequence[Size]) -> Term:
        """The tensor under sizes that are known to equal its own."""
        return tensor if all(map(is_same_size, tensor.shape, shape)) else tensor.reshape(shape)

    def tensors_of(self, value: Value, name: str = "") -> Iterator[tuple[str, GraphValue]]:
        """As a graph passes the value, under the names that docs/model-format.md gives."""
        if isinstance(value, tuple):
            for index, item in enumerate(value):
                yield from self.tensors_of(item, f"{name} (relax item {index})")
            if not value:
                yield (
                    f"{name} (relax empty tuple)",
                    self.cast(self.builder.from_elements([], [0]), "bool"),
                )
        elif isinstance(value, list):
            yield f"{name} (relax shape)", self.builder.from_elements(value, [len(value)])
        elif isinstance(value, int | float | SymbolicSize):
            dtype = {"bool": "bool", "float": "float64"}.get(type(value).__name__, "int64")
            yield f"{name} (relax number)", Term.of(self, value, dtype).value
        elif isinstance(value, Term):
            yield name + " (relax number)" * isinstance(value, RunTimeFloat), value.value
        elif isinstance(value, Opaque):
            self.call_ticket()
            assert value.ticket is not None
            yield name + OBJECT, value.ticket.value
        else:
            raise UnsupportedError(
                "only tensors, shapes, numbers, objects and tuples can be passed on, not "
                + kind_of(value)
            )

    def from_tensors(self, like: Value, tensors: Iterator[GraphValue]) -> Value:
        """The inverse of `tensors_of`, for a value of the same kind as `like`."""
        if isinstance(like, tuple) and like:
            return tuple(self.from_tensors(item, tensors) for item in like)
        tensor = next(tensors)
        if isinstance(like, tuple):
            return ()
        if isinstance(like, list):
            return self.builder.elements(tensor, 0)
        if isinstance(like, Opaque):
            return Opaque(like.subject, Term(self, tensor))
        if isinstance(like, RunTimeFloat | float):
            return RunTimeFloat(self, tensor)
        if isinstance(like, Term):
            return Term(self, tensor)
        return self.builder.elements(tensor, -MAX_SIZE)[0]


class StandIns(Frame):
    """Values that stand for arguments of which only the struct info is known."""

    def __init__(self, builder: GraphBuilder, variables: Sequence[tir.Var]) -> None:
        super().__init__(builder)
        symbols = {variable: SymbolicSize.like(variable) for variable in variables}
        self.symbols.update(symbols)
        self._variables: dict[Any, Any] = {size.expr: each for each, size in symbols.items()}

    def value_like(self, info: Any) -> Value:
        if isinstance(info, TupleStructInfo):
            return tuple(map(self.value_like, info.fields))
        if isinstance(info, ShapeStructInfo):
            return self._sizes(info.values, info.ndim)
        if isinstance(info, TensorStructInfo):
            shape = self._sizes(info._dimensions, info.ndim)
            return Term(self, self.builder.parameter("argument", info.dtype, shape))
        if is_floating(info.dtype) and not isinstance(info.value, tir.FloatImm):
            return RunTimeFloat(self, self.builder.parameter("argument", info.dtype, []))
        return SymbolicSize("unknown") if info.value is None else self.number(info.value)

    def struct_info_of(self, value: Value) -> StructInfo:
        if isinstance(value, tuple):
            return TupleStructInfo([self.struct_info_of(item) for item in value])
        if isinstance(value, list):
            return ShapeStructInfo(self._dimensions(value), len(value))
        return TensorStructInfo(self._dimensions(value.shape), value.dtype, ndim=len(value.shape))

    def _sizes(self, dimensions: Sequence[tir.PrimExpr] | None, count: int) -> list[Size]:
        if dimensions is None:
            return [SymbolicSize("unknown") for _ in range(count)]
        return list(map(self.number, dimensions))

    def _dimensions(self, sizes: Sequence[Size]) -> list[tir.PrimExpr] | None:
        """None if one depends on data, or on a size that the arguments leave unknown."""
        exprs = list(map(as_prim_expr, sizes))
        if not all(symbol in self._variables for symbol in variables_of(exprs)):
            return None
        return [substituted(expr, self._variables) for expr in exprs]


def as_prim_expr(size: Size) -> tir.PrimExpr:
    return size.expr if isinstance(size, SymbolicSize) else as_dimension(int(size))


def require_shape(role: str, x: Term, shape: list[Size]) -> None:
    if len(x.shape) != len(shape):
        raise InvalidInputError(f"{role} must have the shape {shape}, not {x.shape}")
    for axis, sizes in enumerate(zip(x.shape, shape, strict=True)):
        x.node.builder.require_equal(*sizes, f"axis {axis} of {role} has the size {{}}, not {{}}")

"""What `=` does: it stores an element, computes a value once, or only gives a name."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tvm import tir
from tvm.error import InvalidInputError
from tvm.script._core.evaluator import Cell
from tvm.script._core.operators import is_symbolic
from tvm.script._tir import buffers, types
from tvm.script._tir.loops import Loops
from tvm.script._tir.signature import FunctionBuilder
from tvm.tir import _dtype
from tvm.tir._builder import Frame
from tvm.tir._expr import PrimExpr, Var, as_expr, converted
from tvm.tir._expr_kinds import Binary
from tvm.tir._node import make

# A larger expression is computed once, even if it could be repeated.
_MOST_LEVELS_TO_REPEAT = 8


@dataclass(frozen=True)
class _Scalar(Cell):
    depth: int  # How many frames are around it.


class RepeatedFrame(Frame):
    """That of a `while`."""


def target_names(*targets: ast.expr) -> list[str]:
    """In the order in which their values are made."""
    parts = [part for target in targets for part in getattr(target, "elts", [target])]
    return [part.id for part in parts if isinstance(part, ast.Name)]


def _may_be_repeated(expr: Any) -> bool:
    """Arithmetic on variables means the same anywhere, and a schedule can see through it."""
    if expr._start_of is not None:
        return True
    if expr._levels > _MOST_LEVELS_TO_REPEAT:
        return False
    if isinstance(expr, Binary):
        return _may_be_repeated(expr.a) and _may_be_repeated(expr.b)
    if expr._node.kind() == "Cast":
        return _may_be_repeated(expr.value)
    return expr._levels == 1 and not isinstance(expr, tir.BufferLoad)


class Assigner:
    """For one statement. `is_carried(name)` says whether a later scope changes that name."""

    def __init__(self, function: FunctionBuilder, is_carried: Callable[[str], bool]) -> None:
        self._function, self._parser, self._is_carried = function, function.parser, is_carried

    def assign(self, targets: list[ast.expr], value: Any) -> None:
        if len(targets) > 1 or isinstance(targets[0], ast.Tuple | ast.List):
            # As in `A[i], A[j] = A[j], A[i]`, no store may come before a read.
            value = self._computed(value, "value")
        for target in targets:
            self._parser.assign(target, value, self._assign_one)

    def declare(self, name: str, annotation: Any, value: Any) -> None:
        """`name: annotation = value`. Without a value, it is a variable to be assigned to."""
        if annotation is types.let:
            return self._parser.bind(name, self._let(Var(name, as_expr(value).dtype), value))
        if isinstance(annotation, types.Buffer) and isinstance(value, tir.Buffer):
            return self._parser.bind(name, value)
        var = types.variable_like(annotation, name)
        if value is None or self._is_carried(name):
            return self._new_scalar(name, var.dtype, value)
        self._parser.bind(name, self._let(var, value))

    def _assign_one(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Subscript):
            return self._store(self._parser.evaluate(target), value)
        if not isinstance(target, ast.Name):
            raise InvalidInputError("only a name or a buffer's element can be assigned to")
        is_number = is_symbolic(value) or isinstance(value, int | float)
        if not is_number or self._function.is_introduced(value):
            return self._parser.bind(target.id, self._named(target, value))
        if isinstance(earlier := self._parser.scopes.names.get(target.id), _Scalar):
            return self._update(target.id, earlier, value)
        if self._is_carried(target.id):
            return self._new_scalar(target.id, as_expr(value).dtype, value)
        if any(isinstance(frame, RepeatedFrame) for frame in self._function.frames(True)):
            if is_symbolic(earlier) and target.id not in self._parser.scopes.names.maps[0]:
                raise unchangeable(target.id)
        self._parser.bind(target.id, self._computed(value, target.id))

    def _named(self, target: ast.Name, value: Any) -> Any:
        if isinstance(value, types.MetaValue):
            return value.value
        if isinstance(value, Frame):
            return self._function.open(value)
        if isinstance(value, types.Buffer) and value.data is not None:
            return buffers.declare(value, target.id)
        if isinstance(value, Var) and self._function.is_introduced(value):
            if types.is_declaration(value):
                value = self._parser.symbols.get(target.id, value)
            if types.is_declaration(value) or target.id in self._parser.symbols:
                self._function.declarations[value] = self._parser.source, target
        return self._computed(value, target.id)

    def _computed(self, value: Any, name: str) -> Any:
        """The value as it is now, whatever is stored later."""
        if type(value) in (tuple, list):
            return type(value)(self._computed(item, name) for item in value)
        if not is_symbolic(value) or self._function.is_introduced(value):
            return value
        expr = as_expr(value)
        return expr if _may_be_repeated(expr) else self._let(Var(name, expr.dtype), expr)

    def _let(self, var: Var, value: Any) -> Any:
        value = converted(tir.StringImm(value) if isinstance(value, str) else value, var.dtype)
        value = value.astype(var.dtype)
        return self._function.open(Frame(lambda body: tir.LetStmt(var, value, body), var))

    def _store(self, element: Any, value: Any) -> None:
        load = as_expr(element) if is_symbolic(element) else None
        if not isinstance(load, tir.BufferLoad):
            raise InvalidInputError("only a buffer's element can be assigned to")
        value = converted(value, load.dtype)
        self._function.emit(make("Store", buffer=load.buffer, indices=load.indices, value=value))

    def _new_scalar(self, name: str, dtype: str, value: Any) -> None:
        lanes = _dtype.lanes(dtype)
        description = types.Buffer([lanes] * (lanes > 1), _dtype.element(dtype), scope="local")
        buffer = buffers.declare(description, name)
        load: PrimExpr = as_expr(buffer[:] if lanes > 1 else buffer[()])
        self._parser.bind(name, _Scalar(load, len(self._function.frames())))
        if value is not None:
            self._store(load, value)

    def _update(self, name: str, scalar: _Scalar, value: Any) -> None:
        dtype = as_expr(value).dtype
        if _dtype.is_float(dtype) and not _dtype.is_float(scalar.load.dtype):
            raise InvalidInputError(
                f"{name} is {scalar.load.dtype}, and cannot take a {dtype}. Give it a type where "
                f"it is first assigned: {name}: T.{dtype} = ..."
            )
        inner = self._function.frames()[scalar.depth :]
        if any(
            isinstance(each, Loops) and each._kind not in ("serial", "unroll") for each in inner
        ):
            raise InvalidInputError(f"iterations that run at once cannot all assign to {name}")
        self._store(scalar.load, value)


def unchangeable(name: str) -> InvalidInputError:
    return InvalidInputError(f"{name} cannot change. Copy it to another name before this scope")

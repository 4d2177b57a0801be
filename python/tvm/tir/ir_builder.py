"""The statement builder that `te.extern` is used with, up to release 0.23."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tvm.error import InvalidInputError
from tvm.tir._buffer import BufferStore, as_list, decl_buffer, unflatten
from tvm.tir._builder import Builder, Frame, Scope
from tvm.tir._expr import Var, as_expr
from tvm.tir._node import Buffer, Stmt, make
from tvm.tir._range import Range
from tvm.tir._stmt import AttrStmt, Evaluate, For, IfThenElse, LetStmt, While

__all__ = ["BufferVar", "IRBuilder", "create"]

_KINDS = {"serial": "serial", "parallel": "parallel", "vectorize": "vectorized", "unroll": "unroll"}


class BufferVar:
    """A buffer whose elements can be assigned to, by all their indices or by one flat one."""

    def __init__(self, builder: "IRBuilder", buffer: Buffer) -> None:
        self._builder, self._buffer, self.dtype = builder, buffer, buffer.dtype

    def asobject(self) -> Buffer:
        return self._buffer

    def _indices(self, index: Any) -> list[Any]:
        indices, shape = as_list(index), self._buffer.shape
        return unflatten(indices[0], shape) if len(indices) == 1 else indices

    def __getitem__(self, index: Any) -> Any:
        return self._buffer[self._indices(index)]

    def __setitem__(self, index: Any, value: Any) -> None:
        self._builder.emit(BufferStore(self._buffer, value, self._indices(index)))


class IRBuilder:
    """Collects statements. `get()` gives them as one."""

    def __init__(self) -> None:
        self._builder = Builder()

    @contextmanager
    def _within(self, frame: Frame) -> Iterator[Any]:
        self._builder.enter(frame)
        yield frame._value
        self._builder.leave()

    def emit(self, stmt: Any) -> None:
        """Appends a statement, or the evaluation of an expression."""
        self._builder.emit(stmt if isinstance(stmt, Stmt) else Evaluate(stmt))

    def for_range(
        self, begin: Any, end: Any, name: str = "i", dtype: Any = None, kind: str = "serial"
    ) -> Any:
        """`with ib.for_range(0, n) as i:`. The variable is an int64."""
        if kind not in _KINDS:
            raise InvalidInputError(f"for_range: kind is {kind!r}, not one of {', '.join(_KINDS)}")
        var, span = Var(name, "int64"), Range(begin, end)
        return self._within(Frame(lambda b: For(var, span.min, span.extent, _KINDS[kind], b), var))

    def while_loop(self, condition: Any) -> Any:
        return self._within(Frame(lambda body: While(condition, body)))

    def if_scope(self, cond: Any) -> Any:
        return self._within(Frame(lambda body: IfThenElse(cond, body)))

    def else_scope(self) -> Any:
        branch: Any = self._builder.retract()
        if not isinstance(branch, IfThenElse) or branch.else_case is not None:
            raise InvalidInputError("else_scope must follow an if_scope")
        return self._within(Frame(lambda b: IfThenElse(branch.condition, branch.then_case, b)))

    def new_scope(self) -> Any:
        return self._within(Scope())

    def scope_attr(self, node: Any, attr_key: str, value: Any) -> None:
        """With "thread_extent", the rest of the scope runs on the threads of the axis `node`."""
        self._builder.open(Frame(lambda body: AttrStmt(node, attr_key, value, body)))

    def let(self, var_name: str, value: Any) -> Any:
        var = Var(var_name, as_expr(value).dtype)
        return self._builder.open(Frame(lambda body: LetStmt(var, value, body), var))

    def allocate(self, dtype: Any, shape: Any, name: str = "buf", scope: str = "") -> BufferVar:
        """Storage for the rest of the scope."""
        buffer = decl_buffer(shape, dtype, name, scope=scope or "")
        self._builder.open(Frame(lambda body: make("Allocate", buffer=buffer, body=body)))
        return BufferVar(self, buffer)

    def buffer_ptr(self, buf: Buffer) -> BufferVar:
        return BufferVar(self, buf)

    def likely(self, expr: Any) -> Any:
        return expr

    def get(self) -> Any:
        return self._builder.get()


def create() -> IRBuilder:
    return IRBuilder()

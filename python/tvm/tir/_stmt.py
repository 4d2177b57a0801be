"""Statements, under upstream's names."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir._buffer import as_list, decl_buffer
from tvm.tir._expr import IntImm, PrimExpr, Var, const, converted
from tvm.tir._expr_kinds import StringImm, as_operand, as_truth, as_variable
from tvm.tir._imported_code import IMPORT_LLVM
from tvm.tir._node import Buffer, Stmt, field, make, node_class
from tvm.tir._range import as_index, is_zero
from tvm.tir._rewrite import substitute

THREAD_AXES = [f"{level}.{axis}" for level in ("blockIdx", "threadIdx") for axis in "xyz"]
_VIRTUAL_AXES = ("vthread", "vthread.x", "vthread.y", "vthread.z")
_KIND_NAMES = ("serial", "parallel", "vectorized", "unroll", "thread_binding")


def apply_annotations(annotations: Mapping[str, Any] | None) -> None:
    """An import goes to the function being built. Hints change no result, and are dropped."""
    from tvm.tir._builder import current_or_none

    for key, value in (annotations or {}).items():
        if key == IMPORT_LLVM and (add := getattr(current_or_none(), "import_llvm", None)):
            add(value)
        elif key in ("pragma_import_c", IMPORT_LLVM, "pragma_debug_skip_region"):
            raise UnsupportedError(f"the annotation {key} is not supported")


class ForKind(enum.IntEnum):
    """How a loop's iterations run."""

    SERIAL, PARALLEL, VECTORIZED, UNROLLED, THREAD_BINDING = range(5)

    def __hash__(self) -> int:
        return hash(_KIND_NAMES[self])


class _LoopKind(str):
    """The compiler's name for a kind of loop, which also equals the `ForKind`."""

    def __index__(self) -> int:
        return ForKind.THREAD_BINDING.value if self in THREAD_AXES else _KIND_NAMES.index(self)

    def __int__(self) -> int:
        return self.__index__()

    def __eq__(self, other: object) -> bool:
        return self.__index__() == other if isinstance(other, int) else str(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(ForKind(self.__index__()))


def kind_of_thread(tag: Any) -> str:
    """A virtual thread is an iteration like any other."""
    if tag not in (*THREAD_AXES, *_VIRTUAL_AXES):
        raise InvalidInputError(
            f"the thread is {tag!r}, but must be blockIdx, threadIdx or vthread, with .x, .y or .z"
        )
    return "serial" if tag in _VIRTUAL_AXES else str(tag)


def widened(var: Var, body: Any) -> tuple[Var, Any]:
    """An index variable of 64 bits, and the body with it in the place of `var`."""
    if as_index(var).same_as(var):
        return var, body
    wide = Var(var.name, "int64")
    return wide, substitute(body, {var: wide})


def as_stmt(stmt: Any) -> Any:
    if not isinstance(stmt, Stmt):
        raise InvalidInputError(f"expected a statement, but got {stmt!r}")
    return stmt._as_part()


@node_class("For")
class For(Stmt):
    """A loop. One over a narrower `loop_var` gets a 64-bit variable in its place."""

    loop_var = field("var")
    kind = property(lambda self: _LoopKind(self._node.field("kind")))
    annotations = property(lambda self: {})
    step = None
    if TYPE_CHECKING:
        body: Stmt

    def __new__(
        cls,
        loop_var: Var,
        min: Any,
        extent: Any,
        kind: Any,
        body: Stmt,
        thread_binding: Any = None,
        annotations: Any = None,
        step: Any = None,
        span: object = None,
    ) -> Any:
        apply_annotations(annotations)
        if step is not None and not is_zero(step - 1):
            raise UnsupportedError("For: step is not supported. Multiply the variable")
        if kind == ForKind.THREAD_BINDING and not isinstance(kind, str):
            kind = kind_of_thread(getattr(thread_binding, "thread_tag", thread_binding))
        elif isinstance(kind, int) and 0 <= kind < len(ForKind):
            kind = _KIND_NAMES[kind]
        var, body = widened(as_variable("For", loop_var), as_stmt(body))
        return make_loop(var, as_index(min), as_index(extent), kind, body)

    @property
    def thread_binding(self) -> Any:
        from tvm.tir._block import IterVar

        if self.kind != ForKind.THREAD_BINDING:
            return None
        return IterVar(None, self.loop_var, IterVar.ThreadIndex, str(self.kind))


def make_loop(var: Var, start: PrimExpr, extent: PrimExpr, kind: str, body: Stmt) -> Any:
    if kind in ("vectorized", "unroll") and not isinstance(extent, IntImm):
        raise InvalidInputError(f"T.{kind} needs a constant extent, not {extent}")
    return make("For", var=var, min=start, extent=extent, kind=kind, body=body)


@node_class("While")
class While(Stmt):
    """Repeats `body` for as long as `condition` holds."""

    if TYPE_CHECKING:
        condition: PrimExpr
        body: Stmt

    def __new__(cls, condition: Any, body: Stmt, span: object = None) -> Any:
        return make("While", condition=as_truth("while", condition), body=as_stmt(body))


@node_class("If")
class IfThenElse(Stmt):
    """A branch. `else_case` may be None."""

    if TYPE_CHECKING:
        condition: PrimExpr
        then_case: Stmt
        else_case: Stmt | None

    def __new__(
        cls, condition: Any, then_case: Stmt, else_case: Stmt | None = None, span: object = None
    ) -> Any:
        return make(
            "If",
            condition=as_truth("if", condition),
            then_case=as_stmt(then_case),
            else_case=None if else_case is None else as_stmt(else_case),
        )


@node_class("Bind")
class LetStmt(Stmt):
    """Evaluates `value` once, and runs `body` with it as `var`."""

    if TYPE_CHECKING:
        var: Var
        value: PrimExpr
        body: Stmt

    def __new__(cls, var: Var, value: Any, body: Stmt, span: object = None) -> Any:
        dtype = as_variable("LetStmt", var).dtype
        value = converted(StringImm(value) if isinstance(value, str) else value, dtype)
        return make("Bind", var=var, value=value.astype(dtype), body=as_stmt(body))


@node_class("Sequence")
class SeqStmt(Stmt):
    """Statements in order. Nested ones are flattened, and a single statement stays itself."""

    seq = field("stmts")

    def __new__(cls, seq: Iterable[Stmt], span: object = None) -> Any:
        return make("Sequence", stmts=[as_stmt(stmt) for stmt in seq])

    def __getitem__(self, index: Any) -> Any:
        return self.seq[index]

    def __iter__(self) -> Any:
        return iter(self.seq)

    def __len__(self) -> int:
        return len(self.seq)

    def __bool__(self) -> bool:
        return True


def stmt_seq(*args: Any) -> Stmt:
    """The statements in order. An expression among them is evaluated."""
    return SeqStmt(each if isinstance(each, Stmt) else Evaluate(each) for each in args)


def stmt_list(stmt: Stmt) -> list[Stmt]:
    """The parts of a sequence, or else the one statement."""
    return list(stmt) if isinstance(stmt, SeqStmt) else [stmt]


@node_class("Evaluate")
class Evaluate(Stmt):
    """Evaluates an expression for what it does."""

    if TYPE_CHECKING:
        value: PrimExpr

    def __new__(cls, value: Any, span: object = None) -> Any:
        if isinstance(value, Instruction):  # Upstream's are calls.
            return value
        return make("Evaluate", value=as_operand(value))


@node_class("Assert")
class AssertStmt(Stmt):
    """Fails the call unless `condition` holds. A `body` is only what follows it."""

    body = property(lambda self: SeqStmt([]))

    def __new__(
        cls, condition: Any, message: Any, body: Stmt | None = None, span: object = None
    ) -> Any:
        text = message.value if isinstance(message, StringImm) else str(message)
        check = make_assertion(condition, text.replace("{", "{{"))
        return check if body is None else SeqStmt([check, body])


def make_assertion(
    condition: Any, template: str, values: Iterable[Any] = (), error: str = "InvalidInputError"
) -> Any:
    shown = [each if isinstance(each, PrimExpr) else as_index(each) for each in values]
    condition = as_truth("assert", condition)
    return make("Assert", condition=condition, message=template, values=shown, error=error)


@node_class("Allocate")
class Allocate(Stmt):
    """Storage that lasts for `body`. `buffer_var` is the buffer, or its `data`."""

    buffer_var = property(lambda self: self.buffer.data)
    dtype = property(lambda self: self.buffer.dtype)
    extents = property(lambda self: self.buffer.shape)
    condition = property(lambda self: const(True))
    annotations = property(lambda self: {})
    if TYPE_CHECKING:
        buffer: Buffer

    def __new__(
        cls,
        buffer_var: Any,
        dtype: Any,
        extents: Any,
        condition: Any,
        body: Stmt,
        annotations: Any = None,
        span: object = None,
    ) -> Any:
        buffer = getattr(buffer_var, "_start_of", buffer_var)
        if not isinstance(buffer, Buffer):
            raise InvalidInputError(f"Allocate takes a buffer's data, not {buffer_var!r}")
        if decl_buffer(as_list(extents), dtype).script() != buffer.script():
            raise InvalidInputError(f"Allocate: {buffer.name} has its own size and type, {buffer}")
        return make("Allocate", buffer=buffer, body=as_stmt(body))


@node_class("View")
class DeclBuffer(Stmt):
    """Runs `body` with a buffer at the `data` that it was declared with, if it was."""

    def __new__(cls, buffer: Buffer, body: Stmt, span: object = None) -> Any:
        if getattr(buffer, "_address", None) is None:
            return as_stmt(body)
        return make("View", buffer=buffer, address=buffer._address, body=as_stmt(body))

    @property
    def buffer(self) -> Buffer:
        buffer: Buffer = self._node.field("buffer")
        buffer._address = self._node.field("address")
        return buffer


class AttrStmt(Stmt):
    """Builds the loop of a "thread_extent". Any other attribute is a hint, and leaves `body`."""

    def __new__(cls, node: Any, attr_key: str, value: Any, body: Stmt, span: object = None) -> Any:
        if attr_key not in ("thread_extent", "virtual_thread"):
            apply_annotations({attr_key: value})
            return as_stmt(body)
        var: Any = node if isinstance(node, Var) else getattr(node, "var", None)
        return For(var, 0, value, ForKind.THREAD_BINDING, body, node)


@node_class("Tile")
class Tile(Stmt):
    """A loop nest that the threads of a GPU block share. Default kernels have these."""


@node_class("Instruction")
class Instruction(Stmt):
    """An operation of a GPU or its driver, such as a barrier."""


def tvm_storage_sync(storage_scope: Any) -> Any:
    """The statement that waits for the other threads of the GPU block."""
    if not str(getattr(storage_scope, "value", storage_scope)).startswith(("shared", "warp")):
        raise InvalidInputError(
            f"only a block's threads can wait for one another, not {storage_scope!r}"
        )
    return make("Instruction", op="barrier", args=[])

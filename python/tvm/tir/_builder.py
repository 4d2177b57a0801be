"""Writes statements in the order in which they run. TVMScript and the IR builders share it."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir._expr import Var
from tvm.tir._node import MOST_STATEMENT_LEVELS, Stmt
from tvm.tir._range import Range
from tvm.tir._stmt import SeqStmt

_current: ContextVar[Builder | None] = ContextVar("builder", default=None)


class Frame:
    """A statement that waits for its body: that of a `with`, or all that follows in the scope.

    `wrap(body)` gives the statement, or None if it has put the body elsewhere.
    """

    def __init__(self, wrap: Callable[[Stmt], Stmt | None], value: Any = None) -> None:
        self._wrap, self._value = wrap, value

    def __enter__(self) -> Any:
        current().enter(self)
        return self._value

    def __exit__(self, error_type: Any, *details: Any) -> None:
        if error_type is None:
            current().leave()


class Scope(Frame):
    """Only ends the lets and allocations that are inside it."""

    def __init__(self) -> None:
        super().__init__(lambda body: body)


@dataclass
class _Suite:
    frame: Frame
    ends_with_scope: bool
    stmts: list[Stmt] = field(default_factory=list)


class Builder:
    def __init__(self) -> None:
        self._suites = [_Suite(Scope(), ends_with_scope=False)]
        self._names: list[str] = []
        self._introduced: dict[int, Any] = {}
        self._ranges: dict[Var, Range] = {}  # Of loops and axes.

    def __enter__(self) -> Any:
        self._token = _current.set(self)
        return self

    def __exit__(self, *details: Any) -> None:
        _current.reset(self._token)

    def emit(self, stmt: Stmt) -> None:
        self._suites[-1].stmts.append(stmt)

    def retract(self) -> Stmt | None:
        """Takes back the statement just before, if there is one."""
        return self._suites[-1].stmts.pop() if self._suites[-1].stmts else None

    def enter(self, frame: Frame) -> None:
        self._suites.append(_Suite(frame, ends_with_scope=False))

    def open(self, frame: Frame) -> Any:
        """Enters a frame that lasts as long as the scope around it."""
        if len(self._suites) > MOST_STATEMENT_LEVELS:
            raise UnsupportedError(
                f"a scope cannot have {MOST_STATEMENT_LEVELS} values and buffers"
            )
        self._suites.append(_Suite(frame, ends_with_scope=True))
        return frame._value

    def leave(self) -> None:
        if (stmt := self._close()) is not None:
            self.emit(stmt)

    def get(self) -> Any:
        """All that was written."""
        if len(self.frames(entered_only=True)) > 1:
            raise InvalidInputError("the builder still has an open scope")
        body = self._close()
        self._suites.append(_Suite(Scope(), ends_with_scope=False))
        return body

    def _close(self) -> Stmt | None:
        while True:
            suite = self._suites.pop()
            stmt = suite.frame._wrap(SeqStmt(suite.stmts))
            if not suite.ends_with_scope:
                return stmt
            if stmt is not None:
                self.emit(stmt)

    def frames(self, entered_only: bool = False) -> list[Frame]:
        """Those that are open, outermost first."""
        return [each.frame for each in self._suites if not (entered_only and each.ends_with_scope)]

    def expect(self, names: list[str]) -> None:
        """Nodes never change, so what they will be assigned to must be known as they are made."""
        self._names, self._introduced = names[::-1], {}

    def name(self, default: str) -> str:
        return self._names.pop() if self._names else default

    def introduce(self, value: Any) -> Any:
        """Marks a value that exists only to be given a name, such as an axis."""
        self._introduced[id(value)] = value
        return value

    def is_introduced(self, value: Any) -> bool:
        return id(value) in self._introduced


def current_or_none() -> Builder | None:
    return _current.get()


def current() -> Builder:
    if (builder := _current.get()) is None:
        raise InvalidInputError("this can only be used in a @T.prim_func, or with an IRBuilder")
    return builder

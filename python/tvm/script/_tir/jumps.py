"""`break`, `continue` and an early `return`. The IR has no jumps, so each clears a flag, and what
would follow runs only while that flag is set."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tvm import tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.script._tir import buffers, types
from tvm.tir._builder import Frame, Scope, current


def _holds(node: ast.AST, jump: type[ast.stmt]) -> bool:
    """Whether a jump of that kind leaves the body of `node`."""
    inner = ast.FunctionDef if jump is ast.Return else ast.FunctionDef | ast.For | ast.While
    return any(
        isinstance(child, jump) or (not isinstance(child, inner) and _holds(child, jump))
        for child in ast.iter_child_nodes(node)
        if isinstance(child, ast.stmt)
    )


def returns_a_value(node: ast.AST) -> bool:
    return any(
        child.value is not None if isinstance(child, ast.Return) else returns_a_value(child)
        for child in ast.iter_child_nodes(node)
        if isinstance(child, ast.stmt) and not isinstance(child, ast.FunctionDef)
    )


def can_break(loop: ast.While) -> bool:
    return _holds(loop, ast.Break)


def _local(name: str, value: Any) -> tir.Buffer:
    local = buffers.declare(types.Buffer((), value.dtype, scope="local"), name)
    _set(local, value)
    return local


def _set(local: tir.Buffer, value: Any) -> None:
    current().emit(tir.BufferStore(local, value, []))


def _guard_the_rest(flag: tir.Buffer) -> None:
    current().open(
        Frame(lambda rest: tir.IfThenElse(flag[()], rest) if tir.stmt_list(rest) else None)
    )


@dataclass
class _Region:
    """The body of a loop or of the function. It has only the flags that it needs."""

    runs: tir.Buffer | None = None
    repeats: tir.Buffer | None = None
    exits: int = 0


class Jumps:
    """Those of one function or macro."""

    def __init__(self) -> None:
        self._regions = [_Region()]

    def prepare_return(self, statement: ast.stmt) -> None:
        """Comes before a statement with a body."""
        if self._regions[0].runs is None and _holds(statement, ast.Return):
            self._regions[0].runs = _local("runs", tir.const(True))

    @contextmanager
    def guarding_the_rest(self) -> Iterator[None]:
        """If the statement that is read inside may jump, the rest of its scope depends on that."""
        region = self._regions[-1]
        exits = region.exits
        yield
        if region.exits > exits and region.runs is not None:
            _guard_the_rest(region.runs)

    @contextmanager
    def loop(self, node: ast.For | ast.While) -> Iterator[None]:
        """The loop is written inside, and is then made to stop early if it has to."""
        self.prepare_return(node)
        region = _Region()
        self._regions.append(region)
        with Scope():
            if _holds(node, ast.Break) or _holds(node, ast.Return):
                region.repeats = _local("repeats", tir.const(True))
            yield
            if region.repeats is not None:
                _emit_stoppable(current().retract(), region.repeats[()])
        self._regions.pop()

    def start_iteration(self, node: ast.For | ast.While, is_nest: bool) -> None:
        region = self._regions[-1]
        if is_nest and _holds(node, ast.Break):
            raise InvalidInputError("break leaves one loop, so it cannot stand in a T.grid")
        if is_nest and region.repeats is not None:
            _guard_the_rest(region.repeats)
        if region.repeats is not None or _holds(node, ast.Continue):
            region.runs = _local("runs", tir.const(True))

    def leave_iteration(self, is_last: bool) -> None:
        if len(self._regions) == 1:
            raise InvalidInputError("break and continue must stand in a loop")
        self._leave(self._regions[-1], is_last)

    def leave_function(self) -> None:
        for region in self._regions:
            self._leave(region, is_last=True)

    def _leave(self, region: _Region, is_last: bool) -> None:
        region.exits += 1
        for flag in (region.runs, region.repeats if is_last else None):
            if flag is not None:
                _set(flag, False)


def _emit_stoppable(loop: Any, repeats: Any) -> None:
    if isinstance(loop, tir.While):
        current().emit(tir.While(tir.if_then_else(repeats, loop.condition, False), loop.body))
        return
    if loop.kind not in (tir.ForKind.SERIAL, tir.ForKind.UNROLLED):
        raise UnsupportedError("iterations that run at once cannot break or return. Use continue")
    index, end = _local("index", loop.min), _local("end", loop.min + loop.extent)
    advance = tir.BufferStore(index, loop.loop_var + 1, [])
    body = tir.LetStmt(loop.loop_var, index[()], tir.stmt_seq(advance, loop.body))
    current().emit(tir.While(repeats & (index[()] < end[()]), body))

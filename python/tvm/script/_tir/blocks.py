"""Blocks, and their axes."""

from collections.abc import Mapping, Sequence
from typing import Any

from tvm.error import InvalidInputError
from tvm.script._tir.loops import Loops
from tvm.tir._block import Block, BlockRealize, IterVar
from tvm.tir._builder import Frame, Scope, current
from tvm.tir._expr import Var
from tvm.tir._expr_kinds import as_truth
from tvm.tir._node import Stmt
from tvm.tir._range import Range, as_index
from tvm.tir._rewrite import free_inputs
from tvm.tir._stmt import SeqStmt, apply_annotations


class _BlockFrame(Frame):
    def __init__(self, name: str) -> None:
        super().__init__(self._realize)
        self._name = name
        self._axes: list[IterVar] = []
        self._values: list[Any] = []
        self._predicate: Any = True
        self._init: Stmt | None = None

    def _realize(self, body: Stmt) -> Any:
        if self._axes and getattr(current(), "check_well_formed", True):
            self._require_only_axes(SeqStmt([body] if self._init is None else [self._init, body]))
        block = Block(self._axes, [], [], self._name, body, self._init)
        return BlockRealize(self._values, self._predicate, block)

    def _require_only_axes(self, work: Stmt) -> None:
        """A schedule moves a block away from its loops."""
        loops = {var for f in current().frames() if isinstance(f, Loops) for var in f._vars}
        for var in free_inputs(work):
            if var in loops:
                raise InvalidInputError(
                    f'block "{self._name}" has axes, so it cannot use the variable {var.name} of a '
                    "loop outside it. Use an axis in its place"
                )


def _enclosing_block(user: str) -> _BlockFrame:
    frames = [each for each in current().frames(entered_only=True) if not isinstance(each, Scope)]
    if not frames or not isinstance(frames[-1], _BlockFrame):
        raise InvalidInputError(f"T.{user} must stand directly inside a T.block")
    return frames[-1]


def block(name: str = "", no_realize: bool = False, exec_scope: str = "") -> Frame:
    """The unit that a schedule moves."""
    if not isinstance(name, str):
        raise InvalidInputError(f"a block's name is a string, not {name!r}")
    if exec_scope:
        raise InvalidInputError("T.block: exec_scope is not supported")
    return _BlockFrame(name)


def init() -> Frame:
    """Runs before the block's body when every reduction axis is at its start."""
    frame = _enclosing_block("init")
    if frame._init is not None:
        raise InvalidInputError("a block can have only one T.init")
    return Frame(lambda body: setattr(frame, "_init", body))


def where(predicate: Any) -> None:
    """The block runs only where this holds."""
    frame = _enclosing_block("where")
    frame._predicate = as_truth("T.where", predicate) & frame._predicate


def reads(*buffer_slices: Any) -> None:
    """Changes nothing: what a block touches is inferred from its body."""


writes = reads


def block_attr(attrs: Mapping[str, Any]) -> None:
    """Hints, which change no result and are dropped."""
    apply_annotations(attrs)


def _add_axis(iter_type: int, dom: Any, binding: Any) -> Any:
    frame, builder = _enclosing_block("axis"), current()
    if not isinstance(dom, Range):
        dom = Range(*dom) if isinstance(dom, tuple | list) else Range(dom)
    var = Var(builder.name("v"), "int64")
    # The IR's axes start at 0.
    frame._axes.append(IterVar(Range(dom.extent), var, iter_type))
    frame._values.append(as_index(binding) - dom.min)
    builder._ranges[var] = Range(dom.extent)
    return builder.introduce(var + dom.min)


class axis:
    """Each gives the enclosing block an axis over `dom`, whose value is `binding`."""

    @staticmethod
    def spatial(dom: Any, binding: Any, dtype: Any = "int32") -> Any:
        return _add_axis(IterVar.DataPar, dom, binding)

    @staticmethod
    def reduce(dom: Any, binding: Any, dtype: Any = "int32") -> Any:
        return _add_axis(IterVar.CommReduce, dom, binding)

    # A schedule finds dependences from a block's accesses, and needs no word of them.
    S = scan = opaque = spatial
    R = reduce

    @staticmethod
    def remap(kinds: str, bindings: Sequence[Any], dtype: Any = "int32") -> Any:
        """An axis over the whole of each loop. `kinds` has an S or an R for each."""
        if len(kinds) != len(bindings) or not set(kinds) <= {"S", "R"}:
            raise InvalidInputError(f"remap needs an S or an R for each of {len(bindings)} loops")
        axes = []
        for kind, var in zip(kinds, bindings, strict=True):
            if not isinstance(var, Var) or var not in current()._ranges:
                raise InvalidInputError(f"{var!r} is no loop's variable. Use T.axis.spatial")
            axes.append(getattr(axis, kind)(current()._ranges[var], var))
        return axes[0] if len(axes) == 1 else axes

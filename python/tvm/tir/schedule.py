"""Changes how a function's loops run, in steps that are each checked to keep its results."""

import copy
import operator
from collections.abc import Sequence
from typing import Any, TypeVar

from tvm._compiler import IRModule, PrimFunc, ScheduledFunc, Scope
from tvm.error import InvalidInputError
from tvm.tir._expr import IntImm, PrimExpr, Var
from tvm.tir._node import Stmt
from tvm.tir._trace import BlockRV, LoopRV, Trace, traced

__all__ = ["BlockRV", "LoopRV", "Schedule", "ScheduleError", "Trace"]

_SCOPES = {
    "global": Scope.GLOBAL,
    "local": Scope.LOCAL,
    "shared": Scope.SHARED,
    "shared.dyn": Scope.SHARED,
}
_Handle = TypeVar("_Handle", BlockRV, LoopRV)


class ScheduleError(InvalidInputError):
    """A step was refused, and the schedule is as it was."""


class Schedule:
    """A module whose functions are being scheduled. docs/schedule.md describes each step.

    The keyword arguments are accepted and have no effect: every step is checked, and none is
    random.
    """

    def __init__(
        self,
        mod: PrimFunc | IRModule,
        *,
        seed: int | None = None,
        debug_mask: str | int = "none",
        error_render_level: str = "detail",
        enable_check: bool = True,
    ) -> None:
        if not isinstance(mod, PrimFunc | IRModule):
            raise InvalidInputError(f"Schedule takes a PrimFunc or an IRModule, not {mod!r}")
        self._given = {"main": mod} if isinstance(mod, PrimFunc) else mod.functions
        self._funcs = {
            name: ScheduledFunc(func)
            for name, func in self._given.items()
            if isinstance(func, PrimFunc)
        }
        self._working_on = next(iter(self._funcs)) if len(self._funcs) == 1 else None
        if "main" in self._funcs:
            self._working_on = "main"
        # For each handle, its function's name and its block's name or loop's variable.
        self._targets: dict[BlockRV | LoopRV, tuple[str, Any]] = {}
        self._trace = Trace()

    @property
    def mod(self) -> IRModule:
        """The module as it is now. Later steps do not change it."""
        return IRModule(self._given | {name: f.current() for name, f in self._funcs.items()})

    @property
    def trace(self) -> Trace:
        """The steps so far."""
        return self._trace

    def copy(self) -> "Schedule":
        """A schedule that goes on from here by itself. Handles made so far work in both."""
        other = copy.copy(self)
        other._funcs = {name: ScheduledFunc(f.current()) for name, f in self._funcs.items()}
        other._targets = dict(self._targets)
        return other

    def show(self) -> None:
        """Prints the module and the trace."""
        self.mod.show()
        self.trace.show()

    def get(self, rand_var_or_sref: BlockRV | LoopRV) -> Stmt:
        """The block or loop that a handle stands for."""
        if isinstance(rand_var_or_sref, LoopRV):
            func, (var,) = self._resolve("get", loops=[rand_var_or_sref])
            return self._funcs[func].get_loop(var)
        func, (name,) = self._resolve("get", blocks=[rand_var_or_sref])
        return self._funcs[func].get_block(name)

    @traced
    def work_on(self, func_name: str) -> None:
        """Chooses the function in which blocks' names are looked up."""
        self._working_on = self._function("work_on", func_name)

    @traced
    def get_block(self, name: str, func_name: str | None = None) -> BlockRV:
        """The one block that has this name."""
        func = self._function("get_block", func_name)
        self._funcs[func].get_block(name)
        return self._handle(BlockRV(), func, name)

    @traced
    def get_loops(self, block: BlockRV | str) -> list[LoopRV]:
        """The loops around a block, outermost first."""
        func, (name,) = self._resolve("get_loops", blocks=[block])
        return [self._handle(LoopRV(), func, var) for var in self._funcs[func].get_loops(name)]

    @traced
    def split(
        self,
        loop: LoopRV,
        factors: Sequence[int | PrimExpr | None],
        preserve_unit_iters: bool = True,
        disable_predication: bool = False,
    ) -> list[LoopRV]:
        """Makes one loop for each factor. One factor may be None, and is then inferred."""
        func, (var,) = self._resolve("split", loops=[loop])
        parts = self._funcs[func].split(var, [_factor(factor) for factor in factors])
        return [self._handle(LoopRV(), func, part) for part in parts]

    @traced
    def fuse(self, *loops: LoopRV, preserve_unit_iters: bool = True) -> LoopRV:
        """Makes one loop of several that are nested directly in one another."""
        func, loop_vars = self._resolve("fuse", loops=loops)
        return self._handle(LoopRV(), func, self._funcs[func].fuse(loop_vars))

    @traced
    def reorder(self, *ordered_loops: LoopRV) -> None:
        """Puts loops of one nest in this order. The loops between them stay where they are."""
        func, loop_vars = self._resolve("reorder", loops=ordered_loops)
        self._funcs[func].reorder(loop_vars)

    @traced
    def parallel(self, loop: LoopRV) -> None:
        """Shares a loop's iterations among threads."""
        func, (var,) = self._resolve("parallel", loops=[loop])
        self._funcs[func].parallel(var)

    @traced
    def vectorize(self, loop: LoopRV) -> None:
        """Makes a loop's iterations the lanes of vectors."""
        func, (var,) = self._resolve("vectorize", loops=[loop])
        self._funcs[func].vectorize(var)

    @traced
    def unroll(self, loop: LoopRV) -> None:
        """Writes a loop's body out once for each iteration."""
        func, (var,) = self._resolve("unroll", loops=[loop])
        self._funcs[func].unroll(var)

    @traced
    def bind(self, loop: LoopRV, thread_axis: str) -> None:
        """Makes a loop's iterations the blocks or threads of a GPU, along an axis."""
        func, (var,) = self._resolve("bind", loops=[loop])
        if not isinstance(thread_axis, str):
            raise ScheduleError(f"bind: thread_axis must be a string, not {thread_axis!r}.")
        self._funcs[func].bind(var, thread_axis)

    @traced
    def cache_read(
        self,
        block: BlockRV | str,
        read_buffer_index: int,
        storage_scope: str,
        consumer_blocks: Sequence[BlockRV | str] | None = None,
    ) -> BlockRV:
        """Copies one of a block's inputs, for its consumers to read. Returns the copying block."""
        func, (name, *consumers) = self._resolve("cache_read", [block, *(consumer_blocks or ())])
        index = _integer("cache_read", "read_buffer_index", read_buffer_index)
        scope = _scope("cache_read", storage_scope)
        cache = self._funcs[func].cache_read(name, index, scope, consumers)
        return self._handle(BlockRV(), func, cache)

    @traced
    def cache_write(
        self,
        block: BlockRV | str,
        write_buffer_index: int,
        storage_scope: str,
        consumer_blocks: Sequence[BlockRV | str] | None = None,
    ) -> BlockRV:
        """Makes a block write a new buffer. Returns the block that copies that to the old one."""
        func, (name, *consumers) = self._resolve("cache_write", [block, *(consumer_blocks or ())])
        index = _integer("cache_write", "write_buffer_index", write_buffer_index)
        scope = _scope("cache_write", storage_scope)
        cache = self._funcs[func].cache_write(name, index, scope, consumers)
        return self._handle(BlockRV(), func, cache)

    @traced
    def compute_at(
        self, block: BlockRV | str, loop: LoopRV, preserve_unit_loops: bool = False, index: int = -1
    ) -> None:
        """Moves a producer into a loop of its consumers, to compute what each iteration needs."""
        func, (name, var) = self._resolve("compute_at", [block], [loop])
        self._funcs[func].compute_at(name, var, preserve_unit_loops)

    @traced
    def reverse_compute_at(
        self, block: BlockRV | str, loop: LoopRV, preserve_unit_loops: bool = False, index: int = -1
    ) -> None:
        """Moves a consumer into a loop of its producer, to use what each iteration makes."""
        func, (name, var) = self._resolve("reverse_compute_at", [block], [loop])
        self._funcs[func].reverse_compute_at(name, var, preserve_unit_loops)

    @traced
    def compute_inline(self, block: BlockRV | str) -> None:
        """Removes a producer, whose consumers then compute its elements themselves."""
        func, (name,) = self._resolve("compute_inline", [block])
        self._funcs[func].compute_inline(name)

    @traced
    def reverse_compute_inline(self, block: BlockRV | str) -> None:
        """Removes an elementwise consumer, whose producer then computes its elements."""
        func, (name,) = self._resolve("reverse_compute_inline", [block])
        self._funcs[func].reverse_compute_inline(name)

    @traced
    def decompose_reduction(self, block: BlockRV | str, loop: LoopRV) -> BlockRV:
        """Moves a reduction's init to a block before `loop`, and returns that block."""
        func, (name, var) = self._resolve("decompose_reduction", [block], [loop])
        blocks = self._funcs[func].decompose_reduction(name, var)
        for handle, target in self._targets.items():
            if isinstance(handle, BlockRV) and target == (func, name):
                self._targets[handle] = (func, blocks.update)
        return self._handle(BlockRV(), func, blocks.init)

    @traced
    def rfactor(self, loop: LoopRV, factor_axis: int) -> BlockRV:
        """Gives each iteration of a reduction loop a partial result. Returns their block."""
        func, (var,) = self._resolve("rfactor", loops=[loop])
        axis = _integer("rfactor", "factor_axis", factor_axis)
        return self._handle(BlockRV(), func, self._funcs[func].rfactor(var, axis))

    def _handle(self, handle: _Handle, func: str, target: str | Var) -> _Handle:
        self._targets[handle] = (func, target)
        return handle

    def _function(self, step: str, name: str | None) -> str:
        name = self._working_on if name is None else name
        if name is None or name not in self._funcs:
            problem = "call work_on first" if name is None else f"there is no PrimFunc {name!r}"
            raise ScheduleError(f"{step}: {problem}. The module has {list(self._funcs)}.")
        return name

    def _resolve(
        self, step: str, blocks: Sequence[BlockRV | str] = (), loops: Sequence[LoopRV] = ()
    ) -> tuple[str, list[Any]]:
        """The one function that all are in, and the blocks' names and loops' variables there."""
        targets = [
            (self._function(step, None), block)
            if isinstance(block, str)
            else self._target(step, block, BlockRV)
            for block in blocks
        ] + [self._target(step, loop, LoopRV) for loop in loops]
        funcs = sorted({func for func, _ in targets}) or [self._function(step, None)]
        if len(funcs) > 1:
            raise ScheduleError(f"{step}: the arguments are in different functions, {funcs}.")
        return funcs[0], [target for _, target in targets]

    def _target(self, step: str, handle: BlockRV | LoopRV, kind: type) -> tuple[str, Any]:
        if not isinstance(handle, kind):
            raise ScheduleError(f"{step}: expected a {kind.__name__}, not {type(handle).__name__}.")
        if handle not in self._targets:
            raise ScheduleError(f"{step}: this {kind.__name__} belongs to another schedule.")
        return self._targets[handle]


def _integer(step: str, name: str, value: Any) -> int:
    if not hasattr(value, "__index__") or abs(operator.index(value)) >= 2**63:
        raise ScheduleError(f"{step}: {name} must be a 64-bit integer, not {value!r}.")
    return operator.index(value)


def _factor(factor: int | PrimExpr | None) -> PrimExpr | None:
    if factor is None or (isinstance(factor, PrimExpr) and not isinstance(factor, IntImm)):
        return factor
    value = factor.value if isinstance(factor, IntImm) else factor
    return IntImm("int64", _integer("split", "a factor", value))


def _scope(step: str, name: str) -> Scope:
    if name not in _SCOPES:
        raise ScheduleError(f"{step}: storage_scope is {name!r}, but must be in {list(_SCOPES)}.")
    return _SCOPES[name]

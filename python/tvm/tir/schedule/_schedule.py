"""The schedule itself, which gathers the groups of steps."""

from __future__ import annotations

import copy
import random
from typing import TYPE_CHECKING, Any

from tvm import _compiler
from tvm._compiler import PrimFunc
from tvm.error import InvalidInputError
from tvm.ir import IRModule
from tvm.tir._expr import Var
from tvm.tir.schedule._blocks import BlockSteps
from tvm.tir.schedule._buffers import BufferSteps
from tvm.tir.schedule._handles import Handle
from tvm.tir.schedule._loops import LoopSteps
from tvm.tir.schedule._marks import MarkingSteps
from tvm.tir.schedule._program import Program
from tvm.tir.schedule._queries import Queries
from tvm.tir.schedule._sampling import Sampling
from tvm.tir.schedule._trace import Trace

_LARGEST_SEED = 2**31 - 1

# Apache TVM's other methods, and the nearest thing here.
_NOT_OFFERED = {
    "state": "mod",
    "get_sref": "get",
    "cache_inplace": "cache_read and cache_write",
    "cache_index": "a te.compute of the indices",
    "read_at": "cache_read and compute_at",
    "write_at": "cache_write and reverse_compute_at",
    "fuse_reduction_epilogue": "reverse_compute_at",
    "set_axis_separator": "transform_layout",
    "unsafe_set_dtype": "a cast in the function",
    "unsafe_hide_buffer_access": "nothing, since accesses are always inferred",
    "annotate_buffer_access": "nothing, since accesses are always inferred",
}


class Schedule(Queries, Sampling, LoopSteps, BlockSteps, BufferSteps, MarkingSteps):
    """A module whose functions are being scheduled. docs/schedule.md describes each step.

    `seed` fixes what the sampling steps draw. The other keyword arguments have no effect, since
    every step is checked.
    """

    __module__ = "tvm.tir"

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
        self._given = IRModule({"main": mod}) if isinstance(mod, PrimFunc) else mod.clone()
        self._unscheduled = {
            name: _compiler.with_unique_block_names(func)
            for name, func in self._given.functions.items()
            if isinstance(func, PrimFunc)
        }
        self._programs = {str(name): Program(str(name), f) for name, f in self._unscheduled.items()}
        self._working_on = next(iter(self._programs)) if len(self._programs) == 1 else None
        if "main" in self._programs:
            self._working_on = "main"
        self._targets = {}
        self._samples = {}
        self._trace = Trace()
        self.seed(-1 if seed is None else seed)

    @property
    def mod(self) -> IRModule:
        """The module as it is now. Later steps do not change it."""
        mod = self._given.clone()
        for name, program in self._programs.items():
            if not program.is_just(self._unscheduled[name]):
                mod[name] = program.finished()
        return mod

    @property
    def trace(self) -> Trace:
        """The steps so far. Later steps do not change it."""
        return Trace(self._trace.insts, self._trace.decisions)

    @property
    def func_working_on(self) -> Any:
        """The function in which blocks' names are looked up, as the module's key, or None."""
        return next((name for name in self._given.functions if name == self._working_on), None)

    def work_on(self, func_name: str) -> None:
        """Chooses the function in which blocks' names are looked up."""
        self._working_on = self._function(func_name, "work_on").name

    def copy(self) -> Schedule:
        """A schedule that goes on from here by itself. Handles made so far work in both."""
        other = copy.copy(self)
        other._programs = dict(self._programs)
        other._targets = dict(self._targets)
        other._samples = dict(self._samples)
        other._trace = self.trace
        other.seed(self.fork_seed())
        return other

    def seed(self, seed: int) -> None:
        """Restarts the random numbers. -1 takes a seed from the system."""
        if not hasattr(seed, "__index__") or not (seed == -1 or 0 <= seed <= _LARGEST_SEED):
            raise InvalidInputError(f"seed must be -1 or lie in [0, {_LARGEST_SEED}], not {seed!r}")
        self._random = random.Random(None if seed == -1 else int(seed))

    def fork_seed(self) -> int:
        """Draws a seed for another schedule."""
        return self._random.randint(1, _LARGEST_SEED)

    def remove_rv(self, rand_var: Handle) -> None:
        """Forgets a handle."""
        known: dict[Any, Any] = self._samples if isinstance(rand_var, Var) else self._targets
        known.pop(rand_var, None)

    def show(self, *args: Any, **kwargs: Any) -> None:
        """Prints the module, to which the arguments go, and the trace."""
        self.mod.show(*args, **kwargs)
        self.trace.show()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in _NOT_OFFERED:
                raise AttributeError(f"libtvm has no Schedule.{name}. Use {_NOT_OFFERED[name]}")
            return object.__getattribute__(self, name)

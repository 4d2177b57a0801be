"""What a schedule holds, and how a step finds its operands and is recorded or undone."""

from __future__ import annotations

import functools
import inspect
import random
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np

from tvm._compiler import Scope
from tvm.tir._expr import FloatImm, IntImm, PrimExpr, Var
from tvm.tir.schedule import _notation
from tvm.tir.schedule._handles import BlockRV, LoopRV, ScheduleError, Target
from tvm.tir.schedule._instruction import Instruction, InstructionKind, as_outputs, map_leaves
from tvm.tir.schedule._program import Program
from tvm.tir.schedule._trace import Trace

_Method = TypeVar("_Method", bound=Callable[..., Any])

# In these parameters a name may stand for a block.
_BLOCK_PARAMETERS = {"block", "block_or_loop", "target", "scope_block", "consumer_blocks"}
_SCOPES = {"global": Scope.GLOBAL, "local": Scope.LOCAL, "shared": Scope.SHARED}


class State:
    """The base of the groups of steps. A step replaces these fields' items, never changes them."""

    _programs: dict[str, Program]
    _working_on: str | None
    _targets: dict[BlockRV | LoopRV, tuple[str, Any]]  # A function's name, and a target in it.
    _samples: dict[Var, PrimExpr]
    _trace: Trace
    _random: random.Random
    _step = "get"  # The name of the step under way, for messages.
    _arguments: dict[str, Any]  # Of that step, which may settle those that it was left to choose.

    def _refusal(self, reason: str) -> ScheduleError:
        return ScheduleError(f"{self._step}: {reason}.")

    def _function(self, name: str | None, step: str | None = None) -> Program:
        name = self._working_on if name is None else name
        if not isinstance(name, str) or name not in self._programs:
            problem = "call work_on first" if name is None else f"there is no PrimFunc {name!r}"
            raise ScheduleError(
                f"{step or self._step}: {problem}. The module has {list(self._programs)}."
            )
        return self._programs[name]

    def _find(
        self, blocks: Sequence[Any] = (), loops: Sequence[Any] = (), either: Sequence[Any] = ()
    ) -> tuple[Program, list[Any]]:
        """The one function that all are in, and the blocks' names and loops' variables there."""
        wanted = [(x, BlockRV) for x in blocks] + [(x, LoopRV) for x in loops]
        for handle, kind in wanted + [
            (x, LoopRV if isinstance(x, LoopRV) else BlockRV) for x in either
        ]:
            if not isinstance(handle, kind):
                raise self._refusal(f"expected a {kind.__name__}, not {type(handle).__name__}")
            if handle not in self._targets:
                raise self._refusal(f"this {kind.__name__} belongs to another schedule")
        found = [self._targets[handle] for handle in (*blocks, *loops, *either)]
        if any(not isinstance(target, str | Var) for _, target in found):
            raise self._refusal("the sampled location is no loop, so only compute_at takes it")
        funcs = sorted({func for func, _ in found})
        if len(funcs) > 1:
            raise self._refusal(f"the arguments are in different functions, {funcs}")
        return self._function(funcs[0] if funcs else None), [target for _, target in found]

    def _edit(
        self, blocks: Sequence[Any] = (), loops: Sequence[Any] = (), either: Sequence[Any] = ()
    ) -> tuple[Program, list[Any]]:
        """As `_find`, for a step that changes the function. `blocks` give plain blocks."""
        program, targets = self._find(blocks, loops, either)
        targets[: len(blocks)] = [
            program.plain_block(self._step, x) for x in targets[: len(blocks)]
        ]
        self._programs[program.name] = program.copy()
        return self._programs[program.name], targets

    def _block(self, program: Program, name: str) -> BlockRV:
        self._targets[handle := BlockRV()] = (program.name, name)
        return handle

    def _loop(self, program: Program, loop: Any) -> LoopRV:
        self._targets[handle := LoopRV()] = (program.name, loop)
        return handle

    def _rename(self, program: Program, old: str, new: Target) -> None:
        program.rename(old, new)
        for handle, target in self._targets.items():
            if isinstance(handle, BlockRV) and target == (program.name, old):
                self._targets[handle] = (program.name, new)

    def _evaluated(self, value: Any) -> Any:
        """With the sampled variables in it replaced by what they drew."""
        if not isinstance(value, PrimExpr):
            return value
        return _plain(_notation.substitute(value, self._samples))

    def _integer(self, name: str, value: Any) -> int:
        value = self._evaluated(value)
        if not isinstance(value, int) or abs(value) >= 2**63:
            raise self._refusal(f"{name} must be a 64-bit integer, not {value!r}")
        return value

    def _list(self, name: str, values: Any) -> list[Any]:
        if not isinstance(values, list):
            raise self._refusal(f"{name} must be a list, not {values!r}")
        return values

    def _integers(self, name: str, values: Any) -> list[int]:
        return [self._integer(f"each of {name}", value) for value in self._list(name, values)]

    def _text(self, name: str, value: Any) -> str:
        if not isinstance(value, str):
            raise self._refusal(f"{name} must be a string, not {value!r}")
        return value

    def _scope(self, name: Any) -> Scope:
        """A tag, as in "shared.dyn", only tells apart memories that are one here."""
        scope = _SCOPES.get(self._text("storage_scope", name).partition(".")[0])
        if scope is None:
            raise self._refusal(f"storage_scope is {name!r}, but must be in {list(_SCOPES)}")
        return scope


def _plain(value: Any) -> Any:
    if isinstance(value, IntImm | FloatImm):
        return value.value
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _require_intact(step: str, program: Program) -> None:
    try:
        program.tensorized()
    except ScheduleError as error:
        if step in ("blockize", "tensorize"):
            raise
        raise ScheduleError(
            f"{step}: it would undo an earlier step, so do it first. {error}"
        ) from None


def traced(kind_name: str, *inputs: str) -> Callable[[_Method], _Method]:
    """Makes a method a step: one that succeeds joins the trace, and one that fails leaves no mark.

    The method gets lists for all sequences, Python's numbers for all others, and handles for the
    names of blocks.
    """

    def decorate(method: _Method) -> _Method:
        kind = InstructionKind(kind_name, method, inputs)
        signature = inspect.signature(method)

        def take(sch: Any, call: inspect.BoundArguments) -> Any:
            def as_handle(block: Any) -> Any:
                return sch.get_block(block) if isinstance(block, str) else block

            for name, value in call.arguments.items():
                convert = as_handle if name in _BLOCK_PARAMETERS else _plain
                call.arguments[name] = map_leaves(convert, value)
            before = dict(sch._programs)
            sch._step, sch._arguments = method.__name__, call.arguments
            result = method(*call.args, **call.kwargs)
            for name, program in sch._programs.items():
                if program is not before[name]:
                    _require_intact(method.__name__, program)
            inst = Instruction(kind, *kind._divide(call.arguments), as_outputs(result))
            sch._trace.append(inst, call.arguments.get("decision"))
            return result

        @functools.wraps(method)
        def step(sch: State, /, *args: Any, **kwargs: Any) -> Any:
            call = signature.bind(sch, *args, **kwargs)
            call.apply_defaults()
            programs, targets = dict(sch._programs), dict(sch._targets)
            length = len(sch._trace.insts)
            try:
                return take(sch, call)
            except BaseException:
                sch._programs, sch._targets = programs, targets
                del sch._trace.insts[length:]
                raise
            finally:
                sch._step = State._step

        return cast(_Method, step)

    return decorate

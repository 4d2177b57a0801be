"""Matches several patterns at once, by which of them uses which."""

from __future__ import annotations

from collections.abc import Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING, NamedTuple

from tvm.relax._expr import Call, DataflowVar, Tuple, Var
from tvm.relax._function import DataflowBlock, VarBinding
from tvm.relax._walk import readers_in, variables_in
from tvm.relax.struct_info import expect

if TYPE_CHECKING:
    from tvm.relax.dpl._base import DFPattern

__all__ = ["PatternContext"]

_current: ContextVar[PatternContext | None] = ContextVar("patterns", default=None)


class _Use(NamedTuple):
    used: DFPattern
    user: DFPattern
    position: int
    """Among the user's operands, or -1 for any."""
    is_only: bool


class PatternContext:
    """Collects the uses that are given inside `with`. If `incremental`, also the outer one's."""

    def __init__(self, incremental: bool = False) -> None:
        outer = _current.get() if incremental else None
        self._uses: list[_Use] = list(outer._uses) if outer else []

    def __enter__(self) -> PatternContext:
        self._token = _current.set(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _current.reset(self._token)

    @staticmethod
    def current() -> PatternContext | None:
        return _current.get()

    def match_dfb(self, dfb: DataflowBlock) -> dict[DFPattern, Var]:
        """A variable of its own for each pattern, or an empty dict."""
        return next(self._matches(expect(DataflowBlock, dfb, "dfb")), {})

    def _add_use(self, used: DFPattern, user: DFPattern, position: int, is_only: bool) -> None:
        self._uses.append(_Use(used, user, position, is_only))

    def _matches(self, block: DataflowBlock) -> Iterator[dict[DFPattern, Var]]:
        values = {x.var: x.value for x in block.bindings if isinstance(x, VarBinding)}
        readers, variables = readers_in(block), variables_in(block)
        patterns = dict.fromkeys(each for use in self._uses for each in (use.used, use.user))
        fitting = {each: [x for x in variables if each.match(x, values)] for each in patterns}

        def holds(use: _Use, used: Var, user: Var) -> bool:
            if user not in readers.get(used, ()):
                return False
            is_output = used in values and not isinstance(used, DataflowVar)
            if use.is_only and (readers[used] != [user] or is_output):
                return False
            return use.position < 0 or used in _operands(values.get(user))[use.position :][:1]

        def extended(chosen: dict[DFPattern, Var]) -> Iterator[dict[DFPattern, Var]]:
            # A neighbour of those that are chosen has few candidates.
            near = (x for use in self._uses if chosen.keys() & use[:2] for x in use[:2])
            pattern = next((x for x in (*near, *patterns) if x not in chosen), None)
            if pattern is None:
                yield chosen
                return
            for variable in (each for each in fitting[pattern] if each not in chosen.values()):
                trial = chosen | {pattern: variable}
                decided = (x for x in self._uses if x.used in trial and x.user in trial)
                if all(holds(use, trial[use.used], trial[use.user]) for use in decided):
                    yield from extended(trial)

        return extended({}) if patterns else iter(())


def _operands(value: object) -> tuple[object, ...]:
    """Those of a call of a kernel are in a tuple, after the kernel."""
    if not isinstance(value, Call):
        return value.fields if isinstance(value, Tuple) else ()
    calls_kernel = getattr(value.op, "name", "") in ("relax.call_tir", "relax.call_dps_packed")
    return _operands(value.args[1]) if calls_kernel else value.args

"""Handles to blocks and loops, and the record of the steps that made and used them."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

_Method = TypeVar("_Method", bound=Callable[..., Any])


class BlockRV:
    """Stands for a block, in the schedule that returned it and in later copies of that."""


class LoopRV:
    """Stands for a loop, in the schedule that returned it and in later copies of that."""


@dataclass(frozen=True)
class _Step:
    primitive: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    result: Any


class Trace:
    """The steps that a schedule has taken. It prints as the Python that would take them again."""

    def __init__(self) -> None:
        self._steps: tuple[_Step, ...] = ()

    def _followed_by(self, step: _Step) -> "Trace":
        trace = Trace()
        trace._steps = (*self._steps, step)
        return trace

    def show(self) -> None:
        """Prints the steps."""
        print(self)

    def __repr__(self) -> str:
        names: dict[BlockRV | LoopRV, str] = {}

        def spell(value: Any) -> str:
            if isinstance(value, BlockRV | LoopRV):
                prefix = "b" if isinstance(value, BlockRV) else "l"
                return names.setdefault(value, f"{prefix}{len(names)}")
            if isinstance(value, list | tuple):
                return f"[{', '.join(map(spell, value))}]"
            return repr(value) if isinstance(value, str) else str(value)

        lines = []
        for step in self._steps:
            arguments = [spell(value) for value in step.args]
            arguments += [f"{name}={spell(value)}" for name, value in step.kwargs.items()]
            target = "" if step.result is None else f"{spell(step.result)} = "
            lines.append(f"{target}sch.{step.primitive}({', '.join(arguments)})")
        return "\n".join(lines)


def traced(method: _Method) -> _Method:
    """Adds each call of a schedule's method that succeeds to its trace."""

    def snapshot(value: Any) -> Any:
        return tuple(value) if isinstance(value, list) else value

    @functools.wraps(method)
    def record(schedule: Any, *args: Any, **kwargs: Any) -> Any:
        result = method(schedule, *args, **kwargs)
        step = _Step(
            method.__name__,
            tuple(map(snapshot, args)),
            {name: snapshot(value) for name, value in kwargs.items()},
            snapshot(result),
        )
        schedule._trace = schedule._trace._followed_by(step)
        return result

    return cast(_Method, record)

"""Rules, and the pass that tries them."""

from collections.abc import Callable
from typing import Any

from tvm import _compiler, tir
from tvm.error import InvalidInputError
from tvm.relax._source_operators import SCHEDULED_FOR, SOURCE
from tvm.target import Target
from tvm.tir.transform import PrimFuncPass
from tvm.transform import Pass, PassInfo

_IS_SCHEDULED = "tir.is_scheduled"


class ScheduleRule:
    """A subclass overrides `apply`."""

    def apply(self, func: tir.PrimFunc, target: Target, tunable: bool) -> Any:
        """A Schedule of the function, a list that has one, or None if the rule does not fit."""
        raise NotImplementedError

    def is_target_available(self, target: Target) -> bool:
        return True

    @staticmethod
    def from_callable(name: str) -> Callable[[Callable[..., Any]], "ScheduleRule"]:
        """Decorates a function that takes what `apply` does."""
        return lambda function: type(name, (ScheduleRule,), {"apply": staticmethod(function)})()

    def _scheduled(self, func: tir.PrimFunc, target: Target) -> tir.PrimFunc | None:
        result = self.apply(func, target, False)
        if isinstance(result, list | tuple):
            result = result[0] if result else None
        if result is None:
            return None
        (scheduled,) = result.mod.functions.values()
        return scheduled.with_attr(_IS_SCHEDULED, True)


class DefaultRule(ScheduleRule):
    """Whatever its name, it picks the default kernel that fits the function and the target."""

    def apply(self, func: tir.PrimFunc, target: Target, tunable: bool) -> Any:
        scheduled = self._scheduled(func, target)
        return None if scheduled is None else tir.Schedule(scheduled)

    def _scheduled(self, func: tir.PrimFunc, target: Target) -> tir.PrimFunc | None:
        scheduled = _compiler.apply_default_schedule(func, target)
        if scheduled.same_as(func):
            return None
        return (
            scheduled.with_attr(SCHEDULED_FOR, str(target)) if SOURCE in func.attrs else scheduled
        )


def ApplyDefaultSchedule(*rules: ScheduleRule) -> Pass:
    """Schedules each unscheduled PrimFunc by the first rule that fits, for the current target."""
    for rule in rules:
        if not isinstance(rule, ScheduleRule):
            raise InvalidInputError(f"{rule!r} is no ScheduleRule. Call its class, as in Matmul()")

    def schedule(func: tir.PrimFunc, *_: Any) -> tir.PrimFunc:
        if (target := Target.current()) is None:
            raise InvalidInputError("ApplyDefaultSchedule must run inside `with target:`")
        for rule in () if func.attrs.get(_IS_SCHEDULED) else rules:
            if rule.is_target_available(target) and (scheduled := rule._scheduled(func, target)):
                return scheduled
        return func

    return PrimFuncPass(PassInfo(0, "ApplyDefaultSchedule"), schedule)

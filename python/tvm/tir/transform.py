"""Passes over the PrimFuncs of a module."""

from collections.abc import Callable, Iterable
from typing import Any

from tvm import _compiler
from tvm.target import Target
from tvm.tir import PrimFunc
from tvm.transform import Pass, PassInfo
from tvm.transform._pass import EachFunctionPass

__all__ = ["Apply", "DefaultGPUSchedule", "Filter", "PrimFuncPass", "Simplify", "prim_func_pass"]


class PrimFuncPass(EachFunctionPass):
    """What `prim_func_pass` makes."""

    def _kind(self) -> type:
        return PrimFunc


def prim_func_pass(
    pass_func: Any = None,
    opt_level: int | None = None,
    name: str | None = None,
    required: Iterable[str] | None = None,
    traceable: bool = False,
) -> Any:
    """Makes a pass of `(func, mod, context) -> func`, or of a class with `transform_function`."""
    return PrimFuncPass._decorate(pass_func, opt_level, name, required, traceable)


def _pass_of(name: str, rewrite: Callable[[PrimFunc], PrimFunc | None]) -> Pass:
    return PrimFuncPass(PassInfo(0, name), lambda func, mod, context: rewrite(func))


def Apply(ftransform: Callable[[PrimFunc], PrimFunc]) -> Pass:
    """Replaces each function by what `ftransform` makes of it."""
    return _pass_of("Apply", ftransform)


def Filter(fcond: Callable[[PrimFunc], bool]) -> Pass:
    """Removes the PrimFuncs for which `fcond` is false."""
    return _pass_of("tir.Filter", lambda func: func if fcond(func) else None)


def Simplify() -> Pass:
    """Simplifies indices and conditions, given the ranges of the loops around them."""
    return _pass_of("tir.Simplify", _compiler.simplify_function)


def DefaultGPUSchedule() -> Pass:
    """Gives each unscheduled function the kernels that compiling would, for the current target."""

    def schedule(func: PrimFunc) -> PrimFunc:
        target = Target.current(allow_none=False)
        assert target
        return _compiler.apply_default_schedule(func, target)

    return _pass_of("DefaultGPUSchedule", schedule)

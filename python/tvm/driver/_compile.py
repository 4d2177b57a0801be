"""The way from Python into the compiler's pipeline."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import tvm
from tvm.error import InvalidInputError
from tvm.runtime import Executable, Module

if TYPE_CHECKING:
    from pathlib import Path

    from tvm._compiler import CompileReport
    from tvm.ir import IRModule
    from tvm.target import Target
    from tvm.tir import PrimFunc

    TargetLike = Target | str | dict[str, Any] | None

Progress = Callable[[str, float | None], None]


def compile(mod: IRModule | PrimFunc, target: TargetLike = None) -> Executable:
    """Compiles a module's graph functions and kernels, or one kernel, into a library.

    With no target, it is the current one, or else this machine. Ctrl-C stops it.
    """
    return Executable(compile_with_report(mod, target)[0])


def build(mod: IRModule | PrimFunc, target: TargetLike = None) -> Module:
    """As `compile`, but gives the library's module."""
    return compile(mod, target).mod


def compile_with_report(
    mod: IRModule | PrimFunc,
    target: TargetLike,
    path: Path | None = None,
    progress: Progress | None = None,
) -> tuple[Module, CompileReport]:
    """With a path, the library is written straight there, and never held in memory."""
    from tvm import _compiler

    if isinstance(mod, tvm.tir.PrimFunc):
        mod = tvm.IRModule.from_expr(mod)
    if not isinstance(mod, tvm.IRModule):
        raise InvalidInputError(
            f"compile takes an IRModule or a PrimFunc, but was given a {type(mod).__name__}"
        )
    if target is None:
        target = tvm.target.Target.current() or "llvm"
    return _compiler.compile(mod, tvm.target.Target(target), path, progress)

"""Graphs of tensor operators: importing them, compiling them and running them."""

import importlib
from typing import TYPE_CHECKING, Any

from tvm.relax._build import build
from tvm.runtime.vm import VirtualMachine

if TYPE_CHECKING:
    from tvm.relax import frontend, transform

__all__ = ["VirtualMachine", "build", "frontend", "transform"]


def __getattr__(name: str) -> Any:
    # Running a model must work without the compiler, which these need.
    if name in ("frontend", "transform"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

"""TVMScript: functions and modules of the IR, written as Python. docs/tvmscript.md describes it."""

import importlib
import sys
from typing import Any

from tvm.script import ir, tir
from tvm.script._core import from_source, ir_module

# Its names from release 0.24 on.
tirx = s_tir = sys.modules["tvm.script.tirx"] = sys.modules["tvm.script.s_tir"] = tir

__all__ = ["from_source", "ir", "ir_module", "relax", "s_tir", "tir", "tirx"]


def __getattr__(name: str) -> Any:
    if name in ("ir_builder", "relax"):
        return importlib.import_module(f"tvm.script.{name}")
    raise AttributeError(f"module 'tvm.script' has no attribute {name!r}")

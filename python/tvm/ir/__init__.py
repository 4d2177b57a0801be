"""Modules of functions, and their comparison by structure."""

from tvm._compiler import IRModule
from tvm.ir._equality import assert_structural_equal, structural_equal, structural_hash
from tvm.ir._serialization import load_json, save_json
from tvm.tir._range import Range

__all__ = [
    "IRModule",
    "Range",
    "assert_structural_equal",
    "load_json",
    "save_json",
    "structural_equal",
    "structural_hash",
]

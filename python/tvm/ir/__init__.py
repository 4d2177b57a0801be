"""Modules of functions, and their comparison by structure."""

from tvm.ir._module import IRModule

# The rest import IRModule from here.
# isort: split
from tvm.ir._equality import assert_structural_equal, structural_equal, structural_hash
from tvm.ir._names import GlobalVar, Op
from tvm.ir._node import Attrs, RelaxExpr
from tvm.ir._serialization import load_json, save_json
from tvm.tir._range import Range

__all__ = [
    "Attrs",
    "GlobalVar",
    "IRModule",
    "Op",
    "Range",
    "RelaxExpr",
    "assert_structural_equal",
    "load_json",
    "save_json",
    "structural_equal",
    "structural_hash",
]

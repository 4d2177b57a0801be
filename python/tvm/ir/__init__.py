"""Modules of functions, and their comparison by structure."""

from tvm._compiler import IRModule
from tvm.ir._equality import assert_structural_equal, structural_equal, structural_hash

__all__ = ["IRModule", "assert_structural_equal", "structural_equal", "structural_hash"]

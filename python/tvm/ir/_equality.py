"""Equality of structure: names do not count, and bound variables match by position."""

import difflib
import hashlib
from typing import Any

from tvm import _compiler
from tvm._compiler import IRModule, PrimFunc
from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir._expr import PrimExpr
from tvm.tir._node import Stmt

_FAMILIES = (PrimExpr, Stmt, PrimFunc, IRModule)


def _family(value: object) -> type:
    for family in _FAMILIES:
        if isinstance(value, family):
            return family
    raise UnsupportedError(
        "only expressions, statements, PrimFuncs and modules of PrimFuncs compare by structure, "
        f"not {type(value).__name__}"
    )


def structural_equal(lhs: Any, rhs: Any, map_free_vars: bool = False) -> bool:
    """Whether the two are the same program. A free variable matches only itself."""
    if map_free_vars:
        raise UnsupportedError("structural_equal: map_free_vars=True is not supported")
    if lhs is rhs:
        return True
    if _family(lhs) is not _family(rhs):
        return False
    if not isinstance(lhs, IRModule):
        return _compiler.structural_equal(lhs, rhs)
    left, right = lhs.functions, rhs.functions
    return left.keys() == right.keys() and all(structural_equal(left[n], right[n]) for n in left)


def structural_hash(node: Any, map_free_vars: bool = False) -> int:
    """The same for equal structures, in every process. It holds with either `map_free_vars`."""
    if _family(node) is not IRModule:
        return _compiler.structural_hash(node)
    parts = [(name, structural_hash(function)) for name, function in node.functions.items()]
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest(), "little")


def assert_structural_equal(lhs: Any, rhs: Any, map_free_vars: bool = False) -> None:
    """Raises a ValueError that shows the difference, unless the two are the same program."""
    if structural_equal(lhs, rhs, map_free_vars):
        return
    lines = difflib.unified_diff(
        lhs.script().splitlines(), rhs.script().splitlines(), "lhs", "rhs", lineterm=""
    )
    difference = "\n".join(lines) or "They print alike, but differ in their variables."
    raise InvalidInputError(f"the two are not structurally equal.\n{difference}")

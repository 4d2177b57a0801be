"""Equality of structure: names do not count, and bound variables match by position.

A class outside the loop IR takes part through `_structural_equal(other)` and `_structural_hash()`.
"""

import difflib
import hashlib
import numbers
from collections.abc import Mapping
from typing import Any

from tvm import _compiler
from tvm._compiler import PrimFunc
from tvm.error import InvalidInputError, UnsupportedError
from tvm.ir import IRModule
from tvm.tir._expr import FloatImm, IntImm, PrimExpr
from tvm.tir._node import Buffer, Stmt
from tvm.tir._range import Range
from tvm.tir._rewrite import as_closed_function

_NODES = (PrimExpr, Stmt, PrimFunc)
_PLAIN = (numbers.Real, str, type(None))


def _parts(value: Any) -> tuple[str, list[Any]]:
    """What kind of container it is, and what it holds."""
    if isinstance(value, IRModule):
        return "module", [value.functions, dict(value.attrs)]
    if isinstance(value, Mapping):
        keys = sorted(value, key=str)
        return f"map {[str(key) for key in keys]}", [value[key] for key in keys]
    if isinstance(value, list | tuple):
        return f"array of {len(value)}", list(value)
    if isinstance(value, Buffer):
        return f"{value.scope} buffer of {value.dtype}", [value.shape]
    if isinstance(value, Range):
        return "range", [value.min, value.extent]
    raise UnsupportedError(f"a {type(value).__name__} does not compare by structure")


def _is_container(value: object) -> bool:
    return not isinstance(value, _NODES + _PLAIN) and not hasattr(value, "_structural_equal")


def _number(value: Any) -> Any:
    return value.value if isinstance(value, IntImm | FloatImm) else value


def structural_equal(lhs: Any, rhs: Any, map_free_vars: bool = False) -> bool:
    """Whether the two are the same program.

    A free variable or buffer matches only itself, or with `map_free_vars` the one in its place.
    """
    if lhs is rhs:
        return True
    if hasattr(lhs, "_structural_equal"):
        options = {"map_free_vars": True} if map_free_vars else {}
        return bool(lhs._structural_equal(rhs, **options))
    if _is_container(lhs):
        kind, parts = _parts(lhs)
        if not _is_container(rhs) or _parts(rhs)[0] != kind:
            return False
        pairs = list(zip(parts, _parts(rhs)[1], strict=True))
        # Mapped one by one, (x, x) would match (x, y).
        if map_free_vars and all(isinstance(each, PrimExpr) for pair in pairs for each in pair):
            from tvm.tir import stmt_seq

            return structural_equal(stmt_seq(*parts), stmt_seq(*_parts(rhs)[1]), True)
        return all(structural_equal(a, b, map_free_vars) for a, b in pairs)
    if isinstance(lhs, _PLAIN) or isinstance(rhs, _PLAIN):
        lhs, rhs = _number(lhs), _number(rhs)
        return isinstance(lhs, _PLAIN) and isinstance(rhs, _PLAIN) and lhs == rhs
    if not any(isinstance(lhs, family) and isinstance(rhs, family) for family in _NODES):
        return False
    if map_free_vars and not isinstance(lhs, PrimFunc):
        lhs, rhs = as_closed_function(lhs), as_closed_function(rhs)
    return _compiler.structural_equal(lhs, rhs)


def _digest(value: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(value).encode(), digest_size=8).digest(), "little")


def structural_hash(node: Any, map_free_vars: bool = False) -> int:
    """The same for equal structures, in every process. It holds with either `map_free_vars`."""
    if hasattr(node, "_structural_hash"):
        return int(node._structural_hash())
    if _is_container(node):
        kind, parts = _parts(node)
        return _digest((kind, [structural_hash(part) for part in parts]))
    if isinstance(node := _number(node), _PLAIN):
        return _digest(float(node) + 0.0 if isinstance(node, numbers.Real) else node)
    return _compiler.structural_hash(node)


def assert_structural_equal(lhs: Any, rhs: Any, map_free_vars: bool = False) -> None:
    """Raises a ValueError that shows the difference, unless the two are the same program."""
    if structural_equal(lhs, rhs, map_free_vars):
        return
    lines = difflib.unified_diff(
        repr(lhs).splitlines(), repr(rhs).splitlines(), "lhs", "rhs", lineterm=""
    )
    difference = "\n".join(lines) or "They print alike, but differ in their variables or types."
    raise InvalidInputError(f"the two are not structurally equal.\n{difference}")

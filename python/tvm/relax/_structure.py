"""The structure of a piece of Relax, from which its equality and its hash follow."""

import hashlib
from typing import Any

import numpy as np

from tvm import _compiler, runtime, tir
from tvm.ir._node import Attrs, Node
from tvm.relax._expr import Var, operands_first
from tvm.relax._function import Binding, Function, MatchCast
from tvm.relax._inference import size_variables
from tvm.relax._sizes import substituted, variables_of


class Structure:
    """A digest of everything but names, with variables numbered in the order of their first use."""

    def __init__(self, root: object) -> None:
        self._numbers: dict[Any, int] = {}
        self._bound: set[Any] = set()
        self._digests: dict[int, tuple[object, bytes]] = {}
        self._kernels: list[tir.PrimFunc] = []
        self.digest = _digest(self._describe(root))

    def equals(self, other: "Structure", map_free_vars: bool) -> bool:
        if self.digest != other.digest:
            return False
        for ours, theirs in zip(self._numbers, other._numbers, strict=True):
            is_free = ours not in self._bound or theirs not in other._bound
            if is_free and not map_free_vars and not ours.same_as(theirs):
                return False
        return all(map(_compiler.structural_equal, self._kernels, other._kernels))

    def _describe(self, value: Any) -> Any:
        if isinstance(value, Node):
            for operand in operands_first(value, self._is_described)[:-1]:
                self._describe_node(operand)
            return self._describe_node(value)
        if isinstance(value, tuple):
            return [self._describe(item) for item in value]
        if isinstance(value, Attrs):
            return {key: self._describe(value[key]) for key in sorted(value)}
        if isinstance(value, tir.PrimExpr):
            numbered = {v: tir.Var(f"v{self._number(v)}", v.dtype) for v in variables_of([value])}
            return value.dtype, repr(substituted(value, numbered))
        if isinstance(value, tir.PrimFunc):
            self._kernels.append(value)
            return _compiler.structural_hash(value)
        if isinstance(value, runtime.Tensor | np.ndarray):
            array = value if isinstance(value, np.ndarray) else value.numpy()
            return str(value.dtype), array.shape, hashlib.blake2b(array.tobytes()).digest()
        return int(value) if isinstance(value, bool) else value

    def _is_described(self, node: Node) -> bool:
        return id(node) in self._digests

    def _describe_node(self, node: Node) -> bytes:
        if not self._is_described(node):
            fields = node._saved_fields()
            if isinstance(node, Var):
                fields["name_hint"] = self._number(node)
            self._bound.update(_bound_by(node))
            kind = "Function" if isinstance(node, Function) else type(node).__name__
            parts = [kind, *(self._describe(value) for value in fields.values())]
            self._digests[id(node)] = node, _digest(parts)
        return self._digests[id(node)][1]

    def _number(self, variable: Any) -> int:
        return self._numbers.setdefault(variable, len(self._numbers))


def _bound_by(node: Node) -> list[Any]:
    if isinstance(node, Function):
        return [*node.params, *size_variables(*(each.struct_info for each in node.params))]
    if isinstance(node, MatchCast):
        return [node.var, *size_variables(node.struct_info)]
    return [node.var] if isinstance(node, Binding) else []


def _digest(description: Any) -> bytes:
    return hashlib.blake2b(repr(description).encode(), digest_size=16).digest()

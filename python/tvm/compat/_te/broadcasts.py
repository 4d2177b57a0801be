"""Up to 0.19, an argument's axis of a variable size is repeated wherever that size is 1."""

from typing import Any

from tvm import tir
from tvm.tir._expr import make_expr
from tvm.tir._function import dimensions_of
from tvm.tir._rewrite import fields_of, rewrite, take_apart


def with_broadcast_arguments(func: tir.PrimFunc) -> tir.PrimFunc:
    """Only a read that `te` had to check can reach beyond such an axis."""
    params, sizes = set(func.params), set(dimensions_of(func.params))

    def held(index: Any, size: Any) -> Any:
        if not isinstance(index, tir.Call) or index.op != "checked_index" or size not in sizes:
            return index
        return make_expr("Call", op=index.op, args=[tir.Select(size == 1, 0, index.args[0]), size])

    done: dict[int, Any] = {}

    def after(old: Any, node: Any) -> Any:
        if isinstance(node, tir.BufferLoad) and node.buffer in params:
            indices = list(map(held, node.indices, node.buffer.shape))
            if not all(map(tir.PrimExpr.same_as, indices, node.indices)):
                node = make_expr("Load", **fields_of(node) | {"indices": indices})
        if isinstance(old, tir.PrimExpr):
            done[old._node.identity()] = node
        return node

    def before(node: Any) -> Any:
        return done.get(node._node.identity()) if isinstance(node, tir.PrimExpr) else None

    body = rewrite(func.body, before, after, take_apart) if sizes else func.body
    return func if body.same_as(func.body) else func.with_body(body)

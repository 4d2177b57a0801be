"""Visits and rewrites statements and expressions with Python callbacks."""

from collections.abc import Callable, Sequence
from typing import Any

from tvm import tir
from tvm.error import InvalidInputError
from tvm.tir import _rewrite
from tvm.tir._block import Block, BlockRealize
from tvm.tir._expr import PrimExpr
from tvm.tir._expr_kinds import Not
from tvm.tir._node import Buffer, Object, Stmt
from tvm.tir._rewrite import are_same, substitute

__all__ = ["ir_transform", "post_order_visit", "pre_order_visit", "substitute"]


def _take_apart(node: Any) -> tuple[list[Any], Callable[[list[Any]], Any]]:
    """As upstream has them: a realization holds its block, and no buffer or axis is a child."""
    if isinstance(node, BlockRealize):
        children = [*node.iter_values, node.predicate, node.block]
        return children, lambda new: node if are_same(children, new) else _realized(*new)
    if isinstance(node, Block):
        children = [node.body] if node.init is None else [node.init, node.body]
        return (
            children,
            lambda new: (
                node
                if are_same(children, new)
                else Block(node.iters, [], [], node.name, *reversed(new))
            ),
        )
    parts, put_together = _rewrite.take_apart(node)
    if isinstance(node, Not):
        return parts[:1], lambda new: put_together([*new, parts[1]])
    buffers = [part for part in parts if isinstance(part, Buffer)]  # A node has at most one, first.
    return parts[len(buffers) :], lambda new: put_together([*buffers, *new])


def _realized(*parts: Any) -> Any:
    return BlockRealize(parts[:-2], *parts[-2:])


def _as_root(node: Any) -> Any:
    if not isinstance(node, Stmt | PrimExpr):
        raise InvalidInputError(
            f"expected a statement or an expression, such as func.body, not a {type(node).__name__}"
        )
    return node


def post_order_visit(stmt: Stmt | PrimExpr, fvisit: Callable[[Any], Any]) -> None:
    """Calls `fvisit` once on each statement and expression, after its children."""
    for node in _rewrite.post_order(_as_root(stmt), lambda node: _take_apart(node)[0]):
        fvisit(node)


def pre_order_visit(stmt: Stmt | PrimExpr, fvisit: Callable[[Any], Any]) -> None:
    """Calls `fvisit` once on each node, and then on its children if it returns True."""

    def children(node: Any) -> list[Any]:
        return _take_apart(node)[0] if fvisit(node) else []

    for _ in _rewrite.post_order(_as_root(stmt), children):
        pass


def _class_named(name: str) -> type:
    cls = getattr(tir, name.rpartition(".")[2], None)
    if not isinstance(cls, type) or not issubclass(cls, Object):
        raise InvalidInputError(f"ir_transform: {name!r} is no kind of node, as 'tir.For' is")
    return cls


def ir_transform(
    stmt: Stmt,
    preorder: Callable[[Any], Any] | None,
    postorder: Callable[[Any], Any] | None,
    only_enable: Sequence[str] | None = None,
) -> Any:
    """Rewrites each node, or those of the kinds in `only_enable`.

    If `preorder` gives a replacement, that is final. Otherwise the node's children are rewritten,
    and `postorder` may give a replacement for the result.
    """
    enabled = tuple(map(_class_named, only_enable)) if only_enable else Object

    def before(node: Any) -> Any:
        return preorder(node) if preorder and isinstance(node, enabled) else None

    def after(node: Any, rebuilt: Any) -> Any:
        # Folding may have made it another kind.
        is_enabled = isinstance(node, enabled) and isinstance(rebuilt, enabled)
        replacement = postorder(rebuilt) if postorder and is_enabled else None
        return rebuilt if replacement is None else replacement

    return _rewrite.rewrite(_as_root(stmt), before, after, _take_apart)

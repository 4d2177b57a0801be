"""Walks and rewrites, from the nodes' field lists. None recurses, since nodes nest deeply."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tvm import _compiler
from tvm.error import InvalidInputError
from tvm.tir._expr import PrimExpr, Var, as_expr, binary, converted, make_expr
from tvm.tir._node import FIELDS, Buffer, Object, Stmt, make, nodes_in

Rewriter = Callable[[Any], Any]


def fields_of(node: Object) -> dict[str, Any]:
    return {name: node._node.field(name) for name in FIELDS[node._node.kind()]}


def _parts(fields: Mapping[str, Any]) -> list[Object]:
    """The nodes in the fields, without the variable that they bind."""
    return list(nodes_in(value for name, value in fields.items() if name != "var"))


def _with_parts(node: Object, fields: dict[str, Any], parts: list[Any]) -> Any:
    """The node with other parts. Only an operation's own operands may change their type."""
    kind, remaining = node._node.kind(), iter(parts)

    def replaced(old: Any) -> Any:
        if isinstance(old, tuple):
            return [replaced(item) for item in old]
        if not isinstance(old, Object):
            return old
        new = next(remaining)
        if isinstance(old, PrimExpr):
            return as_expr(new) if kind in ("Binary", "Cast") else converted(new, old.dtype)
        return new._as_part() if isinstance(new, Stmt) else new

    new = {name: value if name == "var" else replaced(value) for name, value in fields.items()}
    if kind == "Binary":
        return binary(new["op"], new["op"], new["a"], new["b"])
    if kind == "Block":
        return node._like(make(kind, **new))  # type: ignore[attr-defined]
    return make_expr(kind, **new) if isinstance(node, PrimExpr) else make(kind, **new)


def are_same(old: list[Object], new: list[Any]) -> bool:
    """An axis goes by its variable, so it may have changed and still be `same_as` itself."""
    pairs = zip(old, new, strict=True)
    return all(a is b or (a.same_as(b) and a._node.kind() != "IterVar") for a, b in pairs)


def take_apart(node: Object) -> tuple[list[Any], Callable[[list[Any]], Any]]:
    """A node's parts, and a function that gives the node with others, or itself with the same."""
    fields = fields_of(node)
    parts = _parts(fields)

    def put_together(new: list[Any]) -> Any:
        return node if are_same(parts, new) else _with_parts(node, fields, new)

    return parts, put_together


def rewrite(root: Any, before: Rewriter, after: Callable[[Any, Any], Any], split: Any) -> Any:
    """`before(node)` may give its replacement. If not, `after(node, rebuilt)` does.

    `split` acts as `take_apart`.
    """
    top: list[Any] = []
    # For each open node: itself, how to rebuild it, the parts still to do and the results so far.
    stack: list[tuple[Any, Any, Iterator[Any], list[Any]]] = [(None, None, iter([root]), top)]
    while not top:
        node, put_together, remaining, results = stack[-1]
        if (part := next(remaining, None)) is None:
            stack.pop()
            stack[-1][3].append(after(node, put_together(results)))
        elif (replacement := before(part)) is not None:
            results.append(replacement)
        else:
            parts, put_together = split(part)
            stack.append((part, put_together, iter(parts), []))
    return top[0]


def key_of(node: Object) -> tuple[type, int]:
    """A block's axis has its variable's identity, and a block its realization's."""
    return type(node), node._node.identity()


def post_order(
    root: Object, parts_of: Callable[[Any], Any] = lambda node: _parts(fields_of(node))
) -> Iterator[Any]:
    """Each node once, after its parts."""
    seen = set()
    stack = [(root, False)]
    while stack:
        node, parts_done = stack.pop()
        if parts_done:
            yield node
        elif (key := key_of(node)) not in seen:
            seen.add(key)
            stack.append((node, True))
            stack += [(part, False) for part in reversed(parts_of(node))]


def substitute(node: Any, vmap: Mapping[Any, Any]) -> Any:
    """The statement or expression with values in the place of variables, or buffers of buffers.

    Operations on a value of a wider type are done in that type.
    """
    if not vmap:
        return node
    done: dict[Any, Any] = {}
    for old, new in vmap.items():
        if not isinstance(old, Var | Buffer):
            raise InvalidInputError(f"substitute replaces variables and buffers, not {old!r}")
        done[old._node.kind(), old._node.identity()] = as_expr(new) if isinstance(old, Var) else new

    def remember(old: Object, new: Any) -> Any:
        done[old._node.kind(), old._node.identity()] = new
        return new

    def recall(old: Object) -> Any:
        # An axis goes by its variable, which two blocks may share.
        kind = old._node.kind()
        return None if kind == "IterVar" else done.get((kind, old._node.identity()))

    result = rewrite(node, recall, remember, take_apart)
    if isinstance(result, PrimExpr):
        result._tensors = {**node._tensors, **result._tensors}
    return result


def as_closed_function(node: PrimExpr | Stmt) -> _compiler.PrimFunc:
    """A function whose parameters are what the node uses but does not bind."""
    return _compiler.closure(node if isinstance(node, Stmt) else make("Evaluate", value=node))


def free_inputs(node: PrimExpr | Stmt) -> tuple[Buffer | Var, ...]:
    return as_closed_function(node).params

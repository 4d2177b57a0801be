"""Walks over Relay's expressions, with no recursion, since a chain may be long."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import Any

from tvm.compat._relay.expr import Expr, Function, If

Scope = tuple[tuple[If, int], ...]
"""The branches that enclose an expression, each as its place among a conditional's operands."""


def in_order(root: Expr, enters_functions: bool = True) -> Iterator[Expr]:
    """Each expression once, after its operands."""
    seen: set[Expr] = set()
    stack = [(root, False)]
    while stack:
        expr, operands_done = stack.pop()
        if operands_done:
            yield expr
        elif expr not in seen:
            seen.add(expr)
            operands = expr._operands if enters_functions else _own_operands(expr)
            stack += [(expr, True), *((each, False) for each in reversed(operands))]


def _own_operands(expr: Expr) -> Sequence[Expr]:
    return () if isinstance(expr, Function) else expr._operands


def with_operands(expr: Expr, operands: Sequence[Expr]) -> Any:
    """It is the same object if they are."""
    is_same = all(new is old for new, old in zip(operands, expr._operands, strict=True))
    return expr if is_same else expr._rebuilt(*operands)


def rewritten(root: Expr, rewrite: Callable[[Any], Expr]) -> Any:
    """`rewrite` is given each expression once, with its operands already rewritten."""
    done: dict[Expr, Expr] = {}
    for expr in in_order(root):
        done[expr] = rewrite(with_operands(expr, [done[each] for each in expr._operands]))
    return done[root]


def by_scope(body: Expr) -> dict[Scope, list[Expr]]:
    """One function's expressions in order, each in the innermost scope that holds all its uses."""
    order = list(in_order(body, enters_functions=False))
    scopes: dict[Expr, Scope] = {body: ()}
    for user in reversed(order):
        for place, operand in enumerate(_own_operands(user)):
            use = (*scopes[user], (user, place)) if isinstance(user, If) and place else scopes[user]
            pairs = zip(scopes.get(operand, use), use, strict=False)
            scopes[operand] = tuple(a for a, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    members = defaultdict(list)
    for expr in order:
        members[scopes[expr]].append(expr)
    return members

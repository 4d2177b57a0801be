"""Writes `Let`s and `If`s as statements."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from tvm.compat._relay.expr import Expr, If, Let, Var
from tvm.error import InvalidInputError


@dataclass
class _Scope:
    bindings: list[tuple[Var, Expr]] = field(default_factory=list)
    result: Expr | None = None
    open_if: tuple[Expr, Expr] | None = None
    """A condition and its true branch, until the other comes."""

    def as_expr(self) -> Expr:
        if self.result is None:
            raise InvalidInputError("a scope must end with ret, or with if_scope and else_scope")
        result = self.result
        for variable, value in reversed(self.bindings):
            result = Let(variable, value, result)
        return result


class ScopeBuilder:
    def __init__(self) -> None:
        self._scopes = [_Scope()]

    def let(self, var: Any, value: Expr) -> Var:
        """`var` is a variable, a name, or a name and a type."""
        if not isinstance(var, Var):
            var = Var(var) if isinstance(var, str) else Var(*var)
        self._scopes[-1].bindings.append((var, value))
        variable: Var = var
        return variable

    def ret(self, value: Expr) -> None:
        if self._scopes[-1].result is not None:
            raise InvalidInputError("this scope has its result already")
        self._scopes[-1].result = value

    @contextmanager
    def if_scope(self, cond: Expr) -> Iterator[None]:
        self._scopes.append(_Scope())
        yield
        true_branch = self._scopes.pop().as_expr()
        self._scopes[-1].open_if = cond, true_branch

    @contextmanager
    def else_scope(self) -> Iterator[None]:
        if (open_if := self._scopes[-1].open_if) is None:
            raise InvalidInputError("else_scope must follow if_scope")
        self._scopes.append(_Scope())
        yield
        self.ret(If(*open_if, self._scopes.pop().as_expr()))

    def get(self) -> Expr:
        if len(self._scopes) > 1:
            raise InvalidInputError("get must be called outside if_scope and else_scope")
        return self._scopes[0].as_expr()

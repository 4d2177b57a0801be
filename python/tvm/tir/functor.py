"""Visitors and mutators with a method for each kind of node, such as `visit_for_`."""

import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from tvm.error import InvalidInputError
from tvm.tir._expr import PrimExpr
from tvm.tir._node import Stmt
from tvm.tir.stmt_functor import _as_root, _take_apart

__all__ = ["PyStmtExprMutator", "PyStmtExprVisitor", "mutator", "visitor"]

_Class = TypeVar("_Class", bound=type)
# Releases from 0.24 on have these names, and a subclass may override either.
_LATER_NAMES = {"visit_block_": "visit_sblock_", "visit_block_realize_": "visit_sblock_realize_"}


def _method_for(cls: type) -> str:
    return f"visit_{re.sub('(?<=[a-z])(?=[A-Z])', '_', cls.__name__).lower()}_"


def _descendants(cls: Any) -> Iterator[type]:
    for subclass in cls.__subclasses__():
        yield subclass
        yield from _descendants(subclass)


class _Functor:
    def visit_stmt(self, stmt: Stmt) -> Any:
        """Calls the method for the statement's kind."""
        return self._dispatch(stmt)

    def visit_expr(self, expr: PrimExpr) -> Any:
        """Calls the method for the expression's kind."""
        return self._dispatch(expr)

    def _dispatch(self, node: Any) -> Any:
        classes = type(_as_root(node)).__mro__
        name = next(name for name in map(_method_for, classes) if hasattr(self, name))
        return getattr(self, name)(node)

    def _visit(self, child: Any) -> Any:
        return self.visit_stmt(child) if isinstance(child, Stmt) else self.visit_expr(child)

    def _default(self, op: Any) -> Any:
        raise NotImplementedError


def _calling(name: str) -> Callable[[_Functor, Any], Any]:
    return lambda self, op: getattr(self, name)(op)


for _kind in (*_descendants(Stmt), *_descendants(PrimExpr)):
    if _kind.__module__.startswith("tvm.tir") and not _kind.__name__.startswith("_"):
        setattr(_Functor, _method_for(_kind), _calling("_default"))
for _earlier, _later in _LATER_NAMES.items():
    setattr(_Functor, _earlier, _calling(_later))
    setattr(_Functor, _later, _calling("_default"))


class PyStmtExprVisitor(_Functor):
    """By default, each method visits the node's children."""

    def _default(self, op: Any) -> None:
        for child in _take_apart(op)[0]:
            self._visit(child)


class PyStmtExprMutator(_Functor):
    """Each method returns the node's replacement: by default, itself with its children's."""

    def _default(self, op: Any) -> Any:
        children, put_together = _take_apart(op)
        replacements = [self._visit(child) for child in children]
        for child, replacement in zip(children, replacements, strict=True):
            if replacement is None:
                raise InvalidInputError(f"{_method_for(type(child))} must return a node, not None")
        return put_together(replacements)


def visitor(cls: _Class) -> _Class:
    """Upstream needs this decorator on a subclass. Here it changes nothing."""
    return cls


mutator = visitor

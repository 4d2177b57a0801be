"""`@T.prim_func` and its like, which are how a dialect joins the parser."""

from __future__ import annotations

import ast
import copy
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any

from tvm.error import InvalidInputError
from tvm.script._core.parser import Parser, open_function


class FunctionDecorator:
    """Used as `@decorator` or `@decorator(**options)`, in Python and in `from_source`.

    `parse(parser, node, **options)` turns a `def` into a function of the IR. In a module, its name
    is that of the `def`, or the option `name`. Where `is_member` is false it gives something else,
    such as a macro, that is only bound to the name. `expand(parser, node, *args)` is a call of it
    from a function of the loop IR.
    """

    def __init__(
        self,
        parse: Callable[..., Any],
        *,
        is_member: bool = True,
        expand: Callable[..., Any] | None = None,
    ) -> None:
        self._parse, self._is_member, self._expand = parse, is_member, expand
        self._options: dict[str, Any] = {}
        self.__doc__ = parse.__doc__

    def __call__(self, func: Any = None, **options: Any) -> Any:
        known = list(inspect.signature(self._parse).parameters)[2:]
        if unknown := options.keys() - set(known):
            raise InvalidInputError(f"there is no option {min(unknown)}, only {', '.join(known)}")
        configured = copy.copy(self)
        configured._options = self._options | options
        if func is None:
            return configured
        if not isinstance(func, FunctionType):
            raise InvalidInputError(f"this decorator takes a function, not {func!r}")
        parser, node, parent = open_function(func)
        if _is_module(parser, parent):
            return func  # It is read with its module, when its neighbours are known.
        return configured._apply(parser, node)

    def _apply(self, parser: Parser, node: ast.FunctionDef) -> Any:
        with parser.blaming(node):
            own = parser.for_function() if self._is_member else parser
            return self._parse(own, node, **self._options)


def _is_module(parser: Parser, node: ast.AST) -> bool:
    for decorator in node.decorator_list if isinstance(node, ast.ClassDef) else ():
        named = decorator.func if isinstance(decorator, ast.Call) else decorator
        if getattr(named, "attr", getattr(named, "id", None)) in ("ir_module", "rewriter"):
            return True
    return False


def decorator_of(parser: Parser, node: ast.FunctionDef) -> FunctionDecorator:
    decorators = [parser.evaluate(each) for each in node.decorator_list]
    ours = [each for each in decorators if each is not staticmethod]
    if len(ours) != 1 or not isinstance(ours[0], FunctionDecorator):
        parser.fail(node, f"{node.name} needs one decorator, such as @T.prim_func or @T.macro")
    return ours[0]

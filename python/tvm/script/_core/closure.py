"""Lambdas and macros: pieces of a script that take arguments."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from inspect import Parameter, Signature
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tvm.script._core.evaluator import Evaluator


class Closure:
    """The parameters of a `def` or a `lambda`, and the names and the file around it."""

    def __init__(self, evaluator: Evaluator, node: ast.FunctionDef | ast.Lambda) -> None:
        self._evaluator, self._source = evaluator, evaluator.source
        self._names = evaluator.scopes.names
        self._signature = _signature(node.args, evaluator.evaluate)

    @contextmanager
    def entered(
        self, caller: Evaluator, args: Sequence[Any], options: Mapping[str, Any], hygienic: bool
    ) -> Iterator[None]:
        """Has `caller` see the arguments, and then the names around the definition or its own."""
        bound = self._signature.bind(*args, **options)
        bound.apply_defaults()
        saved = caller.source, caller.scopes.names
        outer = self._names if hygienic else caller.scopes.names
        caller.source, caller.scopes.names = self._source, outer.new_child(dict(bound.arguments))
        try:
            yield
        finally:
            caller.source, caller.scopes.names = saved

    def as_function(self, body: Callable[[], Any]) -> Callable[..., Any]:
        def function(*args: Any, **options: Any) -> Any:
            with self.entered(self._evaluator, args, options, hygienic=True):
                return body()

        function.__signature__ = self._signature  # type: ignore[attr-defined]
        return function


def _signature(args: ast.arguments, evaluate: Callable[[ast.expr], Any]) -> Signature:
    def parameter(arg: ast.arg, kind: Any, default: ast.expr | None = None) -> Parameter:
        return Parameter(arg.arg, kind, default=evaluate(default) if default else Parameter.empty)

    positional = [*args.posonlyargs, *args.args]
    defaults = [None] * (len(positional) - len(args.defaults)) + args.defaults
    parameters = [
        parameter(arg, Parameter.POSITIONAL_OR_KEYWORD, default)
        for arg, default in zip(positional, defaults, strict=True)
    ]
    if args.vararg:
        parameters.append(parameter(args.vararg, Parameter.VAR_POSITIONAL))
    for arg, default in zip(args.kwonlyargs, args.kw_defaults, strict=True):
        parameters.append(parameter(arg, Parameter.KEYWORD_ONLY, default))
    if args.kwarg:
        parameters.append(parameter(args.kwarg, Parameter.VAR_KEYWORD))
    return Signature(parameters)

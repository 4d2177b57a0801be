"""`@R.function` and `@R.macro`, and the functions of `R` that act on the one being read."""

import ast
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tvm import relax
from tvm.error import InvalidInputError
from tvm.ir import IRModule
from tvm.ir._node import Attrs
from tvm.relax._expr import Var
from tvm.relax._function import Function
from tvm.relax._inference import matched_sizes, size_variables, without_sizes
from tvm.relax._well_formed import violations
from tvm.script._core import FunctionDecorator, Parser
from tvm.script._core.closure import Closure
from tvm.script._core.decorator import decorator_of
from tvm.script._core.module import parse_class
from tvm.script._relax import annotations
from tvm.script._relax.expressions import RelaxParser
from tvm.script._relax.statements import StatementReader, declares_range

_open_function: ContextVar["_FunctionReader | None"] = ContextVar("function", default=None)


@contextmanager
def _setting(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


class _FunctionReader:
    """Reads a function and those nested in it, which share its sizes."""

    def __init__(self, parser: Parser, check_well_formed: bool) -> None:
        self.parser, self._check_well_formed = RelaxParser(parser), check_well_formed
        self.statements = StatementReader(self.parser, self._read_nested)
        self.attrs: dict[str, Any] = {}

    def read_top(self, node: ast.FunctionDef, is_pure: bool, attrs: dict[str, Any]) -> Function:
        with _setting(_open_function, self), _setting(annotations.current_parser, self.parser):
            self.statements.read_all(list(filter(declares_range, node.body)))
            function = self._read(node, is_pure, attrs, is_nested=False)
        for variable, message in violations(function) if self._check_well_formed else ():
            self.parser.fail(self.statements.places.get(variable, node), message)
        return function

    def _read_nested(self, node: ast.FunctionDef) -> Any:
        decorator = decorator_of(self.parser, node)
        if decorator._parse is not _parse_function:
            return decorator._apply(self.parser, node)
        for call in (each for each in ast.walk(node) if isinstance(each, ast.Call)):
            if getattr(call.func, "id", None) == node.name not in self.parser.scopes.names:
                advice = "Make it a function of the module"
                self.parser.fail(call, f"a local function cannot call itself. {advice}", True)
        return self._read(node, decorator._options.get("pure", True), {}, is_nested=True)

    def _read(
        self, node: ast.FunctionDef, is_pure: bool, attrs: dict[str, Any], is_nested: bool
    ) -> Function:
        outer_attrs, self.attrs = self.attrs, attrs
        with self.parser.scopes.nested():
            params = self._parameters(node)
            declared = self.statements.annotation(node.returns) if node.returns else None
            body, ending = self.statements.read_sequence(node.body)
        self.attrs = outer_attrs
        if ending.name is not None:
            self.parser.fail(node.body[-1], "a function must end with a return")
        if declared is not None:
            with self.parser.blaming(node.body[-1]):
                matched_sizes([declared], [body.struct_info])
            if self._check_well_formed and not is_nested:
                inner = set(size_variables(declared)) - set(size_variables(*params))
                declared = without_sizes(declared, inner)
        return Function(params, body, declared, is_pure, attrs)

    def _parameters(self, node: ast.FunctionDef) -> list[Var]:
        parser, args = self.parser, node.args
        if args.vararg or args.kwarg or args.kwonlyargs or args.posonlyargs or args.defaults:
            parser.fail(node, "a function takes only plain parameters, without defaults")
        parser.declare_ahead(node)
        params: dict[str, Var] = {}
        for arg in args.args:
            if arg.annotation is None or arg.arg in params:
                parser.fail(arg, f"{arg.arg} needs a name of its own, and a type such as R.Tensor")
            param = params[arg.arg] = Var(arg.arg, self.statements.annotation(arg.annotation))
            self.statements.places[param] = arg
            parser.bind(arg.arg, param)
        return list(params.values())


def _parse_function(
    parser: Parser,
    node: ast.FunctionDef,
    pure: bool = True,
    private: bool = False,
    check_well_formed: bool = True,
    name: str | None = None,
) -> Function:
    """Turns a function into Relax. Its global_symbol is its name, unless it is `private`."""
    attrs = {} if private else {"global_symbol": node.name if name is None else name}
    return _FunctionReader(parser, check_well_formed).read_top(node, pure, attrs)


def _current(user: str) -> _FunctionReader:
    if (reader := _open_function.get()) is None:
        raise InvalidInputError(f"R.{user} can only be used in an @R.function")
    return reader


def func_attr(attrs: Mapping[str, Any]) -> None:
    """Gives attributes to the function."""
    _current("func_attr").attrs.update(Attrs(attrs))


def emit(value: Any, annotate_struct_info: Any = None) -> Var:
    """Binds a value, as an assignment does."""
    annotation = None if annotate_struct_info is None else annotations.read(annotate_struct_info)
    return _current("emit").statements.emit(value, annotation)


def rewriter(rewriter_mod: type | IRModule) -> Any:
    """Makes a rewriter of a class, or a module, with the functions `pattern` and `replacement`."""
    if not isinstance(rewriter_mod, IRModule):
        rewriter_mod = parse_class(rewriter_mod, sys._getframe(1))
    return relax.dpl.PatternMatchingRewriter.from_module(rewriter_mod)


class Macro:
    """Statements that are read again wherever they are called, and end with a return."""

    def __init__(self, parser: Parser, node: ast.FunctionDef, hygienic: bool = True) -> None:
        """The body sees the names around its definition, or unless `hygienic` around the call."""
        self._closure, self._body, self._hygienic = Closure(parser, node), node.body, hygienic

    def __call__(self, *args: Any, **options: Any) -> Any:
        reader = _current("macro")
        with self._closure.entered(reader.parser, args, options, self._hygienic):
            return reader.statements.read_macro(self._body)


function = FunctionDecorator(_parse_function)
macro = FunctionDecorator(Macro, is_member=False)

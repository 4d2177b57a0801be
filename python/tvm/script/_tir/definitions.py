"""`@T.prim_func` and `@T.macro`."""

import ast
from typing import Any

from tvm.error import UnsupportedError
from tvm.script._core import FunctionDecorator, Parser
from tvm.script._core.closure import Closure
from tvm.script._tir import buffers, types
from tvm.script._tir.signature import FunctionBuilder, current_function
from tvm.script._tir.statements import StatementReader
from tvm.tir import PrimFunc


def _read_parameters(function: FunctionBuilder, node: ast.FunctionDef) -> None:
    parser, args = function.parser, node.args
    if args.vararg or args.kwarg or args.kwonlyargs or args.posonlyargs or args.defaults:
        parser.fail(node, "a function takes only plain parameters, without defaults")
    parser.declare_ahead(node)
    function.params = [None] * len(args.args)
    names: set[str] = set()

    def is_buffer(entry: tuple[int, ast.arg]) -> bool:
        return getattr(getattr(entry[1].annotation, "func", None), "attr", None) == "Buffer"

    # A shape may name a scalar that comes after it.
    for position, arg in sorted(enumerate(args.args), key=is_buffer):
        if arg.annotation is None or arg.arg in names:
            parser.fail(arg, f"{arg.arg} needs a name of its own, and a type such as T.handle")
        names.add(arg.arg)
        with parser.blaming(arg.annotation):
            if isinstance(annotation := parser.evaluate(arg.annotation), types.Buffer):
                param: Any = buffers.parameter(annotation, arg.arg, position)
            else:
                param = types.variable_like(annotation, arg.arg)
        function.params[position] = param
        parser.bind(arg.arg, param)


def _parse_function(
    parser: Parser,
    node: ast.FunctionDef,
    private: bool = False,
    check_well_formed: bool = True,
    s_tir: bool = False,
    persistent: bool = False,
    name: str | None = None,
) -> PrimFunc:
    """Turns a function into a PrimFunc, whose global_symbol is its name unless it is `private`."""
    if persistent:
        raise UnsupportedError("prim_func: persistent is not supported")
    with FunctionBuilder(parser, check_well_formed) as function:
        if not private:
            function.attrs["global_symbol"] = node.name if name is None else name
        _read_parameters(function, node)
        value, statement = StatementReader(function).read_body(node.body)
        if statement is not None and value is not None:
            parser.fail(
                statement, "a PrimFunc returns nothing. Write to a buffer", unsupported=True
            )
        finished: PrimFunc = function.finish()
    return finished


class Macro:
    """Statements that are read again wherever they are called."""

    def __init__(self, parser: Parser, node: ast.FunctionDef, hygienic: bool = True) -> None:
        """The body sees the names around its definition, or unless `hygienic` around the call."""
        self._closure, self._body, self._hygienic = Closure(parser, node), node.body, hygienic

    def __call__(self, *args: Any, **options: Any) -> Any:
        function = current_function("macro")
        with self._closure.entered(function.parser, args, options, self._hygienic):
            return StatementReader(function).read_body(self._body)[0]


prim_func = FunctionDecorator(_parse_function)
macro = FunctionDecorator(Macro, is_member=False)

"""`@T.prim_func` and `@T.macro`."""

import ast
from typing import Any

from tvm.error import UnsupportedError
from tvm.script._core import FunctionDecorator, Parser
from tvm.script._core.closure import Closure
from tvm.script._tir import buffers, types
from tvm.script._tir.calls import expand_call, result_type
from tvm.script._tir.signature import FunctionBuilder, current_function, in_reading_order
from tvm.script._tir.statements import StatementReader
from tvm.tir import BufferStore, PrimFunc
from tvm.tir._builder import Scope
from tvm.tir._returns import RETURNS_LAST_PARAMETER, result_buffer


def _read_parameters(function: FunctionBuilder, node: ast.FunctionDef) -> None:
    parser = function.parser
    parser.declare_ahead(node)
    function.params = [None] * len(node.args.args)
    for position, arg in in_reading_order(parser, node):
        assert arg.annotation
        with parser.blaming(arg.annotation):
            if isinstance(annotation := parser.evaluate(arg.annotation), types.Buffer):
                param: Any = buffers.parameter(annotation, arg.arg, position)
            else:
                param = types.variable_like(annotation, arg.arg)
        function.params[position] = param
        parser.bind(arg.arg, param)


def _read_with_result(function: FunctionBuilder, body: list[ast.stmt], dtype: str) -> None:
    result = result_buffer(dtype)
    value = buffers.declare(types.Buffer((), dtype, scope="local"), "value")
    with Scope():
        StatementReader(function).read_function(body, value)
    function.emit(BufferStore(result, value[()], []))
    function.params.append(result)
    function.attrs[RETURNS_LAST_PARAMETER] = 1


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
        if dtype := result_type(parser, node):
            _read_with_result(function, node.body, dtype)
        else:
            StatementReader(function).read_function(node.body, None)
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
            return StatementReader(function).read_macro(self._body)


prim_func = FunctionDecorator(_parse_function, expand=expand_call)
macro = FunctionDecorator(Macro, is_member=False)

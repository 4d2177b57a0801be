"""Relax as TVMScript, which `@R.function` reads back."""

from typing import Any

from tvm.ir._node import Node
from tvm.relax._expr import Var
from tvm.relax._function import Function
from tvm.relax._printing.statements import StatementPrinter


def script(node: Node, show_meta: bool = True, name: str | None = None, **options: Any) -> str:
    """Upstream's other options only change how it looks."""
    if isinstance(node, Var):
        return node.name_hint
    printer = StatementPrinter(show_meta, in_module=False)
    if isinstance(node, Function):
        printer.write_top_function(name or str(node.attrs.get("global_symbol", "main")), node)
    else:
        printer.write_fragment(node)
    return "\n".join(printer.lines)


def function_script(function: Function, name: str, show_meta: bool = True) -> str:
    """As a member of a class that is called Module."""
    printer = StatementPrinter(show_meta, in_module=True)
    printer.write_top_function(name, function)
    return "\n".join(printer.lines)

"""Relax as text."""

from typing import Any

from tvm.ir._node import Node
from tvm.relax._constant import Constant
from tvm.relax._expr import Var
from tvm.relax._function import Function


def script(node: Node, **options: Any) -> str:
    if isinstance(node, Var):
        return node.name_hint
    if isinstance(node, Constant):
        return f"Constant({node.struct_info})"
    fields = ", ".join(map(repr, node._saved_fields().values()))
    return f"{type(node).__name__}({fields})"


def function_script(function: Function, name: str, show_meta: bool) -> str:
    return f"{name} = {script(function)}"

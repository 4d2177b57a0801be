"""The part of the TVMScript parser that knows no IR but its integer expressions.

A dialect is a `FunctionDecorator` around a function that turns a `def` into IR.
"""

from tvm.script._core.decorator import FunctionDecorator
from tvm.script._core.module import ModuleScope, from_source, ir_module
from tvm.script._core.parser import Parser

__all__ = ["FunctionDecorator", "ModuleScope", "Parser", "from_source", "ir_module"]

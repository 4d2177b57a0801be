"""Passes over modules, and the context that decides which of them run and who watches."""

from tvm.transform._context import PassContext
from tvm.transform._pass import ModulePass, Pass, PassInfo, PrintIR, Sequential, module_pass

__all__ = ["ModulePass", "Pass", "PassContext", "PassInfo", "PrintIR", "Sequential", "module_pass"]

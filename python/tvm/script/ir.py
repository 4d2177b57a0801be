"""`I`: the names with which TVMScript writes a module."""

from tvm.script._core.module import ir_module, module_attrs

__all__ = ["ir_module", "module_attrs"]

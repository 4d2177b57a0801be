"""What the compiler returns."""

import os
from typing import Any

from tvm._runtime import Module, PackedFunc
from tvm.runtime._module import refuse_relinking

__all__ = ["Executable"]


class Executable:
    """A compiled library, to run in this process or to export.

    Its kernels are called as `executable(...)` or `executable[name](...)`. Its graph functions run
    through `tvm.relax.VirtualMachine`.
    """

    def __init__(self, mod: Module) -> None:
        self.mod = mod

    def jit(self, *, force_recompile: bool = False, **options: Any) -> Module:
        """The module that runs in this process. It holds the very code that is exported."""
        refuse_relinking("jit", **options)
        return self.mod

    def export_library(self, file_name: str | os.PathLike[str], **options: Any) -> None:
        """Writes a file for `load_module`. If that fails, a file already there is left whole."""
        self.mod.export_library(file_name, **options)

    def __getitem__(self, name: str) -> PackedFunc:
        self._refuse_graph_function(name)
        return self.mod[name]

    def __call__(self, *args: Any) -> Any:
        try:
            return self.mod(*args)
        except AttributeError:
            self._refuse_graph_function("main")
            raise

    def _refuse_graph_function(self, name: str) -> None:
        if not self.mod.implements_function(name) and self.mod.implements_function("__vm"):
            raise AttributeError(
                f'there is no kernel "{name}". To run a model, call '
                'tvm.relax.VirtualMachine(executable, tvm.cpu())["main"]'
            ) from None

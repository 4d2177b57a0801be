"""Tensors, parameters and modules."""

from tvm.relax.frontend.nn._module import Module, ModuleDict, ModuleList
from tvm.relax.frontend.nn._tensor import (
    Parameter,
    Tensor,
    get_default_dtype,
    set_default_dtype,
    wrap_nested,
)

__all__ = [
    "Module",
    "ModuleDict",
    "ModuleList",
    "Parameter",
    "Tensor",
    "get_default_dtype",
    "set_default_dtype",
    "wrap_nested",
]

"""Importing a traced module, by exporting it."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, SupportsIndex

import torch

from tvm.error import InvalidInputError, UnsupportedError
from tvm.ir import IRModule
from tvm.relax.frontend.torch._program import from_exported_program
from tvm.relax.frontend.torch._tensors import DTYPES

_EXAMPLE_SIZE = 32
"""What a symbolic dimension is traced with. It survives five halvings, as image models make."""


def from_fx(
    model: torch.nn.Module,
    input_info: Sequence[tuple[Sequence[Any], Any]],
    *,
    keep_params_as_input: bool = False,
    unwrap_unit_return_tuple: bool = False,
    no_bind_return_tuple: bool = False,
    custom_convert_map: Mapping[str, Callable[..., Any]] | None = None,
    default_image_layout: str = "NCHW",
) -> IRModule:
    """Imports the result of `torch.fx.symbolic_trace`, given a shape and a dtype for each input.

    A dimension that is a name or a `tir.Var` is symbolic. The function returns a tuple only if
    the model does. The options are as for `from_exported_program`.
    """
    if default_image_layout != "NCHW":
        raise UnsupportedError(f"PyTorch's images are NCHW, and not {default_image_layout!r}")
    if not isinstance(model, torch.nn.Module):
        raise InvalidInputError(f"from_fx takes a module, but was given a {type(model).__name__}")
    device = next(model.parameters(), torch.empty(0)).device
    examples, dynamic = [], torch.export.ShapesCollection()
    for shape, dtype in input_info:
        name = str(dtype).removeprefix("torch.")
        if name not in DTYPES:
            raise UnsupportedError(f"the type {dtype} is not supported")
        sizes = [_fixed_size(size) for size in shape]
        traced = [_EXAMPLE_SIZE if size is None else size for size in sizes]
        examples.append(torch.zeros(traced, dtype=getattr(torch, name), device=device))
        dynamic[examples[-1]] = {
            axis: torch.export.Dim.DYNAMIC for axis, size in enumerate(sizes) if size is None
        }
    program = torch.export.export(model, tuple(examples), dynamic_shapes=dynamic, strict=False)
    return from_exported_program(
        program,
        keep_params_as_input=keep_params_as_input,
        unwrap_unit_return_tuple=unwrap_unit_return_tuple or program.call_spec.out_spec.is_leaf(),
        no_bind_return_tuple=no_bind_return_tuple,
        custom_convert_map=custom_convert_map,
    )


def _fixed_size(size: Any) -> int | None:
    if isinstance(size, str) or hasattr(size, "name"):
        return None
    if not isinstance(size, SupportsIndex) or operator.index(size) < 0:
        raise InvalidInputError(f"input_info has the dimension {size!r}")
    return operator.index(size)

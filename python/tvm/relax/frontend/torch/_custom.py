"""Calls the converters of a `custom_convert_map`, and users' registered definitions."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.definition import TracedCall
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend._registry import trace
from tvm.relax.frontend.torch._call import Call


class _BlockBuilder:
    def __init__(self, call: Call) -> None:
        self._call = call

    def emit_te(self, func: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Applies a function of te tensors, and gives the value or values of its result."""
        return _terms(self._call, TracedCall(func, args, kwargs).emit(self._call.builder))


class _Importer:
    """The second argument of a user's converter."""

    def __init__(self, call: Call, env: Mapping[torch.fx.Node, Any]) -> None:
        self.env, self.block_builder = env, _BlockBuilder(call)

    def retrieve_args(self, node: torch.fx.Node) -> list[Any]:
        return list(torch.fx.node.map_arg(node.args, self.env.__getitem__))


def apply_converter(
    call: Call, converter: Callable[..., Any], node: torch.fx.Node, env: Mapping[Any, Any]
) -> Any:
    return _checked(call, converter(node, _Importer(call, env)), node.meta.get("val"))


def apply_registered(call: Call, node: torch.fx.Node, arguments: Sequence[Any]) -> Any:
    """The definition is called as the schema says, with every default filled in."""
    pairs = list(zip(node.target._schema.arguments, arguments, strict=True))
    args = [value for formal, value in pairs if not formal.kwarg_only]
    kwargs = {formal.name: value for formal, value in pairs if formal.kwarg_only}
    result = trace(str(node.target), args, kwargs).emit(call.builder)
    return _checked(call, _terms(call, result), node.meta.get("val"))


def _terms(call: Call, result: GraphValue | list[GraphValue]) -> Term | list[Term]:
    return [Term(call, y) for y in result] if isinstance(result, list) else Term(call, result)


def _checked(call: Call, result: Any, example: Any) -> Any:
    """Sizes are compared later, as for every operator."""
    if isinstance(example, Sequence):
        if not isinstance(result, Sequence) or len(result) != len(example):
            raise InvalidInputError(f"it must be converted to {len(example)} results")
        return [_checked(call, *pair) for pair in zip(result, example, strict=True)]
    if not isinstance(example, torch.Tensor):
        return result
    if not isinstance(result, Term):
        raise InvalidInputError(f"it must be converted to a tensor, not {result!r}")
    if result.value.rank != example.ndim:
        raise InvalidInputError(
            f"it was converted to the shape {result.shape}, but has {list(example.shape)}"
        )
    return result

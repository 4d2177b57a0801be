"""Which operators are converted as they are, and how the rest are broken down into those."""

import operator
from collections.abc import Callable, Container
from typing import Any

import torch

from tvm.relax.frontend._registry import is_registered
from tvm.relax.frontend._survey import UnsupportedNodes
from tvm.relax.frontend.torch._numbers import ARITHMETIC
from tvm.relax.frontend.torch._operators import CONVERTERS

_STRUCTURAL = (operator.getitem, torch.ops.higher_order.cond, torch.ops.higher_order.while_loop)


def name_of(target: Any) -> str:
    """Such as "aten.add.Tensor"."""
    is_operator = isinstance(target, torch._ops.OpOverload)
    return str(target) if is_operator else getattr(target, "__name__", str(target))


def key_in(custom: Container[str], target: Any) -> str | None:
    """The name by which a `custom_convert_map` has an operator, which may be shortened."""
    if not isinstance(target, torch._ops.OpOverload):
        return None
    names = (str(target), target.__name__, target.overloadpacket.__name__)
    return next((name for name in names if name in custom), None)


def is_converted(target: Any, custom: Container[str] = ()) -> bool:
    if key_in(custom, target) or is_registered(str(target)) or str(target) in CONVERTERS:
        return True
    return target in _STRUCTURAL or target in ARITHMETIC


def decompositions(custom: Container[str] = ()) -> dict[Any, Callable[..., Any]]:
    """PyTorch's rules for reaching Core ATen, but for the operators that have a converter."""
    rules = torch.export.default_decompositions().items()
    return {op: rule for op, rule in rules if not is_converted(op, custom)}


def unsupported_nodes(
    module: torch.fx.GraphModule, custom: Container[str] = ()
) -> UnsupportedNodes:
    graphs = [each.graph for each in module.modules() if isinstance(each, torch.fx.GraphModule)]
    return [
        (name_of(node.target), f'"{node.name}"')
        for graph in graphs
        for node in graph.nodes
        if node.op.startswith("call") and not is_converted(node.target, custom)
    ]

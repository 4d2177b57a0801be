"""Which operators are converted as they are, and how the rest are broken down into those."""

import operator
from collections import defaultdict
from collections.abc import Callable, Container
from typing import Any

import torch

from tvm.error import UnsupportedError
from tvm.relax.frontend._registry import is_registered
from tvm.relax.frontend.torch._numbers import ARITHMETIC
from tvm.relax.frontend.torch._operators import CONVERTERS

_NAMES_SHOWN = 5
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


def unsupported_operators(module: torch.fx.GraphModule, custom: Container[str] = ()) -> list[str]:
    """A line for each, with the names of its nodes."""
    unsupported = defaultdict(list)
    for each in module.modules():
        for node in each.graph.nodes if isinstance(each, torch.fx.GraphModule) else []:
            if node.op.startswith("call") and not is_converted(node.target, custom):
                unsupported[name_of(node.target)].append(f'"{node.name}"')
    lines = []
    for name, nodes in sorted(unsupported.items()):
        more = f" and {len(nodes) - _NAMES_SHOWN} more" if len(nodes) > _NAMES_SHOWN else ""
        lines.append(f"{name}: {', '.join(nodes[:_NAMES_SHOWN])}{more}")
    return lines


def require_supported(module: torch.fx.GraphModule, custom: Container[str] = ()) -> None:
    if lines := unsupported_operators(module, custom):
        raise UnsupportedError("\n  ".join(["the model uses unsupported operators:", *lines]))

"""Models written as classes, in the manner of PyTorch. docs/nn.md describes it."""

from typing import Any

from tvm.relax.frontend.nn import core, modules, op, spec
from tvm.relax.frontend.nn.core import *  # noqa: F403
from tvm.relax.frontend.nn.modules import *  # noqa: F403
from tvm.relax.frontend.nn.op import *  # noqa: F403
from tvm.relax.frontend.nn.visitor import Mutator

__all__ = ["Mutator", "core", "modules", "op", "spec", *core.__all__, *modules.__all__, *op.__all__]

_ADVICE = {
    "llm": "Use nn.KVCache, with nn.op.scaled_dot_product_attention",
    "ExternModule": "Register a packed function, and call it with nn.op.extern",
    "ObjectModule": "Register a packed function, and call it with nn.op.extern",
    "SourceModule": "Register a packed function, and call it with nn.op.extern",
}


def __getattr__(name: str) -> Any:
    advice = _ADVICE.get(name, "docs/nn.md lists what there is")
    raise AttributeError(f"libtvm does not offer relax.frontend.nn.{name}. {advice}")

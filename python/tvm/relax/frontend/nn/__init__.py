"""Models written as classes, in the manner of PyTorch. docs/nn.md describes it."""

from typing import Any

from tvm.relax.frontend.nn import core, modules, op, spec
from tvm.relax.frontend.nn.core import *  # noqa: F403
from tvm.relax.frontend.nn.modules import *  # noqa: F403
from tvm.relax.frontend.nn.op import *  # noqa: F403

__all__ = ["core", "modules", "op", "spec", *core.__all__, *modules.__all__, *op.__all__]

_NO_EFFECTS = "Pass the cache as an input, and return its next value"
_ADVICE = {
    "Effect": _NO_EFFECTS,
    "KVCache": _NO_EFFECTS,
    "llm": _NO_EFFECTS,
    "IOEffect": "Use nn.op.print_",
    "ExternModule": "Register a packed function, and call it with nn.op.extern",
    "ObjectModule": "Register a packed function, and call it with nn.op.extern",
    "SourceModule": "Register a packed function, and call it with nn.op.extern",
}


def __getattr__(name: str) -> Any:
    advice = _ADVICE.get(name, "docs/nn.md lists what there is")
    raise AttributeError(f"libtvm does not offer relax.frontend.nn.{name}. {advice}")

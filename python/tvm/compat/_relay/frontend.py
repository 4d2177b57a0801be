"""Relay's importers. They give the same modules as Relax's do."""

from collections.abc import Mapping, Sequence
from typing import Any

import tvm
from tvm.compat._relay import ty
from tvm.error import UnsupportedError

__all__ = ["from_onnx"]


def from_onnx(
    model: Any,
    shape: Mapping[str, Sequence[Any]] | None = None,
    dtype: str | Mapping[str, str] = "float32",
    opset: int | None = None,
    freeze_params: bool = True,
    convert_config: Mapping[str, Any] | None = None,
    export_node_renamed_model_path: str | None = None,
) -> tuple[tvm.IRModule, dict[str, tvm.runtime.Tensor]]:
    """The module, and its weights by name unless they are frozen into it.

    `convert_config` chooses among Relay's operators, and so has no effect.
    """
    if export_node_renamed_model_path:
        raise UnsupportedError("from_onnx cannot honour export_node_renamed_model_path")
    shapes = {
        name: [
            f"{name}_{axis}" if size in (-1, ty.Any()) else size for axis, size in enumerate(each)
        ]
        for name, each in (shape or {}).items()
    }
    mod = tvm.relax.frontend.onnx.from_onnx(model, shapes, dtype, opset, not freeze_params)
    if freeze_params:
        return mod, {}
    mod, detached = tvm.relax.frontend.detach_params(mod)
    weights = detached.get("main", [])
    names = [each.name_hint for each in mod["main"].params]
    return mod, dict(zip(names[len(names) - len(weights) :], weights, strict=True))

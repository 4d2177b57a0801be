"""The passes that a caller of `compile` asks for. They run before the compiler's own steps."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import tvm
from tvm.error import InvalidInputError, UnsupportedError

if TYPE_CHECKING:
    from tvm.ir import IRModule

Pipeline = str | Callable[..., Any] | None


def run_pipelines(mod: IRModule, relax_pipeline: Pipeline, tir_pipeline: Pipeline) -> IRModule:
    """The default of either is to leave everything to the compiler."""
    if relax_pipeline not in (None, "default", "default_build"):
        if isinstance(relax_pipeline, str):
            relax_pipeline = tvm.relax.get_pipeline(relax_pipeline)
        mod = _run("relax_pipeline", relax_pipeline, mod)
    if tir_pipeline not in (None, "default"):
        _require_only_kernels("tir_pipeline", mod)
        mod = _run("tir_pipeline", tir_pipeline, mod)
    return mod


def run_lower_passes(mod: IRModule) -> IRModule:
    """Those of the current PassContext, in the order of their phases."""
    from tvm.transform._context import ADD_LOWER_PASS

    listed = tvm.transform.PassContext.current().config.get(ADD_LOWER_PASS)
    if not listed:
        return mod
    for entry in listed:
        if not (isinstance(entry, tuple | list) and len(entry) == 2 and isinstance(entry[0], int)):
            raise InvalidInputError(f"{ADD_LOWER_PASS} takes (phase, pass) pairs, not {entry!r}")
    _require_only_kernels(ADD_LOWER_PASS, mod)
    in_order = [each for _, each in sorted(listed, key=lambda entry: entry[0])]
    return tvm.transform.Sequential(in_order, name=ADD_LOWER_PASS)(mod)


def _run(argument: str, pipeline: Pipeline, mod: IRModule) -> IRModule:
    if not callable(pipeline):
        raise UnsupportedError(f'{argument} is {pipeline!r}, but must be "default" or a pass')
    result = pipeline(mod)
    if not isinstance(result, tvm.IRModule):
        raise InvalidInputError(f"{argument} must give an IRModule, not a {type(result).__name__}")
    return result


def _require_only_kernels(argument: str, mod: IRModule) -> None:
    if not all(isinstance(each, tvm.tir.PrimFunc) for each in mod.functions.values()):
        raise UnsupportedError(
            f"{argument} cannot reach the kernels that the compiler makes for a graph. Apply the "
            "pass to the module yourself, after relax.transform.LegalizeOps"
        )

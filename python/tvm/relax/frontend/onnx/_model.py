"""From a model file to a module: opening the model, and checking it as a whole."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
import onnx.inliner

from tvm._compiler import GraphBuilder
from tvm.error import InvalidInputError, UnsupportedError
from tvm.ir import IRModule
from tvm.relax.frontend.onnx import _inputs
from tvm.relax.frontend.onnx._file import read_model
from tvm.relax.frontend.onnx._graph import Scope
from tvm.relax.frontend.onnx._node import STANDARD_DOMAINS, name_of
from tvm.relax.frontend.onnx._operators import CONVERTERS
from tvm.relax.frontend.onnx._order import all_nodes
from tvm.relax.frontend.onnx._tensors import TensorReader, constant

OLDEST_OPSET = 7
"""Before it, broadcasting followed other rules."""
NAMES_SHOWN = 5


def from_onnx(
    model: onnx.ModelProto | str | os.PathLike[str],
    shape_dict: Mapping[str, Sequence[Any]] | None = None,
    dtype_dict: str | Mapping[str, str] | None = "float32",
    opset: int | None = None,
    keep_params_in_input: bool = False,
    sanitize_input_names: bool = True,
) -> IRModule:
    """Imports a model, given as a path or a ModelProto, as the function "main" of a module.

    `shape_dict` and `dtype_dict` replace what the model declares of its inputs. A dimension is a
    number or a name. A `dtype_dict` that is one name is for inputs that declare none. `opset`
    replaces the model's. With `keep_params_in_input` the weights are further inputs, whose values
    `detach_params` gives. With `sanitize_input_names` an input such as `input.1` can also be
    passed as `input_1`.
    """
    file = None
    if isinstance(model, str | os.PathLike):
        model, file = read_model(Path(model))
    if not isinstance(model, onnx.ModelProto):
        raise InvalidInputError(
            f"the model must be a path or an onnx.ModelProto, but is a {type(model).__name__}"
        )
    if not model.graph.output:
        subject = file.path if file else "this"
        raise InvalidInputError(f"{subject} is not an ONNX model: it has no graph outputs")
    if model.functions:
        model = _inline_functions(model)
    graph = model.graph
    _refuse_unsupported_operators(graph)
    _refuse_damaged_names(graph)

    tensors = TensorReader(file)
    builder = GraphBuilder()
    inputs = _inputs.declared(graph, shape_dict or {}, dtype_dict)
    weights = []
    for tensor in _inputs.weights(graph) if keep_params_in_input else []:
        weights.append(constant(tensors.array(tensor), tensor.name))
        inputs.append(_inputs.Input(tensor.name, weights[-1].dtype, weights[-1].shape))
    arguments = {
        each.name: builder.parameter(
            _inputs.sanitized(each.name) if sanitize_input_names else each.name,
            each.dtype,
            each.shape,
        )
        for each in inputs
    }
    results = Scope(_opset_of(model, opset), tensors).convert(graph, builder, arguments)
    output_names = [output.name for output in graph.output]
    return IRModule({"main": builder.finish(results, list(arguments), output_names, weights)})


def _inline_functions(model: onnx.ModelProto) -> onnx.ModelProto:
    try:
        return onnx.inliner.inline_local_functions(model)
    except (RuntimeError, onnx.checker.ValidationError) as error:
        raise InvalidInputError(f"the model's own functions are invalid: {error}") from None


def _opset_of(model: onnx.ModelProto, override: int | None) -> int:
    declared = [each.version for each in model.opset_import if each.domain in STANDARD_DOMAINS]
    if override is None and not declared:
        raise InvalidInputError("the model declares no ONNX opset: it may be truncated")
    opset = max(declared) if override is None else override
    if opset < OLDEST_OPSET:
        raise UnsupportedError(
            f"the model has opset {opset}, and the oldest that is supported is {OLDEST_OPSET}: "
            "convert it with onnx.version_converter"
        )
    if opset > onnx.defs.onnx_opset_version():
        raise UnsupportedError(
            f"the model has opset {opset}, which onnx {onnx.__version__} does not know: upgrade it"
        )
    return opset


def _refuse_unsupported_operators(graph: onnx.GraphProto) -> None:
    unsupported = defaultdict(list)
    for node in all_nodes(graph):
        if node.domain not in STANDARD_DOMAINS:
            unsupported[f"{node.domain}.{node.op_type}"].append(name_of(node))
        elif node.op_type not in CONVERTERS:
            unsupported[node.op_type].append(name_of(node))
    lines = []
    for operator, names in sorted(unsupported.items()):
        more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
        lines.append(f"  {operator}: {', '.join(names[:NAMES_SHOWN])}{more}")
    if lines:
        raise UnsupportedError("\n".join(["the model uses unsupported operators:", *lines]))


def _refuse_damaged_names(graph: onnx.GraphProto) -> None:
    names = [each.name for each in (*graph.input, *graph.output, *graph.initializer)]
    names += [dim.dim_param for value in graph.input for dim in value.type.tensor_type.shape.dim]
    for name in names:
        if isinstance(name, bytes):  # As protobuf gives a string that it cannot decode.
            raise InvalidInputError(f"the model is damaged: the name {name!r} is not UTF-8")

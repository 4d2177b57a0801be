"""From a model to a module."""

from collections.abc import Mapping, Sequence
from typing import Any

import onnx

from tvm._compiler import GraphBuilder
from tvm.ir import IRModule
from tvm.relax._imported import ImportedFunction
from tvm.relax.frontend._lowering.randomness import Randomness
from tvm.relax.frontend._survey import UnsupportedNodes, refuse_any
from tvm.relax.frontend.onnx import _boundary, _inputs
from tvm.relax.frontend.onnx._graph import Scope
from tvm.relax.frontend.onnx._node import name_of
from tvm.relax.frontend.onnx._open import ModelSource, OpenModel, open_model
from tvm.relax.frontend.onnx._operators import CONVERTERS
from tvm.relax.frontend.onnx._order import all_nodes
from tvm.relax.frontend.onnx._schemas import operator_of
from tvm.relax.frontend.onnx._tensors import constant
from tvm.relax.frontend.onnx._user_operators import is_users


def from_onnx(
    model: ModelSource,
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
    return import_model(
        open_model(model, opset), shape_dict, dtype_dict, keep_params_in_input, sanitize_input_names
    )


def import_model(
    model: OpenModel,
    shape_dict: Mapping[str, Sequence[Any]] | None = None,
    dtype_dict: str | Mapping[str, str] | None = "float32",
    keep_params_in_input: bool = False,
    sanitize_input_names: bool = True,
) -> IRModule:
    graph, tensors = model.proto.graph, model.tensors
    refuse_any(unsupported_nodes(graph))

    builder = GraphBuilder()
    inputs = _inputs.declared(graph, shape_dict or {}, dtype_dict)
    weights = []
    for tensor in _inputs.weights(graph) if keep_params_in_input else []:
        weights.append(constant(tensors.array(tensor), tensor.name))
        inputs.append(_inputs.Input(tensor.name, weights[-1].dtype, weights[-1].shape))
    arguments = {
        each.name: _boundary.receive(
            builder, each, _inputs.sanitized(each.name) if sanitize_input_names else each.name
        )
        for each in inputs
    }
    randomness = Randomness(builder)
    scope = Scope(model.opset, tensors, randomness, model.user_operators)
    outputs = scope.convert(graph, builder, arguments)
    input_names = [name for each in inputs for name in _boundary.input_names(each)]
    output_names, results = [], []
    for output, value in zip(graph.output, outputs, strict=True):
        for name, result in _boundary.send(builder, output.name, value):
            output_names.append(name)
            results.append(result)
    states, next_states = randomness.states()
    main = builder.finish(results + next_states, input_names, output_names, weights, states)
    return IRModule({"main": ImportedFunction(main)})


def is_supported(node: onnx.NodeProto) -> bool:
    return operator_of(node) in CONVERTERS or is_users(node)


def unsupported_nodes(graph: onnx.GraphProto) -> UnsupportedNodes:
    return [(operator_of(x), name_of(x)) for x in all_nodes(graph) if not is_supported(x)]

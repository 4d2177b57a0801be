"""From an exported program to a module."""

from collections.abc import Callable, Container, Mapping
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind

from tvm._compiler import GraphBuilder
from tvm.error import InvalidInputError, UnsupportedError
from tvm.ir import IRModule
from tvm.relax._imported import ImportedFunction
from tvm.relax.frontend._lowering.emitter import Emitter
from tvm.relax.frontend._lowering.randomness import Randomness
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend._survey import refuse_any
from tvm.relax.frontend.torch._call import Scope
from tvm.relax.frontend.torch._graph import convert
from tvm.relax.frontend.torch._guards import require_guards
from tvm.relax.frontend.torch._inputs import Inputs
from tvm.relax.frontend.torch._support import decompositions, unsupported_nodes
from tvm.relax.frontend.torch._tensors import constant
from tvm.runtime._containers import ALONE_IN_TUPLE


def from_exported_program(
    exported_program: ExportedProgram,
    *,
    keep_params_as_input: bool = False,
    unwrap_unit_return_tuple: bool = False,
    no_bind_return_tuple: bool = False,
    custom_convert_map: Mapping[str, Callable[..., Any]] | None = None,
    run_ep_decomposition: bool = True,
) -> IRModule:
    """Imports the result of `torch.export.export` as the function "main" of a module.

    The function returns a flat tuple, or with `unwrap_unit_return_tuple` a sole output bare. A
    tuple is never bound to a name, so `no_bind_return_tuple` makes no difference.

    With `keep_params_as_input` the parameters and buffers are further inputs, whose values
    `detach_params` gives. Without `run_ep_decomposition` the graph is taken as it is.
    """
    if not isinstance(exported_program, ExportedProgram):
        raise InvalidInputError(
            "from_exported_program takes the result of torch.export.export, "
            f"but was given a {type(exported_program).__name__}"
        )
    custom = custom_convert_map or {}
    for name, converter in custom.items():
        if not isinstance(name, str) or not callable(converter):
            raise InvalidInputError(
                'custom_convert_map takes names such as "scale.default" to functions, '
                f"but has {name!r}: {converter!r}"
            )
    program = decomposed(exported_program, custom) if run_ep_decomposition else exported_program
    refuse_mutation(program)
    refuse_any(unsupported_nodes(program.graph_module, custom))

    emitter = Emitter(GraphBuilder())
    inputs = Inputs(emitter)
    nodes = program.graph.find_nodes(op="placeholder")
    specs = dict(zip(nodes, program.graph_signature.input_specs, strict=True))
    arguments = {
        node: inputs.declare(node.name, node.meta.get("val"))
        for node, spec in specs.items()
        if spec.kind == InputKind.USER_INPUT
    }
    user_inputs, weights = list(arguments.values()), []
    stored = {**program.state_dict, **program.constants}
    for node, spec in specs.items():
        if node in arguments or not node.users:
            continue
        if not isinstance(stored.get(spec.target), torch.Tensor):
            raise UnsupportedError(f'the model holds "{node.name}", which is not a tensor')
        value = constant(stored[spec.target], spec.target)
        arguments[node] = Term(emitter, value)
        if keep_params_as_input and spec.kind != InputKind.CONSTANT_TENSOR:
            weights.append(value)
            arguments[node] = inputs.parameter(node.name, value.dtype, value.shape)
    inputs.require_ranges(program.range_constraints)
    require_guards(emitter, program, user_inputs)

    builder = emitter.builder
    scope = Scope(inputs.symbols, Randomness(builder), custom)
    results = convert(program.graph_module, builder, [arguments.get(x) for x in nodes], scope)
    names = output_names(len(results), unwrap_unit_return_tuple)
    first_states, last_states = scope.randomness.states()
    function = builder.finish(results + last_states, inputs.names, names, weights, first_states)
    return IRModule({"main": ImportedFunction(function)})


def output_names(count: int, unwrap: bool) -> list[str]:
    if count == 1:
        return ["output" if unwrap else ALONE_IN_TUPLE]
    return [f"output[{n}]" for n in range(count)]


def decomposed(program: ExportedProgram, custom: Container[str] = ()) -> ExportedProgram:
    """Free of mutation, and in Core ATen but for the operators that have a converter."""
    result = program.run_decompositions(decompositions(custom))
    # The guards of a program that was loaded from a file would be lost.
    result._guards_code = program._guards_code
    return result


def refuse_mutation(program: ExportedProgram) -> None:
    effects = [
        f'"{spec.target or spec.arg.name}"'
        for spec in program.graph_signature.output_specs
        if spec.kind not in (OutputKind.USER_OUTPUT, OutputKind.TOKEN)
    ]
    if effects:
        raise UnsupportedError(
            f"the model changes {', '.join(effects)} in place, but inputs and buffers are "
            "read-only. Call eval() on a model that is training, or return the new values"
        )

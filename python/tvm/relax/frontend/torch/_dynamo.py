"""The back end of torch.compile.

PyTorch's AOTAutograd turns Dynamo's graph into ATen operators that mutate nothing, adds what it
assumed to Dynamo's guards, and applies the mutations to the inputs after each call.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch.export.exported_program import (
    _override_composite_implicit_decomp,
    _split_decomp_table_to_cia_and_python_decomp,
)

from tvm.error import UnsupportedError
from tvm.relax.frontend._survey import refuse_any
from tvm.relax.frontend.torch._dynamo_graph import DynamoGraph, Pass
from tvm.relax.frontend.torch._packing import Programs
from tvm.relax.frontend.torch._support import decompositions, is_converted, unsupported_nodes

_Function = Callable[..., Sequence[Any]]


def relax_dynamo(pipeline: Pass | str | None = None) -> Callable[..., _Function]:
    """A back end for `torch.compile`, for inference, on the device of the graph's tensors.

    `pipeline` is a pass, such as `ToMixedPrecision()`, to apply to each graph before compiling it.
    """
    if pipeline not in (None, "default") and not callable(pipeline):
        raise UnsupportedError(f'the pipeline is {pipeline!r}, but must be a pass or "default"')
    compiler = functools.partial(_compile, pipeline if callable(pipeline) else None)

    def backend(module: torch.fx.GraphModule, example_inputs: Sequence[Any]) -> _Function:
        outputs = module.graph.output_node().args[0]
        differentiable = [index for index, y in enumerate(outputs) if _requires_grad(y)]
        is_recorded = torch.is_grad_enabled() and _detach_inputs(module)
        # Unless they are overridden, linear, attention and the like fall apart as they are traced.
        composites, rules = _split_decomp_table_to_cia_and_python_decomp(decompositions())
        whole = {op: rule for op, rule in composites.items() if is_converted(op)}
        with _override_composite_implicit_decomp(whole):
            run = aot_autograd(fw_compiler=compiler, decompositions=rules)(module, example_inputs)
        return _refusing_gradients(run, differentiable) if is_recorded else run

    return backend


def _compile(pipeline: Pass | None, module: torch.fx.GraphModule, examples: Any) -> Any:
    refuse_any(unsupported_nodes(module))
    facts = torch._guards.TracingContext.get().fw_metadata
    weights = [
        index
        for index in facts.static_input_indices
        if index not in facts.mutated_inp_runtime_indices
        and torch.is_tensor(examples[index])
        and all(isinstance(size, int) for size in examples[index].shape)
    ]
    return Programs(DynamoGraph(module, pipeline), weights)


def _requires_grad(node: Any) -> bool:
    example = node.meta.get("example_value") if isinstance(node, torch.fx.Node) else None
    return getattr(example, "requires_grad", False)


def _detach_inputs(module: torch.fx.GraphModule) -> bool:
    """Leaves nothing to differentiate, so that no activation is kept. Gives whether there was."""
    graph = module.graph
    inputs = graph.find_nodes(op="placeholder")
    sources = list(filter(_requires_grad, inputs))
    for node in sources:
        with graph.inserting_after(inputs[-1]):
            detached = graph.call_method("detach", (node,))
        for user in list(node.users):
            if user is not detached:
                user.replace_input_with(node, detached)
    module.recompile()
    return bool(sources)


def _refusing_gradients(run: _Function, differentiable: Sequence[int]) -> _Function:
    """Models are often called outside no_grad() out of habit, so only a backward pass fails."""

    def call(*args: Any) -> Sequence[Any]:
        sources = [x for x in args if torch.is_tensor(x) and x.requires_grad]
        versions = [(x, x._version) for x in sources if not x.is_leaf]
        results = list(run(*args))
        marked = _NoGradient.apply([results[index] for index in differentiable], *sources)
        for index, y in zip(differentiable, marked, strict=True):
            results[index] = y
        for x, version in versions:
            if x._version != version:
                x.copy_(_NoGradient.apply([x.clone()], *sources)[0])
        return results

    return call


class _NoGradient(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, results: list[torch.Tensor], *sources: torch.Tensor) -> Any:
        return tuple(y.detach() for y in results)

    @staticmethod
    def backward(context: Any, *gradients: Any) -> None:
        raise UnsupportedError(
            'torch.compile\'s back end "tvm" is for inference, and computes no gradients. '
            "Train the model itself, or compile it with another back end"
        )

"""Compiles one of torch.compile's graphs into a function on PyTorch's tensors.

Later code may rely on an output's strides, and on what it shares memory with. So tensors cross in
the order in which their axes are stored, and views that could be noticed are taken by PyTorch.
"""

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch.fx import Node
from torch.utils.dlpack import to_dlpack

import tvm
from tvm._compiler import GraphBuilder
from tvm.error import UnsupportedError
from tvm.ir import IRModule
from tvm.relax._imported import ImportedFunction
from tvm.relax.frontend._lowering.emitter import Emitter
from tvm.relax.frontend._lowering.randomness import Randomness
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend.torch._call import Scope
from tvm.relax.frontend.torch._graph import convert
from tvm.relax.frontend.torch._inputs import Inputs
from tvm.relax.frontend.torch._tensors import constant

Pass = Callable[[IRModule], IRModule]
Program = Callable[[Sequence[Any]], Sequence[Any]]
"""From all of the graph's arguments to its outputs."""


class DynamoGraph:
    def __init__(self, module: torch.fx.GraphModule, pipeline: Pass | None) -> None:
        self._module, self._pipeline = module, pipeline
        self._inputs = module.graph.find_nodes(op="placeholder")
        self._outputs = module.graph.output_node().args[0]
        roots = _roots(self._outputs)
        self._viewed = {node: index for index, node in enumerate(self._inputs) if node in roots}
        self._computed = [node for node in roots if node not in self._viewed]
        module.graph.output_node().args = (self._computed,)
        examples = {node: node.meta.get("val") for node in (*self._inputs, *self._computed)}
        self._orders = {node: x.dim_order() for node, x in examples.items() if torch.is_tensor(x)}
        self._stored = {node: examples[node].permute(axes) for node, axes in self._orders.items()}
        self._device = _device_of(self._stored.values())
        self._is_on_cpu = self._device.type == "cpu"

    def compile(self, weights: Mapping[int, torch.Tensor]) -> Program:
        """With the values that these arguments have now."""
        module, passed, draws = self._import(weights)
        module = self._pipeline(module) if self._pipeline else module
        executable = tvm.compile(module, tvm.target.Target.from_device(self._device))
        function = tvm.relax.VirtualMachine(executable, self._device)["main"]

        def run(args: Sequence[Any]) -> Sequence[Any]:
            inputs = [self._argument(self._inputs[index], args[index]) for index in passed]
            if draws:
                inputs.append(np.uint64(torch.randint(2**63 - 1, [], device="cpu").item()))
            results = function(*inputs)
            values = {node: args[index] for node, index in self._viewed.items()}
            results = results if isinstance(results, tuple) else [results]
            for node, result in zip(self._computed, results, strict=True):
                values[node] = self._result(node, result)
            return [values[y] if y in values else _evaluated(y, values) for y in self._outputs]

        return run

    def _import(self, weights: Mapping[int, torch.Tensor]) -> tuple[IRModule, list[int], bool]:
        """Also gives which arguments the function takes, and whether a seed follows them."""
        emitter = Emitter(GraphBuilder())
        inputs, passed = Inputs(emitter), []
        arguments: dict[Node, Any] = {}
        # The tensors come first, since most of the integers are their sizes.
        for index, node in sorted(enumerate(self._inputs), key=lambda x: x[1] not in self._stored):
            example, count = node.meta.get("val"), len(inputs.names)
            if index in weights:
                arguments[node] = Term(emitter, constant(weights[index], node.name))
            elif node in self._stored:
                stored = inputs.declare(node.name, self._stored[node])
                arguments[node] = stored.transpose(*_inverse(self._orders[node]))
            elif isinstance(example, torch.SymInt) and example.node.expr in inputs.symbols:
                arguments[node] = inputs.symbols[example.node.expr]
            else:
                arguments[node] = inputs.declare(node.name, example)
            if len(inputs.names) > count:
                passed.append(index)
        inputs.require_ranges({})

        builder = emitter.builder
        scope = Scope(inputs.symbols, Randomness(builder), {})
        values = convert(self._module, builder, [arguments[node] for node in self._inputs], scope)
        results = [
            emitter.emit("transpose", value, axes=self._orders.get(node, ()))
            for node, value in zip(self._computed, values, strict=True)
        ]
        # The count of calls is an input and not a state, so that torch.manual_seed decides it.
        draws = bool(scope.randomness.states()[0])
        names = inputs.names + ["seed"] * draws
        function = builder.finish(results, names, [node.name for node in self._computed], [], [])
        return IRModule({"main": ImportedFunction(function)}), passed, draws

    def _argument(self, node: Node, value: Any) -> Any:
        if node not in self._orders:
            return np.int64(value)
        x = _permuted(value, self._orders[node])
        # DLPack drops a pending negation, such as `z.conj().imag` has.
        if x.is_neg() or not x.is_contiguous():
            x = x.resolve_neg().contiguous()
        # A bare capsule costs far less than the protocol, which a GPU needs for its streams.
        return to_dlpack(x) if self._is_on_cpu else x.detach()

    def _result(self, node: Node, result: tvm.runtime.Tensor) -> Any:
        example = node.meta["val"]
        stored = torch.from_dlpack(result.__dlpack__() if self._is_on_cpu else result)
        if node in self._orders:
            placed = stored if self._is_on_cpu else stored.to(example.device)
            return _permuted(placed, _inverse(self._orders[node]))
        return bool(stored) if isinstance(example, torch.SymBool | bool) else stored.item()


def _inverse(axes: Sequence[int]) -> list[int]:
    return sorted(range(len(axes)), key=axes.__getitem__)


def _permuted(x: torch.Tensor, axes: Sequence[int]) -> torch.Tensor:
    """Not a view to autograd."""
    return x if list(axes) == sorted(axes) else x.permute(axes).detach()


def _is_view(node: Node) -> bool:
    if node.target is operator.getitem:
        return _is_view(node.args[0])
    return isinstance(node.target, torch._ops.OpOverload) and node.target.is_view


def _base_of(node: Node) -> Node:
    while _is_view(node):
        node = node.args[0]
    return node


def _roots(outputs: Sequence[Any]) -> list[Node]:
    """The nodes from which the outputs follow by taking views."""
    nodes = [y for y in dict.fromkeys(outputs) if isinstance(y, Node)]
    sharers = Counter(map(_base_of, nodes))
    roots = []
    while nodes:
        node = nodes.pop(0)
        base = _base_of(node)
        if node is not base and (base.op == "placeholder" or sharers[base] > 1):
            nodes += node.all_input_nodes
        elif node not in roots:
            roots.append(node)
    return roots


def _evaluated(arguments: Any, values: dict[Node, Any]) -> Any:
    def value_of(node: Node) -> Any:
        if node not in values:
            args, kwargs = _evaluated((node.args, node.kwargs), values)
            values[node] = node.target(*args, **kwargs)
        return values[node]

    return torch.fx.node.map_arg(arguments, value_of)


def _device_of(tensors: Iterable[torch.Tensor]) -> tvm.runtime.Device:
    devices = {each.device for each in tensors} - {torch.device("cpu")}
    if not devices:
        return tvm.cpu()
    device = devices.pop()
    if devices or device.type != "cuda":
        listed = " and ".join(sorted(map(str, [device, *devices])))
        raise UnsupportedError(f"a graph runs on the CPU or on one GPU, but this one uses {listed}")
    return tvm.runtime.Device("rocm" if torch.version.hip else "cuda", device.index)

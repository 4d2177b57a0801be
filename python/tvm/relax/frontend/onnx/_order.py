"""Which values a graph's nodes need, and an order in which they can run."""

import heapq
from collections.abc import Container, Iterator

import onnx

from tvm.error import InvalidInputError
from tvm.relax.frontend.onnx._file import MAX_DEPTH, too_deep
from tvm.relax.frontend.onnx._node import source_of


def all_nodes(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    """With those of nested graphs."""
    for node in graph.node:
        yield node
        for nested in _nested_graphs(node):
            yield from all_nodes(nested)


def all_tensors(graph: onnx.GraphProto) -> Iterator[onnx.TensorProto]:
    """Initializers and attributes, with those of nested graphs."""
    yield from graph.initializer
    sparse = list(graph.sparse_initializer)
    for node in graph.node:
        sparse += [each.sparse_tensor for each in node.attribute if each.HasField("sparse_tensor")]
        yield from (tensor for each in node.attribute for tensor in each.tensors)
        yield from (each.t for each in node.attribute if each.HasField("t"))
        for nested in _nested_graphs(node):
            yield from all_tensors(nested)
    yield from (tensor for each in sparse for tensor in (each.values, each.indices))


def initialized_names(graph: onnx.GraphProto) -> set[str]:
    sparse = (each.values for each in graph.sparse_initializer)
    return {tensor.name for tensor in (*graph.initializer, *sparse)}


def check_depth(graph: onnx.GraphProto) -> None:
    level = [graph]
    for _ in range(MAX_DEPTH + 1):
        level = [inner for each in level for node in each.node for inner in _nested_graphs(node)]
    if level:
        raise too_deep()


def needed_names(graph: onnx.GraphProto) -> set[str]:
    names = {output.name for output in graph.output}
    for node in graph.node:
        names.update(needs_of(node))
    return names


def sorted_nodes(graph: onnx.GraphProto, given: Container[str]) -> list[onnx.NodeProto]:
    """The nodes in their own order, as far as that puts each after those whose outputs it needs."""
    nodes = list(graph.node)
    producers: dict[str, int] = {}
    for number, node in enumerate(nodes):
        for name in filter(None, node.output):
            if name in producers:
                raise InvalidInputError(f'{source_of(node)}: "{name}" is defined twice')
            producers[name] = number

    waiting_for: list[set[int]] = []
    consumers: list[list[int]] = [[] for _ in nodes]
    for number, node in enumerate(nodes):
        needs = needs_of(node)
        for name in needs:
            if name not in producers and name not in given:
                raise InvalidInputError(f'{source_of(node)}: nothing defines "{name}"')
        waiting_for.append({producers[name] for name in needs if name in producers})
        for producer in waiting_for[number]:
            consumers[producer].append(number)

    order = []
    ready = [number for number, producers_left in enumerate(waiting_for) if not producers_left]
    while ready:
        number = heapq.heappop(ready)
        order.append(nodes[number])
        for consumer in consumers[number]:
            waiting_for[consumer].remove(number)
            if not waiting_for[consumer]:
                heapq.heappush(ready, consumer)
    if len(order) < len(nodes):
        culprit = nodes[_on_a_cycle(waiting_for)]
        raise InvalidInputError(f"the graph has a cycle through {source_of(culprit)}")
    return order


def _on_a_cycle(waiting_for: list[set[int]]) -> int:
    number = next(number for number, producers in enumerate(waiting_for) if producers)
    seen = set()
    while number not in seen:
        seen.add(number)
        number = min(waiting_for[number])
    return number


def _nested_graphs(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    return [each.g for each in node.attribute if each.type == onnx.AttributeProto.GRAPH]


def needs_of(node: onnx.NodeProto) -> list[str]:
    """Its inputs, and what its nested graphs take from outside."""
    names = [name for name in node.input if name]
    for graph in _nested_graphs(node):
        own = {value.name for value in graph.input} | initialized_names(graph)
        own.update(name for inner in graph.node for name in inner.output)
        names.extend(sorted(needed_names(graph) - own))
    return names

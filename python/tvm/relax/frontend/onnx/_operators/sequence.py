"""Operators on sequences and optionals. A position may come from data, but never a length."""

from collections.abc import Sequence
from dataclasses import replace

import onnx

from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend._lowering.emitter import Size, scalar
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.checks import require_all
from tvm.relax.frontend.onnx._operators.control_flow import call
from tvm.relax.frontend.onnx._operators.shape import stack
from tvm.relax.frontend.onnx._tensors import dtype_of
from tvm.relax.frontend.onnx._values import OptionalValue, SequenceValue, Value, as_tensor

MAX_PARTS = 4096
"""Each part of a split is a node of the graph."""


def _sequence(node: Node) -> SequenceValue:
    value = node.value(0)
    assert isinstance(value, SequenceValue), "the schema allows nothing else"
    return value


def _sequence_of(dtype: str, items: Sequence[GraphValue]) -> SequenceValue:
    for item in items:
        if item.dtype != dtype:
            raise InvalidInputError(f"a sequence of {dtype} cannot hold {item.dtype}")
    return SequenceValue(dtype, tuple(items))


def _position(node: Node, given: GraphValue, length: int, last: int) -> GraphValue:
    """Counted from the front."""
    given = node.reshape(node.cast(given, "int64"), [])
    above = node.emit("greater_equal", given, scalar(-length, given))
    below = node.emit("less_equal", given, scalar(last, given))
    message = f"the position is out of range for a length of {length}"
    require_all(node, node.emit("and", above, below), message)
    from_end = node.emit("add", given, scalar(length, given))
    return node.emit("where", node.emit("less", given, scalar(0, given)), from_end, given)


def _chosen(
    builder: GraphBuilder, position: GraphValue, items: Sequence[GraphValue], first: int
) -> GraphValue:
    """The item whose number is nearest the position, if they are numbered from `first` on."""
    if len(items) == 1:
        return items[0]
    half = len(items) // 2
    return builder.emit_if(
        builder.emit("less", [position, scalar(first + half, position)])[0],
        lambda nested: [_chosen(nested, position, items[:half], first)],
        lambda nested: [_chosen(nested, position, items[half:], first + half)],
    )[0]


def sequence_at(node: Node) -> GraphValue:
    items = _sequence(node).items
    if not items:
        raise InvalidInputError("the sequence is empty")
    position = _position(node, node.input(1), len(items), len(items) - 1)
    return _chosen(node.builder, position, items, 0)


def sequence_insert(node: Node) -> SequenceValue:
    sequence, new, given = _sequence(node), node.input(1), node.optional(2)
    items = sequence.items
    appended = _sequence_of(sequence.item_dtype, [*items, new])
    if given is None:
        return appended
    position = _position(node, given, len(items), len(items))
    results = []
    for slot in range(len(items) + 1):
        # What lands in the slot if the position is before it, is it, or is after it.
        before, after = items[max(slot - 1, 0) : slot], items[slot : slot + 1]
        results.append(_chosen(node.builder, position, [*before, new, *after], slot - len(before)))
    return replace(sequence, items=tuple(results))


def sequence_erase(node: Node) -> SequenceValue:
    sequence = _sequence(node)
    items = sequence.items
    if not items:
        raise InvalidInputError("the sequence is empty")
    given = node.optional(1) or GraphValue.scalar("int64", -1)
    position = _position(node, given, len(items), len(items) - 1)
    results = [
        _chosen(node.builder, position, [items[slot + 1], items[slot]], slot)
        for slot in range(len(items) - 1)
    ]
    return replace(sequence, items=tuple(results))


def split_to_sequence(node: Node) -> SequenceValue:
    x, split = node.input(0), node.optional(1)
    axis, keepdims = node.axis(x.rank), node.attribute("keepdims")
    sizes: list[Size] = [1] if split is None else node.sizes(split)
    if split is None or split.rank == 0:
        length, size = x.shape[axis], sizes[0]
        if not isinstance(length, int) or not isinstance(size, int):
            raise UnsupportedError("the length of its result must be known at compile time")
        if size == 0:
            raise InvalidInputError("its parts cannot all be empty")
        if length > size * MAX_PARTS:
            raise UnsupportedError(f"its result would have more than {MAX_PARTS} items")
        sizes = [min(size, length - start) for start in range(0, length, size)]
    parts = node.builder.emit("split", [x], axis=axis, sizes=sizes)
    if split is None and not keepdims:
        parts = [node.reshape(part, x.shape[:axis] + x.shape[axis + 1 :]) for part in parts]
    return _sequence_of(x.dtype, parts)


def concat_from_sequence(node: Node) -> GraphValue:
    items = _sequence(node).items
    if not items:
        raise InvalidInputError("the sequence is empty")
    if node.choice("new_axis", 0, 1):
        return stack(node, items, node.axis(items[0].rank + 1))
    return node.emit("concat", *items, axis=node.axis(items[0].rank))


def sequence_map(node: Node) -> list[SequenceValue]:
    graph, length, inputs = node.attribute("body"), len(_sequence(node).items), node.values()
    if any(isinstance(each, SequenceValue) and len(each.items) != length for each in inputs):
        raise InvalidInputError("its sequences have different lengths")
    if length == 0:
        return [SequenceValue(_declared_dtype(output.type)) for output in graph.output]
    rows = []
    for number in range(length):
        arguments = [x.items[number] if isinstance(x, SequenceValue) else x for x in inputs]
        results = call(node, graph, node.builder, arguments, [GraphValue.scalar("int64", number)])
        rows.append([as_tensor(value, "an output of the body") for value in results])
    return [_sequence_of(items[0].dtype, items) for items in zip(*rows, strict=True)]


def _declared_dtype(declared: onnx.TypeProto) -> str:
    if declared.HasField("sequence_type"):
        return SequenceValue(_declared_dtype(declared.sequence_type.elem_type)).dtype
    return dtype_of(declared.tensor_type.elem_type, "the result")


def optional(node: Node) -> OptionalValue:
    declared, content = node.attribute("type"), node.value(0)
    if isinstance(content, GraphValue | SequenceValue):
        return OptionalValue(content.dtype, content)
    if declared is None:
        raise InvalidInputError("it has neither an input nor a type")
    return OptionalValue(_declared_dtype(declared))


def _content(node: Node) -> Value | None:
    value = node.value(0)
    return value.content if isinstance(value, OptionalValue) else value


def optional_get_element(node: Node) -> Value:
    content = _content(node)
    if content is None:
        raise InvalidInputError("the optional is empty")
    return content


CONVERTERS: dict[str, Converter] = {
    "ConcatFromSequence": concat_from_sequence,
    "Optional": optional,
    "OptionalGetElement": optional_get_element,
    "OptionalHasElement": lambda node: GraphValue.scalar("bool", _content(node) is not None),
    "SequenceAt": sequence_at,
    "SequenceConstruct": lambda node: _sequence_of(node.input(0).dtype, node.inputs()),
    "SequenceEmpty": lambda node: SequenceValue(dtype_of(node.attribute("dtype", 1), "the result")),
    "SequenceErase": sequence_erase,
    "SequenceInsert": sequence_insert,
    "SequenceLength": lambda node: GraphValue.scalar("int64", len(_sequence(node).items)),
    "SequenceMap": sequence_map,
    "SplitToSequence": split_to_sequence,
}

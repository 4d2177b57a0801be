"""Operators that make, read and edit sequences. Each keeps a listed one listed where it can."""

from collections.abc import Sequence
from dataclasses import replace

import onnx

from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import MAX_SIZE, Emitter, Size
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend.onnx import _packed
from tvm.relax.frontend.onnx._carrying import emit_loop
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.control_flow import call
from tvm.relax.frontend.onnx._packed import length_of, packed
from tvm.relax.frontend.onnx._tensors import dtype_of
from tvm.relax.frontend.onnx._values import (
    ListedSequence,
    PackedSequence,
    SequenceValue,
    Value,
    as_tensor,
)


def sequence_input(node: Node) -> SequenceValue:
    value = node.value(0)
    assert isinstance(value, SequenceValue), "the schema allows nothing else"
    return value


def require_items(node: Node, sequence: SequenceValue) -> None:
    node.builder.require_different(length_of(sequence), 0, "the sequence is empty")


def with_declared_rank(
    sequence: PackedSequence, declared: onnx.TypeProto, added_axes: int = 0
) -> PackedSequence:
    """If the items' rank is unknown, takes it from that of a tensor which is made of them."""
    if sequence.item_shape is not None or not declared.tensor_type.HasField("shape"):
        return sequence
    rank = len(declared.tensor_type.shape.dim) - added_axes
    return replace(sequence, item_shape=(None,) * rank)


def _require_dtype(dtype: str, items: Sequence[GraphValue]) -> None:
    for item in items:
        if item.dtype != dtype:
            raise InvalidInputError(f"a sequence of {dtype} cannot hold {item.dtype}")


def _listed(items: Sequence[GraphValue]) -> ListedSequence:
    _require_dtype(items[0].dtype, items)
    return ListedSequence(items[0].dtype, tuple(items))


def _position(node: Node, given: GraphValue, length: Size, may_be_end: bool = False) -> Size:
    """Counted from the front."""
    number = Term(node, given).size(-MAX_SIZE)
    message = "{} is out of range for a length of {}"
    require_below = node.builder.require_at_most if may_be_end else node.builder.require_less
    require_below(number, length, f"the position {message}")
    node.builder.require_at_most(0 - number, length, f"the position -{message}")
    position = Term.of(node, number)
    return (position + length).where(position < 0, position).size()


def _can_choose(position: Size, items: Sequence[GraphValue]) -> bool:
    """An If chooses only between tensors of one rank."""
    return isinstance(position, int) or len({item.rank for item in items}) == 1


def _chosen(
    builder: GraphBuilder, position: Size, items: Sequence[GraphValue], first: int
) -> GraphValue:
    """The item whose number is nearest the position, if they are numbered from `first` on."""
    if len(items) == 1:
        return items[0]
    half = len(items) // 2
    return builder.emit_if(
        (Term.of(Emitter(builder), position) < first + half).value,
        lambda nested: [_chosen(nested, position, items[:half], first)],
        lambda nested: [_chosen(nested, position, items[half:], first + half)],
    )[0]


def sequence_at(node: Node) -> GraphValue:
    sequence = sequence_input(node)
    require_items(node, sequence)
    position = _position(node, node.input(1), length_of(sequence))
    if isinstance(sequence, ListedSequence) and _can_choose(position, sequence.items):
        return _chosen(node.builder, position, sequence.items, 0)
    declared = node.scope.declared_type(node.outputs[0])
    return _packed.item_at(node, with_declared_rank(packed(node, sequence), declared), position)


def sequence_insert(node: Node) -> SequenceValue:
    sequence, new, given = sequence_input(node), node.input(1), node.optional(2)
    _require_dtype(sequence.item_dtype, [new])
    if given is None:
        return _appended(node, sequence, new)
    position = _position(node, given, length_of(sequence), may_be_end=True)
    if isinstance(sequence, PackedSequence) or not _can_choose(position, [*sequence.items, new]):
        return _packed.spliced(node, packed(node, sequence), position, position, new)
    items, results = sequence.items, []
    for slot in range(len(items) + 1):
        # What lands in the slot if the position is before it, is it, or is after it.
        before, after = items[max(slot - 1, 0) : slot], items[slot : slot + 1]
        results.append(_chosen(node.builder, position, [*before, new, *after], slot - len(before)))
    return replace(sequence, items=tuple(results))


def _appended(emitter: Emitter, sequence: SequenceValue, item: GraphValue) -> SequenceValue:
    if isinstance(sequence, PackedSequence):
        return _packed.appended(emitter, sequence, item)
    return replace(sequence, items=(*sequence.items, item))


def sequence_erase(node: Node) -> SequenceValue:
    sequence, given = sequence_input(node), node.optional(1)
    require_items(node, sequence)
    if isinstance(sequence, PackedSequence) and (given is None or given.scalar_value == -1):
        return _packed.without_last(node, sequence)
    position = _position(node, given or GraphValue.scalar("int64", -1), length_of(sequence))
    if isinstance(sequence, PackedSequence) or not _can_choose(position, sequence.items):
        return _packed.spliced(node, packed(node, sequence), position, position + 1)
    items = sequence.items
    results = [
        _chosen(node.builder, position, [items[slot + 1], items[slot]], slot)
        for slot in range(len(items) - 1)
    ]
    return replace(sequence, items=tuple(results))


def sequence_map(node: Node) -> Sequence[Value]:
    graph, inputs, length = node.attribute("body"), node.values(), length_of(sequence_input(node))
    for each in inputs:
        if isinstance(each, SequenceValue):
            message = "its sequences have the lengths {} and {}"
            node.builder.require_equal(length, length_of(each), message)
    if any(isinstance(each, PackedSequence) for each in inputs):
        return _mapped_in_a_loop(node, length)
    assert isinstance(length, int)
    if length == 0:
        element_types = [output.type.tensor_type.elem_type for output in graph.output]
        return [ListedSequence(dtype_of(each, "the result")) for each in element_types]
    rows = []
    for number in range(length):
        arguments = [x.items[number] if isinstance(x, ListedSequence) else x for x in inputs]
        rows.append(_mapped(node, arguments, GraphValue.scalar("int64", number)))
    return [_listed(items) for items in zip(*rows, strict=True)]


def _mapped(node: Node, arguments: Sequence[Value], number: GraphValue) -> list[GraphValue]:
    results = call(node, node.attribute("body"), node.builder, arguments, [number])
    return [as_tensor(value, "an output of the body") for value in results]


def _mapped_in_a_loop(outer: Node, length: Size) -> list[Value]:
    inputs, always = outer.values(), GraphValue.scalar("bool", 1)
    for index, (x, declared) in enumerate(zip(inputs, outer.attribute("body").input, strict=False)):
        if isinstance(x, SequenceValue):
            inputs[index] = with_declared_rank(packed(outer, x), declared.type)

    def results(node: Node, trip: GraphValue) -> list[GraphValue]:
        (number,) = node.sizes(trip)
        arguments = [
            _packed.item_at(node, x, number) if isinstance(x, PackedSequence) else x for x in inputs
        ]
        return _mapped(node, arguments, trip)

    def body(
        builder: GraphBuilder, trip: GraphValue, lists: Sequence[Value]
    ) -> tuple[GraphValue, list[Value]]:
        node, longer = outer.within(builder), list(lists)
        for index, item in enumerate(results(node, trip)):
            sequence = lists[index]
            assert isinstance(sequence, SequenceValue)
            longer[index] = _appended(node, sequence, item)
        return always, longer

    unused = GraphBuilder()
    samples = results(outer.within(unused), unused.parameter("trip", "int64", []))
    empty = [ListedSequence(sample.dtype) for sample in samples]
    return emit_loop(outer, Term.of(outer, length).value, always, empty, body)


CONVERTERS: dict[str, Converter] = {
    "SequenceAt": sequence_at,
    "SequenceConstruct": lambda node: _listed(node.inputs()),
    "SequenceEmpty": lambda node: ListedSequence(
        dtype_of(node.attribute("dtype", 1), "the result")
    ),
    "SequenceErase": sequence_erase,
    "SequenceInsert": sequence_insert,
    "SequenceLength": lambda node: Term.of(node, length_of(sequence_input(node))).value,
    "SequenceMap": sequence_map,
}

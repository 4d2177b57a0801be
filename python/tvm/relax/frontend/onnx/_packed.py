"""Sequences whose length only a call knows. The caller checks each position."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import UnsupportedError
from tvm.relax.frontend._lowering.emitter import Emitter, Size, product, scalar
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend.onnx._values import ItemShape, ListedSequence, PackedSequence, SequenceValue

MAX_ITEM_RANK = 8
"""The width of a table of shapes."""


def length_of(sequence: SequenceValue) -> Size:
    if isinstance(sequence, ListedSequence):
        return len(sequence.items)
    return sequence.shapes.shape[0]


def fixed_sizes(shape: Sequence[Size]) -> tuple[int | None, ...]:
    """A symbol is left out, as the sequence may outlive the branch or the trip that binds it."""
    return tuple(size if isinstance(size, int) else None for size in shape)


def item_shapes(sequence: SequenceValue) -> list[ItemShape]:
    if isinstance(sequence, ListedSequence):
        return [fixed_sizes(item.shape) for item in sequence.items]
    return [sequence.item_shape]


def common_shape(shapes: Iterable[ItemShape]) -> ItemShape:
    distinct = set(shapes)
    known = [shape for shape in distinct if shape is not None]
    if None in distinct or len(set(map(len, known))) != 1:
        return None
    return tuple(sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*known, strict=True))


def shape_row(emitter: Emitter, shape: Sequence[Size]) -> GraphValue:
    """A table of one shape."""
    padding = [-1] * (MAX_ITEM_RANK - _checked_rank(len(shape)))
    return emitter.builder.from_elements([*shape, *padding], [1, MAX_ITEM_RANK])


def from_parts(
    emitter: Emitter, elements: GraphValue, shapes: GraphValue, item_shape: ItemShape
) -> PackedSequence:
    sizes = abs(Term(emitter, shapes)).apply("prod", axes=(1,))
    offsets = sizes.apply("pad", pads=[1, 0], mode="constant").apply("cumsum", axis=0)
    return PackedSequence(elements, shapes, offsets.value, item_shape)


def packed(emitter: Emitter, sequence: SequenceValue) -> PackedSequence:
    if isinstance(sequence, PackedSequence):
        return sequence
    items = sequence.items
    elements = [_empty(sequence.item_dtype, [0]), *(flattened(emitter, item) for item in items)]
    shapes = [_empty("int64", [0, MAX_ITEM_RANK]), *(shape_row(emitter, x.shape) for x in items)]
    return from_parts(
        emitter,
        emitter.emit("concat", *elements, axis=0),
        emitter.emit("concat", *shapes, axis=0),
        common_shape(item_shapes(sequence)),
    )


def flattened(emitter: Emitter, tensor: GraphValue) -> GraphValue:
    return emitter.reshape(tensor, [product(tensor.shape)])


def locate(emitter: Emitter, sequence: PackedSequence, position: Size) -> tuple[Size, list[Size]]:
    """Where an item starts, and its shape. The host reads them at once, to wait for a GPU once."""
    if sequence.item_shape is None:
        raise UnsupportedError(
            "the rank of the sequence's items is not known: they differ in it, or the model "
            "declares none"
        )
    expected = sequence.item_shape
    row = Term(emitter, sequence.shapes).part(0, position, 1).reshape([MAX_ITEM_RANK])
    axes = (row >= 0).cast("int64").apply("sum", axes=(0,), keepdims=True)
    sizes = row.part(0, 0, _checked_rank(len(expected))).at_least(0)
    record = Term(emitter, sequence.offsets).part(0, position, 1)
    start, rank, *shape = emitter.sizes(record.apply("concat", axes, sizes, axis=0).value)
    emitter.builder.require_equal(rank, len(expected), "an item has the rank {}, not {}")
    for axis, size in enumerate(expected):
        if size is not None:
            message = f"axis {axis} of an item has the size {{}}, not {{}}"
            emitter.builder.require_equal(shape[axis], size, message)
            shape[axis] = size
    return start, shape


def elements_at(
    emitter: Emitter, sequence: PackedSequence, start: Size, shape: Sequence[Size]
) -> Term:
    """The elements from `start` on, as a tensor."""
    elements = Term(emitter, sequence.elements)
    message = "the shapes of a sequence take {} elements, but it has {}"
    emitter.builder.require_at_most(start + product(shape), elements.shape[0], message)
    return elements.part(0, start, product(shape)).reshape(shape)


def item_at(emitter: Emitter, sequence: PackedSequence, position: Size) -> GraphValue:
    return elements_at(emitter, sequence, *locate(emitter, sequence, position)).value


def appended(emitter: Emitter, sequence: PackedSequence, item: GraphValue) -> PackedSequence:
    """The storage grows by doubling, so a loop that appends does not copy every item each trip."""
    used = Term(emitter, sequence.offsets).part(0, length_of(sequence), 1)
    end = used + product(item.shape)
    needed, capacity = end.size(), sequence.elements.shape[0]

    def grown(builder: GraphBuilder) -> list[GraphValue]:
        zero = scalar(0, sequence.elements)
        (room,) = builder.emit("broadcast_to", [zero], shape=[capacity + needed])
        return builder.emit(
            "update_slice", [room, sequence.elements, scalar(0, used.value)], axis=0
        )

    is_full = Term.of(emitter, needed) > capacity
    (roomy,) = emitter.builder.emit_if(is_full.value, grown, lambda _: [sequence.elements])
    return PackedSequence(
        emitter.emit("update_slice", roomy, flattened(emitter, item), used.value, axis=0),
        emitter.emit("concat", sequence.shapes, shape_row(emitter, item.shape), axis=0),
        emitter.emit("concat", sequence.offsets, end.value, axis=0),
        common_shape([sequence.item_shape, fixed_sizes(item.shape)]),
    )


def without_last(emitter: Emitter, sequence: PackedSequence) -> PackedSequence:
    length = length_of(sequence)
    return replace(
        sequence,
        shapes=Term(emitter, sequence.shapes).part(0, 0, length - 1).value,
        offsets=Term(emitter, sequence.offsets).part(0, 0, length).value,
    )


def spliced(
    emitter: Emitter, sequence: PackedSequence, begin: Size, end: Size, *items: GraphValue
) -> PackedSequence:
    """With `items` in place of those from `begin` up to `end`."""
    length = length_of(sequence)
    bounds = emitter.builder.from_elements([begin, end, length], [3])
    first, last, used = emitter.sizes(emitter.emit("take", sequence.offsets, bounds, axis=0))
    elements, shapes = elements_at(emitter, sequence, 0, [used]), Term(emitter, sequence.shapes)
    for size, most in ((first, last), (last, used)):
        emitter.builder.require_at_most(size, most, "the shapes of a sequence are too large")

    def joined(whole: Term, cut: Size, middle: list[GraphValue], rest: Size) -> GraphValue:
        head, tail = whole.part(0, 0, cut), whole.part(0, rest, whole.shape[0] - rest)
        return emitter.emit("concat", head.value, *middle, tail.value, axis=0)

    return from_parts(
        emitter,
        joined(elements, first, [flattened(emitter, item) for item in items], last),
        joined(shapes, begin, [shape_row(emitter, item.shape) for item in items], end),
        common_shape([sequence.item_shape, *(fixed_sizes(item.shape) for item in items)]),
    )


def _checked_rank(rank: int) -> int:
    if rank > MAX_ITEM_RANK:
        raise UnsupportedError(
            f"an item has the rank {rank}, but this sequence allows at most {MAX_ITEM_RANK}"
        )
    return rank


def _empty(dtype: str, shape: list[int]) -> GraphValue:
    return GraphValue.constant("empty", dtype, shape, memoryview(b""))

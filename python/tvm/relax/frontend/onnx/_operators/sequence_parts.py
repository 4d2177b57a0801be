"""Operators that cut a tensor into a sequence, and that join a sequence into a tensor.

Both see the tensor as [outer, axis, inner], where a row is the inner elements at one place. The
rows of one item lie together in a packed sequence, but in the tensor they alternate with others'.
"""

from tvm._compiler import GraphValue
from tvm.relax.frontend._lowering.emitter import Size, product
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend.onnx import _packed
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.checks import require_all
from tvm.relax.frontend.onnx._operators.sequence import (
    require_items,
    sequence_input,
    with_declared_rank,
)
from tvm.relax.frontend.onnx._operators.shape import stack
from tvm.relax.frontend.onnx._packed import MAX_ITEM_RANK
from tvm.relax.frontend.onnx._values import ListedSequence, PackedSequence, SequenceValue

MAX_LISTED_PARTS = 64
"""Each part of a listed split is a node of the graph."""


def _owners(lengths: Term, total: Size) -> tuple[Term, Term]:
    """For each place along the axis, the start and the length of the item that has it."""
    starts = lengths.apply("cumsum", axis=0, exclusive=True)
    zeros = lengths.like(0).apply("broadcast_to", shape=[total + 1])
    ones = lengths.like(1).apply("broadcast_to", shape=lengths.shape)
    marks = zeros.apply("scatter", starts, ones, axis=0, reduction="add")
    owners = marks.apply("cumsum", axis=0).part(0, 0, total) - 1
    return starts.apply("take", owners, axis=0), lengths.apply("take", owners, axis=0)


def _is_column(node: Node, axis: int) -> Term:
    return Term.count(node, MAX_ITEM_RANK).equals(axis)


def _packed_slices(node: Node, x: Term, axis: int, keepdims: bool) -> PackedSequence:
    """The parts of length 1."""
    shape = x.shape[:axis] + [1] * keepdims + x.shape[axis + 1 :]
    moved = x.transpose(axis, *(other for other in range(x.value.rank) if other != axis))
    row = _packed.shape_row(node, shape)
    shapes = node.emit("broadcast_to", row, shape=[x.shape[axis], MAX_ITEM_RANK])
    elements = _packed.flattened(node, moved.value)
    return _packed.from_parts(node, elements, shapes, _packed.fixed_sizes(shape))


def _packed_parts(node: Node, x: Term, axis: int, lengths: Term) -> PackedSequence:
    outer, total, inner = product(x.shape[:axis]), x.shape[axis], product(x.shape[axis + 1 :])
    rows = x.reshape([outer * total, inner])
    if outer != 1:
        numbers = Term.count(node, outer * total)
        start, length = (
            each.apply("take", numbers // outer, axis=0) for each in _owners(lengths, total)
        )
        within = numbers - start * outer
        rows = rows.apply("take", within // length * total + start + within % length, axis=0)
    row = Term(node, _packed.shape_row(node, x.shape))
    shapes = lengths.reshape([*lengths.shape, 1]).where(_is_column(node, axis), row)
    fixed = _packed.fixed_sizes(x.shape)
    item_shape = (*fixed[:axis], None, *fixed[axis + 1 :])
    return _packed.from_parts(node, _packed.flattened(node, rows.value), shapes.value, item_shape)


def _is_listed(count: Size) -> bool:
    return isinstance(count, int) and count <= MAX_LISTED_PARTS


def split_to_sequence(node: Node) -> SequenceValue:
    x, split = node.input(0), node.optional(1)
    axis, keepdims = node.axis(x.rank), bool(node.attribute("keepdims"))
    total = x.shape[axis]
    if split is not None and split.rank:
        if not _is_listed(count := product(split.shape)):
            lengths = Term(node, split).cast("int64").reshape([count])
            is_valid = (lengths >= 0) & (lengths <= total)
            require_all(node, is_valid.value, "a part is negative, or longer than the axis")
            message = "the parts add up to {}, but the axis has the size {}"
            node.builder.require_equal(lengths.apply("sum", axes=(0,)).size(), total, message)
            return _packed_parts(node, Term(node, x), axis, lengths)
        sizes = node.sizes(split)
    else:
        (size,) = [1] if split is None else node.sizes(split)
        node.builder.require_different(size, 0, "its parts cannot all be empty")
        count = (total + size - 1) // size
        if not (isinstance(total, int) and isinstance(size, int) and _is_listed(count)):
            if split is None:
                return _packed_slices(node, Term(node, x), axis, keepdims)
            lengths = (Term.of(node, total) - Term.count(node, count) * size).at_most(size)
            return _packed_parts(node, Term(node, x), axis, lengths)
        sizes = [min(size, total - start) for start in range(0, total, size)]
    parts = node.builder.emit("split", [x], axis=axis, sizes=sizes)
    if split is None and not keepdims:
        parts = [node.reshape(part, x.shape[:axis] + x.shape[axis + 1 :]) for part in parts]
    return ListedSequence(x.dtype, tuple(parts))


def _joined(node: Node, sequence: PackedSequence, new_axis: int) -> Term:
    _, shape = _packed.locate(node, sequence, 0)
    axis, count = node.axis(len(shape) + new_axis), _packed.length_of(sequence)
    shapes = Term(node, sequence.shapes)
    agree = shapes.equals(shapes.part(0, 0, 1))
    if new_axis or (sequence.item_shape and sequence.item_shape[axis] is not None):
        require_all(node, agree.value, "its items do not all have the same shape")
        items = _packed.elements_at(node, sequence, 0, [count, *shape])
        stacked = items.transpose(*range(1, axis + 1), 0, *range(axis + 1, len(shape) + 1))
        if new_axis:
            return stacked
        return stacked.reshape([*shape[:axis], count * shape[axis], *shape[axis + 1 :]])

    agree |= _is_column(node, axis) & (shapes >= 0)
    require_all(node, agree.value, f"the shapes of its items may differ only on axis {axis}")
    lengths = shapes.part(1, axis, 1).reshape([count])
    shape[axis] = total = lengths.apply("sum", axes=(0,)).size()
    outer, inner = product(shape[:axis]), product(shape[axis + 1 :])
    rows = _packed.elements_at(node, sequence, 0, [outer * total, inner])
    if outer != 1:
        start, length = _owners(lengths, total)
        within = Term.count(node, outer, 0, 2) * length + Term.count(node, total) - start
        rows = rows.apply("take", start * outer + within, axis=0)
    return rows.reshape(shape)


def concat_from_sequence(node: Node) -> GraphValue:
    sequence, new_axis = sequence_input(node), node.choice("new_axis", 0, 1)
    require_items(node, sequence)
    if isinstance(sequence, PackedSequence):
        declared = node.scope.declared_type(node.outputs[0])
        return _joined(node, with_declared_rank(sequence, declared, new_axis), new_axis).value
    items = sequence.items
    axis = node.axis(items[0].rank + new_axis)
    return stack(node, items, axis) if new_axis else node.emit("concat", *items, axis=axis)


CONVERTERS: dict[str, Converter] = {
    "ConcatFromSequence": concat_from_sequence,
    "SplitToSequence": split_to_sequence,
}

"""Operators that rearrange elements."""

from collections.abc import Sequence

from tvm._compiler import larger_size
from tvm.error import UnsupportedError
from tvm.relax.frontend._lowering.emitter import MAX_SIZE, Size, product, smaller_size
from tvm.relax.frontend._lowering.term import Operand, Term, is_same_size
from tvm.relax.frontend.torch._call import Call, Converter, axis_of, broadcast, table
from tvm.relax.frontend.torch._numbers import is_less


def view(call: Call, x: Term, shape: list[Size]) -> Term:
    return x.apply("reshape_inferring", shape=list(shape), copy_zeros=False)


def squeeze(call: Call, x: Term, dims: Sequence[int] | int) -> Term:
    """An axis whose size is not 1 stays."""
    axes = {axis_of(x, dim) for dim in ([dims] if isinstance(dims, int) else dims)}
    shape = []
    for axis, size in enumerate(x.shape):
        traced = call.example(0).shape[axis]
        if axis not in axes:
            shape.append(size)
        elif not isinstance(traced, int) or traced != 1:
            call.builder.require_different(size, 1, f"axis {axis} was kept, but its size is now 1")
            shape.append(size)
    return x.reshape(shape)


def unsqueeze(call: Call, x: Term, dim: int) -> Term:
    shape = x.shape
    shape.insert(dim % (len(shape) + 1), 1)
    return x.reshape(shape)


def expand(call: Call, x: Term, shape: list[Size], implicit: bool) -> Term:
    own = [1] * (len(shape) - x.value.rank) + x.shape
    return broadcast(x, [old if new == -1 else new for old, new in zip(own, shape, strict=True)])


def repeat(call: Call, x: Term, repeats: list[Size]) -> Term:
    return x.reshape([1] * (len(repeats) - x.value.rank) + x.shape).apply(
        "tile", repeats=list(repeats)
    )


def concat(call: Call, tensors: list[Term], dim: int) -> Term:
    """An empty vector may stand beside tensors of any rank."""
    first, *others = (x.cast(call.dtype) for x in [x for x in tensors if x.shape != [0]] or tensors)
    return first.apply("concat", *others, axis=axis_of(first, dim))


def sliced(call: Call, x: Term, dim: int, start: Size | None, end: Size | None, step: Size) -> Term:
    return x.apply(
        "strided_slice",
        axes=(axis_of(x, dim),),
        starts=[0 if start is None else start],
        ends=[MAX_SIZE if end is None else end],
        steps=[step],
    )


def select(call: Call, x: Term, dim: int, index: Size) -> Term:
    axis = axis_of(x, dim)
    if not isinstance(index, int):
        return x.apply("take", call.term(index, "int64"), axis=axis)
    length = x.shape[axis]
    is_inside = is_less(index if index >= 0 else -index - 1, length)
    call.builder.require_equal(is_inside, 1, f"the index {index} is out of range")
    line = x.part(axis, index if index >= 0 else length + index, 1)
    return line.reshape(x.shape[:axis] + x.shape[axis + 1 :])


def split(call: Call, x: Term, sizes: list[Size], dim: int) -> list[Term]:
    return call.results("split", x, axis=axis_of(x, dim), sizes=list(sizes))


def flip(call: Call, x: Term, dims: list[int]) -> Term:
    for dim in dims if x.value.rank else []:
        x = x.part(axis_of(x, dim), x.shape[dim] - 1, x.shape[dim], step=-1)
    return x


def diagonal(call: Call, x: Term, offset: int, first: int, second: int) -> Term:
    axes = (axis_of(x, first), axis_of(x, second))
    x = x.transpose(*(axis for axis in range(x.value.rank) if axis not in axes), *axes)
    *batch, rows, columns = x.shape
    row, column = max(-offset, 0), max(offset, 0)
    length = larger_size(smaller_size(rows - row, columns - column), 0)
    flat = x.reshape([*batch, rows * columns])
    return flat.part(len(batch), row * columns + column, length, step=columns + 1)


def as_strided(
    call: Call, x: Term, shape: list[Size], strides: list[Size], offset: Size | None
) -> Term:
    """The strides and the offset count in the storage that PyTorch would have given `x`."""
    example = call.example(0)
    first = 0 if offset is None else offset - call.traced(example.storage_offset())
    call.builder.require_equal(is_less(first, 0), 0, "it starts before the tensor's first element")
    places = call.term(first, "int64")
    for axis, (size, stride) in enumerate(zip(shape, strides, strict=True)):
        places += Term.count(call, size, axis, len(shape)) * stride
    stored = _in_storage_order(x, [call.traced(stride) for stride in example.stride()])
    return stored.reshape([product(x.shape)]).apply("take", places, axis=0)


def _in_storage_order(x: Term, strides: list[Size]) -> Term:
    order = [axis for axis, size in enumerate(x.shape) if size == 1]
    while len(order) < len(strides):
        step = product([x.shape[axis] for axis in order])
        fitting = (axis for axis, stride in enumerate(strides) if is_same_size(stride, step))
        if (axis := next((axis for axis in fitting if axis not in order), None)) is None:
            raise UnsupportedError("it is not supported on a tensor with gaps or repeats")
        order.append(axis)
    return x.transpose(*reversed(order))


def unfold(call: Call, x: Term, dim: int, size: Size, step: Size) -> Term:
    if not x.value.rank:
        return broadcast(x, [size])
    axis, rank = axis_of(x, dim), x.value.rank
    count = (x.shape[axis] - size) // step + 1
    places = Term.count(call, count, axis, rank + 1) * step + Term.count(call, size, rank, rank + 1)
    return x.reshape([*x.shape, 1]).apply("pick", places, axis=axis)


def padding(mode: str) -> Converter:
    def convert(call: Call, x: Term, pads: list[Size], *fill: Operand) -> Term:
        """The pads come in pairs, from the last axis backward."""
        pairs = list(pads) + [0] * (2 * x.value.rank - len(pads))
        fills = [call.term(each, x.dtype) for each in fill]
        return x.apply("pad", *fills, pads=pairs[-2::-2] + pairs[::-2], mode=mode)

    return convert


def triangle(upper: bool) -> Converter:
    return lambda call, x, offset: x.apply("triangle", call.term(offset, "int64"), upper=upper)


CONVERTERS = table(
    {
        "as_strided": as_strided,
        "cat": concat,
        "constant_pad_nd": padding("constant"),
        "diagonal": diagonal,
        "expand": expand,
        "flip": flip,
        "permute": lambda call, x, dims: x.transpose(*(axis_of(x, dim) for dim in dims)),
        "reflection_pad1d reflection_pad2d reflection_pad3d": padding("reflect"),
        "repeat": repeat,
        "replication_pad1d replication_pad2d replication_pad3d": padding("edge"),
        "select.int": select,
        "slice.Tensor": sliced,
        "split_with_sizes": split,
        "squeeze.dim squeeze.dims": squeeze,
        "tril": triangle(upper=False),
        "triu": triangle(upper=True),
        "unfold": unfold,
        "unsqueeze": unsqueeze,
        "view _unsafe_view": view,
    }
)

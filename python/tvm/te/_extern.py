"""Tensors that statements of the user's compute."""

from collections.abc import Callable, Sequence
from typing import Any

from tvm import _compiler, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.te._tag import tag_in_scope
from tvm.te._tensor import Body, Operation, Tensor
from tvm.te._variables import are_equal, as_shape
from tvm.tir import _dtype
from tvm.tir._buffer import require_dense_strides
from tvm.tir._expr import PrimExpr, Var


class ExternOp(Operation):
    """The operation of a te.extern."""

    body: tir.Stmt


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _input_tensors(name: str, inputs: Any) -> list[Tensor]:
    tensors = _listed(inputs)
    if not all(isinstance(tensor, Tensor) for tensor in tensors):
        raise InvalidInputError(f"{name}: the inputs must be te tensors, but are {inputs!r}")
    return tensors


def _add_outputs(op: ExternOp, shapes: Sequence[Any], dtypes: Sequence[Any]) -> list[Tensor]:
    if not shapes or len(shapes) != len(dtypes):
        raise InvalidInputError(f"{op.name} has {len(shapes)} shapes and {len(dtypes)} dtypes")
    names = [op.name] if len(shapes) == 1 else [f"{op.name}_v{i}" for i in range(len(shapes))]
    return [
        Tensor(op, name, _dtype.name_of(dtype), as_shape(op.name, shape))
        for name, shape, dtype in zip(names, shapes, dtypes, strict=True)
    ]


def _sizes(buffers: Sequence[tir.Buffer], tensors: Sequence[Tensor]) -> list[tuple[Var, PrimExpr]]:
    """The value of each variable that is a dimension of a buffer, from the buffer's tensor."""
    sizes: dict[int, tuple[Var, PrimExpr]] = {}
    for buffer, tensor in zip(buffers, tensors, strict=False):
        for size, extent in zip(buffer.shape, tensor.shape, strict=False):
            if isinstance(size, Var):
                sizes.setdefault(hash(size), (size, extent.astype(size.dtype)))
    return list(sizes.values())


def _finish(
    op: ExternOp, body: tir.Stmt, inputs: Sequence[Tensor], buffers: Sequence[tir.Buffer]
) -> Any:
    """`body` is written over `buffers`, which stand for the inputs and then the outputs."""
    tensors = [*inputs, *op._outputs]
    if len(buffers) != len(tensors):
        raise InvalidInputError(f"{op.name} has {len(tensors)} tensors and {len(buffers)} buffers")
    if vectors := [tensor.name for tensor in tensors if tensor._lanes > 1]:
        raise UnsupportedError(f"{op.name}: {vectors[0]} holds vectors. Make the lanes an axis")
    sizes = _sizes(buffers, tensors)
    for buffer, tensor in zip(buffers, tensors, strict=True):
        require_dense_strides(buffer)
        shape = [_compiler.instantiate(size, sizes, []) for size in buffer.shape]
        if buffer.dtype != tensor.dtype or not are_equal(shape, tensor.shape):
            raise InvalidInputError(
                f"{op.name}: the buffer {buffer.name} is {buffer.dtype}{shape}, which does not "
                f"fit {tensor}"
            )
    stored = [tensor._buffer for tensor in tensors]
    op.body = _compiler.rebind(body, sizes, list(zip(buffers, stored, strict=True)))
    outputs = stored[len(inputs) :]
    whole = Body(list(inputs), lambda definition: definition.add_extern(op.name, outputs, op.body))
    for output in op._outputs:
        output._body = whole
    return op.output(0) if op.num_outputs == 1 else list(op._outputs)


def extern(
    shape: Any,
    inputs: Sequence[Tensor],
    fcompute: Callable[[list[tir.Buffer], list[tir.Buffer]], Any],
    name: str = "extern",
    dtype: Any = None,
    in_buffers: Any = None,
    out_buffers: Any = None,
    tag: str = "",
    attrs: Any = None,
) -> Any:
    """The tensor that the statement or call `fcompute(ins, outs)` writes, given the buffers of the
    inputs and outputs. A list of shapes gives a list.

    Without `dtype`, the outputs have the one type of the inputs.
    """
    op = ExternOp(name, tag_in_scope(tag), attrs)
    tensors = _input_tensors(name, inputs)
    is_list = isinstance(shape, list | tuple) and shape and isinstance(shape[0], list | tuple)
    shapes = list(shape) if is_list else [shape]
    if dtype is None and out_buffers is not None:
        dtype = [buffer.dtype for buffer in _listed(out_buffers)]
    elif dtype is None:
        if len({tensor.dtype for tensor in tensors}) != 1:
            raise InvalidInputError(f"{name} needs a dtype, since its inputs have no single one")
        dtype = tensors[0].dtype
    dtypes = dtype if isinstance(dtype, list | tuple) else [dtype] * len(shapes)
    outputs = _add_outputs(op, shapes, dtypes)

    ins = [x._buffer for x in tensors] if in_buffers is None else _listed(in_buffers)
    outs = [y._buffer for y in outputs] if out_buffers is None else _listed(out_buffers)
    body = fcompute(list(ins), list(outs))
    if isinstance(body, PrimExpr):
        body = _compiler.make_evaluate(body._as_operand())
    if not isinstance(body, tir.Stmt):
        raise InvalidInputError(f"{name}: fcompute must give a statement or a call, not {body!r}")
    return _finish(op, body, tensors, [*ins, *outs])


def extern_primfunc(input_tensors: Sequence[Tensor], primfunc: tir.PrimFunc, **kwargs: Any) -> Any:
    """The tensors that `primfunc` writes, given those that it only reads.

    `kwargs` may hold `name`, `tag` and `attrs`.
    """
    op = ExternOp(
        kwargs.pop("name", "extern"), tag_in_scope(kwargs.pop("tag", "")), kwargs.pop("attrs", None)
    )
    if kwargs:
        raise InvalidInputError(f"extern_primfunc does not take {', '.join(kwargs)}")
    tensors = _input_tensors(op.name, input_tensors)
    if not isinstance(primfunc, tir.PrimFunc):
        raise InvalidInputError(f"extern_primfunc needs a PrimFunc, but got {primfunc!r}")
    buffers = [param for param in primfunc.params if isinstance(param, tir.Buffer)]
    if len(buffers) < len(primfunc.params):
        raise InvalidInputError("extern_primfunc: every parameter must be a buffer")
    written = set(_compiler.written_buffers(primfunc.body))
    ins, outs = [x for x in buffers if x not in written], [y for y in buffers if y in written]
    if len(ins) != len(tensors):
        raise InvalidInputError(
            f"extern_primfunc: the function only reads {[x.name for x in ins]}, but is given "
            f"{len(tensors)} tensors. It cannot update an input in place"
        )
    sizes = _sizes(ins, tensors)
    shapes = [[_compiler.instantiate(size, sizes, []) for size in y.shape] for y in outs]
    _add_outputs(op, shapes, [y.dtype for y in outs])
    return _finish(op, primfunc.body, tensors, [*ins, *outs])

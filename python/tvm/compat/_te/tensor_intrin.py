"""`te.decl_tensor_intrin`, as pairs of functions for tvm.tir.Schedule.tensorize."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from tvm import te, tir
from tvm.compat._te.binds import require_fitting_buffers
from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir._buffer import dense_strides
from tvm.tir._expr import as_expr
from tvm.tir._function import dimensions_of

_serial_numbers = itertools.count()


class TensorIntrin(NamedTuple):
    """The names of two registered intrinsics."""

    name: str
    whole: str | None
    """It computes the operation."""
    update: str | None
    """It adds some of a reduction's terms to the result so far."""


def decl_tensor_intrin(
    op: te.ComputeOp,
    fcompute: Callable[[list[tir.Buffer], list[tir.Buffer]], Any],
    name: str = "tensor_intrin",
    binds: Mapping[te.Tensor, tir.Buffer] | None = None,
    scalar_params: Sequence[Any] | None = None,
    default_buffer_params: Mapping[str, Any] | None = None,
) -> TensorIntrin:
    """`fcompute(ins, outs)` gives the statement that computes `op`, or (body, reset, update).

    A plain loop does the work of `reset`, which can only store the reduction's first value.
    """
    if not isinstance(op, te.ComputeOp):
        raise InvalidInputError(f"decl_tensor_intrin takes the op of a te.compute, not {op!r}")
    if scalar_params:
        raise UnsupportedError("decl_tensor_intrin: scalar_params is not supported")
    inputs, binds = op.input_tensors, binds or {}
    tensors = [*inputs, *map(op.output, range(op.num_outputs))]
    require_fitting_buffers(binds)
    defaults = default_buffer_params or {}
    buffers = [
        binds.get(x) or tir.decl_buffer(x.shape, x.dtype, x.name, **defaults) for x in tensors
    ]
    written = fcompute(buffers[: len(inputs)], buffers[len(inputs) :])
    parts = list(written) if isinstance(written, tuple | list) else [written, None, None]
    if len(parts) != 3:
        raise InvalidInputError(f"{name}: fcompute gives one statement or three, not {len(parts)}")

    def register(description: tir.PrimFunc, body: Any) -> str | None:
        if body is None:
            return None
        unique = f"te.{name}.{next(_serial_numbers)}"
        tir.TensorIntrin.register(unique, description, _implementation(buffers, body))
        return unique

    whole = te.create_prim_func(tensors)
    return TensorIntrin(name, register(whole, parts[0]), register(_without_init(whole), parts[2]))


def _without_init(func: tir.PrimFunc) -> tir.PrimFunc:
    def update_only(block: tir.Block) -> tir.Block:
        return tir.Block(block.iter_vars, [], [], block.name_hint, block.body)

    return func.with_body(tir.stmt_functor.ir_transform(func.body, None, update_only, ["Block"]))


def _implementation(buffers: Sequence[tir.Buffer], written: Any) -> tir.PrimFunc:
    """`tensorize` gives a stride its value where an attribute names its variable."""
    lets: dict[tir.Var, Any] = {}
    attrs, checks = {}, []
    for position, buffer in enumerate(buffers):
        pairs = zip(buffer.strides, dense_strides(buffer.shape), strict=False)
        for axis, (declared, dense) in enumerate(pairs):
            stride = tir.Var(f"stride_{position}_{axis}", "int64")
            attrs[f"tir.stride.{position}.{axis}"], lets[stride] = stride.name, dense
            if isinstance(declared, tir.Var) and declared not in {*lets, *dimensions_of(buffers)}:
                lets[declared] = stride
            else:
                message = f"axis {axis} of the intrinsic's {buffer.name} has no stride {declared}"
                checks.append(tir.AssertStmt(stride.equal(as_expr(declared)), message))
    body = tir.stmt_seq(*checks, written)
    for var, value in reversed(lets.items()):
        body = tir.LetStmt(var, value, body)
    return tir.PrimFunc(buffers, body, attrs=attrs)

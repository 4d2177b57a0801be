"""The argument `binds`, which declares a buffer for each of some tensors."""

from collections.abc import Iterable, Mapping
from typing import Any

from tvm import te, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.te._variables import are_equal


def require_fitting_buffers(binds: Mapping[Any, Any]) -> None:
    """All else that they declare is about alignment and strides, which a call checks for itself."""
    if not isinstance(binds, Mapping):
        raise InvalidInputError(f"binds is a dict from tensors to buffers, not {binds!r}")
    for tensor, buffer in binds.items():
        is_alike = isinstance(buffer, tir.Buffer) and buffer.dtype == tensor.dtype
        if not is_alike or not are_equal(buffer.shape, tensor.shape):
            raise InvalidInputError(f"binds gives {tensor} the buffer {buffer}, which does not fit")


def refuse_broadcasts_in_externs(binds: Mapping[Any, Any], ops: Iterable[Any]) -> None:
    """An extern's statements are already written, with the buffers that it was given."""
    for op in ops:
        for tensor in op.input_tensors if isinstance(op, te.ExternOp) else ():
            if tensor in binds and binds[tensor]._broadcasts:
                raise UnsupportedError(
                    f"binds cannot make {tensor.name} broadcast in {op.name}. Give that buffer to "
                    "te.extern, among in_buffers"
                )

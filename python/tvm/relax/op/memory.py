"""Views of a tensor's bytes, and tensors that a program allocates by itself."""

from typing import Annotated, Any

from tvm import tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax._expr import Call, PrimValue
from tvm.relax.frontend._lowering.emitter import product
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op import _storage
from tvm.relax.op._definition import operator
from tvm.relax.op._parameters import Counts, Tensor
from tvm.relax.struct_info import ObjectStructInfo, TensorStructInfo, dtype_name
from tvm.tir import _dtype

__all__ = [
    "alloc_storage",
    "alloc_tensor",
    "ensure_zero_offset",
    "kill_storage",
    "kill_tensor",
    "view",
]


def _literal(value: Any) -> Any:
    """What `R.prim_value`, `R.dtype` or `R.str` holds, or else the value itself."""
    inner = value if isinstance(value, tir.PrimExpr) else getattr(value, "value", value)
    return inner.value if isinstance(inner, tir.IntImm) else inner


def alloc_storage(size: Any, virtual_device_index: Any, storage_scope: Any, dtype: Any) -> Call:
    """`size` and `dtype` change nothing, since the compiler sets aside what the tensors need."""
    _require_one_device(virtual_device_index, storage_scope)
    return Call(_storage.STORAGE.op, [], None, [ObjectStructInfo()])


def alloc_tensor(
    storage: Any, offset: Any, shape: Any, dtype: Any, runtime_device_ind: Any = 0
) -> Call:
    """A tensor for one direct call of a kernel to fill."""
    _require_one_device(runtime_device_ind, "global")
    info = TensorStructInfo(shape, _literal(dtype))
    return Call(_storage.TENSOR.op, [storage, PrimValue(_literal(offset))], None, [info])


def kill_storage(storage: Any) -> Call:
    return Call(_storage.KILL_STORAGE.op, [storage])


def kill_tensor(tensor: Any) -> Call:
    return Call(_storage.KILL_TENSOR.op, [tensor])


def _require_one_device(index: Any, scope: Any) -> None:
    if (_literal(index), _literal(scope)) != (0, "global"):
        raise UnsupportedError(
            'a module runs on one device: give the index 0 and the scope "global"'
        )


@operator("memory.view")
def view(
    data: Tensor,
    shape: Counts = None,
    dtype: Annotated[str | None, lambda given: dtype_name(_literal(given))] = None,
    relative_byte_offset: Annotated[Any, _literal] = None,
) -> Term:
    """Its bytes from the offset on, as a tensor of that shape and dtype."""
    sizes, dtype = data.shape if shape is None else list(shape), dtype or data.dtype
    offset = 0 if relative_byte_offset is None else relative_byte_offset
    count, width, require = product(sizes), _width(dtype), data.node.builder.require_at_most
    available = product(data.shape) * _width(data.dtype)
    require(0, offset, "the offset must be at least {}, but is {}")
    require(offset + count * width, available, "the view ends at byte {}, but the tensor has {}")
    flat = data.reshape([product(data.shape)])
    if width == _width(data.dtype) and isinstance(offset, int) and offset % width == 0:
        return _as_dtype(flat.part(0, offset // width, count), dtype).reshape(sizes)
    chosen = _bytes_of(flat).part(0, offset, count * width).reshape([count, width])
    unsigned = f"uint{8 * width}"
    parts = chosen.cast(unsigned).apply("shift_left", _shifts(data, width, unsigned))
    return _as_dtype(parts.apply("sum", axes=(1,), keepdims=False), dtype).reshape(sizes)


@operator("memory.ensure_zero_offset")
def ensure_zero_offset(data: Tensor) -> Term:
    return data


def _width(dtype: str) -> int:
    if _dtype.bits(dtype) % 8 or dtype == "bool":
        raise InvalidInputError(f"a view needs numbers of whole bytes, not {dtype}")
    return _dtype.bits(dtype) // 8


def _as_dtype(x: Term, dtype: str) -> Term:
    return x if x.dtype == dtype else x.apply("bitcast", dtype=dtype)


def _shifts(beside: Term, width: int, dtype: str) -> Term:
    """Of each byte in an element. Every target is little-endian."""
    return (Term.count(beside.node, width) * 8).cast(dtype)


def _bytes_of(vector: Term) -> Term:
    width = _width(vector.dtype)
    column = _as_dtype(vector, f"uint{8 * width}").reshape([*vector.shape, 1])
    rows = column.apply("shift_right", _shifts(vector, width, column.dtype))
    return rows.cast("uint8").reshape([vector.shape[0] * width])

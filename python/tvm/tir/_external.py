"""Calls from a kernel to packed functions and to C functions."""

from typing import Any

import tvm
from tvm import _compiler
from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir import _dtype
from tvm.tir._expr import PrimExpr, as_expr, const, derived
from tvm.tir._node import Buffer


def _first_element(buffer: Buffer) -> PrimExpr:
    buffer = buffer._of_scalars()
    origin = [const(0, "int64")] * len(buffer.shape)
    return _compiler.make_address(_compiler.make_load(*buffer._locate(origin)))


def _call(op: str, dtype: str, args: list[PrimExpr]) -> PrimExpr:
    return derived(_compiler.make_external_call(op, dtype, args), args)


def _argument(value: Any) -> PrimExpr:
    return _compiler.make_text(value) if isinstance(value, str) else as_expr(value)


def _name(op: str, name: Any) -> PrimExpr:
    text = getattr(name, "value", name)
    if not isinstance(text, str) or not text or "\0" in text:
        raise InvalidInputError(f"{op} needs the name of a function, but got {name!r}")
    return _compiler.make_text(text)


def _c_call(op: str, dtype: Any, name: Any, args: tuple[Any, ...]) -> PrimExpr:
    result = (dtype or "void") if dtype in ("", "void", "handle") else _dtype.name_of(dtype)
    values = [_first_element(x) if isinstance(x, Buffer) else _argument(x) for x in args]
    return _call(op, result, [_name(op, name), *values])


def call_extern(dtype: Any, func_name: str, *args: Any, span: object = None) -> PrimExpr:
    """Calls a C function that returns `dtype`. A buffer is passed as its address."""
    return _c_call("call_extern", dtype, func_name, args)


def call_pure_extern(dtype: Any, func_name: str, *args: Any, span: object = None) -> PrimExpr:
    """As `call_extern`, for a function with no effects."""
    if dtype in ("", "void"):
        raise InvalidInputError(f"call_pure_extern: {func_name} has no effects, so needs a result")
    return _c_call("call_pure_extern", dtype, func_name, args)


def call_packed(*args: Any, span: object = None) -> PrimExpr:
    """Calls the registered function that the first argument names. A buffer is passed as a tensor.

    The value is the function's integer result as an int32, or 0 if it returns None.
    """

    def argument(x: Any) -> PrimExpr:
        if isinstance(x, Buffer):
            if not x._is_dense:
                raise UnsupportedError(
                    f"call_packed takes dense tensors, and {x.name} may have gaps"
                )
            return packed_tensor(_first_element(x), True, *x._of_scalars().shape)
        # Unlike a C function's, the parameter is not narrowed to float32.
        return const(x, "float64") if isinstance(x, float) else _argument(x)

    name = _name("call_packed", args[0] if args else None)
    return _call("call_packed", "int32", [name, *map(argument, args[1:])])


tvm_call_packed = call_cpacked = call_packed


def packed_tensor(data: PrimExpr, is_written: Any, *shape: Any) -> PrimExpr:
    """An argument of `call_packed`: the dense tensor that starts at an element's address."""
    return _call("packed_tensor", "handle", [data, const(bool(is_written)), *map(as_expr, shape)])


def tvm_stack_make_shape(*args: Any) -> tuple[Any, ...]:
    """The shape for `tvm_stack_make_array`."""
    return args


def tvm_stack_make_array(
    data: PrimExpr, shape: Any, strides: Any, ndim: Any, arr_dtype: Any, elem_offset: Any
) -> PrimExpr:
    """`packed_tensor`, as Apache TVM prints it. `arr_dtype` is a value of the elements' type."""
    if isinstance(strides, tuple) or int(strides) != 0 or int(elem_offset) != 0:
        raise UnsupportedError("tvm_stack_make_array: strides and elem_offset must be 0")
    if int(ndim) != len(shape):
        raise InvalidInputError(f"tvm_stack_make_array: the shape {shape} has not {ndim} axes")
    tensor = packed_tensor(data, True, *shape)
    stored = data._node.field("args")[0].dtype
    if as_expr(arr_dtype).dtype != stored:
        raise UnsupportedError(f"tvm_stack_make_array: arr_dtype must be the buffer's, {stored}")
    return tensor


def call_intrin(dtype: Any, func_name: str, *args: Any, span: object = None) -> PrimExpr:
    """Calls a function of tvm.tir by a name such as "tir.exp"."""
    family, _, name = str(func_name).partition(".")
    known = [*tvm.tir._math.__all__, *tvm.tir._op.__all__]
    if family not in ("tir", "tirx") or name not in known:
        raise UnsupportedError(
            f'call_intrin: there is no intrinsic "{func_name}". For a C function, use call_extern'
        )
    function = getattr(tvm.tir, name)
    if name in ("call_extern", "call_pure_extern", "reinterpret"):
        args = (dtype, *args)
    result: PrimExpr = function(*args)
    return result if result.dtype in (dtype, "void") else result.astype(dtype)

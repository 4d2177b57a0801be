"""Names of element types, and which one an operation on two of them has."""

from typing import Any

import numpy as np

from tvm.error import InvalidInputError

_BITS = {
    "bool": 1,
    **{f"{kind}{bits}": bits for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{f"float{bits}": bits for bits in (16, 32, 64)},
    "bfloat16": 16,
}


def name_of(dtype: Any) -> str:
    """`dtype` is a name or a NumPy type."""
    name = np.dtype(dtype).name if isinstance(dtype, type) else str(dtype)
    name = {"int": "int32", "uint": "uint32", "float": "float32"}.get(name, name)
    if name not in _BITS:
        raise InvalidInputError(f"{name!r} is not an element type. Use one of {', '.join(_BITS)}")
    return name


def bits(dtype: str) -> int:
    return _BITS[dtype]


def is_float(dtype: str) -> bool:
    return "float" in dtype


def is_integer(dtype: str) -> bool:
    return "int" in dtype


def range_of(dtype: str) -> range:
    """The values of an integer type, or of bool."""
    count = 1 << bits(dtype)
    return range(-count // 2, count // 2) if dtype.startswith("int") else range(count)


def promote(a: str, b: str) -> str:
    """Floats win over integers, then the wider type, then the unsigned one."""
    if {a, b} == {"float16", "bfloat16"}:
        return "float32"
    return max(a, b, key=lambda dtype: (is_float(dtype), bits(dtype), dtype.startswith("u")))

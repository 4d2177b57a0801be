"""Names of types, and which one an operation on two of them has."""

import re
from functools import lru_cache
from typing import Any

import numpy as np

from tvm.error import InvalidInputError

_BITS = {
    "bool": 1,
    **{f"{kind}{bits}": bits for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{f"float{bits}": bits for bits in (16, 32, 64)},
    "bfloat16": 16,
}
ELEMENT_TYPES = tuple(_BITS)
_SHORT_NAMES = {"int": "int32", "uint": "uint32", "float": "float32", "uint1": "bool"}
_MOST_LANES = 2**16 - 1


@lru_cache(maxsize=256)
def _split(dtype: str) -> tuple[str, int]:
    vector = re.fullmatch(r"(\w+)x([1-9][0-9]{0,4})", dtype)
    return (vector[1], int(vector[2])) if vector else (dtype, 1)


def name_of(dtype: Any) -> str:
    """`dtype` is a name, a NumPy type, or a type of TVMScript such as `T.float32`."""
    name = np.dtype(dtype).name if isinstance(dtype, type) else str(dtype)
    scalar, count = _split(name)
    scalar = _SHORT_NAMES.get(scalar, scalar)
    if name != "handle" and (scalar not in _BITS or count > _MOST_LANES):
        raise InvalidInputError(f"{name!r} is not an element type. Use one of {', '.join(_BITS)}")
    return with_lanes(scalar, count)


def element(dtype: str) -> str:
    return _split(dtype)[0]


def lanes(dtype: str) -> int:
    return _split(dtype)[1]


def lane_axes(dtype: str) -> list[int]:
    """What a shape gains where the lanes of its elements are an axis."""
    return [lanes(dtype)] if lanes(dtype) > 1 else []


def with_lanes(dtype: str, count: int) -> str:
    return element(dtype) if count == 1 else f"{element(dtype)}x{count}"


def is_numeric(dtype: str) -> bool:
    """False for a handle, and for the type of no value."""
    return element(dtype) in _BITS


def bits(dtype: str) -> int:
    """Of one lane."""
    return _BITS.get(element(dtype), 64 if dtype == "handle" else 0)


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
    if a == b:
        return a
    counts = {lanes(a), lanes(b)} - {1} or {1}
    if len(counts) > 1 or not is_numeric(a) or not is_numeric(b):
        raise InvalidInputError(f"{a} and {b} have no common type")
    if {element(a), element(b)} == {"float16", "bfloat16"}:
        return with_lanes("float32", *counts)
    winner = max(a, b, key=lambda dtype: (is_float(dtype), bits(dtype), dtype.startswith("u")))
    return with_lanes(winner, *counts)

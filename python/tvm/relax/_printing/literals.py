"""Names, strings, numbers and arrays, as Python reads them."""

import base64
import keyword
import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from tvm.relax._constant import Constant, const

_MOST_LISTED_ELEMENTS = 16


def as_identifier(name: str) -> str:
    word = re.sub(r"\W", "_", name, flags=re.ASCII)
    if keyword.iskeyword(word):
        return word + "_"
    return word if word.isidentifier() else "v" + word


def quoted(text: str) -> str:
    return '"' + text.encode("unicode_escape").decode().replace('"', '\\"') + '"'


def number_text(number: Any) -> str:
    return f'float("{number}")' if not math.isfinite(number) else repr(number)


def tuple_text(items: Iterable[str]) -> str:
    listed = list(items)
    return f"({', '.join(listed)}{',' * (len(listed) == 1)})"


def list_text(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def constant_text(constant: Constant, show_meta: bool) -> str:
    """A few elements are listed. More are in base 64, or without `show_meta` left out."""
    dtype, shape = constant.struct_info.dtype, [int(size) for size in constant.struct_info.shape]
    is_small = math.prod(shape) <= _MOST_LISTED_ELEMENTS
    data = "..."
    if is_small or show_meta:
        array = constant._value.to_tensor().numpy()
        if is_small and _lists_exactly(array, dtype):
            return f'R.const({_nested_text(_listed(array))}, "{dtype}")'
        data = f'"{base64.b64encode(array.tobytes()).decode()}"'
    return f'R.const({data}, "{dtype}", shape={tuple_text(map(str, shape))})'


def _listed(array: Any) -> Any:
    """Each float has the fewest digits that tell it from the others of its type."""
    if array.ndim:
        return [_listed(row) for row in array]
    return float(str(array[()])) if array.dtype.kind == "f" else array.item()


def _lists_exactly(array: np.ndarray, dtype: str) -> bool:
    """A list has no room for the payload of a NaN, or for the shape of nothing."""
    again = const(_listed(array), dtype).data.numpy()
    return again.shape == array.shape and again.tobytes() == array.tobytes()


def _nested_text(value: Any) -> str:
    return list_text(map(_nested_text, value)) if isinstance(value, list) else number_text(value)

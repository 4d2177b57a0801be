"""Layouts such as "NCHW4c", in which a small letter is the inner part of its capital's axis."""

import re
from typing import Any

from tvm import te, tir
from tvm.error import InvalidInputError


def _axes(layout: str) -> dict[str, int]:
    """Each letter in turn, with the size of its block, or 0 for a capital."""
    parts = re.findall(r"[A-Z]|[1-9]\d*[a-z]", layout)
    axes = {part[-1]: int(part[:-1] or 0) for part in parts}
    if (
        "".join(parts) != layout
        or len(axes) < len(parts)
        or not set(map(str.upper, axes)) <= set(axes)
    ):
        raise InvalidInputError(f'"{layout}" is no layout')
    return axes


def layout_transform(array: te.Tensor, src_layout: str, dst_layout: str) -> Any:
    """The same elements in another layout. A block that an axis does not fill ends with zeros."""
    source, target = _axes(src_layout), _axes(dst_layout)
    capitals = sorted(filter(str.isupper, source))
    if len(source) != array.ndim or capitals != sorted(filter(str.isupper, target)):
        raise InvalidInputError(f'{array} cannot go from "{src_layout}" to "{dst_layout}"')
    stored = dict(zip(source, array.shape, strict=True))
    for letter, block in source.items():
        if block and not (isinstance(stored[letter], tir.IntImm) and int(stored[letter]) == block):
            raise InvalidInputError(f'{array} does not have the blocks of "{src_layout}"')
    sizes = {axis: stored[axis] * source.get(axis.lower(), 1) for axis in capitals}

    def element(*indices: Any) -> Any:
        at = dict(zip(target, indices, strict=True))
        whole = {x: at[x] * target.get(x.lower(), 1) + at.get(x.lower(), 0) for x in capitals}
        value = array(
            *(
                whole[axis.upper()] % block if block else whole[axis] // source.get(axis.lower(), 1)
                for axis, block in source.items()
            )
        )
        is_inside = te.all(True, *(whole[x] < sizes[x] for x in capitals if x.lower() in target))
        return te.if_then_else(is_inside, value, te.const(0, array.dtype))

    shape = [
        block or tir.ceildiv(sizes[axis], target.get(axis.lower(), 1))
        for axis, block in target.items()
    ]
    return te.compute(shape, element, "T_layout_trans")

"""Moves elements by an index map.

The attribute is the map's text, as in "lambda i0, i1: (i1, i0,)", which prints and saves as it is.
"""

import ast
from typing import Annotated, Any

from tvm import te, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax._expr import Call, as_expr
from tvm.relax._sizes import variables_of
from tvm.relax.frontend._lowering.definition import TracedCall
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._definition import operator
from tvm.relax.op._parameters import Tensor


def layout_transform(
    x: Any, index_map: Any, pad_value: Any = None, axis_separators: Any = None
) -> Call:
    """Element `indices` goes to `index_map(*indices)`. Any other place holds `pad_value`, or 0."""
    if axis_separators:
        raise UnsupportedError("layout_transform: axis_separators is not supported")
    if not isinstance(index_map, tir.IndexMap | str):
        rank = getattr(as_expr(x).struct_info, "ndim", -1)
        index_map = tir.IndexMap.from_func(index_map, None if rank < 0 else rank)
    if isinstance(index_map, tir.IndexMap):
        if set(variables_of(index_map.final_indices)) - set(index_map.initial_indices):
            raise UnsupportedError("layout_transform: the map may depend only on its indices")
        index_map = index_map._as_lambda({})
    return _layout_transform(x, index_map, pad_value)


def _number(value: Any) -> int | float:
    while hasattr(value, "value"):
        value = value.value
    return value if isinstance(value, int) else float(value)


def _parsed(text: str) -> tir.IndexMap:
    try:
        tree = ast.parse(text, mode="eval").body
    except SyntaxError:
        tree = None
    if not isinstance(tree, ast.Lambda):
        raise InvalidInputError(f"index_map is {text!r}, which is no lambda")
    return tir.IndexMap._from_lambda(tree, {})


@operator("layout_transform")
def _layout_transform(x: Tensor, index_map: str, pad_value: Annotated[Any, _number] = None) -> Term:
    mapping = _parsed(index_map)
    axes: dict[Any, int] = {index: axis for axis, index in enumerate(mapping.initial_indices)}
    order = [axes.get(index, -1) for index in mapping.final_indices]
    if sorted(order) == list(range(len(axes))):
        return x.transpose(*order)

    def moved(source: te.Tensor) -> Any:
        inverse, is_padding = mapping.non_surjective_inverse(source.shape)
        padding = tir.IndexMap._of(inverse.initial_indices, [is_padding])

        def element(*indices: Any) -> Any:
            (is_outside,) = padding.map_indices(indices)
            fill = tir.const(pad_value or 0, source.dtype)
            return tir.if_then_else(is_outside, fill, source(*inverse.map_indices(indices)))

        return [te.compute(mapping.map_shape(source.shape), element, "layout_transform")]

    (result,) = TracedCall(moved, [x], {}).emit(x.node.builder)  # type: ignore[misc]
    return Term(x.node, result)

"""The packed functions by which compiled Relax makes objects and looks into them."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from tvm._runtime import Tensor
from tvm.error import InvalidInputError
from tvm.runtime._nesting import ShapeTuple, flattened, nested, split_name
from tvm.runtime._objects import object_of
from tvm.runtime._registry import python_function, register_global_func
from tvm.runtime._tensor import as_tensor

CALL = "relax.run.call"
FIELDS = "relax.run.fields"
SIZES = "relax.run.sizes"
ELEMENTS = "relax.run.elements"

OPERATORS: dict[str, Any] = {
    "relax.null_value": lambda: None,
    "relax.shape_of": lambda x: ShapeTuple(_tensor(x, "the argument of shape_of").shape),
    "relax.shape_to_tensor": lambda x: np.array(_shape(x, "the shape"), np.int64),
}
"""Those that need no rank when compiling."""


@register_global_func(CALL, override=True)
def _call(call: Tensor, description: str, *tensors: Tensor) -> None:
    """The tensors are the arguments', then any that the callee fills, and last one for a ticket."""
    kind, name, layouts, may_change = json.loads(description)
    lent, copies = iter(tensors), []

    # The callee may keep its arguments, and what is lent here does not outlast this call.
    def copy(tensor: Tensor) -> Tensor:
        copies.append((tensor, tensor.copyto(tensor.device)))
        return copies[-1][1]

    arguments = [_argument(layout, lent, copy) for layout in layouts]
    *outputs, ticket = lent
    match kind:
        case "packed":
            callee = python_function(name)
        case "operator":
            callee = OPERATORS[name]
        case "recursive":
            callee = object_of(call).inner_machine()[name]
        case _:
            callee = arguments.pop(0)
            _require(callable(callee), name, "a function", callee)
    ticket.copyfrom(object_of(call).keep(callee(*arguments, *outputs)))
    for original, changed in copies if may_change else ():
        if original.numpy().tobytes() != changed.numpy().tobytes():
            original.copyfrom(changed)


def _argument(layout: str | list[str], tensors: Iterator[Tensor], copy: Any) -> Any:
    """A layout is a literal text, or the names of the value's tensors."""
    if isinstance(layout, str):
        return layout
    return nested(tensors, [split_name(name, "")[1] for name in layout], copy)


@register_global_func(FIELDS, override=True)
def _fields(call: Tensor, ticket: Tensor, subject: str, *outputs: Tensor) -> None:
    value = object_of(ticket)
    fits = isinstance(value, tuple | list) and len(value) == len(outputs)
    _require(fits, subject, f"a tuple of {len(outputs)}", value)
    for output, field in zip(outputs, value, strict=True):
        output.copyfrom(object_of(call).keep(field))


@register_global_func(SIZES, override=True)
def _sizes(ticket: Tensor, subject: str, dtype: str, rank: int, output: Tensor) -> None:
    """Gives the rank and then the sizes. The dtype is "shape" for a shape, and empty for any."""
    value = object_of(ticket)
    if dtype == "shape":
        sizes: Any = _shape(value, subject)
    else:
        value = _tensor(value, subject)
        _require(dtype in ("", value.dtype), subject, f"of the dtype {dtype}", value)
        sizes = value.shape
    _require(rank in (-1, len(sizes)), subject, f"of rank {rank}", value)
    output.copyfrom(np.array([len(sizes), *sizes][: output.shape[0]], np.int64))


@register_global_func(ELEMENTS, override=True)
def _elements(ticket: Tensor, subject: str, name: str, output: Tensor) -> None:
    """Of a tensor or a number, as its name says."""
    (source,) = flattened(object_of(ticket), [split_name(name, output.dtype)[1]], subject)
    output.copyfrom(as_tensor(source))


def _tensor(value: Any, subject: str) -> Tensor:
    _require(
        hasattr(value, "__dlpack__") or isinstance(value, np.generic), subject, "a tensor", value
    )
    return as_tensor(value)


def _shape(value: Any, subject: str) -> ShapeTuple:
    fits = isinstance(value, tuple | list) and all(isinstance(x, int | np.integer) for x in value)
    _require(fits, subject, "a shape", value)
    return ShapeTuple(value)


def _require(holds: bool, subject: str, wanted: str, value: Any) -> None:
    if not holds:
        found = f"a {type(value).__name__}"
        if isinstance(value, Tensor):
            found = f"a tensor of {value.dtype}{list(value.shape)}"
        elif isinstance(value, tuple | list):
            found += f" of {len(value)}"
        raise InvalidInputError(f"{subject} must be {wanted}, but is {found}")

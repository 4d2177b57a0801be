"""Printing and asserting when the program runs."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

from tvm._compiler import SymbolicSize
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax._expr import Call
from tvm.relax._run_time_functions import PRINT
from tvm.relax._values import Frame, Value, has_objects, kind_of
from tvm.relax.frontend._lowering.emitter import MAX_SIZE
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._definition import Definition
from tvm.relax.op._packed_inputs import as_of_now
from tvm.relax.op._packed_kernel import emit_packed

_FORMAT_ERRORS = AttributeError, LookupError, ValueError


def print(*values: Any, format: Any = "") -> Call:
    """Prints when the program runs. `format` has a `{}` for each value."""
    return Call(_PRINT.op, [format, *values])


def assert_op(condition: Any, format_args: Any = None, format: Any = "") -> Call:
    """Fails the call unless the condition holds. `format` has a `{}` for each integer argument."""
    given = format_args if isinstance(format_args, list | tuple) else [format_args]
    return Call(_ASSERT.op, [condition, format, *(each for each in given if each is not None)])


def _emit_print(frame: Frame, call: Call, values: list[Value]) -> Value:
    _refuse_objects(values)
    template, *shown = values
    tensors = [Term(frame, x) for value in shown for _, x in frame.tensors_of(value)]
    if any(isinstance(each, tuple) for each in shown):
        places = itertools.count()
        fields = [_fields_for(each, places) for each in shown]
        # It is formatted again when the program runs. One with more fields has one for each tensor.
        escaped = template.replace("{{", "{{{{").replace("}}", "}}}}")
        with contextlib.suppress(*_FORMAT_ERRORS):
            template = escaped.format(*fields) if template else " ".join(fields)
    try:
        template.format(*["text"] * len(tensors))
    except _FORMAT_ERRORS:
        raise InvalidInputError(
            f"the format {values[0]!r} does not fit {len(shown)} values, each given as text"
        ) from None
    return tuple(emit_packed(frame, PRINT, [template, *tensors], [], True))


def _refuse_objects(values: list[Value]) -> None:
    for value in filter(has_objects, values):
        raise UnsupportedError(f"it takes tensors and numbers, not {kind_of(value)}")


def _fields_for(value: Value, places: Iterator[int]) -> str:
    """A format with a field for each of its tensors."""
    if isinstance(value, tuple) and value:
        return f"({', '.join(_fields_for(item, places) for item in value)})"
    return f"{{{next(places)}}}"


def _emit_assert(frame: Frame, call: Call, values: list[Value]) -> Value:
    _refuse_objects(values)
    message = values[1] or "Assertion Failed" + ", {}" * len(values[2:])
    holds, *shown = (
        x.size(-MAX_SIZE) if isinstance(x, Term) else x for x in (values[0], *values[2:])
    )
    if not isinstance(holds, SymbolicSize) and not holds:
        # The builder would refuse it now, though no call may come this way.
        holds = as_of_now(frame, Term.of(frame, 0)).size()
    if isinstance(holds, SymbolicSize):
        frame.builder.require(holds.expr.astype("int64") != 0, message, shown)
    return ()


_PRINT = Definition("relax.print", _emit_print, declares_result=True, is_pure=False)
_ASSERT = Definition("relax.assert_op", _emit_assert, declares_result=True, is_pure=False)

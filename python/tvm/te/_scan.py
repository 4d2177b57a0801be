"""Recurrences along the first axis."""

from typing import Any

from tvm.error import InvalidInputError, UnsupportedError
from tvm.te._operation import computed_in_order
from tvm.te._tag import tag_in_scope
from tvm.te._tensor import Body, Operation, Tensor
from tvm.te._variables import are_equal
from tvm.tir._expr import promoted
from tvm.tir._reduction import Axis


class ScanOp(Operation):
    """The operation of a te.scan."""

    scan_axis: Axis
    init: list[Tensor]
    update: list[Tensor]
    state_placeholder: list[Tensor]
    _cell: dict[Tensor, Body]


def _tensors(role: str, value: Any) -> list[Tensor]:
    tensors = list(value) if isinstance(value, list | tuple) else [value]
    if not tensors or not all(isinstance(x, Tensor) and x.ndim > 0 for x in tensors):
        raise InvalidInputError(f"scan: {role} must be tensors with a first axis, not {value!r}")
    return tensors


def _check_states(op: ScanOp) -> None:
    if not len(op.init) == len(op.update) == len(op.state_placeholder):
        raise InvalidInputError("scan: init, update and state_placeholder differ in length")
    begin, end = op.init[0].shape[0], op.update[0].shape[0]
    for init, update, state in zip(op.init, op.update, op.state_placeholder, strict=True):
        if state._body is not None or op.state_placeholder.count(state) > 1:
            raise InvalidInputError(f"scan: the state {state.name} needs a placeholder of its own")
        row = state.shape[1:]
        for tensor, steps in (init, begin), (update, end), (state, end):
            if tensor.dtype != state.dtype or not are_equal(tensor.shape, [steps, *row]):
                raise InvalidInputError(
                    f"scan: {tensor} must be {state.dtype} and have the shape {[steps, *row]}"
                )


def _cell(op: ScanOp) -> dict[Tensor, Body]:
    """The updates, and all else between them and the states, in order."""
    cell: dict[Tensor, Body] = {}
    for tensor, body in computed_in_order(op.update):
        if not any(read in cell or read in op.state_placeholder for read in body.reads):
            continue
        if body.stage is None:
            raise UnsupportedError(
                f"scan: {tensor.name} depends on a state, so it must be a te.compute that reduces "
                "only with a built-in reducer"
            )
        if not are_equal(tensor.shape[:1], op.update[0].shape[:1]):
            raise InvalidInputError(f"scan: the first axis of {tensor} must be that of the states")
        cell[tensor] = body
    return cell


def scan(
    init: Any,
    update: Any,
    state_placeholder: Any,
    inputs: Any = None,
    name: str = "scan",
    tag: str = "",
    attrs: Any = None,
) -> Any:
    """The tensor that starts with the rows of `init`, and whose later rows are those of `update`,
    which reads earlier ones from `state_placeholder`. Lists of the three give a list.

    `inputs` is only a hint, since the inputs are found from `update`.
    """
    op = ScanOp(name, tag_in_scope(tag), attrs)
    op.init, op.update = _tensors("init", init), _tensors("update", update)
    op.state_placeholder = _tensors("state_placeholder", state_placeholder)
    _check_states(op)
    op.scan_axis = Axis(f"{name}.idx", *promoted(op.init[0].shape[0], op.update[0].shape[0]))
    for index, state in enumerate(op.state_placeholder):
        Tensor(op, name if len(op.init) == 1 else f"{name}_v{index}", state.dtype, state.shape)

    cell = op._cell = _cell(op)
    used = [*op.init, *op.update, *(read for body in cell.values() for read in body.reads)]
    reads = [x for x in dict.fromkeys(used) if x not in cell and x not in op.state_placeholder]
    states = zip(op.state_placeholder, op.init, op.update, op._outputs, strict=True)
    buffers = [[tensor._buffer for tensor in state] for state in states]
    stages = [body.stage for body in cell.values() if body.stage]
    whole = Body(reads, lambda definition: definition.add_scan(op.name, buffers, stages))
    whole.checks = [check for body in cell.values() for check in body.checks]
    for output in op._outputs:
        output._body = whole
    return op.output(0) if op.num_outputs == 1 else list(op._outputs)

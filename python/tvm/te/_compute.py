"""Tensors that are given, and those that are defined element by element."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tvm import _compiler, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.te._tag import tag_in_scope
from tvm.te._tensor import Body, Operation, Tensor
from tvm.te._variables import as_shape
from tvm.tir import _dtype
from tvm.tir._expr import PrimExpr, as_expr
from tvm.tir._lanes import lane_of
from tvm.tir._reduction import Axis, Reduce, ReduceAxis


class PlaceholderOp(Operation):
    """The operation of an input."""

    @property
    def shape(self) -> tuple[PrimExpr, ...]:
        return self.output(0).shape

    @property
    def dtype(self) -> str:
        return self.output(0).dtype


class ComputeOp(Operation):
    """The operation of a te.compute. `body` has an expression over `axis` for each output."""

    axis: list[Axis]
    body: list[PrimExpr]
    _lane_axes: list[Axis]  # One if the elements are vectors, and else none.

    @property
    def reduce_axis(self) -> list[ReduceAxis]:
        axes = [axis for value in self.body if isinstance(value, Reduce) for axis in value.axis]
        return list({id(axis): axis for axis in axes}.values())


def placeholder(shape: Any, dtype: Any = None, name: str = "placeholder") -> Tensor:
    """An input. It is float32 by default."""
    element_type = _dtype.name_of("float32" if dtype is None else dtype)
    return Tensor(PlaceholderOp(name), name, element_type, as_shape(name, shape))


def compute(
    shape: Any,
    fcompute: Callable[..., Any],
    name: str = "compute",
    tag: str = "",
    attrs: Any = None,
    varargs_names: Sequence[str] | None = None,
) -> Any:
    """The tensor whose elements are `fcompute(*indices)`, or a tuple of them if that is a tuple.

    `tag` and `attrs` are labels, and change no result.
    """
    op = ComputeOp(name, tag_in_scope(tag), attrs)
    extents = as_shape(name, shape)
    names = _axis_names(name, len(extents), fcompute, varargs_names)
    op.axis = [
        Axis(axis, tir.const(0, extent.dtype), extent)
        for axis, extent in zip(names, extents, strict=True)
    ]
    result = fcompute(*op.axis)
    values = result if isinstance(result, tuple | list) else [result]
    op.body = [value if isinstance(value, Reduce) else as_expr(value) for value in values]
    op._lane_axes = _lane_axes(op)
    outputs = tuple(
        Tensor(op, name if len(values) == 1 else f"{name}_v{index}", value.dtype, extents)
        for index, value in enumerate(op.body)
    )
    for output, value in zip(outputs, op.body, strict=True):
        if not isinstance(value, Reduce):
            scalar = lane_of(value, *op._lane_axes) if op._lane_axes else value
            axes = [*op.axis, *op._lane_axes]
            output._body = _stage_body((output._buffer, axes, scalar, None, []), [value])
        elif output._body is None:
            _define_reduction(op, value)
    return outputs[0] if len(outputs) == 1 else outputs


def _lane_axes(op: ComputeOp) -> list[Axis]:
    counts = {_dtype.lanes(value.dtype) for value in op.body}
    if counts <= {1}:
        return []
    if len(counts) > 1 or any(isinstance(value, Reduce) for value in op.body):
        raise UnsupportedError(
            f"{op.name}: vectors cannot be reduced, or stand beside outputs with other lanes. Make "
            "the lanes an axis"
        )
    return [Axis("lane", tir.const(0), tir.const(*counts))]


def _axis_names(
    owner: str,
    rank: int,
    fcompute: Callable[..., Any],
    varargs_names: Sequence[str] | None,
) -> list[str]:
    if isinstance(fcompute, Tensor) or not callable(fcompute):
        raise InvalidInputError(f"{owner}: fcompute must be a function, but is {fcompute!r}")
    parameters = inspect.signature(fcompute).parameters.values()
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    required = sum(p.default is p.empty for p in positional)
    names = [p.name for p in positional[:rank]]
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        names += varargs_names or [f"i{axis}" for axis in range(len(names), rank)]
    if required > rank or len(names) != rank:
        raise InvalidInputError(
            f"{owner}: the shape has {rank} dimensions, but fcompute takes "
            f"{max(required, len(names))} indices"
        )
    return names


def _tensors_in(values: Iterable[PrimExpr]) -> list[Tensor]:
    return list({tensor: None for value in values for tensor in value._tensors.values()})


def _stage_body(stage: Any, sources: Iterable[PrimExpr]) -> Body:
    return Body(_tensors_in(sources), lambda definition: definition.add_stage(stage), stage)


def _define_reduction(op: ComputeOp, reduce: Reduce) -> None:
    """Gives one body to the outputs that are results of `reduce`'s combiner."""
    combiner = reduce.combiner
    outputs: dict[int, Tensor] = {}
    for output, value in zip(op._outputs, op.body, strict=True):
        if isinstance(value, Reduce) and value.combiner is combiner and output._body is None:
            outputs.setdefault(value.value_index, output)
    shape = op.output(0).shape
    buffers = [
        outputs[index]._buffer
        if index in outputs
        else _compiler.make_buffer(f"{op.name}_v{index}", term.dtype, shape)
        for index, term in enumerate(reduce.source)
    ]
    body = reduction_body(op, reduce, buffers)
    for output in outputs.values():
        output._body = body


def reduction_body(op: ComputeOp, reduce: Reduce, buffers: Sequence[tir.Buffer]) -> Body:
    """It stores each of the combiner's results in its buffer."""
    combiner = reduce.combiner
    extents = [(axis, axis._end - axis._begin) for axis in reduce.axis]
    shifts = [(axis, axis + axis._begin) for axis in reduce.axis]

    def stage(index: int, value: PrimExpr, otherwise: PrimExpr, reducer: str | None) -> Any:
        chosen = tir.if_then_else(reduce.condition, value, otherwise)
        return buffers[index], op.axis, _compiler.instantiate(chosen, shifts, []), reducer, extents

    initial = reduce.init or combiner.identity_element
    sources = [*reduce.source, reduce.condition, *initial, *combiner.result]
    sources += [axis._begin for axis in reduce.axis]
    if not reduce.init and (reducer := combiner.built_in()):
        return _stage_body(stage(0, reduce.source[0], initial[0], reducer), sources)
    running = [_compiler.make_load(buffer, op.axis) for buffer in buffers]
    combined = combiner.apply(running, reduce.source)
    stages = [stage(i, value, running[i], None) for i, value in enumerate(combined)]
    return Body(_tensors_in(sources), lambda to: to.add_fold(op.name, stages, initial))

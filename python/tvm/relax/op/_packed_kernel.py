"""A kernel that calls a packed function."""

from collections.abc import Sequence
from typing import Any

from tvm import te, tir
from tvm._compiler import SymbolicSize
from tvm.relax._values import Frame, RunTimeFloat, Value
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._kernel_calls import Output, emit_kernel
from tvm.tir._external import _first_element, packed_tensor


def is_plain(value: Value) -> bool:
    """Whether such a kernel can pass it."""
    is_number_or_text = isinstance(value, int | float | str | SymbolicSize)
    return is_number_or_text or (isinstance(value, Term) and not isinstance(value, RunTimeFloat))


def _read_only(buffer: tir.Buffer) -> tir.PrimExpr:
    return packed_tensor(_first_element(buffer), False, *buffer.shape)


def emit_packed(
    frame: Frame, name: str, arguments: Sequence[Value], outputs: list[Output], has_effect: bool
) -> list[Term]:
    """One kernel, which passes the arguments, each plain, and then the outputs."""
    inputs: list[Value] = []
    sizes: list[tuple[tir.Var, Value]] = []

    def variable(size: Value) -> Any:
        if not isinstance(size, SymbolicSize):
            return tir.const(size, "int64") if type(size) is int else size
        sizes.append((te.size_var(f"size{len(sizes)}", "int64"), size))
        return sizes[-1][0]

    def passed(value: Value) -> Any:
        if isinstance(value, Term):
            inputs.append(value)
            return te.placeholder(list(map(variable, value.shape)), value.dtype, "argument")
        return tir.const(value, "float64") if isinstance(value, float) else variable(value)

    operands = list(map(passed, arguments))
    tensors = [each for each in operands if isinstance(each, te.Tensor)]
    # A kernel has at least one output.
    made = outputs or [("bool", [1])]

    def write(ins: Sequence[Any], outs: Sequence[Any]) -> Any:
        buffers = map(_read_only, ins)
        given = [next(buffers) if isinstance(each, te.Tensor) else each for each in operands]
        return tir.call_packed(name, *given, *outs[: len(outputs)])

    shapes = [tuple(map(variable, shape)) for _, shape in made]
    results = te.extern(shapes, tensors, write, name="result", dtype=[dtype for dtype, _ in made])
    written = list(results) if isinstance(results, list | tuple) else [results]
    func = te.create_prim_func([*tensors, *written, *(each for each, _ in sizes)])
    numbers = [size for _, size in sizes]
    return emit_kernel(frame, func, inputs, made, numbers, has_effect=has_effect)[: len(outputs)]

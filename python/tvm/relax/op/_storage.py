"""Tensors that a program allocates by itself, and fills by calling a kernel on them.

The compiler plans the real storage. Each such tensor is filled once, and then is as any other.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tvm import tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax._expr import Call
from tvm.relax._values import Frame, Value, kind_of
from tvm.relax.frontend._lowering.emitter import Size, product
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._definition import Definition
from tvm.relax.op._kernel_calls import Output, emit_kernel, outputs_of
from tvm.tir import _dtype


@dataclass
class Storage:
    filled: list["UnfilledAllocation"] = field(default_factory=list)


@dataclass(eq=False)
class UnfilledAllocation:
    """The value of its variable. Reading that gives the tensor, once there is one."""

    storage: Storage
    offset: Size
    output: Output
    builder: object
    tensor: Term | None = None
    is_overwritten: bool = False

    def read(self) -> Value:
        if self.is_overwritten:
            raise UnsupportedError("a tensor is used after another was put in its storage")
        return self if self.tensor is None else self.tensor

    def fill(self, tensor: Term) -> None:
        for other in self.storage.filled:
            other.is_overwritten |= not (self._ends_before(other) or other._ends_before(self))
        self.tensor = tensor
        self.storage.filled.append(self)

    def _ends_before(self, other: "UnfilledAllocation") -> bool:
        dtype, shape = self.output
        first, count, limit = self.offset, product(shape), other.offset
        if not (isinstance(first, int) and isinstance(count, int) and isinstance(limit, int)):
            return False
        return first + count * -(-_dtype.bits(dtype) // 8) <= limit


def call_kernel(frame: Frame, func: tir.PrimFunc, arguments: Sequence[Value]) -> Value:
    """It takes its inputs, then the allocations that it fills, and then numbers."""
    places = [i for i, each in enumerate(arguments) if isinstance(each, UnfilledAllocation)]
    if not places:
        raise InvalidInputError("a PrimFunc is called with no new tensor to fill. Use call_tir")
    outputs, numbers = arguments[places[0] : places[-1] + 1], arguments[places[-1] + 1 :]
    are_distinct = len(outputs) == len(places) == len(set(map(id, outputs)))
    if not are_distinct or any(kind_of(each) != "a number" for each in numbers):
        raise UnsupportedError("the tensors that a kernel fills must differ, and follow the others")
    if any(each.builder is not frame.builder for each in outputs):
        raise UnsupportedError("a tensor must be filled in the branch that allocates it")
    types = [each.output for each in outputs]
    results = emit_kernel(frame, func, arguments[: places[0]], types, numbers)
    for allocation, tensor in zip(outputs, results, strict=True):
        allocation.fill(tensor)
    return ()


def _emit_tensor(lowering: Any, call: Call, values: list[Value]) -> Value:
    storage, offset = values
    if not isinstance(storage, Storage):
        raise InvalidInputError(f"it takes the result of alloc_storage, not {kind_of(storage)}")
    return UnfilledAllocation(storage, offset, outputs_of(lowering, call)[0], lowering.builder)


def _definition(name: str, emit: Any) -> Definition:
    """It has an effect, so that no pass makes one allocation of two."""
    return Definition(f"relax.{name}", emit, declares_result=True, is_pure=False)


STORAGE = _definition("memory.alloc_storage", lambda *_: Storage())
TENSOR = _definition("memory.alloc_tensor", _emit_tensor)
KILL_STORAGE = _definition("memory.kill_storage", lambda *_: ())
KILL_TENSOR = _definition("memory.kill_tensor", lambda *_: ())

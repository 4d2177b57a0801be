"""Says how each kernel reads its operands, which decides what FuseOps joins it to."""

import enum
from typing import Any

from tvm import tir
from tvm.tir.stmt_functor import post_order_visit
from tvm.tir.transform import PrimFuncPass
from tvm.transform import Pass, PassInfo

OP_PATTERN = "op_pattern"


class Pattern(enum.IntEnum):
    """The numbers are Apache TVM's."""

    ELEMENTWISE = 0
    BROADCAST = 1
    INJECTIVE = 2
    REDUCTION = 3
    TAKES_EPILOGUE = 4
    OPAQUE = 8


def AnnotateTIROpPattern() -> Pass:
    """Gives "op_pattern" to each PrimFunc that lacks it. A scheduled one is opaque."""

    def annotate(func: tir.PrimFunc, *_: Any) -> tir.PrimFunc:
        if OP_PATTERN in func.attrs:
            return func
        return func.with_attr(OP_PATTERN, int(_pattern_of_function(func)))

    return PrimFuncPass(PassInfo(0, "AnnotateTIROpPattern"), annotate)


def _nodes(root: Any, kind: type) -> list[Any]:
    nodes: list[Any] = []
    post_order_visit(root, nodes.append)
    return [node for node in nodes if isinstance(node, kind)]


def is_scheduled(func: tir.PrimFunc) -> bool:
    loops = _nodes(func.body, tir.For)
    return bool(func.attrs.get("tir.is_scheduled")) or any(x.kind != "serial" for x in loops)


def _pattern_of_function(func: tir.PrimFunc) -> Pattern:
    blocks = [
        each for each in _nodes(func.body, tir.Block) if isinstance(each.body, tir.BufferStore)
    ]
    stores = [store for block in blocks for store in _nodes(block, tir.BufferStore)]
    if is_scheduled(func) or len(stores) != len(_nodes(func.body, tir.BufferStore)):
        return Pattern.OPAQUE
    return max(map(_pattern_of_block, blocks), default=Pattern.OPAQUE)


def _pattern_of_block(block: tir.Block) -> Pattern:
    store: Any = block.body
    loads = [x for x in _nodes(store.value, tir.BufferLoad) if not x.buffer.same_as(store.buffer)]
    axes = [index for index in store.indices if isinstance(index, tir.Var)]
    if any(not isinstance(index, tir.Var | tir.IntImm) for index in store.indices):
        return Pattern.OPAQUE
    if any(axis.iter_type == tir.IterVar.CommReduce for axis in block.iter_vars):
        slides = any(not isinstance(i, tir.Var | tir.IntImm) for x in loads for i in x.indices)
        is_product = len({load.buffer for load in loads}) > 1
        return Pattern.TAKES_EPILOGUE if slides or is_product else Pattern.REDUCTION
    return max((_pattern_of_load(load, axes) for load in loads), default=Pattern.ELEMENTWISE)


def _pattern_of_load(load: tir.BufferLoad, axes: list[tir.Var]) -> Pattern:
    places: dict[tir.PrimExpr, int] = {axis: place for place, axis in enumerate(axes)}
    read = [places.get(index, -1) for index in load.indices if not isinstance(index, tir.IntImm)]
    if -1 in read or read != sorted(set(read)):
        return Pattern.INJECTIVE
    return Pattern.ELEMENTWISE if len(read) == len(axes) else Pattern.BROADCAST

"""Writes operators as one PrimFunc: the loops of the nodes that they add to a graph, in turn."""

import math
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tvm import te, tir
from tvm._compiler import GraphNode, GraphValue, SymbolicSize
from tvm.error import InvalidInputError, UnsupportedError
from tvm.ir import IRModule
from tvm.relax._evaluation import Evaluation
from tvm.relax._expr import Expr, Var
from tvm.relax._function import Function
from tvm.relax._inference import size_variables, with_sizes
from tvm.relax._values import as_prim_expr
from tvm.relax._walk import sizes_in
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.struct_info import ObjectStructInfo, StructInfo, TensorStructInfo, TupleStructInfo
from tvm.tir import stmt_functor
from tvm.tir._node import make
from tvm.tir._rewrite import free_inputs
from tvm.tir._stmt import make_assertion

_MOST_TABLE_RUNS = 256
"""A constant that an operator makes for itself is written out, with a term for each run."""


@dataclass
class Kernel:
    """Its parameters are the inputs, the outputs, and the sizes that the inputs do not give."""

    func: tir.PrimFunc
    result: StructInfo
    sizes: list[tir.Var]
    """What each of `sizes_of(func)` stands for."""
    passed_sizes: list[tir.Var]


def input_name(position: int) -> str:
    """No name is one of TVMScript's own, such as T."""
    return string.ascii_uppercase[position] if position < 8 else f"A{position}"


def sizes_of(func: tir.PrimFunc) -> list[tir.Var]:
    return size_variables(
        *(tuple(x.shape) if isinstance(x, tir.Buffer) else x for x in func.params)
    )


def buffers_of(func: tir.PrimFunc) -> list[tir.Buffer]:
    return [param for param in func.params if isinstance(param, tir.Buffer)]


def type_of(buffer: tir.Buffer) -> TensorStructInfo:
    return TensorStructInfo(buffer.shape, buffer.dtype)


def kernel_of(params: Sequence[Var], result: Expr, mod: IRModule) -> Kernel | None:
    """None if one kernel cannot compute it, as when a shape depends on data."""
    try:
        return _kernel_of(params, result, mod)
    except (InvalidInputError, UnsupportedError):
        # If it is a mistake, compiling reports it.
        return None


def _kernel_of(params: Sequence[Var], result: Expr, mod: IRModule) -> Kernel:
    frame = Evaluation(mod)
    symbols = {variable: SymbolicSize.like(variable) for variable in sizes_in(*params, result)}
    frame.symbols.update(symbols)
    originals: dict[Any, tir.Var] = {symbol.expr: each for each, symbol in symbols.items()}
    # A graph takes its sizes only from the shapes of its parameters.
    carriers = [frame.builder.parameter("size", "bool", [each]) for each in symbols.values()]
    inputs = []
    for position, info in enumerate(param.struct_info for param in params):
        shape = list(map(frame.number, info._dimensions))
        inputs.append(Term(frame, frame.builder.parameter(input_name(position), info.dtype, shape)))
    value = frame.run("kernel", Function(params, result, ObjectStructInfo()), inputs)
    terms = value if isinstance(value, tuple) else (value,)
    if not terms or not all(type(term) is Term for term in terms):
        raise UnsupportedError("a kernel gives only tensors")
    given, results = ([term.value for term in each] for each in (inputs, terms))
    names = ([f"v{i}" for i in range(len(each))] for each in (carriers + given, results))
    graph = frame.builder.finish(results, next(names), next(names), [], [])

    loops = _Loops(given)
    for node in graph.body.nodes:
        loops.add(node)
    func = loops.finish(graph.body.results)
    outputs = buffers_of(func)[len(inputs) :]
    types = [with_sizes(type_of(buffer), originals) for buffer in outputs]
    return Kernel(
        func,
        TupleStructInfo(types) if isinstance(value, tuple) else types[0],
        [originals[each] for each in sizes_of(func)],
        [originals[each] for each in func.params if isinstance(each, tir.Var)],
    )


class _Loops:
    """It has the form that `te.create_prim_func` gives, so that it reads as a definition again."""

    def __init__(self, params: Sequence[GraphValue]) -> None:
        self._buffers = {each.identity: _buffer_like(each, each.name) for each in params}
        self._inputs = list(self._buffers.values())
        self._allocated: list[tir.Buffer] = []
        self._statements: list[tir.Stmt] = []
        self._block_counts: Counter[str] = Counter()

    def add(self, node: GraphNode) -> None:
        if node.operator == "check":
            return self._check(**node.attributes)
        func = node.loops()
        if func is None or node.attributes.get("has_effect"):
            raise UnsupportedError(f"{node.operator} has no loops")
        self._splice(func, node.inputs)
        for value, buffer in zip(node.outputs, buffers_of(func)[len(node.inputs) :], strict=True):
            self._buffers[value.identity] = buffer

    def finish(self, results: Sequence[GraphValue]) -> tir.PrimFunc:
        outputs: list[tir.Buffer] = []
        for result in results:
            buffer = self._buffer_of(result)
            is_its_own = buffer in self._allocated and buffer not in outputs
            outputs.append(buffer if is_its_own else self._copy(result))
        body = tir.stmt_seq(*self._statements)
        for buffer in reversed([each for each in self._allocated if each not in outputs]):
            body = make("Allocate", buffer=buffer, body=body)
        buffers = [*self._inputs, *outputs]
        given = {size for buffer in self._inputs for size in buffer.shape}
        used = size_variables(*(tuple(each.shape) for each in buffers), *free_inputs(body))
        passed = [size for size in used if size not in given]
        return tir.PrimFunc([*buffers, *passed], body, attrs={"tir.noalias": True})

    def _check(self, condition: list[Any], message: str, values: list[Any]) -> None:
        shown = map(as_prim_expr, values)
        self._statements.append(make_assertion(condition[0].expr, message, shown))

    def _splice(self, func: tir.PrimFunc, inputs: Sequence[GraphValue]) -> None:
        buffers, numbers = {}, {}
        for param, value in zip(func.params, inputs, strict=False):
            if value.is_constant and value.rank == 0:
                numbers[param] = _number(value.to_tensor().numpy(), value.dtype)
            else:
                buffers[param] = self._buffer_of(value)

        def adapted(node: Any) -> Any:
            if isinstance(node, tir.Block):
                return tir.Block(node.iters, [], [], self._block_name(node), node.body, node.init)
            return numbers.get(node.buffer)

        body: Any = stmt_functor.ir_transform(func.body, None, adapted, ["Block", "BufferLoad"])
        body = stmt_functor.substitute(body, buffers)
        while body._node.kind() == "Allocate":
            self._allocated.append(body.buffer)
            body = body.body
        self._allocated += buffers_of(func)[len(inputs) :]
        self._statements.append(body)

    def _block_name(self, block: tir.Block) -> str:
        """A Schedule finds a block by its name."""
        self._block_counts[block.name] += 1
        count = self._block_counts[block.name] - 1
        return f"{block.name}_{count}" if count else block.name

    def _buffer_of(self, value: GraphValue) -> tir.Buffer:
        if value.identity not in self._buffers:
            self._buffers[value.identity] = self._table(value)
        return self._buffers[value.identity]

    def _table(self, constant: GraphValue) -> tir.Buffer:
        array = constant.to_tensor().numpy()
        elements = array.reshape(-1, 1) if array.size else np.zeros((1, 1), array.dtype)
        differs = np.diff(elements.view(np.uint8), axis=0).any(axis=1)
        starts = [0, *map(int, np.flatnonzero(differs) + 1)]
        if len(starts) > _MOST_TABLE_RUNS:
            raise UnsupportedError("a constant is too large to write out")

        def search(position: Any, runs: list[int]) -> Any:
            if len(runs) == 1:
                return _number(elements[runs[0]], constant.dtype)
            low, high = runs[: len(runs) // 2], runs[len(runs) // 2 :]
            return tir.Select(position < high[0], search(position, low), search(position, high))

        def element(*indices: Any) -> Any:
            terms = (i * math.prod(array.shape[axis + 1 :]) for axis, i in enumerate(indices))
            return search(sum(terms), starts)

        self._splice(te.create_prim_func([te.compute(array.shape, element, "constant")]), [])
        return self._allocated[-1]

    def _copy(self, value: GraphValue) -> tir.Buffer:
        source = te.placeholder(list(map(as_prim_expr, value.shape)), value.dtype)
        copy = te.compute(source.shape, lambda *indices: source(*indices), "copy")
        self._splice(te.create_prim_func([source, copy]), [value])
        return self._allocated[-1]


def _buffer_like(value: GraphValue, name: str) -> tir.Buffer:
    return tir.decl_buffer(list(map(as_prim_expr, value.shape)), value.dtype, name)


def _number(element: np.ndarray, dtype: str) -> tir.PrimExpr:
    return tir.const(element.item(), dtype)

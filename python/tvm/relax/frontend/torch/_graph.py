"""Converts a graph of ATen operators, one node at a time."""

import dataclasses
import operator
from collections.abc import Sequence
from typing import Any

import torch

from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import TVMError, UnsupportedError
from tvm.relax.frontend._lowering.emitter import MAX_SIZE, Emitter, Size
from tvm.relax.frontend._lowering.term import Term, is_same_size
from tvm.relax.frontend._registry import is_registered
from tvm.relax.frontend.torch._call import Call, Scope
from tvm.relax.frontend.torch._custom import apply_converter, apply_registered
from tvm.relax.frontend.torch._numbers import ARITHMETIC, size_of
from tvm.relax.frontend.torch._operators import CONVERTERS
from tvm.relax.frontend.torch._support import key_in, name_of
from tvm.relax.frontend.torch._tensors import constant, dtype_of_tensor


def convert(
    module: torch.fx.GraphModule, builder: GraphBuilder, arguments: Sequence[Any], scope: Scope
) -> list[GraphValue]:
    """Writes the graph, and gives its outputs that are not None. A number becomes a scalar."""
    emitter = Emitter(builder)
    values = dict(zip(module.graph.find_nodes(op="placeholder"), arguments, strict=True))
    for node in module.graph.nodes:
        if node.op == "get_attr":
            held = operator.attrgetter(node.target)(module)
            values[node] = Term(emitter, constant(held)) if torch.is_tensor(held) else held
        elif node.op == "call_function" and (node.users or node.target is not operator.getitem):
            source = f'{name_of(node.target)} "{node.name}"'
            builder.set_sources([source])
            call = Call(builder, node, scope)
            try:
                values[node] = _as_inferred(call, _apply(call, node, values), node.meta.get("val"))
            except TVMError as error:
                raise type(error)(f"{source}: {str(error).removeprefix(f'{source}: ')}") from None
    (outputs,) = torch.fx.node.map_arg(module.graph.output_node().args, values.__getitem__)
    outputs = outputs if isinstance(outputs, Sequence) else [outputs]
    return [_as_tensor(emitter, output) for output in outputs if output is not None]


def _as_tensor(emitter: Emitter, value: Any) -> GraphValue:
    if isinstance(value, Term):
        return value.value
    if isinstance(value, str):
        raise UnsupportedError(f"the model returns the string {value!r}")
    dtype = {bool: "bool", float: "float64"}.get(type(value), "int64")
    return Term.of(emitter, value, dtype).value


def _apply(call: Call, node: torch.fx.Node, values: dict[Any, Any]) -> Any:
    def value_of(argument: torch.fx.Node) -> Any:
        # A term writes through its own emitter, which may be that of an enclosing graph.
        value = values[argument]
        return Term(call, value.value) if isinstance(value, Term) else value

    if key := key_in(call.scope.custom, node.target):
        return apply_converter(call, call.scope.custom[key], node, values)
    args, kwargs = torch.fx.node.map_arg((node.args, node.kwargs), value_of)
    if node.target is operator.getitem:
        if args[1] >= len(args[0]):
            raise UnsupportedError(f'result {args[1]} of "{node.args[0]}" is not supported')
        return args[0][args[1]]
    if node.target is torch.ops.higher_order.cond:
        return _cond(call, *args)
    if node.target is torch.ops.higher_order.while_loop:
        return _while_loop(call, *args)
    if node.target in ARITHMETIC:
        return ARITHMETIC[node.target](call, *args)
    omitted = node.target._schema.arguments[len(args) :]
    rest = [kwargs.get(formal.name, formal.default_value) for formal in omitted]
    if is_registered(str(node.target)):
        return apply_registered(call, node, [*args, *rest])
    if kwargs.get("layout") not in (None, torch.strided):
        raise UnsupportedError(f"the layout {kwargs['layout']} is not supported")
    return CONVERTERS[name_of(node.target)](call, *args, *rest)


def _nested(scope: Scope, *trips: GraphValue) -> Scope:
    """For a graph inside a node, whose new symbols mean nothing outside it."""
    return dataclasses.replace(scope, symbols=dict(scope.symbols), trips=(*scope.trips, *trips))


def _cond(call: Call, condition: Any, then: Any, otherwise: Any, operands: Sequence[Any]) -> Any:
    def branch(module: torch.fx.GraphModule) -> Any:
        return lambda builder: convert(module, builder, operands, _nested(call.scope))

    truth = call.term(condition, "bool").reshape([]).value
    return [Term(call, y) for y in call.builder.emit_if(truth, branch(then), branch(otherwise))]


def _while_loop(
    call: Call, test: Any, body: Any, first: Sequence[Any], shared: Sequence[Any]
) -> Any:
    def applied(module: Any, builder: GraphBuilder, carried: Any, *trip: GraphValue) -> Any:
        terms = [Term(Emitter(builder), value) for value in carried]
        arguments: list[Any] = [
            term if isinstance(kind, Term) else term.size(-MAX_SIZE)
            for term, kind in zip(terms, first, strict=True)
        ]
        scope = _nested(call.scope, *trip)
        for node, argument in zip(module.graph.nodes, arguments, strict=False):
            if isinstance(example := node.meta.get("val"), torch.SymInt):
                scope.symbols[example.node.expr] = argument
        return convert(module, builder, [*arguments, *shared], scope)

    def goes_on(builder: GraphBuilder, carried: Any, *trip: GraphValue) -> GraphValue:
        (truth,) = applied(test, builder, carried, *trip)
        return Term(Emitter(builder), truth).cast("bool").reshape([]).value

    def step(builder: GraphBuilder, parameters: list[GraphValue]) -> list[GraphValue]:
        trip, _, *carried = parameters
        carried = applied(body, builder, carried, trip)
        return [goes_on(builder, carried, trip), *carried]

    carried = [_as_tensor(call, value) for value in first]
    forever = GraphValue.scalar("int64", MAX_SIZE)
    last = call.builder.emit_loop(forever, goes_on(call.builder, carried), carried, step)
    return [Term(call, y) for y in last]


def _as_inferred(call: Call, result: Any, example: Any) -> Any:
    """With the type and the sizes that PyTorch inferred.

    It knows the range of each symbol, so its sizes are often simpler than ours. That both agree is
    checked in each call.
    """
    if isinstance(example, torch.SymInt):
        ours = result.size(-MAX_SIZE) if isinstance(result, Term) else result
        return _agreed(call, ours, example)
    if not isinstance(example, torch.Tensor):
        return result
    result = Term(call, result.value).cast(dtype_of_tensor(example))
    if not example.ndim:
        return result.reshape([]) if result.value.rank else result
    pairs = zip(result.shape, example.shape, strict=True)
    shape = [_agreed(call, ours, theirs) for ours, theirs in pairs]
    return result if all(map(is_same_size, shape, result.shape)) else result.reshape(shape)


def _agreed(call: Call, ours: Size, theirs: Any) -> Size:
    if isinstance(theirs, torch.SymInt):
        formula = theirs.node.expr
        if formula.is_Symbol:
            call.scope.symbols.setdefault(formula, ours)
        theirs = size_of(formula, call.scope.symbols)
    if theirs is None or is_same_size(ours, theirs):
        return ours
    call.builder.require_equal(ours, theirs, "a size is {}, but the program was exported for {}")
    size: Size = theirs
    return size

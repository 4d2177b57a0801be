"""Shows a graph as Relax. Lowering the result gives the same graph again."""

import itertools
from collections.abc import Sequence
from typing import Any

from tvm._compiler import GraphFunction, GraphNode, GraphRegion, GraphValue
from tvm.ir import Op
from tvm.relax._constant import Constant
from tvm.relax._expr import Call, DataflowVar, Expr, Tuple, TupleGetItem, Var
from tvm.relax._function import (
    Binding,
    BindingBlock,
    DataflowBlock,
    Function,
    If,
    MatchCast,
    SeqExpr,
    VarBinding,
)
from tvm.relax._lifted_operators import call_for
from tvm.relax._normal_form import merged
from tvm.relax._values import as_prim_expr
from tvm.relax.struct_info import ShapeStructInfo, TensorStructInfo, TupleStructInfo
from tvm.runtime._containers import ALONE_IN_TUPLE


def lift(graph: GraphFunction, weight_count: int) -> Function:
    lifter, region, names = _Lifter(), graph.body, graph.input_names
    params = lifter.parameters(region.params[: len(names)])
    states = region.params[len(names) :]
    opening = []
    for state, initial in zip(states, graph.states, strict=True):
        call = _call("state", [Constant(initial)], {"name": state.name}, _type_of(state))
        opening.append(VarBinding(lifter.parameters([state])[0], call))
    blocks, results = lifter.region(region)
    count = len(graph.output_names)
    closing = [
        VarBinding(lifter.new_var(TupleStructInfo([])), _call("set_state", [state.var, value], {}))
        for state, value in zip(opening, results[count:], strict=True)
    ]
    is_bare = count == 1 and graph.output_names != [ALONE_IN_TUPLE]
    blocks = merged([BindingBlock(opening), *blocks, BindingBlock(closing)])
    body = SeqExpr(blocks, results[0] if is_bare else Tuple(results[:count]))

    attrs: dict[str, Any] = {"global_symbol": "main", "output_names": graph.output_names}
    pairs = zip(params, names, strict=True)
    if renamed := {param.name_hint: name for param, name in pairs if param.name_hint != name}:
        attrs["input_names"] = renamed
    if weight_count:
        attrs["num_input"] = len(params) - weight_count
    if graph.weights:
        attrs["params"] = [weight.to_tensor() for weight in graph.weights]
    return Function(params, body, None, not states, attrs)


def _type_of(value: GraphValue) -> TensorStructInfo:
    return TensorStructInfo(list(map(as_prim_expr, value.shape)), value.dtype)


def _call(name: str, args: Sequence[Expr], attrs: dict[str, Any], *declared: Any) -> Call:
    return Call(Op.get(f"libtvm.{name}"), args, attrs, declared)


def _is_pure(node: GraphNode) -> bool:
    """A node that checks or binds sizes matters even if nothing reads its outputs."""
    is_structural = node.operator in ("check", "bind_symbols", "if", "loop")
    return not is_structural and not node.attributes.get("has_effect")


def _live_nodes(region: GraphRegion) -> list[GraphNode]:
    needed, nodes = {value.identity for value in region.results}, []
    for node in reversed(region.nodes):
        if not _is_pure(node) or any(x.identity in needed for x in node.outputs):
            needed.update(value.identity for value in node.inputs)
            nodes.append(node)
    return nodes[::-1]


class _Lifter:
    def __init__(self) -> None:
        self._exprs: dict[int, Expr] = {}
        self._numbers = itertools.count()

    def parameters(self, values: Sequence[GraphValue]) -> list[Var]:
        params: dict[str, Var] = {}
        for value in values:
            name = value.name
            while name in params:
                name += "_"
            params[name] = self._exprs[value.identity] = Var(name, _type_of(value))
        return list(params.values())

    def new_var(self, info: Any, is_local: bool = False) -> Var:
        kind, prefix = (DataflowVar, "lv") if is_local else (Var, "gv")
        return kind(f"{prefix}{next(self._numbers) or ''}", info)

    def region(self, region: GraphRegion) -> tuple[list[BindingBlock], list[Expr]]:
        """Each run of nodes without effects is a dataflow block."""
        grouped = itertools.groupby(_live_nodes(region), _is_pure)
        runs = [(is_pure, list(nodes)) for is_pure, nodes in grouped]
        last_use = {
            x.identity: i for i, (_, run) in enumerate(runs) for node in run for x in node.inputs
        }
        last_use |= {value.identity: len(runs) for value in region.results}
        blocks: list[BindingBlock] = []
        for index, (is_pure, nodes) in enumerate(runs):
            bindings: list[Binding] = []
            for node in nodes:
                stay = [is_pure and last_use.get(x.identity, index) == index for x in node.outputs]
                bindings += self._bindings(node, is_pure, stay)
            blocks.append((DataflowBlock if is_pure else BindingBlock)(bindings))
        return blocks, list(map(self._expr, region.results))

    def _expr(self, value: GraphValue) -> Expr:
        if value.identity not in self._exprs:
            self._exprs[value.identity] = Constant(value)
        return self._exprs[value.identity]

    def _bindings(self, node: GraphNode, is_pure: bool, are_local: list[bool]) -> list[Binding]:
        value, types = self._value(node), list(map(_type_of, node.outputs))
        vars(value)["span"] = tuple(node.sources)
        if node.operator == "bind_symbols":
            pattern = ShapeStructInfo([each.expr for each in node.attributes["symbols"]])
            shape = self.new_var(value.struct_info)
            return [VarBinding(shape, value), MatchCast(self.new_var(pattern), shape, pattern)]
        outputs = list(map(self.new_var, types, are_local))
        self._exprs.update(zip((x.identity for x in node.outputs), outputs, strict=True))
        if not node.regions and len(types) == 1 and node.operator != "batch_norm":
            vars(value)["struct_info"] = types[0]
            return [VarBinding(outputs[0], value)]
        bindings: list[Binding] = []
        if isinstance(value, Call) and node.regions:
            body, *others = value.args
            bindings.append(VarBinding(self.new_var(body.struct_info), body))
            value = value._with(args=[bindings[0].var, *others])
        whole = self.new_var(value.struct_info, is_pure)
        bindings.append(VarBinding(whole, value))
        if node.regions and node.attributes["symbols"]:
            sized = TupleStructInfo(types)
            bindings.append(MatchCast(self.new_var(sized), whole, sized))
            whole = bindings[-1].var
        return bindings + [VarBinding(x, TupleGetItem(whole, i)) for i, x in enumerate(outputs)]

    def _value(self, node: GraphNode) -> Expr:
        args = list(map(self._expr, node.inputs))
        if node.operator == "if":
            return If(args[0], *(self._body(region, args[1:]) for region in node.regions))
        if node.operator == "loop":
            return self._loop(node, args)
        if node.operator == "bind_symbols":
            symbol = node.attributes["symbols"][0].expr._node
            bounds = {"minimum": symbol.field("min"), "maximum": symbol.field("max")}
            return _call("elements", args, bounds)
        return call_for(node, args)

    def _body(self, region: GraphRegion, captured: Sequence[Expr]) -> SeqExpr:
        params = region.params[len(region.params) - len(captured) :]
        self._exprs.update(zip((each.identity for each in params), captured, strict=True))
        blocks, results = self.region(region)
        return SeqExpr(blocks, Tuple(results))

    def _loop(self, node: GraphNode, args: list[Expr]) -> Call:
        (region,), own = node.regions, node.attributes["carried"] + 2
        params = self.parameters(region.params[:own])
        symbols = {each.expr for each in node.attributes["symbols"]}
        changing = [
            [axis for axis, size in enumerate(param.struct_info.shape) if size in symbols]
            for param in params[2:]
        ]
        body = Function(params, self._body(region, args[own:]))
        result = TupleStructInfo(
            [TensorStructInfo(None, x.dtype, ndim=x.rank) for x in node.outputs]
        )
        if not symbols:
            result = TupleStructInfo(list(map(_type_of, node.outputs)))
        return _call("loop", [body, *args[:own]], {"changing": changing}, result)

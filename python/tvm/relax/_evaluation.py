"""Runs Relax on the values of a graph, which writes that graph. Calls are inlined."""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tvm import tir
from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import InvalidInputError, UnsupportedError
from tvm.ir import GlobalVar, IRModule, Op
from tvm.relax import _expr
from tvm.relax._constant import Constant
from tvm.relax._expr import Call, Expr, ExternFunc, Var, operands_first
from tvm.relax._function import Function, If, MatchCast, SeqExpr
from tvm.relax._lost_changes import Changes
from tvm.relax._matching import matched
from tvm.relax._run_time_objects import OPERATORS
from tvm.relax._tail_recursion import Loop, as_loop
from tvm.relax._values import Frame, Opaque, Value, has_objects, kind_of
from tvm.relax._walk import post_order
from tvm.relax.frontend._lowering.emitter import Size, product
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op import _objects
from tvm.relax.op._definition import standing_for
from tvm.relax.op._packed_calls import emit_returning, with_narrowed_result
from tvm.relax.op._packed_inputs import guarded
from tvm.relax.op._storage import UnfilledAllocation, call_kernel
from tvm.relax.struct_info import StructInfo


@dataclass
class _Closure:
    name: str
    function: Function
    variables: ChainMap[Var, Value]
    symbols: dict[tir.Var, Size]


class Evaluation(Frame):
    def __init__(self, mod: IRModule) -> None:
        super().__init__(GraphBuilder())
        self.states: dict[int, list[GraphValue]] = {}
        """The first and the next value of each, by the identity of the one that a call finds."""
        self.changeable: set[int] = set()
        """The identities of the caller's tensors that a packed function may change."""
        self.changes = Changes()
        self.reentered: list[str] = []
        """The functions that it calls recursively, which the library must have."""
        self._module = mod
        self._kernels = {
            function.attrs.get("global_symbol", name): function
            for name, function in mod.functions_items()
            if isinstance(function, tir.PrimFunc)
        }
        """A packed function's name is looked up among these first."""
        self._outermost = self.builder
        self._variables: ChainMap[Var, Value] = ChainMap()
        self._running: list[Function] = []

    def evaluate(self, root: Expr, name: str = "") -> Value:
        """`name` is that of the variable that the value is for."""
        done: dict[Expr, Value] = {}
        for expr in operands_first(root):
            parts = [expr.op, *expr.args] if isinstance(expr, Call) else expr._parts()
            values = [done[x] if x in done else self._leaf(x) for x in parts if isinstance(x, Expr)]
            done[expr] = self._compound(expr, values, name if expr is root else "")
        return done[root] if done else self._leaf(root, name)

    def call(self, callee: Value, arguments: Sequence[Value]) -> Value:
        if not isinstance(callee, _Closure):
            raise InvalidInputError(f"{kind_of(callee)} cannot be called")
        with self._scope(callee.variables, callee.symbols):
            return self.run(callee.name, callee.function, arguments)

    def run(self, name: str, function: Function, arguments: Sequence[Value]) -> Value:
        """Checks the arguments against the parameters, and gives the result."""
        params = function.params
        if len(params) != len(arguments):
            raise InvalidInputError(f'"{name}" takes {len(params)} arguments, not {len(arguments)}')
        if function in self._running:
            return self._reenter(name, function, arguments)
        self._running.append(function)
        if loop := as_loop(function, lambda callee: self._function_named(callee) is function):
            result = self._run_loop(name, loop, arguments)
        else:
            self._bind(name, params, arguments)
            result = self.evaluate(function.body)
            if has_objects(result):
                result = self._returned(name, function, result)
        self._running.pop()
        return result

    def opened(self, subject: str, info: StructInfo, value: Opaque) -> Value:
        return _objects.opened(self, subject, info, value)

    def _returned(self, name: str, function: Function, result: Value) -> Value:
        with standing_for(self, [f'function "{name}"']):
            return matched(self, [("the returned value", function.ret_struct_info)], [result])[0]

    def _reenter(self, name: str, function: Function, arguments: Sequence[Value]) -> Value:
        """A recursive call, which is made when the program runs."""
        cycle = [each.body for each in self._running[self._running.index(function) :]]
        if not any(isinstance(node, If) for node in post_order(*cycle)):
            raise UnsupportedError(f'the function "{name}" calls itself, and has no other ending')
        if name not in self._module or self._module[name] is not function:
            raise UnsupportedError(
                f'the local function "{name}" calls itself, and not as its last step. Make it a '
                "function of the module"
            )
        self.reentered.append(name)
        self._bind(name, function.params, arguments)
        with guarded(self, [] if function.is_pure else arguments) as given:
            passed = given or arguments
            result, _ = _objects.emit_call(self, "recursive", name, passed, may_change=bool(given))
        return self._returned(name, function, result)

    def _call_object(self, callee: Opaque, arguments: Sequence[Value], info: StructInfo) -> Value:
        with guarded(self, arguments) as given:
            result, _ = _objects.emit_call(
                self, "object", callee.subject, [callee, *given], may_change=True
            )
        return matched(self, [(result.subject, info)], [result])[0]

    def _bind(self, name: str, params: Sequence[Var], arguments: Sequence[Value]) -> None:
        with standing_for(self, [f'function "{name}"']):
            self._variables.update(zip(params, arguments, strict=True))
            patterns = [(f'"{each.name_hint}"', each.struct_info) for each in params]
            self._variables.update(zip(params, matched(self, patterns, arguments), strict=True))

    def _function_named(self, callee: Expr) -> Function | None:
        is_known = isinstance(callee, GlobalVar) or callee in self._variables
        return getattr(self._leaf(callee), "function", None) if is_known else None

    def _run_loop(self, name: str, loop: Loop, arguments: Sequence[Value]) -> Value:
        def call(part: Function, values: Sequence[Value]) -> Value:
            return self.call(_Closure(name, part, self._variables, self.symbols), values)

        with standing_for(self, [f'function "{name}"']):
            return loop.emit(self, call, arguments)

    @contextmanager
    def within(self, builder: GraphBuilder) -> Iterator[None]:
        """Writes a nested region. The sizes that it binds are its own."""
        outer, self.builder = self.builder, builder
        with self._scope(self._variables, self.symbols):
            yield
        self.builder = outer

    def add_state(self, name: str, initial: GraphValue) -> Term:
        if self.builder is not self._outermost or not initial.is_constant:
            raise UnsupportedError("a state must start as a constant, outside any conditional")
        found = self.builder.parameter(name, initial.dtype, initial.shape)
        self.states[found.identity] = [initial, found]
        return Term(self, found)

    def set_state(self, state: GraphValue, value: GraphValue) -> None:
        if self.builder is not self._outermost or state.identity not in self.states:
            raise UnsupportedError("it takes a state, outside any conditional")
        self.states[state.identity][1] = value

    @contextmanager
    def _scope(self, variables: ChainMap[Var, Value], symbols: dict[Any, Size]) -> Iterator[None]:
        outer = self._variables, self.symbols
        self._variables, self.symbols = variables.new_child(), dict(symbols)
        yield
        self._variables, self.symbols = outer

    def _leaf(self, expr: Expr, name: str = "") -> Value:
        match expr:
            case Var() if expr in self._variables:
                value = self._variables[expr]
                return value.read() if isinstance(value, UnfilledAllocation) else value
            case Var():
                raise InvalidInputError(f'the variable "{expr.name_hint}" has no value here')
            case Constant():
                return Term(self, expr._value)
            case _expr.ShapeExpr():
                return list(map(self.number, expr.values))
            case _expr.PrimValue():
                return self.number(expr.value)
            case _expr.StringImm() | _expr.DataTypeImm():
                return expr.value
            case GlobalVar() if isinstance(self._module[expr], Function):
                return _Closure(expr.name_hint, self._module[expr], ChainMap(), {})
            case GlobalVar():
                return self._module[expr]
            case ExternFunc():
                return self._kernels.get(expr.global_symbol, expr)
            case Function():
                return _Closure(name or "lambda", expr, self._variables, dict(self.symbols))
            case SeqExpr():
                return self._sequence(expr)
            case If():
                return self._conditional(expr, name)
        return expr

    def _compound(self, expr: Expr, values: list[Value], name: str) -> Value:
        if isinstance(expr, _expr.Tuple):
            return tuple(values)
        if isinstance(expr, _expr.TupleGetItem):
            if not isinstance(values[0], tuple) or not 0 <= expr.index < len(values[0]):
                raise InvalidInputError(f"{kind_of(values[0])} has no field {expr.index}")
            return values[0][expr.index]
        assert isinstance(expr, Call)
        callee = values[0]
        if isinstance(callee, Opaque):
            with standing_for(self, _sources(expr, "call", name)):
                return self._call_object(callee, values[1:], expr.struct_info)
        if isinstance(callee, Op) and callee.name in OPERATORS and has_objects(tuple(values)):
            with standing_for(self, _sources(expr, callee.name, name)):
                result, _ = _objects.emit_call(self, "operator", callee.name, values[1:])
                return matched(self, [(result.subject, expr.struct_info)], [result])[0]
        if isinstance(callee, Op) and callee._definition is not None:
            sources = _sources(expr, callee.name, name)
            return callee._definition.apply(self, expr, values[1:], sources)
        if isinstance(callee, ExternFunc):
            with standing_for(self, _sources(expr, callee.global_symbol, name)):
                return emit_returning(self, expr, values, has_effect=True)
        if isinstance(callee, tir.PrimFunc):
            with standing_for(self, _sources(expr, getattr(expr.op, "name_hint", "call"), name)):
                return call_kernel(self, callee, values[1:])
        return self.call(callee, values[1:])

    def _sequence(self, sequence: SeqExpr) -> Value:
        for binding in sequence._bindings:
            name = binding.var.name_hint
            value = self.evaluate(with_narrowed_result(binding, sequence), name)
            if isinstance(binding, MatchCast):
                with standing_for(self, [f'match_cast "{name}"']):
                    (value,) = matched(self, [("the value", binding.struct_info)], [value])
            self._variables[binding.var] = value
        return self.evaluate(sequence.body)

    def _conditional(self, expr: If, name: str) -> Value:
        condition = self.evaluate(expr.cond)
        results: list[tuple[Value, list[str]]] = []

        def branch(body: SeqExpr, nested: GraphBuilder) -> list[GraphValue]:
            with self.within(nested):
                value = self.evaluate(body)
                nested.set_sources(sources)
                tensors = dict(self.tensors_of(value))
            results.append((value, list(tensors)))
            if results[0][1] != results[-1][1]:
                kinds = " and ".join(kind_of(each) for each, _ in results)
                raise UnsupportedError(f"the branches must give values of one kind, not {kinds}")
            return list(tensors.values())

        sources = _sources(expr, "if", name)
        with standing_for(self, sources):
            if not isinstance(condition, Term) and kind_of(condition) != "a number":
                raise InvalidInputError(f"the condition must be a bool, not {kind_of(condition)}")
            flag = condition if isinstance(condition, Term) else Term.of(self, condition)
            if not all(isinstance(size, int) for size in flag.shape):
                count = product(flag.shape)
                self.builder.require_equal(count, 1, "the condition has {} elements, not {}")
                flag = flag.reshape([])
            outputs = self.builder.emit_if(
                flag.cast("bool").value,
                lambda nested: branch(expr.true_branch, nested),
                lambda nested: branch(expr.false_branch, nested),
            )
            return self.from_tensors(results[0][0], iter(outputs))


def _sources(expr: Expr, kind: str, name: str) -> Sequence[str]:
    """What was lifted from a graph keeps the names of the model's own nodes."""
    if isinstance(expr.span, tuple) and expr.span and all(isinstance(x, str) for x in expr.span):
        return expr.span
    return [f'{kind} "{name}"' if name else kind]

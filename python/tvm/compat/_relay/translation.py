"""From a Relay function to a Relax one, which is also how its types are inferred.

Each call of a function is translated in its place, so one whose parameters have no types takes
those of each caller's arguments.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import tvm
from tvm import relax
from tvm.compat._relay import expr as relay
from tvm.compat._relay import ty
from tvm.compat._relay.op.definition import converted
from tvm.compat._relay.struct_info import TypeMap
from tvm.compat._relay.traversal import Scope, by_scope
from tvm.compat._relay.values import Untyped, settled, typed
from tvm.error import InvalidInputError, UnsupportedError


def translate(
    function: relay.Function,
    given: Mapping[relay.Var, Any] | None = None,
    mod: tvm.IRModule | None = None,
) -> tvm.IRModule:
    """A module with a "main". `given` has a type, or else an array, for some of the parameters."""
    translation = _Translation(mod or tvm.IRModule())
    arguments = [translation.parameter(x, (given or {}).get(x)) for x in function.params]
    with translation.builder.function("main"):
        result = translation.call(_Closure(function, ChainMap()), arguments)
        params = [each for each in map(settled, arguments) if isinstance(each, relax.Var)]
        translation.builder.emit_func_output(_data(result), params)
    return translation.builder.get()


class _Closure(NamedTuple):
    function: relay.Function
    variables: ChainMap[relay.Var, Any]


def _data(value: Any) -> Any:
    if isinstance(value, _Closure):
        raise UnsupportedError("a function can only be called, bound, passed or returned to a call")
    return settled(value)


class _Translation:
    def __init__(self, mod: tvm.IRModule) -> None:
        self.mod, self.builder, self._types = mod, relax.BlockBuilder(), TypeMap()
        self._running: list[relay.Function] = []

    def parameter(self, param: relay.Var, given: Any) -> Any:
        if given is not None and not isinstance(given, ty.Type):
            return relax.Constant(tvm.runtime.tensor(given))
        if (type_ := param.type_annotation or given) is None:
            return Untyped(param.name_hint)
        return relax.Var(param.name_hint, self._types.to_relax(type_, param.name_hint))

    def call(self, callee: Any, arguments: Sequence[Any]) -> Any:
        if not isinstance(callee, _Closure):
            raise InvalidInputError(f"{self.type_of(callee)} is called, but is no function")
        function, params = callee.function, callee.function.params
        if function in self._running:
            raise UnsupportedError("a function calls itself, but calls are inlined")
        if len(arguments) != len(params):
            raise InvalidInputError(f"a function of {params} is given {len(arguments)} arguments")
        for param, argument in zip(params, arguments, strict=True):
            self.check(str(param), param.type_annotation, argument)
        self._running.append(function)
        variables = callee.variables.new_child(dict(zip(params, arguments, strict=True)))
        body = _Body(self, function.body, variables)
        self._running.pop()
        self.check("the function's result", function.ret_type, body.result)

        for expr, value in [*zip(params, arguments, strict=True), *body.values.items()]:
            if not (isinstance(expr, relay.Var) and expr.type_annotation):
                expr._type = self.type_of(value)
        function._type = ty.FuncType([each._type for each in params], function.body._type)  # type: ignore[misc, arg-type]
        return body.result

    def check(self, subject: str, declared: ty.Type | None, value: Any) -> None:
        """A variable with no type takes the declared one."""
        if declared is None or isinstance(value, _Closure):
            return
        if isinstance(value, Untyped) and value.value is None:
            value.value = relax.Var(value.name, self._types.to_relax(declared, value.name))
        if not ty.may_be_equal(declared, actual := self.type_of(value)):
            raise InvalidInputError(f"{subject} is {declared}, but its value is {actual}")

    def type_of(self, value: Any) -> ty.Type | None:
        """None while it is unknown."""
        if isinstance(value, _Closure):
            return value.function._type
        known = value.value if isinstance(value, Untyped) else value
        return None if known is None else self._types.to_relay(known.struct_info)


class _Body:
    """The values of a function's expressions in one call."""

    def __init__(
        self, translation: _Translation, body: relay.Expr, variables: ChainMap[relay.Var, Any]
    ) -> None:
        self._translation, self._variables = translation, variables
        self._scopes = by_scope(body)
        everything = (expr for exprs in self._scopes.values() for expr in exprs)
        self._lets = {each.var: each for each in everything if isinstance(each, relay.Let)}
        self.values: dict[relay.Expr, Any] = {}
        self._emit(())
        self.result = self.values[body]

    def _emit(self, scope: Scope) -> None:
        for expr in self._scopes[scope]:
            self.values[expr] = self._value(expr, scope)

    def _value(self, expr: relay.Expr, scope: Scope) -> Any:
        values = self.values
        match expr:
            case relay.Var():
                return self._variable(expr)
            case relay.Constant():
                return relax.Constant(expr.data)
            case relay.GlobalVar():
                function = relay.as_expr("Call", self._translation.mod[expr])
                return _Closure(function._as_function(), ChainMap())
            case relay.Function():
                return _Closure(expr, self._variables)
            case relay.Let():
                return values[expr.body]
            case relay.If():
                return self._conditional(expr, scope)
            case relay.TupleGetItem():
                return typed(relax.TupleGetItem(_data(values[expr.tuple_value]), expr.index))
            case relay.Call(op=tvm.ir.Op()):
                operands = (values[each] for each in expr.args)
                return converted(
                    expr, [x if isinstance(x, Untyped) else _data(x) for x in operands]
                )
            case relay.Call():
                return self._translation.call(values[expr.op], [values[x] for x in expr.args])
        return relax.Tuple([_data(values[each]) for each in expr._operands])

    def _variable(self, variable: relay.Var) -> Any:
        if variable in self._lets and self._lets[variable].value in self.values:
            self._variables[variable] = value = self.values[self._lets[variable].value]
            self._translation.check(str(variable), variable.type_annotation, value)
        if variable not in self._variables:
            raise InvalidInputError(f"{variable} is not among the function's params")
        return self._variables[variable]

    def _conditional(self, expr: relay.If, scope: Scope) -> Any:
        translation, condition = self._translation, self.values[expr.cond]
        translation.check("the condition of an If", ty.scalar_type("bool"), condition)
        branches, types = [], []
        for place in (1, 2):
            translation.builder._begin_binding_block()
            self._emit((*scope, (expr, place)))
            result = _data(self.values[expr._operands[place]])
            branches.append(relax.SeqExpr([translation.builder._end_block()], result))
            types.append(translation.type_of(result))
        if not ty.may_be_equal(*types):
            raise InvalidInputError(f"the branches of an If are {types[0]} and {types[1]}")
        return typed(relax.If(_data(condition), *branches))

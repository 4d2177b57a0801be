"""A kernel that was made of operators remembers them, and compiles as them until it is edited.

They are an attribute, such as "lambda A, B: R.add(A, B)", which lasts through printing and saving.
It is only a hint. It counts if those operators give just this kernel again, so no edit is lost.
"""

import ast
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import tvm
from tvm import _compiler, tir
from tvm.error import TVMError
from tvm.ir import GlobalVar, IRModule, Op
from tvm.relax._expr import Call, Expr, ShapeExpr, Tuple, Var, as_expr, operands_first
from tvm.relax._function import Function
from tvm.relax._imported import ImportedFunction
from tvm.relax._inference import declared_result, matched_sizes, with_sizes
from tvm.relax._kernels import Kernel, buffers_of, input_name, kernel_of, sizes_of, type_of
from tvm.relax._printing.expressions import ExprPrinter
from tvm.relax._rewriting import map_values
from tvm.relax.struct_info import PrimStructInfo, StructInfo, TupleStructInfo

SOURCE = "libtvm.source"
SCHEDULED_FOR = "libtvm.scheduled_for"
"""The target whose default schedule the kernel was given. That is no edit."""

Operators = Callable[..., Expr]
"""Takes the kernel's inputs, and then its sizes."""


class _LambdaPrinter(ExprPrinter):
    def __init__(self) -> None:
        super().__init__(show_meta=True, in_module=False)
        self._steps: list[str] = []

    def define(self, value: Any) -> str:
        text, name = self.expression(value), self.fresh_name("lv")
        self._steps.append(f"{name} := {text}")
        return name

    def function(self, params: Sequence[Var], sizes: Sequence[tir.Var], result: Expr) -> str:
        names = ", ".join([*map(self.expression, params), *map(self.size, sizes)])
        body = self.expression(result)
        if self._steps:
            body = f"({', '.join(self._steps)}, {body})[-1]"
        return f"lambda {names}: {body}"


def remembering(kernel: Kernel, params: Sequence[Var], result: Expr) -> tir.PrimFunc:
    return kernel.func.with_attr(SOURCE, _LambdaPrinter().function(params, kernel.sizes, result))


def with_source_operators(mod: IRModule) -> IRModule:
    """Each call of an unedited kernel becomes that kernel's operators."""
    functions = mod.functions
    if not any(isinstance(f, tir.PrimFunc) and SOURCE in f.attrs for f in functions.values()):
        return mod
    restored, sources = mod.clone(), SourceOperators(mod)
    for name, function in functions.items():
        if isinstance(function, Function) and not isinstance(function, ImportedFunction):
            restored[name] = map_values(function, sources.of_call)
    return restored


def called_kernel(value: Expr, mod: IRModule) -> tir.PrimFunc | None:
    """If the value is a plain `call_tir`."""
    match value:
        case Call(op=Op(name="relax.call_tir"), args=(GlobalVar() as name, Tuple(), *_)):
            if name in mod and isinstance(mod[name], tir.PrimFunc):
                return mod[name]
    return None


def fitted_sizes(patterns: Sequence[StructInfo], given: Sequence[StructInfo]) -> Any:
    """The values of the patterns' variables, or None unless no check is left for run time."""
    try:
        sizes = matched_sizes(patterns, given)
    except (TVMError, ValueError):
        return None
    pairs = zip(patterns, given, strict=True)
    return (
        sizes if all(with_sizes(ours, sizes).is_base_of(theirs) for ours, theirs in pairs) else None
    )


class SourceOperators:
    def __init__(self, mod: IRModule) -> None:
        self._module = mod
        self._of_kernel = functools.cache(lambda name: _verified_operators(mod[name]))

    def of_call(self, call: Any) -> Expr | None:
        """What a `call_tir` computes, as one nested expression."""
        func = called_kernel(call, self._module)
        if func is None or (operators := self._of_kernel(call.args[0])) is None:
            return None
        inputs, passed, result = call.args[1].fields, call.args[2:], declared_result(call)
        if not all(isinstance(each, ShapeExpr) for each in passed):
            return None
        given = [each.struct_info for each in inputs]
        given += result.fields if isinstance(result, TupleStructInfo) else [result]
        given += [PrimStructInfo(size) for each in passed for size in each.values]
        patterns = [
            type_of(x) if isinstance(x, tir.Buffer) else PrimStructInfo(x) for x in func.params
        ]
        sizes = fitted_sizes(patterns, given)
        if sizes is None or len(inputs) != _input_count(operators, func):
            return None
        expr = operators(*inputs, *(sizes[each] for each in sizes_of(func)))
        if isinstance(expr.struct_info, TupleStructInfo) != isinstance(result, TupleStructInfo):
            return None
        for node in operands_first(expr, lambda each: any(each is x for x in inputs)):
            vars(node)["span"] = call.span
        return expr


def _input_count(operators: Operators, func: tir.PrimFunc) -> int:
    return len(inspect.signature(operators).parameters) - len(sizes_of(func))


def _verified_operators(func: tir.PrimFunc) -> Operators | None:
    attrs = func.attrs
    if SOURCE not in attrs or (attrs.get("tir.is_scheduled") and SCHEDULED_FOR not in attrs):
        return None
    try:
        operators, sizes = _read(str(attrs[SOURCE])), sizes_of(func)
        buffers = buffers_of(func)[: _input_count(operators, func)]
        params = [Var(input_name(i), type_of(buffer)) for i, buffer in enumerate(buffers)]
        kernel = kernel_of(params, operators(*params, *sizes), IRModule())
        if kernel is None or list(map(hash, kernel.sizes)) != list(map(hash, sizes)):
            return None
        again = kernel.func
        if SCHEDULED_FOR in attrs:
            target = tvm.target.Target(str(attrs[SCHEDULED_FOR]))
            again = _compiler.apply_default_schedule(again, target)
    except (TVMError, AttributeError, TypeError):
        # An edit may have changed the parameters.
        return None
    return operators if _compiler.structural_equal(_bare(again), _bare(func)) else None


def _bare(func: Any) -> tir.PrimFunc:
    return func._with_attrs({})


def _read(text: str) -> Operators:
    """It has the limits of `from_source`, since a module may come from anywhere."""
    from tvm.script._core import Parser
    from tvm.script._core.limits import TextLimits
    from tvm.script._core.source import Source

    source, names = (
        Source(text, SOURCE),
        {"R": tvm.script.relax, "T": tvm.script.tir, "float": float},
    )
    match source.tree.body:
        case [ast.Expr(ast.Lambda() as tree)]:
            pass
        case _:
            raise TypeError("it is no lambda")

    def evaluated() -> Any:
        return Parser(source, names, TextLimits(text, {})).evaluate(tree)

    # Each use has a budget of its own.
    return functools.wraps(evaluated())(lambda *arguments: as_expr(evaluated()(*arguments)))

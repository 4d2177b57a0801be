"""The struct info of calls, conditionals and functions.

No operator has a shape rule here. A call is lowered into a scratch builder, on stand-ins for its
arguments, and the types of the results are read back.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from tvm import tir
from tvm._compiler import GraphBuilder
from tvm.error import InvalidInputError
from tvm.ir._names import Op
from tvm.ir._node import Node
from tvm.relax._expr import Call, ShapeExpr, Var
from tvm.relax._function import Function, MatchCast, SeqExpr
from tvm.relax._sizes import difference, substituted, variables_of
from tvm.relax._values import StandIns, is_determined
from tvm.relax.struct_info import (
    FuncStructInfo,
    ObjectStructInfo,
    PrimStructInfo,
    ShapeStructInfo,
    StructInfo,
    TensorStructInfo,
    TupleStructInfo,
    expect,
)


def struct_info_of_call(call: Call) -> StructInfo:
    if not isinstance(call.op, Op):
        return _result_of_function(call)
    definition = call.op._definition
    if definition is None:
        raise InvalidInputError(f"{call.op.name} is not an operator of Relax")
    if call.sinfo_args or definition.declares_result:
        return declared_result(call)
    infos = [arg.struct_info for arg in call.args]
    if not all(map(is_determined, infos)):
        unknown: StructInfo = definition.unknown_result
        return unknown
    scratch = StandIns(GraphBuilder(), size_variables(call.attrs, *infos))
    arguments = [scratch.value_like(info) for info in infos]
    return scratch.struct_info_of(definition.apply(scratch, call, arguments, [call.op.name]))


def declared_result(call: Call) -> StructInfo:
    return call.sinfo_args[0] if len(call.sinfo_args) == 1 else TupleStructInfo(call.sinfo_args)


def _result_of_function(call: Call) -> StructInfo:
    callee = expect(FuncStructInfo, call.op.struct_info, "what is called")
    if callee.params is None:
        return declared_result(call) if call.sinfo_args else callee.ret
    if len(callee.params) != len(call.args):
        raise InvalidInputError(
            f"the function takes {len(callee.params)} arguments, but is given {len(call.args)}"
        )
    sizes = matched_sizes(callee.params, [arg.struct_info for arg in call.args])
    unknown = [each for each in size_variables(*callee.params) if each not in sizes]
    result: StructInfo = with_sizes(without_sizes(callee.ret, set(unknown)), sizes)
    return result


def matched_sizes(
    patterns: Sequence[StructInfo], given: Sequence[StructInfo]
) -> dict[tir.Var, tir.PrimExpr]:
    """What the variables of `patterns` stand for. Refuses values that can never match."""
    sizes: dict[tir.Var, tir.PrimExpr] = {}
    for pattern, info in zip(patterns, given, strict=True):
        for ours, theirs in _paired_sizes(pattern, info):
            if isinstance(ours, tir.Var):
                ours = sizes.setdefault(ours, theirs)
            if isinstance(ours, tir.IntImm) and difference(ours, theirs):
                raise InvalidInputError(f"{info} does not match {pattern}")
    return sizes


def _paired_sizes(pattern: Any, info: Any) -> Iterator[tuple[tir.PrimExpr, tir.PrimExpr]]:
    if isinstance(pattern, ObjectStructInfo) or isinstance(info, ObjectStructInfo):
        return
    pairs = [
        (getattr(pattern, name, unknown), getattr(info, name, unknown), unknown)
        for name, unknown in (("dtype", ""), ("ndim", -1))
    ]
    if (
        type(pattern) is not type(info)
        or any(a != b and unknown not in (a, b) for a, b, unknown in pairs)
        or len(getattr(pattern, "fields", ())) != len(getattr(info, "fields", ()))
    ):
        raise InvalidInputError(f"{info} does not match {pattern}")
    if isinstance(pattern, TupleStructInfo):
        for fields in zip(pattern.fields, info.fields, strict=True):
            yield from _paired_sizes(*fields)
    else:
        yield from zip(_sizes_of(pattern) or (), _sizes_of(info) or (), strict=False)


def _sizes_of(info: StructInfo) -> tuple[tir.PrimExpr, ...] | None:
    if isinstance(info, PrimStructInfo):
        return None if info.value is None else (info.value,)
    if isinstance(info, ShapeStructInfo):
        return info.values
    return info._dimensions if isinstance(info, TensorStructInfo) else None


def size_variables(*parts: Any) -> list[tir.Var]:
    """Those in any nodes, attributes or tuples of them."""
    exprs, stack = [], list(reversed(parts))
    while stack:
        part = stack.pop()
        if isinstance(part, tir.PrimExpr):
            exprs.append(part)
        elif isinstance(part, Node):
            stack += reversed(part._parts())
        elif isinstance(part, Mapping | tuple):
            stack += reversed(list(part.values()) if isinstance(part, Mapping) else part)
    return variables_of(exprs)


def with_sizes(part: Any, sizes: Mapping[tir.Var, tir.PrimExpr]) -> Any:
    """Struct info, with other expressions for some of its variables."""
    if isinstance(part, tir.PrimExpr):
        return substituted(part, sizes)
    if isinstance(part, Node) and not isinstance(part, Var):
        return part._map(lambda each: with_sizes(each, sizes))
    return part


def without_sizes(info: StructInfo, unknown: Collection[tir.Var]) -> StructInfo:
    """Forgets each shape that has one of these variables."""
    if isinstance(info, TupleStructInfo | FuncStructInfo):
        return info._map(lambda x: without_sizes(x, unknown) if isinstance(x, StructInfo) else x)
    uses_unknown = any(each in unknown for each in variables_of(_sizes_of(info) or ()))
    return _shapeless(info) if uses_unknown else info


def _shapeless(info: StructInfo) -> StructInfo:
    if isinstance(info, TensorStructInfo):
        return info._with(shape=None)
    return info._with(**{"values" if isinstance(info, ShapeStructInfo) else "value": None})


def seen_from_outside(sequence: SeqExpr, params: Sequence[Var] = ()) -> StructInfo:
    """The struct info of a body, without the sizes that may be bound only inside it."""
    casts = [each.struct_info for each in sequence._bindings if isinstance(each, MatchCast)]
    inner = set(size_variables(*casts)) - set(size_variables(*params))
    info = without_sizes(sequence.struct_info, inner)
    if isinstance(info, TensorStructInfo) and not isinstance(info.shape, ShapeExpr | None):
        return info if info.shape in params else info._with(shape=info._dimensions)
    return info


def common_struct_info(a: Any, b: Any) -> StructInfo:
    """The most that is true of both."""
    if type(a) is not type(b):
        return ObjectStructInfo()
    if isinstance(a, TupleStructInfo) and len(a.fields) == len(b.fields):
        return TupleStructInfo(list(map(common_struct_info, a.fields, b.fields)))
    if isinstance(a, TensorStructInfo | ShapeStructInfo) and a.ndim != b.ndim:
        a, b = (_shapeless(each)._with(ndim=-1) for each in (a, b))
    if isinstance(a, TensorStructInfo) and a.dtype != b.dtype:
        a, b = (each._with(dtype="") for each in (a, b))
    same: StructInfo = a
    if a == b:
        return same
    if isinstance(a, TupleStructInfo | FuncStructInfo) or (
        isinstance(a, PrimStructInfo) and a.dtype != b.dtype
    ):
        return ObjectStructInfo()
    ours, theirs = _sizes_of(a), _sizes_of(b)
    if ours is None or theirs is None or any(d != 0 for d in map(difference, ours, theirs)):
        return _shapeless(a)
    return same


def parameter_types(function: Function) -> list[StructInfo]:
    return [narrowed(param, function.body) for param in function.params]


def narrowed(variable: Var, sequence: SeqExpr) -> StructInfo:
    """Its struct info. If that leaves the rank or dtype open, a match_cast here may fix them."""
    own: StructInfo = variable.struct_info
    if is_determined(own):
        return own
    casts = (each for each in sequence._bindings if isinstance(each, MatchCast))
    infos = [own, *(each.struct_info for each in casts if each.value is variable)]
    if not isinstance(infos[-1], TensorStructInfo | ShapeStructInfo):
        return own
    rank = max(getattr(info, "ndim", -1) for info in infos)
    if isinstance(infos[-1], ShapeStructInfo):
        return ShapeStructInfo(ndim=rank)
    return TensorStructInfo(None, max(getattr(info, "dtype", "") for info in infos), ndim=rank)

"""`rfactor` of a user's own reducer. The loop IR has no combiners, so it changes the definition."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tvm import te, tir
from tvm.compat._te.nest import Axis, Fuse, Nest, Split, name_of
from tvm.te._compute import reduction_body
from tvm.te._tensor import Body
from tvm.tir._buffer import unflatten
from tvm.tir._expr_kinds import Binary
from tvm.tir._reduction import Combiner, Reduce
from tvm.tir._rewrite import free_inputs, substitute

_PLAIN_OPERATIONS = ("Add", "Mul", "min", "max", "bitwise_and", "bitwise_or")


class Factored(NamedTuple):
    partials: list[te.Tensor]
    remaining: Axis
    """Over the partial results."""
    body: Body
    """It computes the operation's outputs from those."""


def has_own_reducer(op: Any) -> bool:
    """Whether the operation is all the results, in order, of one reducer that no step can see."""
    if not isinstance(op, te.ComputeOp) or not isinstance(first := op.body[0], Reduce):
        return False
    results = [(getattr(x, "combiner", None), getattr(x, "value_index", None)) for x in op.body]
    expected = [(first.combiner, index) for index in range(len(first.source))]
    return results == expected and not _is_plain(first.combiner)


def _is_plain(combiner: Combiner) -> bool:
    """Whether it joins the running value to a term by one operation, as the built-in ones do."""
    running, result = combiner.lhs[0], combiner.result[0]
    if (
        len(combiner.result) > 1
        or not isinstance(result, Binary)
        or result.op not in _PLAIN_OPERATIONS
    ):
        return False
    users = [each for each in (result.a, result.b) if running in set(free_inputs(each))]
    return len(users) == 1 and users[0].same_as(running)


def factor(op: te.ComputeOp, nest: Nest, axis: Axis, place: int) -> Factored:
    """`nest` has only the steps on reduction axes. `axis` becomes the partials' axis `place`."""
    reduce: Any = op.body[0]
    extents = _extents(reduce.axis, nest)
    others = [each for each in nest.leaves if nest.is_reduced(each) and each is not axis]
    summed = {id(x): te.reduce_axis((0, extents[id(x)]), name_of(x)) for x in others}

    def partial(*indices: Any) -> list[Reduce]:
        values = summed | {id(axis): indices[place]}
        guards = _undo_steps(nest, extents, values)
        replaced = {each: values[id(each)] + each._begin for each in reduce.axis}
        replaced |= zip(op.axis, [*indices[:place], *indices[place + 1 :]], strict=True)
        terms = [_substituted(term, replaced) for term in reduce.source]
        # The user's condition may read memory, which must wait for the guards.
        chosen = tir.if_then_else(tir.all(*guards), _substituted(reduce.condition, replaced), False)
        axes: Any = list(summed.values())
        return [Reduce(reduce.combiner, terms, axes, chosen, [], i) for i in range(len(terms))]

    shape = op.output(0).shape
    shape = (*shape[:place], extents[id(axis)], *shape[place:])
    made = te.compute(shape, partial, f"{op.name}.rf")
    partials = list(made) if isinstance(made, tuple) else [made]
    remaining: Any = te.reduce_axis((0, extents[id(axis)]), f"{name_of(axis)}.v")
    terms = [each(*op.axis[:place], remaining, *op.axis[place:]) for each in partials]
    total = Reduce(reduce.combiner, terms, [remaining], tir.const(True), reduce.init, 0)
    return Factored(
        partials, remaining, reduction_body(op, total, [x._buffer for x in op._outputs])
    )


def _substituted(expr: tir.PrimExpr, values: dict[Any, Any]) -> tir.PrimExpr:
    result: tir.PrimExpr = substitute(expr, values).astype(expr.dtype)
    result._tensors = expr._tensors
    return result


def _extents(roots: Sequence[Any], nest: Nest) -> dict[int, Any]:
    """Of each reduction axis that there has been, by its identity."""
    extents = {id(axis): axis._end - axis._begin for axis in roots}
    for step in nest.steps:
        if isinstance(step, Split):
            whole, (outer, inner) = extents[id(step.parent)], step.factors
            given = outer if inner is None else inner
            if isinstance(given, int) and given < 1:
                raise tir.ScheduleError(f"split: the factor is {given}, but must be positive.")
            found = tir.ceildiv(whole, given)
            sizes = (given, found) if inner is None else (found, given)
            extents |= zip(map(id, step.parts), sizes, strict=True)
        elif isinstance(step, Fuse):
            extents[id(step.fused)] = 1
            for parent in step.parents:
                extents[id(step.fused)] *= extents[id(parent)]
    return extents


def _undo_steps(nest: Nest, extents: dict[int, Any], values: dict[int, Any]) -> list[tir.PrimExpr]:
    """Adds the earlier axes' values to the leaves'. Gives the conditions that they are in range."""
    guards = []
    for step in reversed(nest.steps):
        if isinstance(step, Split):
            outer, inner = map(id, step.parts)
            values[id(step.parent)] = value = values[outer] * extents[inner] + values[inner]
            guards.append(value < extents[id(step.parent)])
        elif isinstance(step, Fuse):
            parents = list(map(id, step.parents))
            digits = unflatten(values[id(step.fused)], [extents[each] for each in parents])
            values |= zip(parents, digits, strict=True)
    return guards

"""Makes te tensors of the stages of one of the compiler's operators."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tvm import _compiler, te
from tvm.error import InvalidInputError, TVMError
from tvm.te._variables import as_shape, as_size
from tvm.tir import Buffer, _dtype
from tvm.tir._expr import PrimExpr, Var, as_expr, const, derived
from tvm.tir._reduction import built_in_reducer


@dataclass(frozen=True, eq=False)
class View:
    """An operand that is never stored: each element is computed where the operator reads it."""

    shape: Sequence[Any]
    element: Callable[..., PrimExpr]

    def permuted(self, order: Sequence[int]) -> "View":
        """Axis `i` of the result is axis `order[i]` of this."""
        places = inverse(order)
        return View(
            [self.shape[axis] for axis in order], lambda *i: self.element(*(i[p] for p in places))
        )


def inverse(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=lambda place: order[place])


def view(x: Any, dtype: Any = None) -> View:
    """A tensor or a scalar, converted to `dtype` if there is one."""
    if isinstance(x, View):
        return x if not dtype else View(x.shape, lambda *i: x.element(*i).astype(dtype))
    if isinstance(x, te.Tensor):
        return view(View(x.shape, x), dtype)
    is_exact = dtype and isinstance(x, float) and _dtype.is_float(_dtype.name_of(dtype))
    return view(View((), lambda: const(x, dtype) if is_exact else as_expr(x)), dtype)


def axis_of(axis: Any, rank: int) -> int:
    """A negative axis counts from the end."""
    if not -rank <= int(axis) < rank:
        raise InvalidInputError(f"there is no axis {axis} among {rank}")
    return int(axis) % rank


def axes_of(axis: Any, rank: int) -> list[int]:
    """One axis or several, or all for None."""
    if axis is None:
        return list(range(rank))
    axes = [axis_of(each, rank) for each in (axis if isinstance(axis, list | tuple) else [axis])]
    if len(set(axes)) < len(axes):
        raise InvalidInputError(f"an axis is repeated in {axis}")
    return axes


def apply(
    operator: str,
    operands: Sequence[Any],
    name: str,
    /,
    *,
    stage_names: Mapping[str, str] | None = None,
    order: Sequence[int] | None = None,
    **attributes: Any,
) -> te.Tensor:
    """The operator's result, called `name`, with its axes permuted by `order`.

    A tuple of attributes is fixed integers, and a list is sizes that may be symbolic.
    """
    views = [view(operand) for operand in operands]
    elements = [_element(each) for each in views]
    inputs = [
        _compiler.make_buffer("input", value.dtype, as_shape(name, each.shape))
        for each, (_, value) in zip(views, elements, strict=True)
    ]
    for key, value in attributes.items():
        if isinstance(value, list):
            attributes[key] = [as_size(name, size) for size in value]
    try:
        buffers, stages, shapes, checks = _compiler.define_operator(operator, inputs, attributes)
    except TVMError as error:
        raise type(error)(f"{operator}: {error}") from None

    known = dict(zip(buffers, elements, strict=True))
    for stage, shape in zip(stages[:-1], shapes, strict=False):
        own_name = (stage_names or {}).get(stage[0].name, f"{name}_{stage[0].name}")
        known[stage[0]] = _element(view(_tensor(stage, shape, None, known, own_name)))
    result = _tensor(stages[-1], shapes[-1], order, known, name)
    assert result._body is not None
    result._body.checks += checks
    return result


_Element = tuple[list[Var], PrimExpr]


def _element(operand: View) -> _Element:
    axes = [Var("i", "int64") for _ in operand.shape]
    return axes, as_expr(operand.element(*axes))


def _tensor(
    stage: Any,
    shape: Sequence[PrimExpr],
    order: Sequence[int] | None,
    known: Mapping[Buffer, _Element],
    name: str,
) -> te.Tensor:
    """`known` says what each buffer that the stage may read stands for."""
    _, axes, value, reducer, extents = stage
    order = range(len(axes)) if order is None else order
    reduction = [te.reduce_axis((0, extent), axis.name) for axis, extent in extents]
    originals = [*(axes[place] for place in order), *(axis for axis, _ in extents)]

    def element(*indices: Var) -> Any:
        replacements = [index.astype("int64") for index in (*indices, *reduction)]
        term = _compiler.instantiate(value, list(zip(originals, replacements, strict=True)), [])
        for buffer, (variables, source) in known.items():
            inlined = _compiler.instantiate(term, [], [(buffer, variables, source, None, [])])
            term = term if inlined.same_as(term) else _reading(inlined, term, source)
        return built_in_reducer(reducer, reducer)(term, axis=reduction) if reducer else term

    result: te.Tensor = te.compute([shape[place] for place in order], element, name)
    return result


def _reading(expr: PrimExpr, *sources: PrimExpr) -> PrimExpr:
    """Substitution leaves an expression about as deep as it was, however often it is done."""
    derived(expr, sources)._levels = max(source._levels for source in sources)
    return expr

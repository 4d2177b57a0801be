"""Einsum, as matrix products of one pair of operands at a time."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size, product
from tvm.relax.frontend._lowering.term import Term

_SUBSCRIPTS = re.compile(r"([a-zA-Z]*)(\.\.\.)?([a-zA-Z]*)")

Label = str | int
"""A letter, or the place of an axis in the ellipsis, counted from its end."""


class _Factor(NamedTuple):
    tensor: Term
    labels: list[Label]

    def sizes(self, labels: list[Label]) -> list[Size]:
        """1 for a label that it does not have."""
        sizes = dict(zip(self.labels, self.tensor.shape, strict=True))
        return [sizes.get(label, 1) for label in labels]

    def arranged(self, labels: list[Label]) -> Term:
        return self.tensor.transpose(*(self.labels.index(label) for label in labels))

    def keeping(self, wanted: Collection[Label]) -> "_Factor":
        """Summed over its other labels."""
        axes = tuple(axis for axis, label in enumerate(self.labels) if label not in wanted)
        total = self.tensor.apply("sum", axes=axes) if axes else self.tensor
        return _Factor(total, [label for label in self.labels if label in wanted])


def _split(subscripts: str) -> tuple[str, bool, str]:
    match = _SUBSCRIPTS.fullmatch(subscripts)
    if match is None:
        raise InvalidInputError(f"the equation has the malformed term {subscripts!r}")
    return match[1], bool(match[2]), match[3]


def _factor(x: Term, subscripts: str) -> _Factor:
    """The diagonal, where a label is repeated."""
    before, has_ellipsis, after = _split(subscripts)
    unnamed = x.value.rank - len(before) - len(after)
    if unnamed < 0 or (unnamed and not has_ellipsis):
        raise InvalidInputError(f"the term {subscripts!r} does not suit the shape {x.shape}")
    labels: list[Label] = [*before, *range(-unnamed, 0), *after]
    while repeated := [label for label in labels if labels.count(label) > 1]:
        first, second, *_ = (axis for axis, label in enumerate(labels) if label == repeated[0])
        others = [axis for axis in range(len(labels)) if axis not in (first, second)]
        x = x.transpose(*others, first, second)
        *outer, rows, columns = x.shape
        x.node.builder.require_equal(rows, columns, f"{repeated[0]} is both {{}} and {{}}")
        x = x.reshape([*outer, rows * rows]).part(len(outer), 0, rows, step=rows + 1)
        labels = [*(labels[axis] for axis in others), repeated[0]]
    return _Factor(x, labels)


def _spanned(factor: _Factor) -> set[Label]:
    """The labels along which it does not broadcast."""
    shape = factor.tensor.shape
    return {label for label, size in zip(factor.labels, shape, strict=True) if size != 1}


def _multiplied(a: _Factor, b: _Factor, wanted: set[Label]) -> _Factor:
    shared = _spanned(a) & _spanned(b)
    a, b = a.keeping(wanted | shared), b.keeping(wanted | shared)
    depth = [label for label in a.labels if label not in wanted]
    batch = [label for label in a.labels if label in wanted and label in b.labels]
    rows = [label for label in a.labels if label not in b.labels]
    columns = [label for label in b.labels if label not in a.labels]
    for label, ours, theirs in zip(depth, a.sizes(depth), b.sizes(depth), strict=True):
        name = label if isinstance(label, str) else "an axis of the ellipsis"
        a.tensor.node.builder.require_equal(ours, theirs, f"{name} is both {{}} and {{}}")
    labels = batch + rows + columns
    left, right = a.arranged(batch + rows + depth), b.arranged(batch + depth + columns)
    if not depth:
        return _Factor(left.reshape(a.sizes(labels)) * right.reshape(b.sizes(labels)), labels)
    inner = product(a.sizes(depth))
    left = left.reshape([*a.sizes(batch), product(a.sizes(rows)), inner])
    right = right.reshape([*b.sizes(batch), inner, product(b.sizes(columns))])
    matrices = left.apply("matmul", right)
    return _Factor(matrices.reshape(matrices.shape[:-2] + a.sizes(rows) + b.sizes(columns)), labels)


def _result_labels(terms: str, result: str | None, factors: list[_Factor]) -> list[Label]:
    present = {label for factor in factors for label in factor.labels}
    ellipsis = sorted(label for label in present if isinstance(label, int))
    if result is None:
        return [*ellipsis, *sorted(x for x in terms if x.isalpha() and terms.count(x) == 1)]
    before, has_ellipsis, after = _split(result)
    labels: list[Label] = [*before, *(ellipsis if has_ellipsis else []), *after]
    if len(set(labels)) != len(labels) or not present.issuperset(labels):
        raise InvalidInputError(f"the result {result!r} repeats a label, or has one of its own")
    return labels


def einsum(equation: str, inputs: Sequence[Term]) -> Term:
    terms, arrow, result = "".join(equation.split()).partition("->")
    subscripts = terms.split(",")
    if len(subscripts) != len(inputs):
        raise InvalidInputError(f"it has {len(subscripts)} terms for {len(inputs)} inputs")
    factors = [_factor(x, term) for x, term in zip(inputs, subscripts, strict=True)]
    labels = _result_labels(terms, result if arrow else None, factors)
    total = factors.pop(0)
    while factors:
        # One that shares a label comes first, which puts off outer products.
        linked = (n for n, each in enumerate(factors) if set(each.labels) & set(total.labels))
        factor = factors.pop(next(linked, 0))
        total = _multiplied(total, factor, set(labels).union(*(each.labels for each in factors)))
    return total.keeping(labels).arranged(labels)

"""Formulas that depend on the sign of a zero."""

import math

from tvm.relax.frontend._lowering.term import Term


def _is_negative(x: Term) -> Term:
    """Also of -0."""
    return (x < 0) | (1 / x < 0)


def with_sign(x: Term, sign: Term) -> Term:
    return abs(x).apply("negative").where(_is_negative(sign), abs(x))


def atan2(y: Term, x: Term) -> Term:
    # Two zeros or two infinities have an angle, but no quotient.
    ratio = y.like(0).where(
        y.equals(0) & x.equals(0), y.like(1).where(abs(y).equals(abs(x)), abs(y / x))
    )
    angle = ratio.apply("atan")
    angle = (math.pi - angle).where(_is_negative(x), angle)
    return with_sign(angle, y)

"""tvm.arith.Analyzer, against Python's own integers."""

import itertools
import operator
import random

import pytest

import tvm
from tvm import arith, te
from tvm.error import InvalidInputError


@pytest.fixture(params=["int32", "int64"])
def variables(request):
    return te.var("x", request.param), te.var("y", request.param)


def test_simplify_keeps_the_type_and_the_variables(variables):
    (x, y), analyzer = variables, arith.Analyzer()
    assert analyzer.simplify(x + y - y).same_as(x)
    assert analyzer.canonical_simplify(x // 4 * 4 + x % 4).same_as(x)
    assert tvm.ir.structural_equal(analyzer.rewrite_simplify(x + 1 + 2), x + 3)
    assert analyzer.can_prove_equal((x + y) * 2, 2 * y + x + x)
    assert not analyzer.can_prove_equal(x, y)


def test_facts(variables):
    (x, y), analyzer = variables, arith.Analyzer()
    assert not analyzer.can_prove((x * 4 + y) // 4 == x)
    analyzer.bind(y, tvm.ir.Range(0, 4))
    assert analyzer.can_prove((x * 4 + y) // 4 == x)
    with analyzer.constraint_scope(x > 5):
        assert analyzer.can_prove(x + y >= 6)
    assert not analyzer.can_prove(x + y >= 6)
    with analyzer.constraint_scope(x % 3 == 1):
        assert analyzer.modular_set(x * 2) == arith.ModularSet(6, 2)

    analyzer.update(x, arith.ConstIntBound(-2, 3))
    assert analyzer.const_int_bound(x * 2 + y) == arith.ConstIntBound(-4, 9)
    with pytest.raises(InvalidInputError, match="already bound"):
        analyzer.bind(x, 7)
    analyzer.update(x, arith.ConstIntBound(1, arith.ConstIntBound.POS_INF), override=True)
    assert analyzer.const_int_bound(x + y).min_value == 1
    analyzer.bind(x, y + 1, allow_override=True)
    assert analyzer.simplify(x - y).value == 1


def test_int_set_has_symbolic_limits(variables):
    (x, y), analyzer = variables, arith.Analyzer()
    found = analyzer.int_set(y * 8 - x * 2, {x: arith.IntervalSet(1, 3)})
    assert analyzer.can_prove_equal(found.min_value, y * 8 - 6)
    assert analyzer.can_prove_equal(found.max_value, y * 8 - 2)


def random_function(rng, depth):
    """It applies to numbers and to expressions alike."""
    if depth == 0:
        constant = rng.randint(-6, 6)
        return rng.choice([lambda x, y: x, lambda x, y: y, lambda x, y: x * 0 + constant])
    left, right, divisor = (*(random_function(rng, depth - 1) for _ in "ab"), rng.randint(1, 6))
    op = rng.choice([operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod])
    if op in (operator.floordiv, operator.mod):
        return lambda x, y: op(left(x, y), divisor)
    return lambda x, y: op(left(x, y), right(x, y))


def test_random_expressions(variables):
    (x, y), rng, analyzer = variables, random.Random(0), arith.Analyzer()
    analyzer.bind(x, tvm.ir.Range(-3, 4))
    analyzer.bind(y, tvm.ir.Range(0, 5))
    progressions = 0
    for _ in range(100):
        function = random_function(rng, 3)
        expr = function(x, y)
        values = [function(*point) for point in itertools.product(range(-3, 4), range(5))]
        bound, modular = analyzer.const_int_bound(expr), analyzer.modular_set(expr)
        assert bound.min_value <= min(values) and max(values) <= bound.max_value
        steps = [value - modular.base for value in values]
        assert not any(step % modular.coeff if modular.coeff else step for step in steps)
        progressions += modular.coeff > 1
        if not (limits := analyzer.int_set(expr)).is_everything():
            assert limits.min_value.value <= min(values) and max(values) <= limits.max_value.value

        at_point = arith.Analyzer()
        at_point.bind(x, -2)
        at_point.bind(y, 3)
        assert at_point.simplify(analyzer.simplify(expr)).value == function(-2, 3)
    assert progressions > 5

"""One of ONNX's node tests for each supported operator. `make conformance` runs them all."""

import functools

import pytest
from node_cases import load_cases
from operator_page import all_operators, supports
from verdicts import Outcome, judge


@functools.cache
def cases_in_scope():
    return [case for case in load_cases() if not case.exclusion() and "_expanded" not in case.name]


@pytest.mark.parametrize("operator", [name for name in all_operators() if supports(name)])
def test_operator(operator):
    cases = [case for case in cases_in_scope() if case.operator == operator]
    refusals = []
    for case in cases:
        outcome, detail = judge(case)
        if outcome is Outcome.PASS:
            return
        assert outcome is Outcome.REFUSED, f"{case.name}: {detail}"
        refusals.append(f"{case.name}: {detail}")
    assert not refusals
    pytest.skip("the onnx package has no node test in scope for it")

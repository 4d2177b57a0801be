"""One of ONNX's node tests for each supported operator. `make conformance` runs them all."""

import functools

import pytest
from node_cases import load_cases
from operator_page import all_operators, supports
from verdicts import Outcome, Verdict, judge

all_cases = functools.cache(load_cases)
STANDARD = [name for name in all_operators() if supports(name) and "com.microsoft" not in name]


def is_candidate(case):
    return "_expanded" not in case.name and not case.exclusion()


@pytest.mark.parametrize("operator", STANDARD)
def test_operator(operator):
    cases = [case for case in all_cases() if case.operator == operator and is_candidate(case)]
    refusals = []
    for case in cases:
        outcome, detail = judge(case)
        if outcome is Outcome.PASS:
            return
        assert outcome is Outcome.REFUSED, f"{case.name}: {detail}"
        refusals.append(f"{case.name}: {detail}")
    assert not refusals
    pytest.skip("the onnx package has no node test of it that is in scope")


@pytest.mark.parametrize(
    "name",
    [
        "test_geglu_float16",
        "test_logsoftmax_small_log_probability_float32_axis_1",
        "test_logsoftmax_small_log_probability_float64_axis_0_expanded",
    ],
)
def test_digits_that_cancellation_would_lose(name):
    cases = [case for case in all_cases() if case.name == name]
    if not cases:
        pytest.skip("the installed onnx lacks this test")
    assert judge(cases[0]) == Verdict(Outcome.PASS)

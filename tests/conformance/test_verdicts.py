"""The runner sees each kind of fault."""

import os
from dataclasses import replace

import numpy as np
import verdicts
from node_cases import NodeCase
from onnx_harness import parse
from verdicts import Outcome, Verdict, judge, judge_apart

X = np.array([-1, 2], np.float32)
NEG = NodeCase("neg", "Neg", parse("(float[2] x) => (float[2] y) { y = Neg(x) }"), [], 1e-3, 0)


def test_values_types_and_shapes_all_count():
    expectations = [-X, X, -X.astype(np.float64), -X[None]]
    outcomes = [judge(replace(NEG, data_sets=[([X], [y])])).outcome for y in expectations]
    assert outcomes == [Outcome.PASS] + [Outcome.WRONG] * 3


def test_a_worker_that_dies_costs_one_case(monkeypatch):
    def die_at_second(case, target):
        return os._exit(3) if case.name == "second" else Verdict(Outcome.PASS)

    monkeypatch.setattr(verdicts, "judge", die_at_second)
    cases = [replace(NEG, name=name) for name in ("first", "second", "third")]
    outcomes = [verdict.outcome for _, verdict in judge_apart(cases, None, jobs=1)]
    assert outcomes == [Outcome.PASS, Outcome.CRASHED, Outcome.PASS]

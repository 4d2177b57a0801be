"""Runs node tests through the back end, and says what came of each."""

import enum
import multiprocessing
import time
import traceback
from collections.abc import Iterable, Iterator
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple

import numpy as np
from node_cases import DISPUTED, NARROW_CASTS, RANDOM_DRAWS, NodeCase

from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend.onnx import backend

SECONDS_PER_CASE = 120
BFLOAT16_RTOL = 2**-6
"""Two units in the last place, as ONNX's own runner allows."""


class Outcome(enum.Enum):
    PASS = "pass"
    REFUSED = "refused"
    DISPUTED = "disputed"
    WRONG = "wrong"
    CRASHED = "crashed"
    """Also a hang, and any exception that is not a refusal."""


class Verdict(NamedTuple):
    outcome: Outcome
    detail: str = ""


def judge(case: NodeCase, target: str | None = None) -> Verdict:
    try:
        compiled = backend.prepare(case.model, target=target)
        results = [(list(compiled.run(inputs)), expected) for inputs, expected in case.data_sets]
    except (InvalidInputError, UnsupportedError) as error:
        return Verdict(Outcome.REFUSED, str(error))
    except Exception:
        return Verdict(Outcome.CRASHED, traceback.format_exc(limit=-3))
    try:
        for outputs, expected in results:
            _compare(outputs, expected, case)
    except AssertionError as error:
        return Verdict(Outcome.DISPUTED if case.name in DISPUTED else Outcome.WRONG, str(error))
    return Verdict(Outcome.PASS)


def _compare(got: Any, expected: Any, case: NodeCase) -> None:
    assert type(got) is type(expected), f"got {type(got)}, not {type(expected)}"
    if isinstance(expected, list):
        assert len(got) == len(expected), f"got {len(got)} values, not {len(expected)}"
        for pair in zip(got, expected, strict=True):
            _compare(*pair, case)
    elif expected is not None:
        ours, theirs = (f"{each.dtype}{list(each.shape)}" for each in (got, expected))
        assert ours == theirs, f"got {ours}, not {theirs}"
        if case.exclusion() in (RANDOM_DRAWS, NARROW_CASTS):
            return
        if "float" not in expected.dtype.name:
            np.testing.assert_array_equal(got, expected)
            return
        rtol = max(case.rtol, BFLOAT16_RTOL) if expected.dtype.name == "bfloat16" else case.rtol
        np.testing.assert_allclose(
            got.astype(np.float64), expected.astype(np.float64), rtol=rtol, atol=case.atol
        )


class _Worker:
    """A process that judges one case after another. It inherits the cases by fork."""

    def __init__(self, cases: list[NodeCase], target: str | None) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        context = multiprocessing.get_context("fork")
        self._process = context.Process(target=_serve, args=(theirs, cases, target), daemon=True)
        self._process.start()
        theirs.close()

    def begin(self, number: int) -> None:
        self.number, self.deadline = number, time.monotonic() + SECONDS_PER_CASE
        self.connection.send(number)

    def verdict(self) -> Verdict:
        if not self.connection.poll():
            return Verdict(Outcome.CRASHED, f"no answer in {SECONDS_PER_CASE} s")
        try:
            return self.connection.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            return Verdict(Outcome.CRASHED, f"the process ended with {self._process.exitcode}")

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.connection.close()


def _serve(connection: Connection, cases: list[NodeCase], target: str | None) -> None:
    while True:
        connection.send(judge(cases[connection.recv()], target))


def judge_apart(
    cases: Iterable[NodeCase], target: str | None, jobs: int
) -> Iterator[tuple[NodeCase, Verdict]]:
    """In worker processes, so that a crash costs one case. They come in any order."""
    cases = list(cases)
    waiting = list(reversed(range(len(cases))))
    idle: list[_Worker] = []
    busy: list[_Worker] = []
    while waiting or busy:
        while waiting and len(busy) < jobs:
            busy.append(idle.pop() if idle else _Worker(cases, target))
            busy[-1].begin(waiting.pop())
        ready = wait([worker.connection for worker in busy], timeout=1)
        for worker in [w for w in busy if w.connection in ready or w.deadline < time.monotonic()]:
            busy.remove(worker)
            verdict = worker.verdict()
            if verdict.outcome is Outcome.CRASHED:
                worker.stop()
            else:
                idle.append(worker)
            yield cases[worker.number], verdict
    for worker in idle:
        worker.stop()

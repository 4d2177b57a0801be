"""Times workloads against one another on a machine whose speed drifts.

Each contestant has its own process, which is suspended while another runs, because a pool of
spinning threads would steal the other's cores. A round gives each one a short burst, in random
order, so that drift falls on all alike and cancels in the round's ratio.
"""

import multiprocessing
import os
import random
import signal
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Workload = Callable[[], ArrayLike]
Loader = Callable[[], Workload]

BURST_SECONDS = 0.25


@dataclass(frozen=True)
class Result:
    """What one contestant did."""

    output: NDArray[Any]
    round_seconds: list[float]
    peak_bytes: int

    @property
    def seconds(self) -> float:
        return statistics.median(self.round_seconds)

    def speed_over(self, other: "Result") -> float:
        """The median of the per-round ratios. Above 1, this contestant is the faster."""
        pairs = zip(self.round_seconds, other.round_seconds, strict=True)
        return statistics.median(theirs / ours for ours, theirs in pairs)

    def error_against(self, other: "Result") -> float:
        return relative_error(self.output, other.output)


def relative_error(actual: NDArray[Any], expected: NDArray[Any]) -> float:
    """The largest difference, over the largest expected magnitude."""
    if actual.shape != expected.shape:
        raise ValueError(f"the output has shape {actual.shape}, not {expected.shape}")
    return float(np.abs(actual - expected).max() / np.abs(expected).max())


def peak_resident_bytes() -> int:
    """This process's peak. ``getrusage`` will not do: its peak is inherited from the parent."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def race(loaders: Sequence[Loader], rounds: int) -> list[Result]:
    """Races the workloads. Each loader is pickled, and called in its contestant's process."""
    with ExitStack() as stack:
        contestants = [stack.enter_context(_started(loader)) for loader in loaders]
        times: dict[_Contestant, list[float]] = {contestant: [] for contestant in contestants}
        for _ in range(1 + rounds):
            for contestant in random.sample(contestants, len(contestants)):
                times[contestant].append(contestant.ask(_burst_seconds))
        results = []
        for contestant in contestants:
            peak_bytes, output = contestant.ask(_peak_and_output)
            # The first round pays for page faults and cold caches.
            results.append(Result(output, times[contestant][1:], peak_bytes))
        return results


def _burst_seconds(workload: Workload) -> float:
    """The median time of one call. The first call, which wakes the threads, is left out."""
    workload()
    times: list[float] = []
    while sum(times) < BURST_SECONDS:
        start = time.perf_counter()
        workload()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def _peak_and_output(workload: Workload) -> tuple[int, NDArray[Any]]:
    return peak_resident_bytes(), np.array(workload())


def _serve(loader: Loader, connection: Connection) -> None:
    workload = loader()
    connection.send(None)
    while True:
        connection.send(connection.recv()(workload))


@dataclass(frozen=True)
class _Contestant:
    pid: int
    connection: Connection

    def ask(self, question: Callable[[Workload], Any]) -> Any:
        os.kill(self.pid, signal.SIGCONT)
        self.connection.send(question)
        return self.await_answer_and_suspend()

    def await_answer_and_suspend(self) -> Any:
        try:
            answer = self.connection.recv()
        except EOFError:
            raise RuntimeError("a contestant's process ended before it answered") from None
        os.kill(self.pid, signal.SIGSTOP)
        return answer


@contextmanager
def _started(loader: Loader) -> Iterator[_Contestant]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(loader, theirs))
    process.start()
    try:
        theirs.close()
        assert process.pid is not None
        contestant = _Contestant(process.pid, ours)
        contestant.await_answer_and_suspend()
        yield contestant
    finally:
        process.kill()
        process.join()

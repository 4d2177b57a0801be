"""Runs libtvm on a GPU beside PyTorch and cuBLAS. docs/benchmark.md has the method."""

import argparse
import json
import multiprocessing
import random
import re
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from multiprocessing.connection import Connection

from rich import box
from rich.console import Console
from rich.table import Table

from gpu_contests import Contest, Contestant, Prepared, Setting, matmul_contest, model_contest
from models import SPEED_MODELS
from race import relative_error

_BURST_SECONDS = 0.05
_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Figures:
    milliseconds: float
    speed: float
    error: float
    compile_seconds: float


def _seconds_per_call(contestant: Contestant, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        contestant.call()
    contestant.wait()
    return (time.perf_counter() - start) / calls


def _measure(contest: Contest, rounds: int) -> dict[str, Figures]:
    calls = {}
    for name, contestant in contest.contestants.items():
        # Both engines record a graph within their first few calls.
        _seconds_per_call(contestant, 5)
        calls[name] = 1 + int(_BURST_SECONDS / _seconds_per_call(contestant, 2))
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name in random.sample(list(calls), len(calls)):
            times[name].append(_seconds_per_call(contest.contestants[name], calls[name]))
    *_, peer = times.values()
    return {
        name: Figures(
            1e3 * statistics.median(times[name]),
            statistics.median(a / b for a, b in zip(peer, times[name], strict=True)),
            relative_error(contestant.to_numpy(contestant.call()), contest.expected),
            contestant.compile_seconds,
        )
        for name, contestant in contest.contestants.items()
    }


def _serve(prepare: Callable[[], Prepared], connection: Connection) -> None:
    finish = prepare()
    connection.send(None)
    rounds = connection.recv()
    connection.send(_measure(finish(), rounds))


def _run(contests: dict[str, Callable[[], Prepared]], rounds: int) -> dict[str, dict[str, Figures]]:
    """Prepares the contests side by side, which takes most of the time, then times one at a time.

    One that fails prints why, and is left out.
    """
    context = multiprocessing.get_context("spawn")
    connections = {}
    for name, prepare in contests.items():
        connections[name], theirs = context.Pipe()
        context.Process(target=_serve, args=(prepare, theirs)).start()
        theirs.close()
    for connection in connections.values():
        connection.poll(None)
    figures = {}
    for name, connection in connections.items():
        try:
            connection.recv()
            connection.send(rounds)
            figures[name] = connection.recv()
        except EOFError:
            print(f"{name} failed", file=sys.stderr)
    return figures


def _print(figures: dict[str, dict[str, Figures]]) -> None:
    table = Table("Work", "Engine", "ms", "Speed", "Error", "Compile, s", box=box.SIMPLE_HEAD)
    for column in table.columns[2:]:
        column.justify = "right"
    for work, engines in figures.items():
        for engine, row in engines.items():
            numbers = f"{row.milliseconds:.3f} {row.speed:.2f} {row.error:.0e}".split()
            table.add_row(work, engine, *numbers, f"{row.compile_seconds:.1f}")
    Console(width=100).print(table)


def _sizes(text: str) -> str:
    if not re.fullmatch(r"[1-9]\d*x[1-9]\d*x[1-9]\d*", text):
        raise argparse.ArgumentTypeError(f"{text} is not of the form 128x3072x768")
    return text


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--target", default="cuda", help="default: cuda")
    add("--dtype", choices=("float16", "bfloat16", "float32"), default="float16")
    add("--models", nargs="*", choices=SPEED_MODELS, default=SPEED_MODELS, help="default: all")
    add("--matmuls", nargs="*", type=_sizes, default=["128x3072x768", "4096x4096x4096"])
    add("--rounds", type=int, choices=range(1, 1001), metavar="N", default=10, help="default: 10")
    add("--json", type=argparse.FileType("w"), default="benchmark-gpu.json")
    return parser.parse_args()


def main() -> None:
    arguments = _parse_arguments()
    setting = Setting(arguments.target, arguments.dtype)
    if not setting.device.exist:
        sys.exit(f"There is no device {setting.device}. `tvmc info` says why.")
    contests = {name: partial(model_contest, name, setting) for name in arguments.models}
    for sizes in arguments.matmuls:
        rows, columns, depth = map(int, sizes.split("x"))
        contests[f"matmul {sizes}"] = partial(matmul_contest, rows, columns, depth, setting)
    figures = _run(dict(contests), arguments.rounds)

    print(f"{setting.device.device_name}, {setting.dtype}; PyTorch on {setting.torch_device}")
    _print(figures)
    report = {"version": _FORMAT_VERSION, "device": setting.device.device_name, **asdict(setting)}
    json.dump(report | {"figures": figures}, arguments.json, indent=2, default=asdict)
    sys.exit(0 if len(figures) == len(contests) else 1)


if __name__ == "__main__":
    main()

"""A process that runs, loads and unloads for long holds no more than it did at the start."""

import ctypes
import gc
import os
import random
import sys
from pathlib import Path

import fresh_process
import numpy as np
import pytest

import tvm
from tvm.contrib.graph_executor import GraphModule
from tvm.error import InvalidInputError
from tvm.runtime import load_module

LIBC = ctypes.CDLL(None)
pytestmark = pytest.mark.skipif(not hasattr(LIBC, "mallinfo2"), reason="it needs glibc 2.33")

#: Python's objects then count in malloc's figures, and blocks that malloc keeps at hand do not.
VARIABLES = {
    "PYTHONMALLOC": "malloc",
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1",
}
#: Pools may end in another state. Blocks have 32 bytes or more, so this is 128 of them at most.
SLACK = {"heap": 4096}
#: Outputs are on both sides of the size from which they are pooled.
ROWS = [1, 7, 1100]


class HeapFigures(ctypes.Structure):
    _names = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"
    _fields_ = [(name, ctypes.c_size_t) for name in _names.split()]


def holdings():
    gc.collect()
    sys._clear_type_cache()  # It keeps thousands of names that extensions have looked up.
    LIBC.mallinfo2.restype = HeapFigures
    heap = LIBC.mallinfo2()
    mappings = Path("/proc/self/maps").read_text().splitlines()
    # Neighbouring anonymous mappings merge, so counting them would not do. The heap has its figure.
    ranges = [line.split()[0].split("-") for line in mappings if not line.endswith("[heap]")]
    return {
        "heap": heap.uordblks + heap.hblkhd,
        "mapped bytes": sum(int(end, 16) - int(start, 16) for start, end in ranges) - heap.hblkhd,
        "descriptors": len(os.listdir("/proc/self/fd")),
        "threads": len(os.listdir("/proc/self/task")),
    }


def growth(step, count):
    """What grows over `count` steps, each time.

    A worker takes scratch memory with its first task, which on a busy machine may come late.
    """
    rng = random.Random(0)
    for _ in range(100):
        step(rng)
    holdings()
    for _ in range(3):
        before = holdings()
        for _ in range(count):
            step(rng)
        after = holdings()
        grown = {name: after[name] - before[name] for name in before}
        if not (grown := {name: n for name, n in grown.items() if n > SLACK.get(name, 0)}):
            break
    return grown


def kernel_runner(libraries):
    kernel = load_module(f"{libraries}/kernel.so")["main"]

    def run(rng):
        x = np.full((rng.choice(ROWS), 6), 3, "float32")[:, :: rng.choice([1, 2])]
        y = np.zeros(x.shape, "float32")
        kernel(x, y)
        assert y[-1, -1] == 7

    return run


def virtual_machine_runner(libraries):
    main = tvm.runtime.vm.VirtualMachine(load_module(f"{libraries}/two_layers.so"), tvm.cpu())[
        "main"
    ]

    def run(rng):
        assert main(np.ones((rng.choice(ROWS), 24), "float32")).numpy()[-1, -1] == 24 * 48

    return run


def graph_module_runner(libraries):
    """Each step has a run that fails in a kernel, too."""
    module = GraphModule(load_module(f"{libraries}/lookup.so")["default"](tvm.cpu()))

    def run(rng):
        rows = rng.choice(ROWS)
        module.set_input("file", np.ones((rows, 3), "float32"))
        module.set_input("token/ids", np.full(rows, 5))
        with pytest.raises(InvalidInputError, match="out of range"):
            module.run()
        module.set_input("token/ids", np.full(rows, 4))
        module.run()
        assert module.get_output(0).numpy()[-1, -1] == 15

    return run


RUNNERS = {
    "kernel": kernel_runner,
    "VirtualMachine": virtual_machine_runner,
    "GraphModule": graph_module_runner,
}


def run_often(libraries, runner, count):
    run = RUNNERS[runner](libraries)
    assert not (grown := growth(run, count)), grown


@pytest.mark.parametrize("count", [1000, pytest.param(100_000, marks=pytest.mark.large)])
@pytest.mark.parametrize("runner", RUNNERS)
def test_runs_leak_nothing(libraries, runner, count):
    fresh_process.call(run_often, libraries, runner, count, **VARIABLES)


def load_often(libraries, truncated, count):
    Path(truncated).write_bytes(Path(libraries, "kernel.so").read_bytes()[:-1])

    def cycle(rng):
        for runner in RUNNERS.values():
            runner(libraries)(rng)
        with pytest.raises(InvalidInputError, match="truncated"):
            load_module(truncated)

    assert not (grown := growth(cycle, count)), grown


@pytest.mark.parametrize("count", [200, pytest.param(1000, marks=pytest.mark.large)])
def test_loading_and_unloading_leaks_nothing(libraries, tmp_path, count):
    fresh_process.call(load_often, libraries, str(tmp_path / "truncated.so"), count, **VARIABLES)


def leak_on_purpose(libraries):
    kept, path = [], f"{libraries}/kernel.so"
    assert "heap" in growth(lambda _: LIBC.malloc(1), 200)
    assert "mapped bytes" in growth(lambda _: kept.append(load_module(path)), 1)
    assert "descriptors" in growth(lambda _: os.open(path, os.O_RDONLY), 1)


def test_the_smallest_leaks_would_be_noticed(libraries):
    fresh_process.call(leak_on_purpose, libraries, **VARIABLES)

"""Seeded random GPU schedules against NumPy. Whatever is not refused must be right."""

import contextlib
import random

import numpy as np
import pytest

import tvm
from tvm import te
from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir.schedule import ScheduleError

SIZES = (1, 3, 4, 7, 8, 12, 17, 32)


def matmul(m, n, depth):
    a, b = te.placeholder((m, depth), name="A"), te.placeholder((depth, n), name="B")
    k = te.reduce_axis((0, depth))
    c = te.compute((m, n), lambda i, j: te.sum(a[i, k] * b[k, j], k), name="out")
    return [a, b, c], [], np.matmul


def centred_rows(m, n, _):
    a = te.placeholder((m, n), name="A")
    k = te.reduce_axis((0, n))
    peak = te.compute((m,), lambda i: te.max(a[i, k], k), name="peak")
    out = te.compute((m, n), lambda i, j: a[i, j] - peak[i], name="out")
    return [a, out], ["peak"], lambda a: a - a.max(1, keepdims=True)


def stencil(m, n, _):
    a = te.placeholder((m + 1, n + 2), name="A")
    b = te.compute((m + 1, n), lambda i, j: a[i, j] + a[i, j + 2], name="across")
    out = te.compute((m, n), lambda i, j: b[i, j] * b[i + 1, j], name="out")
    return [a, out], ["across"], lambda a: (b := a[:, :-2] + a[:, 2:])[:-1] * b[1:]


def sums_of_window_sums(m, n, depth):
    a = te.placeholder((m + 1, n, depth), name="A")
    k, r = te.reduce_axis((0, depth)), te.reduce_axis((0, 2))
    b = te.compute((m + 1, n), lambda i, j: te.sum(a[i, j, k], k), name="sums")
    out = te.compute((m, n), lambda i, j: te.sum(b[i + r, j], r), name="out")
    return [a, out], ["sums"], lambda a: (b := a.sum(2))[:-1] + b[1:]


class RandomSchedule:
    def __init__(self, seed):
        self.random = random.Random(seed)
        program = self.random.choice([matmul, matmul, centred_rows, stencil, sums_of_window_sums])
        tensors, producers, self.expected = program(*self.random.choices(SIZES, k=3))
        self.shapes = [[int(extent) for extent in tensor.shape] for tensor in tensors[:-1]]
        self.sch = tvm.tir.Schedule(te.create_prim_func(tensors))

        result = self.sch.cache_write("out", 0, self.scope()) if self.chance(0.5) else None
        loops, outside_reduction = self.tile()
        if result is not None:
            self.sch.reverse_compute_at(result, self.random.choice(outside_reduction))
            self.share_out(result, loops)
        for producer in producers:
            self.place(producer, loops)
        for operand in range(len(self.shapes)):
            if self.chance(0.6):
                self.place(self.sch.cache_read("out", operand, self.scope()), loops)
        if self.chance(0.3):
            self.attempt(self.sch.decompose_reduction, "out", self.random.choice(loops))

    def chance(self, probability):
        return self.random.random() < probability

    def factor(self):
        return self.random.choice([1, 2, 3, 4, 4, 8])

    def scope(self):
        return self.random.choice(["shared", "shared", "local", "global"])

    @staticmethod
    def attempt(step, *arguments):
        with contextlib.suppress(ScheduleError):
            step(*arguments)

    def tile(self):
        """Gives the loops of the output, and those of them that are outside its reduction."""
        sch = self.sch
        i, j, *reduction = sch.get_loops("out")
        block_y, thread_y, i = sch.split(i, [None, self.factor(), self.random.choice([1, 2])])
        block_x, thread_x, j = sch.split(j, [None, self.factor(), self.random.choice([1, 2, 4])])
        terms = sch.split(reduction[0], [None, self.factor()]) if reduction else []
        inner = [thread_y, thread_x, *terms, i]
        if self.chance(0.4):
            self.random.shuffle(inner)
        loops = [block_y, block_x, *inner, j]
        sch.reorder(*loops)
        sch.bind(block_y, "blockIdx.y")
        sch.bind(block_x, "blockIdx.x")
        sch.bind(thread_y, "threadIdx.y")
        sch.bind(terms[1] if terms and self.chance(0.4) else thread_x, "threadIdx.x")
        self.attempt(self.random.choice([sch.vectorize, sch.unroll]), j)
        first_term = min((loops.index(term) for term in terms), default=len(loops) - 1)
        return loops[1:-1], loops[1:first_term]

    def place(self, block, loops):
        self.sch.compute_at(block, self.random.choice(loops))
        self.share_out(block, loops)

    def share_out(self, block, outer_loops):
        """Binds and vectorizes some of a block's own loops, where that is allowed."""
        sch = self.sch
        outer = [sch.get(loop).var for loop in outer_loops]
        own = [
            loop
            for loop in sch.get_loops(block)[1:]
            if not any(sch.get(loop).var.same_as(var) for var in outer)
        ]
        if not own or self.chance(0.2):
            return
        with contextlib.suppress(ScheduleError):
            loop = sch.fuse(*own) if self.chance(0.5) else own[-1]
            _, y, x, lanes = sch.split(loop, [None, self.factor(), self.factor(), self.factor()])
            for part, axis in ((y, "threadIdx.y"), (x, "threadIdx.x")):
                if self.chance(0.8):
                    self.attempt(sch.bind, part, axis)
            sch.vectorize(lanes)


def check(gpu, seeds):
    """Gives how many of the seeds made a schedule, and how many of those compiled."""
    scheduled, accepted = 0, {}
    for seed in seeds:
        with contextlib.suppress(ScheduleError):
            case = RandomSchedule(seed)
            scheduled += 1
            with contextlib.suppress(InvalidInputError, UnsupportedError):
                tvm.compile(case.sch.mod, gpu.target)
                accepted[f"seed{seed}"] = case

    functions = {name: case.sch.mod["main"] for name, case in accepted.items()}
    library = tvm.compile(tvm.IRModule(functions), gpu.target)
    data = np.random.default_rng(0)
    for name, case in accepted.items():
        inputs = [data.integers(-9, 9, shape).astype("float32") for shape in case.shapes]
        want = case.expected(*inputs)
        output = gpu.tensor(np.full_like(want, np.nan))
        library[name](*map(gpu.tensor, inputs), output)
        np.testing.assert_array_equal(output.numpy(), want, f"{name}:\n{case.sch.trace}")
    return scheduled, len(accepted)


def test_a_few(gpu):
    scheduled, accepted = check(gpu, range(16))
    assert scheduled >= 10
    assert accepted >= 0.8 * scheduled


@pytest.mark.large
def test_many(gpu):
    scheduled, accepted = check(gpu, range(16, 120))
    assert scheduled >= 60
    assert accepted >= 0.8 * scheduled

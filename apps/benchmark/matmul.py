"""The kernel benchmark: a matrix product from ``te.compute``, scheduled by hand, beside BLAS."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from race import Workload, race

SIZE = 1152

# Twelve AVX2 registers hold the tile, which leaves two for a row of B and one for a value of A.
TILE_ROWS = 6
TILE_COLUMNS = 16


@dataclass(frozen=True)
class MatmulFigures:
    size: int
    gflops: float
    blas_gflops: float
    speed: float
    error: float


def scheduled_matmul(size: int) -> Any:
    """Returns the module of ``C = A @ B``, for square matrices of the given size."""
    import tvm
    from tvm import te

    a = te.placeholder((size, size), name="A")
    b = te.placeholder((size, size), name="B")
    panels = te.compute(
        (size // TILE_COLUMNS, size, TILE_COLUMNS),
        lambda panel, k, lane: b[k, panel * TILE_COLUMNS + lane],
        name="panels",
    )
    k = te.reduce_axis((0, size), name="k")
    c = te.compute(
        (size, size),
        lambda i, j: te.sum(a[i, k] * panels[j // TILE_COLUMNS, k, j % TILE_COLUMNS], axis=k),
        name="C",
    )

    schedule = tvm.tir.Schedule(te.create_prim_func([a, b, c]))
    product = schedule.get_block("C")
    rows, columns, depth = schedule.get_loops(product)
    tile, row = schedule.split(rows, [None, TILE_ROWS])
    panel, column = schedule.split(columns, [None, TILE_COLUMNS])
    schedule.reorder(panel, tile, depth, row, column)

    # Each task copies one panel of B, which then stays in cache while A sweeps past it.
    packing = schedule.get_block("panels")
    schedule.compute_at(packing, panel)
    schedule.vectorize(schedule.get_loops(packing)[-1])

    store = schedule.cache_write(product, 0, "local")
    schedule.reverse_compute_at(store, tile)
    store_row, store_column = schedule.get_loops(store)[-2:]
    schedule.unroll(store_row)
    schedule.vectorize(store_column)

    schedule.parallel(panel)
    schedule.unroll(row)
    schedule.vectorize(column)
    schedule.decompose_reduction(product, depth)
    return schedule.mod


def measure_matmul(threads: int, rounds: int) -> MatmulFigures:
    # Set here, for the contestants to inherit: BLAS reads its own as soon as NumPy is imported.
    os.environ["TVM_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(threads)
    ours, blas = race([_load_scheduled, _load_blas], rounds)
    gigaflop = 2 * SIZE**3 / 1e9
    return MatmulFigures(
        size=SIZE,
        gflops=gigaflop / ours.seconds,
        blas_gflops=gigaflop / blas.seconds,
        speed=ours.speed_over(blas),
        error=ours.error_against(blas),
    )


def _matrices() -> list[NDArray[np.float32]]:
    random = np.random.default_rng(0)
    return [random.standard_normal((SIZE, SIZE), np.float32) for _ in "ABC"]


def _load_scheduled() -> Workload:
    import tvm

    kernel = tvm.compile(scheduled_matmul(SIZE), target="llvm")
    a, b, c = (tvm.runtime.tensor(matrix) for matrix in _matrices())

    def multiply() -> Any:
        kernel(a, b, c)
        return c

    return multiply


def _load_blas() -> Workload:
    a, b, c = _matrices()
    return lambda: np.matmul(a, b, out=c)

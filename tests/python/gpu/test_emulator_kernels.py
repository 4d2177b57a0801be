"""The CUDA emulator runs hand-written kernels, counts what they do, and catches their mistakes."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from bare_cuda import BareCuda, CudaError
from numpy.testing import assert_array_equal

NUMBERS = np.arange(64, dtype="int32")


@pytest.fixture(scope="module")
def cuda(emulator):
    with BareCuda(emulator).current() as cuda:
        yield cuda


@pytest.fixture(scope="module")
def run(cuda):
    kernel = cuda.load(Path(__file__).with_name("emulator_kernels.cu").read_text())
    return lambda name, *values, **shape: cuda.run(kernel(name), *values, **shape)


def test_the_seed_decides_the_order_of_blocks_and_threads(emulator, run):
    def order(seed):
        with emulator.settings(seed=seed):
            return list(run("arrivals", NUMBERS, NUMBERS[:1], blocks=(8, 1, 1), threads=8))

    assert sorted(order(1)) == list(NUMBERS)
    assert order(1) == order(1) != order(2)


def test_shuffles_stay_within_a_warp(run):
    sums = run("warp_sums", NUMBERS.astype("float64"), 0, threads=64)
    assert_array_equal(sums, np.repeat([sum(range(32)), sum(range(32, 64))], 32))


def test_barriers_order_shared_memory(run):
    assert_array_equal(run("reverse_twice", NUMBERS, 0, 0, threads=64), NUMBERS + 2)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "arguments", "threads", "message"),
    [
        ("warp_sums", [1], 32, "deadlocked at a collective"),
        ("warp_sums", [0], 16, "lane .*, which does not take part"),
        ("diverge", [0], 32, "divergent barrier: thread .* has exited"),
        ("diverge", [1], 32, "divergent barrier: thread .* waits at another"),
        ("diverge", [2], 32, "divergent collective"),
        ("reverse_twice", [1, 0], 64, "reads .* races with its first write"),
        ("reverse_twice", [2, 0], 64, "reads .* races with a write"),
        ("reverse_twice", [3, 0], 64, "(reads .* races with a write|writes .* races with a read)"),
        ("reverse_twice", [0, 1], 32, "reads byte 128 of variable 0 .* uninitialized"),
        ("reverse_twice", [0, 1], 64, "shared memory, which is out of bounds"),
        ("write_one_word", [], 2, "writes .* races with a write"),
        ("gather", [NUMBERS, 1, 33], 32, "reads 4 bytes .* offset 256 of an allocation of 256"),
        ("gather", [NUMBERS, 1, -1], 32, "offset -4 of an allocation of 256"),
        ("gather", [NUMBERS, 0, 0], 65, "writes 4 bytes out of bounds"),
        ("gather", [0, 1, 0], 32, "no device address"),
        ("copy_vectors", [NUMBERS, 8], 4, "MISALIGNED.* 8 past a multiple of 16"),
    ],
)
def test_catches(emulator, run, seed, name, arguments, threads, message):
    with emulator.settings(seed=seed), pytest.raises(CudaError, match=message) as caught:
        run(name, NUMBERS, *arguments, threads=threads)
    assert f"in {name}, thread" in str(caught.value)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ('asm("bfind.u32 %0, %1;" : "=r"(x[0]) : "r"(x[1]))', 'does not model "bfind.u32'),
        ('asm("cvt.f32.f16 %1, %0;" : "=f"(x[0]) : "h"(x[1]))', r"writes the input x\[1\]"),
        ("__syncwarp()", "__syncwarp.* not declared"),
    ],
)
def test_refuses_what_it_does_not_model(emulator, cuda, statement, message):
    with emulator.settings(real_nvrtc=0), pytest.raises(CudaError, match=message):
        cuda.load(f'extern "C" __global__ void kernel(int* x) {{ {statement}; }}')


@pytest.mark.parametrize(
    ("stride", "offset", "read", "sectors", "excess"),
    [(1, 0, 128, 4, 0), (1, 1, 128, 5, 1), (2, 0, 128, 8, 4), (8, 0, 128, 32, 28), (0, 0, 4, 1, 0)],
)
def test_counts_global_traffic(emulator, run, stride, offset, read, sectors, excess):
    values, warps = np.arange(512, dtype="float32"), 2
    with emulator.counting() as counted:
        out = run("gather", values[:64], values, stride, offset, threads=32 * warps)
    assert_array_equal(out, values[NUMBERS * stride + offset] * 2 + 1)
    assert (counted.global_bytes_read, counted.global_bytes_written) == (warps * read, warps * 128)
    assert counted.global_sectors == warps * (sectors + 4)
    assert counted.excess_sectors == warps * excess
    assert (counted.scalar_multiply_adds, counted.mma_multiply_adds) == (64, 0)
    assert counted.launches == 1


def test_a_vector_is_one_access(emulator, run):
    with emulator.counting() as counted:
        assert_array_equal(run("copy_vectors", NUMBERS * 0, NUMBERS, 0, threads=16), NUMBERS)
    assert (counted.global_sectors, counted.excess_sectors) == (16, 0)


@pytest.mark.parametrize(
    ("width", "stride", "wavefronts", "conflicts"),
    [
        (2, 1, 1, 0),
        (4, 1, 1, 0),
        (4, 2, 2, 1),
        (4, 32, 32, 31),
        (4, 33, 1, 0),
        (8, 1, 2, 0),
        (8, 2, 4, 2),
        (16, 1, 4, 0),
        (16, 8, 32, 28),
        (16, 9, 4, 0),
    ],
)
def test_counts_bank_conflicts(emulator, run, width, stride, wavefronts, conflicts):
    with emulator.counting() as counted:
        run("store_strided", NUMBERS, width, stride, shared=32 * width * stride)
    assert (counted.shared_wavefronts, counted.bank_conflicts) == (wavefronts, conflicts)


ROWS = np.arange(1, 129, dtype="int32").reshape(32, 4)


@pytest.mark.parametrize("eager", [0, 1])
@pytest.mark.parametrize("words", [0, 3, 4])
def test_an_asynchronous_copy_fills_the_rest_with_zeros(emulator, run, eager, words):
    with emulator.settings(eager_copies=eager), emulator.counting() as counted:
        out = run("copy_async", ROWS, 4 * words, 0, 1)
    assert_array_equal(out, ROWS[::-1] * (np.arange(4) < words))
    assert counted.global_bytes_read == 2 * 32 * 4 * words


def test_an_asynchronous_copy_needs_its_wait_and_then_a_barrier(emulator, run):
    with pytest.raises(CudaError, match="cp.async that thread .* has not waited for"):
        run("copy_async", ROWS, 16, 1, 1)
    with pytest.raises(CudaError, match="races with"):
        run("copy_async", ROWS, 16, 0, 0)
    with emulator.settings(eager_copies=1):
        assert_array_equal(run("copy_async", ROWS, 16, 1, 1), ROWS[::-1])


def fragments(matrix, lane_strides, value_strides):
    """Each lane's elements, by a layout in CuTe's notation, which the emulator does not use.

    The lanes have the shape (4, 8) and the values (2, 2, ...), the first mode varying fastest. The
    sum of the strides is a position in the matrix, column after column.
    """
    lanes, values = np.arange(32)[:, None], np.arange(2 ** len(value_strides))
    positions = lanes % 4 * lane_strides[0] + lanes // 4 * lane_strides[1]
    for mode, stride in enumerate(value_strides):
        positions = positions + (values >> mode & 1) * stride
    return matrix.flatten("F")[positions]


@pytest.mark.parametrize(
    ("number", "dtype", "depth", "a_layout", "b_layout"),
    [
        (0, "float16", 16, [(32, 1), (16, 8, 128)], [(16, 1), (8, 64)]),
        (1, ml_dtypes.bfloat16, 16, [(32, 1), (16, 8, 128)], [(16, 1), (8, 64)]),
        (2, "float32", 8, [(16, 1), (8, 64)], [(8, 1), (32,)]),
    ],
)
def test_mma_agrees_with_the_layouts_of_cute(
    emulator, run, number, dtype, depth, a_layout, b_layout
):
    random, c_layout = np.random.default_rng(0), [(32, 1), (16, 8)]
    a, b, c = (random.integers(-99, 99, shape) for shape in [(16, depth), (8, depth), (16, 8)])
    with emulator.counting() as counted:
        d = run(
            "multiply",
            fragments(c, *c_layout).astype("float32"),
            fragments(a, *a_layout).astype(dtype),
            fragments(b, *b_layout).astype(dtype),
            number,
        )
    assert_array_equal(d, fragments(a @ b.T + c, *c_layout))
    assert counted.mma_multiply_adds == 16 * 8 * depth


@pytest.mark.parametrize("transposed", [0, 1])
@pytest.mark.parametrize(("pitch", "conflicts"), [(1, 0), (4, 12), (8, 28), (9, 0)])
def test_ldmatrix(emulator, run, transposed, pitch, conflicts):
    matrices = np.arange(256, dtype="uint16").reshape(4, 8, 8)
    with emulator.counting() as counted:
        out = run("load_matrices", matrices * 0, matrices, pitch, transposed, shared=512 * pitch)
    expected = [fragments(m.T if transposed else m, (16, 1), (8,)) for m in matrices]
    assert_array_equal(out.reshape(32, 4, 2), np.stack(expected, axis=1))
    # The stores that fill shared memory have the same pattern.
    assert counted.bank_conflicts == 2 * conflicts


def test_widens_every_float16(run):
    halves = np.arange(1 << 16, dtype="uint16").view("float16")
    out = run("widen", np.zeros(1 << 16, "float32"), halves, blocks=(256, 1, 1), threads=256)
    assert_array_equal(out, halves.astype("float32"))


@pytest.mark.parametrize(("number", "dtype"), [(0, "float16"), (1, ml_dtypes.bfloat16)])
def test_narrows_to_the_nearest_even(run, number, dtype):
    # These hold every tie between normal numbers of either type, and its two neighbours.
    ties = np.arange(1 << 20, dtype="uint32")[:: 1 + 7 * number] << 12
    ties = ties[(ties >> 23 < 144) & (ties >> 23 > 100)] if number == 0 else ties
    values = np.concatenate([ties - 1, ties, ties + 1, ties | 1 << 31]).view("float32")
    with np.errstate(over="ignore", invalid="ignore"):
        expected = values.astype(dtype)
    out = run(
        "narrow",
        np.zeros_like(expected),
        values,
        number,
        blocks=(len(values) // 256, 1, 1),
        threads=256,
    )
    assert_array_equal(out.astype("float32"), expected.astype("float32"))


def test_rounds_ties_of_tf32_away_from_zero(run):
    step = 2.0**-10
    values = np.float32([1 + step / 2, -1 - step / 2, 1 + step / 4, np.inf, np.nan])
    out = run("round_to_tf32", np.zeros(5, "float32"), values, threads=5)
    assert_array_equal(out, [1 + step, -1 - step, 1, np.inf, np.nan])

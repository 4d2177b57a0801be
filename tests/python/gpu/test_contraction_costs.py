"""What the CUDA contractions cost: by the emulator's counters, and by the assembler's report."""

import re

import numpy as np
import pytest
from back_ends import require_back_end
from contraction_cases import Cases

import tvm

HALF_BYTES = 2
SECTOR_BYTES = 32


def count(emulator, cases, **options):
    """With one multiprocessor, small problems take the tiles of large ones."""
    target = {"kind": "cuda", "multi_processor_count": 1, **options}
    run = cases.runner(cases.compile(target), tvm.cuda())
    with emulator.counting() as counts:
        run()
    return counts


@pytest.mark.parametrize(
    "dtype, options", [("float16", {}), ("float32", {"tf32": True}), ("float32", {})]
)
@pytest.mark.parametrize("right", ["weight", "input"])
def test_a_product_reuses_what_it_loads(emulator, dtype, options, right):
    rows, columns, depth = 256, 256, 128
    cases = Cases(dtype)
    operands = cases.input((rows, depth)), getattr(cases, right)((depth, columns))
    cases.output("MatMul", *operands)
    counts = count(emulator, cases, **options)

    size, products = cases.dtype.itemsize, rows * columns * depth
    on_tensor_cores = dtype == "float16" or bool(options)
    assert counts.mma_multiply_adds == (products if on_tensor_cores else 0)
    assert counts.scalar_multiply_adds == (0 if on_tensor_cores else products)
    # A tile of m x n loads m + n elements for m * n products.
    assert counts.global_bytes_read <= products * (1 / 64 + 1 / 128) * size
    assert counts.global_bytes_written == rows * columns * size
    assert counts.bank_conflicts == 0
    # Four lanes store 16 bytes of a row, half a sector, unless the weights' order gives them more.
    half_sectors = dtype == "float16" and right == "input"
    assert counts.excess_sectors <= half_sectors * counts.global_bytes_written / SECTOR_BYTES


def test_a_convolution_is_a_product_of_what_lies_in_memory(emulator):
    side, channels = 16, 64

    def layers(count):
        cases = Cases("float16")
        x = cases.input((1, channels, side, side))
        for _ in range(count):
            x = cases.node("Conv", x, cases.weight((channels, channels, 3, 3)), pads=[1] * 4)
        cases.outputs.append(x)
        return cases

    # The first and the last layer change the layout, so this is what one between them costs.
    with_it, without = count(emulator, layers(3)), count(emulator, layers(2))

    def cost(name):
        return getattr(with_it, name) - getattr(without, name)

    products = side * side * channels * channels * 9
    assert (cost("mma_multiply_adds"), cost("scalar_multiply_adds")) == (products, 0)
    assert cost("global_bytes_read") <= products * (1 / 64 + 1 / 64) * HALF_BYTES
    assert cost("global_bytes_written") <= (side + 2) ** 2 * channels * HALF_BYTES
    assert (cost("launches"), cost("bank_conflicts"), cost("excess_sectors")) == (1, 0, 0)


@pytest.mark.parametrize("depth", [32, 64, 80])
def test_attention_never_stores_its_scores(emulator, depth):
    queries, keys = 128, 256
    cases = Cases("float16")
    cases.attention(*(cases.input((1, length, depth)) for length in (queries, keys, keys)))
    counts = count(emulator, cases)

    products = 2 * queries * keys * depth
    assert counts.mma_multiply_adds == products
    # Only the exponentials, one for each score, are left for the other units.
    assert counts.scalar_multiply_adds <= 16 * queries * keys
    # The queries once, and the keys and values once for every 64 queries.
    assert counts.global_bytes_read <= (queries + 2 * keys * queries / 64) * depth * HALF_BYTES
    assert counts.global_bytes_written == queries * depth * HALF_BYTES
    assert counts.bank_conflicts == 0
    assert counts.excess_sectors <= counts.global_bytes_written / SECTOR_BYTES


@pytest.mark.parametrize("arch", ["sm_90", pytest.param("sm_80", marks=pytest.mark.large)])
@pytest.mark.parametrize("dtype", ["float16", pytest.param("float32", marks=pytest.mark.large)])
def test_the_largest_tiles_do_not_spill(arch, dtype):
    require_back_end("cuda")
    cases = Cases(dtype)

    def large(*shape):
        return cases.input(np.zeros(shape, np.int8))

    cases.output("MatMul", large(2048, 512), large(512, 2048))
    cases.output("MatMul", large(2047, 511), large(511, 2045))
    hidden = cases.node("MatMul", large(2048, 512), cases.weight((512, 2048)))
    cases.output("Gelu", cases.node("Add", hidden, cases.weight((2048,))))
    for depth in (64, 128):
        cases.attention(*(large(32, 1000, depth) for _ in range(3)), large(1000, 1000))
    report = cases.compile(f"cuda -arch={arch}").mod.inspect_source("ptxas")
    frames = re.findall(r"(\d+) bytes stack frame, (\d+) bytes spill stores", report)
    assert len(frames) >= 5
    assert set(frames) == {("0", "0")}

"""Attention's masks: their meaning where keys are skipped, and the memory that they take."""

import numpy as np
import pytest
from graph_sketch import LOWEST, Sketch
from onnx import helper

import tvm
from tvm.driver._compile import compile_with_report
from tvm.relax.frontend.onnx import from_onnx


def attend(g, operands, bias):
    query, key, value = operands
    scores = g.op("MatMul", query, g.op("Transpose", key, perm=[0, 1, 3, 2]))
    return g.op("MatMul", g.op("Softmax", g.op("Add", scores, bias), axis=-1), value)


def heads(g, batch, count, length):
    return [g.input(g.noise(batch, count, length, 8)) for _ in range(3)]


def causal_by_ranges(g, length):
    return g.op("LessOrEqual", np.arange(length), np.arange(length)[:, None])


def causal_by_trilu(g, length):
    return g.op("Trilu", g.op("Expand", np.array(True), [length, length]), upper=0)


def causal_constant(g, length):
    return np.tri(length, dtype=bool)


def causal_cut_from_a_constant(g, length):
    return g.op("Slice", np.tri(length + 9, dtype=bool), [0, 0], [length, length])


def not_causal(g, length):
    return np.ones((length, 1), bool)


def imported(g, output):
    g.graph.output.append(helper.make_empty_tensor_value_info(output))
    return from_onnx(helper.make_model(g.graph, opset_imports=[helper.make_opsetid("", 23)]))


def bytes_for(g, output):
    _, report = compile_with_report(imported(g, output), "llvm")
    return report.scratch_bytes + report.constant_bytes


def test_rows_that_see_no_key_are_the_same_when_keys_are_skipped():
    g, length = Sketch(), 283
    is_token = np.ones((5, 1, 1, length), bool)
    is_token[0, ..., 140:] = is_token[1, ..., :150] = is_token[2, ..., 20:270] = is_token[3] = False
    is_token = g.input(is_token)
    is_past = causal_by_ranges(g, length)
    biases = [
        g.op("Where", kept, 0.0, fill)
        for kept in (is_token, g.op("And", is_past, is_token))
        for fill in (LOWEST, -np.inf)
    ]
    # Where both mask a key, their sum is minus infinity.
    biases.append(g.op("Add", g.op("Where", is_past, 0.0, LOWEST), biases[0]))
    kernels = g.check([attend(g, heads(g, 5, 1, length), bias) for bias in biases])
    assert sum(kernel.startswith("attention") for kernel in kernels) == len(biases)


def attend_filled(g, operands, *masks):
    """As `masked_fill` does it, for each pair of a mask and a fill."""
    query, key, value = operands
    scores = g.op("MatMul", query, g.op("Transpose", key, perm=[0, 1, 3, 2]))
    for mask, fill in masks:
        scores = g.op("Mul", g.op("Where", mask, fill, scores), 0.5)
    return g.op("MatMul", g.op("Softmax", scores, axis=-1), value)


def test_a_mild_fill_replaces_the_score():
    g, length = Sketch(), 141
    is_padding = np.zeros((3, 1, 1, length), bool)
    is_padding[0, ..., 130:] = is_padding[1] = True
    operands = [g.noise(3, 2, length, 8) for _ in range(3)]
    operands[1][0, :, 135] = np.nan
    operands, is_padding = list(map(g.input, operands)), g.input(is_padding)
    is_future = ~np.tri(length, dtype=bool)
    cases = [
        [(is_padding, -1e9)],
        [(is_padding, -2.0), (is_future, -1e4)],
        [(is_future, LOWEST), (is_padding, 1.0)],
    ]
    inputs = ([g.op("Mul", x, 1.0 + i) for x in operands] for i in range(len(cases)))
    kernels = g.check([attend_filled(g, x, *masks) for x, masks in zip(inputs, cases, strict=True)])
    assert sum(kernel.startswith("attention") for kernel in kernels) == len(cases)


def test_a_mild_fill_takes_memory_in_proportion_to_the_length():
    g, length = Sketch(), 2048
    is_padding = g.input(np.ones((1, 1, 1, length), bool))
    masks = (~np.tri(length, dtype=bool), -1e9), (is_padding, -1e4)
    assert bytes_for(g, attend_filled(g, heads(g, 1, 2, length), *masks)) < 100 * length


@pytest.mark.parametrize(
    "causal",
    [causal_by_ranges, causal_by_trilu, causal_constant, causal_cut_from_a_constant, not_causal],
)
def test_a_mask_takes_memory_in_proportion_to_the_length(causal):
    g, length = Sketch(), 2048
    kept = g.op("And", causal(g, length), g.input(np.ones((1, 1, 1, length), bool)))
    bias = g.op("Where", kept, 0.0, LOWEST)
    query, key, value = heads(g, 1, 2, length)
    first = attend(g, [query, key, value], bias)
    assert bytes_for(g, attend(g, [first, key, value], bias)) < 100 * length


@pytest.mark.parametrize("key_heads", [1, 2])
def test_so_does_causality_that_is_an_attribute(key_heads):
    g, length = Sketch(), 2048
    query, key, value = (g.input(g.noise(1, n, length, 8)) for n in (2, key_heads, key_heads))
    is_token = g.input(np.ones((1, length), bool))
    assert bytes_for(g, g.op("Attention", query, key, value, is_token, is_causal=1)) < 100 * length


def test_constant_masks_that_are_bands_and_their_look_alikes():
    g, rows, columns = Sketch(), 120, 140
    offset = np.arange(columns) - np.arange(rows)[:, None]
    flawed = offset <= 0
    flawed[77, 3] = False
    bands = [offset <= 20, abs(offset) <= 5, offset >= -3, abs(offset) > 5]
    others = [flawed, offset % 3 == 0]
    biases = [np.where(kept, 0, LOWEST) for kept in bands + others] + [-abs(offset)]
    kernels = g.check(
        [
            attend(g, [g.input(g.noise(1, 1, n, 8)) for n in (rows, columns, columns)], bias)
            for bias in np.array(biases, np.float32)
        ]
    )
    attentions = [kernel for kernel in kernels if kernel.startswith("attention")]
    assert ["less_equal" in kernel for kernel in attentions] == [True] * 4 + [False] * 3


@pytest.mark.parametrize("strict", [False, True])
def test_strict_math_reads_the_values_of_masked_keys(strict):
    g = Sketch()
    query, key, value = (g.noise(1, 1, 40, 8) for _ in range(3))
    value[..., -1, :] = np.nan
    output = g.op("Attention", *map(g.input, (query, key, value)), is_causal=1)
    executable = tvm.compile(imported(g, output), {"kind": "llvm", "strict_math": strict})
    result = tvm.relax.VirtualMachine(executable, tvm.cpu())["main"](**g.feeds).numpy()
    assert np.isnan(result[0, 0, 0]).all() == strict
    assert np.isnan(result[0, 0, -1]).all()


@pytest.mark.parametrize("queries", [1, 9])
def test_repeated_heads_are_read_in_place(queries):
    g = Sketch()

    def repeated(axis, shape):
        x = g.op("Unsqueeze", g.input(g.noise(2, 2, 11, 8)), [axis])
        return g.op("Reshape", g.op("Expand", x, shape), [2, 6, 11, 8])

    query = g.input(g.noise(2, 6, queries, 8))
    grouped, tiled = (2, [2, 2, 3, 11, 8]), (1, [2, 3, 2, 11, 8])
    outputs = [
        attend(g, [query, repeated(*key), repeated(*value)], g.input(g.noise(*bias)))
        for key, value, bias in [
            (grouped, grouped, (6, 1, 11)),
            (tiled, tiled, (2, 1, 1, 11)),
            (grouped, tiled, (11,)),
        ]
    ]
    kernels = g.check(outputs)
    # The last repeats its keys and values in different ways. It copies them if it reads them twice.
    assert sum(kernel.startswith("injective") for kernel in kernels) == (2 if queries > 1 else 0)


def test_masks_that_are_added_between_reshapes():
    g = Sketch()
    query, key, value = heads(g, 8, 3, 9)
    scores = g.op("MatMul", query, g.op("Transpose", key, perm=[0, 1, 3, 2]))
    windows = g.op("Reshape", g.op("Add", scores, g.noise(3, 9, 9)), [2, 4, 3, 9, 9])
    masked = g.op("Add", windows, g.input(g.noise(4, 1, 9, 9)))
    weights = g.op("Softmax", g.op("Reshape", masked, [8, 3, 9, 9]), axis=-1)
    kernels = g.check([g.op("MatMul", weights, value)])
    assert not any("softmax" in kernel for kernel in kernels)

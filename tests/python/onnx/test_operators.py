"""Runs the operator table on each back end, with fixed and with symbolic shapes."""

import functools
import importlib
import itertools
from pathlib import Path

import onnx
import pytest
from onnx_harness import assert_same, compile_model, model_of

from tvm.relax.frontend.onnx._operators import (
    CONVERTERS,
    control_flow,
    loop,
    optional,
    random,
    scan,
    sequence,
    sequence_parts,
)

TABLES = [
    importlib.import_module(path.stem).GROUPS
    for path in sorted(Path(__file__).parent.glob("*_table.py"))
]
GROUPS = {name: group for table in TABLES for name, group in table.items()}
assert len(GROUPS) == sum(map(len, TABLES)), "two tables have a group of one name"
# These only combine what other rows run on every back end, so by default they run on one.
COMBINATIONS = ["microsoft_gpu_fusions", "quantized_layers", "quantized_weights"]


def rows(groups, *marks):
    return [
        pytest.param(group, number, id=f"{group}-{number}-{case.operator}", marks=marks)
        for group in groups
        for number, case in enumerate(GROUPS[group][1])
    ]


ROWS = rows(sorted(GROUPS.keys() - COMBINATIONS)) + rows(COMBINATIONS, pytest.mark.large)


@functools.cache
def expected(group, number):
    opset, cases = GROUPS[group]
    return cases[number].expected(opset)


@functools.cache
def results(group, target, symbolic):
    """The outputs of each case, or the error that stopped the group."""
    opset, cases = GROUPS[group]
    if opset > onnx.defs.onnx_opset_version():
        pytest.skip(f"the installed onnx does not know opset {opset}")
    try:
        run = compile_model(model_of(cases, opset, symbolic), target)
        outputs = iter(run(*[array for case in cases for array in case.inputs()]))
    except RuntimeError as error:
        return error
    return [list(itertools.islice(outputs, case.outputs)) for case in cases]


def check_row(group, number, shapes, target):
    outputs = results(group, target, shapes == "symbolic")
    assert not isinstance(outputs, Exception), outputs
    assert_same(outputs[number], expected(group, number))


@pytest.mark.parametrize("target", ["llvm", "c"])
@pytest.mark.parametrize("shapes", ["fixed", "symbolic"])
@pytest.mark.parametrize(("group", "number"), ROWS)
def test_operator(group, number, shapes, target):
    check_row(group, number, shapes, target)


@pytest.mark.parametrize(("group", "number"), rows(COMBINATIONS))
def test_combination(group, number):
    check_row(group, number, "fixed", "llvm")


@pytest.mark.parametrize("group", GROUPS)
def test_folding_gives_what_running_does(group):
    opset, cases = GROUPS[group]
    if opset > onnx.defs.onnx_opset_version():
        pytest.skip(f"the installed onnx does not know opset {opset}")
    model = model_of(cases, opset, symbolic=False)
    arrays = [array for case in cases for array in case.inputs()]
    for value, array in zip(model.graph.input, arrays, strict=True):
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, value.name))
    outputs = iter(compile_model(model)())
    for number, case in enumerate(cases):
        assert_same(list(itertools.islice(outputs, case.outputs)), expected(group, number))


def test_every_converter_has_a_row():
    tested = {case.operator for _, cases in GROUPS.values() for case in cases}
    # These have test files of their own, as a row holds one node and compares tensors.
    families = control_flow, loop, optional, random, scan, sequence, sequence_parts
    apart = {name for family in families for name in family.CONVERTERS}
    assert not set(CONVERTERS) - tested - apart

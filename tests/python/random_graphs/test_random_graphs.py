"""Seeded random graphs against `onnx.reference`, or ONNX Runtime where that is known to be wrong.

A step takes a value and gives a new one. Every graph is valid, so a refusal is a failure too.
"""

import functools
import re

import elementwise_steps
import layer_steps
import movement_steps
import numpy as np
import onnx
import pytest
import rewrite_steps
from graph_maker import DTYPES, GraphMaker, ancestry, model_and_feeds, nodes_of
from onnx_harness import device_of
from oracle import Unsuitable, is_floating

import tvm
from tvm.relax.frontend.onnx import from_onnx
from tvm.relax.frontend.onnx._operators import CONVERTERS

STEPS = elementwise_steps.STEPS + movement_steps.STEPS + layer_steps.STEPS + rewrite_steps.STEPS
STEPS_IN_A_GRAPH = 5
GRAPHS_IN_A_MODULE = 10
QUICK_MODULES, ALL_MODULES = 10, 200
FIRST_OPSETS = (21, 13, 9, 18, 11, 23, 14, 7, 19, 17)
OPSETS = (*FIRST_OPSETS, *range(7, onnx.defs.onnx_opset_version() + 1))


def first_value(g):
    array = g.data(g.shape(g.pick(0, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5)), g.pick(*DTYPES))
    if is_floating(array.dtype) and array.size > 1 and g.chance(0.15):
        array.flat[g.between(0, array.size - 1)] = g.pick(np.nan, np.nan, np.inf, -np.inf)
    return g.constant(array) if g.chance(0.1) else g.input(array)


def random_graph(seed, opset, steps=STEPS):
    """Its outputs."""
    g = GraphMaker(seed, opset)
    g.pool.append(first_value(g))
    results = []
    with np.errstate(all="ignore"):
        while len(results) < STEPS_IN_A_GRAPH:
            x = g.mostly(g.pool[-1], *g.pool)
            try:
                results.append(g.pick(*steps)(g, first_value(g) if g.chance(0.02) else x))
                g.pool.append(results[-1])
            except Unsuitable:
                continue
    values = ancestry(results)
    read = {operand for value in values for operand in value.operands}
    # A second user of an intermediate must still see its value.
    return [y for y in values if y not in read or (y.node and g.chance(0.07))]


@functools.lru_cache(QUICK_MODULES)
def module(number, steps=STEPS):
    """The outputs of several graphs, and their opset. The names of graph n begin with gn."""
    opset, first = OPSETS[number % len(OPSETS)], number * GRAPHS_IN_A_MODULE
    seeds = range(first, first + GRAPHS_IN_A_MODULE)
    return [output for seed in seeds for output in random_graph(seed, opset, steps)], opset


def check(outputs, opset, target="llvm"):
    """Gives the names of the compiled kernels."""
    model, feeds = model_and_feeds(outputs, opset)
    executable = tvm.compile(from_onnx(model), target=target)
    results = tvm.relax.VirtualMachine(executable, device_of(target))["main"](*feeds)
    for output, result in zip(outputs, results if len(outputs) > 1 else [results], strict=True):
        if difference := output.answer.difference(result.numpy()):
            alone = onnx.printer.to_text(model_and_feeds([output], opset)[0])
            raise AssertionError(f"{output.name} {difference}, in\n{alone}")
    return re.findall(r'name="(\w+)"', executable.mod.inspect_source("graph"))


def large(*values):
    return pytest.param(*values, marks=pytest.mark.large)


@pytest.mark.parametrize(
    "number", [*range(QUICK_MODULES), *map(large, range(QUICK_MODULES, ALL_MODULES))]
)
def test_random_graphs(number, target):
    kernels = check(*module(number), target)
    assert len(kernels) >= GRAPHS_IN_A_MODULE, "nearly all was folded away"


@pytest.mark.parametrize(("modules", "operators"), [(QUICK_MODULES, 80), large(ALL_MODULES, 140)])
def test_the_graphs_are_varied(modules, operators):
    values = [value for number in range(modules) for value in ancestry(module(number)[0])]
    assert len({node.op_type for node in nodes_of(values)}) >= operators
    assert len(nodes_of(values)) >= modules * GRAPHS_IN_A_MODULE * STEPS_IN_A_GRAPH
    assert {value.dtype for value in values} == set(map(np.dtype, DTYPES))
    assert {value.rank for value in values} >= set(range(6))
    assert any(value.array.size == 0 for value in values if value.node)
    dimensions = {type(size) for value in values for size in value.declared or []}
    assert dimensions == {int, str, type(None)}


def test_a_planted_fault_is_found(monkeypatch):
    monkeypatch.setitem(CONVERTERS, "Mul", CONVERTERS["Add"])
    with pytest.raises(AssertionError, match="has .* not"):
        check(*module(0, (elementwise_steps.arithmetic,)))


def test_the_forms_that_are_rewritten(target):
    # In the opsets of these a mean's axes are an attribute, and so never wait for the call.
    modules = [module(number, rewrite_steps.STEPS) for number in (1, 6, 9, 83)]
    kernels = [name for each in modules for name in check(*each, target) if "pack" not in name]
    for operator in ("attention", "gelu", "layer_norm"):
        assert sum(operator in kernel for kernel in kernels) >= 3

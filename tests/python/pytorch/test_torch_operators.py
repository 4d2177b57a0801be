"""Runs aten_table.py against PyTorch. Each family is exported and compiled as one module."""

import functools
import inspect

import pytest
import torch
from torch_harness import assert_same, export, imported, leaves

from aten_table import FAMILIES, inputs  # isort: skip

from tvm.relax.frontend.torch._support import decompositions, is_converted

TRACED = (3, 7)
OTHER = (5, 12)


def arguments_of(case, tensors):
    return [tensors[name] for name in inspect.signature(case).parameters]


@functools.cache
def results(family, is_dynamic):
    """For each case, ours and PyTorch's. A dynamic module runs on sizes that it has not seen."""
    cases, examples = FAMILIES[family], inputs(*TRACED)

    def everything(*tensors):
        named = dict(zip(examples, tensors, strict=True))
        return [case(*arguments_of(case, named)) for case in cases.values()]

    dynamic = tuple(
        {
            axis: torch.export.Dim.DYNAMIC
            for axis, n in enumerate(x.shape)
            if is_dynamic and n in TRACED
        }
        for x in examples.values()
    )
    function = imported(export(everything, *examples.values(), dynamic=dynamic))
    tensors = inputs(*(OTHER if is_dynamic else TRACED)).values()
    ours = iter(function(*tensors))
    return {
        name: ([next(ours) for _ in leaves(expected)], expected)
        for name, expected in zip(cases, everything(*tensors), strict=True)
    }


@pytest.mark.large
@pytest.mark.parametrize("family, name", [(f, name) for f in FAMILIES for name in FAMILIES[f]])
def test_fixed_sizes(family, name):
    assert_same(*results(family, False)[name])


# PyTorch's export fixes the length of a recurrent layer.
@pytest.mark.large
@pytest.mark.parametrize(
    "family, name", [(f, name) for f in FAMILIES if f != "recurrent" for name in FAMILIES[f]]
)
def test_symbolic_sizes(family, name):
    assert_same(*results(family, True)[name])


def test_core_aten_is_covered():
    rules = decompositions()
    missing = {
        name
        for name in torch._C._dispatch_get_all_op_names()
        if name.startswith("aten::") and "backward" not in name
        for packet, _, overload in [name.removeprefix("aten::").partition(".")]
        for op in [getattr(getattr(torch.ops.aten, packet), overload or "default")]
        if torch.Tag.core in op.tags and not op._schema.is_mutable
        if not is_converted(op) and op not in rules
    }
    assert missing == {"aten::_fft_c2r", "aten::_fft_r2c"}  # They take or give complex numbers.

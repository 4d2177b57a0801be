"""Whole models compile for AMD's GPUs, into kernels that take what the driver passes."""

import re

import onnx
import pytest
from onnx_harness import model_of
from test_models import convolutional_network, transformer
from test_operators import GROUPS

import tvm
from tvm.relax.frontend.onnx import from_onnx

pytestmark = pytest.mark.skipif(
    tvm.support.libinfo()["USE_ROCM"] == "OFF", reason="this build has USE_ROCM=OFF"
)

WAVE_SIZES = {"gfx90a": 64, "gfx942": 64, "gfx1100": 32}


def numbers(key, text):
    return [int(value) for value in re.findall(rf"\.{key}: +(\d+)", text)]


def compile_and_check(model, arch):
    """Returns each kernel's entry in the metadata."""
    assembly = tvm.compile(from_onnx(model), f"rocm -mcpu={arch}").mod.inspect_source("amdgcn")
    assert "s_swappc" not in assembly, "a kernel calls a function"
    kernels = [
        kernel
        for listed in re.findall(r"amdhsa\.kernels:(.*?)\namdhsa\.target", assembly, re.DOTALL)
        for kernel in listed.split("\n  - ")[1:]
    ]
    for kernel in kernels:
        count = len(numbers("offset", kernel))
        assert numbers("offset", kernel) == list(range(0, 8 * count, 8))
        assert numbers("size", kernel) == [8] * count
        assert numbers("kernarg_segment_size", kernel) == [8 * count]
        assert numbers("wavefront_size", kernel) == [WAVE_SIZES[arch]]
        assert numbers("vgpr_spill_count", kernel) == [0]
    return kernels


@pytest.mark.parametrize("arch", WAVE_SIZES)
@pytest.mark.parametrize(
    ("network", "shape"), [(convolutional_network, "1,3,37,40"), (transformer, "B,L")]
)
def test_a_model_keeps_to_its_registers(network, shape, arch):
    kernels = compile_and_check(network(shape), arch)
    assert len(kernels) >= 8
    for kernel in kernels:
        assert numbers("private_segment_fixed_size", kernel) == [0], kernel


@pytest.mark.large
@pytest.mark.parametrize("arch", WAVE_SIZES)
@pytest.mark.parametrize("group", GROUPS)
def test_the_operator_table_compiles(group, arch):
    opset, cases = GROUPS[group]
    if opset > onnx.defs.onnx_opset_version():
        pytest.skip(f"the installed onnx does not know opset {opset}")
    assert compile_and_check(model_of(cases, opset, symbolic=False), arch)

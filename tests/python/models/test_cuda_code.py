"""What NVRTC makes of the benchmark's models. It needs no GPU."""

import re

import pytest

import models
import tvm
from tvm.driver._compile import compile_with_report
from tvm.relax.frontend.onnx import from_onnx

pytestmark = [
    pytest.mark.large,
    pytest.mark.skipif(tvm.support.libinfo()["USE_CUDA"] == "OFF", reason="USE_CUDA is OFF"),
]


@pytest.mark.parametrize("arch", ["sm_80", "sm_90"])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("name", models.SPEED_MODELS)
def test_no_kernel_spills_or_takes_a_slow_path(name, dtype, arch):
    module = from_onnx(models.fetch(name).onnx_file)
    if dtype != "float32":
        module = tvm.relax.transform.ToMixedPrecision(dtype=dtype)(module)
    library, report = compile_with_report(module, f"cuda -arch={arch}")
    assert report.slow_paths == {}
    assert report.gpu_kind == "cuda"
    pattern = r"properties for (\w+)\n.*?(\d+) bytes stack frame, (\d+) bytes spill stores"
    kernels = re.findall(pattern, library.inspect_source("ptxas"))
    assert len(kernels) >= report.kernel_count
    assert [kernel for kernel, stack, spills in kernels if stack != "0" or spills != "0"] == []

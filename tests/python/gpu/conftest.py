"""The fixture `gpu` runs a test on each back end that can run code here: `-k vulkan` picks one."""

from dataclasses import dataclass
from pathlib import Path

import cuda_emulator
import pytest
from back_ends import require_back_end

import tvm


@dataclass(frozen=True)
class Gpu:
    kind: str

    @property
    def target(self):
        return tvm.target.Target(self.kind)

    @property
    def device(self):
        return tvm.device(self.kind)

    def tensor(self, array):
        return tvm.runtime.tensor(array, self.device)


# Nothing can stand in for an AMD GPU, so without one ROCm would only add hundreds of skips.
KINDS = ["cuda", "opencl", "vulkan", *["rocm"] * Path("/dev/kfd").exists()]


@pytest.fixture(scope="session", params=KINDS)
def gpu(request):
    kind = request.param
    require_back_end(kind)
    if not tvm.device(kind).exist:
        pytest.skip(f"there is no {kind} device")
    return Gpu(kind)


@pytest.fixture(scope="session")
def emulator():
    """Steers the stand-in for the CUDA driver, on which `tvm.cuda()` then runs."""
    require_back_end("cuda")
    if not cuda_emulator.is_built():
        pytest.skip("this build has TVM_CUDA_EMULATOR=OFF")
    return cuda_emulator.load()

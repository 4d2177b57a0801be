"""The fixture `gpu` runs a test on each back end that can run code here: `-k vulkan` picks one."""

from dataclasses import dataclass

import pytest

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


def require_back_end(kind):
    option = f"USE_{kind.upper()}"
    if tvm.support.libinfo()[option] == "OFF":
        pytest.skip(f"this build has {option}=OFF")


@pytest.fixture(scope="session", params=["cuda", "opencl", "vulkan", "rocm"])
def gpu(request):
    kind = request.param
    require_back_end(kind)
    if not tvm.device(kind).exist:
        pytest.skip(f"there is no {kind} device")
    return Gpu(kind)

import pytest

import tvm


@pytest.fixture(scope="session", params=["llvm", "opencl"])
def target(request):
    if request.param == "opencl" and (
        tvm.support.libinfo()["USE_OPENCL"] == "OFF" or not tvm.device("opencl").exist
    ):
        pytest.skip("there is no OpenCL device")
    return request.param

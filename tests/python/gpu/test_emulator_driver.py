"""The CUDA emulator is as strict as the real driver, and as late as the real one may be."""

import ctypes
import signal
import subprocess
import sys
from ctypes import c_size_t, c_uint64, c_void_p

import numpy as np
import pytest
from bare_cuda import MAX_DYNAMIC_SHARED_SIZE_BYTES, NON_BLOCKING, BareCuda, CudaError

SOURCE = r"""
extern "C" __global__ void __launch_bounds__(64) append(int* number, long long digit) {
  if (threadIdx.x == 0) *number = *number * 10 + digit;
}
extern "C" __global__ void both_kinds_of_shared(int* out) {
  __shared__ int fixed[256];
  extern __shared__ int dynamic[];
  fixed[threadIdx.x] = 1;
  dynamic[threadIdx.x] = 2;
  if (threadIdx.x == 0) *out = fixed[0] + dynamic[0];
}
"""
ZERO = np.zeros(1, "int32")


@pytest.fixture
def cuda(emulator):
    with BareCuda(emulator).current() as cuda:
        yield cuda


@pytest.fixture(scope="module")
def kernel(emulator):
    with BareCuda(emulator).current() as cuda:
        return cuda.load(SOURCE)


def test_needs_a_current_context(emulator):
    with pytest.raises(CudaError, match="INVALID_CONTEXT"):
        BareCuda(emulator).allocate(4)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ({"blocks": (1, 65536, 1)}, "grid cannot be 1 by 65536 by 1"),
        ({"blocks": (0, 1, 1)}, "grid cannot be 0 by"),
        ({"threads": 1025}, "block cannot be 1025"),
        ({"threads": 65}, "at most 64 threads"),
        ({"shared": (48 << 10) + 1}, "at most 49152 bytes"),
    ],
)
def test_refuses_a_launch_beyond_the_limits(cuda, kernel, shape, message):
    with pytest.raises(CudaError, match=f"INVALID_VALUE.*{message}"):
        cuda.run(kernel("append"), ZERO, 1, **shape)


def test_more_shared_memory_takes_opting_in(cuda, kernel):
    function, most, fixed = kernel("both_kinds_of_shared"), 163 << 10, 1024
    assert cuda.run(function, ZERO, shared=(48 << 10) - fixed) == 3
    with pytest.raises(CudaError, match="OUT_OF_RESOURCES"):
        cuda.run(function, ZERO, shared=48 << 10)
    with pytest.raises(CudaError, match="INVALID_VALUE"):
        cuda.call("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED_SIZE_BYTES, most + 1)
    cuda.call("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED_SIZE_BYTES, most - fixed)
    assert cuda.run(function, ZERO, shared=most - fixed) == 3


@pytest.mark.parametrize(
    ("output", "arch", "error"),
    [
        ("CUBIN", 75, "NO_BINARY_FOR_GPU"),
        ("CUBIN", 86, None),
        ("CUBIN", 90, "NO_BINARY_FOR_GPU"),
        ("PTX", 75, "INVALID_PTX"),
        ("PTX", 90, None),
    ],
)
def test_where_code_for_sm_80_runs(emulator, cuda, output, arch, error):
    with emulator.settings(arch=arch, real_nvrtc=0):
        image = cuda.compile(SOURCE, 80, output)
        if error:
            with pytest.raises(CudaError, match=error):
                cuda.make("cuModuleLoadData", image)
        else:
            module = cuda.make("cuModuleLoadData", image)
            assert cuda.run(cuda.make("cuModuleGetFunction", module, b"append"), ZERO, 7) == 7


def test_the_real_nvrtc_compiles_unless_it_is_turned_off(emulator, cuda):
    for real in (True, False):
        with emulator.settings(real_nvrtc=real):
            assert (b".entry append" in cuda.compile(SOURCE, output="PTX")) == real


def test_memory_is_limited_poisoned_and_checked(emulator, cuda):
    with emulator.settings(memory_bytes=1 << 20), pytest.raises(CudaError, match="OUT_OF_MEMORY"):
        cuda.allocate((1 << 20) + 1)
    address = cuda.allocate(8)
    assert np.isnan(cuda.download(address, np.empty(2, "float32"))).all()
    with pytest.raises(CudaError, match="12 bytes at offset 0 of an allocation of 8"):
        cuda.download(address, np.empty(3, "float32"))
    cuda.call("cuMemFree_v2", address)
    with pytest.raises(CudaError, match="INVALID_VALUE"):
        cuda.call("cuMemFree_v2", address)


def test_the_host_cannot_read_device_memory(emulator):
    script = """
import ctypes, resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
driver, context, address = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert driver.cuCtxPushCurrent_v2(context) == driver.cuMemAlloc_v2(ctypes.byref(address), 4) == 0
assert driver.cuMemcpyHtoDAsync_v2(address, b"data", 4, None) == driver.cuCtxSynchronize() == 0
print("allocated", flush=True)
ctypes.string_at(address, 4)
"""
    command = [sys.executable, "-c", script]
    child = subprocess.run(command, env=emulator.environment(), capture_output=True)
    assert (child.stdout, child.returncode) == (b"allocated\n", -signal.SIGSEGV)


def test_memory_freed_before_its_kernel_has_run_is_caught(cuda, kernel):
    address = cuda.allocate(4)
    cuda.launch(kernel("append"), [address, c_uint64(1)])
    cuda.call("cuMemFree_v2", address)
    with pytest.raises(CudaError, match="ILLEGAL_ADDRESS"):
        cuda.call("cuCtxSynchronize")


@pytest.mark.parametrize(
    ("flags", "waits", "expected"),
    [(NON_BLOCKING, False, 2), (NON_BLOCKING, True, 12), (0, False, 12)],
)
def test_a_stream_waits_only_for_what_it_depends_on(cuda, kernel, flags, waits, expected):
    number = cuda.upload(ZERO)
    cuda.call("cuCtxSynchronize")
    stream, event = cuda.make("cuStreamCreate", flags), cuda.make("cuEventCreate", 0)
    cuda.launch(kernel("append"), [number, c_uint64(1)], stream=stream)
    cuda.call("cuEventRecord", event, stream)
    if waits:
        cuda.call("cuStreamWaitEvent", None, event, 0)
    cuda.launch(kernel("append"), [number, c_uint64(2)])
    assert cuda.download(number, ZERO) == expected
    cuda.call("cuCtxSynchronize")


def test_nothing_is_delivered_or_timed_before_the_host_waits(cuda):
    start, end = cuda.make("cuEventCreate", 0), cuda.make("cuEventCreate", 0)
    host, milliseconds = ZERO.copy(), ctypes.c_float(-1)
    cuda.call("cuEventRecord", start, None)
    cuda.call("cuMemcpyDtoHAsync_v2", host.ctypes, cuda.upload(ZERO + 5), c_size_t(4), None)
    cuda.call("cuEventRecord", end, None)
    assert host == 0
    with pytest.raises(CudaError, match="NOT_READY"):
        cuda.call("cuEventElapsedTime", ctypes.byref(milliseconds), start, end)
    cuda.call("cuEventSynchronize", end)
    cuda.call("cuEventElapsedTime", ctypes.byref(milliseconds), start, end)
    assert host == 5 and milliseconds.value >= 0


@pytest.mark.parametrize(("chained", "expected"), [(True, 1212), (False, 2121)])
def test_a_graph_keeps_only_the_order_that_it_states(emulator, cuda, kernel, chained, expected):
    with emulator.counting() as counted:
        number, graph = cuda.upload(ZERO), cuda.make("cuGraphCreate", 0)
        first = cuda.add_node(graph, kernel("append"), [number, c_uint64(1)])
        cuda.add_node(graph, kernel("append"), [number, c_uint64(2)], [first] * chained)
        executable = cuda.make("cuGraphInstantiateWithFlags", graph, c_void_p())
        cuda.call("cuGraphDestroy", graph)
        cuda.call("cuGraphLaunch", executable, None)
        cuda.call("cuGraphLaunch", executable, None)
        assert cuda.download(number, ZERO) == expected
    assert (counted.launches, counted.graph_launches) == (0, 2)
    assert (counted.allocations, counted.uploaded_bytes, counted.synchronizations) == (1, 4, 1)

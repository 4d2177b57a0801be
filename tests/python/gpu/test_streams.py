"""Streams, replay, and sharing tensors with other libraries, on CUDA and ROCm."""

import functools
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from onnx_harness import parse

import tvm
from tvm.error import DeviceError, InvalidInputError, UnsupportedError
from tvm.relax.frontend.onnx import from_onnx

MODEL = parse("""(float[n] x, int64[n] ids) => (float[n] y) <int64 zero = {0}> {
    totals = CumSum(x, zero)
    [pick] y = Gather(totals, ids) }""")
X = np.array([1, 2, 3, 4], np.float32)
IDS = np.array([3, 0, 1, 1])
Y = X.cumsum()[IDS]


@functools.cache
def library(kind):
    return tvm.compile(from_onnx(MODEL), kind)


def main_on(device):
    return tvm.relax.VirtualMachine(library(device.type), device)["main"]


@pytest.fixture
def device(gpu):
    if gpu.kind not in ("cuda", "rocm"):
        pytest.skip(f"{gpu.kind} has no streams")
    return gpu.device


@pytest.fixture
def torch(device):
    import torch

    if not torch.cuda.is_available():
        pytest.skip("PyTorch finds no real GPU")
    return torch


class Foreign:
    """Another library's tensor, which notes the streams that it is asked to order."""

    is_cuda = True

    def __init__(self, tensor):
        self.tensor, self.streams = tensor, []

    def __dlpack_device__(self):
        return self.tensor.__dlpack_device__()

    def __dlpack__(self, *, stream, **options):
        self.streams.append(stream)
        return self.tensor.__dlpack__(stream=stream, **options)


def test_other_gpus_have_no_streams_and_share_nothing(gpu):
    if gpu.kind in ("cuda", "rocm"):
        pytest.skip(f"{gpu.kind} has streams")
    with pytest.raises(UnsupportedError, match="has no streams"):
        gpu.device.create_raw_stream()
    with pytest.raises(BufferError, match="no other library"):
        gpu.tensor(X).__dlpack__()


def test_an_executor_moves_between_streams(device):
    main, streams = main_on(device), [device.create_raw_stream() for _ in range(2)]
    x, ids = tvm.runtime.tensor(X, device), tvm.runtime.tensor(IDS, device)
    expected = X
    for stream in [*streams, None, *streams]:
        device.set_raw_stream(stream)
        x, expected = main(x, ids), expected.cumsum()[IDS]
    device.sync(streams[0])
    for stream in streams:
        device.free_raw_stream(stream)
    np.testing.assert_array_equal(x.numpy(), expected)
    with pytest.raises(InvalidInputError, match="already freed"):
        device.free_raw_stream(streams[0])


def test_a_producer_is_told_our_stream(device):
    foreign, stream = Foreign(tvm.runtime.tensor(X, device)), device.create_raw_stream()
    tvm.runtime.from_dlpack(foreign)
    device.set_raw_stream(stream)
    shared = tvm.runtime.from_dlpack(foreign)
    device.free_raw_stream(stream)
    assert foreign.streams == [1 if device.type == "cuda" else 0, stream]
    foreign.tensor.copyfrom(Y)
    np.testing.assert_array_equal(shared.numpy(), Y)
    with pytest.raises(InvalidInputError, match="stream must be"):
        foreign.tensor.__dlpack__(stream=-2)


def test_a_call_follows_the_current_stream_of_its_arguments_framework(device, monkeypatch):
    main, stream = main_on(device), device.create_raw_stream()
    cuda = SimpleNamespace(
        is_initialized=lambda: True, current_stream=lambda _: SimpleNamespace(cuda_stream=stream)
    )
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(Tensor=Foreign, cuda=cuda))
    foreign = Foreign(tvm.runtime.tensor(X, device))
    np.testing.assert_array_equal(main(foreign, IDS).numpy(), Y)
    tvm.runtime.from_dlpack(foreign)
    assert foreign.streams[0] == stream and foreign.streams[1] in (0, 1)
    device.free_raw_stream(stream)


def test_the_output_of_a_failed_call_is_not_shared(device):
    with pytest.raises(InvalidInputError, match="pick"):
        main_on(device)(X, IDS + 1).__dlpack__()


def test_steady_calls_replay_a_graph_and_neither_allocate_nor_wait(emulator):
    device = tvm.cuda()
    main = main_on(device)
    x, ids = tvm.runtime.tensor(X, device), tvm.runtime.tensor(IDS, device)
    for _ in range(6):
        output = main(x, ids)
    device.sync()
    with emulator.counting() as counted:
        main_on(device)
        for _ in range(10):
            output = main(x, ids)
    assert counted.graph_launches == 10
    assert (counted.allocations, counted.synchronizations, counted.uploaded_bytes) == (0, 0, 0)
    np.testing.assert_array_equal(output.numpy(), Y)


def test_code_runs_on_later_gpus_and_is_refused_on_earlier_ones(emulator):
    def run(arch):
        compiled = tvm.compile(from_onnx(MODEL), f"cuda -arch={arch}")
        return tvm.relax.VirtualMachine(compiled, tvm.cuda())["main"](X, IDS).numpy()

    with pytest.raises(DeviceError, match="compiled for sm_100, and this GPU is sm_"):
        run("sm_100")
    np.testing.assert_array_equal(run("sm_75"), Y)


def test_pytorch_shares_tensors_both_ways(torch, device):
    theirs = torch.arange(12.0, device="cuda").reshape(3, 4)
    ours = tvm.runtime.from_dlpack(theirs.T)
    np.testing.assert_array_equal(ours.numpy(), theirs.T.cpu().numpy())
    assert torch.from_dlpack(ours).data_ptr() == theirs.data_ptr()
    unaligned = torch.tensor([0, *X], dtype=torch.float32, device="cuda")[1:]
    output = torch.from_dlpack(main_on(device)(unaligned, torch.tensor(IDS, device="cuda")))
    np.testing.assert_array_equal(output.cpu().numpy(), Y)


def test_a_call_waits_for_pytorchs_side_stream(torch, device):
    main, ids = main_on(device), torch.tensor(IDS, device="cuda")
    source, busy = torch.tensor(X, device="cuda"), torch.ones(4096, 4096, device="cuda")
    x = torch.zeros_like(source)
    main(x, ids)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(20):
            torch.mm(busy, busy)
        x.copy_(source)
        result = torch.from_dlpack(main(x, ids)).cpu()
    np.testing.assert_array_equal(result.numpy(), Y)

"""Tensors, kernel functions and executors on each GPU back end."""

import functools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cuda_emulator
import numpy as np
import pytest
from onnx_harness import assert_same, parse, run_onnxruntime

import tvm
from tvm import te
from tvm.error import DeviceError, InvalidInputError, UnsupportedError
from tvm.relax.frontend.onnx import from_onnx

X = np.array([1, -2, 3], np.float32)
TABLE = np.array([[1, 2], [3, 4], [5, 6]], np.float32)
LOOKUP = parse("""(int64[n] ids) => (float[n, 2] y) <float[3, 2] table = {1, 2, 3, 4, 5, 6}> {
    zero = Constant <value = int64 {0}> ()
    [embed] rows = Gather(table, ids)
    totals = CumSum(rows, zero)
    y = Neg(totals) }""")


def looked_up(ids):
    return -TABLE[ids].cumsum(0)


@functools.cache
def lookup_library(gpu):
    return tvm.compile(from_onnx(LOOKUP), gpu.target)


def main_of(library, gpu):
    return tvm.relax.VirtualMachine(library, gpu.device)["main"]


@functools.cache
def reverse_and_add(gpu):
    """y[i] = x[n - 1 - i] + 1"""
    n = te.var("n")
    x = te.placeholder((n,), "float32", "x")
    y = te.compute((n,), lambda i: x[n - 1 - i] + 1, "y")
    sch = tvm.tir.Schedule(te.create_prim_func([x, y]))
    block, thread = sch.split(*sch.get_loops("y"), [None, 32])
    sch.bind(block, "blockIdx.x")
    sch.bind(thread, "threadIdx.x")
    return tvm.compile(sch.mod, gpu.target)


def test_tensors_are_copied_in_and_out_with_any_host_strides(gpu):
    array = np.arange(24, dtype=np.int16).reshape(2, 3, 4)
    for view in (array, array.T, array[:, ::-1, 1::2], array[:0], array[0, 0, 1:2].reshape(())):
        tensor = gpu.tensor(view)
        assert tensor.device == gpu.device
        np.testing.assert_array_equal(tensor.copyto(gpu.device).numpy(), view)
    target = np.zeros((2, 3, 8), np.int16)
    gpu.tensor(array).copyto(target[:, :, ::-2])
    np.testing.assert_array_equal(target[:, :, ::-2], array)
    assert not target[:, :, ::2].any()


def test_tensors_are_copied_to_every_other_gpu(gpu):
    for kind in ("cuda", "opencl", "vulkan", "rocm"):
        if tvm.device(kind).exist:
            np.testing.assert_array_equal(gpu.tensor(X).copyto(tvm.device(kind)).numpy(), X)


def test_the_device_describes_itself(gpu):
    device = gpu.device
    (listing,) = [each for each in tvm.runtime.list_devices() if each.kind == gpu.kind]
    assert listing.devices[0].startswith(device.device_name) and not listing.why_absent
    assert float(device.compute_version) > 1
    assert device.max_threads_per_block >= 256 and device.max_shared_memory_per_block >= 32 << 10
    assert device.multi_processor_count >= 1 and device.total_global_memory >= 1 << 20
    assert device.warp_size in (None, 4, 8, 16, 32, 64, 128)
    assert tvm.cpu().warp_size is None


def test_what_the_machine_lacks_is_an_error_that_passes(gpu):
    with pytest.raises(DeviceError, match=f"there is no device {gpu.kind}:99"):
        tvm.runtime.empty(1, device=tvm.device(gpu.kind, 99))
    with pytest.raises(DeviceError, match="out of memory"):
        tvm.runtime.empty(1 << 39, "uint8", gpu.device)
    np.testing.assert_array_equal(gpu.tensor(X).numpy(), X)


def test_a_kernel_takes_tensors_on_its_gpu_or_the_host(gpu):
    kernel = reverse_and_add(gpu)
    x = np.arange(100, dtype=np.float32)
    on_gpu, on_host = gpu.tensor(np.zeros_like(x)), np.zeros(200, np.float32)
    kernel(gpu.tensor(x), on_gpu)
    kernel(x[::-1], on_host[::2])
    np.testing.assert_array_equal(on_gpu.numpy(), x[::-1] + 1)
    np.testing.assert_array_equal(on_host[::2], x + 1)
    kernel(on_gpu, on_gpu)
    np.testing.assert_array_equal(on_gpu.numpy(), x + 2)
    kernel(x[:0], gpu.tensor(x[:0]))
    with pytest.raises(InvalidInputError, match="float32"):
        kernel(gpu.tensor(x.astype(np.int32)), on_gpu)


def test_code_refuses_another_kind_of_device(gpu):
    with pytest.raises(InvalidInputError, match=f"compiled for {gpu.kind}, and cannot run on cpu"):
        tvm.relax.VirtualMachine(lookup_library(gpu), tvm.cpu())
    others = [tvm.device(kind) for kind in ("cuda", "opencl", "vulkan") if kind != gpu.kind]
    for other in (each for each in others if each.exist):
        with pytest.raises(InvalidInputError, match=f"is on {other}, but must be on {gpu.device}"):
            reverse_and_add(gpu)(tvm.runtime.tensor(X, other), gpu.tensor(X))
        with pytest.raises(InvalidInputError, match=f"must be on {gpu.device} or the CPU"):
            main_of(lookup_library(gpu), gpu)(tvm.runtime.tensor(np.array([1]), other))


def test_outputs_are_fresh_and_outlive_the_executor(gpu):
    main = main_of(lookup_library(gpu), gpu)
    calls = [np.array([call % 3, 2, call % 2][: 3 - call // 8]) for call in range(12)]
    for ids in calls:
        np.testing.assert_array_equal(main(ids).numpy(), looked_up(ids))
    outputs = [main(gpu.tensor(ids)) for ids in calls]
    del main
    for ids, output in zip(calls, outputs, strict=True):
        assert output.device == gpu.device
        np.testing.assert_array_equal(output.numpy(), looked_up(ids))


def test_the_graph_module_runs_on_a_gpu(gpu):
    executor = lookup_library(gpu).mod["default"](gpu.device)
    executor["set_input"]("ids", np.array([2, 0]))
    assert executor["get_input"](0).device == gpu.device
    executor["run"]()
    target = np.zeros((2, 2), np.float32)
    executor["get_output"]("y", target)
    np.testing.assert_array_equal(target, looked_up([2, 0]))


def test_a_failed_call_spoils_its_own_outputs_for_every_thread(gpu):
    main = main_of(lookup_library(gpu), gpu)
    good, bad = np.array([0, 2]), np.array([0, 77])
    before, failed, after = main(good), main(bad), main(good)
    copy = failed.copyto(gpu.device)
    with pytest.raises(InvalidInputError, match="embed.*77"):
        gpu.device.sync()
    gpu.device.sync()
    with ThreadPoolExecutor(1) as other:
        for spoiled in (failed, copy):
            with pytest.raises(InvalidInputError, match="embed.*77"):
                other.submit(spoiled.numpy).result()
    for output in (before, after, main(good), failed.copyfrom(looked_up(good))):
        np.testing.assert_array_equal(output.numpy(), looked_up(good))


def test_threads_share_a_gpu(gpu):
    shared = main_of(lookup_library(gpu), gpu)

    def work(thread):
        main = shared if thread % 2 else main_of(lookup_library(gpu), gpu)
        for call in range(10):
            ids = np.array([thread % 3, call % 3])
            np.testing.assert_array_equal(main(ids).numpy(), looked_up(ids))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))


def test_calls_and_launches_are_timed(gpu):
    vm = tvm.relax.VirtualMachine(lookup_library(gpu), gpu.device)
    ids = gpu.tensor(np.array([0, 1]))
    assert vm.time_evaluator("main", gpu.device, number=2, repeat=2)(ids).min > 0
    launches = vm._time_launches("main", ids)
    assert "embed" in launches[0][1] and all(seconds > 0 for *_, seconds in launches)
    with pytest.raises(InvalidInputError, match="embed"):
        vm.time_evaluator("main", gpu.device, number=1)(np.array([0, 3]))


def test_a_profile_has_no_peaks(gpu):
    vm = tvm.relax.VirtualMachine(lookup_library(gpu), gpu.device, profile=True)
    report = vm.profile("main", np.array([0, 1]))
    call = report.calls[0]
    assert "embed" in call["Sources"] and call["Device"] == f"{gpu.kind}0"
    assert call["Duration (us)"].microseconds > 0 and call["GB/s"].ratio > 0
    assert "only for a CPU" in report.table() and "peak (%)" not in report.html()


def test_control_flow_and_sizes_that_depend_on_data(gpu):
    model = parse("""(int64 most, bool go, float[3] x) => (float[3] last, float[?] totals,
        int64[1, ?] places) <float limit = {20}> {
        last, totals = Loop (most, go, x) <body = step (int64 i, bool c, float[3] v)
            => (bool more, float[3] next, float total) {
            number = Cast <to = 1> (i)
            next = Add(v, number)
            total = ReduceSum <keepdims = 0> (next)
            more = Less(total, limit) }>
        chosen = If (go) <then_branch = a () => (float[3] t) { t = Relu(x) },
                          else_branch = b () => (float[3] f) { f = Identity(x) }>
        places = NonZero(chosen) }""")
    main = main_of(tvm.compile(from_onnx(model), gpu.target), gpu)
    for most, go in [(100, True), (2, True), (0, True), (5, False)]:
        arrays = (np.array(most), np.array(go), X)
        assert_same([each.numpy() for each in main(*arrays)], run_onnxruntime(model, *arrays))


def layers(rows):
    """Each weight takes 576 bytes, and three activations are needed at once."""
    weights = np.random.default_rng(0).integers(-1, 2, (3, 144))
    listed = [f"float[12, 12] w{i} = {{{str(w.tolist())[1:-1]}}}" for i, w in enumerate(weights)]
    return parse(f"""(float[{rows}, 12] x) => (float[{rows}, 12] y) <{", ".join(listed)}> {{
        a = MatMul(x, w0)
        b = MatMul(a, w1)
        c = MatMul(b, w2)
        at = Transpose(a)
        d = MatMul(at, c)
        y = MatMul(b, d) }}""")


def test_a_model_may_be_larger_than_a_buffer_but_a_tensor_may_not(gpu):
    target = {"kind": gpu.kind, "max_buffer_bytes": 1024}
    x = np.arange(144, dtype=np.float32).reshape(12, 12) % 3
    model = layers(12)
    output = main_of(tvm.compile(from_onnx(model), target), gpu)(x)
    assert_same([output.numpy()], run_onnxruntime(model, x))
    with pytest.raises(UnsupportedError, match="takes 1440 bytes.*at most 1024"):
        tvm.compile(from_onnx(layers(30)), target)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the library is for x86-64")
def test_a_library_of_the_first_gpu_format_still_runs(gpu):
    """y = ones[ids] + thousands[ids], whose two tables of 200 need a buffer each."""
    library = tvm.runtime.load_module(Path(__file__).parents[2] / "data/opencl_v1.so")
    if gpu.kind != "opencl":
        with pytest.raises(InvalidInputError, match="compiled for opencl"):
            main_of(library, gpu)
        return
    main = main_of(library, gpu)
    assert main(np.array([3, 199])).numpy().tolist() == [3 + 3000, 199 + 199000]
    with pytest.raises(InvalidInputError, match="200"):
        main(np.array([200])).numpy()


EXIT_AND_FORK = """
import os, sys
import numpy as np
import tvm

device = tvm.device(sys.argv[1])
main = tvm.relax.VirtualMachine(tvm.runtime.load_module(sys.argv[2]), device)["main"]
ids = tvm.runtime.tensor(np.array([1, 0]), device)
output = main(ids)
if os.fork() == 0:
    for use in (output.numpy, device.sync, lambda: main(ids)):
        try:
            use()
        except tvm.error.DeviceError as error:
            print("was forked" in str(error), flush=True)
    del main, output
    os._exit(0)
assert os.wait()[1] == 0
print(output.numpy().tolist())
unfinished = [main(ids) for _ in range(5)] + [main(np.array([9]))]
"""


def test_a_fork_is_refused_and_an_exit_with_work_in_flight_is_clean(gpu, tmp_path):
    lookup_library(gpu).export_library(tmp_path / "lookup.so")
    command = [sys.executable, "-c", EXIT_AND_FORK, gpu.kind, tmp_path / "lookup.so"]
    is_emulated = cuda_emulator.load.cache_info().currsize > 0
    environment = cuda_emulator.load().environment() if is_emulated else None
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == ["True"] * 3 + [str(looked_up([1, 0]).tolist())]

import resource
import signal

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from onnx import helper
from small_models import add_constant, compiled, main_of, make_model

import tvm
from tvm import te
from tvm.driver._compile import compile_with_report
from tvm.error import InvalidInputError
from tvm.relax.frontend.onnx import from_onnx

X = np.float32([1, 2])


def scale_kernel(factor):
    a = te.placeholder((te.var("n"),), name="a")
    b = te.compute(a.shape, lambda i: a[i] * factor, name="b")
    return te.create_prim_func([a, b])


def apply(kernel):
    out = np.zeros_like(X)
    kernel(X, out)
    return out.tolist()


def test_a_kernel_is_callable_in_every_way(tmp_path):
    executable = tvm.compile(scale_kernel(2.0), target="llvm")
    executable.export_library(tmp_path / "kernel.so")
    loaded = tvm.runtime.load_module(tmp_path / "kernel.so")
    for kernel in (executable, executable["main"], executable.jit(), executable.mod, loaded):
        assert apply(kernel) == [2, 4]
    with pytest.raises(InvalidInputError, match="only kernels"):
        main_of(executable)


def test_calling_a_model_as_a_kernel_says_how_to_run_it():
    executable = compiled(add_constant, (2,), 1)
    for call in (lambda: executable(X), lambda: executable["main"](X)):
        with pytest.raises(AttributeError, match="VirtualMachine"):
            call()


def test_kernels_are_found_by_name():
    module = tvm.build(tvm.IRModule({"twice": scale_kernel(2.0), "thrice": scale_kernel(3.0)}))
    assert (apply(module["twice"]), apply(module["thrice"])) == ([2, 4], [3, 6])


def test_only_functions_compile():
    with pytest.raises(InvalidInputError, match="but was given a str"):
        tvm.compile("model.onnx")
    with pytest.raises(InvalidInputError, match="no function"):
        tvm.compile(tvm.IRModule({}))


def test_relax_build_and_the_c_target():
    executable = tvm.relax.build(from_onnx(add_constant([2], 1)), "c")
    assert_array_equal(main_of(executable)(X).numpy(), [2, 3])
    assert "tvm_0_" in executable.mod.inspect_source("c")
    with pytest.raises(InvalidInputError, match='no code in the format "ptx"'):
        executable.mod.inspect_source("ptx")


def test_equal_layers_compile_once_and_a_shared_weight_is_stored_once():
    weight = np.random.default_rng(0).standard_normal((64, 64), np.float32) / 8
    nodes = []
    for layer in range(6):
        nodes.append(helper.make_node("MatMul", [f"x{layer}", "w"], [f"product{layer}"]))
        nodes.append(helper.make_node("Relu", [f"product{layer}"], [f"x{layer + 1}"]))
    model = make_model(nodes, {"x0": ("float32", [16, 64])}, ["x6"], w=weight)
    module, report = compile_with_report(from_onnx(model), "llvm")
    assert report.kernel_count < 6 <= report.launch_count
    assert weight.nbytes <= report.constant_bytes < 2 * weight.nbytes

    expected = x = np.random.default_rng(1).standard_normal((16, 64), np.float32)
    for _ in range(6):
        expected = np.maximum(expected @ weight, 0)
    np.testing.assert_allclose(main_of(module)(x).numpy(), expected, rtol=0, atol=1e-5)


def test_compiling_twice_gives_the_same_file(tmp_path):
    for name in "ab":
        tvm.compile(from_onnx(add_constant(["n", 3], 1))).export_library(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_exporting_over_a_loaded_library_gives_the_new_model(tmp_path):
    path = tmp_path / "model.so"
    compiled(add_constant, (2,), 1).export_library(path)
    old = main_of(tvm.runtime.load_module(path))
    negate = make_model([helper.make_node("Neg", ["x"], ["y"])], {"x": ("float32", [2])}, ["y"])
    tvm.compile(from_onnx(negate)).export_library(path)
    assert_array_equal(main_of(tvm.runtime.load_module(path))(X).numpy(), [-1, -2])
    assert_array_equal(old(X).numpy(), [2, 3])


def test_a_failed_export_leaves_the_previous_file_whole(tmp_path):
    path = tmp_path / "model.so"
    compiled(add_constant, (2,), 1).export_library(path)
    replacement = compiled(add_constant, (2,), 5)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(tvm.TVMError, match="too large"):
            replacement.export_library(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [path]
    assert_array_equal(main_of(tvm.runtime.load_module(path))(X).numpy(), [2, 3])


def test_ctrl_c_stops_a_loop_that_never_ends():
    flag = helper.make_tensor_value_info("go", helper.TensorProto.BOOL, [])
    trip = helper.make_tensor_value_info("trip", helper.TensorProto.INT64, [])
    carried = helper.make_tensor_value_info("v", helper.TensorProto.FLOAT, [2])
    step = helper.make_node("Neg", ["v"], ["next"])
    outputs = [flag, helper.make_empty_tensor_value_info("next")]
    body = helper.make_graph([step], "body", [trip, flag, carried], outputs)
    loop = helper.make_node("Loop", ["trips", "", "x"], ["y"], body=body)
    model = make_model([loop], {"trips": ("int64", []), "x": ("float32", [2])}, ["y"])
    main = main_of(tvm.compile(from_onnx(model)))

    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
            main(np.array(2**62), X)
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    assert_array_equal(main(np.array(3), X).numpy(), -X)

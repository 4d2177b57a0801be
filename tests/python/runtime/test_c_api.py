"""The C API on compiled code. tests/cpp/runtime/c_api_test.cc has what needs none."""

import ctypes as c
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx.parser
import pytest

import tvm
from tvm import te
from tvm.relax.frontend.onnx import from_onnx

ROOT = Path(__file__).parents[3]
RUNTIME = next(Path(tvm._runtime.__file__).parent.rglob("libtvm_runtime.so"))
API = c.CDLL(str(RUNTIME))
API.TVMGetLastError.restype = c.c_char_p
INT, NONE, DL_TENSOR, MODULE, STRING, BYTES, ARRAY = 0, 4, 7, 9, 11, 12, 13

MODEL = """
<ir_version: 8, opset_import: ["" : 17]>
model (float[n, 3] x, float[3] w) => (float[n, 3] y, float[n, 3] z) { y = Mul(x, w) z = Neg(x) }
"""
X = np.arange(6, dtype="float32").reshape(2, 3)
W = np.array([2, -1, 0.5], "float32")


class DLTensor(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("device", c.c_int * 2),
        ("ndim", c.c_int),
        ("dtype", c.c_uint8 * 4),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    )


def sizes(values):
    return (c.c_int64 * len(values))(*values)


def borrow(array):
    strides = sizes([stride // 4 for stride in array.strides])
    tensor = DLTensor(
        array.ctypes.data, (1, 0), array.ndim, (2, 32, 1), sizes(array.shape), strides
    )
    return c.pointer(tensor)


def check(status):
    if status != 0:
        raise RuntimeError(API.TVMGetLastError().decode())


def made_by(function, *arguments):
    handle = c.c_void_p()
    check(function(*arguments, c.byref(handle)))
    return handle


def coded(value):
    """A code, and a ctypes object that keeps alive what it points to."""
    if isinstance(value, np.ndarray):
        return DL_TENSOR, borrow(value)
    if isinstance(value, bytes):
        return BYTES, c.pointer((c.c_char_p * 2)(value, len(value)))
    if isinstance(value, str):
        return STRING, c.c_char_p(value.encode())
    return (INT, value) if isinstance(value, int) else value


def call(function, *arguments):
    pairs = [coded(argument) for argument in arguments]
    values = sizes([c.cast(value, c.c_void_p).value or 0 for _, value in pairs])
    codes = (c.c_int * len(pairs))(*(code for code, _ in pairs))
    result, code = c.c_void_p(), c.c_int()
    check(API.TVMFuncCall(function, values, codes, len(pairs), c.byref(result), c.byref(code)))
    return code.value, result


def method(module, name, *arguments):
    function = made_by(API.TVMModGetFunction, module, name.encode(), 1)
    try:
        return call(function, *arguments)
    finally:
        check(API.TVMFuncFree(function))


def load(module, path, target="llvm"):
    tvm.compile(module, target=target).export_library(path)
    return made_by(API.TVMModLoadFromFile, bytes(path), b"so")


def create_executor(library, device_type=1):
    create = made_by(API.TVMFuncGetGlobal, b"tvm.graph_executor.create")
    code, executor = call(create, "{}", (MODULE, library), device_type, 0)
    assert code == MODULE
    return executor


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return load(from_onnx(onnx.parser.parse_model(MODEL)), tmp_path_factory.mktemp("c") / "m.so")


def test_a_kernel_writes_into_the_callers_buffer(tmp_path):
    x = te.placeholder((3, 2), "float32", "x")
    y = te.compute((3, 2), lambda i, j: x[i, j] + 1, "y")
    library = load(te.create_prim_func([x, y]), tmp_path / "kernel.so")
    result = np.zeros((3, 2), "float32")
    assert method(library, "main", X.T, result)[0] == NONE
    np.testing.assert_array_equal(result, X.T + 1)
    assert made_by(API.TVMModGetFunction, library, b"absent", 0).value is None
    with pytest.raises(RuntimeError, match="only kernels"):
        create_executor(library)
    check(API.TVMModFree(library))


def test_each_run_uses_the_callers_buffers(library):
    executor = create_executor(library)
    x, y, z = X.copy(), np.zeros((3, 2), "float32").T, np.zeros_like(X)
    method(executor, "load_params", bytes(tvm.runtime.save_param_dict({"w": W})))
    method(executor, "set_input_zero_copy", "x", x)
    method(executor, "set_output_zero_copy", 0, y)
    for _ in range(2):
        x += 1
        method(executor, "run")
        assert method(executor, "get_output", 1, z)[0] == NONE
        np.testing.assert_array_equal(y, x * W)
        np.testing.assert_array_equal(z, -x)

    method(executor, "set_output_zero_copy", "y", W.copy())
    with pytest.raises(RuntimeError, match=r'output "y": .*\[2, 3\].*\[3\]'):
        method(executor, "run")
    check(API.TVMModFree(executor))


def test_an_output_outlives_its_executor(library):
    executor, other = create_executor(library), create_executor(library)
    method(executor, "share_params", (MODULE, other), bytes(tvm.runtime.save_param_dict({"w": W})))
    method(executor, "set_input", 0, X)
    method(executor, "run")
    code, output = method(executor, "get_output", "y")
    check(API.TVMModFree(executor) | API.TVMModFree(other))
    result = np.zeros_like(X)
    check(API.TVMArrayCopyFromTo(output, borrow(result), None) | API.TVMArrayFree(output))
    assert code == ARRAY
    np.testing.assert_array_equal(result, X * W)


@pytest.mark.parametrize("kind", ["cuda", "vulkan"])
def test_a_model_on_a_gpu_and_its_streams(kind, tmp_path):
    if not tvm.device(kind).exist:
        pytest.skip(f"there is no {kind} device")
    device = tvm.device(kind).dlpack_device_type(), 0
    library = load(from_onnx(onnx.parser.parse_model(MODEL)), tmp_path / "m.so", kind)
    executor = create_executor(library, device[0])
    upload, compute = (made_by(API.TVMStreamCreate, *device) for _ in range(2))
    assert (upload.value is not None) == (kind == "cuda")
    x = made_by(API.TVMArrayAlloc, sizes(X.shape), 2, 2, 32, 1, *device)
    y = np.zeros_like(X)

    check(API.TVMArrayCopyFromTo(borrow(X), x, upload))
    check(API.TVMStreamStreamSynchronize(*device, upload, compute))
    check(API.TVMSetStream(*device, compute))
    method(executor, "set_input_zero_copy", "x", (ARRAY, x))
    method(executor, "set_input", "w", W)
    method(executor, "run")
    check(API.TVMSynchronize(*device, compute))
    method(executor, "get_output", 0, y)
    np.testing.assert_array_equal(y, X * W)

    check(API.TVMStreamFree(*device, upload) | API.TVMStreamFree(*device, compute))
    check(API.TVMArrayFree(x) | API.TVMModFree(executor) | API.TVMModFree(library))


def test_a_python_exception_becomes_a_message():
    tvm.register_global_func("test.c_api.divide", lambda a, b: a // b, override=True)
    divide = made_by(API.TVMFuncGetGlobal, b"test.c_api.divide")
    assert call(divide, 7, 2)[1].value == 3
    with pytest.raises(RuntimeError, match="by zero"):
        call(divide, 7, 0)


def test_the_manuals_example_runs(tmp_path):
    (source,) = re.findall(r"^```c\n(.*?)^```", (ROOT / "docs/c-api.md").read_text(), re.M | re.S)
    (tmp_path / "main.c").write_text(source)
    includes = [f"-I{ROOT}/include", f"-I{tvm.support.libinfo()['DLPACK_PATH']}/include"]
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    for command in (
        ["cc", *strict, *includes, "main.c", RUNTIME, f"-Wl,-rpath,{RUNTIME.parent}"],
        [sys.executable, ROOT / "apps/howto_deploy/export_model.py", "model.so"],
        ["./a.out"],
    ):
        subprocess.run(command, cwd=tmp_path, check=True)

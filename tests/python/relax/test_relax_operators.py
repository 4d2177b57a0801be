"""Each operator gives NumPy's or PyTorch's result, and its struct info says so beforehand."""

import functools

import numpy as np
import pytest
from relax_harness import add_function, assert_close, floats, machine, module_of, run, size, tensor

import tvm
from tvm import relax
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax import op

pytest.importorskip("torch")
from relax_table import CASES  # noqa: E402

ON_OPENCL_TOO = ("operators", "matmul", "conv2d_nhwc", "sort", "unique", "take_wrap")


@functools.cache
def compiled(target, names):
    bb = relax.BlockBuilder()
    for name in names:
        write, _, arrays = CASES[name]
        params = [tensor(f"x{i}", x.shape, x.dtype) for i, x in enumerate(arrays)]
        add_function(bb, name, params, write)
    return bb.get(), machine(bb.get(), target)


def check(name, target, names):
    mod, vm = compiled(target, names)
    _, oracle, arrays = CASES[name]
    with np.errstate(invalid="ignore"):
        expected = oracle(*arrays)
    actual = run(vm, *arrays, name=name, target=target)
    assert_close(actual, expected)
    info = mod[name].ret_struct_info
    pairs = zip(info.fields, actual, strict=True) if type(actual) is tuple else [(info, actual)]
    for field, array in pairs:
        assert (field.dtype, field.ndim) == (array.dtype.name, array.ndim)
        depends_on_data = name in ("unique", "nonzero", "dynamic_slice")
        assert depends_on_data or tuple(map(int, field.shape)) == array.shape


@pytest.mark.parametrize("name", CASES)
def test_on_the_cpu(name):
    check(name, "llvm", tuple(CASES))


@pytest.mark.parametrize("target", ["opencl"], indirect=True)
@pytest.mark.parametrize("name", ON_OPENCL_TOO)
def test_some_on_opencl(name, target):
    check(name, target, ON_OPENCL_TOO)


@pytest.mark.large
@pytest.mark.parametrize("target", ["opencl"], indirect=True)
@pytest.mark.parametrize("name", CASES)
def test_all_on_opencl(name, target):
    check(name, target, tuple(CASES))


def test_symbolic_shapes_are_inferred_in_the_users_variables():
    n, m = size("n"), size("m")
    x = tensor("x", [n, 3, m, 8])
    convolved = op.nn.conv2d(x, tensor("w", [5, 3, 3, 3]), padding=1)
    assert convolved.struct_info == relax.TensorStructInfo([n, 5, m, 8], "float32")
    assert convolved.attrs.padding == (1, 1, 1, 1)
    assert convolved.op == tvm.ir.Op.get("relax.nn.conv2d")
    assert op.reshape(x, [n, -1]).ty == relax.TensorType([n, m * 24], "float32")
    assert op.unique(x).struct_info == relax.TensorStructInfo(None, "float32", ndim=1)
    unknown = relax.Var("u", relax.TensorStructInfo(ndim=2))
    assert op.matmul(unknown, tensor("w", [4, 2])).struct_info.ndim == 2
    assert op.exp(relax.Var("v", relax.TensorStructInfo())).struct_info.ndim == -1


X, I = tensor("x", [2, 3]), tensor("i", [2, 3], "int32")  # noqa: E741
IMAGE = tensor("image", [1, 3, 4, 2])


@pytest.mark.parametrize(
    ("write", "error", "message"),
    [
        (lambda: X + I, InvalidInputError, "relax.add: .*float32.*int32"),
        (lambda: I + 0.5, InvalidInputError, "int32 cannot hold the constant 0.5"),
        (lambda: -(X > 0), InvalidInputError, "it takes numbers, but got bool"),
        (lambda: op.matmul(X, X), InvalidInputError, r"\[2, 3\] and \[2, 3\] differ"),
        (lambda: op.sum(X, 2), InvalidInputError, "relax.sum: there is no axis 2"),
        (lambda: op.sum(X, "a"), InvalidInputError, "relax.sum: axis is 'a'"),
        (lambda: op.sum(X, axes=1), InvalidInputError, "unexpected keyword argument 'axes'"),
        (lambda: op.exp([X, X]), InvalidInputError, "x must be a tensor, not a tuple of 2"),
        (lambda: op.exp(np.ones(2)), InvalidInputError, "use relax.const"),
        (lambda: op.reshape(X, [4]), InvalidInputError, "same number of elements"),
        (lambda: op.take(I, I, 0, "nan"), InvalidInputError, '"nan" needs floats'),
        (lambda: op.nn.conv2d(X, X, data_layout="NCHW4c"), UnsupportedError, "NCHW4c"),
        (lambda: op.image.grid_sample(IMAGE, IMAGE), InvalidInputError, r"grid \[batch, coord"),
        (lambda: op.layout_transform(X, lambda i, j: (i + j,)), InvalidInputError, "no inverse"),
        (lambda: op.layout_transform(X, lambda i: (i,)), InvalidInputError, "2"),
        (lambda: op.quantize(X, X, I), InvalidInputError, "a scalar or a vector"),
        (lambda: op.atan2(X, X.astype("float64")), InvalidInputError, "float32 and float64"),
        (lambda: op.median(X, [0, 1]), InvalidInputError, "one axis or none"),
        (lambda: op.slice_scatter(X, X, 0, 1, 1), InvalidInputError, "axis 0 of src"),
        (lambda: op.zeros([tvm.te.var("n")], "int8"), InvalidInputError, "n is not int64"),
        (lambda: tvm.ir.Op.get("relax.nn.rely"), UnsupportedError, "nearest is relax.nn.relu"),
    ],
)
def test_mistakes_are_named(write, error, message):
    with pytest.raises(error, match=message):
        _ = write().struct_info


@pytest.mark.parametrize("axis", [0, 1])
def test_take_gives_nan_outside_the_axis(axis):
    x, indices = floats(3, 3), np.int32([[2, 3], [-1, 0]])
    params = [tensor("x", [3, 3]), tensor("indices", [2, 2], "int32")]
    vm = machine(module_of(params, lambda bb, x, i: op.take(x, i, axis, "nan")))
    padded = np.insert(x, 3, np.nan, axis)
    assert_close(run(vm, x, indices), padded.take(indices, axis))

"""A program that relies on a tensor being changed gets that, an error or a warning."""

import warnings

import numpy as np
import pytest
from relax_harness import assert_close, device_of, machine, module_of, run, size, tensor

import tvm
from tvm.error import InvalidInputError
from tvm.relax import op
from tvm.script import tir as T


@tvm.register_global_func("test_changes.add", override=True)
def _(x, amount):
    x.copyfrom(x.numpy() + amount)


def test_a_change_to_a_parameter_reaches_the_caller(target):
    def write(bb, total, x):
        for amount in (1, 2):
            bb.emit(op.call_packed("test_changes.add", total, amount))
        return bb.emit((total, -x))

    vm = machine(module_of([tensor("total", [size("n")]), tensor("x", [2])], write), target)
    x = np.float32([1, 2])
    total = tvm.runtime.tensor(x, device_of(target))
    assert_close(run(vm, total, x, target=target), (x + 3, -x))
    assert_close(total.numpy(), x + 3)


@pytest.mark.parametrize("argument", [lambda x: x, op.exp, lambda x: op.zeros([3], "float32")])
def test_a_change_to_any_other_tensor_fails(argument, target):
    def write(bb, x, amount):
        earlier, passed = bb.emit(x + 1), bb.emit(argument(x))
        bb.emit(op.call_packed("test_changes.add", passed, n))
        return earlier + passed

    n = size("n")
    params = [tensor("x", [3]), tvm.relax.Var("amount", tvm.relax.ShapeStructInfo([n]))]
    vm, values = machine(module_of(params, write), target), np.float32([0, 1, np.nan])
    x = tvm.runtime.tensor(values, device_of(target))
    with pytest.raises(InvalidInputError, match=r"changed [23] elements of its argument 0"):
        vm["main"](x, (5,))
    assert_close(x.numpy(), values)
    assert np.isnan(run(vm, x, (0,))).tolist() == [False, False, True]


@T.prim_func
def double(x: T.Buffer((2,), "float32")):
    for i in range(2):
        x[i] = x[i] * 2


def doubled(bb, x):
    x = bb.emit(x)
    return bb.emit(op.call_tir_inplace(bb.add_func(double, "double"), [x], 0, x.ty))


def pure_call(bb, x):
    return bb.emit(op.call_pure_packed("test_changes.add", x, 1, sinfo_args=x.ty))


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda bb, x: (doubled(bb, x), x)[1], 'leaves the caller\'s "x" as it is'),
        (lambda bb, x: op.sum(doubled(bb, doubled(bb, x))), 'leaves the caller\'s "x" as it is'),
        (lambda bb, x: (doubled(bb, -x), x)[1], "changes only its result, which nothing uses"),
        (lambda bb, x: (pure_call(bb, x), x)[1], "nothing uses the result of test_changes.add"),
        (lambda bb, x: doubled(bb, doubled(bb, x)), None),
        (lambda bb, x: op.sum(doubled(bb, -x)) + pure_call(bb, x), None),
    ],
)
def test_a_change_that_is_lost_warns(write, message):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tvm.compile(module_of([tensor("x", [2])], write))
    assert [message in str(each.message) for each in caught] == [True] * bool(message)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: op.call_packed("test_changes.add", x, 1),
        lambda x: op.call_pure_packed("test_changes.add", x, 1, sinfo_args=x.ty),
    ],
)
def test_a_read_only_argument_stays_as_it_is(call):
    x = np.frombuffer(bytes(8), "float32")
    vm = machine(module_of([tensor("x", [2])], lambda bb, x: bb.emit(call(x))))
    with pytest.raises(InvalidInputError, match="read-only"):
        vm["main"](x)
    assert not x.any()


@T.prim_func
def rotate(a: T.handle, b: T.handle, c: T.handle, total: T.handle):
    n = T.int64()
    A, B = T.match_buffer(a, (n,), "float32"), T.match_buffer(b, (n,), "float32")
    C, Total = T.match_buffer(c, (n,), "float32"), T.match_buffer(total, (n,), "float32")
    for i in range(n):
        Total[i] = A[i] + B[i] + C[i]
    A[0] = B[0]
    B[0] = C[0]
    C[0] = Total[0]


def test_a_kernel_updates_several_arguments(target):
    def write(bb, *args):
        kernel = bb.add_func(rotate, "rotate")
        return op.call_tir_inplace(kernel, args, [2, -1, 0, 1], [args[0].ty] * 4)

    n = size("n")
    vm = machine(module_of([tensor(name, [n]) for name in "abc"], write), target)
    arrays = np.float32([[1, 2], [3, 4], [5, 6]])
    given = [tvm.runtime.tensor(each, device_of(target)) for each in arrays]
    assert_close(run(vm, *given), list(np.float32([[9, 6], [9, 12], [3, 2], [5, 4]])))
    assert_close([each.numpy() for each in given], list(arrays))


def test_a_packed_function_updates_a_copy(target):
    tvm.register_global_func("test_changes.negate", lambda x: x.copyfrom(-x.numpy()), True)
    tvm.get_global_func("vm.builtin.register_py_func")("flip", lambda x: x.numpy()[::-1])

    def write(bb, x):
        y = op.call_inplace_packed("test_changes.negate", x, inplace_indices=0, sinfo_args=x.ty)
        return op.call_py_func("flip", [bb.emit(y)], x.ty) + x

    x = tvm.runtime.tensor(np.float32([1, 5]), device_of(target))
    assert_close(run(machine(module_of([tensor("x", [2])], write), target), x), np.float32([-4, 4]))
    assert x.numpy().tolist() == [1, 5]

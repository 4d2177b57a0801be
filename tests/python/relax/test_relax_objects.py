"""Objects, callbacks, values of no known rank, and recursion that is not a loop."""

import gc
import weakref

import numpy as np
import pytest
from relax_harness import assert_close, device_of, floats, machine, module_of, run, tensor

import tvm
from tvm import relax
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax import op
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tir as T


class Log(list):
    pass


made = weakref.WeakValueDictionary()


@tvm.register_global_func("test_objects.new", override=True)
def _():
    log = Log()
    made[id(log)] = log
    return log


@tvm.register_global_func("test_objects.append", override=True)
def _(log, x):
    log.append(x)
    return log


@tvm.register_global_func("test_objects.joined", override=True)
def _(log, shape):
    return np.concatenate([each.numpy() for each in log]).reshape(-1, shape[1])


@tvm.register_global_func("test_objects.last", override=True)
def _(log, output):
    output.copyfrom(log[-1])


@I.ir_module
class Objects:
    @R.function
    def new():
        return R.call_pure_packed("test_objects.new", sinfo_args=R.Object)

    @R.function(pure=False)
    def step(x: R.Tensor((2,), "float32"), shape: R.Shape(["n", 2]), log: R.Object):
        n = T.int64()
        longer = R.call_packed("test_objects.append", log, x * 2, sinfo_args=R.Object)
        rows = R.call_packed(
            "test_objects.joined", longer, shape, sinfo_args=R.Tensor((n, 2), "float32")
        )
        return rows + 1, longer

    @R.function(pure=False)
    def inside(x: R.Tensor((2,), "float32")):
        log = R.call_packed("test_objects.append", Objects.new(), x, sinfo_args=R.Object)
        return (R.call_dps_packed("test_objects.last", (log,), R.Tensor((2,), "float32")),)

    @R.function
    def either(first: R.Prim("bool"), a: R.Object):
        if first:
            chosen = a
        else:
            chosen = R.null_value()
        return chosen

    @R.function
    def transposed(x: R.Tensor(["n", "m"], "int32"), y: R.Object) -> R.Tensor(["m", "n"]):
        return y

    @R.function
    def sizes(x: R.Tensor(dtype="int32")):
        return R.shape_to_tensor(R.shape_of(x)) * 2

    @R.function
    def calling(
        x: R.Tensor((2,), "float32"),
        f: R.Callable(
            [R.Tensor((2,), "float32"), R.Prim("float32")],
            R.Tuple(R.Tensor(ndim=1, dtype="float32"), R.Prim("int64"), R.Shape(ndim=2)),
        ),
        scale: R.Prim("float32"),
    ):
        y, count, shape = f(-x, scale)
        return R.reshape(y, shape) + 1, count


@pytest.fixture(scope="module", params=["default", "zero"])
def vm(request):
    return machine(relax.get_pipeline(request.param)(Objects))


def test_an_object_passes_from_call_to_call(target):
    vm, rows = machine(Objects, target), floats(3, 2)
    log = vm["new"]()
    for count, row in enumerate(rows, 1):
        result, same = vm["step"](row, (count, 2), log)
        assert same is log
        assert_close(result.numpy(), rows[:count] * 2 + 1)
    with pytest.raises(InvalidInputError, match=r"dimension 0 of .*joined is 4, but must be 9"):
        vm["step"](row, (9, 2), log)


def test_objects_last_only_as_long_as_their_call(vm):
    gc.collect()
    before, x = len(made), floats(2)
    assert_close(run(vm, x, name="inside"), (x,))
    assert vm.time_evaluator("inside", tvm.cpu(), number=2)(x).mean > 0
    assert len(made) == before


def test_an_object_keeps_its_identity(vm):
    items = [np.zeros(2)]
    assert vm["either"](True, items) is items
    assert vm["either"](False, a=items) is None
    vm.save_function("either", "saved", True, items)
    assert vm["saved"]() is items


def test_what_has_no_rank_is_checked_in_the_call(vm):
    x, y = np.zeros((1, 2), "int32"), floats(2, 1)
    assert vm["transposed"](x, y) is y
    assert_close(run(vm, x, name="sizes"), np.int64([2, 4]))
    assert_close(run(vm, np.array(1, "int32"), name="sizes"), np.int64([]))
    for bad, message in [
        (y.T, "dimension 0 of the returned value is 1, but must be 2"),
        (y[0], r"must be of rank 2, but is a tensor of float32\[1\]"),
        ("text", "must be a tensor, but is a str"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            vm["transposed"](x, bad)
    with pytest.raises(InvalidInputError, match='"x" must be of the dtype int32'):
        vm["sizes"](y)


def test_a_callback(vm):
    x, seen = floats(2), []

    def callback(given, scale):
        seen.append(given)
        return np.tile(given.numpy() * np.float32(scale), 2), 7, (2, 2)

    assert_close(run(vm, x, callback, 0.5, name="calling")[0], np.stack([1 - x / 2] * 2))
    assert vm["calling"](x * 3, callback, 1)[1] == 7
    assert_close([each.numpy() for each in seen], [-x, -x * 3])
    for bad, error, message in [
        (3, InvalidInputError, '"f" must be a function, but is a int'),
        (lambda *_: (x,), InvalidInputError, "must be a tuple of 3, but is a tuple of 1"),
        (lambda *_: (x, 0.5, (1, 2)), InvalidInputError, "must be a number of type int64"),
        (lambda y, _: (y.copyfrom(x), 0, (1, 2)), InvalidInputError, "changed 2 elements"),
        (lambda *_: {}["key"], KeyError, "key"),
    ]:
        with pytest.raises(error, match=message):
            vm["calling"](x, bad, 1)


def test_an_operator_needs_a_rank_and_a_dtype():
    x = relax.Var("x", relax.TensorStructInfo(ndim=1, dtype=""))
    with pytest.raises(UnsupportedError, match='"x", which has no rank and dtype. Annotate it'):
        tvm.compile(module_of([x], lambda bb, x: op.exp(x)))
    with pytest.raises(UnsupportedError, match="it takes tensors and numbers"):
        tvm.compile(module_of([x], lambda bb, x: op.print(x)))


def test_a_function_with_objects_may_change_a_parameter(target):
    tvm.register_global_func("test_objects.set", lambda x, pair: x.copyfrom(pair[1]), True)

    def write(bb, x, y):
        return bb.emit(op.call_packed("test_objects.set", x, relax.Tuple([y, -y])))

    x, y = tvm.runtime.empty([2], device=device_of(target)), floats(2)
    machine(module_of([tensor("x", [2]), tensor("y", [2])], write), target)["main"](x, y)
    assert_close(x.numpy(), -y)


@I.ir_module
class Recursive:
    @R.function(private=True)
    def fibonacci(n: R.Tensor((), "int32")) -> R.Tensor((), "int32"):
        if n < 2:
            result = n
        else:
            result = R.add(Recursive.fibonacci(n - 1), Recursive.fibonacci(n - 2))
        return result

    @R.function
    def main(n: R.Tensor((), "int32")):
        return Recursive.fibonacci(n) * 10

    @R.function
    def powers(x: R.Tensor(("n",), "float32"), k: R.Tensor((), "int32")) -> R.Tensor(
        ndim=1, dtype="float32"
    ):
        if R.equal(k, 0):
            result = x
        else:
            result = R.concat([x, Recursive.squared(x, k - 1)])
        return result

    @R.function(private=True)
    def squared(x: R.Tensor(("n",), "float32"), k: R.Tensor((), "int32")) -> R.Tensor(
        ndim=1, dtype="float32"
    ):
        return Recursive.powers(x * x, k)


def test_recursion(target, tmp_path):
    tvm.compile(Recursive, target).export_library(tmp_path / "recursive.so")
    vm = relax.VirtualMachine(tvm.runtime.load_module(tmp_path / "recursive.so"), device_of(target))
    assert_close(run(vm, np.int32(7)), np.int32(130))
    x = floats(2)
    assert_close(run(vm, x, np.int32(2), name="powers"), np.concatenate([x, x**2, x**4]))


def test_recursion_that_never_ends_is_an_error():
    vm, x = machine(Recursive), floats(1)
    with pytest.raises(RecursionError):
        vm["powers"](x, np.int32(-1))
    assert_close(run(vm, x, np.int32(0), name="powers"), x)

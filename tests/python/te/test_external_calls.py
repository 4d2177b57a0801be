"""Kernels that call packed functions and C functions."""

import ctypes
import shutil
import subprocess

import numpy as np
import pytest
from test_default_schedule import device_of

import tvm
from tvm import te, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.script import tir as T

BACK_ENDS = ["llvm", "c"]
C_SOURCE = """
#include <stdint.h>
void te_test_reverse(const float* from, float* to, int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] = from[count - 1 - i];
}
static int64_t calls;
int64_t te_test_next(void) { return ++calls; }
int32_t te_test_mix(int8_t a, uint16_t b, double c, const char* d) { return a + b + c + d[0]; }
"""


def register(name):
    return tvm.register_global_func(f"te_test.{name}", override=True)


def calling(name, inputs, *extra):
    return te.extern(
        inputs[0].shape,
        inputs,
        lambda ins, outs: tir.call_packed(f"te_test.{name}", *ins, *outs, *extra),
    )


def build(params, target):
    return tvm.compile(te.create_prim_func(params), target)


def test_a_callback_runs_between_kernels(target):
    seen = []

    @register("sort")
    def _(x, y, *scalars):
        seen.append((x.device, scalars))
        y.copyfrom(np.sort(x.numpy()))

    n = te.var("n")
    a = te.placeholder((2, n))
    kernel = build([a, calling("sort", [a * 2.0], n, 0.1, True, "text") + 1.0], target)
    device = device_of(target)
    x = np.float32([[3, 1, 2], [9, 8, 7]])
    y = tvm.runtime.empty((2, 3), "float32", device)
    kernel(tvm.runtime.tensor(x, device), y)
    np.testing.assert_array_equal(y.numpy(), np.sort(x * 2) + 1)
    assert seen == [(device, (3, 0.1, True, "text"))]


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_an_exported_library_calls_back_and_passes_exceptions_on(back_end, tmp_path):
    a, b = te.placeholder((3,)), te.placeholder((3,))
    build([a, b, calling(f"add_{back_end}", [a, b])], back_end).export_library(tmp_path / "a.so")
    kernel = tvm.runtime.load_module(tmp_path / "a.so")
    x, y = np.float32([1, 2, 3]), np.empty(3, "float32")
    x.flags.writeable = False
    with pytest.raises(InvalidInputError, match=f'registered as "te_test.add_{back_end}"'):
        kernel(x, x, y)

    class Refusal(Exception):
        pass

    @register(f"add_{back_end}")
    def _(*tensors):
        raise Refusal("not now")

    with pytest.raises(Refusal, match="not now"):
        kernel(x, x, y)
    register(f"add_{back_end}")(lambda p, q, out: out.copyfrom(p.numpy() + q.numpy()))
    kernel(x, x, y)
    np.testing.assert_array_equal(y, 2 * x)


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_results_of_callbacks_in_parallel_and_vector_loops(back_end):
    def element(i):
        return te.if_then_else(i % 3 == 0, tir.call_packed("te_test.square", i), -1)

    sch = tir.Schedule(te.create_prim_func([te.compute((32,), element, "B")]))
    outer, inner = sch.split(*sch.get_loops("B"), [None, 4])
    sch.parallel(outer)
    sch.vectorize(inner)
    kernel, y, asked = tvm.compile(sch.mod, back_end), np.empty(32, "int32"), []
    register("square")(lambda i: asked.append(i) or i * i)
    kernel(y)
    assert list(y) == [i * i if i % 3 == 0 else -1 for i in range(32)]
    assert sorted(asked) == list(range(0, 32, 3))

    register("square")(lambda i: 1 // (i - 6))
    with pytest.raises(ZeroDivisionError):
        kernel(y)
    register("square")(lambda i: 0.5)
    with pytest.raises(InvalidInputError, match="must be an integer"):
        kernel(y)


def test_returned_tensors_are_copied():
    a = te.placeholder((3,))
    copy = lambda ins, outs: tir.call_packed("runtime.CallAndCopy", "te_test.pair", 2, *ins, *outs)  # noqa: E731
    kernel = build([a, *te.extern([(3,), (2,)], [a], copy)], "llvm")
    x, y, z = np.float32([1, 2, 3]), np.empty(3, "float32"), np.empty(2, "float32")
    register("pair")(lambda p: (-p.numpy(), p.numpy()[1:]))
    kernel(x, y, z)
    assert (list(y), list(z)) == ([-1, -2, -3], [2, 3])
    register("pair")(lambda p: (p, p))
    with pytest.raises(InvalidInputError, match="result 1 of te_test.pair"):
        kernel(x, y, z)


@pytest.fixture(scope="module")
def c_library(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    path = tmp_path_factory.mktemp("c") / "functions.so"
    command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", path]
    subprocess.run(command, input=C_SOURCE, text=True, check=True)
    return ctypes.CDLL(str(path), ctypes.RTLD_GLOBAL)


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_c_functions(c_library, back_end):
    n = te.var("n")
    a = te.placeholder((n,))
    roots = te.compute((n,), lambda i: tir.call_pure_extern("float32", "cbrtf", a[i]))
    reverse = te.extern(
        (n,),
        [roots],
        lambda ins, outs: tir.call_extern("", "te_test_reverse", *ins, *outs, n.astype("int64")),
    )
    next_number = lambda: tir.call_extern("int64", "te_test_next")  # noqa: E731
    gaps = te.compute((n,), lambda i: te.abs(next_number() - next_number()))
    narrow = tir.const(-3, "int8"), tir.const(60000, "uint16"), tir.const(2, "float64")
    mixed = te.compute((), lambda: tir.call_extern("int32", "te_test_mix", *narrow, "A"))
    x = np.float32([1, 8, 27])
    y, z, total = np.empty_like(x), np.zeros(3, "int64"), np.zeros((), "int32")
    build([a, reverse, gaps, mixed], back_end)(x, y, z, total)
    np.testing.assert_allclose(y, [3, 2, 1], rtol=1e-6)
    assert list(z) == [1, 1, 1]
    assert total == -3 + 60000 + 2 + ord("A")


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_a_missing_c_function_is_named(back_end):
    b = te.compute((1,), lambda i: tir.call_extern("int32", 'no "such" function'))
    with pytest.raises(InvalidInputError, match='no C function "no "such" function"'):
        build([b], back_end)(np.empty(1, "int32"))


def test_an_extern_of_statements(target):
    def reverse(ins, outs):
        builder = tir.ir_builder.create()
        source, result = builder.buffer_ptr(ins[0]), builder.buffer_ptr(outs[0])
        with builder.for_range(0, n, name="i") as i:
            result[i] = source[n - 1 - i]
        return builder.get()

    n = te.var("n")
    a = te.placeholder((n,))
    x, y = (tvm.runtime.tensor(np.float32([1, 2, 3]), device_of(target)) for _ in "xy")
    build([a, te.extern((n,), [a + 1.0], reverse)], target)(x, y)
    assert list(y.numpy()) == [4, 3, 2]


def test_a_script_calls_in_a_loops_condition():
    @T.prim_func
    def drain(total: T.Buffer((1,), "int32")):
        while T.call_packed("te_test.pop") > 0:
            total[0] += 1
        T.call_packed("te_test.double", total)

    left = [7, 0, 5, 5]
    register("pop")(left.pop)
    register("double")(lambda x: x.copyfrom(x.numpy() * 2))
    total = np.int32([10])
    tvm.compile(drain, "llvm")(total)
    assert (total[0], left) == (24, [7])


def test_an_extern_over_declared_buffers():
    n = te.var("n")
    a, source, result = te.placeholder((n,)), *(tir.decl_buffer((n,), "float32") for _ in "ab")
    b = te.extern(
        (n,),
        [a],
        lambda ins, outs: tir.call_packed("te_test.negate", source, result),
        in_buffers=[source],
        out_buffers=[result],
    )
    register("negate")(lambda x, y: y.copyfrom(-x.numpy()))
    y = np.empty(2, "float32")
    build([a, b], "llvm")(np.float32([1, 2]), y)
    assert list(y) == [-1, -2]


def test_calls_are_printed_and_parsed_back():
    a = te.placeholder((te.var("n"), 2))
    b = te.compute(a.shape, lambda i, j: tir.call_pure_extern("float32", "ldexpf", a[i, j], 3))
    func = te.create_prim_func([a, calling("any", [b], 0.1, 4, "text")])
    tvm.ir.assert_structural_equal(tvm.script.from_source(func.script()), func)


def test_mistakes_are_named():
    x = te.var("x", "float32")
    assert tvm.ir.structural_equal(tir.call_intrin("float32", "tir.exp", x), te.exp(x))
    with pytest.raises(UnsupportedError, match='no intrinsic "tir.mine"'):
        tir.call_intrin("float32", "tir.mine", x)
    with pytest.raises(InvalidInputError, match="needs the name of a function"):
        tir.call_packed(x)
    with pytest.raises(InvalidInputError, match="must give a statement or a call"):
        te.extern((1,), [te.placeholder((1,))], lambda ins, outs: None)
    half = te.compute((1,), lambda i: tir.call_pure_extern("float16", "f", i))
    with pytest.raises(UnsupportedError, match="cannot take or return a float16"):
        build([half], "llvm")

"""Jumps, results and calls between PrimFuncs. Python runs the same text for the expected values."""

import textwrap
from types import SimpleNamespace

import numpy as np
import pytest

import tvm
from tvm.error import InvalidInputError, UnsupportedError
from tvm.script import from_source

JUMPS = {
    "breaks": """
        for i in range(2, n, 3):
            for j in range(8):
                if A[j] == i:
                    break
                B[j] += i
            if B[1] > 20:
                break
            B[7] += 100
    """,
    "continues": """
        for i in range(8):
            if A[i] % 2 == 0:
                if i > 4:
                    continue
                B[i] = 7
            elif i == n:
                break
            B[i] += A[i]
    """,
    "in_a_while": """
        k = 0
        while A[k] != n:
            k += 1
            if k == 8:
                break
            if A[k] > 4:
                continue
            B[k] = k
    """,
    "limit_is_read_once": """
        B[0] = n
        for i in range(B[0]):
            B[0] += 1
            if i == 5:
                break
    """,
    "returns": """
        if n == 0:
            return
        for i in range(8):
            for j in range(i):
                if A[i] + A[j] == n:
                    return
                B[j] += 1
            B[i] -= 10
        B[0] = 99
    """,
}
A = np.int32([3, 8, 5, 2, 9, 4, 6, 1])


def definition(name, body, result=""):
    parameters = 'A: T.Buffer((8,), "int32"), B: T.Buffer((8,), "int32"), n: T.int32'
    lines = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    return f"@T.prim_func\ndef {name}({parameters}){result}:\n{lines}\n"


def module(text):
    return from_source(
        "@I.ir_module\nclass Module:\n" + textwrap.indent(textwrap.dedent(text), " ")
    )


def in_python(text, name):
    names = {"T": SimpleNamespace(prim_func=lambda f: f, Buffer=lambda *_: None, int32=None)}
    exec(text, names)
    return names[name]


def test_jumps():
    texts = {name: definition(name, body) for name, body in JUMPS.items()}
    search = "for i in range(8):\n if A[i] == n:\n  return i\nreturn -1"
    texts["search"] = definition("search", search, " -> T.int32")
    endless = "x = n\nwhile True:\n x += 1\n if x % 7 == 0:\n  return x"
    texts["endless"] = definition("endless", endless, " -> T.int32")
    decided = "if 1 < 2:\n if n > 3:\n  return 1\n else:\n  return 2"
    texts["decided"] = definition("decided", decided, " -> T.int32")
    mod = module("".join(texts.values()))
    tvm.ir.assert_structural_equal(from_source(mod.script()), mod)
    library = tvm.compile(mod, "llvm")
    for name, text in texts.items():
        for n in range(20):
            ours, expected = np.zeros((2, 8), "int32")
            assert library[name](A, ours, n) == in_python(text, name)(A, expected, n), (name, n)
            assert ours.tolist() == expected.tolist(), (name, n)


RESULTS = """
    @T.prim_func
    def is_small(x: T.int32) -> T.bool:
        return x < 10

    @T.prim_func
    def wrapped(x: T.int32) -> T.int8:
        return x

    @T.prim_func
    def third(x: T.float32) -> T.float16:
        return x / 3

    @T.prim_func
    def total(a: T.handle) -> T.float64:
        n = T.int64()
        A = T.match_buffer(a, (n,), "int32")
        sum = T.float64(0)
        for i in range(n):
            sum += A[i]
        return sum
"""


@pytest.mark.parametrize("target", ["llvm", "c"])
def test_results(target):
    library = tvm.compile(module(RESULTS), target)
    assert library["is_small"](9) is True and library["is_small"](10) is False
    assert library["wrapped"](200) == -56
    assert library["third"](1.0) == float(np.float16(1 / 3))
    assert library["total"](A) == A.sum()


CALLS = """
    @T.prim_func(private=True)
    def square(x: T.float32) -> T.float32:
        y = x * x
        return y

    @T.prim_func(private=True)
    def steps(start: T.int32) -> T.int32:
        x = start + 0
        for count in range(100):
            if x == 1:
                return count
            x = x // 2 if x % 2 == 0 else 3 * x + 1
        return -1

    @T.prim_func(private=True)
    def add(address: T.handle("float32"), value: T.float32):
        X = T.decl_buffer((1,), "float32", data=address)
        X[0] += value

    @T.prim_func(private=True)
    def scale(x: T.handle, factor: T.float32):
        n = T.int64()
        X = T.match_buffer(x, (n,), "float32")
        for i in range(n):
            X[i] *= factor

    @T.prim_func
    def main(A: T.Buffer((8,), "int32"), B: T.Buffer((8, 3), "float32")):
        for i in LOOP:
            B[i, 0] = Module.steps(A[i]) - Module.steps(i + 1)
            B[i, 1] = Module.square(A[i]) if i > 2 else 0.0
            B[i, 2] = 1
            Module.scale(B[i, 1:3], B[i, 1] + 2)
            Module.scale(B[i, 0:1], 2)
            if i == 3:
                continue
            ADD
"""


@pytest.mark.parametrize("kind", ["llvm", "opencl"])
def test_calls(kind):
    if not (device := tvm.device(kind)).exist:
        pytest.skip(f"there is no {kind} device")
    loop = "T.parallel(8)" if kind == "llvm" else "T.thread_binding(8, 'threadIdx.x')"
    add = "Module.add(T.address_of(B[i, 2]), 0.5)" if kind == "llvm" else "B[i, 2] += 0.5"
    text = CALLS.replace("LOOP", loop).replace("ADD", add)
    mod = module(text)
    assert "steps" not in mod
    result = tvm.runtime.empty((8, 3), "float32", device)
    tvm.compile(mod["main"], kind)(tvm.runtime.tensor(A, device), result)

    collatz = np.array([0, 0, 1, 7, 2, 5, 8, 16, 3, 19])
    squares = np.where(np.arange(8) > 2, A * A, 0)
    last = squares + 2 + 0.5 * (np.arange(8) != 3)
    expected = [2 * (collatz[A] - collatz[1:9]), squares * (squares + 2), last]
    np.testing.assert_array_equal(result.numpy().T, expected)


def test_a_callee_passes_its_buffer_on():
    text = """
        @T.prim_func(private=True)
        def clear(X: T.Tensor((2, 2), T.f32)):
            count = T.bind(T.call_packed("control.count", X))
            T.call_extern("handle", "memset", X, 0, T.i64(count))

        @T.prim_func
        def main(A: T.Buffer((3, WIDTH))):
            Module.clear(A[1:3, 0:2])
    """
    tvm.register_global_func("control.count", lambda x: int(x.numpy().sum()), override=True)
    tvm.compile(module(text.replace("WIDTH", "2")))(values := np.float32([[9, 9], [1, 1], [1, 5]]))
    assert values.tolist() == [[9, 9], [0, 0], [1, 5]]
    with pytest.raises(UnsupportedError, match="X may have gaps"):
        module(text.replace("WIDTH", "3"))


@pytest.mark.parametrize(
    ("body", "result", "message"),
    [
        ("break", "", "must stand in a loop"),
        ("for i, j in T.grid(2, 2): break", "", "T.grid"),
        ("for i in T.parallel(2): break", "", "run at once"),
        ("for i in T.vectorized(2): return", "", "run at once"),
        ("if n > 0: return 1", " -> T.int32", "may end here"),
        ("for i in range(n): return 1", " -> T.int32", "may end here"),
        ("while True:\n if n > 0: break\n return 1", " -> T.int32", "may end here"),
        ("for i in T.parallel(2): T.ret(1)", "", "run at once"),
        ("T.ret(1)\nreturn 2", " -> T.int32", "has a result already"),
        ("T.ret(A[0:2])", "", "can return one number"),
        ("if n > 0: return\nreturn 1", " -> T.int32", "needs a value"),
        ("Module.main(A, B, n)", "", "calls itself"),
        ("Module.other(A, B)", "", "missing a required argument"),
        ("Module.other(A[0:4], B, n)", "", "does not match"),
        ("Module.other(A, B, A.data)", "", "n is int32"),
        ("Module.other(n, B, n)", "", "A is a buffer"),
        ("while Module.other(A, B, n) > 0: pass", "", "condition of a while"),
        ("B[0] = 1 if n > 0 else Module.other(A, B, n)", "", "one side of a choice"),
    ],
)
def test_mistakes(body, result, message):
    other = definition("other", "B[0] = n\nreturn A[0]", " -> T.int32")
    with pytest.raises((InvalidInputError, UnsupportedError), match=message):
        module(definition("main", body, result) + other)


@pytest.mark.skipif(tvm.support.libinfo()["USE_OPENCL"] == "OFF", reason="USE_OPENCL is OFF")
def test_a_result_needs_the_cpu_and_its_own_type():
    func = module(RESULTS)["wrapped"]
    with pytest.raises(UnsupportedError, match="cannot return a value"):
        tvm.compile(func, "opencl")
    marked = from_source(definition("main", "pass")).with_attrs(func.attrs)
    with pytest.raises(InvalidInputError, match="needs a last parameter of shape"):
        tvm.compile(marked, "llvm")

"""Whatever is printed or saved is read back as the same program."""

import copy
import math
import pickle
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import script_programs
from script_programs import CPU, GPU

import tvm
from tvm import _compiler, te, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.ir import assert_structural_equal, load_json, save_json, structural_equal, structural_hash
from tvm.script import from_source


def check(node, context=""):
    text = node.script()
    for read in (from_source(text), load_json(save_json(node))):
        assert structural_equal(read, node), f"{context}\n{text}\n{read.script()}"
        assert structural_hash(read) == structural_hash(node)


@contextmanager
def checking_each_pass():
    _compiler.observe_passes(True)
    try:
        yield
    finally:
        results = _compiler.observe_passes(False)
    assert len(results) > 10
    for name, func in {structural_hash(func): (name, func) for name, func in results}.values():
        check(func, f"after {name}")


def check_listing(library):
    """The listing has the host's functions as they are at last, and the GPU's kernels."""
    for text in library.mod.inspect_source("tir").split("@T.prim_func")[1:]:
        func = from_source("@T.prim_func" + text)
        check(func)


def require(target):
    kind = tvm.target.Target(target).kind.name
    if kind != "llvm" and tvm.support.libinfo()[f"USE_{kind.upper()}"] == "OFF":
        pytest.skip(f"this build has no {kind}")


def test_written_and_scheduled_programs():
    check(tvm.IRModule({name: program.func for name, program in (CPU | GPU).items()}))
    for on_gpu in (False, True):
        for sch in script_programs.scheduled_mm_relu(on_gpu):
            check(sch.mod)


@pytest.mark.parametrize(
    ("programs", "target"), [(CPU, "llvm"), (GPU, "opencl")], ids=["cpu", "gpu"]
)
def test_each_pass(programs, target):
    require(target)
    with checking_each_pass():
        module = tvm.IRModule({name: program.func for name, program in programs.items()})
        check_listing(tvm.compile(module, target))


def model(text):
    import onnx.parser

    from tvm.relax.frontend.onnx import from_onnx

    return from_onnx(onnx.parser.parse_model('<ir_version: 9, opset_import: ["" : 20]>' + text))


MODELS = {
    "classifier": """g (float[n, 8] x, float[8, 5] w) => (float[n, 5] y) {
        p = MatMul(x, w)
        y = Softmax(p) }""",
    "convolution": """g (float[1, 4, 9, 9] x, float[8, 4, 3, 3] w) => (float[1, 8, 4, 4] y) {
        c = Conv<pads=[1, 1, 1, 1]>(x, w)
        r = Gelu(c)
        y = MaxPool<kernel_shape=[2, 2], strides=[2, 2]>(r) }""",
    "halves": """g (float16[64, 64] x, int64[n] at, float16[64] s) => (float16[n, 64] y) {
        p = MatMul(x, x)
        e = Gather(p, at)
        y = LayerNormalization(e, s) }""",
    "integers": """g (uint8[5, 16] x, int8[16, 8] w, int64[1] k) => (int32[5, m] y, int64[5, m] i) {
        p = MatMulInteger(x, w)
        d = Mod(p, p)
        y, i = TopK(d, k) }""",
    "attention": """g (float[2, n, 16] q, float[2, 16, n] k) => (float[2, n, 16] y) {
        s = MatMul(q, k)
        p = Softmax(s)
        o = MatMul(p, q)
        y = Sin(o) }""",
}


@pytest.mark.parametrize("target", ["llvm", "opencl", "cuda -arch=sm_80"])
@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.large] * (name != "integers")) for name in MODELS],
)
def test_each_pass_of_default_kernels(name, target):
    require(target)
    with checking_each_pass():
        check_listing(tvm.compile(model(MODELS[name]), target))


def test_awkward_expressions_and_names():
    out = tir.decl_buffer((4,), "float32", "T")
    x, n, other = te.var("if", "float32"), tir.SizeVar("x y", "int64"), te.var("x y", "uint64")
    chain = shared = x
    for _ in range(700):
        chain = tir.exp(x - chain)
    for _ in range(60):
        shared = shared * shared
    two, three = tir.const(2, "int64"), tir.const(3, "int64")
    values = [chain, shared, math.nan, -math.inf, 7.038531e-26, -x, other + (2**64 - 1)]
    values += [tir.Select(x < 0, two, three) // n, tir.Let(n2 := te.var("n"), -1, n2 * n2)]
    stores = [tir.BufferStore(out, value, [0]) for value in values]
    scoped = tir.LetStmt(te.var("range"), 1, tir.Evaluate(two))
    loops = [
        tir.For(tir.Var("i", "int64"), start, extent, 0, tir.SeqStmt([]))
        for start in (two, n)
        for extent in (0, 3, n, n - start, n + 1 - start)
    ]
    body = tir.SeqStmt([scoped, *stores, *loops, tir.AssertStmt(n > 0, '{} "\n')])
    func = tir.PrimFunc([out, x, n, other], body, attrs={"a\n": "é"})
    check(tvm.IRModule({"a.b": func, "a_b": func.with_attr("global_symbol", "c"), "def": func}))


def test_a_view_of_a_text():
    source = """@T.prim_func
def main(B: T.Buffer((1,), "uint8")):
    letters = T.decl_buffer((2,), "uint8", data=T.StringImm("ab"))
    rest = T.decl_buffer((1,), "uint8", data=T.StringImm("ab"), elem_offset=1)
    B[0] = letters[1] + rest[0]"""
    check(from_source(source))


def test_free_variables():
    x, y, wide = te.var("x"), te.var("y"), te.var("z", "int64")
    assert not structural_equal(x + 1, y + 1)
    assert structural_equal(x + 1, y + 1, map_free_vars=True)
    assert not structural_equal(x * x, x * y, map_free_vars=True)
    assert not structural_equal([x, x], [x, y], map_free_vars=True)
    assert not structural_equal(x, wide, map_free_vars=True)
    body = CPU["symbolic"].func.body
    assert not structural_equal(body, loaded := load_json(save_json(body)))
    assert_structural_equal(body, loaded, map_free_vars=True)


def test_pickles_and_copies():
    func = CPU["mm_relu"].func
    for node in (func, tvm.IRModule({"main": func}), func.body, te.var("x") * 2):
        assert_structural_equal(pickle.loads(pickle.dumps(node)), node, map_free_vars=True)
        assert_structural_equal(copy.deepcopy(node), node)
        assert_structural_equal(copy.copy(node), node)


def test_a_file_of_version_1_still_runs():
    text = (Path(__file__).parents[2] / "data" / "module_v1.json").read_text()
    a, b = np.arange(6, dtype="float32").reshape(2, 3), np.empty(2, "float32")
    tvm.compile(load_json(text), "llvm")["symbolic"](a, b)
    np.testing.assert_array_equal(b, a[:, 1:].sum(1))
    with pytest.raises(UnsupportedError, match="version 2"):
        load_json(text.replace('"version":1', '"version":2'))
    with pytest.raises(InvalidInputError, match="as TVMScript"):
        load_json('{"root": 1, "nodes": []}')

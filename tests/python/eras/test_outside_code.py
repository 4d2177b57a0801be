"""A user's own code in a kernel: te's tensor intrinsics, imported LLVM IR and lowering rules."""

import numpy as np
import pytest

import tvm
from tvm import te, tir
from tvm.compat import _lowering_rules
from tvm.contrib import clang
from tvm.error import InvalidInputError, UnsupportedError
from tvm.script import from_source
from tvm.tir import ScheduleError

X = np.random.default_rng(0).random((8, 12), "float32")
DOUBLE = "define float @twice(float %x) {\n %y = fadd float %x, %x\n ret float %y\n}"

needs_llvm = pytest.mark.skipif(
    tvm.support.libinfo()["USE_LLVM"] == "OFF", reason="USE_LLVM is OFF"
)
needs_clang = pytest.mark.skipif(not clang.find_clang(required=False), reason="there is no clang")


def result_of(func, shape=X.shape):
    result = np.full(shape, np.nan, "float32")
    tvm.build(func, target="llvm")(X, result)
    return result


def elementwise(function):
    x = te.placeholder(X.shape)
    return x, te.compute(X.shape, lambda i, j: function(x[i, j]), name="y")


def script_importing(source):
    return f"""
@T.prim_func
def main(A: T.Buffer((8, 12)), B: T.Buffer((8, 12))):
    for i in T.serial(8, annotations={{"pragma_import_llvm": {source!r}}}):
        for j in range(12):
            B[i, j] = T.call_pure_extern("float32", "twice", A[i, j])
"""


@needs_llvm
def test_each_way_to_import(tmp_path):
    x, y = elementwise(lambda value: tir.call_pure_extern("float32", "twice", value))
    (path := tmp_path / "twice.ll").write_text(DOUBLE)
    s = te.create_schedule(y.op)
    s[y].pragma(y.op.axis[0], "import_llvm", str(path))
    s[y].vectorize(s[y].split(y.op.axis[1], 4)[1])
    sch = tir.Schedule(te.create_prim_func([x, y]))
    sch.annotate("y", "pragma_import_llvm", DOUBLE)
    sch.parallel(sch.get_loops("y")[0])
    functions = {
        "stage": tvm.lower(s, [x, y])["main"],
        "printed": from_source(sch.mod.script())["main"],
        "script": from_source(script_importing(DOUBLE)),
    }
    library = tvm.compile(tvm.IRModule(functions), "llvm")
    for name in functions:
        library[name](X, result := np.empty_like(X))
        np.testing.assert_array_equal(result, 2 * X)


@needs_llvm
def test_imports_that_are_refused():
    with pytest.raises(InvalidInputError, match="reads no file"):
        from_source(script_importing("twice.ll"))
    with pytest.raises(InvalidInputError, match="cannot read import_llvm"):
        tvm.compile(from_source(script_importing("twice")), "llvm")
    with pytest.raises(UnsupportedError, match="import"):
        tvm.compile(from_source(script_importing(DOUBLE)), "c")


@needs_llvm
def test_imports_that_llvm_has_no_instructions_for():
    assembly = DOUBLE.replace("ret ", 'call void asm sideeffect "nonsense", ""()\n ret ')
    with pytest.raises(UnsupportedError, match="nonsense"):
        tvm.compile(from_source(script_importing(assembly)), "llvm")
    foreign = DOUBLE.replace("fadd float %x, %x", "call float @llvm.nvvm.sqrt.f(float %x)")
    foreign += "\ndeclare float @llvm.nvvm.sqrt.f(float)"
    with pytest.raises(InvalidInputError, match=r"uses llvm\.nvvm\.sqrt"):
        tvm.compile(from_source(script_importing(foreign)), "llvm")


@needs_llvm
def test_an_intrinsic_of_an_extension_that_the_target_lacks():
    vector = "<16 x float>"
    reciprocal = f"""
declare {vector} @llvm.x86.avx512.rcp14.ps.512({vector}, {vector}, i16)
define float @twice(float %x) {{
  %v = insertelement {vector} zeroinitializer, float %x, i32 0
  %r = call {vector} @llvm.x86.avx512.rcp14.ps.512({vector} %v, {vector} %v, i16 -1)
  %y = extractelement {vector} %r, i32 0
  ret float %y
}}"""
    func, target = from_source(script_importing(reciprocal)), "llvm -mtriple=x86_64-linux-gnu"
    for _ in range(2):
        with pytest.raises(UnsupportedError, match="only the extensions that the target has"):
            tvm.compile(func, f"{target} -mcpu=x86-64-v3")
    assert "vrcp14ps" in tvm.build(func, f"{target} -mcpu=x86-64-v4").inspect_source("asm")


def test_a_parameter_has_no_strides_but_its_real_ones():
    func = from_source(f"""
@T.prim_func
def second_row(A: T.Buffer({X.shape}, strides=[16, 1]), B: T.Buffer((12,))):
    T.call_extern("handle", "memcpy", B.data, A.access_ptr("r", offset=A.strides[0]), T.int64(48))
""")
    np.testing.assert_array_equal(result_of(func, (12,)), X[1])
    padded, nothing = tir.decl_buffer(X.shape, strides=[16, 1]), tir.Evaluate(0)
    tir.PrimFunc([tir.decl_buffer(X.shape, strides=[12, 1])], nothing)
    with pytest.raises(UnsupportedError, match="dense tensor"):
        tir.PrimFunc([padded], nothing)
    with pytest.raises(UnsupportedError, match="dense tensor"):
        te.extern((1,), [te.placeholder(X.shape)], lambda *_: nothing, in_buffers=[padded])


def row_sums(rows, terms, parts, stride=None):
    """An intrinsic that doubles its terms, so that a test can tell that it ran."""
    x, k = te.placeholder((rows, terms)), te.reduce_axis((0, terms))
    y = te.compute((rows,), lambda i: te.sum(x[i, k], axis=k))
    tile = tir.decl_buffer(x.shape, strides=[stride or te.var("stride"), 1], offset_factor=1)

    def statements(ins, outs):
        addresses = outs[0].access_ptr("w"), ins[0].access_ptr("r")
        calls = [
            tir.call_extern("int32", "sum", *addresses, rows, terms, tile.strides[0], keeps)
            for keeps in (0, 1)
        ]
        return (calls[0], None, calls[1]) if parts == 3 else calls[0]

    return te.decl_tensor_intrin(y.op, statements, binds={x: tile})


@pytest.fixture(scope="module")
def sum_in_llvm():
    return clang.create_llvm("""
        extern "C" int sum(float* y, const float* x, int rows, int terms, int stride, int keeps) {
          for (int i = 0; i < rows; ++i) {
            if (!keeps) y[i] = 0;
            for (int k = 0; k < terms; ++k) y[i] += 2 * x[i * stride + k];
          }
          return 0;
        }""")


def tensorized_sums(terms, intrinsic, code):
    x, k = te.placeholder(X.shape), te.reduce_axis((0, 12))
    y = te.compute((8,), lambda i: te.sum(x[i, k], axis=k))
    s = te.create_schedule(y.op)
    outer, inner = s[y].split(y.op.axis[0], 4)
    if terms < 12:
        s[y].reorder(s[y].split(k, terms)[0], inner)
    s[y].tensorize(inner, intrinsic)
    s[y].pragma(outer, "import_llvm", code)
    return tvm.lower(s, [x, y])


@needs_llvm
@needs_clang
@pytest.mark.parametrize(("terms", "parts"), [(12, 1), (3, 3)])
def test_tensorize(sum_in_llvm, terms, parts):
    mod = tensorized_sums(terms, row_sums(4, terms, parts), sum_in_llvm)
    np.testing.assert_allclose(result_of(mod, 8), 2 * X.sum(1), rtol=1e-6)


@needs_llvm
@needs_clang
def test_intrinsics_that_do_not_fit(sum_in_llvm):
    with pytest.raises(ScheduleError, match=r"must give \(body, reset, update\)"):
        tensorized_sums(3, row_sums(4, 3, parts=1), sum_in_llvm)
    with pytest.raises(ScheduleError, match="tensorize"):
        tensorized_sums(3, row_sums(4, 4, parts=3), sum_in_llvm)
    with pytest.raises(InvalidInputError, match="has no stride 3"):
        result_of(tensorized_sums(3, row_sums(4, 3, parts=3, stride=3), sum_in_llvm), 8)
    with pytest.raises(InvalidInputError, match="undeclared"):
        clang.create_llvm("int f() { return g; }")


def test_a_packed_function_gets_only_dense_tiles():
    tvm.register_func("eras.negate_tile", lambda x, y: y.copyfrom(-x.numpy()) and None, True)

    def lowered(rows):
        x = te.placeholder((rows, 4))
        y = te.compute(x.shape, lambda i, j: -x[i, j])
        intrinsic = te.decl_tensor_intrin(
            y.op,
            lambda ins, outs: tir.call_packed("eras.negate_tile", *ins, *outs),
            default_buffer_params={"strides": [te.var("stride"), 1]},
        )
        x, y = elementwise(lambda value: -value)
        s = te.create_schedule(y.op)
        s[y].tensorize(s[y].tile(*y.op.axis, rows, 4)[2], intrinsic)
        return tvm.lower(s, [x, y])

    np.testing.assert_array_equal(result_of(lowered(1)), -X)
    with pytest.raises(ScheduleError, match="is not dense"):
        lowered(2)


def test_lowering_rules(monkeypatch):
    monkeypatch.setattr(_lowering_rules, "_rules", {})
    monkeypatch.setattr(_lowering_rules, "_added", {})
    tvm.ir.register_op_attr("tir.cube", "TCallEffectKind", tir.CallEffectKind.Pure)
    tensors = elementwise(lambda x: tir.call_intrin("float32", "tir.cube", te.exp(x)) + te.sqrt(x))
    func = te.create_prim_func(tensors)
    with pytest.raises(InvalidInputError, match='takes "tir.cube" on llvm'):
        result_of(func)

    register = tvm.ir.register_intrin_lowering
    register("tir.cube", "default", f=lambda call: call.args[0] * call.args[0] * call.args[0])
    register("tir.exp", "llvm", f=lambda call: 1 + call.args[0], level=99)
    register("tir.exp", "llvm", f=lambda call: call.args[0], level=11)
    register("tir.sqrt", "cuda", f=lambda call: call.args[0])
    np.testing.assert_allclose(result_of(func), (1 + X) ** 3 + np.sqrt(X), rtol=1e-6)
    with pytest.raises(UnsupportedError, match="no intrinsic"):
        register("tir.sigmoid", "llvm", f=lambda call: call)

"""`@R.function` computes what NumPy does, and whatever Relax prints parses back."""

import re
from typing import TypeVar

import numpy as np
import pytest
import relax_models
from relax_harness import assert_close, floats, machine, module_of, run, size, tensor
from relax_models import assert_round_trips

import tvm
from tvm import relax, tir
from tvm.error import InvalidInputError
from tvm.relax.frontend.onnx import from_onnx
from tvm.script import from_source
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tir as T

WEIGHT = floats(4, 6)
rows = TypeVar("rows")


@tvm.register_global_func("test_script.triple", override=True)
def _(x, out):
    out.copyfrom(x.numpy() * 3)


@tvm.register_global_func("test_script.reversed", override=True)
def _(x):
    return tvm.runtime.tensor(x.numpy()[::-1].copy())


@R.macro
def squared_difference(a, b):
    difference = a - b
    return difference * difference


@I.ir_module
class Everything:
    @T.prim_func(private=True)
    def add_one(a: T.handle, b: T.handle):
        n = T.int64()
        A, B = T.match_buffer(a, (n, 6)), T.match_buffer(b, (n, 6))
        for i, j in T.grid(n, 6):
            with T.block("add_one"):
                vi, vj = T.axis.remap("SS", [i, j])
                B[vi, vj] = A[vi, vj] + T.float32(1)

    @R.function
    def layers(x: R.Tensor(("n", 4), "float32")) -> R.Tensor(("n * 3",), "float32"):
        """A docstring."""
        R.func_attr({"num_input": 1})
        n = T.int64()
        cls = Everything
        with R.dataflow():
            y = R.nn.relu(R.matmul(x, R.const(WEIGHT)))
            y = R.call_tir(cls.add_one, (y,), out_sinfo=R.Tensor((n, 6), "float32"))
            left, right = cls.halves(y)
            y: R.Tensor((n, 3), "float32") = squared_difference(left, right)
            y += R.const(1, "float32")
            flat = R.reshape(y, (n * 3,))
            R.output(flat)
        return flat

    @R.function(private=True)
    def halves(x: R.Tensor(("m", 6), "float32")):
        parts = R.split(x, 2, axis=1)
        return (parts[0], parts[1] * 2.0)

    @R.function
    def branches(flag: R.Tensor((), "bool"), x: R.Tensor((rows,), "float32")):
        if flag:
            doubled = x + x
            y = R.exp(doubled)
        elif R.sum(x) > 0:
            y = x
        else:
            y = -x
        return y

    @R.function
    def distinct(x: R.Tensor(ndim=1, dtype="int32"), count: R.Prim("int64")):
        m = T.int64()
        values = R.match_cast(R.unique(x), R.Tensor((m,), "int32"))

        @R.function
        def shifted(by: R.Tensor((), "int32")) -> R.Tensor((m,), "int32"):
            return values + by

        return shifted(R.const(10)), R.shape([m, m * 2]), count

    @R.function(pure=False)
    def packed(x: R.Tensor((3,), "float32"), shape: R.Shape(["a", "b"])):
        a, b = T.int64(), T.int64()
        R.assert_op(R.prim_value(a < b), format="{} is too large", format_args=[a])
        y = R.call_dps_packed("test_script.triple", (x,), out_ty=R.Tensor((3,), "float32"))
        z = R.call_pure_packed("test_script.reversed", y, ty_args=R.Tensor((3,), "float32"))
        return z, R.zeros(shape, "int8")


def test_a_module_with_everything():
    assert_round_trips(Everything)
    assert relax.analysis.well_formed(Everything)
    vm, x = machine(Everything), floats(5, 4)
    y = np.maximum(x @ WEIGHT, 0) + 1
    assert_close(run(vm, x, name="layers"), ((y[:, :3] - 2 * y[:, 3:]) ** 2 + 1).ravel())
    v = np.float32([1, -2, 0.5])
    for flag, given, expected in [(True, v, np.exp(2 * v)), (False, v, -v), (False, -v, -v)]:
        assert_close(run(vm, np.array(flag), given, name="branches"), expected)
    values, shape, count = vm["distinct"](np.int32([3, 1, 3]), 7)
    assert (values.numpy().tolist(), list(shape), count) == ([11, 13], [2, 4], 7)
    packed = run(vm, v, tvm.runtime.ShapeTuple([1, 2]), name="packed")
    assert_close(packed, [3 * v[::-1], np.zeros((1, 2), "int8")])
    with pytest.raises(InvalidInputError, match="2 is too large"):
        vm["packed"](v, tvm.runtime.ShapeTuple([2, 1]))


def test_it_equals_what_the_builder_makes():
    uses_tanh = True

    @R.function
    def main(x: R.Tensor(("n", 4), "float32")):
        with R.dataflow():
            if uses_tanh:
                y = R.tanh(x)
            z = R.sum(y, axis=1)
            R.output(z)
        return z

    def write(bb, x):
        with bb.dataflow():
            return bb.emit_output(relax.op.sum(relax.op.tanh(x), 1))

    built = module_of([tensor("other", [size("m"), 4])], write)["main"]
    tvm.ir.assert_structural_equal(main, built)
    assert main.script() == (
        "@R.function\n"
        'def main(x: R.Tensor(("n", 4), dtype="float32")) -> R.Tensor(("n",), dtype="float32"):\n'
        "    n = T.int64()\n"
        "    with R.dataflow():\n"
        '        y: R.Tensor((n, 4), dtype="float32") = R.tanh(x)\n'
        '        z: R.Tensor((n,), dtype="float32") = R.sum(y, axis=[1])\n'
        "        R.output(z)\n"
        "    return z"
    )


def test_annotations_are_struct_info_outside_a_function():
    n = size("n")
    assert R.Tensor([n, 2], "int8") == relax.TensorStructInfo([n, 2], "int8")
    assert relax.Var("x", R.Tensor).struct_info == relax.TensorStructInfo(None, "")
    with pytest.raises(InvalidInputError, match="names nothing outside"):
        relax.Var("x", R.Tensor(("n",), "float32"))


ANNOTATIONS = """R.Tensor; R.Object; R.Shape; R.Tuple; R.Shape(ndim=2); R.Tensor("int8", ndim=3)
    R.Tensor((2, "n", "T.max(n, 2) // 2")); R.Prim("float16"); R.Prim(value="n"); T.int64
    R.Tuple(R.Tensor((), "bool"), R.Tuple()); R.Callable; R.Tensor("s", "float32"); R.Any
    R.Callable((R.Tensor(("n",), "int8"),), R.Shape(["n"]), False)"""


@pytest.mark.parametrize("annotation", re.split("; |\n *", ANNOTATIONS))
def test_annotations_round_trip(annotation):
    function = from_source(f"@R.function\ndef f(s: R.Shape(ndim=1), x: {annotation}):\n return x")
    tvm.ir.assert_structural_equal(from_source(function.script()), function)


def test_constants_keep_every_bit():
    bits = np.random.default_rng(0).integers(0, 256, 320, "uint8")
    dtypes = "float16 float32 float64 int8 int64 uint64".split()
    arrays = [bits.view(dtype)[:count] for dtype in dtypes for count in (3, 40)]
    arrays += [np.float32([-0.0, np.inf, -np.inf, np.nan, 0.1]), np.zeros((0, 3), "int32")]
    arrays += [np.uint32(0x7FC00001).view("float32"), np.array([[True], [False]])]
    constants = [*map(relax.const, arrays), relax.const([0.1, 3], "bfloat16")]
    mod = module_of([], lambda bb: constants)
    for old, new in zip(constants, from_source(mod.script())["main"].body.body, strict=True):
        assert new.struct_info == old.struct_info
        assert new.data.numpy().tobytes() == old.data.numpy().tobytes()
    assert 'R.const(..., "int8", shape=(40,))' in str(mod)
    with pytest.raises(InvalidInputError, match="shown without its data"):
        from_source(str(mod))


def test_names_stay_data():
    names = ["R", "cls", "if", "a.b", "a_b", "1", "", "x", "x", "é\n'\"", "float", "_f"]
    bb = relax.BlockBuilder()
    for name in dict.fromkeys(filter(None, names)):
        x = tensor(name, [size(name)])
        with bb.function(name, [x], private=len(name) > 2, attrs={name: [name, 1e999, None]}):
            bb.emit_func_output(relax.op.negative(x))
    params = [tensor(name, [size(name)]) for name in names]
    with bb.function("main", params):
        callees = bb.get().get_global_vars()
        bb.emit_func_output([f(x) for f, x in zip(callees, params, strict=False)])
    assert_round_trips(bb.get())
    tvm.ir.assert_structural_equal(from_source(bb.get()["main"].script()), bb.get()["main"])


def test_a_size_keeps_its_range():
    n = T.Var("n", "int64", min=2, max=9)
    again = from_source(module_of([tensor("x", [n])], lambda bb, x: x).script())
    with pytest.raises(InvalidInputError, match="9"):
        machine(again)["main"](floats(10))


def test_an_ill_formed_function_round_trips():
    mod = module_of([], lambda bb: bb.emit(relax.op.print(format="a")))
    with pytest.warns(UserWarning, match="may have effects"):
        assert not relax.analysis.well_formed(mod)
    assert_round_trips(mod)


def test_a_deeply_shared_expression_prints_briefly():
    x = y = tensor("x", [tir.Var("n", "int64")])
    for _ in range(1200):
        y = y + y
    assert (
        len(repr(y).splitlines()) == 1200
        and repr(x * 2.5) == 'R.multiply(x, R.const(2.5, "float32"))'
    )


@pytest.mark.parametrize("name", ["convolutional", "attention", "irregular", "random"])
@pytest.mark.parametrize("as_inputs", [False, True])
def test_imported_models_round_trip(name, as_inputs):
    as_inputs &= name == "convolutional"
    assert_round_trips(from_onnx(getattr(relax_models, name)()[0], keep_params_in_input=as_inputs))


MISTAKES = [
    ("y = R.matmul(x, x)\nreturn y", "R.matmul(x, x)", "differ"),
    ("y = R.nn.rellu(x)\nreturn y", "R.nn.rellu", "rellu"),
    ("y = R.ad(x, x)\nreturn y", "R.ad", "nearest name is R.add"),
    ('y: R.Tensor((3, 3), "float32") = x\nreturn y', "y:", "does not match"),
    ('y: R.Tensor((2, 3), "flaot") = x\nreturn y', "R.Tensor", "flaot"),
    ("with R.dataflow():\n  y = -x\nreturn y", "y", "y is not defined"),
    ("with R.dataflow():\n  y = -x\n  R.output(x)\nreturn y", "x)", "its block binds"),
    ("R.output(x)\nreturn x", "R.output", "last statement"),
    ("R.print(x)\nreturn x", "R.print", "without pure=False"),
    ("n = T.int64()\ny = R.zeros((n,), 'int8')\nreturn y", "y =", "n has no value"),
    ("if c:\n  y = x\nreturn y", "if c", "needs an else"),
    ("if c:\n  y = x\nelse:\n  z = x\nreturn y", "z = x", "the same name"),
    ("if not c:\n  y = x\nelse:\n  y = x\nreturn y", "c:", "Python cannot test"),
    ("if x == x:\n  y = x\nelse:\n  y = x\nreturn y", "x ==", "R.equal"),
    ("y = x if c else -x\nreturn y", "c else", "R.where"),
    ("for i in range(2):\n  x = -x\nreturn x", "for i", "kind of statement"),
    ("x[0] = x\nreturn x", "x[0]", "only a name"),
    ("y = x", "y = x", "must end with a return"),
    ("return x.__class__", "x.__class__", "does not allow"),
]


@pytest.mark.parametrize(("body", "place", "message"), MISTAKES)
def test_a_mistake_is_shown_in_its_place(body, place, message):
    text = '@R.function\ndef f(x: R.Tensor((2, 3), "float32"), c: R.Tensor((), "bool")):\n  '
    with pytest.raises(InvalidInputError, match=message) as caught:
        from_source(text + body.replace("\n", "\n  "))
    *_, line, caret = str(caught.value).split("\n")
    assert re.match(r"<script>:\d+:\d+: ", str(caught.value))
    assert line[caret.index("^") :].startswith(place)


def test_a_mistake_in_a_signature_names_this_file():
    with pytest.raises(InvalidInputError, match=r"test_relax_script.py:\d+:\d+: .*ndim"):

        @R.function
        def main(x: R.Tensor((2, 3), "float32", ndim=1)):
            return x

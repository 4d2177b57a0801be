"""The types of 8 bits and fewer, against ml_dtypes, and how files and functions hold them."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from onnx_harness import Case, Constant, assert_same, compile_model, model_of, parse, run_reference

import tvm
from tvm.driver.tvmc.main import main as tvmc
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend.onnx import from_onnx
from tvm.relax.frontend.onnx._operators.gguf import FORMATS

OPSET = 29
pytestmark = pytest.mark.skipif(
    onnx.defs.onnx_opset_version() < OPSET, reason=f"the installed onnx lacks opset {OPSET}"
)
FLOATS = [
    *("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"),
    *("float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn"),
]
INTEGERS = ["int2", "uint2", "int4", "uint4"]
POWER = "float8_e8m0fnu"


def every_code(name):
    bits = (ml_dtypes.iinfo if name in INTEGERS else ml_dtypes.finfo)(name).bits
    return np.arange(2**bits, dtype=np.uint8).view(name)


def cast(x, name, **attributes):
    return Case("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(name)), **attributes)


def run(cases):
    inputs = [array for case in cases for array in case.inputs()]
    return compile_model(model_of(cases, OPSET, symbolic=False))(*inputs)


def assert_identical(got, want):
    """Also in the signs of zeros."""
    assert got.dtype == want.dtype
    got, want = got.astype(np.float64), want.astype(np.float64)
    np.testing.assert_array_equal(got, want, strict=True)
    np.testing.assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]))


def boundaries(name, dtype):
    """Each magnitude, each point halfway between two, and the neighbours of all these."""
    values = np.abs(every_code(name).astype(np.float64))
    values = np.unique(values[np.isfinite(values)])
    values = np.append(values, 2 * values[-1] - values[-2])
    points = np.concatenate([values, (values[1:] + values[:-1]) / 2]).astype(dtype)
    return np.concatenate([points, np.nextafter(points, np.inf), np.nextafter(points, 0)])


def test_every_code_is_decoded():
    names = [*FLOATS, POWER, *INTEGERS]
    cases = [cast(kind(every_code(n)), "float32") for n in names for kind in (np.array, Constant)]
    outputs = run(cases)
    for name, computed, folded in zip(names, outputs[::2], outputs[1::2], strict=True):
        assert_identical(computed, every_code(name).astype(np.float32))
        assert_identical(folded, computed)


@pytest.mark.parametrize("saturate", [0, 1])
def test_every_boundary_is_rounded(saturate):
    cases, expected = [], []
    for name in FLOATS:
        x = np.append(boundaries(name, np.float32), np.float32([3e38, np.inf, np.nan]))
        x = np.concatenate([x, -x])
        if not name.startswith("float8"):
            x = x[~np.isnan(x)]
        greatest = float(ml_dtypes.finfo(name).max)
        cases.append(cast(x, name, saturate=saturate))
        expected.append((np.clip(x, -greatest, greatest) if saturate else x).astype(name))
    for got, want in zip(run(cases), expected, strict=True):
        assert_identical(got, want)


def test_a_float64_is_rounded_once():
    x = np.array([1.0625, 1.0625 + 1e-12, 1.1875 - 1e-12, -(2.0**-10), -(2.0**-10) - 1e-15, 1e300])
    (got,) = run([cast(x, "float8_e4m3fn")])
    assert_identical(got, np.array([1, 1.125, 1.125, -0.0, -(2.0**-9), 448], "float8_e4m3fn"))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_powers_of_two_round_by_their_mode(dtype):
    modes, x = ("up", "down", "nearest"), boundaries(POWER, dtype)
    outside = np.array([0, 2.0**-128, 1.2 * 2.0**127, np.inf, np.nan], dtype)
    cases = [cast(x, POWER, round_mode=mode) for mode in modes]
    *rounded, saturated, lost = run([*cases, *(cast(outside, POWER, saturate=s) for s in (1, 0))])
    for mode, got in zip(modes, rounded, strict=True):
        assert_identical(got, onnx.numpy_helper.to_float8e8m0(x, True, mode))
    assert list(saturated.view(np.uint8)) == [0, 0, 254, 254, 255]
    assert list(lost.view(np.uint8)) == [255] * 5


def test_narrow_integers_keep_the_low_bits():
    x = np.array([-9, -8, -2, -1, 0, 1, 3, 7, 8, 200, 2**40 + 5])
    for name, got in zip(INTEGERS, run([cast(x, name) for name in INTEGERS]), strict=True):
        assert_identical(got, x.astype(name))


def test_packed_weights_in_a_file_beside_the_model(tmp_path):
    names = ["int2", "uint4", "float6_e3m2fn", "float8_e4m3fnuz"]
    weights = [np.resize(every_code(name), (101, 99)) for name in names]
    cases = [cast(Constant(weight), "float32") for weight in weights]
    cases += [Case("Transpose", Constant(weight)) for weight in weights[:2]]
    path = tmp_path / "model.onnx"
    onnx.save(model_of(cases, OPSET, False), path, save_as_external_data=True)
    expected = [*(weight.astype(np.float32) for weight in weights), weights[0].T, weights[1].T]
    for got, want in zip(compile_model(path)(), expected, strict=True):
        assert_identical(got, want)


def test_packed_weights_must_have_their_size():
    model = model_of([Case("Identity", Constant(every_code("int4")))], OPSET, False)
    model.graph.initializer[0].raw_data = bytes(16)
    with pytest.raises(InvalidInputError, match=r"does not fit its type, int4\[16\]"):
        from_onnx(model)


def test_narrow_values_pass_through_control_flow():
    model = parse("""(bool c, int4[2, n] x) => (int4[m] y, int4[2, n] same) {
        y = If(c) <
            then_branch = a () => (int4[m] r) <int64[1] s = {-1}> { r = Reshape(x, s) },
            else_branch = b () => (int4[m] r) <float[1] f = {-3}> { r = CastLike(f, x) }>
        same = Identity(x) }""")
    main, x = compile_model(model), every_code("int4").reshape(8, 2).T
    assert_same(main(np.array(True), x), [x.ravel(), x])
    assert_same(main(np.array(False), x), [np.array([-3], "int4"), x])
    with pytest.raises(InvalidInputError, match="must have dtype int4, but has uint4"):
        main(np.array(True), x.view("uint4"))


def test_sessions_and_commands_know_the_types(tmp_path, monkeypatch):
    monkeypatch.setenv("TVM_CACHE_DIR", str(tmp_path))
    x = every_code("float4_e2m1fn")
    model, library, inputs, outputs = (tmp_path / n for n in ("m.onnx", "m.so", "x.npz", "y.npz"))
    onnx.save(model_of([cast(x, "float8_e5m2")], OPSET, symbolic=False), model)
    session = tvm.InferenceSession(model)
    assert session.get_inputs()[0].type == "tensor(float4e2m1)"
    assert_identical(session.run(None, {"x0_0": x})[0], x.astype(np.float32).astype("float8_e5m2"))
    np.savez(inputs, x0_0=x)
    assert tvmc(["compile", str(model), "-o", str(library)]) == 0
    assert tvmc(["run", str(library), "-i", str(inputs), "-o", str(outputs)]) == 0
    assert_identical(
        np.load(outputs)["y0_0"].view("float8_e5m2"), session.run(None, {"x0_0": x})[0]
    )


def test_dlpack_takes_only_whole_bytes():
    x = every_code("float8_e5m2")
    assert_identical(tvm.runtime.from_dlpack(tvm.runtime.tensor(x).__dlpack__()).numpy(), x)
    with pytest.raises(UnsupportedError, match="int4 cannot pass through DLPack"):
        tvm.runtime.tensor(every_code("int4")).__dlpack__()


def test_kernels_refuse_narrow_types():
    with pytest.raises(InvalidInputError, match="'int4' is not an element type"):
        tvm.te.placeholder((4,), "int4")


def test_every_block_format():
    random = np.random.default_rng(0)
    cases = []
    for name, (elements, octets, _) in FORMATS.items():
        x = random.integers(0, 256, 5 * octets, np.uint8)
        cases.append(Case("DequantizePacked", x, format=name, shape=[5, elements]))
    model, inputs = model_of(cases, OPSET, False), [case.inputs()[0] for case in cases]
    for name, got, want in zip(FORMATS, run(cases), run_reference(model, *inputs), strict=True):
        np.testing.assert_array_equal(got, want, name, strict=True)


ONES = np.ones((2, 6), np.float32)
BYTES = ONES.astype(np.uint8)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (Case("BitCast", every_code("int4"), to=TensorProto.UINT8), "the same width"),
        (Case("QuantizeLinear", ONES, ONES[0, :4]), "broadcast"),
        (Case("QuantizeLinear", ONES, ONES[:, :2], block_size=2), r"the blocks have \[2, 3\]"),
        (Case("QuantizeLinear", ONES, ONES[0], output_dtype=TensorProto.FLOAT), "to float32"),
        (Case("DequantizeLinear", BYTES, ONES[0], np.zeros(6, np.int8)), "zero point"),
        (Case("MatMulInteger", BYTES, BYTES.T, BYTES), "along the axis of the sums"),
        (Case("Pack", BYTES, bits=2, radix=4, group_size=1), "bits is 2, radix is 4"),
        (Case("Unpack", BYTES, Constant(np.array(4)), bits=4), "it has 6 words"),
        (Case("DequantizePacked", BYTES[0], format="gguf:q9_9", shape=[256]), "is not one of"),
    ],
)
def test_refusals(case, message):
    with pytest.raises((InvalidInputError, UnsupportedError), match=message):
        from_onnx(model_of([case], OPSET, symbolic=False))

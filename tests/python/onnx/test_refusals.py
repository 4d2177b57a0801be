"""Each bad model gets one message that names the cause."""

import pytest
from onnx_harness import parse

from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend.onnx import from_onnx
from tvm.relax.frontend.onnx._operators import CONVERTERS

SIGNATURE = """(float[2, 3] x, int64[1] i, float[1, 4, 5] image) => (float[?] y)
    <int64[2] twice = {-1, -1}, int64[1] five = {5}, int64[1] zero = {0}, float[1, 1, 1] w = {1}>"""
VALID = parse(SIGNATURE + "{ y = Relu(x) }")


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = Add(x)", r'^Add "y" \(opset 21\): it has 1 inputs, but takes at least 2$'),
        ('y = Add(x, "")', "the input B is missing"),
        ("y = Add(x, i)", "one dtype, but are float32 and int64"),
        ("y = Add(x, image)", r"\[2, 3\] and \[1, 4, 5\] do not broadcast"),
        ("y = Exp(i)", "cannot be int64"),
        ("y = Relu <alpha = 1.0> (x)", "no attribute alpha"),
        ("y = Softmax <axis = 1.0> (x)", "axis must be INT"),
        ("y = Softmax <axis = 2> (x)", "axis 2 is out of range for rank 2"),
        ("y = Concat(x, x)", "axis is missing"),
        ("y = Concat <axis = 0> (x, image)", "may differ only on axis 0"),
        ("y = MatMul(x, x)", r"inner dimensions of \[2, 3\] and \[2, 3\] differ"),
        ("y = Conv(image, w)", r"channels of the input \[1, 4, 5\] do not match"),
        ("y = MaxPool <kernel_shape = [9]> (image)", "spans 9, but the padded input has only 5"),
        ("y = Reshape(x, five)", "do not have the same number of elements"),
        ("r = Constant <value_ints = [1, 4611686018427387904]> ()  y = Tile(x, r)", "out of range"),
        (
            "e = Slice(x, zero, zero)  s = Constant <value_ints = [3, 0]> ()  y = Reshape(e, s)",
            r"\[0, 3\] and \[3, 3\] do not have the same number",
        ),
        ("y = Reshape(x, twice)", "-1 once"),
        ("y = Slice(x, zero, five, zero, zero)", "a step is 0"),
        ("y = Squeeze(x, zero)", "axis 0 has the size 2"),
        ("y, z = TopK(x, five)", "k is 5, but the axis has 3 elements"),
        ("y = Swish(x)", "this opset has no such operator"),
        ("y = Relu(z)", 'nothing defines "z"'),
        ("z = Relu(x)", 'nothing defines the output "y"'),
        ("y = Relu(x)  y = Neg(x)", '"y" is defined twice'),
        ("y = Abs(a)  a = Neg(b)  b = Exp(a)", 'a cycle through Neg "a"'),
    ],
)
def test_invalid_node(nodes, message):
    with pytest.raises(InvalidInputError, match=message):
        from_onnx(parse(f"{SIGNATURE} {{ {nodes} }}"))


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("n = NonZero(x)  y = Unsqueeze(x, n)", "number of its axes may vary"),
        ("y = Cast <to = 8> (x)", "element type STRING"),
        ("y, m, v = BatchNormalization(x, x, x, x, x)", "only supported with training_mode=1"),
    ],
)
def test_unsupported_form(nodes, message):
    with pytest.raises(UnsupportedError, match=message):
        from_onnx(parse(f"{SIGNATURE} {{ {nodes} }}"))


def test_an_attribute_that_no_converter_reads_is_refused(monkeypatch):
    monkeypatch.setitem(CONVERTERS, "Elu", lambda node: node.input(0))
    with pytest.raises(UnsupportedError, match="the attribute alpha is not supported"):
        from_onnx(parse(SIGNATURE + "{ y = Elu <alpha = 2.0> (x) }"))


def test_unsupported_operators_are_all_listed_first():
    model = parse("""(bool c, float[1] x) => (float[1] y) {
        broken = Add(x)
        [first] a = Mystery(x)
        b = Mystery(x)
        y = If (c) <then_branch = t () => (float[1] p) { [inner] p = vendor.Relu(a) },
                    else_branch = e () => (float[1] q) { q = Relu(b) }> }""")
    with pytest.raises(UnsupportedError) as raised:
        from_onnx(model)
    assert str(raised.value).splitlines()[1:] == [
        '  Mystery: "first", "b"',
        '  vendor.Relu: "inner"',
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shape_dict": {"z": [1]}}, 'given for "z", which is not an input. The inputs are "x"'),
        ({"dtype_dict": {"z": "int32"}}, 'a dtype is given for "z"'),
        ({"shape_dict": {"x": [6]}}, "which has rank 2"),
        ({"shape_dict": {"x": [2, 1.5]}}, "has the dimension 1.5"),
        ({"shape_dict": {"x": 3}}, "must be a list, but is 3"),
        ({"opset": "21"}, "opset must be an integer"),
    ],
)
def test_bad_option(options, message):
    with pytest.raises(InvalidInputError, match=message):
        from_onnx(VALID, **options)


@pytest.mark.parametrize("opset", [6, 1000])
def test_opset_out_of_range(opset):
    with pytest.raises(UnsupportedError, match=f"opset {opset}"):
        from_onnx(VALID, opset=opset)


def test_a_tensor_with_too_little_data():
    model = parse("() => (float[2] w) <float[2] w = {1, 2}> { }")
    model.graph.initializer[0].raw_data = b"1234"
    with pytest.raises(InvalidInputError, match=r'"w" does not fit its type, float32\[2\]'):
        from_onnx(model)


def test_a_name_that_is_not_text(tmp_path):
    (tmp_path / "model.onnx").write_bytes(VALID.SerializeToString().replace(b"image", b"imag\xff"))
    with pytest.raises(InvalidInputError, match="not UTF-8"):
        from_onnx(tmp_path / "model.onnx")


def test_files_that_hold_no_model(tmp_path):
    path = tmp_path / "model.onnx"
    with pytest.raises(InvalidInputError, match="cannot read .*model.onnx"):
        from_onnx(path)
    whole = VALID.SerializeToString()
    for contents in [b"<html>Not found</html>", *(whole[:size] for size in range(len(whole)))]:
        path.write_bytes(contents)
        with pytest.raises(InvalidInputError, match="not an ONNX model|truncated"):
            from_onnx(path)

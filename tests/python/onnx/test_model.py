"""A model as a whole: its inputs, names, weights and files."""

import os
import re

import numpy as np
import onnx
import pytest
from onnx_harness import (
    Case,
    Constant,
    assert_same,
    compile_model,
    compile_module,
    model_of,
    parse,
    run_onnxruntime,
)

import tvm
from tvm.error import InvalidInputError
from tvm.relax.frontend import detach_params
from tvm.relax.frontend.onnx import from_onnx

ADD = "(float[n] x, float[n] y) => (float[n] z) { z = Add(x, y) }"
WITH_DEFAULT = """(float[1] x, float[1] w) => (float[1] y) <float[1] w = {1}>
    { negated = Neg(w)  y = Add(x, negated) }"""


def f32(*values):
    return np.array(values, np.float32)


def test_an_initializer_listed_as_an_input_is_a_constant():
    run = compile_model(parse(WITH_DEFAULT))
    assert_same(run(f32(10)), [f32(9)])
    with pytest.raises(InvalidInputError):
        run(f32(10), f32(4))


def sparse_model(indices):
    model = parse("(float[2, 3] x) => (float[2, 3] y) { s = Add(x, w)  y = Mul(s, c) }")
    tensors = [onnx.numpy_helper.from_array(each, "w") for each in (f32(4, 5), np.int64(indices))]
    sparse = onnx.helper.make_sparse_tensor(*tensors, [2, 3])
    model.graph.sparse_initializer.append(sparse)
    model.graph.node.insert(0, onnx.helper.make_node("Constant", [], ["c"], sparse_value=sparse))
    return model


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_constants(indices):
    model, x = sparse_model(indices), np.ones((2, 3), np.float32)
    assert_same(compile_model(model)(x), run_onnxruntime(model, x))


@pytest.mark.parametrize("indices", [[1, 6], [-1, 2], [1], [[0, 3], [1, 2]], [[0], [1]]])
def test_bad_sparse_constants(indices):
    with pytest.raises(InvalidInputError, match='sparse tensor "w" .* an index'):
        from_onnx(sparse_model(indices))


def test_weights_can_be_kept_as_inputs():
    mod, params = detach_params(from_onnx(parse(WITH_DEFAULT), keep_params_in_input=True))
    run = compile_module(mod)
    assert_same(run(f32(10), *params["main"]), [f32(9)])
    assert_same(run(f32(10), w=f32(4)), [f32(6)])
    assert detach_params(mod)[1] == {}


def test_names_survive_in_the_library(tmp_path):
    model = parse("(float[1] x) => (float[1] y) { y = Neg(x) }")
    model.graph.input[0].name = model.graph.node[0].input[0] = "input.1"
    tvm.compile(from_onnx(model), "llvm").export_library(tmp_path / "model.so")
    main = tvm.relax.VirtualMachine(tvm.runtime.load_module(tmp_path / "model.so"), tvm.cpu())[
        "main"
    ]
    assert main(**{"input.1": f32(2)}).numpy() == main(input_1=f32(2)).numpy() == -2


ODD_NAMES = ["a.b", "a_b", "a/b:0", "0", "main", "é模", '*/ "\\\n#error', "{} %s {0}", "a\0b", " "]


def test_names_may_hold_any_characters(target):
    """Each names an input, a dimension, a weight, a node and an output."""
    graph = onnx.GraphProto(name=ODD_NAMES[-3])
    for number, name in enumerate(ODD_NAMES):
        graph.input.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.INT64, [name]))
        graph.initializer.append(onnx.numpy_helper.from_array(f32(number, -1), f"{name}."))
        graph.node.append(onnx.helper.make_node("Gather", [f"{name}.", name], [f"{name}/"], name))
        graph.output.add(name=f"{name}/")
    run = compile_model(onnx.helper.make_model(graph), target)
    feeds = {name: np.zeros(number + 1, np.int64) for number, name in enumerate(ODD_NAMES)}
    assert_same(run(**feeds), [f32(*[number] * (number + 1)) for number in range(len(feeds))])
    for name in ODD_NAMES[5:8]:
        with pytest.raises(InvalidInputError, match=re.escape(f'Gather "{name}"')):
            run(**feeds | {name: np.array([2])})


def test_annotations_may_be_stale_or_missing():
    model = parse("""(float[2] x) => (int64[7, 7] y, float[n] z) <int32[1] doubled> {
        doubled = Add(x, x)  y = Neg(doubled)  z = Concat <axis = 0> (x, y) }""")
    model.graph.output[1].ClearField("type")
    assert_same(compile_model(model)(f32(1, 2)), [f32(-2, -4), f32(1, 2, -2, -4)])

    model.graph.input[0].type.tensor_type.ClearField("shape")
    with pytest.raises(InvalidInputError, match='"x" declares no shape'):
        from_onnx(model)
    assert_same(compile_model(model, shape_dict={"x": [1]})(f32(1)), [f32(-2), f32(1, -2)])


def test_outputs_may_be_inputs_constants_or_repeats():
    run = compile_model(
        parse("""(float[2] x, float unused) => (float[2] x, float w, float[2] y, float[2] y)
            <float w = {3}> { y = Neg(x) }""")
    )
    three = np.array(3, np.float32)
    assert_same(run(f32(1, 2), three), [f32(1, 2), three, f32(-1, -2), f32(-1, -2)])


def test_nodes_may_come_in_any_order():
    run = compile_model(parse("(float[1] x) => (float[1] z) { z = Relu(y)  y = Neg(x) }"))
    assert_same(run(f32(-2)), [f32(2)])


def test_a_branch_may_be_unsorted_and_read_a_later_node():
    model = parse("""(bool c, float[1] x) => (float[1] y) {
        y = If (c) <then_branch = a () => (float[1] t) { t = Relu(u)  u = Neg(late) },
                    else_branch = b () => (float[1] f) { f = Identity(x) }>
        late = Add(x, x) }""")
    assert_same(compile_model(model)(np.array(True), f32(-2)), [f32(4)])


def test_local_functions_are_inlined():
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["" : 21, "own" : 1]>
        model (float[1] x) => (float[1] y) { y = own.Twice(x) }
        <domain: "own", opset_import: ["" : 21]> Twice (a) => (b) { b = Add(a, a) }""")
    assert_same(compile_model(model)(f32(2)), [f32(4)])


def test_dimensions_of_one_name_must_agree():
    with pytest.raises(InvalidInputError):
        compile_model(parse(ADD))(f32(1, 2), f32(1))


def test_unnamed_dimensions_are_independent():
    model = parse(ADD)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = -1
    model.graph.input[1].type.tensor_type.shape.dim[0].Clear()
    run = compile_model(model)
    assert_same(run(f32(1, 2), f32(10)), [f32(11, 12)])
    assert_same(run(f32(10), f32(1, 2)), [f32(11, 12)])
    assert_same(run(f32(10), f32()), [f32()])
    with pytest.raises(InvalidInputError, match=r'Add "z": the shapes \[2\] and \[3\] do not'):
        run(f32(1, 2), f32(1, 2, 3))


def test_shapes_and_dtypes_can_be_replaced():
    mod = from_onnx(parse(ADD), {"x": [4]}, {"x": "int32", "y": "int32"})
    assert "x: int32[4], %1.y: int32[4]" in repr(mod)


def test_shape_arithmetic_stays_symbolic():
    mod = from_onnx(
        parse("""(float[b, n, 6] x) => (float[b, n, 2, 3] y) <int64[2] heads = {2, -1}> {
            leading = Shape <end = 2> (x)
            shape = Concat <axis = 0> (leading, heads)
            y = Reshape(x, shape) }""")
    )
    assert "float32[b, n, 2, 3] = reshape" in repr(mod)


def test_arithmetic_on_a_size_keeps_the_rules_of_its_dtype():
    model = parse("""(float[n] x) => (int64[1] q, int64[1] r, uint8[1] wrapped, bool[1] small)
        <int64 seven = {7}, int64 two = {2}, uint8 hundred = {100}> {
        size = Shape(x)
        rest = Sub(seven, size)
        q = Div(rest, two)
        r = Mod <fmod = 1> (rest, two)
        byte = Cast <to = 2> (size)
        wrapped = Add(byte, hundred)
        small = Less(wrapped, hundred) }""")
    run = compile_model(model)
    for size in (0, 10, 200, 300):
        x = np.zeros(size, np.float32)
        assert_same(run(x), run_onnxruntime(model, x))


def test_a_bad_index_fails_the_call_and_not_the_next(target):
    model = parse("(float[2] x, int64[1] i) => (float[1] y) { y = Gather(x, i) }")
    run = compile_model(model, target)
    with pytest.raises(InvalidInputError, match='Gather "y".*2'):
        run(f32(5, 6), np.array([2]))
    assert_same(run(f32(5, 6), np.array([-2])), [f32(5)])


def test_the_file_may_be_overwritten_after_the_import(tmp_path):
    weight = np.arange(3 * 5000, dtype=np.float32).reshape(3, 5000)
    model = parse("(float[1, 3] x) => (float[1, 5000] y) { y = MatMul(x, w) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
    onnx.save(model, tmp_path / "model.onnx")
    mod = from_onnx(tmp_path / "model.onnx")
    (tmp_path / "model.onnx").write_bytes(b"")
    assert_same(compile_module(mod)(f32([1, 2, 3])), [f32([1, 2, 3]) @ weight])


def external(tensor, location, offset=0):
    tensor.ClearField("float_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=location)
    tensor.external_data.add(key="offset", value=str(offset))


def save_with_external_weight(path, location, offset=0):
    model = parse("(float[1] x) => (float[1] y) <float[1] w = {0}> { y = Add(x, w) }")
    external(model.graph.initializer[0], location, offset)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(model.SerializeToString())
    return path


def test_external_data_may_be_unaligned(tmp_path):
    (tmp_path / "w.bin").write_bytes(b"?" + f32(2).tobytes())
    path = save_with_external_weight(tmp_path / "model.onnx", "w.bin", offset=1)
    assert_same(compile_model(path)(f32(1)), [f32(3)])


@pytest.mark.parametrize("name", ["a b'\"$(c)%s{0}*;#?\\\n-é模型", os.fsdecode(b"\xff")], ids=ascii)
def test_paths_may_hold_any_characters(tmp_path, name):
    location = name.encode(errors="replace").decode() + ".bin"  # ONNX stores it as UTF-8.
    path = save_with_external_weight(tmp_path / name / f"{name}.onnx", location)
    (path.parent / location).write_bytes(f32(2).tobytes())
    tvm.compile(from_onnx(path), "llvm").export_library(path.with_suffix(".so"))
    vm = tvm.relax.VirtualMachine(tvm.runtime.load_module(path.with_suffix(".so")), tvm.cpu())
    assert vm["main"](f32(1)).numpy() == 3


@pytest.mark.parametrize("is_external", [False, True])
def test_stored_tensors_may_be_scalars_or_empty(tmp_path, is_external):
    model = parse("""(float[0] x) => (float[0, 2] y, float scalar, int64[3, 0] unread) {
        column = Unsqueeze(x, one)  scaled = Mul(column, scalar)  y = Add(scaled, empty) }""")
    stored = {
        "one": np.array([1]),
        "scalar": np.float32(2),
        "empty": np.zeros((0, 2), np.float32),
        "unread": np.zeros((3, 0), np.int64),
    }
    model.graph.initializer.extend(onnx.numpy_helper.from_array(a, n) for n, a in stored.items())
    options = {"all_tensors_to_one_file": False, "size_threshold": 0}
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=is_external, **options)
    outputs = compile_model(tmp_path / "model.onnx")(f32())
    assert_same(outputs, [stored["empty"], stored["scalar"], stored["unread"]])


def test_an_attribute_may_be_external(tmp_path):
    model = parse("""() => (float[2] y) <int64[1] shape = {2}>
        { y = ConstantOfShape <value = float[1] {0}> (shape) }""")
    external(model.graph.node[0].attribute[0].t, "value.bin")
    (tmp_path / "value.bin").write_bytes(f32(3).tobytes())
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    assert_same(compile_model(str(tmp_path / "model.onnx"))(), [f32(3, 3)])


def test_a_model_and_its_data_may_be_links_into_one_folder(tmp_path):
    save_with_external_weight(tmp_path / "blobs" / "a", "w.bin")
    (tmp_path / "blobs" / "b").write_bytes(f32(2).tobytes())
    snapshot = tmp_path / "snapshot"
    snapshot.mkdir()
    (snapshot / "model.onnx").symlink_to("../blobs/a")
    (snapshot / "w.bin").symlink_to("../blobs/b")
    assert_same(compile_model(snapshot / "model.onnx")(f32(1)), [f32(3)])


@pytest.mark.parametrize(
    ("location", "message"),
    [
        ("../other.bin", "outside the model's folder"),
        ("{outside}/other.bin", "outside the model's folder"),
        ("link.bin", "outside the model's folder"),
        ("missing.bin", "not a file beside the model"),
        ("short.bin", "truncated"),
    ],
)
def test_bad_external_data(tmp_path, location, message):
    location = location.format(outside=tmp_path)
    path = save_with_external_weight(tmp_path / "model" / "model.onnx", location)
    (tmp_path / "other.bin").write_bytes(f32(2).tobytes())
    (path.parent / "link.bin").symlink_to(tmp_path / "other.bin")
    (path.parent / "short.bin").write_bytes(b"12")
    with pytest.raises(InvalidInputError, match=message):
        from_onnx(path)


def test_external_data_needs_the_path(tmp_path):
    path = save_with_external_weight(tmp_path / "model.onnx", "w.bin")
    with pytest.raises(InvalidInputError, match="pass the path"):
        from_onnx(onnx.load(path, load_external_data=False))


def test_a_half_precision_gemm_is_scaled_before_it_is_rounded():
    graph = "(float16[1,2] x) => (float16[1,1] y) { y = Gemm <alpha = 0.25, transB = 1> (x, x) }"
    x = np.array([[256, 256]], np.float16)
    assert_same(compile_model(parse(graph))(x), [np.array([[32768]], np.float16)])


def test_float64_constants_keep_every_bit(target):
    numbers = np.array([np.pi, 1e-200, 1 + 2**-52])
    cases = [Case("Mul", np.ones(1), Constant(number)) for number in numbers]
    outputs = compile_model(model_of(cases, 21, symbolic=False), target)(*[np.ones(1)] * 3)
    assert np.concatenate(outputs).tolist() == numbers.tolist()


def test_an_element_may_lie_past_32_bits_of_offset():
    model = parse("(uint8[65537, 32768] x, int64[1] i) => (uint8[1, 32768] y) { y = Gather(x, i) }")
    table = np.zeros((65537, 32768), np.uint8)  # Pages that are never touched take no memory.
    table[-1] = 1
    assert_same(compile_model(model)(table, np.array([65536])), [table[-1:]])


def test_a_numpy_scalar_is_a_tensor_of_rank_zero():
    run = compile_model(parse("(float x) => (float y) { y = Neg(x) }"))
    assert_same(run(np.float32(2)) + run(x=np.float32(3)), [np.float32(-2), np.float32(-3)])

"""An imported model can be read and rewritten as Relax, at no cost to its kernels."""

import pickle
import re

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx.reference import ReferenceEvaluator
from relax_harness import assert_close, floats, integers, machine, run

import tvm
from tvm import relax
from tvm.relax.frontend import detach_params
from tvm.relax.frontend.onnx import from_onnx


def parsed(text, **weights):
    model = onnx.parser.parse_model('<ir_version: 10, opset_import: ["" : 21]>' + text)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(x, n) for n, x in weights.items())
    return model


def relowered(mod):
    return tvm.IRModule({"main": mod["main"].with_attr("touched", True)})


def operators(function):
    class Calls(relax.PyExprVisitor):
        names = []

        def visit_call_(self, call):
            self.names.append(call.op.name)

    Calls().visit_expr(function)
    return Calls.names


NETWORK = parsed(
    """g (float[n, 3, 8, 8] "x.1") => (float[n, 80] y) {
        c = Conv<pads = [1, 1, 1, 1]>("x.1", w)
        b = BatchNormalization(c, scale, scale, scale, scale)
        r = Relu(b)
        p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(r)
        h = HardSigmoid(p)
        f = Flatten(h)
        g = Gemm<transB = 1>(f, dense)
        y = Softmax(g)
    }""",
    w=floats(8, 3, 3, 3),
    scale=floats(8, low=0.5),
    dense=floats(80, 128) / 8,
)


def test_operators_have_upstreams_names():
    function = from_onnx(NETWORK)["main"]
    assert isinstance(function, relax.Function)
    assert [name.removeprefix("relax.") for name in operators(function)] == [
        *("nn.conv2d", "nn.batch_norm", "nn.relu", "nn.max_pool2d", "libtvm.hard_sigmoid"),
        *("reshape", "matmul", "nn.softmax"),
    ]
    (x,), (block,) = function.params, function.body.blocks
    assert x.name_hint == "x_1" and isinstance(block, relax.DataflowBlock)
    assert function.ret_struct_info == relax.TensorStructInfo([x.struct_info.shape[0], 80])
    dense = block.bindings[-2].value.args[1]
    assert_close(dense.data.numpy(), onnx.numpy_helper.to_array(NETWORK.graph.initializer[2]).T)


def test_lowering_again_gives_the_same_kernels_under_the_same_names():
    mod = from_onnx(NETWORK)
    first, second = (tvm.compile(each).mod for each in (mod, relowered(mod)))
    listing = second.inspect_source("graph")
    assert listing == first.inspect_source("graph") and re.search("# .*Conv", listing)
    x = floats(2, 3, 8, 8)
    result = relax.VirtualMachine(second, tvm.cpu())["main"](**{"x.1": x})
    assert_close(result.numpy(), ReferenceEvaluator(NETWORK).run(None, {"x.1": x})[0])


def test_rewriting_with_the_weights_as_inputs():
    class UseTanh(relax.PyExprMutator):
        def visit_call_(self, call):
            call = self.visit_expr_post_order(call)
            return relax.op.tanh(call.args[0]) if call.op.name == "relax.nn.relu" else call

    mod = from_onnx(NETWORK, keep_params_in_input=True)
    assert detach_params(mod)[0]["main"].attrs["num_input"] == 1
    mod["main"] = UseTanh().visit_expr(mod["main"])
    mod, params = detach_params(pickle.loads(pickle.dumps(mod)))
    expected = onnx.ModelProto.FromString(NETWORK.SerializeToString())
    expected.graph.node[2].op_type = "Tanh"
    x = floats(2, 3, 8, 8)
    assert_close(
        run(machine(mod), x, *params["main"]), ReferenceEvaluator(expected).run(None, {"x.1": x})[0]
    )


MODELS = {
    "sizes from data": (
        """g (int32[n] x, int64[2] s) => (int64[1, k] where, int32[a, b] y, int32[c] z) {
            where = NonZero(x)
            y = Reshape(x, s)
            z = Unique(x)
        }""",
        [integers(6, low=-1, high=3), np.array([-1, 2])],
    ),
    "control flow": (
        """g (float[n] x, int64 trips, bool go) => (float[m] y, float[t] sums) {
            grown, sums = Loop(trips, go, x) <body = b (int64 i, bool c, float[k] v)
                => (bool d, float[j] w, float s) {
                d = Identity(c)
                w = Concat<axis = 0>(v, x)
                s = ReduceSum<keepdims = 0>(v)
            }>
            y = If(go) <
                then_branch = t () => (float[p] a) { a = Neg(grown) },
                else_branch = e () => (float[q] b) { b = Abs(x) }>
        }""",
        [floats(3), np.array(3), np.array(True)],
    ),
    "narrow types": (
        """g (float[4] x) => (float[4] y) {
            narrow = Cast<to = 22>(x)
            y = Cast<to = 1>(narrow)
        }""",
        [np.float32([-8, -1, 0, 7])],
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_any_graph_survives_lifting(name):
    text, inputs = MODELS[name]
    model = parsed(text)
    mod = tvm.ir.load_json(tvm.ir.save_json(relowered(from_onnx(model))))
    feeds = dict(zip((each.name for each in model.graph.input), inputs, strict=True))
    expected = ReferenceEvaluator(model).run(None, feeds)
    actual = run(machine(mod), *inputs)
    for ours, theirs in zip(actual if len(expected) > 1 else [actual], expected, strict=True):
        assert_close(ours, theirs.reshape(ours.shape))


def test_a_random_operator_keeps_its_state():
    mod = from_onnx(parsed("g () => (float[5] y) { y = RandomUniform<shape = [5], seed = 1.0>() }"))
    original, lifted = machine(mod), machine(relowered(mod))
    draws = [run(lifted), run(lifted)]
    assert_close(draws, [run(original), run(original)])
    assert not np.array_equal(*draws)

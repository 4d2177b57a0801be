"""Relay's control flow, passes and ready-made networks."""

import numpy as np
import pytest

import tvm
from tvm import relay
from tvm.contrib import graph_executor
from tvm.driver import tvmc
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relay import testing, transform
from tvm.runtime.vm import VirtualMachine

X = np.float32([1, -2, 3])


def test_branches_bindings_and_calls():
    mod = tvm.IRModule()
    a = relay.var("a")
    mod[relay.GlobalVar("square")] = relay.Function([a], a * a)
    square = mod.get_global_var("square")

    x, index = relay.var("x", shape=(3,)), relay.var("index", "int32")
    b = relay.var("b")
    builder = relay.ScopeBuilder()
    shifted = builder.let("shifted", x + relay.const(1.0))
    add_shifted = builder.let("add_shifted", relay.Function([b], b + shifted))
    with builder.if_scope(square(index) < relay.const(9)):
        # This fails for a large index, so it must not run then.
        builder.ret(add_shifted(relay.take(x, index, mode="fast")))
    with builder.else_scope():
        builder.ret(square(builder.let("negated", -shifted)))
    mod["main"] = relay.Function([x, index], builder.get())

    mod = transform.InferType()(mod)
    assert mod["main"].ret_type == relay.TensorType((3,)) and "} else {" in mod.astext()
    vm = VirtualMachine(relay.vm.compile(mod, "llvm"), tvm.cpu())
    np.testing.assert_array_equal(vm.run(X, np.int32(1)).numpy(), X[1] + X + 1)
    np.testing.assert_array_equal(vm.invoke("main", X, np.int32(7)).numpy(), (X + 1) ** 2)


def test_symbolic_dimensions_keep_their_names():
    n = tvm.te.size_var("n")
    x = relay.var("x", shape=(n, 3))
    doubled = relay.concatenate([x, x], 0)
    assert testing.run_infer_type(doubled).checked_type == relay.TensorType((n + n, 3))
    result = relay.create_executor().evaluate(doubled, {x: X[None]})
    np.testing.assert_array_equal(result.numpy(), [X, X])


def counts(function, *passes, **context):
    with tvm.transform.PassContext(**context):
        mod = tvm.transform.Sequential(passes)(tvm.IRModule.from_expr(function))
    return relay.analysis.list_op_freqs(mod), mod


def test_passes():
    x, c, unused = relay.var("x", shape=(3,)), relay.const(X), relay.var("unused")
    folded = relay.sum(c * c)
    body = (x + folded) * (x + folded) + relay.clip(x, 0, 1) - relay.clip(x, 0, 2)
    function = relay.Function([x], relay.Let(unused, relay.exp(x), body))
    passes = [
        transform.FoldConstant(),
        transform.EliminateCommonSubexpr(),
        transform.DeadCodeElimination(),
        transform.FuseOps(),
    ]
    assert counts(function, *passes)[0] == {"add": 3, "clip": 2, "multiply": 1, "subtract": 1}
    after, mod = counts(function, *passes, opt_level=3)
    assert after == {"add": 2, "clip": 2, "multiply": 1, "subtract": 1}

    @transform.function_pass(opt_level=1)
    class Halve(relay.ExprMutator):
        def visit_constant(self, constant):
            return constant / relay.const(2.0)

        def transform_function(self, function, mod, context):
            return self.visit(function)

    result = relay.create_executor(mod=Halve()(mod)).evaluate()(X)
    np.testing.assert_array_equal(result.numpy(), (X + 7) ** 2 + X.clip(0, 1) - X.clip(0, 2))


def test_a_mutator_that_changes_nothing_gives_the_same_function():
    x = relay.var("x", shape=(3,))
    function = relay.Function([x], relay.split(relay.nn.relu(x), 3)[1])
    assert relay.ExprMutator().visit(function) is function

    class Names(relay.ExprVisitor):
        seen = ()

        def visit_op(self, op):
            self.seen += (op.name,)

    visitor = Names()
    visitor.visit(function)
    assert visitor.seen == ("split", "nn.relu")


def test_a_workload_through_the_graph_executor_and_tvmc(tmp_path):
    mod, params = testing.mlp.get_workload(2, image_shape=(3,))
    expected = data = np.stack([X, -X])
    for layer in ("fc1", "fc2", "fc3"):
        scores = expected @ params[f"{layer}_weight"].numpy().T + params[f"{layer}_bias"].numpy()
        expected = np.maximum(scores, 0)
    expected = np.exp(scores) / np.exp(scores).sum(1, keepdims=True)
    module = graph_executor.GraphModule(relay.build(mod, params=params)["default"](tvm.cpu()))
    module.run(data=data)
    np.testing.assert_allclose(module.get_output(0).numpy(), expected, 1e-5)

    tvmc.TVMCModel(mod, params).save(tmp_path / "model")
    package = tvmc.compile(tvmc.TVMCModel(model_path=tmp_path / "model"), "llvm")
    result = tvmc.run(package, "cpu", inputs={"data": data})
    np.testing.assert_allclose(result.get_output("output_0"), expected, 1e-5)


@pytest.mark.parametrize(
    ("network", "options", "weights"),
    [
        # The usual counts for these networks, without normalizations and biases. This ResNet's
        # first shortcut is a convolution too, which adds 64 * 64.
        (lambda **options: testing.resnet.get_net(1, 1000, 18, **options), {}, 11_683_008),
        (testing.mobilenet.mobile_net, {"layout": "NHWC", "data_shape": (1, 8, 8, 3)}, 4_209_088),
    ],
)
def test_the_networks_have_their_sizes(network, options, weights):
    function = testing.run_infer_type(network(**options))
    shapes = [x.checked_type.shape for x in function.params if x.name_hint.endswith("weight")]
    assert (sum(map(np.prod, shapes)), function.ret_type.shape) == (weights, (1, 1000))


def test_mistakes():
    x, name = relay.var("x", shape=(3,)), relay.GlobalVar("main")
    with pytest.raises(UnsupportedError, match="calls itself"):
        relay.build(tvm.IRModule({name: relay.Function([x], name(x))}))
    with pytest.raises(InvalidInputError, match="the condition of an If"):
        testing.run_infer_type(relay.If(x, x, x))
    with pytest.raises(InvalidInputError, match="the branches of an If"):
        testing.run_infer_type(relay.If(relay.const(True), x, relay.sum(x)))
    with pytest.raises(InvalidInputError, match="is given 2 arguments"):
        testing.run_infer_type(relay.Function([], x)(x, x))
    with pytest.raises(UnsupportedError, match="axes must be a constant"):
        relay.transpose(x, relay.shape_of(x))

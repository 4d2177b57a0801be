"""A network that is written in Relay, whose weights get their shapes from their layers."""

import numpy as np

import tvm
from tvm import relay
from tvm.contrib import graph_executor


def network():
    x = relay.var("data", relay.TensorType((2, 3, 6, 6), "float32"))
    x = relay.nn.conv2d(x, relay.var("filters"), kernel_size=(3, 3), channels=4, padding=(1, 1))
    x = relay.nn.batch_norm(x, *map(relay.var, ["gamma", "beta", "mean", "variance"]))[0]
    x = relay.nn.max_pool2d(relay.nn.relu(x), pool_size=(2, 2), strides=(2, 2))
    x = relay.nn.dense(relay.nn.batch_flatten(x), relay.var("weight"), units=5)
    x = relay.nn.softmax(relay.nn.bias_add(x, relay.var("bias")) * relay.const(0.1))
    return relay.Function(relay.analysis.free_vars(x), x)


def reference(data, filters, gamma, beta, mean, variance, weight, bias):
    padded = np.pad(data, [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(2, 3))
    x = np.einsum("nchwij,ocij->nhwo", windows, filters)
    x = np.maximum((x - mean) / np.sqrt(variance + 1e-5) * gamma + beta, 0).transpose(0, 3, 1, 2)
    x = x.reshape(2, 4, 3, 2, 3, 2).max(axis=(3, 5)).reshape(2, -1)
    raised = np.exp((x @ weight.T + bias) * 0.1)
    return raised / raised.sum(axis=1, keepdims=True)


def run(target, dev):
    mod = relay.transform.InferType()(tvm.IRModule.from_expr(network()))
    yield "inferred", mod["main"].ret_type.concrete_shape, (2, 5)
    rng = np.random.default_rng(0)
    shapes = {each.name_hint: each.checked_type.concrete_shape for each in mod["main"].params}
    params = {name: rng.uniform(0.1, 1, shape).astype("float32") for name, shape in shapes.items()}
    data = params.pop("data") - 0.5

    module = graph_executor.GraphModule(relay.build(mod, target, params=params)["default"](dev))
    module.run(data=data)
    yield "network", module.get_output(0), reference(data, **params)

    x = relay.var("x", shape=(relay.Any(), 3))
    doubled = relay.create_executor("vm", device=dev, target=target).evaluate(
        relay.Function([x], x + x)
    )
    yield "any size", doubled(params["filters"][0, 0]), 2 * params["filters"][0, 0]

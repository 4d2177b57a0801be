"""An ONNX model through Relay, the graph executor and tvmc."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

import tvm
from tvm import relay
from tvm.contrib import graph_executor
from tvm.driver import tvmc

WEIGHT = np.linspace(-1, 1, 12, dtype="float32").reshape(4, 3)


def make_model():
    graph = helper.make_graph(
        [
            helper.make_node("MatMul", ["input.1", "weight"], ["product"]),
            helper.make_node("Relu", ["product"], ["y"]),
        ],
        "layer",
        [helper.make_tensor_value_info("input.1", onnx.TensorProto.FLOAT, ["batch", 4])],
        [helper.make_empty_tensor_value_info(name) for name in ("y", "product")],
        [numpy_helper.from_array(WEIGHT, "weight")],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])


def run(target, dev):
    x = np.random.default_rng(0).standard_normal((2, 4), "float32")
    product = x @ WEIGHT
    mod, params = relay.frontend.from_onnx(make_model(), {"input.1": (2, 4)}, freeze_params=False)
    with tvm.transform.PassContext(opt_level=3):
        lib = relay.build(mod, target=target, params=params)
    module = graph_executor.GraphModule(lib["default"](dev))
    assert module.benchmark(dev, repeat=2, number=1).mean > 0
    module.set_input("input.1", x.astype("float64"))
    module.run()
    yield "built", module.get_output(0), np.maximum(product, 0)

    lib.export_library("deploy.tar")
    module = graph_executor.GraphModule(tvm.runtime.load_module("deploy.tar")["default"](dev))
    module.run(**{"input.1": tvm.nd.array(x)})
    yield "loaded", module.get_output(1, tvm.nd.empty((2, 3))), product

    graph, library, unbound = relay.build(mod, target)
    module = graph_executor.create(graph, library, dev)
    module.load_params(relay.save_param_dict(params))
    module.set_input(0, x, **unbound)
    module.run()
    yield "parameters loaded", module.get_output(1), product

    evaluate = relay.build_module.create_executor("graph", mod, dev, target, params).evaluate()
    yield "evaluated", evaluate(tvm.nd.array(x))[1], product

    onnx.save(make_model(), "layer.onnx")
    package = tvmc.compile(tvmc.load("layer.onnx", shape_dict={"input.1": [2, 4]}), target=target)
    device = "cpu" if target == "llvm" else "cl"
    result = tvmc.run(tvmc.TVMCPackage(package.package_path), device, inputs={"input.1": x})
    yield "tvmc", result.get_output("output_1"), product
    result = tvmc.run(package, device, fill_mode="ones", benchmark=True, repeat=2, number=1)
    assert len(result.times.results) == 2
    yield "tvmc on ones", result.outputs["output_1"], np.ones((2, 4)) @ WEIGHT

"""Models of many matrix products, convolutions or attentions side by side, in any float type."""

import re

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

import tvm
from tvm.relax.frontend.onnx import from_onnx

DTYPES = {"float16": np.float16, "bfloat16": ml_dtypes.bfloat16, "float32": np.float32}


class Cases:
    """Every operand holds -1, 0 or 1 unless it is given, so sums are exact in any order."""

    def __init__(self, dtype):
        self.dtype = np.dtype(DTYPES.get(dtype, dtype))
        self.random = np.random.default_rng(0)
        self.nodes, self.inputs, self.weights, self.outputs = [], {}, {}, []

    def _array(self, values):
        is_shape = isinstance(values, tuple)
        return (self.random.integers(-1, 2, values) if is_shape else values).astype(self.dtype)

    def input(self, values, symbols=None):
        """`values` is an array or a shape. `symbols` names dimensions by their positions."""
        array, name = self._array(values), f"x{len(self.inputs)}"
        shape = [(symbols or {}).get(axis, size) for axis, size in enumerate(array.shape)]
        self.inputs[name] = array, shape
        return name

    def weight(self, values):
        name = f"w{len(self.weights)}"
        self.weights[name] = self._array(values)
        return name

    def node(self, operator, *operands, **attributes):
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, operands, [name], **attributes))
        return name

    def output(self, operator, *operands, **attributes):
        self.outputs.append(self.node(operator, *operands, **attributes))

    def attention(self, query, key, value, bias=None):
        """`key` is [..., keys, depth], of rank 3."""
        scores = self.node("MatMul", query, self.node("Transpose", key, perm=[0, 2, 1]))
        scores = self.node("Mul", scores, self.weight(np.array(0.25)))
        if bias is not None:
            scores = self.node("Add", scores, bias)
        self.output("MatMul", self.node("Softmax", scores, axis=-1), value)

    def model(self, dtype=None):
        dtype = np.dtype(dtype or self.dtype)
        element = helper.np_dtype_to_tensor_dtype(dtype)
        graph = helper.make_graph(
            self.nodes,
            "cases",
            [helper.make_tensor_value_info(n, element, s) for n, (_, s) in self.inputs.items()],
            [onnx.ValueInfoProto(name=name) for name in self.outputs],
            [numpy_helper.from_array(w.astype(dtype), name) for name, w in self.weights.items()],
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 22)], ir_version=10)

    def expected(self):
        """By ONNX Runtime, in float32."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        session = onnxruntime.InferenceSession(self.model("float32").SerializeToString(), options)
        return session.run(None, {n: a.astype("float32") for n, (a, _) in self.inputs.items()})

    def compile(self, target):
        return tvm.compile(from_onnx(self.model()), target)

    def runner(self, executable, device):
        """A function that runs the model, and gives its outputs as float32."""
        main = tvm.relax.VirtualMachine(executable, device)["main"]
        tensors = [tvm.runtime.tensor(array, device) for array, _ in self.inputs.values()]

        def run():
            results = main(*tensors)
            results = results if isinstance(results, tuple) else [results]
            return [each.numpy().astype("float32") for each in results]

        return run

    def check(self, target, device, tolerance=0.0):
        """Compares with ONNX Runtime, and gives the templates that ran."""
        executable = self.compile(target)
        outputs = self.runner(executable, device)()
        for number, (got, want) in enumerate(zip(outputs, self.expected(), strict=True)):
            assert got.shape == want.shape
            np.testing.assert_allclose(got, want, 0, tolerance, err_msg=f"case {number}")
        return templates(executable)


def templates(executable):
    return re.findall(r'name="([a-z]+)_', executable.mod.inspect_source("graph"))

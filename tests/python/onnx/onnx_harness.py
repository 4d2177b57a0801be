"""Builds small ONNX models, and runs them here and on an outside oracle."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import tvm
from tvm.relax.frontend.onnx import from_onnx

IR_VERSION = 10
TOLERANCES = {"float16": 2e-3, "float32": 1e-5, "float64": 1e-12}


def parse(graph, opset=21):
    """A model from ONNX's text syntax: (inputs) => (outputs) <initializers> { nodes }."""
    header = f'<ir_version: {IR_VERSION}, opset_import: ["com.microsoft" : 1, "" : {opset}]>'
    return onnx.parser.parse_model(f"{header} model {graph}")


def device_of(target):
    kind = tvm.target.Target(target).kind.name
    return tvm.cpu() if kind in ("llvm", "c") else tvm.device(kind)


def compile_module(mod, target="llvm"):
    """A function from arrays to a list of arrays."""
    main = tvm.relax.VirtualMachine(tvm.compile(mod, target=target), device_of(target))["main"]

    def run(*args, **kwargs):
        result = main(*args, **kwargs)
        return _as_arrays(result if isinstance(result, tuple) else [result])

    return run


def _as_arrays(value):
    if isinstance(value, list | tuple):
        return [_as_arrays(each) for each in value]
    return None if value is None else value.numpy()


def compile_model(model, target="llvm", **options):
    return compile_module(from_onnx(model, **options), target)


def onnxruntime_session(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run_onnxruntime(model, *arrays):
    return onnxruntime_session(model).run(None, _feeds(model, arrays))


def run_reference(model, *arrays):
    with np.errstate(all="ignore"):
        return ReferenceEvaluator(model).run(None, _feeds(model, arrays))


def _feeds(model, arrays):
    return {value.name: array for value, array in zip(model.graph.input, arrays, strict=True)}


def assert_same(outputs, expected):
    assert len(outputs) == len(expected)
    for got, want in zip(outputs, expected, strict=True):
        if got is None or want is None:
            assert got is want
            continue
        if isinstance(got, list):
            assert isinstance(want, list)
            assert_same(got, want)
            continue
        want = np.asarray(want)
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        if tolerance := TOLERANCES.get(want.dtype.name):
            np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)
        else:
            np.testing.assert_array_equal(got, want)


@dataclass
class Constant:
    """An operand that is an initializer."""

    array: np.ndarray


@dataclass
class Fixed:
    """An operand that is an input whose shape is never symbolic."""

    array: np.ndarray


class Case:
    """One node. An operand is an array, a `Constant`, a `Fixed`, or None if it is left out.

    `oracle` runs a model. In its place, `numpy` computes the outputs from the operands' arrays.
    """

    def __init__(
        self, operator, *operands, outputs=1, oracle=run_onnxruntime, numpy=None, **attributes
    ):
        self.operator, self.operands, self.attributes = operator, operands, attributes
        self.outputs, self.oracle, self.numpy = outputs, oracle, numpy

    def inputs(self):
        return [_array(each) for each in self.operands if not isinstance(each, Constant | None)]

    def expected(self, opset):
        if self.numpy is None:
            return self.oracle(model_of([self], opset, symbolic=False), *self.inputs())
        with np.errstate(all="ignore"):
            result = self.numpy(*[_array(each) for each in self.operands])
        return list(result) if self.outputs > 1 else [result]


def _array(operand: Any):
    return operand.array if isinstance(operand, Constant | Fixed) else operand


def model_of(cases, opset, symbolic):
    """The cases side by side. With `symbolic`, no two dimensions are known to be equal."""
    nodes, inputs, outputs, initializers = [], [], [], []
    for number, case in enumerate(cases):
        names = []
        for position, operand in enumerate(case.operands):
            name = "" if operand is None else f"x{number}_{position}"
            names.append(name)
            if isinstance(operand, Constant):
                initializers.append(numpy_helper.from_array(operand.array, name))
            elif operand is not None:
                array = _array(operand)
                is_symbolic = symbolic and not isinstance(operand, Fixed)
                shape = [None] * array.ndim if is_symbolic else array.shape
                dtype = helper.np_dtype_to_tensor_dtype(array.dtype)
                inputs.append(helper.make_tensor_value_info(name, dtype, shape))
        results = [f"y{number}_{position}" for position in range(case.outputs)]
        domain, _, operator = case.operator.rpartition(".")
        nodes.append(helper.make_node(operator, names, results, domain=domain, **case.attributes))
        outputs += [onnx.ValueInfoProto(name=name) for name in results]
    graph = helper.make_graph(nodes, "cases", inputs, outputs, initializers)
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)

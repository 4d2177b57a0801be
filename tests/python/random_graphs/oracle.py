"""The right results of one node, and whether rounding leaves them certain enough to compare.

Beside each array go two others, to which every node that rounds has added opposite errors. Where
they drift far from it, as after the Floor of nearly a whole number, no answer is the right one.
"""

import warnings
from dataclasses import dataclass

import ml_dtypes
import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx_harness import onnxruntime_session

ERRORS = {"bfloat16": 2**-7, "float16": 2**-10, "float32": 2**-20, "float64": 2**-49}
"""What one node may add, relative to the size of its results."""

TOLERANCES = {"bfloat16": 2**-4, "float16": 2**-7, "float32": 1e-4, "float64": 1e-12}
"""What a whole graph may add."""

NEVER_ROUND = set(
    """Abs Cast CastLike Ceil CenterCropPad Clip Compress Concat ConstantOfShape DepthToSpace
    Dropout Expand EyeLike Flatten Floor Gather GatherElements GatherND GlobalMaxPool Hardmax
    Identity If Max MaxPool Min Neg OneHot Pad ReduceMax ReduceMin Relu Reshape ReverseSequence
    Round Sign Slice SpaceToDepth Split Squeeze ThresholdedRelu Tile TopK Transpose Trilu Unique
    Unsqueeze Where""".split()
)

NEWEST_OPSET_OF_ONNXRUNTIME = 23
"""The operators that it is asked about have only gained dtypes since."""

_LARGEST_ORDINARY = 1e4
"""A greater number, such as a mask's fill, says nothing about the size of its neighbours."""


class Unsuitable(Exception):
    """The node is invalid, or its results are not certain."""


def require(condition):
    if not condition:
        raise Unsuitable


def is_floating(dtype):
    return np.dtype(dtype).name in ERRORS


def _scale(array):
    sizes = np.abs(array.astype(np.float64))
    ordinary = sizes[sizes < _LARGEST_ORDINARY].max(initial=1)
    return np.where(np.isfinite(sizes), np.maximum(sizes, ordinary), 0)


def _agree(array, expected, tolerance):
    if not is_floating(expected.dtype):
        return array == expected
    array, wide = array.astype(np.float64), expected.astype(np.float64)
    with np.errstate(invalid="ignore"):
        is_near = np.abs(array - wide) <= tolerance * _scale(expected)
    return is_near | (array == wide) | (np.isnan(array) & np.isnan(wide))


@dataclass(frozen=True, eq=False)
class Answer:
    array: np.ndarray
    drifted: tuple[np.ndarray, ...] = ()
    """Empty if the array is exact."""

    def difference(self, array, share=1):
        """Why the array is wrong, given that share of the tolerance, or None if it is right."""
        expected = self.array
        if (array.dtype, array.shape) != (expected.dtype, expected.shape):
            return f"is {array.dtype}{array.shape}, not {expected.dtype}{expected.shape}"
        tolerance = share * TOLERANCES.get(expected.dtype.name, 0) if self.drifted else 0
        if (agree := _agree(array, expected, tolerance)).all():
            return None
        index = tuple(np.argwhere(~agree)[0].tolist())
        return f"has {array[index]} at {index}, not {expected[index]}"


def answers(node, opset, operands, random, ask_onnxruntime=False):
    """One for each output of the node. `operands` has one for each name that it reads."""
    arrays = {name: answer.array for name, answer in operands.items()}
    types = _result_types(node, opset, arrays)
    evaluate = _evaluator(node, opset, arrays, ask_onnxruntime)

    def results_of(arrays):
        results = evaluate(arrays)
        for result, (_, shape) in zip(results, types, strict=True):
            require(shape is None or len(shape) == result.ndim)
            require(all(a in (None, b) for a, b in zip(shape or [], result.shape, strict=False)))
        return [result.astype(dtype) for result, (dtype, _) in zip(results, types, strict=True)]

    results = results_of(arrays)
    sides = [results, results]
    is_exact = not any(answer.drifted for answer in operands.values())
    if not is_exact:
        sides = [
            results_of({name: (a.drifted or [a.array] * 2)[side] for name, a in operands.items()})
            for side in (0, 1)
        ]
    # A cast rounds one way only, but its operand may lie on either side of a tie.
    rounds = node.op_type not in NEVER_ROUND or (node.op_type.startswith("Cast") and not is_exact)
    return [_certain(*each, rounds, random) for each in zip(results, *sides, strict=True)]


def _certain(array, up, down, rounds, random):
    require(array.shape == up.shape == down.shape)
    if rounds and is_floating(array.dtype):
        error = random.uniform(1, 1.5, array.shape) * random.choice([-1, 1], array.shape)
        error *= ERRORS[array.dtype.name] * _scale(array)
        up, down = _moved(up, error), _moved(down, -error)
    answer = Answer(array, (up, down))
    require(not answer.difference(up, share=0.6) and not answer.difference(down, share=0.6))
    is_exact = _agree(up, array, 0).all() and _agree(down, array, 0).all()
    return Answer(array) if is_exact else answer


def _moved(array, error):
    wide, largest = array.astype(np.float64), float(ml_dtypes.finfo(array.dtype).max)
    moved = np.where(np.isfinite(wide), np.clip(wide + error, -largest, largest), wide)
    return moved.astype(array.dtype)


def model_of(graph, opset):
    opsets = [helper.make_opsetid("", opset)]
    ir_version = max(helper.find_min_ir_version_for(opsets), 4)
    return helper.make_model(graph, opset_imports=opsets, ir_version=ir_version)


def declaration(name, dtype, shape):
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), shape)


def _result_types(node, opset, arrays):
    """By ONNX's own inference, which also tells whether the node is valid."""
    constants = [numpy_helper.from_array(array, name) for name, array in arrays.items()]
    model = model_of(helper.make_graph([node], "node", [], [], constants), opset)
    try:
        inferred = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except onnx.shape_inference.InferenceError as error:
        raise Unsuitable from error
    found = {value.name: value.type.tensor_type for value in inferred.graph.value_info}
    require(all(name in found and found[name].elem_type for name in node.output))
    return [
        (helper.tensor_dtype_to_np_dtype(found[name].elem_type), _known_sizes(found[name]))
        for name in node.output
    ]


def _known_sizes(tensor_type):
    if not tensor_type.HasField("shape"):
        return None
    return [dim.dim_value if dim.HasField("dim_value") else None for dim in tensor_type.shape.dim]


def _evaluator(node, opset, arrays, ask_onnxruntime):
    def widened(array):
        """An oracle would round halves after every step of a formula."""
        is_half = is_floating(array.dtype) and array.itemsize == 2
        return array.astype(np.float32) if is_half and not has_graphs else array

    has_graphs = any(attribute.HasField("g") for attribute in node.attribute)
    inputs = [declaration(name, widened(x).dtype, x.shape) for name, x in arrays.items()]
    outputs = [onnx.ValueInfoProto(name=name) for name in node.output]
    opset = min(opset, NEWEST_OPSET_OF_ONNXRUNTIME) if ask_onnxruntime else opset
    model = model_of(helper.make_graph([node], "node", inputs, outputs), opset)
    # Neither oracle takes every valid node, and they raise exceptions of all kinds.
    try:
        engine = onnxruntime_session(model) if ask_onnxruntime else ReferenceEvaluator(model)
    except Exception as error:
        raise Unsuitable from error

    def evaluate(arrays):
        feeds = {name: widened(array) for name, array in arrays.items()}
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return [np.asarray(result) for result in engine.run(None, feeds)]
        except Exception as error:
            raise Unsuitable from error

    return evaluate

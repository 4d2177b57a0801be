"""Steps that work on each element by itself, and control flow around them."""

import numpy as np
from graph_maker import DTYPES, ancestry, nodes_of
from onnx import helper
from oracle import declaration, is_floating, require

EXACT = "Abs Neg Sign Floor Ceil Round Relu Not BitwiseNot IsNaN IsInf Identity Dropout".split()
SMOOTH = """Exp Log Sqrt Reciprocal Tanh Erf Sigmoid Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh
    Acosh Atanh Softplus Softsign Mish HardSwish""".split()
ACTIVATIONS = "Elu Celu Selu LeakyRelu ThresholdedRelu HardSigmoid Shrink Gelu Swish".split()
COMPARISONS = "Equal Less LessOrEqual Greater GreaterOrEqual".split()


def exact_function(g, x):
    flags = {name: g.pick(None, 0) for name in ("detect_negative", "detect_positive")}
    return g.op(g.pick(*EXACT), x, **flags)


def _formula(g, operator, x, **attributes):
    x = g.floating(x)
    # The reference's erf, and its 1/6, have only the digits of float32.
    require(x.dtype != np.float64 or operator not in ("Erf", "Gelu", "HardSwish"))
    return g.op(operator, x, **attributes)


def smooth_function(g, x):
    operator = g.pick(*SMOOTH)
    require(operator != "Reciprocal" or x.array.all())  # The sign of a zero is not certain.
    return _formula(g, operator, x)


def activation(g, x):
    numbers = {name: g.pick(None, 0.25, 1.5) for name in "alpha beta gamma bias lambd".split()}
    return _formula(g, g.pick(*ACTIVATIONS), x, approximate=g.pick(None, "tanh"), **numbers)


def either_order(g, x):
    y = g.partner(x)
    return g.pick((x, y), (y, x))


def arithmetic(g, x):
    return g.op(g.pick("Add", "Sub", "Mul"), *either_order(g, x))


def division(g, x):
    a, b = either_order(g, x)
    if not b.array.all():
        b = g.tensor(np.where(b.array == 0, np.array(3, b.dtype), b.array))
    if g.chance(0.5):
        return g.op("Div", a, b)
    return g.op("Mod", a, b, fmod=1 if is_floating(x.dtype) else g.pick(0, 1))


def power(g, x):
    whole = g.random.integers(0, 5, g.pick([], x.shape[-1:]))
    if not is_floating(x.dtype):
        require((np.abs(x.array.astype(np.float64)) < 100).all())
        return g.op("Pow", x, g.tensor(whole.astype(g.pick(np.int32, np.int64, np.uint8))))
    require(x.array.all())
    exponent = g.pick(whole.astype(np.int32), (whole / 2 - 0.5).astype(x.dtype))
    return g.op("Pow", g.floating(x), g.tensor(exponent))


def logic(g, x):
    if is_floating(x.dtype):
        x = comparison(g, x)
    if x.dtype == bool:
        return g.op(g.pick("And", "Or", "Xor"), *either_order(g, x))
    if g.chance(0.3):
        counts = g.random.integers(0, 8 * x.dtype.itemsize, g.pick([], x.shape)).astype(x.dtype)
        return g.op("BitShift", x, g.tensor(counts), direction=g.pick("LEFT", "RIGHT"))
    return g.op(g.pick("BitwiseAnd", "BitwiseOr", "BitwiseXor"), *either_order(g, x))


def comparison(g, x):
    return g.op(g.pick(*COMPARISONS), *either_order(g, x))


def variadic(g, x):
    others = [g.partner(x) for _ in range(g.pick(0, 1, 1, 2))]
    require(g.opset >= 8 or all(y.shape == x.shape for y in others))
    return g.op(g.pick("Max", "Min", "Max", "Min", "Sum", "Mean"), x, *others)


def where(g, x):
    condition = x if x.dtype == bool else comparison(g, x)
    condition = g.pick(condition, g.fresh(x.shape[g.between(0, x.rank) :], bool))
    if x.dtype == bool:
        x = g.fresh(x.shape[g.between(0, x.rank) :], g.pick(*DTYPES))
    return g.op("Where", condition, *either_order(g, x))


def clip(g, x):
    bounds = g.data([2], x.dtype)
    bounds = [g.parameter(each, x.dtype) if g.opset >= 11 else float(each) for each in bounds]
    return g.op("Clip", x, min=g.mostly(bounds[0], None), max=g.mostly(bounds[1], None))


def parametric_relu(g, x):
    require(x.is_finite)
    return g.op("PRelu", x, g.partner(x, x.shape))


def cast(g, x):
    y = g.cast(x, g.pick(*DTYPES))
    return g.op("CastLike", x, g.fresh([1], y.dtype)) if g.opset >= 15 and g.chance(0.2) else y


def quantization(g, x):
    axis = g.axis(x.rank) if g.opset >= 13 and g.chance(0.5) else None
    shape = [] if axis is None else [x.shape[axis]]
    scale = g.tensor(np.float32(2.0 ** g.random.integers(-6, 1, shape)))
    zero = g.fresh(shape, x.dtype if x.dtype in (np.int8, np.uint8) else g.pick(np.int8, np.uint8))
    if x.dtype != zero.dtype:
        require(x.dtype == np.float32)
        x = g.op("QuantizeLinear", g.floating(x), scale, zero, axis=axis)
    # The reference has no DequantizeLinear before opset 19.
    floats = g.op("DequantizeLinear", x, scale, zero, axis=axis, ask_onnxruntime=g.opset < 19)
    return g.mostly(floats, x) if x.node else floats


def _subgraph(g, parameters, results, outside):
    """With the values that it reads from the graph around it."""
    inside = [value for value in ancestry(results, [*outside, *parameters]) if value.node]
    reads = {operand: None for value in inside for operand in value.operands}
    graph = helper.make_graph(
        nodes_of(inside),
        g.name(),
        [declaration(value.name, value.dtype, value.shape) for value in parameters],
        [declaration(value.name, value.dtype, [None] * value.rank) for value in results],
    )
    return graph, [value for value in reads if value not in (*inside, *parameters)]


def branch(g, x):
    results = [g.pick(arithmetic, variadic, exact_function, clip)(g, x) for _ in range(2)]
    require(len({(y.dtype, y.rank) for y in results}) == 1)
    (yes, first), (no, second) = (_subgraph(g, [], [y], [x, *g.pool]) for y in results)
    size = g.op("Size", x)
    is_large = g.op("Greater", size, g.constant(size.array - g.pick(0, 1)))
    condition = g.pick(g.parameter(g.chance(0.5), bool), is_large)
    return g.op("If", condition, then_branch=yes, else_branch=no, captures=first + second)


def loop(g, x):
    require(x.dtype.itemsize > 2 or not is_floating(x.dtype))
    trip, go, carried = (g.input(array) for array in (np.int64(1), np.True_, x.array))
    moved = g.op(g.pick("Add", "Sub", "Max"), carried, g.partner(x, x.shape))
    results = [g.op("Identity", go), g.op("Add", moved, g.cast(trip, x.dtype)), moved]
    body, captures = _subgraph(g, [trip, go, carried], results, [x, *g.pool])
    trips, start = g.parameter(g.between(1, 3)), g.parameter(True, bool)
    options = {"body": body, "outputs": 2, "captures": captures}
    # The reference joins the stacked values along their first axis, not along a new one.
    return g.pick(*g.ops("Loop", trips, start, x, ask_onnxruntime=True, **options))


STEPS = (
    *[exact_function, smooth_function, arithmetic] * 3,
    *[activation, division, comparison, logic, variadic, where, cast] * 2,
    *(power, clip, parametric_relu, quantization, branch, loop),
)

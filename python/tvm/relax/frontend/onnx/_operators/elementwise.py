"""Arithmetic, comparison, logic, activations and casts."""

import functools

from tvm._compiler import GraphValue
from tvm.relax.frontend._lowering.emitter import is_floating, scalar
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.cast import decoded


def direct(operator: str, *attributes: str) -> Converter:
    """For an operator that has the same inputs, and the same names for these attributes."""
    return lambda node: node.emit(
        operator, *node.inputs(), **{name: node.attribute(name) for name in attributes}
    )


def variadic(operator: str) -> Converter:
    return lambda node: _fold(node, operator)


def _fold(node: Node, operator: str) -> GraphValue:
    return functools.reduce(lambda a, b: node.emit(operator, a, b), node.inputs())


def mean(node: Node) -> GraphValue:
    total = _fold(node, "add")
    return node.emit("divide", total, scalar(len(node.inputs()), total))


def reciprocal(node: Node) -> GraphValue:
    return node.emit("divide", scalar(1, node.input(0)), node.input(0))


def mod(node: Node) -> GraphValue:
    return node.emit("mod" if node.choice("fmod", 0, 1) else "floor_mod", *node.inputs())


def power(node: Node) -> GraphValue:
    base, exponent = node.inputs()
    dtypes = {base.dtype, exponent.dtype}
    if len(dtypes) == 1:
        common = base.dtype
    elif is_floating(base.dtype):
        common = "float64" if "float64" in dtypes else "float32"
    else:
        common = "float64" if is_floating(exponent.dtype) else "int64"
    result = node.emit("power", node.cast(base, common), node.cast(exponent, common))
    return node.cast(result, base.dtype)


def erf(node: Node) -> GraphValue:
    x = node.input(0)
    return node.cast(
        node.emit("erf", x if is_floating(x.dtype) else node.cast(x, "float64")), x.dtype
    )


def shrink(node: Node) -> GraphValue:
    x = node.input(0)
    wide = x if is_floating(x.dtype) else node.cast(x, "float64")
    result = node.emit("shrink", wide, lambd=node.attribute("lambd"), bias=node.attribute("bias"))
    return node.cast(result, x.dtype)


def bit_shift(node: Node) -> GraphValue:
    return node.emit(f"shift_{node.choice('direction', 'LEFT', 'RIGHT').lower()}", *node.inputs())


def is_inf(node: Node) -> GraphValue:
    positive, negative = node.attribute("detect_positive"), node.attribute("detect_negative")
    return node.emit("is_inf", decoded(node, node.input(0)), positive=positive, negative=negative)


def gelu(node: Node) -> GraphValue:
    approximate = node.choice("approximate", "none", "tanh") == "tanh"
    return node.emit("gelu", node.input(0), approximate=approximate)


def clip(node: Node) -> GraphValue:
    result = node.input(0)
    for index, name, operator in ((1, "min", "maximum"), (2, "max", "minimum")):
        bound = scalar(node.attribute(name), result) if node.has(name) else node.optional(index)
        if bound is not None:
            result = node.emit(operator, result, node.reshape(bound, []))
    return result


_SAME_NAME = (
    "Abs Acos Acosh And Asin Asinh Atan Atanh Ceil Cos Cosh Equal Exp Expm1 Floor Greater Less Log "
    "Log1p Mish Not Or PRelu Relu Round Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Tan Tanh "
    "Where Xor"
)

CONVERTERS: dict[str, Converter] = {
    **{name: direct(name.lower()) for name in _SAME_NAME.split()},
    "Add": direct("add"),
    "BitShift": bit_shift,
    "BitwiseAnd": direct("and"),
    "BitwiseNot": direct("not"),
    "BitwiseOr": direct("or"),
    "BitwiseXor": direct("xor"),
    "Celu": direct("celu", "alpha"),
    "Clip": clip,
    "Div": direct("divide"),
    "Elu": direct("elu", "alpha"),
    "Erf": erf,
    "Gelu": gelu,
    "GreaterOrEqual": direct("greater_equal"),
    "HardSigmoid": direct("hard_sigmoid", "alpha", "beta"),
    "HardSwish": direct("hard_swish"),
    "Identity": lambda node: node.values(),
    "IsInf": is_inf,
    "IsNaN": lambda node: node.emit("is_nan", decoded(node, node.input(0))),
    "LeakyRelu": direct("leaky_relu", "alpha"),
    "LessOrEqual": direct("less_equal"),
    "Max": variadic("maximum"),
    "Mean": mean,
    "Min": variadic("minimum"),
    "Mod": mod,
    "Mul": direct("multiply"),
    "Neg": direct("negative"),
    "Pow": power,
    "Reciprocal": reciprocal,
    "Selu": direct("selu", "alpha", "gamma"),
    "Shrink": shrink,
    "Sub": direct("subtract"),
    "Sum": variadic("add"),
    "Swish": direct("swish", "alpha"),
    "ThresholdedRelu": direct("thresholded_relu", "alpha"),
}

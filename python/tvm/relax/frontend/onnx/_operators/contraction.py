"""Matrix products."""

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import is_floating, scalar
from tvm.relax.frontend.onnx._node import Converter, Node


def _transposed(node: Node, x: GraphValue, flag: str) -> GraphValue:
    if not node.attribute(flag) or x.rank < 2:
        return x
    return node.emit("transpose", x, axes=(*range(x.rank - 2), x.rank - 1, x.rank - 2))


def _scaled(node: Node, x: GraphValue, factor: float) -> GraphValue:
    return x if factor == 1 else node.emit("multiply", x, scalar(factor, x))


def gemm(node: Node) -> GraphValue:
    a, b = node.input(0), node.input(1)
    if b.rank != 2 or (a.rank != 2 and node.opset < 29):
        raise InvalidInputError(f"it takes matrices, but got the shapes {a.shape} and {b.shape}")
    alpha, bias, beta = node.attribute("alpha"), node.optional(2), node.attribute("beta")
    # A product may overflow 16 bits before a small alpha brings it back into range.
    matmul = "wide_matmul" if alpha != 1 and a.dtype == "float16" else "matmul"
    product = node.emit(matmul, _transposed(node, a, "transA"), _transposed(node, b, "transB"))
    # Integers under a fractional factor are truncated once, at the end.
    is_exact = is_floating(a.dtype) or (alpha.is_integer() and beta.is_integer())
    dtype = a.dtype if is_exact else "float64"
    product = node.cast(
        _scaled(node, product if is_exact else node.cast(product, dtype), alpha), dtype
    )
    if bias is None or beta == 0:
        return node.cast(product, a.dtype)
    if bias.rank > product.rank:
        raise InvalidInputError(f"the shape {bias.shape} does not broadcast to {product.shape}")
    result = node.emit(
        "add", product, _scaled(node, bias if is_exact else node.cast(bias, dtype), beta)
    )
    for size, expected in zip(result.shape, product.shape, strict=True):
        node.builder.require_equal(size, expected, "C has a size of {} where the product has {}")
    return node.cast(result, a.dtype)


CONVERTERS: dict[str, Converter] = {
    "Gemm": gemm,
    "MatMul": lambda node: node.emit("matmul", *node.inputs()),
}

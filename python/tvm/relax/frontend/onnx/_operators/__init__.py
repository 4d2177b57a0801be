"""The converter of each ONNX operator, in a file for each family."""

from tvm.relax.frontend.onnx._node import Converter
from tvm.relax.frontend.onnx._operators import (
    composite,
    contraction,
    control_flow,
    creation,
    elementwise,
    indexing,
    normalization,
    reduction,
    shape,
    window,
)

CONVERTERS: dict[str, Converter] = {
    **composite.CONVERTERS,
    **contraction.CONVERTERS,
    **control_flow.CONVERTERS,
    **creation.CONVERTERS,
    **elementwise.CONVERTERS,
    **indexing.CONVERTERS,
    **normalization.CONVERTERS,
    **reduction.CONVERTERS,
    **shape.CONVERTERS,
    **window.CONVERTERS,
}

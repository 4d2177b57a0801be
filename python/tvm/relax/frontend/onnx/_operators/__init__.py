"""The converter of each ONNX operator, in a file for each family."""

from tvm.relax.frontend.onnx._node import Converter
from tvm.relax.frontend.onnx._operators import (
    composite,
    contraction,
    control_flow,
    creation,
    elementwise,
    indexing,
    ngrams,
    normalization,
    random,
    reduction,
    scan,
    scatter,
    selection,
    sequence,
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
    **ngrams.CONVERTERS,
    **normalization.CONVERTERS,
    **random.CONVERTERS,
    **reduction.CONVERTERS,
    **scan.CONVERTERS,
    **scatter.CONVERTERS,
    **selection.CONVERTERS,
    **sequence.CONVERTERS,
    **shape.CONVERTERS,
    **window.CONVERTERS,
}

"""The converters, by the full name of each ATen operator.

An operator that is here is never decomposed. A device or a memory format among the arguments does
not change a value: the target decides those.
"""

from tvm.relax.frontend.torch._call import Converter
from tvm.relax.frontend.torch._operators import (
    contraction,
    creation,
    elementwise,
    indexing,
    normalization,
    random,
    recurrent,
    reduction,
    resize,
    segments,
    shape,
    transformer,
    window,
)

CONVERTERS: dict[str, Converter] = {
    **contraction.CONVERTERS,
    **creation.CONVERTERS,
    **elementwise.CONVERTERS,
    **indexing.CONVERTERS,
    **normalization.CONVERTERS,
    **random.CONVERTERS,
    **recurrent.CONVERTERS,
    **reduction.CONVERTERS,
    **resize.CONVERTERS,
    **segments.CONVERTERS,
    **shape.CONVERTERS,
    **transformer.CONVERTERS,
    **window.CONVERTERS,
}

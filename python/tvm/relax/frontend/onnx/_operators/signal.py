"""Fourier transforms, and the windows and filter banks that go with them."""

import math

from tvm._compiler import GraphValue, larger_size
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size, product, smaller_size
from tvm.relax.frontend._lowering.term import Term, real_dtype
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.fourier import Transform, transformed
from tvm.relax.frontend.onnx._tensors import dtype_of

_MEL_KNEE_HERTZ = 700


def _size(node: Node, index: int, minimum: int) -> Size | None:
    value = node.optional(index)
    return None if value is None else Term(node, value).size(minimum)


def _signal(node: Node, x: GraphValue) -> Term:
    if x.rank < 2:
        raise InvalidInputError(f"a signal cannot have the shape {x.shape}")
    parts = x.shape[-1]
    message = "the last axis has {} elements, but holds a real part and perhaps an imaginary one"
    node.builder.require_equal(parts, smaller_size(larger_size(parts, 1), 2), message)
    return Term(node, x).cast(real_dtype(x.dtype))


def _is_at_axis(node: Node, rank: int) -> list[Size]:
    """1 for the axis of the transform and 0 for the other signal axes. A call may decide which."""
    axis = _size(node, 2, -rank)
    if axis is None:
        axis = node.attribute("axis", -2)
    distances = [(axis - each, axis + rank - each) for each in range(rank - 1)]
    flags = [
        larger_size(*(larger_size(smaller_size(1 - gap, 1 + gap), 0) for gap in gaps))
        for gaps in distances
    ]
    message = f"the axis is not one of the {rank - 1} that hold the signal"
    node.builder.require_equal(sum(flags), 1, message)
    return flags


def dft(node: Node) -> GraphValue:
    x = _signal(node, node.input(0))
    inverse, onesided = node.choice("inverse", 0, 1), node.choice("onesided", 0, 1)
    *sizes, parts = x.shape
    flags = _is_at_axis(node, x.value.rank)
    samples = larger_size(sum(flag * size for flag, size in zip(flags, sizes, strict=True)), 0)
    outer, inner = (
        product([larger_size(1 + (size - 1) * sum(side(n)), 0) for n, size in enumerate(sizes)])
        for side in (lambda n: flags[n + 1 :], lambda n: flags[:n])
    )
    length = _size(node, 1, 1)
    if length is None:
        length = larger_size(2 * samples - 2, 0) if inverse and onesided else samples
        node.builder.require_different(length, 0, "the transform has no length")
    if onesided:
        message = "the last axis has {} elements, but this one-sided transform takes {}"
        node.builder.require_equal(parts, 1 + inverse, message)

    x = x.reshape([outer, samples, inner, parts]).transpose(0, 2, 1, 3)
    x = x.reshape([outer * inner, samples, parts])
    half = length // 2 + 1
    if inverse and onesided:
        x = x.part(1, 0, smaller_size(samples, half))
        bins = Term.count(node, x.shape[1], 0, 2)
        is_own_mirror = (bins * 2 % length).equals(0)
        transform, x = Transform(length, 1, length, parts=1), x.where(is_own_mirror, x * 2)
    else:
        x = x.part(1, 0, smaller_size(samples, length))
        transform = Transform(length, 1 if inverse else -1, half if onesided else length)
    y = transformed(x, transform)
    y = (y / length if inverse else y).cast(node.input(0).dtype)
    y = y.reshape([outer, inner, transform.bins, transform.parts]).transpose(0, 2, 1, 3)
    shape = [size + flag * (transform.bins - size) for flag, size in zip(flags, sizes, strict=True)]
    return y.reshape([*shape, transform.parts]).value


def stft(node: Node) -> GraphValue:
    signal, window = node.input(0), node.optional(2)
    if signal.rank not in (2, 3) or (window is not None and window.rank != 1):
        raise InvalidInputError("the signal must have rank 2 or 3, and the window rank 1")
    # PyTorch exports a real signal without the standard's last axis, and ONNX Runtime takes it.
    x = _signal(node, signal if signal.rank == 3 else node.reshape(signal, [*signal.shape, 1]))
    batch, samples, parts = x.shape
    step, length = Term(node, node.input(1)).size(minimum=1), _size(node, 3, 1)
    if window is not None:
        if length is not None:
            node.builder.require_equal(length, window.shape[0], "a frame is {}, but the window {}")
        # Whichever is fixed lets the basis be a constant.
        length = length if isinstance(length, int) else window.shape[0]
    length = samples if length is None else length
    message = "the signal has {} samples, but a frame has {}"
    node.builder.require_equal(samples, larger_size(samples, length), message)
    count = larger_size(samples - length, 0) // step + 1

    places = Term.count(node, count, 1, 4) * step + Term.count(node, length, 2, 4)
    frames = x.reshape([batch, 1, samples, parts]).apply("pick", places, axis=2)
    if window is not None:
        frames *= Term(node, window).cast(x.dtype).reshape([length, 1])
    bins = length // 2 + 1 if node.choice("onesided", 0, 1) else length
    y = transformed(frames.reshape([batch * count, length, parts]), Transform(length, -1, bins))
    return y.cast(node.input(0).dtype).reshape([batch, count, bins, 2]).value


def _cosine_window(node: Node, *coefficients: float) -> GraphValue:
    dtype = dtype_of(node.attribute("output_datatype"), "the result")
    size = Term(node, node.input(0)).size()
    period = size - 1 + node.choice("periodic", 0, 1)
    steps = Term.count(node, size).cast("float64" if dtype == "float64" else "float32")
    window = steps.like(coefficients[0])
    for harmonic, coefficient in enumerate(coefficients[1:], 1):
        window += (steps / period * (math.tau * harmonic)).apply("cos") * coefficient
    return window.cast(dtype).value


def hamming_window(node: Node) -> GraphValue:
    return _cosine_window(node, node.attribute("alpha", 25 / 46), -node.attribute("beta", 21 / 46))


def mel_weight_matrix(node: Node) -> GraphValue:
    dtype = dtype_of(node.attribute("output_datatype"), "the result")
    bands, length, rate, lowest, highest = (Term(node, x).reshape([]) for x in node.inputs())
    count, bins = bands.size(), length.size() // 2 + 1
    # The edges are rounded down to whole bins, so they are worked out in full precision.
    low, high = (
        (hertz.cast("float64") / _MEL_KNEE_HERTZ + 1).apply("log") for hertz in (lowest, highest)
    )
    mels = Term.count(node, count + 2) * ((high - low) / (count + 2)) + low
    hertz = (mels.apply("exp") - 1) * _MEL_KNEE_HERTZ
    edges = (hertz * (length + 1) / rate).apply("floor")
    left, center, right = (edges.part(0, first, count) for first in range(3))
    rows = Term.count(node, bins, 0, 2).cast("float64")
    rising = (rows - left) / (center - left).at_least(1)
    falling = (right - rows) / (right - center).at_least(1)
    weights = rows.like(1).where(rows.equals(center), rising.where(rows < center, falling))
    return weights.at_least(0).cast(dtype).value


CONVERTERS: dict[str, Converter] = {
    "BlackmanWindow": lambda node: _cosine_window(node, 0.42, -0.5, 0.08),
    "DFT": dft,
    "HammingWindow": hamming_window,
    "HannWindow": lambda node: _cosine_window(node, 0.5, -0.5),
    "MelWeightMatrix": mel_weight_matrix,
    "STFT": stft,
}

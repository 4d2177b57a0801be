"""Rows for resizing, transposed convolution, sampling, Einsum and the signal operators."""

import numpy as np
from onnx import TensorProto
from onnx_harness import Case, Constant, Fixed, run_reference

random = np.random.default_rng(1)
F32 = np.float32


def floats(*shape, limit=2, dtype=F32):
    return random.uniform(-limit, limit, shape).astype(dtype)


def known(values, dtype=np.int64):
    return Constant(np.array(values, dtype))


def given(values, dtype=np.int64):
    return Fixed(np.array(values, dtype))


def resize(x, mode, transformation, *, roi=None, scales=None, sizes=None, **options):
    options |= {"mode": mode, "coordinate_transformation_mode": transformation}
    return Case("Resize", x, roi, scales, sizes, **options)


def einsum(equation, *operands):
    return Case("Einsum", *operands, equation=equation, numpy=lambda *x: np.einsum(equation, *x))


IMAGE = floats(2, 3, 5, 7)
WITH_INFINITY = np.array([[1, 2, 4], [np.inf] * 3], F32)
BYTES = random.integers(0, 256, (3, 5), np.uint8)
BOXES = np.array([[0.4, 1.2, 5.1, 3.3], [-3, -2.5, 2, 9], [4, 3, 4.2, 3.1], [9, 9, 12, 12]], F32)
BOX_IMAGES = np.array([1, 0, 1, 0])

RESIZE = [
    resize(IMAGE, "nearest", "asymmetric", scales=known([1, 1, 2, 3], F32), nearest_mode="floor"),
    resize(IMAGE, "nearest", "half_pixel", scales=known([1, 1, 2, 0.6], F32), nearest_mode="ceil"),
    resize(BYTES, "nearest", "align_corners", sizes=given([5, 9])),
    resize(BYTES, "linear", "asymmetric", sizes=known([3, 15]), oracle=run_reference),
    resize(IMAGE, "linear", "pytorch_half_pixel", sizes=known([1, 11]), axes=[2, 3]),
    resize(IMAGE[0, 0], "linear", "half_pixel_symmetric", scales=given([1.7, 0.8], F32)),
    resize(
        IMAGE, "cubic", "half_pixel", sizes=known([3]), axes=[3], antialias=1, exclude_outside=1
    ),
    resize(
        IMAGE,
        "nearest",
        "half_pixel",
        sizes=given([4, 4]),
        axes=[-1, 2],
        keep_aspect_ratio_policy="not_smaller",
        oracle=run_reference,
    ),
    resize(
        IMAGE[0, 0],
        "linear",
        "tf_crop_and_resize",
        roi=given([0.1, -0.3, 0.8, 1.2], F32),
        sizes=known([1, 6]),
        extrapolation_value=9.0,
    ),
    # A scale of 1 that only the call knows must not mix the rows.
    resize(
        WITH_INFINITY,
        "linear",
        "asymmetric",
        scales=given([1, 2], F32),
        numpy=lambda *_: np.array([[1, 1.5, 2, 3, 4, 4], [np.inf] * 6], F32),
    ),
    resize(floats(0, 4), "linear", "half_pixel", scales=known([1, 2], F32), oracle=run_reference),
]

TRANSPOSED = [
    Case("ConvTranspose", IMAGE, Constant(floats(3, 2, 4, 2)), floats(2), strides=[2, 2]),
    Case(
        "ConvTranspose",
        floats(1, 4, 6),
        Constant(floats(4, 3, 6)),
        strides=[3],
        pads=[4, 1],
        output_padding=[2],
        group=2,
    ),
    Case("ConvTranspose", IMAGE, floats(3, 2, 3, 2), strides=[2, 2], dilations=[1, 3], group=3),
    Case("ConvTranspose", floats(1, 2, 3), floats(2, 1, 3), strides=[2], auto_pad="SAME_LOWER"),
    Case(
        "ConvTranspose",
        floats(1, 2, 2, 3, 2),
        Constant(floats(2, 2, 2, 2, 2)),
        strides=[2, 1, 2],
    ),
    Case(
        "ConvTranspose", floats(1, 2, 3), Constant(floats(2, 1, 4)), strides=[2], output_shape=[5]
    ),
    Case("MaxUnpool", floats(1, 2, 2), np.array([[[1, 2], [5, 8]]]), kernel_shape=[3], strides=[2]),
    Case("MaxUnpool", floats(1, 1, 2), np.array([[[1, 4]]]), given([1, 1, 6]), kernel_shape=[2]),
    Case(
        "Col2Im", floats(2, 8, 9), given([5, 4]), known([2, 2]), strides=[2, 1], pads=[1, 0, 0, 0]
    ),
    Case(
        "Col2Im",
        np.array([[[1, 0, 0], [1, 0, 1]]], bool),
        known([4]),
        known([2]),
        numpy=lambda *_: np.array([[[1, 1, 0, 1]]], bool),
    ),
]

SAMPLING = [
    Case("GridSample", IMAGE, floats(2, 3, 4, 2)),
    Case("GridSample", IMAGE, floats(2, 6, 6, 2), mode="cubic", padding_mode="border"),
    Case("GridSample", IMAGE, floats(2, 3, 4, 2, limit=5), padding_mode="reflection"),
    Case(
        "GridSample",
        floats(1, 2, 3, 1, 4),
        floats(1, 2, 2, 3, 3, limit=5),
        mode="nearest",
        padding_mode="reflection",
        align_corners=1,
    ),
    Case("AffineGrid", floats(2, 2, 3), given([2, 1, 3, 4])),
    Case("RoiAlign", floats(2, 18, 5, 7), BOXES, BOX_IMAGES, output_height=2, output_width=3),
    Case("RoiAlign", IMAGE, BOXES, BOX_IMAGES, mode="max", sampling_ratio=2, spatial_scale=0.5),
    Case("MaxRoiPool", IMAGE, np.c_[BOX_IMAGES, BOXES].astype(F32), pooled_shape=[2, 3]),
    Case("CenterCropPad", IMAGE, given([4, 8]), axes=[-1, 2], oracle=run_reference),
    Case(
        "DeformConv",
        floats(1, 4, 4, 5),
        Constant(floats(6, 2, 2, 2)),
        floats(1, 16, 2, 4),
        floats(6),
        floats(1, 8, 2, 4),
        group=2,
        offset_group=2,
        strides=[2, 1],
        oracle=run_reference,
    ),
]

ALGEBRA = [
    einsum("bhqd, bkhd -> bhkq", Fixed(floats(2, 3, 4, 5)), Fixed(floats(2, 6, 3, 5))),
    einsum("...ij,...jA", floats(2, 1, 3, 4), Constant(floats(5, 4, 2))),
    einsum("iji,k,jk->i", floats(3, 4, 3), floats(2), floats(4, 2)),
    einsum("i,j", np.arange(3), np.arange(4)),
    einsum("ij,jk", Fixed(floats(2, 0)), Fixed(floats(0, 3))),
    Case("Det", floats(2, 3, 4, 4)),
    Case("Det", np.array([[[0, 2], [3, 0]], [[0, 1], [0, 5]]], F32)),
]

SIGNAL = [
    Case("DFT", floats(2, 7, 1), onesided=1, oracle=run_reference),
    Case("DFT", floats(4, 3, 2), given(6), given(-3), inverse=1, oracle=run_reference),
    Case("DFT", floats(2, 5, 2), known(6), inverse=1, onesided=1, oracle=run_reference),
    Case("STFT", floats(2, 23, 1), known(4), Constant(floats(8)), oracle=run_reference),
    Case("STFT", floats(2, 23), known(4), Constant(floats(8))),
    Case("STFT", floats(1, 14, 2), given(3), None, given(5), onesided=0, oracle=run_reference),
    Case("HannWindow", given(7), periodic=0),
    Case("HammingWindow", known(6), output_datatype=TensorProto.DOUBLE, oracle=run_reference),
    Case("BlackmanWindow", given(8)),
    Case("MelWeightMatrix", known(6), given(32), known(8000), known(20, F32), given(3800, F32)),
]

OPSET_10 = [
    Case("Resize", IMAGE, known([1, 1, 1.5, 0.6], F32)),
    Case("Resize", IMAGE, known([1, 1, 1.5, 0.6], F32), mode="linear"),
    Case("RoiAlign", IMAGE, BOXES, BOX_IMAGES, output_width=2),
]

GROUPS = {
    "resize": (19, RESIZE),
    "transposed": (21, TRANSPOSED),
    "sampling": (21, SAMPLING),
    "algebra": (21, ALGEBRA),
    "signal": (20, SIGNAL),
    "vision10": (10, OPSET_10),
    "upsample": (7, [Case("Upsample", IMAGE, scales=[1.0, 1.0, 2.0, 1.5], mode="linear")]),
}

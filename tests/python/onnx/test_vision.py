"""What vision_table.py cannot say: kernels, long transforms, wild coordinates and refusals."""

import numpy as np
import pytest
from onnx_harness import Case, Constant, compile_model, model_of
from test_default_kernels import templates
from vision_table import BOXES, F32, IMAGE, floats, given, known, resize


def run(case, symbolic=False):
    return compile_model(model_of([case], 21, symbolic))(*case.inputs())[0]


@pytest.mark.parametrize(
    "case",
    [
        Case("ConvTranspose", floats(1, 16, 9, 9), Constant(floats(16, 8, 4, 4)), strides=[2, 2]),
        Case("ConvTranspose", floats(1, 16, 9, 9), Constant(floats(16, 8, 3, 3)), strides=[2, 2]),
        Case("Einsum", floats(2, 9, 3, 16), floats(2, 8, 3, 16), equation="bqhd,bkhd->bhqk"),
        Case("STFT", floats(1, 200, 1), known(8), Constant(floats(32))),
    ],
)
def test_products_reach_the_gemm_kernel(case):
    assert "gemm" in templates(model_of([case], 21, symbolic=False))


@pytest.mark.parametrize(("length", "symbolic"), [(48000, False), (1031, False), (1500, True)])
def test_long_transforms_keep_their_digits(length, symbolic):
    x = floats(2, length, 1)
    parts = run(Case("DFT", x, onesided=1), symbolic)
    expected = np.fft.rfft(x[..., 0].astype(np.float64))
    error = np.abs(parts[..., 0] + 1j * parts[..., 1] - expected)
    assert error.max() < 2e-6 * np.abs(expected).max()


def test_wild_coordinates_are_outside_the_image():
    grid = np.array([np.inf, 0, -np.inf, 0, 0, 1e30, -3e38, 3e38] * 2, F32).reshape(2, 1, 4, 2)
    np.testing.assert_array_equal(run(Case("GridSample", IMAGE, grid)), np.zeros((2, 3, 1, 4)))


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (Case("Resize", IMAGE), "neither scales nor sizes"),
        (Case("Resize", IMAGE, None, known([2, 2], F32)), "scales has 2 values, not 4"),
        (Case("Resize", IMAGE, None, known([1] * 4, F32), known([1] * 4)), "both scales and sizes"),
        (Case("Resize", floats(3), None, known([0], F32)), "scale 0.0 is out of range"),
        (Case("Resize", floats(3), None, given([np.nan], F32)), "axis 0 is not positive"),
        (resize(floats(0), "linear", "half_pixel", sizes=known([2])), "an axis that has none"),
        (resize(IMAGE, "area", "half_pixel", sizes=known([1] * 4)), "mode is 'area'"),
        (Case("ConvTranspose", IMAGE, floats(2, 1, 1, 1)), "3 channels, but the weight 2"),
        (Case("ConvTranspose", IMAGE, floats(3, 1, 1, 1), pads=[4] * 4), "pads exceed"),
        (Case("ConvTranspose", IMAGE, floats(3, 1, 1, 1), strides=[0, 1]), "strides is"),
        (Case("Col2Im", floats(1, 4, 5), known([3, 3]), known([2, 2])), "5 blocks, but"),
        (Case("Einsum", floats(2, 3), floats(4), equation="ij,j"), "j is both 3 and 4"),
        (Case("Einsum", floats(2, 3), equation="i.j"), "malformed term"),
        (Case("Einsum", floats(2, 3), equation="ij->k"), "one of its own"),
        (Case("Det", floats(2, 3)), "not square"),
        (Case("RoiAlign", IMAGE, BOXES, np.array([0, 1, 2, 0])), "image 2, but the batch has 2"),
        (Case("RoiAlign", IMAGE, np.abs(BOXES) * F32([0, 0, 1e9, 1]), np.zeros(4, int)), "spans"),
        (Case("DFT", floats(2, 4, 3)), "last axis has 3 elements"),
        (Case("DFT", floats(2, 4, 1), None, given(-1)), "not one of the 2"),
        (Case("STFT", floats(1, 4, 1), known(1), floats(5)), "4 samples, but a frame has 5"),
    ],
)
def test_refusal(case, message):
    with pytest.raises(RuntimeError, match=f"{case.operator} .*{message}"):
        run(case)

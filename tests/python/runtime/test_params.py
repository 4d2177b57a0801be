import struct
from pathlib import Path

import numpy as np
import pytest

from tvm import runtime
from tvm.error import InvalidInputError, UnsupportedError

FIXTURE = Path(__file__).parents[2] / "data/two_tensors.params"
PARAMS = {"weight": np.arange(6, dtype="float32").reshape(2, 3), "step": np.array(7, "int64")}


def as_specified(tensors):
    """The format, written from its description: (name, dtype code, bits, array) for each tensor."""
    data = struct.pack("<QQQ", 0xF7E58D4F05049CB7, 0, len(tensors))
    for name, *_ in tensors:
        data += struct.pack("<Q", len(name)) + name.encode()
    data += struct.pack("<Q", len(tensors))
    for _, code, bits, array in tensors:
        data += struct.pack("<QQiiiBBH", 0xDD5E40F096B4A13F, 0, 1, 0, array.ndim, code, bits, 1)
        data += struct.pack(f"<{array.ndim}qq", *array.shape, array.nbytes) + array.tobytes()
    return data


def test_saving_follows_the_format(tmp_path):
    expected = as_specified([("weight", 2, 32, PARAMS["weight"]), ("step", 0, 64, PARAMS["step"])])
    runtime.save_param_dict_to_file(PARAMS, tmp_path / "p")
    assert runtime.save_param_dict(PARAMS) == (tmp_path / "p").read_bytes() == expected


def test_fixture_opens():
    loaded = runtime.load_param_dict_from_file(FIXTURE)
    assert list(loaded) == list(PARAMS)
    for name, array in PARAMS.items():
        np.testing.assert_array_equal(loaded[name].numpy(), array, strict=True)


def test_older_spelling_of_bool():
    mask = np.array([True, False])
    loaded = runtime.load_param_dict(bytearray(as_specified([("mask", 1, 1, mask)])))
    np.testing.assert_array_equal(loaded["mask"].numpy(), mask, strict=True)


@pytest.mark.parametrize(("code", "bits"), [(0, 24), (2, 8), (2, 128), (6, 16)])
def test_a_width_that_the_type_cannot_have(code, bits):
    loaded = runtime.load_param_dict(
        as_specified([("x", code, bits, np.zeros(1, f"V{bits // 8}"))])
    )
    with pytest.raises(UnsupportedError, match="NumPy has no type"):
        loaded["x"].numpy()


def test_bad_input_is_named():
    with pytest.raises(InvalidInputError, match="not in TVM's parameter format"):
        runtime.load_param_dict(b"some other kind of file")
    with pytest.raises(InvalidInputError, match="ends too early"):
        runtime.load_param_dict(FIXTURE.read_bytes()[:-1])
    with pytest.raises(InvalidInputError, match="the name b'.xffeight' is not UTF-8"):
        runtime.load_param_dict(FIXTURE.read_bytes().replace(b"weight", b"\xffeight"))
    with pytest.raises(InvalidInputError, match="must be a string"):
        runtime.save_param_dict({1: np.zeros(1)})

import gc
import weakref

import ml_dtypes
import numpy as np
import pytest
import torch

import tvm
from tvm.error import DeviceError, InvalidInputError
from tvm.runtime import empty, from_dlpack, tensor

DTYPES = ["bool", "int8", "uint16", "int32", "uint64", "float16", "float32", "float64"]
GRID = np.arange(24, dtype="float32").reshape(2, 3, 4)


def packed_field():
    records = np.zeros(5, dtype=[("tag", "u1"), ("value", "f4")])
    records["value"] = range(5)
    return records["value"]


LAYOUTS = {
    "transposed": GRID.transpose(2, 0, 1),
    "strided": GRID[:, ::2, 1::2],
    "reversed": GRID[::-1, :, ::-1],
    "broadcast": np.broadcast_to(GRID[0, 0], (3, 4)),
    "unaligned": np.frombuffer(b"\0" + GRID.tobytes(), "float32", offset=1),
    "byte-swapped": GRID.astype(">f4"),
    "packed field": packed_field(),
    "scalar": np.array(3, "float32"),
    "empty": GRID[:, :0],
}


@pytest.mark.parametrize("dtype", [*DTYPES, ml_dtypes.bfloat16])
def test_every_dtype_round_trips(dtype):
    array = GRID.astype(dtype)
    copy = tensor(array)
    assert (copy.shape, copy.dtype, copy.device) == ((2, 3, 4), array.dtype.name, tvm.cpu())
    np.testing.assert_array_equal(copy.numpy(), array, strict=True)
    assert empty(3, dtype).dtype == empty([np.int64(3)], array.dtype).dtype == copy.dtype


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_reads_right(layout):
    array = LAYOUTS[layout]
    view = from_dlpack(array)
    for result in (tensor(array).numpy(), np.asarray(view), np.from_dlpack(view)):
        np.testing.assert_array_equal(result, array.astype("float32"), strict=True)


def test_what_copies_and_what_shares():
    array = GRID.copy()
    shared = from_dlpack(array)
    for view in (np.asarray(shared), np.from_dlpack(shared), from_dlpack(array.__dlpack__())):
        assert np.shares_memory(view, array)
    copies = (tensor(array), shared.numpy(), np.array(shared), np.from_dlpack(shared, copy=True))
    for copy in copies:
        assert not np.shares_memory(copy, array)
    np.from_dlpack(shared)[0, 0, 0] = 9
    assert array[0, 0, 0] == 9
    assert np.asarray(shared, "int8").dtype == "int8"


@pytest.mark.parametrize("share", [np.asarray, np.from_dlpack, tvm.runtime.Tensor.__dlpack__])
def test_memory_lives_exactly_as_long_as_its_views(share):
    array = GRID.copy()
    alive = weakref.ref(array)
    view = share(from_dlpack(array))
    del array
    gc.collect()
    assert alive() is not None
    del view
    gc.collect()
    assert alive() is None


def test_read_only_arrays_stay_so():
    array = GRID.copy()
    array.flags.writeable = False
    for view in (from_dlpack(array), from_dlpack(array.__dlpack__(max_version=(1, 0)))):
        assert not np.asarray(view).flags.writeable
        assert not np.from_dlpack(view).flags.writeable
        with pytest.raises(InvalidInputError, match="read-only"):
            view.copyfrom(GRID)
        with pytest.raises(BufferError):
            view.__dlpack__()


def test_producer_from_before_dlpack_1():
    class OldProducer:
        def __dlpack__(self, stream=None):
            return GRID.__dlpack__()

    assert np.shares_memory(from_dlpack(OldProducer()), GRID)


def test_copyfrom_and_copyto():
    source = empty((2,), "float32").copyfrom([1, 2])
    target = empty((2,), "float32")
    assert source.copyto(target) is target
    assert target.numpy().tolist() == source.copyto(tvm.cpu()).numpy().tolist() == [1, 2]
    with pytest.raises(ValueError, match=r"shape \[3\]"):
        source.copyfrom([1, 2, 3])


def test_what_is_not_a_tensor_is_refused():
    capsule = GRID.__dlpack__()
    from_dlpack(capsule)
    for value, message in [
        (capsule, "already taken"),
        ("text", "str is not an array"),
        (np.array(["text"]), "<U4"),
        (np.zeros(1, "complex64"), "complex64"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            from_dlpack(value)
    with pytest.raises(InvalidInputError, match="float33"):
        empty(1, "float33")


def test_devices():
    assert tvm.device("cpu") == tvm.device("llvm", 0) == tvm.device(tvm.cpu()) == tvm.cpu()
    assert tvm.device("cuda:1") == tvm.cuda(1) != tvm.cuda(0)
    assert [device.exist for device in (tvm.cpu(), tvm.cpu(1), tvm.metal())] == [True, False, False]
    with pytest.raises(DeviceError, match="no metal back end"):
        tensor(GRID, tvm.metal())
    for name in ("tpu", "cpu:x", "cpu:"):
        with pytest.raises(InvalidInputError):
            tvm.device(name)
    for listing in tvm.runtime.list_devices():
        assert bool(listing.devices) == tvm.device(listing.kind).exist != bool(listing.why_absent)


def test_pytorch_shares_both_ways():
    original = torch.arange(6, dtype=torch.bfloat16).reshape(2, 3).T
    ours = from_dlpack(original)
    assert ours.numpy().astype("float32").tolist() == original.tolist()
    back = torch.from_dlpack(ours)
    assert (back.data_ptr(), back.stride()) == (original.data_ptr(), original.stride())


def test_bfloat16_takes_uint16_as_its_bits():
    halves = empty((2,), "bfloat16")
    assert halves.copyfrom(np.uint16([0x3F80, 0xC040])).numpy().tolist() == [1, -3]
    assert halves.copyfrom(np.int16([1, -3])).numpy().tolist() == [1, -3]

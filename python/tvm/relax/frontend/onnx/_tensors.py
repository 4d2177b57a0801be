"""Reading the tensors that a model stores, inside itself or in files beside it."""

import hashlib
import math
import mmap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend._lowering.emitter import check_rank
from tvm.relax.frontend.onnx._file import OWN_FILE, ModelFile

# By name, since an older onnx package lacks some of them.
_NARROW = {
    "INT2": ("int2", 2),
    "INT4": ("int4", 4),
    "UINT2": ("uint2", 2),
    "UINT4": ("uint4", 4),
    "FLOAT4E2M1": ("float4_e2m1fn", 4),
    "FLOAT6E2M3": ("float6_e2m3fn", 6),
    "FLOAT6E3M2": ("float6_e3m2fn", 6),
    "FLOAT8E4M3FN": ("float8_e4m3fn", 8),
    "FLOAT8E4M3FNUZ": ("float8_e4m3fnuz", 8),
    "FLOAT8E5M2": ("float8_e5m2", 8),
    "FLOAT8E5M2FNUZ": ("float8_e5m2fnuz", 8),
    "FLOAT8E8M0": ("float8_e8m0fnu", 8),
}
NARROW_BITS = dict(_NARROW.values())
"""The types that kernels only move and convert. A file packs them, but an array does not."""

DTYPES: dict[int, str] = {
    TensorProto.BOOL: "bool",
    TensorProto.INT8: "int8",
    TensorProto.INT16: "int16",
    TensorProto.INT32: "int32",
    TensorProto.INT64: "int64",
    TensorProto.UINT8: "uint8",
    TensorProto.UINT16: "uint16",
    TensorProto.UINT32: "uint32",
    TensorProto.UINT64: "uint64",
    TensorProto.FLOAT16: "float16",
    TensorProto.BFLOAT16: "bfloat16",
    TensorProto.FLOAT: "float32",
    TensorProto.DOUBLE: "float64",
    **{
        number: _NARROW[name][0] for name, number in TensorProto.DataType.items() if name in _NARROW
    },
}
TYPE_NAMES = {
    dtype: f"tensor({TensorProto.DataType.Name(number).lower()})"
    for number, dtype in DTYPES.items()
}
"""As schemas and ONNX Runtime spell them."""


def dtype_of(element_type: int, owner: str) -> str:
    if element_type not in DTYPES:
        known = element_type in TensorProto.DataType.values()
        name = TensorProto.DataType.Name(element_type) if known else element_type
        raise UnsupportedError(f"{owner} has the element type {name}, which is not supported")
    return DTYPES[element_type]


def constant(array: NDArray[Any], name: str = "constant") -> GraphValue:
    """A constant that shares the array's memory."""
    flat = array.ravel().view(np.uint8)
    return GraphValue.constant(name, array.dtype.name, array.shape, flat.data, _is_mapped(flat))


def _is_mapped(array: NDArray[Any]) -> bool:
    owner: object = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return isinstance(owner, memoryview) and isinstance(owner.obj, _DataFile)


class _DataFile(mmap.mmap):
    """A read-only mapping, whose pages can be dropped and read again."""


class TensorReader:
    def __init__(self, model: ModelFile | None) -> None:
        self._model = model
        self._files: dict[Path, memoryview] = {}

    def array(self, tensor: TensorProto) -> NDArray[Any]:
        owner = f'the tensor "{tensor.name}"'
        name = dtype_of(tensor.data_type, owner)
        dtype = np.dtype(getattr(ml_dtypes, name, name))
        shape = list(tensor.dims)
        check_rank(len(shape), owner)
        count, bits = math.prod(shape), NARROW_BITS.get(name, 8 * dtype.itemsize)
        size = (count * bits + 7) // 8
        damaged = InvalidInputError(f"the data of {owner} does not fit its type, {name}{shape}")
        if min(shape, default=0) < 0:
            raise damaged
        data: bytes | memoryview | None = None
        if tensor.data_location == TensorProto.EXTERNAL:
            data = self._external_data(tensor, size, owner)
        elif tensor.HasField("raw_data"):
            data = tensor.raw_data
        try:
            if data is None:
                return onnx.numpy_helper.to_array(tensor).view(dtype)
            if len(data) != size:
                raise damaged
            if bits < 8:
                data = _one_to_a_byte(data, bits)[:count].data
            array: NDArray[Any] = np.frombuffer(data, dtype).reshape(shape)
        except ValueError:
            raise damaged from None
        # Generated code takes a bool's byte to be exactly 0 or 1.
        return np.asarray(array.view(np.uint8) != 0) if name == "bool" else array

    def digests(self, tensors: Iterable[TensorProto]) -> Iterator[bytes]:
        """The SHA-256 of each file that holds the data of any of the tensors."""
        owners = {
            entry.value: f'the tensor "{tensor.name}"'
            for tensor in tensors
            if tensor.data_location == TensorProto.EXTERNAL
            for entry in tensor.external_data
            if entry.key == "location"
        }
        for location, owner in owners.items():
            contents = self._map(location, owner)
            yield hashlib.sha256(contents).digest()
            if isinstance(contents.obj, _DataFile):
                contents.obj.madvise(mmap.MADV_DONTNEED)

    def path_of(self, location: str, owner: str) -> Path:
        """The real path of a data file."""
        if self._model is None or self._model.path is None:
            raise InvalidInputError(
                f'{owner} is in the file "{location}": pass the path of the model, to find it by'
            )
        with _reading(location, owner):
            path = (self._model.path.parent / location).resolve()
            # In a download cache, the model and its data are both links into another folder.
            folders = (self._model.path.parent.resolve(), self._model.path.resolve().parent)
            if not any(path.is_relative_to(folder) for folder in folders):
                problem = "is outside the model's folder"
            elif not path.is_file():
                problem = "is not a file beside the model"
            else:
                return path
        raise InvalidInputError(f'{owner} is in "{location}", which {problem}')

    def _external_data(self, tensor: TensorProto, size: int, owner: str) -> memoryview:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        location = entries.get("location", "")
        offset, length = entries.get("offset", "0"), entries.get("length", str(size))
        if not (offset.isdecimal() and length.isdecimal()):
            raise InvalidInputError(f"{owner} has the offset {offset!r} and the length {length!r}")
        contents = self._map(location, owner)
        end = int(offset) + int(length)
        if end > len(contents):
            raise InvalidInputError(
                f'"{location}" is truncated: {owner} ends at byte {end} of {len(contents)}'
            )
        return contents[int(offset) : end]

    def _map(self, location: str, owner: str) -> memoryview:
        if self._model is not None and location == OWN_FILE:
            return self._model.contents
        path = self.path_of(location, owner)
        if path not in self._files:
            with _reading(location, owner):
                self._files[path] = _mapped(path)
        return self._files[path]


@contextmanager
def _reading(location: str, owner: str) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, ValueError) as error:
        raise InvalidInputError(
            f'{owner} is in "{location}", which cannot be read ({error})'
        ) from None


def _one_to_a_byte(packed: bytes | memoryview, bits: int) -> NDArray[np.uint8]:
    """The fields of a string of bits, lowest first, and then some zeros."""
    period = math.lcm(bits, 8)
    octets = np.frombuffer(packed, np.uint8)
    groups = np.pad(octets, (0, -len(octets) % (period // 8))).reshape(-1, period // 8)
    fields = np.empty((len(groups), period // bits), np.uint8)
    for place in range(period // bits):
        first, start = divmod(place * bits, 8)
        field = groups[:, first] >> start
        if start + bits > 8:
            field |= groups[:, first + 1] << (8 - start)
        fields[:, place] = field & (2**bits - 1)
    return fields.ravel()


def _mapped(path: Path) -> memoryview:
    if path.stat().st_size == 0:
        return memoryview(b"")
    with path.open("rb") as file:
        return memoryview(_DataFile(file.fileno(), 0, access=mmap.ACCESS_READ))

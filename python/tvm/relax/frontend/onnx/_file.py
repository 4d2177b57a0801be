"""Reads a model's file, and leaves the weights where they lie in it.

Protobuf would copy each weight twice more, which is most of the time and memory of an import. So
the initializers' bytes are cut out before it parses the rest. The file is read and not mapped, so
that the user may overwrite it at once.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from google.protobuf.message import DecodeError, EncodeError

from tvm.error import InvalidInputError

OWN_FILE = "<the model's own file>"
"""The location that such an initializer has, as if it were external data."""

MAX_DEPTH = 30
"""Of subgraphs. Protobuf parses 100 levels of messages, and each graph takes three."""
_TO_A_SUBGRAPH = (
    onnx.GraphProto.NODE_FIELD_NUMBER,
    onnx.NodeProto.ATTRIBUTE_FIELD_NUMBER,
    onnx.AttributeProto.G_FIELD_NUMBER,
)

_VARINT, _FIXED64, _BYTES, _FIXED32 = 0, 1, 2, 5


class ModelFile(NamedTuple):
    path: Path | None
    contents: memoryview

    @property
    def name(self) -> str:
        return str(self.path or "the given data")


class _Field(NamedTuple):
    """One field in protobuf's wire format: its tag is at `start`, and its value at `payload`."""

    tag: int
    start: int
    payload: int
    end: int

    def holds(self, number: int) -> bool:
        return self.tag == number << 3 | _BYTES


def read_file(path: Path) -> ModelFile:
    try:
        return ModelFile(path, np.fromfile(path, np.uint8).data)
    except OSError as error:
        raise InvalidInputError(f"cannot read {path}: {error.strerror or error}") from None


def too_deep() -> InvalidInputError:
    return InvalidInputError(f"subgraphs are nested too deeply: the limit is {MAX_DEPTH} levels")


@contextmanager
def serializing() -> Iterator[None]:
    """Explains why a model in memory cannot be written out."""
    try:
        yield
    except EncodeError:
        raise InvalidInputError(
            "the model is over protobuf's 2 GB: save it with external data, and pass its path"
        ) from None


def parse_model(file: ModelFile) -> onnx.ModelProto:
    contents = file.contents
    if not contents:
        raise InvalidInputError(f"{file.name} is not an ONNX model: the file is empty")
    model = onnx.ModelProto()
    try:
        # Parsing a message's fields in several parts gives the same as parsing them together.
        for field in _fields(contents, 0, len(contents)):
            if field.holds(onnx.ModelProto.GRAPH_FIELD_NUMBER):
                _merge_graph(model.graph, contents, field)
            else:
                model.MergeFromString(bytes(contents[field.start : field.end]))
    except DecodeError:
        raise InvalidInputError(f"{file.name} is not an ONNX model, or is truncated") from None
    return model


def _merge_graph(graph: onnx.GraphProto, contents: memoryview, whole: _Field) -> None:
    for field in _fields(contents, whole.payload, whole.end):
        if field.holds(onnx.GraphProto.INITIALIZER_FIELD_NUMBER):
            _merge_tensor(graph.initializer.add(), contents, field)
            continue
        try:
            graph.MergeFromString(bytes(contents[field.start : field.end]))
        except DecodeError:
            if _nests_too_deeply(contents, whole):
                raise too_deep() from None
            raise


def _nests_too_deeply(contents: memoryview, graph: _Field) -> bool:
    level = [graph]
    for number in _TO_A_SUBGRAPH * (MAX_DEPTH + 1):
        fields = (field for each in level for field in _fields(contents, each.payload, each.end))
        level = [field for field in fields if field.holds(number)]
    return bool(level)


def _merge_tensor(tensor: onnx.TensorProto, contents: memoryview, whole: _Field) -> None:
    data = None
    for field in _fields(contents, whole.payload, whole.end):
        if field.holds(onnx.TensorProto.RAW_DATA_FIELD_NUMBER):
            data = field
        else:
            tensor.MergeFromString(bytes(contents[field.start : field.end]))
    if data is not None and tensor.data_location != onnx.TensorProto.EXTERNAL:
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=OWN_FILE)
        tensor.external_data.add(key="offset", value=str(data.payload))
        tensor.external_data.add(key="length", value=str(data.end - data.payload))


def _fields(contents: memoryview, start: int, end: int) -> Iterator[_Field]:
    while start < end:
        tag, payload = _varint(contents, start, end)
        wire_type = tag & 7
        if wire_type == _BYTES:
            size, payload = _varint(contents, payload, end)
        elif wire_type == _VARINT:
            size = _varint(contents, payload, end)[1] - payload
        elif wire_type in (_FIXED32, _FIXED64):
            size = 4 if wire_type == _FIXED32 else 8
        else:
            raise DecodeError
        if payload + size > end:
            raise DecodeError
        yield _Field(tag, start, payload, payload + size)
        start = payload + size


def _varint(contents: memoryview, start: int, end: int) -> tuple[int, int]:
    """The number at `start`, of at most ten bytes, and the position after it."""
    number = 0
    for index, byte in enumerate(contents[start : min(start + 10, end)]):
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number, start + index + 1
    raise DecodeError

"""Opens a model, and checks it as a whole."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import onnx.inliner
from google.protobuf.message import DecodeError

from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend.onnx._file import ModelFile, parse_model, read_file, serializing, too_deep
from tvm.relax.frontend.onnx._order import check_depth
from tvm.relax.frontend.onnx._schemas import STANDARD_DOMAINS
from tvm.relax.frontend.onnx._tensors import TensorReader
from tvm.relax.frontend.onnx._user_operators import UserOperators, is_users

OLDEST_OPSET = 7
"""Before it, broadcasting followed other rules."""

ModelSource = onnx.ModelProto | bytes | str | os.PathLike[str]


class OpenModel(NamedTuple):
    proto: onnx.ModelProto
    """Its weights may have been left where they lie, for `tensors` to read."""
    tensors: TensorReader
    opset: int
    user_operators: UserOperators


def open_model(source: ModelSource, opset: int | None = None) -> OpenModel:
    if isinstance(source, onnx.ModelProto):
        model, file = source, None
    elif isinstance(source, bytes | str | os.PathLike):
        file = (
            ModelFile(None, memoryview(source))
            if isinstance(source, bytes)
            else read_file(Path(source))
        )
        model = parse_model(file)
    else:
        raise InvalidInputError(
            "the model must be a path, bytes or an onnx.ModelProto, but is a "
            + type(source).__name__
        )
    if not model.graph.output:
        subject = file.name if file else "this"
        raise InvalidInputError(f"{subject} is not an ONNX model: it has no graph outputs")
    check_depth(model.graph)
    if model.functions:
        model = inline_functions(model)
        check_depth(model.graph)
    _refuse_damaged_names(model.graph)
    tensors = TensorReader(file)
    return OpenModel(model, tensors, _opset_of(model, opset), UserOperators(tensors))


def inline_functions(model: onnx.ModelProto) -> onnx.ModelProto:
    replaced = [
        (function.domain, function.name)
        for function in model.functions
        if is_users(onnx.NodeProto(op_type=function.name, domain=function.domain))
    ]
    try:
        with serializing():
            return onnx.inliner.inline_selected_functions(model, replaced, exclude=True)
    except DecodeError:  # The inliner's own result can fail to parse only by its depth.
        raise too_deep() from None
    except (RuntimeError, onnx.checker.ValidationError) as error:
        raise InvalidInputError(f"the model's own functions are invalid: {error}") from None


def _opset_of(model: onnx.ModelProto, override: int | None) -> int:
    declared = [each.version for each in model.opset_import if each.domain in STANDARD_DOMAINS]
    if override is None and not declared:
        raise InvalidInputError("the model declares no ONNX opset: it may be truncated")
    opset = max(declared) if override is None else override
    if not isinstance(opset, int | np.integer):
        raise InvalidInputError(f"opset must be an integer, but is {opset!r}")
    if opset < OLDEST_OPSET:
        raise UnsupportedError(
            f"the model has opset {opset}, and the oldest that is supported is {OLDEST_OPSET}: "
            "convert it with onnx.version_converter"
        )
    if opset > onnx.defs.onnx_opset_version():
        raise UnsupportedError(
            f"the model has opset {opset}, which onnx {onnx.__version__} does not know: upgrade it"
        )
    return int(opset)


def _refuse_damaged_names(graph: onnx.GraphProto) -> None:
    names = [each.name for each in (*graph.input, *graph.output, *graph.initializer)]
    names += [dim.dim_param for value in graph.input for dim in value.type.tensor_type.shape.dim]
    for name in names:
        if isinstance(name, bytes):  # As protobuf gives a string that it cannot decode.
            raise InvalidInputError(f"the model is damaged: the name {name!r} is not UTF-8")

"""A model's inputs and outputs, as the named tensors that `tvm.runtime._containers` describes."""

from tvm._compiler import GraphBuilder, GraphValue, SymbolicSize
from tvm.error import UnsupportedError
from tvm.relax.frontend._lowering.emitter import Emitter
from tvm.relax.frontend.onnx._inputs import Input
from tvm.relax.frontend.onnx._packed import MAX_ITEM_RANK, fixed_sizes, from_parts, packed
from tvm.relax.frontend.onnx._values import ListedSequence, OptionalValue, SequenceValue, Value
from tvm.runtime._containers import ELEMENTS, IS_PRESENT, SHAPES


def receive(builder: GraphBuilder, declared: Input, alias: str) -> Value:
    """Adds the parameters that `input_names` names."""
    builder.set_sources([f'the input "{declared.name}"'])
    is_present = builder.parameter(alias + IS_PRESENT, "bool", []) if declared.is_optional else None
    content: GraphValue | SequenceValue
    if declared.is_sequence:
        count, length = (SymbolicSize(f"{declared.name}_{each}") for each in ("elements", "length"))
        content = from_parts(
            Emitter(builder),
            builder.parameter(alias + ELEMENTS, declared.dtype, [count]),
            builder.parameter(alias + SHAPES, "int64", [length, MAX_ITEM_RANK]),
            None if declared.shape is None else fixed_sizes(declared.shape),
        )
    else:
        assert declared.shape is not None
        content = builder.parameter(alias, declared.dtype, declared.shape)
    return content if is_present is None else OptionalValue(content.dtype, content, is_present)


def input_names(declared: Input) -> list[str]:
    return _names(declared.name, declared.is_sequence, declared.is_optional)


def send(builder: GraphBuilder, name: str, value: Value) -> list[tuple[str, GraphValue]]:
    """The results that stand for an output, with their names."""
    builder.set_sources([f'the output "{name}"'])
    tensors = []
    if isinstance(value, OptionalValue):
        tensors.append(value.is_present or GraphValue.scalar("bool", value.content is not None))
        value = value.content or _nothing(value.content_dtype)
    is_optional = bool(tensors)
    if isinstance(value, SequenceValue):
        value = packed(Emitter(builder), value)
        tensors += value.elements, value.shapes
    else:
        tensors.append(value)
    names = _names(name, isinstance(value, SequenceValue), is_optional)
    return list(zip(names, tensors, strict=True))


def _nothing(dtype: str) -> GraphValue | SequenceValue:
    if dtype.startswith("seq("):
        return ListedSequence(dtype.removeprefix("seq(").removesuffix(")"))
    return GraphValue.constant("nothing", dtype, [0], memoryview(b""))


def _names(name: str, is_sequence: bool, is_optional: bool) -> list[str]:
    if name.endswith((ELEMENTS, SHAPES, IS_PRESENT)):
        raise UnsupportedError(f'the name "{name}" is kept for a part of a sequence or an optional')
    suffixes = [IS_PRESENT] * is_optional + ([ELEMENTS, SHAPES] if is_sequence else [""])
    return [name + suffix for suffix in suffixes]

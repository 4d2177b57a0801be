"""The names and schemas of operators, whether the standard defines them or we declare them."""

from typing import Any, NamedTuple

import onnx
from onnx.defs import OpSchema

from tvm.error import InvalidInputError

STANDARD_DOMAINS = ("", "ai.onnx")


class Required(NamedTuple):
    """An attribute of this type that every node must have."""

    kind: Any


_Option = OpSchema.FormalParameterOption
_OPTIONS = {"?": _Option.Optional, "*": _Option.Variadic}
_FLOATS = ["float16", "bfloat16", "float", "double"]
_ATTRIBUTE_TYPES = {
    int: OpSchema.AttrType.INT,
    float: OpSchema.AttrType.FLOAT,
    str: OpSchema.AttrType.STRING,
    list[int]: OpSchema.AttrType.INTS,
    list[str]: OpSchema.AttrType.STRINGS,
    list[float]: OpSchema.AttrType.FLOATS,
}
_declared: dict[str, OpSchema] = {}


def operator_of(node: onnx.NodeProto) -> str:
    """The key of its converter, such as "Relu" or "com.microsoft.Gelu"."""
    return node.op_type if node.domain in STANDARD_DOMAINS else f"{node.domain}.{node.op_type}"


def schema_of(operator: str, opset: int) -> OpSchema:
    if operator in _declared:
        return _declared[operator]
    domain, _, name = operator.rpartition(".")
    try:
        # The other domains whose operators we import have had only one version.
        return onnx.defs.get_schema(name, 1 if domain else opset, domain)
    except onnx.defs.SchemaError:
        raise InvalidInputError("this opset has no such operator") from None


def declare(operator: str, inputs: str, outputs: int = 1, **attributes: Any) -> str:
    """Gives a schema to an operator that the standard lacks, and returns the key of its converter.

    `inputs` is like "x:floats mask:int32|bool? rest:floats*", with ONNX's names for element types.
    `?` marks an optional input and `*` one that repeats. All outputs but the first are optional.
    An attribute is given as its default, as its type if it has none, or as `Required(type)`.
    """
    formals, constraints = [], []
    for formal in inputs.split():
        name, types = formal.rstrip("?*").split(":")
        listed = _FLOATS if types == "floats" else types.split("|")
        option = _OPTIONS.get(formal[-1], _Option.Single)
        formals.append(OpSchema.FormalParameter(name, f"T_{name}", param_option=option))
        constraints.append((f"T_{name}", [f"tensor({each})" for each in listed], ""))
    results = [
        OpSchema.FormalParameter("y", "tensor(float)", param_option=option)
        for option in [_Option.Single] + [_Option.Optional] * (outputs - 1)
    ]
    _declared[operator] = OpSchema(
        operator,
        "",
        1,
        inputs=formals,
        outputs=results,
        type_constraints=constraints,
        attributes=[_attribute(name, given) for name, given in attributes.items()],
    )
    return operator


def _attribute(name: str, given: Any) -> OpSchema.Attribute:
    if isinstance(given, Required):
        return OpSchema.Attribute(name, _ATTRIBUTE_TYPES[given.kind])
    if isinstance(given, int | float | str):
        return OpSchema.Attribute(name, onnx.helper.make_attribute(name, given))
    return OpSchema.Attribute(name, _ATTRIBUTE_TYPES[given], required=False)

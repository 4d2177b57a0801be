"""`R`: the names with which TVMScript writes a function of Relax, in every release."""

import difflib
import typing

from tvm import ir, relax
from tvm.script._relax import annotations, definitions, values


def _members(module: object, names: str) -> dict[str, object]:
    return {name: getattr(module, name) for name in names.split()}


_NAMES = {
    **{name: getattr(relax.op, name) for name in relax.op.__all__},
    **_members(annotations, "Callable Object Prim Shape Tensor Tuple"),
    **_members(definitions, "emit func_attr function macro rewriter"),
    **_members(values, "const emit_te match_cast output shape"),
    **_members(relax, "ExternFunc TupleGetItem"),
    "Any": annotations.Object,
    "Call": values.call,
    "GlobalVar": ir.GlobalVar,
    "dataflow": values.Dataflow,
    "dtype": relax.DataTypeImm,
    "prim_value": relax.PrimValue,
    "str": relax.StringImm,
    "tuple": values.make_tuple,
}
__all__ = sorted(_NAMES)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> typing.Any:
    if name in _NAMES:
        return _NAMES[name]
    nearest = [f"The nearest name is R.{x}" for x in difflib.get_close_matches(name, __all__, n=1)]
    advice = "".join(nearest) or "docs/relax.md lists the operators"
    raise AttributeError(f"there is no R.{name} here. {advice}")

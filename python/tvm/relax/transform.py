"""Passes that users apply to a module before compiling it."""

from collections.abc import Callable

from tvm import _compiler
from tvm.error import InvalidInputError, UnsupportedError
from tvm.ir import IRModule
from tvm.relax._imported import ImportedFunction
from tvm.relax._lower import lowered_functions

__all__ = ["ToMixedPrecision"]


def ToMixedPrecision(
    out_dtype: str = "float32", *, dtype: str = "float16"
) -> Callable[[IRModule], IRModule]:
    """A pass that rounds the operands of matrix products, convolutions and attention to `dtype`.

    Their sums, in `out_dtype`, all other arithmetic, and the inputs and outputs stay float32.
    """
    if out_dtype != "float32":
        raise UnsupportedError(f"sums are kept in float32, so out_dtype cannot be {out_dtype!r}")
    if dtype not in ("float16", "bfloat16"):
        raise InvalidInputError(f'dtype must be "float16" or "bfloat16", not {dtype!r}')

    def convert(mod: IRModule) -> IRModule:
        if not isinstance(mod, IRModule):
            raise InvalidInputError(f"a pass takes an IRModule, not a {type(mod).__name__}")
        functions: dict[str, object] = dict(lowered_functions(mod))
        for name, function in functions.items():
            if isinstance(function, _compiler.GraphFunction):
                functions[name] = ImportedFunction(_compiler.to_mixed_precision(function, dtype))
        return IRModule(functions, mod.attrs)

    return convert

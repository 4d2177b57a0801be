"""Rounds the operands of products to 16 bits."""

from tvm import _compiler
from tvm.error import InvalidInputError, UnsupportedError
from tvm.ir import IRModule
from tvm.relax._imported import ImportedFunction
from tvm.relax._lower import lowered_functions
from tvm.transform import ModulePass, Pass, PassContext, PassInfo


def ToMixedPrecision(out_dtype: str = "float32", *, dtype: str = "float16") -> Pass:
    """A pass that rounds the operands of matrix products, convolutions and attention to `dtype`.

    Their sums, in `out_dtype`, all other arithmetic, and the inputs and outputs stay float32.
    """
    if out_dtype != "float32":
        raise UnsupportedError(f"sums are kept in float32, so out_dtype cannot be {out_dtype!r}")
    if dtype not in ("float16", "bfloat16"):
        raise InvalidInputError(f'dtype must be "float16" or "bfloat16", not {dtype!r}')

    def convert(mod: IRModule, context: PassContext) -> IRModule:
        functions: dict[str, object] = dict(lowered_functions(mod))
        for name, function in functions.items():
            if isinstance(function, _compiler.GraphFunction):
                functions[name] = ImportedFunction(_compiler.to_mixed_precision(function, dtype))
        return IRModule(functions, mod.attrs)

    return ModulePass(PassInfo(0, "ToMixedPrecision"), convert)

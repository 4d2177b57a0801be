"""`T`: the names with which TVMScript writes a function of the loop IR, in every release."""

import difflib
from typing import Any

from tvm import _compiler, tir
from tvm.script._tir import blocks, buffers, definitions, loops, operations, signature, types
from tvm.tir import _builder, _dtype, _math, _op, _range, _reduction


def _members(module: Any, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


_EXPRESSIONS = {
    **{name: operations.intrinsic(name) for name in _compiler.intrinsic_names()},
    **{name: getattr(each, name) for each in (_math, _op, _reduction) for name in each.__all__},
    **{name: operations.of_one_number(name) for name in "fabs floor ceil trunc nearbyint".split()},
    **_members(tir, "Add Sub Mul Div Mod FloorDiv FloorMod Min Max EQ NE LT LE GT GE And Or Not"),
    **_members(tir, "IntImm FloatImm StringImm Ramp Broadcast Call SizeVar BufferLoad address_of"),
    **_members(
        operations, "if_then_else Select reinterpret fma type_annotation tvm_access_ptr ret"
    ),
}
_NAMES = {
    **{name: operations.with_dtype_option(name, each) for name, each in _EXPRESSIONS.items()},
    **{name: operations.instruction(name) for name in _compiler.instruction_names()},
    **{name: types.ScalarType(name) for name in _dtype.ELEMENT_TYPES},
    **_members(definitions, "prim_func macro"),
    **_members(signature, "func_attr"),
    **_members(types, "Buffer handle var let"),
    **_members(buffers, "match_buffer alloc_buffer alloc_local alloc_shared allocate"),
    **_members(loops, "serial parallel vectorized unroll thread_binding grid"),
    **_members(loops, "env_thread launch_thread"),
    **_members(blocks, "block axis init where reads writes block_attr"),
    **_members(operations, "cast Let LetStmt evaluate buffer_store assume tvm_storage_sync"),
    "Shuffle": tir.Shuffle,
    **_members(operations, "attr target tile While Assert If Then Else"),
    "Range": _range.Range,
    "Var": types.variable,
    "meta_var": types.MetaValue,
    "scope": _builder.Scope,
}
_OTHER_SPELLINGS = {
    "sblock": "block",
    "sblock_attr": "block_attr",
    "sblock_alloc_buffer": "alloc_buffer",
    "decl_buffer": "alloc_buffer",
    "buffer_decl": "Buffer",
    "function": "prim_func",
    "Tensor": "Buffer",
    "alloc_tensor": "alloc_buffer",
    "decl_tensor": "alloc_buffer",
    "sblock_alloc_tensor": "alloc_buffer",
    "abs": "fabs",
    "round": "nearbyint",
    "inline": "macro",
    "ramp": "Ramp",
    "broadcast": "Broadcast",
    "boolean": "bool",
    "bind": "LetStmt",
    "Bind": "LetStmt",
    "LShift": "shift_left",
    "RShift": "shift_right",
    **{f"Bitwise{name.title()}": f"bitwise_{name}" for name in ("and", "or", "xor", "not")},
    **{f"{kind[0]}{bits}": f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": "bfloat16",
}
_NAMES |= {other: _NAMES[name] for other, name in _OTHER_SPELLINGS.items()}
__all__ = sorted(_NAMES)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name in _NAMES:
        return _NAMES[name]
    if _dtype.element(name) in _dtype.ELEMENT_TYPES:
        return types.ScalarType(_dtype.name_of(name))
    nearest = difflib.get_close_matches(name, __all__, n=1)
    hint = f" The nearest name is T.{nearest[0]}." if nearest else ""
    raise AttributeError(f"there is no T.{name} here.{hint} docs/tvmscript.md lists what there is")

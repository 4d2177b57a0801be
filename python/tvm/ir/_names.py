"""Expressions that name something: a function of the module, or an operator."""

from __future__ import annotations

import difflib
import importlib
from typing import Any, ClassVar

from tvm.error import InvalidInputError, UnsupportedError
from tvm.ir._node import RelaxExpr


class GlobalVar(str, RelaxExpr):
    """The name of a module's function. It is also that name as a string, and equals it."""

    name_hint: str
    _struct_info: Any

    def __new__(cls, name_hint: str, struct_info: Any = None) -> GlobalVar:
        if not isinstance(name_hint, str):
            raise InvalidInputError(f"a function's name must be a string, not {name_hint!r}")
        return super().__new__(cls, name_hint)

    def __init__(self, name_hint: str, struct_info: Any = None) -> None:
        """`struct_info` may be the function itself, which is asked for its own only on demand."""
        self._assign(str(name_hint))
        vars(self)["_struct_info"] = struct_info

    @property
    def struct_info(self) -> Any:
        from tvm.relax.struct_info import FuncStructInfo

        known = getattr(self._struct_info, "struct_info", self._struct_info)
        return known if isinstance(known, FuncStructInfo) else FuncStructInfo.opaque_func()

    def same_as(self, other: object) -> bool:
        return isinstance(other, GlobalVar) and self == other

    def __call__(self, *args: Any) -> Any:
        from tvm.relax._expr import Call

        return Call(self, args)


class Op(RelaxExpr):
    """An operator. There is one object for each name, which `Op.get` gives."""

    name: str
    _table: ClassVar[dict[str, Op]] = {}
    _definition: Any

    def __init__(self, name: str, definition: Any = None) -> None:
        self._assign(name)
        vars(self)["_definition"] = definition
        if Op._table.setdefault(name, self) is not self:
            raise InvalidInputError(f"the operator {name} already exists. Use Op.get")

    @staticmethod
    def get(op_name: str) -> Op:
        """The operator of this name, such as "relax.nn.relu"."""
        if not isinstance(op_name, str):
            raise InvalidInputError(f"an operator's name must be a string, not {op_name!r}")
        if op_name not in Op._table and op_name.startswith("tir."):
            return Op(op_name)
        if op_name not in Op._table and op_name.startswith("libtvm."):
            importlib.import_module("tvm.relax.op._graph").define(op_name)
        if op_name not in Op._table and op_name not in (names := Op.list_op_names()):
            near = difflib.get_close_matches(op_name, names, 1)
            hint = f" The nearest is {near[0]}." if near else ""
            raise UnsupportedError(f"libtvm has no operator {op_name!r}.{hint}")
        return Op._table[op_name]

    @staticmethod
    def list_op_names() -> list[str]:
        importlib.import_module("tvm.relax.op")
        return sorted(name for name, op in Op._table.items() if op._definition is not None)

    @classmethod
    def _from_saved_fields(cls, **fields: Any) -> Op:
        return cls.get(fields.get("name", ""))

    @property
    def struct_info(self) -> Any:
        from tvm.relax.struct_info import FuncStructInfo

        return FuncStructInfo.opaque_func(purity=getattr(self._definition, "is_pure", True))

    def __repr__(self) -> str:
        return f"Op({self.name})"

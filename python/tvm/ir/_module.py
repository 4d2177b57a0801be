"""Named functions: what builders and importers produce, and the compiler takes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import tvm
from tvm._compiler import PrimFunc
from tvm.error import InvalidInputError, UnsupportedError

if TYPE_CHECKING:
    from tvm.ir._names import GlobalVar


class IRModule:
    """Functions of Relax and of the loop IR. A name is a string or a GlobalVar."""

    __module__ = "tvm.ir"

    def __init__(
        self,
        functions: Mapping[Any, Any] | None = None,
        attrs: Mapping[str, Any] | None = None,
        global_infos: Mapping[str, Any] | None = None,
    ) -> None:
        if global_infos:
            raise UnsupportedError("IRModule: global_infos is not supported")
        if not isinstance(functions, Mapping | None):
            raise InvalidInputError(f"IRModule takes a dict of functions, not {functions!r}")
        self._functions: dict[str, Any] = {}
        self.attrs = tvm.ir.Attrs(attrs)
        self.update(functions or {})

    @staticmethod
    def from_expr(expr: Any, functions: Mapping[Any, Any] | None = None) -> IRModule:
        """The function is named by its attribute "global_symbol", or else "main"."""
        name = (getattr(expr, "attrs", None) or {}).get("global_symbol", "main")
        if not isinstance(name, str):
            raise InvalidInputError("the attribute global_symbol must be a string")
        return IRModule({**(functions or {}), name: expr})

    @property
    def functions(self) -> dict[Any, Any]:
        """A new dict, in the order of the names, which are GlobalVars."""
        return dict(self.functions_items())

    def functions_items(self) -> list[tuple[GlobalVar, Any]]:
        return [(name, self[name]) for name in self.get_global_vars()]

    def get_global_var(self, name: str) -> GlobalVar:
        return tvm.ir.GlobalVar(name, self[name])

    def get_global_vars(self) -> list[GlobalVar]:
        return [self.get_global_var(name) for name in sorted(self._functions)]

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            names = ", ".join(f'"{each}"' for each in sorted(self._functions))
            raise InvalidInputError(f'the module has no function "{name}". It has [{names}]')
        return self._functions[name]

    def __setitem__(self, name: str, function: Any) -> None:
        if not isinstance(function, PrimFunc) and not hasattr(type(function), "_script"):
            raise InvalidInputError(
                f"an IRModule holds PrimFuncs and Relax functions, not {type(function).__name__}"
            )
        self._functions[tvm.ir.GlobalVar(name).name_hint] = function

    def __delitem__(self, name: str) -> None:
        del self._functions[self.get_global_var(name)]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._functions

    def update_func(self, var: str, func: Any) -> None:
        self[var] = func

    def update(self, other: IRModule | Mapping[Any, Any]) -> None:
        """Adds the other's functions, in the place of any with the same names."""
        for name, function in (other._functions if isinstance(other, IRModule) else other).items():
            self[name] = function

    def clone(self) -> IRModule:
        """A module of the same functions, which changes apart from this one."""
        return IRModule(self._functions, self.attrs)

    def get_attr(self, attr_key: str) -> Any:
        return self.attrs.get(attr_key)

    def with_attr(self, attr_key: str, attr_value: Any) -> IRModule:
        return self.with_attrs({attr_key: attr_value})

    def with_attrs(self, attr_map: Mapping[str, Any]) -> IRModule:
        return IRModule(self._functions, {**self.attrs, **attr_map})

    def without_attr(self, attr_key: str) -> IRModule:
        kept = {key: value for key, value in self.attrs.items() if key != attr_key}
        return IRModule(self._functions, kept)

    def same_as(self, other: object) -> bool:
        return self is other

    def script(self, *, show_meta: bool = True, **options: Any) -> str:
        """The module as TVMScript. Without `show_meta` it leaves out large constants."""
        return self._as_class([_script(f, name, show_meta) for name, f in self.functions_items()])

    def show(self, *style: Any, **options: Any) -> None:
        print(self.script(**{"show_meta": False, **options}))

    def __repr__(self) -> str:
        """An imported model shows as its graph, which takes no lifting into Relax."""
        return self._as_class(
            [
                f"{name} = {f!r}" if hasattr(f, "_graph") else _script(f, name, False)
                for name, f in self.functions_items()
            ]
        )

    def _as_class(self, functions: list[str]) -> str:
        parts = [f"I.module_attrs({self.attrs!r})"] * bool(self.attrs) + functions
        lines = "\n\n".join(part.rstrip("\n") for part in parts or ["pass"]).split("\n")
        return "\n".join(["@I.ir_module", "class Module:", *(x and f"    {x}" for x in lines)])

    def __copy__(self) -> IRModule:
        return self.clone()

    def __deepcopy__(self, memo: object) -> IRModule:
        return self.clone()


def _script(function: Any, name: GlobalVar, show_meta: bool) -> str:
    options = [show_meta] if isinstance(function, tvm.ir.RelaxExpr) else []
    text: str = function._script(name.name_hint, *options)
    return text

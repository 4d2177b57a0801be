"""Completes the compiler's class PrimFunc."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any

from tvm._compiler import PrimFunc
from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir._buffer import Alias, VectorBuffer, require_dense_strides
from tvm.tir._expr import FloatImm, IntImm, PrimExpr, Var, converted
from tvm.tir._expr_kinds import StringImm
from tvm.tir._node import Buffer, Printable, Stmt, make
from tvm.tir._returns import RETURNS_LAST_PARAMETER, without_rets
from tvm.tir._rewrite import substitute
from tvm.tir._stmt import as_stmt

_construct = PrimFunc.__init__

#: With a parameter's position after it: its last axis is the lanes of the caller's elements.
VECTOR_ELEMENTS = "tir.vector_elements."


def size_variable(name: str, dtype: str = "int64") -> Var:
    """A dimension. It is an index of 64 bits, whose range is that of `dtype` or of any size."""
    largest = 2**31 - 1 if dtype == "int32" else 2**40
    var: Var = make("Variable", dtype="int64", name=name, min=0, max=largest)
    return var


def _main_spelling(key: Any) -> str:
    if not isinstance(key, str):
        raise InvalidInputError(f"an attribute's name must be a string, not {key!r}")
    return f"tir.{key.removeprefix('tirx.')}" if key.startswith("tirx.") else key


class _Attributes(dict[str, int | str]):
    """A function's attributes, which later releases' names find too."""

    def __missing__(self, key: str) -> int | str:
        if key not in self:
            raise KeyError(key)
        return self[_main_spelling(key)]

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and super().__contains__(_main_spelling(key))

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self else default

    def __getattr__(self, key: str) -> int | str:
        if key not in self:
            raise AttributeError(key)
        return self[key]


def _attribute(key: str, value: Any) -> int | str:
    """A float, a list of numbers and a target are kept as their text."""
    if isinstance(value, IntImm | FloatImm | StringImm):
        value = value.value
    if isinstance(value, numbers.Integral) and -(2**63) <= int(value) < 2**63:
        return int(value)
    if isinstance(value, tuple | list) and not any(isinstance(x, tuple | list) for x in value):
        return str([_attribute(key, item) for item in value])
    if isinstance(value, str | float) or type(value).__name__ == "Target":
        text = str(value)
        if text.encode(errors="replace").decode() == text:
            return text
    raise InvalidInputError(
        f'the value of the attribute "{key}" must be an integer or a string, not {value!r}'
    )


def as_attributes(attrs: Mapping[str, Any] | None) -> dict[str, int | str]:
    return {_main_spelling(key): _attribute(key, value) for key, value in (attrs or {}).items()}


def _substituted(
    params: Sequence[Buffer | Var], body: Stmt, values: Mapping[Any, Any]
) -> tuple[list[Buffer | Var], Stmt]:
    """Without the parameters that are given values."""
    buffers = {old: substitute(old, values) for old in params if isinstance(old, Buffer)}
    kept = [buffers.get(old, old) if isinstance(old, Buffer) else old for old in params]
    return [old for old in kept if old not in values], substitute(body, {**values, **buffers})


def dimensions_of(params: Sequence[Buffer | Var]) -> list[Var]:
    """The variables, of any width, that are whole dimensions of the buffers."""
    extents = [extent for param in params if isinstance(param, Buffer) for extent in param.shape]
    bare = [extent.value if extent._node.kind() == "Cast" else extent for extent in extents]
    return [each for each in bare if isinstance(each, Var)]


def _wide_dimensions(params: Sequence[Buffer | Var]) -> dict[Var, Var]:
    """A caller's tensors can only give values to variables of 64 bits."""
    given = set(params)
    narrow = [var for var in dimensions_of(params) if var.dtype != "int64" and var not in given]
    return {var: size_variable(var.name, var.dtype) for var in narrow}


class _Interface:
    def __init__(
        self,
        params: Sequence[Buffer | Var],
        body: Stmt,
        ret_type: Any = None,
        buffer_map: Mapping[Any, Buffer] | None = None,
        attrs: Mapping[str, Any] | None = None,
        span: object = None,
    ) -> None:
        """Checks that all that `body` uses is a parameter, a dimension of one, or bound in it."""
        if ret_type is not None and getattr(ret_type, "fields", None) not in ([], ()):
            raise UnsupportedError("PrimFunc: ret_type is not supported. Write results to buffers")
        for param in params:
            stored = param._of_scalars() if isinstance(param, Buffer) else param
            if not isinstance(stored, Buffer | Var) or isinstance(stored, Alias):
                raise InvalidInputError(f"a parameter is a Buffer or a Var, not {param!r}")
        params, attrs = [(buffer_map or {}).get(each, each) for each in params], dict(attrs or {})
        for position, param in enumerate(params):
            # `tensorize` passes a tile, with strides that attributes name.
            if isinstance(param, Buffer) and f"tir.stride.{position}.0" not in attrs:
                require_dense_strides(param)
            if isinstance(param, VectorBuffer):
                params[position], attrs[f"{VECTOR_ELEMENTS}{position}"] = param._of_scalars(), 1
        body, result = without_rets(as_stmt(body))
        if result is not None:
            if RETURNS_LAST_PARAMETER in attrs:
                raise UnsupportedError("a function that has a result already cannot get a tir.ret")
            params, attrs[RETURNS_LAST_PARAMETER] = [*params, result], 1
        if wide := _wide_dimensions(params):
            params, body = _substituted(params, body, wide)
        _construct(self, params, body, as_attributes(attrs))  # type: ignore[arg-type]

    ret_type = span = None

    @property
    def attrs(self: Any) -> _Attributes:
        return _Attributes(self._attrs)

    @property
    def buffer_map(self: Any) -> dict[Buffer, Buffer]:
        """Upstream's parameters are handles, which this maps to buffers. Ours are the buffers."""
        return {param: param for param in self.params if isinstance(param, Buffer)}

    def with_body(self: Any, new_body: Stmt, span: object = None) -> PrimFunc:
        """A copy with another body."""
        return PrimFunc(self.params, new_body, attrs=self.attrs)

    def with_attr(self: Any, attr_key_or_dict: Any, attr_value: Any = None) -> Any:
        """A copy with one more attribute, or with those of a dictionary."""
        is_one = isinstance(attr_key_or_dict, str)
        return self.with_attrs({attr_key_or_dict: attr_value} if is_one else attr_key_or_dict)

    def with_attrs(self: Any, attr_map: Mapping[str, Any]) -> Any:
        return self._with_attrs(self._attrs | as_attributes(attr_map))

    def without_attr(self: Any, attr_key: str) -> Any:
        unwanted = _main_spelling(attr_key)
        return self._with_attrs({k: v for k, v in self._attrs.items() if k != unwanted})

    def specialize(self: Any, param_map: Mapping[Any, Any]) -> PrimFunc:
        """A copy with values for some scalars, or with the shapes of some buffers."""
        values: dict[Var, PrimExpr] = {}
        shapes = []
        for param, given in param_map.items():
            if param not in set(self.params):
                raise InvalidInputError(f"specialize: {param!r} is no parameter of the function")
            if isinstance(param, Var):
                values[param] = converted(given, param.dtype)
                continue
            if not isinstance(given, Buffer) or len(given.shape) != len(param.shape):
                raise InvalidInputError(f"specialize: {given!r} cannot stand for {param!r}")
            shapes.append((param, given))
            pairs = zip(param.shape, given.shape, strict=True)
            values |= {old: new for old, new in pairs if isinstance(old, Var) and old not in values}
        for param, given in shapes:
            if (found := substitute(param, values)).script() != given.script():
                raise InvalidInputError(f"specialize: {param.name} is {found}, not {given}")
        attrs = {k: v for k, v in self.attrs.items() if not k.startswith(VECTOR_ELEMENTS)}
        kept = [position for position, param in enumerate(self.params) if param not in values]
        for new, old in enumerate(kept):
            if f"{VECTOR_ELEMENTS}{old}" in self.attrs:
                attrs[f"{VECTOR_ELEMENTS}{new}"] = 1
        return PrimFunc(*_substituted(self.params, self.body, values), attrs=attrs)

    def script(self: Any, *, name: str | None = None, **options: Any) -> Any:
        """The function as TVMScript. Upstream's other options only change how it looks."""
        return self._script(name or str(self.attrs.get("global_symbol", "main")))


for _source in (Printable, _Interface):
    for _name, _member in vars(_source).items():
        if _name not in ("__module__", "__doc__", "__dict__", "__weakref__"):
            setattr(PrimFunc, _name, _member)

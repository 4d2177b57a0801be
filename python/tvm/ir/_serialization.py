"""Saves IR as JSON, and loads it with the checks of its constructors.

    {"format": "libtvm.ir", "version": 1, "objects": [{"kind": ..., "fields": {...}}], "root": ...}

An object comes after those that it refers to, as {"object": position}, so what was shared stays
shared and no depth needs recursion.
"""

import base64
import copyreg
import importlib
import json
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from tvm import runtime
from tvm._compiler import PrimFunc
from tvm.error import InvalidInputError, TVMError, UnsupportedError
from tvm.ir import IRModule
from tvm.tir._node import FIELDS, Object, make
from tvm.tir._rewrite import fields_of

_FORMAT, _VERSION = "libtvm.ir", 1
# Whatever shape the data has, Python's own checks of it are enough.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
_Class = TypeVar("_Class", bound=type)


def _array(dtype: str, shape: list[int], data: str) -> np.ndarray:
    if dtype == "bfloat16" or dtype.startswith(("float8", "float4", "int4", "uint4")):
        importlib.import_module("ml_dtypes")  # It teaches NumPy these names.
    if not dtype.isidentifier() or np.dtype(dtype).kind in "OSUMm":
        raise InvalidInputError(f"an array cannot have the type {dtype!r}")
    return np.frombuffer(base64.b64decode(data, validate=True), dtype).reshape(shape).copy()


_readers: dict[str, Callable[..., Any]] = {
    "PrimFunc": lambda params, body, attrs: PrimFunc(params, body, attrs=attrs),
    "IRModule": IRModule,
    "ndarray": _array,
    "Tensor": lambda array: runtime.tensor(array),
}


def _reduce(value: Any) -> tuple[Any, ...]:
    return load_json, (save_json(value),)


def serializable(kind: str) -> Callable[[_Class], _Class]:
    """Lets a class be saved and pickled as `kind`.

    Its `_saved_fields()` gives a dictionary, and `cls._from_saved_fields(**fields)` checks one.
    """

    def register(cls: Any) -> Any:
        cls._saved_kind, cls.__reduce__ = kind, _reduce
        _readers[kind] = cls._from_saved_fields
        return cls

    return register


def _describe(value: Any) -> tuple[str, dict[str, Any]]:
    """An object's kind and fields."""
    if hasattr(value, "_saved_fields"):
        return value._saved_kind, value._saved_fields()
    if isinstance(value, Object) and "_node" in vars(value):
        return value._node.kind(), fields_of(value)
    if isinstance(value, PrimFunc):
        return "PrimFunc", {"params": value.params, "body": value.body, "attrs": value.attrs}
    if isinstance(value, IRModule):
        functions = {name.name_hint: function for name, function in value.functions.items()}
        return "IRModule", {"functions": functions, "attrs": dict(value.attrs)}
    if isinstance(value, runtime.Tensor):
        return "Tensor", {"array": value.numpy()}
    if isinstance(value, np.ndarray) and value.dtype.isnative and not value.dtype.hasobject:
        data = base64.b64encode(value.tobytes()).decode()
        return "ndarray", {"dtype": value.dtype.name, "shape": value.shape, "data": data}
    raise UnsupportedError(f"save_json cannot save a {type(value).__name__}")


def _is_object(value: Any) -> bool:
    plain = (str, int, float, type(None), np.generic, list, tuple, Mapping)
    return hasattr(value, "_saved_fields") or not isinstance(value, plain)


def _objects_in(value: Any) -> Iterator[Any]:
    if _is_object(value):
        yield value
    elif isinstance(value, list | tuple | Mapping):
        for item in value.items() if isinstance(value, Mapping) else value:
            yield from _objects_in(item)


class _Writer:
    def __init__(self) -> None:
        self.objects: list[dict[str, Any]] = []
        # With the object, lest its address be used again.
        self._positions: dict[Any, tuple[int, Any]] = {}

    @staticmethod
    def _key(value: Any) -> Any:
        """Python may have several wrappers for one node, and makes an axis's anew each time."""
        if isinstance(value, Object) and "_node" in vars(value):
            if value._node.kind() != "IterVar":
                return "node", value._node.identity()
        return id(value)

    def add_objects_in(self, root: Any) -> None:
        stack: list[tuple[Any, Any]] = [(each, None) for each in _objects_in(root)][::-1]
        while stack:
            value, description = stack.pop()
            if self._key(value) in self._positions:
                continue
            if description is None:
                description = _describe(value)
                stack.append((value, description))
                stack += [(each, None) for each in _objects_in(description[1])][::-1]
                continue
            kind, fields = description
            self._positions[self._key(value)] = len(self.objects), value
            encoded = {name: self.encode(each) for name, each in fields.items()}
            self.objects.append({"kind": kind, "fields": encoded})

    def encode(self, value: Any) -> Any:
        if _is_object(value):
            return {"object": self._positions[self._key(value)][0]}
        if isinstance(value, Mapping):
            return {"map": [[self.encode(key), self.encode(item)] for key, item in value.items()]}
        if isinstance(value, list | tuple):
            items = [self.encode(item) for item in value]
            return items if isinstance(value, tuple) else {"list": items}
        value = value.item() if isinstance(value, np.generic) else value
        is_beyond_json = isinstance(value, float) and not math.isfinite(value)
        return {"float": repr(value)} if is_beyond_json else value


def save_json(node: Any) -> str:
    """An expression, a statement, a function or a module as text, which `load_json` reads."""
    writer = _Writer()
    writer.add_objects_in(node)
    document = {"format": _FORMAT, "version": _VERSION, "objects": writer.objects}
    return json.dumps(document | {"root": writer.encode(node)}, separators=(",", ":"))


def _decode(data: Any, objects: list[Any]) -> Any:
    match data:
        case list():
            return tuple(_decode(item, objects) for item in data)
        case {"object": int(position)} if 0 <= position < len(objects):
            return objects[position]
        case {"list": list(items)}:
            return [_decode(item, objects) for item in items]
        case {"map": list(pairs)}:
            return {_decode(key, objects): _decode(item, objects) for key, item in pairs}
        case {"float": str(text)}:
            return float(text)
        case dict():
            raise InvalidInputError(f"{json.dumps(data)[:80]} is no value, or no earlier object")
    return data


def _read(entry: Any, objects: list[Any]) -> Any:
    kind = entry["kind"]
    fields = {name: _decode(data, objects) for name, data in entry["fields"].items()}
    if kind in FIELDS:
        if fields.keys() != set(FIELDS[kind]):
            raise InvalidInputError(f"a {kind} has the fields {', '.join(FIELDS[kind])}")
        return make(kind, **fields)
    if kind.startswith("relax."):
        importlib.import_module("tvm.relax.expr")
    if kind not in _readers:
        raise InvalidInputError(f"there is no kind of object called {kind!r}")
    return _readers[kind](**fields)


def load_json(json_str: str) -> Any:
    """What `save_json` saved. It runs no code, and checks each node as its constructor does."""
    objects: list[Any] = []
    where = "the text"
    try:
        document = json.loads(json_str)
        if not isinstance(document, dict) or document.get("format") != _FORMAT:
            raise InvalidInputError("it is not ours. Bring Apache TVM's IR over as TVMScript")
        if document["version"] != _VERSION:
            raise UnsupportedError(f"it has version {document['version']}, and we read {_VERSION}")
        for position, entry in enumerate(document["objects"]):
            where = f"object {position}"
            objects.append(_read(entry, objects))
        where = "the root"
        return _decode(document["root"], objects)
    except (InvalidInputError, UnsupportedError) as error:
        raise type(error)(f"load_json: {where}: {error}") from None
    except TVMError:
        raise
    except _MALFORMED as error:
        raise InvalidInputError(f"load_json: {where} is malformed: {error!r}") from None


copyreg.pickle(IRModule, _reduce)

"""The operators that users define, which every importer looks up before its own."""

import inspect
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, overload

import tvm
from tvm.error import InvalidInputError, TVMError
from tvm.relax.frontend._lowering.definition import TracedCall

Definition = TypeVar("Definition", bound=Callable[..., Any])

_registered: dict[str, Callable[..., Any]] = {}


@overload
def register_operator(name: str, definition: Definition, override: bool = False) -> Definition: ...
@overload
def register_operator(
    name: str, definition: None = None, override: bool = False
) -> Callable[[Definition], Definition]: ...
def register_operator(name: str, definition: Any = None, override: bool = False) -> Any:
    """Defines an operator for the importers, in the place of any converter that they have for it.

    `name` is as the list of unsupported operators shows it: "com.example.Scale" for ONNX, and
    "example.scale.default" for PyTorch. `definition` is called for each node, with its tensors as
    te tensors and its attributes, and returns the result of te.compute, or several. Without
    `definition` this is a decorator. To replace an earlier registration takes `override`.
    """
    if not isinstance(name, str) or not all(name.split(".")):
        raise InvalidInputError(
            f'register_operator takes a name such as "com.example.Scale", but was given {name!r}'
        )
    if definition is None:
        return lambda function: register_operator(name, function, override)
    if not callable(definition):
        raise InvalidInputError(f"the definition of {name} must be a function: {definition!r}")
    if name in _registered and not override:
        raise InvalidInputError(f"{name} is already registered. Pass override=True to replace it")
    _registered[name] = definition
    return definition


def is_registered(name: str) -> bool:
    return name in _registered


def trace(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> TracedCall:
    """Calls a registered definition. Whatever goes wrong is a TVMError that points into it."""
    definition = _registered[name]
    signature = inspect.signature(definition)
    subject = f"the definition {getattr(definition, '__name__', name)}"
    try:
        signature.bind(*args, **kwargs)
    except TypeError as error:
        raise InvalidInputError(f"the node does not fit {subject}{signature}: {error}") from None
    try:
        return TracedCall(definition, args, kwargs)
    except TVMError as error:
        raise type(error)(f"in {subject}{_place_of(error)}: {error}") from error
    except Exception as error:
        raise InvalidInputError(f"in {subject}{_place_of(error)}: {error!r}") from error


def _place_of(error: Exception) -> str:
    """The last line of the user's on the way to the error."""
    package = Path(tvm.__file__).parent
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not Path(frame.filename).is_relative_to(package):
            return f" ({frame.filename}:{frame.lineno})"
    return ""

"""The packed functions that compiled Relax calls. They need only the runtime."""

import itertools
from typing import Any

import numpy as np

from tvm._runtime import Tensor
from tvm.error import InvalidInputError
from tvm.runtime._registry import get_global_func, register_global_func

PRINT = "relax.run.print"
CALL_AND_KEEP = "relax.run.call_and_keep"
TAKE_KEPT = "relax.run.take_kept"
CALL_PYTHON = "relax.run.call_python"

_python_functions: dict[str, Any] = {}
"""For `call_py_func`."""
_kept: dict[int, list[np.ndarray]] = {}
"""Results, from when their shapes are known until there are tensors to hold them."""
_tickets = itertools.count()


@register_global_func(PRINT, override=True)
def _print(template: str, *tensors: Tensor) -> None:
    texts = [str(each.numpy()) for each in tensors]
    print(template.format(*texts) if template else " ".join(texts))


@register_global_func(CALL_AND_KEEP, override=True)
def _call_and_keep(name: str, declared: str, *arguments: Any) -> None:
    """The last argument is the record to fill: a ticket, and then each size of each result."""
    *inputs, record = arguments
    function: Any = get_global_func(name)
    returned = function(*inputs)
    results = returned if isinstance(returned, tuple | list) else [returned]
    found = ", ".join(
        result_type(x.dtype, len(x.shape)) if isinstance(x, Tensor) else repr(x) for x in results
    )
    if found != declared:
        raise InvalidInputError(f"{name} must return {declared}, but gave {found}")
    ticket = next(_tickets)
    _kept[ticket] = [each.numpy() for each in results]
    record.copyfrom(np.array([ticket, *(size for x in results for size in x.shape)], "int64"))


@register_global_func(TAKE_KEPT, override=True)
def _take_kept(record: Tensor, *outputs: Tensor) -> None:
    for output, array in zip(outputs, _kept.pop(int(record.numpy()[0])), strict=True):
        output.copyfrom(array)


@register_global_func(CALL_PYTHON, override=True)
def _call_python(name: str, *arguments: Any) -> Any:
    if name not in _python_functions:
        raise InvalidInputError(f'vm.builtin.register_py_func was given no function "{name}"')
    return _python_functions[name](*arguments)


register_global_func("vm.builtin.register_py_func", _python_functions.__setitem__, True)
register_global_func("vm.builtin.clear_py_func_registry", _python_functions.clear, True)


def result_type(dtype: str, rank: int) -> str:
    return f"{dtype} of rank {rank}"

"""Apache TVM's tests keep their expected values on disk. Here they are computed each time."""

from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]


def memoize(key: str, save_at_exit: bool = False) -> Callable[[Function], Function]:
    return lambda function: function

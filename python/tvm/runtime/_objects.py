"""Python's objects, as a compiled function passes them around: by the number on a ticket."""

import itertools
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from tvm._runtime import Tensor
from tvm.error import InvalidInputError

OBJECT = " (relax object)"
"""Ends the name of an input or an output that is a ticket."""
CALL_INPUT = "(relax call)"
"""The last input of a function that has objects. It is the ticket of a `Call`."""

_objects: dict[int, Any] = {}
_numbers = itertools.count(1)


def ticket_for(value: Any) -> np.ndarray:
    """It is valid for as long as the array lives."""
    number = next(_numbers)
    _objects[number] = value
    ticket = np.array(number, np.int64)
    weakref.finalize(ticket, _objects.pop, number)
    return ticket


def object_of(ticket: Tensor) -> Any:
    number = ticket.numpy().item()
    if number not in _objects:
        raise InvalidInputError("a function that has objects runs only in a VirtualMachine")
    return _objects[number]


class Call:
    """One call of a compiled function, which holds the objects that are made during it."""

    def __init__(self, inner_machine: Callable[[], Any]) -> None:
        self.inner_machine = inner_machine
        """For recursion, since the function's own machine is busy."""
        self._tickets: list[np.ndarray] = []

    def keep(self, value: Any) -> np.ndarray:
        self._tickets.append(ticket_for(value))
        return self._tickets[-1]

"""Sequences and optionals among named arrays. Item 0 of `x` is `x[0]`, and None is left out."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from tvm.driver.tvmc._npz import Array
from tvm.runtime._containers import ValueInfo


def itemized(values: Mapping[str, Any]) -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    for name, value in values.items():
        if isinstance(value, list):
            arrays |= {f"{name}[{number}]": item for number, item in enumerate(value)}
        elif value is not None:
            arrays[name] = value
    return arrays


def gathered(arrays: Mapping[str, Array], inputs: Sequence[ValueInfo]) -> dict[str, Any]:
    """An optional sequence that has no items is an empty optional."""
    values: dict[str, Any] = dict(arrays)
    for info in inputs:
        if info.is_sequence and info.name not in arrays:
            names = (f"{info.name}[{number}]" for number in itertools.count())
            items = [values.pop(name) for name in itertools.takewhile(arrays.__contains__, names)]
            if items or not info.is_optional:
                values[info.name] = items
    return values

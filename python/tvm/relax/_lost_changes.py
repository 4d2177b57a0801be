"""Warns of calls that may be there to change a tensor, as they would in Apache TVM."""

import warnings
from collections.abc import Iterator, Sequence

from tvm._compiler import GraphRegion, GraphValue


class Changes:
    """Is told of such calls while a function is lowered. Each is known by its callee's name."""

    def __init__(self) -> None:
        self._updates: list[tuple[str, GraphValue, GraphValue]] = []
        self._pure_calls: list[tuple[str, Sequence[GraphValue]]] = []

    def add_update(self, kernel: str, before: GraphValue, after: GraphValue) -> None:
        self._updates.append((kernel, before, after))

    def add_pure_call(self, function: str, results: Sequence[GraphValue]) -> None:
        self._pure_calls.append((function, results))

    def warn_of_lost(self, name: str, body: GraphRegion, input_names: Sequence[str]) -> None:
        if self._updates or self._pure_calls:
            for message in dict.fromkeys(self._lost(body, input_names)):
                warnings.warn(f'in "{name}", {message}', stacklevel=1)

    def _lost(self, body: GraphRegion, input_names: Sequence[str]) -> Iterator[str]:
        regions = [body]
        used: set[int] = set()
        for region in regions:
            for node in region.nodes:
                regions += node.regions
                used.update(each.identity for each in node.inputs)
        handed_on = {each.identity for region in regions for each in region.results}
        used |= handed_on
        handed_on.update(before.identity for _, before, _ in self._updates)

        inputs = {x.identity: name for x, name in zip(body.params, input_names, strict=False)}
        for kernel, before, after in self._updates:
            if before.identity in inputs:
                inputs[after.identity] = inputs[before.identity]
            if after.identity in inputs and after.identity not in handed_on:
                yield (
                    f'call_tir_inplace of {kernel} leaves the caller\'s "{inputs[after.identity]}" '
                    "as it is, and its result is not returned. To keep the change, return it"
                )
            elif after.identity not in used:
                yield (
                    f"call_tir_inplace of {kernel} changes only its result, which nothing uses. "
                    "Use that in the place of the argument"
                )
        for function, results in self._pure_calls:
            if not any(each.identity in used for each in results):
                yield (
                    f"nothing uses the result of {function}, which is called as pure, so the call "
                    "may be left out. For its effects, use call_packed"
                )

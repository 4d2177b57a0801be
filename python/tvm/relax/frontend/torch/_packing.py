"""Compiles a graph of torch.compile for its weights, and again when they change.

Dynamo passes parameters and buffers as arguments of every call, but to be packed they have to be
constants. A model has hundreds, so each call's check goes over them a whole list at a time.
"""

import functools
import io
import itertools
import operator
import weakref
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

from tvm.relax.frontend.torch._dynamo_graph import DynamoGraph, Program

_SAMPLE_BYTES = 64
"""PyTorch does not count a write through `.data` or NumPy, so this much of a weight is watched.

That finds an update of a whole tensor. Reading all of each would cost as much as the model.
"""
_Picker = Callable[[Sequence[Any]], Sequence[Any]]
_version_of = operator.attrgetter("_version")


def _sample_of(weight: torch.Tensor) -> memoryview:
    last = sum((size - 1) * step for size, step in zip(weight.shape, weight.stride(), strict=True))
    span = last + 1 if weight.numel() else 0
    count = min(span, _SAMPLE_BYTES // weight.element_size())
    middle = weight.storage_offset() + (span - count) // 2
    return weight.detach().as_strided([count], [1], middle).view(torch.uint8).numpy().data


def _picker(indices: Sequence[int]) -> _Picker:
    """As `itemgetter`, which gives no sequence for fewer than two items."""
    if len(indices) < 2:
        return lambda items: [items[index] for index in indices]
    return operator.itemgetter(*indices)


class _Snapshot:
    """What some of a graph's arguments were when they were packed."""

    def __init__(self, weights: Mapping[int, torch.Tensor]) -> None:
        self._indices = list(weights)
        self._pick = _picker(self._indices)
        # To read from a GPU would wait for it.
        self._views = [_sample_of(x) if x.is_cpu else memoryview(b"") for x in weights.values()]
        # While these are held, no other tensor can get a weight's address.
        self._storages = [x.untyped_storage() for x in weights.values()]
        self._marks = list(self._marks_of(list(weights.values())))
        self._samples = b"".join(self._views)
        self._written: set[int] = set()
        _watched_snapshots().add(self)

    def note_writes(self, addresses: Container[int]) -> None:
        pairs = zip(self._indices, self._marks[0], strict=True)
        self._written.update(index for index, address in pairs if address in addresses)

    def changed(self, args: Sequence[Any]) -> set[int]:
        for before, after in zip(self._marks, self._marks_of(self._pick(args)), strict=True):
            if before != after:
                return self._with_written(map(operator.ne, before, after))
        # Only if the addresses are the same: share_memory_() frees the memory under a view.
        if b"".join(self._views) == self._samples:
            return set(self._written)
        samples = io.BytesIO(self._samples)
        return self._with_written(view != samples.read(len(view)) for view in self._views)

    def _with_written(self, differ: Iterable[bool]) -> set[int]:
        return self._written.union(itertools.compress(self._indices, differ))

    def _marks_of(self, weights: Sequence[torch.Tensor]) -> Iterator[list[Any]]:
        yield list(map(torch.Tensor.data_ptr, weights))
        yield list(map(_version_of, weights))


@functools.cache
def _watched_snapshots() -> weakref.WeakSet[_Snapshot]:
    """These are told of each step of a fused optimizer, whose writes PyTorch does not count."""
    snapshots: weakref.WeakSet[_Snapshot] = weakref.WeakSet()

    def after_step(optimizer: torch.optim.Optimizer, *arguments: Any) -> None:
        fused = [x for each in optimizer.param_groups if each.get("fused") for x in each["params"]]
        if addresses := {x.data_ptr() for x in fused if x.grad is not None}:
            for snapshot in list(snapshots):
                snapshot.note_writes(addresses)

    register_optimizer_step_post_hook(after_step)
    return snapshots


@dataclass
class _Packed:
    run: Program
    snapshot: _Snapshot
    just_changed: set[int]
    """The weights for whose sake the last call compiled this."""
    owners: list[weakref.ref[torch.Tensor]]


class Programs:
    """Modules of one class share a graph, so there is a program for each set of parameters."""

    _boxed_call = True
    """Has AOTAutograd pass the arguments as one list."""

    def __init__(self, graph: DynamoGraph, weights: Sequence[int]) -> None:
        self._graph, self._weights = graph, set(weights)
        self._programs: dict[tuple[int, ...], _Packed] = {}
        self._pick_parameters: _Picker | None = None

    def __call__(self, args: Sequence[Any]) -> Sequence[Any]:
        if self._pick_parameters is None:  # Dynamo guards each argument's type.
            types = enumerate(map(type, args))
            self._pick_parameters = _picker([i for i, kind in types if kind is torch.nn.Parameter])
        parameters = self._pick_parameters(args)
        key = tuple(map(id, parameters))
        changed: set[int] = set()
        if packed := self._programs.get(key):
            changed = packed.snapshot.changed(args)
            # One that changes with every call is state, and stays an argument from now on.
            self._weights -= changed & packed.just_changed
            packed.just_changed = changed
        if not packed or changed:
            # A tensor that was made in inference mode does not count its changes at all.
            weights = {i: args[i] for i in self._weights if not args[i].is_inference()}
            owners = [weakref.ref(x, lambda _: self._programs.pop(key, None)) for x in parameters]
            packed = _Packed(self._graph.compile(weights), _Snapshot(weights), changed, owners)
            self._programs[key] = packed
        return packed.run(args)

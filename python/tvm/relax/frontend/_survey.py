"""What keeps a model from compiling, as an importer's error and as `tvmc check` reports it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from tvm.error import UnsupportedError

UnsupportedNodes = Iterable[tuple[str, str]]
"""The operator and the name of each."""

_NAMES_SHOWN = 5


@dataclass
class Survey:
    inputs: dict[str, str] = field(default_factory=dict)
    """The type of each, by name."""
    outputs: dict[str, str] = field(default_factory=dict)
    blockers: list[str] = field(default_factory=list)
    unchecked_nodes: int = 0
    """Those whose operators are supported, but whose inputs' types a blocker hides."""


def as_blockers(nodes: UnsupportedNodes) -> list[str]:
    return [f"unsupported {line}" for line in _by_operator(nodes)]


def refuse_any(nodes: UnsupportedNodes) -> None:
    if lines := _by_operator(nodes):
        raise UnsupportedError("\n  ".join(["the model uses unsupported operators:", *lines]))


def _by_operator(nodes: UnsupportedNodes) -> list[str]:
    grouped = defaultdict(list)
    for operator, name in nodes:
        grouped[operator].append(name)
    lines = []
    for operator, names in sorted(grouped.items()):
        more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
        lines.append(f"{operator}: {', '.join(names[:_NAMES_SHOWN])}{more}")
    return lines
